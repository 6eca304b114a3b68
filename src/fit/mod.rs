//! From timings to a kernel model. Knows nothing of files or CUDA.
