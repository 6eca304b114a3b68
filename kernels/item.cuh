// How a block learns the cost of an item, and how it runs one.

#define CHECK_SHARED_FLAG 0
#define CHECK_THREAD_FLAG 1
#define CHECK_INDEX 2

__device__ __forceinline__ Item load_item(const Job& job, u64 position) {
#if LISTED
    // The list is as long as the grid, so the two loads need not wait for each other.
    const Item item = job.list[position];
    return {item.index, position < *job.listed ? item.cost : 0.0f};
#else
    return {(unsigned)position, job.costs[position]};
#endif
}

__device__ __forceinline__ Item item_by_rule(const Job& job, u64 position, u64 x, u64 y, u64 z) {
    const u64 phase = x * job.rule[0] + y * job.rule[1] + z * job.rule[2] + job.rule[3];
    return {(unsigned)position, phase < job.rule[4] ? job.rule_cost : 0.0f};
}

// Thread 0 passes an item to its block. A persistent block alternates between the two slots, so
// that one barrier an item is enough.
template <typename Fetch>
__device__ __forceinline__ Item from_thread_0(unsigned slot, Fetch fetch) {
    if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) shared_memory[slot] = fetch();
    __syncthreads();
    return shared_memory[slot];
}

__device__ __forceinline__ void run_item(const Job& job, Item item) {
    const unsigned steps = steps_of(job, item.cost);
    const float result = body(job, job.first + item.index, steps);
    if (result == job.never) job.data[0].x = result;
    if (job.audit && thread_rank() == 0) atomicAdd(&job.audit[item.index], steps);
}
