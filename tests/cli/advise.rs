//! Command-line tests: advise.
