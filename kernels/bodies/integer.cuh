// Integer work. A step is 16 rounds of a multiply-and-shift hash in two independent chains.

__device__ __forceinline__ float body(const Job&, unsigned item, unsigned steps) {
    unsigned x[2] = {thread_seed(item), ~item};
    x[1] += x[0];
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
        for (int i = 0; i < 16; ++i) {
            unsigned& bits = x[i % 2];
            bits = (bits ^ (bits >> 15)) * 0x2C1B3C6Du + step;
            bits ^= __funnelshift_l(bits, bits, 7);
        }
    }
    return x[0] ^ x[1];
}
