//! Command-line tests: run.
