//! From timings to a kernel model. Knows nothing of files or CUDA.
//!
//! Launches in which every block exits settle what a skip costs. The others are fitted once for
//! each guess at which resources the kernel leans on, and the model keeps several fits, in
//! proportion to how well each guess explains the timings.

mod ensemble;
mod evidence;
mod guess;
pub mod least_squares;
mod miniature;
mod notes;
mod probes;
mod skipping;
#[cfg(test)]
mod tests;

pub use notes::extrapolation;
pub use probes::calibration_launches;

use crate::device::Device;
use crate::error::{Error, Result};
use crate::sim::{Behaviour, KernelModel, Work};
use crate::units::{Bytes, Time};
use crate::workload::Launch;
use evidence::Evidence;

/// A launch and its measured time.
#[derive(Clone, Debug)]
pub struct Observation {
    pub launch: Launch,
    pub time: Time,
}

/// What the user knows besides timings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    /// DRAM traffic of a working block of cost 1, read plus written, at the first timing's block size.
    pub bytes_per_block: Option<Bytes>,
}

#[derive(Clone, Debug)]
pub struct Calibration {
    pub model: KernelModel,
    /// What the timings left open, and which timing would help most.
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

/// Fits one kernel. Its work for each thread is taken to be the same at every block size.
pub fn calibrate(
    device: &Device,
    observations: &[Observation],
    hints: Hints,
    seed: u64,
) -> Result<Calibration> {
    let evidence = Evidence::new(device, observations, seed)?;
    if evidence.working.is_empty() {
        return Err(Error::bad_input(
            "no timing has a working block, so nothing says what work costs",
        )
        .remedy("time the grid with no block skipped"));
    }
    let skipping = skipping::fit(&evidence, Behaviour::of(Work::Fixed(Time::ZERO)));
    let fits = ensemble::fit(&evidence, &skipping, hints)?;
    notes::describe(&evidence, fits, hints)
}
