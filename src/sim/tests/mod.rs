//! The engine against answers that do not come from it: closed forms, invariants and measurements.

mod bounds;
mod chains;
mod closed_forms;
mod clusters;
mod determinism;
mod extremes;
mod fast_forward;
mod invariants;
mod partitions;
mod placement;
mod played;
mod shortcuts;
mod streams;
mod wave_skipping;

use std::sync::Arc;

use super::model::BlockModel;
use super::params::{BlockProfile, KernelParams, Work};
use super::policy::Refill;
use super::simulation::Simulation;
use super::speed::{Demand, Demands, SpeedTables};
use crate::base::{BlockShape, Bytes, Context, Time};
use crate::device::Device;
use crate::workload::{Kernel, Launch, Mask, Pattern, Run, Schedule, Stream};

fn h100() -> Device {
    Device::preset("h100-sxm").unwrap()
}

/// A preset with another number of SMs.
fn resized(preset: &str, sms: u32) -> Device {
    let mut device = Device::preset(preset).unwrap();
    device.sms = sms;
    device.timing.sm_groups.value.clear();
    device
}

/// A device on which only work takes time, so that runtimes can be counted by hand.
fn instant(mut device: Device) -> Device {
    let timing = &mut device.timing;
    for constant in [
        &mut timing.launch_floor_us,
        &mut timing.launch_gap_us,
        &mut timing.graph_gap_us,
        &mut timing.dependent_gap_us,
        &mut timing.host_launch_us,
        &mut timing.dispatch_ns,
        &mut timing.turnaround_ns,
        &mut timing.turnaround_per_warp_ns,
        &mut timing.flag_load_ns,
        &mut timing.queue_step_ns,
        &mut timing.atomic_interval_ns,
    ] {
        constant.value = 0.0;
    }
    device
}

/// Every block works, and registers are no limit.
fn launch(blocks: u32, threads: u32) -> Launch {
    Launch::of(Kernel::Timed(String::new()), blocks, BlockShape::new(threads, 8, Bytes::ZERO))
}

impl Launch {
    fn masked(self, pattern: Pattern) -> Self {
        Self { mask: Mask::of(pattern), ..self }
    }

    fn all_skipping(self) -> Self {
        self.masked(Pattern::Tail { pct: 100.0 })
    }

    /// The first block has this cost, and the others 1.
    fn led_by(self, cost: f32) -> Self {
        let runs = [Run { blocks: 1, cost }, Run { blocks: self.grid.count() - 1, cost: 1.0 }];
        self.masked(Pattern::Listed(runs.into()))
    }

    fn on_stream(self, stream: i64) -> Self {
        Self { stream: Stream::Numbered(stream), ..self }
    }

    /// An H100's SM holds only one of its blocks.
    fn one_to_an_sm(self) -> Self {
        self.with_shared_kib(130)
    }

    fn scheduled(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    fn with_shared_kib(mut self, kib: u64) -> Self {
        self.block.shared = Bytes::new(kib << 10);
        self
    }
}

fn fixed(us: f64) -> BlockModel {
    BlockModel::fixed(Time::from_us(us))
}

#[derive(Clone, Copy, Debug)]
enum Limit {
    Scheduler,
    Sm,
    Chip,
}

const LIMITS: [Limit; 3] = [Limit::Scheduler, Limit::Sm, Limit::Chip];

/// A block takes `us` unhindered, and eight warps on every SM just saturate `limit`.
fn limited(device: &Device, limit: Limit, us: f64) -> BlockModel {
    let sharp = |warps: u32| Demand { load: 1.0 / f64::from(warps), knee: 30.0 };
    let mut demands = Demands { favoured_warps: 4.0, ..Demands::none(Time::from_us(us)) };
    match limit {
        Limit::Scheduler => demands.scheduler = sharp(8 / device.arch.schedulers_per_sm),
        Limit::Sm => demands.sm = sharp(8),
        Limit::Chip => demands.chip = sharp(8 * device.sms),
    }
    let work = Work::Shared(Arc::new(SpeedTables::new(demands)));
    BlockModel { samples: vec![KernelParams::of(work)], ..fixed(us) }
}

/// Launches of one kernel.
fn scene<'a>(device: &'a Device, launches: &'a [Launch], model: &'a BlockModel) -> Simulation<'a> {
    let launches = launches.iter().map(|launch| (launch, model)).collect();
    Simulation::new(device, launches, 1, Context::silent())
}

fn runtime_us(device: &Device, launch: Launch, model: &BlockModel) -> f64 {
    scene(device, &[launch], model).runtime(0).unwrap().as_us()
}

#[track_caller]
fn assert_near(got: f64, expected: f64, share: f64) {
    assert!((got / expected - 1.0).abs() <= share, "{got} is not within {share} of {expected}");
}
