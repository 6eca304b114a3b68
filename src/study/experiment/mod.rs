//! Running a manifest's cases and comparing them with measurements.
