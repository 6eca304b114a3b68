// Persistent blocks: thread 0 draws the next position from a counter, looks up its cost, and
// tells the block. Only thread 0 knows the position, so the two flag checks are the same here.

#define QUEUE_EMPTY -1.0f

extern "C" __global__ void kernel(const Job job) {
#pragma unroll 1
    for (unsigned slot = 0;; slot ^= 1) {
        const Item item = from_thread_0(slot, [&]() -> Item {
            const unsigned position = atomicAdd(job.queue, 1u);
            if (position >= job.items) return {position, QUEUE_EMPTY};
#if CHECK == CHECK_INDEX
            return item_by_rule(job, position, position, 0, 0);
#elif LISTED && defined(BLOCKSIM_TRACING)
            // A trace is in launch order, so the block must learn the position, not the index.
            return {position, load_item(job, position).cost};
#else
            return load_item(job, position);
#endif
        });
        if (item.cost == QUEUE_EMPTY) return;
        BLOCKSIM_TRACE_ITEM(item.index);
        if (item.cost != 0.0f) run_item(job, item);
    }
}
