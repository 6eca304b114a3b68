//! Command-line tests: occupancy.
