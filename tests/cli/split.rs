//! Command-line tests: split.
