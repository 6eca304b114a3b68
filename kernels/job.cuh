// What every built-in kernel shares. A program is blocksim.cuh, this file, one body and one
// kernel, in that order; src/gpu/program.rs joins them and sets the macros.

using namespace blocksim;
typedef unsigned long long u64;

// One piece of work: its place in the whole grid, and its cost. A cost of 0 exits early.
struct __align__(8) Item {
    unsigned index;
    float cost;
};

// The one argument of every built-in kernel. src/gpu/job.rs mirrors it.
struct Job {
    const float* costs;  // one for each item, in launch order
    Item* list;          // the live items, as the compaction kernel lists them
    unsigned* listed;    // the length of that list
    unsigned* queue;     // the next item of the atomic queue
    unsigned* audit;     // the steps that each item ran; null in timed launches
    float4* data;        // the body's memory
    u64 data_mask;       // its length less one; the length is a power of two
    u64 items;
    u64 rule[5];         // a block works if x·rule[0] + y·rule[1] + z·rule[2] + rule[3] < rule[4]
    float rule_cost;     // and then has this cost
    float work;          // steps in an item of cost 1
    unsigned first;      // where this launch starts in a grid that is split over several
    unsigned max_steps;  // steps in the costliest item
    float never;         // no result equals it, but the compiler cannot know that
};

// The first 16 bytes hold what thread 0 tells its block; the body has the rest.
extern __shared__ Item shared_memory[];

__device__ __forceinline__ float* body_shared() { return (float*)(shared_memory + 2); }

__device__ __forceinline__ unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

__device__ __forceinline__ unsigned steps_of(const Job& job, float cost) {
    return cost == 0.0f ? 0 : max(1u, __float2uint_rn(cost * job.work));
}

// This thread's first element in a stretch of memory that no other item touches.
__device__ __forceinline__ u64 own_stretch(const Job& job, unsigned item, unsigned per_step) {
    return (u64)item * job.max_steps * per_step * block_threads() + thread_rank();
}

// Bits that look random and differ for every thread of every item.
__device__ __forceinline__ unsigned thread_seed(unsigned item) {
    unsigned bits = (item * 1024u + thread_rank()) * 0x9E3779B9u;
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6Bu;
    return bits ^ (bits >> 13);
}

// Steps a linear congruential generator and picks an element of the body's memory.
__device__ __forceinline__ u64 random_element(const Job& job, unsigned& state) {
    state = state * 1664525u + 1013904223u;
    return __umulhi(state, (unsigned)job.data_mask);
}

// Each body is `float body(const Job& job, unsigned item, unsigned steps)`, and its work is in
// proportion to `steps`. It returns a result so that the compiler cannot drop the work.
