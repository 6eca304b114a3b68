//! Command-line tests: faults.
