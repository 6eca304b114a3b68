//! Command-line tests: report.
