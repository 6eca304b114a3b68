// Persistent blocks: block b of n takes items b, b + n, b + 2n, and so on.

extern "C" __global__ void kernel(const Job job) {
    const unsigned items = job.items;
    unsigned slot = 0;
#pragma unroll 1
    for (unsigned position = blockIdx.x; position < items; position += gridDim.x, slot ^= 1) {
        BLOCKSIM_TRACE_ITEM(position);
#if CHECK == CHECK_SHARED_FLAG
        const Item item = from_thread_0(slot, [&] { return load_item(job, position); });
#elif CHECK == CHECK_THREAD_FLAG
        const Item item = load_item(job, position);
#else
        const Item item = item_by_rule(job, position, position, 0, 0);
#endif
        if (item.cost != 0.0f) run_item(job, item);
    }
}
