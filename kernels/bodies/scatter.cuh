// Scattered loads. In a step each thread loads one word from a random place in a buffer many
// times the size of L2.

__device__ __forceinline__ float body(const Job& job, unsigned item, unsigned steps) {
    unsigned state = thread_seed(item);
    float sum = 0.0f;
#pragma unroll 1
    for (unsigned step = 0; step < steps; ++step) sum += job.data[random_element(job, state)].x;
    return sum;
}
