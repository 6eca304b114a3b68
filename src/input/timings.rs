//! Tables of timings.
