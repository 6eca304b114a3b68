// Per-block tracing. In your own kernel:
//
//     #include "blocksim.cuh"
//     __global__ void kernel(...) {
//         BLOCKSIM_TRACE();
//         ...
//     }
//
// The macro is empty in timed launches and in your own builds.
#ifndef BLOCKSIM_CUH
#define BLOCKSIM_CUH

namespace blocksim {

__device__ __forceinline__ unsigned long long now_ns() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__device__ __forceinline__ unsigned sm_id() {
    unsigned sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm;
}

// Positions in launch order: x varies fastest.
__device__ __forceinline__ unsigned long long block_rank() {
    return blockIdx.x + (unsigned long long)gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

__device__ __forceinline__ unsigned thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

struct Span {
    unsigned long long start_ns, end_ns, sm;
};

// Stamps a span from its construction until the block's last warp leaves its scope. It needs no
// barrier, so threads may return wherever they like.
class Tracer {
    Span* span;

public:
    __device__ __forceinline__ explicit Tracer(Span* span) : span(span) {
        if (thread_rank() == 0) {
            span->start_ns = now_ns();
            span->sm = sm_id();
        }
    }

    __device__ __forceinline__ ~Tracer() {
        if (thread_rank() % 32 == __ffs(__activemask()) - 1) atomicMax(&span->end_ns, now_ns());
    }
};

}  // namespace blocksim

#ifdef BLOCKSIM_TRACING
__constant__ blocksim::Span* blocksim_spans;
#define BLOCKSIM_TRACE_ITEM(item) blocksim::Tracer blocksim_tracer(blocksim_spans + (item))
#else
#define BLOCKSIM_TRACE_ITEM(item)
#endif

#define BLOCKSIM_TRACE() BLOCKSIM_TRACE_ITEM(blocksim::block_rank())

#endif
