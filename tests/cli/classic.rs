//! Command-line tests: classic.
