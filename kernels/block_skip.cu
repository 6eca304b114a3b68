// The block-skip kernel: the dispatcher starts one block for each item, and a block whose cost is
// 0 returns at once.

extern "C" __global__ void kernel(const Job job) {
    const u64 position = block_rank();
    BLOCKSIM_TRACE_ITEM(position);
#if CHECK == CHECK_SHARED_FLAG
    const Item item = from_thread_0(0, [&] { return load_item(job, block_rank()); });
#elif CHECK == CHECK_THREAD_FLAG
    const Item item = load_item(job, position);
#else
    const Item item = item_by_rule(job, position, blockIdx.x, blockIdx.y, blockIdx.z);
#endif
    if (item.cost == 0.0f) return;
    run_item(job, item);
}
