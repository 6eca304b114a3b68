//! Ranking refill rules against published timings.
