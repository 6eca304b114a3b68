//! The runner: the only user of cudarc and of `unsafe`.
