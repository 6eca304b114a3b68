// Tensor cores, from capability 7.5. In a step each warp runs 16 half-precision 16 × 8 × 8 matrix
// products, in two independent chains.

__device__ __forceinline__ float body(const Job&, unsigned item, unsigned steps) {
    // Pairs of halves between 1/8 and 1/4.
    const unsigned a = (thread_seed(item) & 0x03FF03FFu) | 0x30003000u, b = a ^ 0x01550155u;
    float c[2][4] = {{0.0f, 1.0f, 2.0f, 3.0f}, {4.0f, 5.0f, 6.0f, 7.0f}};
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
        for (int i = 0; i < 16; ++i) {
            float* const d = c[i % 2];
            asm volatile(
                "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                : "r"(a), "r"(b), "r"(a));
        }
    }
    return c[0][0] + c[0][1] + c[0][2] + c[0][3] + c[1][0] + c[1][1] + c[1][2] + c[1][3];
}
