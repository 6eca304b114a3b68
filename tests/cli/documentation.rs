//! Command-line tests: documentation.
