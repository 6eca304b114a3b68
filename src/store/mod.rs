//! Measurements on disk.
