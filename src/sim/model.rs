//! What a kernel's blocks cost.

use std::sync::Arc;

use super::{Demand, Demands, Sharing};
use crate::device::Device;
use crate::units::Time;

/// The relative error left when block times are known. Measured on an H100, with blocks that wait.
const FIXED_ERROR: f64 = 0.004;

/// How long a working block of cost 1 takes.
#[derive(Clone, Debug)]
pub enum Work {
    /// The same time, whatever else runs.
    Fixed(Time),
    /// Longer as more blocks share a scheduler, an SM or the chip.
    Shared(Arc<Sharing>),
}

/// One complete account of a kernel.
#[derive(Clone, Debug)]
pub struct Behaviour {
    pub work: Work,
    /// From a block's start until it knows its cost. `None` takes the device's flag load.
    pub check: Option<Time>,
    /// What the kernel, or the way it was timed, adds to the device's launch floor.
    pub floor_shift_us: f64,
    /// What cold caches add to that, once a launch, if any block works.
    pub warm_up_us: f64,
    /// And for each working warp of the first wave, whose blocks all want the same thing at once.
    pub warm_up_per_warp_us: f64,
    /// Only this many count on each SM: enough to keep it busy while the others wait.
    pub warming_warps: f64,
    /// Corrects the device's dispatch interval, where that is only assumed.
    pub dispatch_scale: f64,
}

impl Behaviour {
    /// A kernel that launches and checks its flag as the device's constants say.
    pub fn of(work: Work) -> Self {
        Self {
            work,
            check: None,
            floor_shift_us: 0.0,
            warm_up_us: 0.0,
            warm_up_per_warp_us: 0.0,
            warming_warps: 0.0,
            dispatch_scale: 1.0,
        }
    }
}

/// What a kernel's blocks cost, and how well that is known.
#[derive(Clone, Debug)]
pub struct KernelModel {
    /// Equally likely accounts. Trials take them in turn, so doubt between them widens the interval.
    pub(crate) behaviours: Vec<Behaviour>,
    /// The standard deviation of the model's own relative error.
    pub(crate) error: f64,
}

impl KernelModel {
    /// A working block takes `block_time`, however many others run beside it.
    pub fn fixed(block_time: Time) -> Self {
        Self::exact(Work::Fixed(block_time), None).doubted(FIXED_ERROR)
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
        Self::exact(Work::Shared(Arc::new(Sharing::new(demands))), skip)
    }

    fn exact(work: Work, check: Option<Time>) -> Self {
        Self { behaviours: vec![Behaviour { check, ..Behaviour::of(work) }], error: 0.0 }
    }

    /// The same model, with a further independent relative error.
    pub(crate) fn doubted(mut self, error: f64) -> Self {
        self.error = libm::hypot(self.error, error);
        self
    }

    pub(super) fn behaviour(&self, trial: u32) -> &Behaviour {
        &self.behaviours[trial as usize % self.behaviours.len()]
    }
}
