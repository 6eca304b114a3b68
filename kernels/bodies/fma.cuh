// Issue-bound. A step is 64 FMAs in eight independent chains.

__device__ __forceinline__ float body(const Job&, unsigned, unsigned steps) {
    float x[8];
#pragma unroll
    for (int k = 0; k < 8; ++k) x[k] = threadIdx.x + k;
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
        for (int i = 0; i < 64; ++i) x[i % 8] = fmaf(x[i % 8], 0.999f, 0.5f);
    }
    return x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];
}
