// Arithmetic with coalesced loads. In a step each thread loads 16 bytes from DRAM and runs 128
// FMAs on them, which loads the schedulers and DRAM about equally.

__device__ __forceinline__ float body(const Job& job, unsigned item, unsigned steps) {
    const unsigned threads = block_threads();
    float x[4] = {1.0f, 2.0f, 3.0f, 4.0f};
    u64 at = own_stretch(job, item, 1);
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step, at += threads) {
        const float4 loaded = job.data[at & job.data_mask];
        const float y[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
        for (int i = 0; i < 128; ++i) x[i % 4] = fmaf(x[i % 4], 0.5f, y[i % 4]);
    }
    return x[0] + x[1] + x[2] + x[3];
}
