// A fixed time: each step is 32 ns on the global timer. One thread watches the timer while the
// others sleep at a barrier, so that blocks on one SM do not slow each other.

// Above 32 registers a block's registers can decide how many fit, so a branch that is never taken
// keeps more values alive than REGISTERS allows, and the compiler uses all that it may.
__device__ __forceinline__ void use_registers(const Job& job) {
#if REGISTERS > 32
    if (job.never == 0.0f) {
        volatile float* const memory = (float*)job.data;
        float values[REGISTERS];
#pragma unroll
        for (int i = 0; i < REGISTERS; ++i) values[i] = memory[i];
#pragma unroll
        for (int i = 0; i < REGISTERS; ++i) memory[i] = values[REGISTERS - 1 - i];
    }
#endif
}

__device__ __forceinline__ float body(const Job& job, unsigned, unsigned steps) {
    if (thread_rank() == 0) {
        const u64 end = now_ns() + 32ull * steps;
        while (now_ns() < end) {}
    }
    __syncthreads();
    use_registers(job);
    return 0.0f;
}
