// Root-mean-square normalisation of a padded batch: one block for each row, and the blocks of
// padding rows exit at once.

#include "blocksim.cuh"

__global__ void row_norm(const float* live, const float4* input, float4* output, int width) {
    BLOCKSIM_TRACE();  // optional: it lets `trace` record where and when each block ran
    if (live[blockIdx.x] == 0.0f) return;

    const int quads = width / 4;
    input += (size_t)blockIdx.x * quads;
    output += (size_t)blockIdx.x * quads;

    float squares = 0.0f;
    for (int i = threadIdx.x; i < quads; i += blockDim.x) {
        const float4 v = input[i];
        squares += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
    }
    for (int lanes = 16; lanes > 0; lanes /= 2) squares += __shfl_xor_sync(~0u, squares, lanes);

    __shared__ float of_warp[32];
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = squares;
    __syncthreads();
    squares = 0.0f;
    for (int warp = 0; warp < blockDim.x / 32; ++warp) squares += of_warp[warp];

    const float scale = rsqrtf(squares / width + 1e-6f);
    for (int i = threadIdx.x; i < quads; i += blockDim.x) {
        const float4 v = input[i];
        output[i] = make_float4(v.x * scale, v.y * scale, v.z * scale, v.w * scale);
    }
}
