// Special functions. A step is 16 sines and exponentials in four independent chains.

__device__ __forceinline__ float body(const Job&, unsigned, unsigned steps) {
    float x[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) x[k] = 0.001f * threadIdx.x + k;
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
        for (int i = 0; i < 8; ++i) x[i % 4] = __expf(__sinf(x[i % 4]));
    }
    return x[0] + x[1] + x[2] + x[3];
}
