// Lists the live items for the launch after it: one thread for each item, and one atomic on the
// list's length for each block that found any.

extern "C" __global__ void kernel(const Job job) {
    BLOCKSIM_TRACE();
    unsigned* const found = (unsigned*)shared_memory;
    unsigned* const place = found + 1;
    const u64 stride = (u64)gridDim.x * blockDim.x;
#pragma unroll 1
    for (u64 first = (u64)blockIdx.x * blockDim.x; first < job.items; first += stride) {
        const u64 index = first + threadIdx.x;
        const float cost = index < job.items ? job.costs[index] : 0.0f;
        if (threadIdx.x == 0) *found = 0;
        __syncthreads();
        const unsigned rank = cost != 0.0f ? atomicAdd(found, 1u) : 0;
        __syncthreads();
        if (threadIdx.x == 0 && *found > 0) *place = atomicAdd(job.listed, *found);
        __syncthreads();
        if (cost != 0.0f) job.list[*place + rank] = {(unsigned)index, cost};
    }
}
