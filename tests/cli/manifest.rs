//! Command-line tests: manifest.
