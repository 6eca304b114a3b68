//! Experiment manifests.
