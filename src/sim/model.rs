//! What a kernel's blocks cost.

use rand::seq::SliceRandom;
use serde::Deserialize;
use serde::Serialize;
use std::sync::Arc;

use super::params::{KernelParams, Work, within};
use super::speed::{Demand, Demands, SpeedTables};
use crate::base::generator;
use crate::base::{Result, Time};
use crate::device::Device;

/// The relative error left when block times are known. Measured on an H100, with blocks that wait.
const FIXED_ERROR: f64 = 0.004;

/// What a kernel's blocks cost, and how well that is known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockModel {
    /// Posterior samples. Trials take them in turn, so their spread widens the interval.
    pub(crate) samples: Vec<KernelParams>,
    /// The most probable parameters, where the samples differ. A point estimate takes these.
    #[serde(default)]
    pub(crate) mode: Option<KernelParams>,
    /// The standard deviation of the model's own relative error.
    pub(crate) error: f64,
    /// Whether its timings are of the very card, and so have settled what launching and skipping cost.
    #[serde(skip)]
    pub(crate) is_fitted_here: bool,
}

impl BlockModel {
    /// A working block takes `block_time`, however many others run beside it.
    pub fn fixed(block_time: Time) -> Self {
        Self::exact(Work::Fixed(block_time), None).with_error(FIXED_ERROR)
    }

    /// The kernel that lists live blocks: a load, a vote and an atomic in each block.
    pub(crate) fn compaction(device: &Device) -> Self {
        Self::fixed(Time::from_ns(device.timing.queue_step_ns.value))
    }

    /// With `n` working blocks on its SM, a block takes `hypot(alone, n × saturated)`.
    pub(crate) fn contended(alone: Time, saturated: Time, skip: Option<Time>) -> Self {
        let alone = alone.max(Time::from_ps(1));
        let sm = Demand { load: saturated.ratio(alone), knee: 2.0 };
        let demands = Demands { sm, sm_load_is_per_block: true, ..Demands::none(alone) };
        Self::exact(Work::Shared(Arc::new(SpeedTables::new(demands))), skip)
    }

    fn exact(work: Work, check: Option<Time>) -> Self {
        let samples = vec![KernelParams { check, ..KernelParams::of(work) }];
        Self { samples, mode: None, error: 0.0, is_fitted_here: false }
    }

    /// `change` gets each sample with a chance of its own, spread evenly from 0 to 1, and the mode with a half.
    pub(crate) fn mapped(&self, change: impl Fn(f64, &KernelParams) -> KernelParams) -> Self {
        let mut chances: Vec<_> = (0..self.samples.len())
            .map(|at| (at as f64 + 0.5) / self.samples.len() as f64)
            .collect();
        chances.shuffle(&mut generator(0));
        let samples = chances.into_iter().zip(&self.samples).map(|(chance, it)| change(chance, it));
        Self {
            samples: samples.collect(),
            mode: self.mode.as_ref().map(|mode| change(0.5, mode)),
            ..*self
        }
    }

    /// The same model, with a further independent relative error.
    pub(crate) fn with_error(mut self, error: f64) -> Self {
        self.error = libm::hypot(self.error, error);
        self
    }

    /// Refuses numbers that the engine cannot run on, as an edited file may hold.
    pub(crate) fn check(&self) -> Result<()> {
        within("the number of `samples`", self.samples.len() as f64, 1.0..=1024.0)?;
        within("`error`", self.error, 0.0..=100.0)?;
        self.samples.iter().chain(&self.mode).try_for_each(KernelParams::check)
    }

    pub(super) fn most_probable(&self) -> &KernelParams {
        self.mode.as_ref().unwrap_or(&self.samples[0])
    }

    pub(super) fn params(&self, trial: u32) -> &KernelParams {
        &self.samples[trial as usize % self.samples.len()]
    }
}
