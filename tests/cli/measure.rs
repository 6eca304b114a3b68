//! Command-line tests: measure.
