// DRAM-bound. In a step each thread copies 16 bytes, coalesced, that nothing else touches.

__device__ __forceinline__ float body(const Job& job, unsigned item, unsigned steps) {
    const unsigned threads = block_threads();
    const u64 half = job.data_mask / 2;
    const float4* const from = job.data;
    float4* const to = job.data + half + 1;
    u64 at = own_stretch(job, item, 1);
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step, at += threads) to[at & half] = from[at & half];
    return 0.0f;
}
