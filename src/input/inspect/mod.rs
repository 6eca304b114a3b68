//! The output of compilers and profilers.
