//! The compiled part of the Python package: blocksim's public API, one function for each call.
//!
//! `python/blocksim` checks and converts the arguments, and wraps the answers.

mod answer;
mod arguments;
mod errors;
mod estimate;
mod manifests;
mod models;
mod questions;
mod worker;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::estimate::estimate;
    #[pymodule_export]
    use crate::manifests::{advise, compare, measure, reproduce, run, score_advice};
    #[pymodule_export]
    use crate::models::{fit, load_model, predict, predict_with, save_model};
    #[pymodule_export]
    use crate::questions::{block_costs, calibrate, command, devices, inspect, occupancy, split};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
