// A mixture, shaped like a softmax. In a step each thread loads 16 bytes from DRAM and takes four
// exponentials, and the block sums them through shuffles, shared memory and two barriers.

__device__ __forceinline__ float body(const Job& job, unsigned item, unsigned steps) {
    const unsigned threads = block_threads(), thread = thread_rank(), warps = threads / 32;
    float* const sums = body_shared();
    float result = 0.0f;
    u64 at = own_stretch(job, item, 1);
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step, at += threads) {
        const float4 v = job.data[at & job.data_mask];
        const float own = __expf(v.x) + __expf(v.y) + __expf(v.z) + __expf(v.w);
        float sum = own;
#pragma unroll
        for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0u, sum, lanes);
        if (thread % 32 == 0) sums[thread / 32] = sum;
        __syncthreads();
        sum = thread % 32 < warps ? sums[thread % 32] : 0.0f;
#pragma unroll
        for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0u, sum, lanes);
        result += __fdividef(own, sum);
        __syncthreads();
    }
    return result;
}
