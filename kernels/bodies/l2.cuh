// L2-resident loads. In a step each thread loads 32 bytes, coalesced and past L1, from a buffer
// that fits in L2.

__device__ __forceinline__ float body(const Job& job, unsigned item, unsigned steps) {
    const unsigned threads = block_threads();
    const unsigned mask = job.data_mask;
    float sum = 0.0f;
    unsigned at = own_stretch(job, item, 2);
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step, at += 2 * threads) {
        const float4 a = __ldcg(&job.data[at & mask]);
        const float4 b = __ldcg(&job.data[(at + threads) & mask]);
        sum += a.x + a.y + a.z + a.w + b.x + b.y + b.z + b.w;
    }
    return sum;
}
