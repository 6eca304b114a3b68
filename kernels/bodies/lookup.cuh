// A mixture, shaped like an embedding lookup. In a step each warp hashes its way to a random row of
// a table that fits in L2, loads it, and runs 32 FMAs and two square roots a thread.

__device__ __forceinline__ float body(const Job& job, unsigned item, unsigned steps) {
    const unsigned lane = thread_rank() % 32;
    unsigned state = __shfl_sync(~0u, thread_seed(item), 0);
    float x[2] = {1.0f, 2.0f};
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) {
        const float4 v = __ldcg(&job.data[(random_element(job, state) & ~31ull) + lane]);
        const float y[4] = {v.x, v.y, v.z, v.w};
#pragma unroll
        for (int i = 0; i < 32; ++i) x[i % 2] = fmaf(x[i % 2], 0.5f, y[i % 4]);
        x[0] = rsqrtf(x[0]);
        x[1] = rsqrtf(x[1]);
    }
    return x[0] + x[1];
}
