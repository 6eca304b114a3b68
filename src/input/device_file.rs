//! Device files.
