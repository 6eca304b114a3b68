// Latency-bound. A step is 64 FMAs, each of which needs the one before.

__device__ __forceinline__ float body(const Job&, unsigned, unsigned steps) {
    float x = threadIdx.x;
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
        for (int i = 0; i < 64; ++i) x = fmaf(x, 0.999f, 0.5f);
    }
    return x;
}
