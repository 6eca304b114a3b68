//! Filling in a table of timings.
