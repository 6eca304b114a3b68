// Shared memory and barriers. In a step each thread writes one word of a tile, waits, reads 16
// words without bank conflicts, and waits again.

__device__ __forceinline__ float body(const Job&, unsigned, unsigned steps) {
    const unsigned thread = thread_rank();
    // The tile is 16 words longer than the block, so no read needs to wrap.
    volatile float* const tile = body_shared() + thread;
    if (thread < 16) tile[block_threads()] = 1.0f;
    float x = thread;
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) {
        tile[0] = x;
        __syncthreads();
        float sum = 0.0f;
#pragma unroll
        for (int i = 1; i <= 16; ++i) sum += tile[i];
        x = sum * 0.0625f;
        __syncthreads();
    }
    return x;
}
