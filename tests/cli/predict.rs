//! Command-line tests: predict.
