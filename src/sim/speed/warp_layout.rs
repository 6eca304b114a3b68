//! How one launch's blocks lie on one device's schedulers.

use super::demand::Demands;
use super::ports::{narrowing, storing};
use crate::base::BlockShape;
use crate::device::{Device, Mechanism};

/// What a skipping block's wait behind older warps tends to as they grow many (70 µs). Fitted on an
/// H100, where traces show 15 to over 100 µs; assumed for other devices.
const LONGEST_WAIT_CYCLES: f64 = 140_000.0;
/// Waits below this share of the longest are not worth an event.
const NEGLIGIBLE_WAIT: f32 = 0.001;
/// The most warps in one queue.
pub const MOST_WARPS: usize = 64;
pub const MOST_QUEUES: usize = 4;

#[derive(Clone, Copy)]
pub struct WarpLayout {
    /// Warps that always run alike are simulated once. Blocks of 4n warps load four schedulers
    /// alike, so one queue stands for all four; if schedulers are no limit, one warp for the block.
    pub(super) queues: usize,
    /// The real warps that a simulated one stands for, and how many a block and a queue have.
    pub(super) width: u32,
    pub(super) block_warps: usize,
    pub(super) queue_room: usize,
    /// A simulated warp's share of all that the SM holds.
    pub(super) per_warp: f32,
    /// A block's share of all that the device holds.
    pub(super) per_block: f32,
    /// Unhindered progress in a tick, in blocks of the typical cost.
    pub(super) per_tick: f32,
    /// One real warp's share of all the SM's schedulers, of its own resource, and of the chip.
    pub(super) issue_load: f32,
    pub(super) sm_load: f32,
    pub(super) chip_load: f64,
    pub(super) l2_load: f64,
    /// The share of the chip's bandwidth that the launch's SMs can draw. The two loads are on that.
    pub(super) reach: f64,
    pub(super) longest_wait: f32,
    pub(super) shortest_wait: f32,
}

impl WarpLayout {
    /// Each SM loads the chip as `sm_weight` SMs would.
    pub fn new(device: &Device, block: &BlockShape, demands: &Demands, sm_weight: f64) -> Self {
        let (arch, timing) = (&device.arch, &device.timing);
        let pinned = if timing.has(Mechanism::Schedulers) { arch.schedulers_per_sm } else { 1 };
        let schedulers = pinned.max(arch.warps_per_sm.div_ceil(MOST_WARPS as u32));
        let (warps, issue_bound) = (block.warps(), demands.scheduler.load > 0.0);
        let width = if issue_bound { schedulers.min(1 << warps.trailing_zeros()) } else { warps };
        let all_warps = arch.resident_blocks(block) * warps / width;
        let room = if issue_bound { arch.warps_per_sm.div_ceil(schedulers) } else { all_warps };
        let sharers = if demands.sm_load_is_per_block { warps } else { 1 };
        let starves = f64::from(issue_bound && timing.has(Mechanism::Starvation));
        let longest_wait = (starves * LONGEST_WAIT_CYCLES * 1e6 / device.clock_mhz) as f32;
        Self {
            queues: if issue_bound { (schedulers / width) as usize } else { 1 },
            width,
            block_warps: (warps / width) as usize,
            queue_room: room.min(all_warps) as usize,
            per_warp: width as f32 / arch.warps_per_sm as f32,
            per_block: 1.0 / (arch.resident_blocks(block) * device.sms).max(1) as f32,
            per_tick: 1.0 / demands.unhindered.as_ps().max(1) as f32,
            issue_load: (demands.scheduler.load / f64::from(schedulers)) as f32,
            sm_load: (demands.sm.load / f64::from(sharers)) as f32,
            chip_load: demands.chip.load * sm_weight,
            l2_load: demands.l2_load * sm_weight,
            reach: 1.0,
            longest_wait,
            shortest_wait: (longest_wait * NEGLIGIBLE_WAIT).max(1.0),
        }
    }

    /// A few SMs cannot draw all the chip's bandwidth through their ports.
    pub fn confined_to(self, sms: usize, device: &Device, demands: &Demands) -> Self {
        if sms >= device.sms as usize {
            return self;
        }
        let warps = f64::from(self.width) * self.block_warps as f64;
        let narrowing = narrowing(device, sms, storing(device, demands, warps));
        let [chip_load, l2_load] = [self.chip_load, self.l2_load].map(|load| load * narrowing);
        Self { chip_load, l2_load, reach: narrowing.recip(), ..self }
    }

    /// Schedulers take an SM's warps in turn. This counts on past the last queue.
    #[inline]
    pub(super) fn queue_of(&self, first_warp: u32, warp: usize) -> usize {
        (first_warp >> self.width.trailing_zeros()) as usize + warp
    }
}
