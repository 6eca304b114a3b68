//! The parameters of a kernel's blocks.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::speed::{Demands, SpeedTables};
use crate::base::{Error, Result, Time};
use crate::device::Device;
use crate::workload::Timer;

/// The share of the launch floor that a profiler counts in a kernel's duration. Measured on an H100,
/// as 0.9 to 1.2 of 3.0 µs; assumed for other devices.
const KERNEL_SHARE_OF_FLOOR: f64 = 0.34;

/// How long a working block of cost 1 takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "SavedWork", into = "SavedWork")]
pub enum Work {
    /// The same time, whatever else runs.
    Fixed(Time),
    /// Longer as more blocks share a scheduler, an SM or the chip.
    Shared(Arc<SpeedTables>),
}

/// [`Work`] without the tables that follow from it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedWork {
    FixedUs(Time),
    Shared(Demands),
}

impl From<Work> for SavedWork {
    fn from(work: Work) -> Self {
        match work {
            Work::Fixed(time) => Self::FixedUs(time),
            Work::Shared(tables) => Self::Shared(tables.demands),
        }
    }
}

impl From<SavedWork> for Work {
    fn from(saved: SavedWork) -> Self {
        match saved {
            SavedWork::FixedUs(time) => Self::Fixed(time),
            SavedWork::Shared(demands) => Self::Shared(Arc::new(SpeedTables::new(demands))),
        }
    }
}

/// What a working block does besides a loop whose length is its cost. Only shared work has it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockProfile {
    /// The cost that all the other figures are for. Costs count only as multiples of it.
    pub typical_cost: f32,
    /// Work before and after the loop, which contends as the loop does, as a share of the loop.
    pub fixed_work: f32,
    /// The DRAM traffic of that work over that of as much of the loop. No other block shares it.
    pub fixed_traffic: f32,
    /// The share of the loop's traffic that is the block's own, however many share the rest.
    pub own_traffic: f32,
    /// The further work of a block that does not start with its wave, as a share of its work.
    /// That is on a full device, and it falls with the number of blocks at work.
    pub drift: f32,
    /// Time before the work in which the block only waits.
    #[serde(rename = "latency_us")]
    pub latency: Time,
    /// What cold code and caches add, once: half to the first wave's start, half to the first exit.
    #[serde(rename = "cold_start_us")]
    pub cold_start: Time,
    /// Blocks well below this cost, in typical costs, never reach the code that the cold start fetches.
    #[serde(default)]
    pub cold_cost: f32,
    /// The blocks of the first wave all open with loads, which are served in turn. This is what
    /// each warp adds to the wait of its block and of all later ones.
    #[serde(default)]
    pub opening_us: f64,
}

impl BlockProfile {
    pub const LOOP_ONLY: Self = Self {
        typical_cost: 1.0,
        fixed_work: 0.0,
        fixed_traffic: 1.0,
        own_traffic: 0.0,
        drift: 0.0,
        latency: Time::ZERO,
        cold_start: Time::ZERO,
        cold_cost: 0.0,
        opening_us: 0.0,
    };

    /// The share of the cold start that a block of this cost waits for.
    pub(super) fn cold_share(&self, cost: f32) -> f64 {
        let short = f64::from(self.cold_cost) * f64::from(self.typical_cost) / f64::from(cost);
        1.0 / (1.0 + short * short * short * short)
    }

    /// A block's work in typical loops, and its DRAM traffic for each unit of that work.
    #[inline]
    pub(super) fn work(&self, cost: f32, readers: f32) -> (f32, f32) {
        let looping = (cost / self.typical_cost).clamp(f32::MIN_POSITIVE, 1e30);
        let fetched = self.own_traffic + (1.0 - self.own_traffic) / readers;
        let work = looping + self.fixed_work;
        (work, (looping * fetched + self.fixed_work * self.fixed_traffic) / work)
    }
}

/// One value for each parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelParams {
    pub work: Work,
    pub profile: BlockProfile,
    /// From a block's start until it knows its cost. `None` takes the device's flag load.
    #[serde(rename = "check_us")]
    pub check: Option<Time>,
    /// What the kernel adds to the device's launch floor between events, if its timings show that.
    pub floor_shift_us: Option<f64>,
    /// The same for a profiler's duration.
    pub kernel_floor_shift_us: Option<f64>,
    /// Corrects the device's dispatch interval, where that is only assumed.
    pub dispatch_scale: f64,
}

impl KernelParams {
    /// A kernel that launches and checks its flag as the device's constants say.
    pub fn of(work: Work) -> Self {
        Self {
            work,
            profile: BlockProfile::LOOP_ONLY,
            check: None,
            floor_shift_us: None,
            kernel_floor_shift_us: None,
            dispatch_scale: 1.0,
        }
    }

    /// With longer waits, so that a lone block's shared work takes `factor` times as long.
    pub(crate) fn stretched(&self, factor: f64) -> Self {
        let Work::Shared(tables) = &self.work else { return self.clone() };
        let tables = SpeedTables::new(tables.demands.stretched(factor));
        Self { work: Work::Shared(Arc::new(tables)), ..self.clone() }
    }

    pub(crate) fn floor_shift_us(&self, timer: Timer) -> Option<f64> {
        match timer {
            Timer::Events => self.floor_shift_us,
            Timer::Kernel => self.kernel_floor_shift_us,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let (longest, profile) = (Time::LIMIT.as_us(), &self.profile);
        for shift in [self.floor_shift_us, self.kernel_floor_shift_us] {
            within("a `floor_shift_us`", shift.unwrap_or(0.0), -longest..=longest)?;
        }
        within("`dispatch_scale`", self.dispatch_scale, 1e-3..=1e3)?;
        within("`typical_cost`", profile.typical_cost.into(), 1e-46..=1e13)?;
        within("`fixed_work`", profile.fixed_work.into(), 0.0..=1e9)?;
        within("`fixed_traffic`", profile.fixed_traffic.into(), 0.0..=1e9)?;
        within("`own_traffic`", profile.own_traffic.into(), 0.0..=1.0)?;
        within("`cold_cost`", profile.cold_cost.into(), 0.0..=1e9)?;
        within("`drift`", profile.drift.into(), 0.0..=1e9)?;
        within("`opening_us`", profile.opening_us, 0.0..=longest)?;
        let Work::Shared(tables) = &self.work else { return Ok(()) };
        let demands = &tables.demands;
        for demand in [demands.scheduler, demands.sm, demands.chip] {
            within("a `load`", demand.load, 0.0..=1e9)?;
            within("a `knee`", demand.knee, 1.0..=100.0)?;
        }
        within("`l2_load`", demands.l2_load, 0.0..=1e9)?;
        within("`absorbed_us`", demands.absorbed_us, -longest..=longest)?;
        within("`absorbed_share`", demands.absorbed_share, 1e-6..=0.99)?;
        within("`dram_wait`", demands.dram_wait, 0.0..=1.0)?;
        within("`starvation`", demands.starvation, 0.0..=1.0)?;
        within("`oldest_first`", demands.oldest_first, 0.0..=1.0)
    }
}

/// The time of a launch of one empty block.
pub fn launch_floor_us(device: &Device, timer: Timer) -> f64 {
    let share = if timer == Timer::Kernel { KERNEL_SHARE_OF_FLOOR } else { 1.0 };
    share * device.timing.launch_floor_us.value
}

pub(super) fn within(what: &str, value: f64, range: RangeInclusive<f64>) -> Result<()> {
    match range.contains(&value) {
        true => Ok(()),
        false => Err(Error::bad_input(format!("{what} is {value}, which no fit gives"))),
    }
}
