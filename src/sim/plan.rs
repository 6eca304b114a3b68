//! What all the trials of a scene have in common, worked out once.

use super::dispatch::{Footprint, Layout, Order};
use super::engine::{Options, Trial, play};
use super::{Behaviour, Refill};
use crate::device::{Device, Mechanism, Occupancy};
use crate::error::{Error, Result};
use crate::random::mask_seed;
use crate::shape::Dim3;
use crate::units::{Time, grouped};
use crate::workload::{Check, Kernel, Launch, Schedule};

/// A grid-stride loop or a static refill may have to remember every run of its mask.
const MOST_DEALT_RUNS: usize = 100_000_000;

pub(super) struct Planned<'a> {
    pub launch: &'a Launch,
    pub occupancy: Occupancy,
    pub footprint: Footprint,
}

pub struct Plan<'a> {
    pub(super) device: &'a Device,
    pub(super) launches: Vec<Planned<'a>>,
    pub(super) layout: Layout,
    pub(super) order: Order,
    pub(super) refill: Refill,
    pub(super) seed: u64,
    /// How many SMs each simulated one stands for in its use of the chip's bandwidth.
    pub(super) sm_weight: f64,
}

impl<'a> Plan<'a> {
    pub fn new(
        device: &'a Device,
        launches: &[&'a Launch],
        refill: Refill,
        seed: u64,
    ) -> Result<Self> {
        if launches.is_empty() {
            return Err(Error::bad_input("there is nothing to simulate").remedy("add a launch"));
        }
        let planned = launches.iter().map(|&launch| {
            // A part of a grid is launched flat, and whoever cut it has checked its length.
            let grid = if launch.mask.part.is_some() { Dim3::from(1) } else { launch.grid };
            let occupancy = device.check_launch(grid, &launch.block)?;
            let dealt = launch.schedule == Schedule::GridStride || refill == Refill::Static;
            let runs = || launch.runs(mask_seed(seed, 0)).nth(MOST_DEALT_RUNS).is_some();
            if dealt && launch.grid.count() > MOST_DEALT_RUNS as u64 && runs() {
                let most = grouped(MOST_DEALT_RUNS as u64);
                let cause =
                    format!("blocks dealt out in advance may change cost at most {most} times");
                return Err(Error::bad_input(cause).remedy("simulate a part of the grid"));
            }
            Ok(Planned { launch, footprint: Footprint::new(device, &occupancy), occupancy })
        });
        Ok(Self {
            device,
            launches: planned.collect::<Result<_>>()?,
            layout: Layout::of(device),
            order: Order::new(device, launches),
            refill,
            seed,
            sm_weight: 1.0,
        })
    }

    /// Lets a few SMs stand for many.
    pub fn weighing_each_sm_as(self, sm_weight: f64) -> Self {
        Self { sm_weight, ..self }
    }

    /// One trial's runtime with the first mask drawn, which is the one that the runner times.
    pub fn runtime(&self, behaviour: &Behaviour, trial: u32) -> Result<Time> {
        let options = Options { draw: 0, ..Options::of_trial(trial) };
        Ok(play(self, &[behaviour], options)?.runtime)
    }

    pub(super) fn play(&self, behaviours: &[&Behaviour], options: Options) -> Result<Trial> {
        play(self, behaviours, options)
    }

    pub(super) fn mask_seed(&self, draw: u32) -> u64 {
        mask_seed(self.seed, draw)
    }

    /// From a block's start until it knows whether to exit.
    pub(super) fn check_time(&self, launch: &Launch, behaviour: &Behaviour) -> Time {
        let reads_no_flag =
            matches!(&launch.kernel, Kernel::Body(body) if body.check == Check::Index);
        let usual = if reads_no_flag { 0.0 } else { self.device.timing.flag_load_ns.value };
        behaviour.check.unwrap_or(Time::from_ns(usual))
    }

    /// How long an empty block of this launch would hold its slot.
    pub(super) fn turnaround(&self, launch: &Launch) -> Time {
        let timing = &self.device.timing;
        let further_warps = f64::from(launch.block.warps() - 1);
        Time::from_ns(
            timing.turnaround_ns.value + further_warps * timing.turnaround_per_warp_ns.value,
        )
    }

    /// What the SM's other warps, all stepping too, add to a step of a grid-stride loop.
    pub(super) fn stride_time(&self, launch: usize) -> Time {
        let Planned { launch, occupancy, .. } = &self.launches[launch];
        let others = f64::from(occupancy.blocks_per_sm * launch.block.warps() - 1);
        let strides = f64::from(launch.schedule == Schedule::GridStride);
        Time::from_ns(strides * others * self.device.timing.turnaround_per_warp_ns.value)
    }

    /// A step of an atomic queue, without the flag load that it includes.
    pub(super) fn atomic_time(&self) -> Time {
        let timing = &self.device.timing;
        Time::from_ns(timing.queue_step_ns.value - timing.flag_load_ns.value)
    }

    /// The least time between two reports of freed slots.
    pub(super) fn dispatch_interval(&self, behaviours: &[&Behaviour]) -> Time {
        let timing = &self.device.timing;
        let scale = behaviours.last().map_or(1.0, |last| last.dispatch_scale);
        let limited = f64::from(timing.has(Mechanism::StaleView));
        Time::from_ns(timing.dispatch_ns.value * scale * limited)
    }

    /// The blocks of a launch that the whole device holds.
    pub(super) fn capacity(&self, launch: usize) -> u64 {
        u64::from(self.launches[launch].occupancy.blocks_per_sm) * u64::from(self.device.sms)
    }
}
