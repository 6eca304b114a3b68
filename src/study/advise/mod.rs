//! Ranking the ways to make a launch faster.
