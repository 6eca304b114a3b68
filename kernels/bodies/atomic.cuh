// Atomics. In a step each thread updates a random word of a table that fits in L2, and waits
// for the old value.

__device__ __forceinline__ float body(const Job& job, unsigned item, unsigned steps) {
    unsigned state = thread_seed(item);
    unsigned seen = 0;
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) {
        // Flipping the lowest bit leaves the other bodies' floats as they were, near enough.
        seen += atomicXor((unsigned*)&job.data[random_element(job, state)], 1u);
    }
    return seen;
}
