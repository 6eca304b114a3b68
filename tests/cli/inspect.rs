//! Command-line tests: inspect.
