//! All the working blocks of one launch, and when the next of them ends.

use super::Sharing;
use super::chip::ChipClock;
use super::earliest::Earliest;
use super::sm::{Arrival, MOST_LANES, Sm};
use crate::device::{Device, Mechanism};
use crate::shape::BlockShape;
use crate::sim::{NEVER, SlotId, Ticks};

/// The longest that a skipping block waits behind older warps. Measured on an H100, from traces
/// (25 µs); assumed for other devices.
const LONGEST_WAIT_CYCLES: f64 = 50_000.0;
/// Waits below this share of the longest are not worth an event.
const NEGLIGIBLE_WAIT: f32 = 0.002;

/// How one launch's blocks lie on one device's schedulers.
#[derive(Clone, Copy)]
pub struct Setting {
    /// Blocks of 4n warps load four schedulers alike, so one lane can stand for all of them.
    pub(super) lanes: usize,
    /// The schedulers that a lane stands for.
    pub(super) lane_width: f32,
    /// A block's warps, counting those that a lane stands for as one.
    pub(super) lane_warps: usize,
    pub(super) lane_room: usize,
    /// Unhindered progress in a tick, in blocks of cost 1.
    pub(super) per_tick: f32,
    /// One warp's share of all the SM's schedulers, of its own resource, and of the chip.
    pub(super) issue_load: f32,
    pub(super) sm_load: f32,
    chip_load: f64,
    pub(super) longest_wait: f32,
    pub(super) shortest_wait: f32,
}

impl Setting {
    /// Each SM loads the chip as `sm_weight` SMs would.
    pub fn new(device: &Device, block: &BlockShape, sharing: &Sharing, sm_weight: f64) -> Self {
        let (timing, demands) = (&device.timing, &sharing.demands);
        let schedulers = match timing.has(Mechanism::Schedulers) {
            true => (device.arch.schedulers_per_sm as usize).min(MOST_LANES),
            false => 1,
        };
        let warps = block.warps() as usize;
        let width = schedulers.min(1 << warps.trailing_zeros());
        let sharers = if demands.sm_load_is_per_block { warps as f64 } else { 1.0 };
        let starves = f64::from(timing.has(Mechanism::Starvation));
        let longest_wait = (starves * LONGEST_WAIT_CYCLES * 1e6 / device.clock_mhz) as f32;
        Self {
            lanes: schedulers / width,
            lane_width: width as f32,
            lane_warps: warps / width,
            lane_room: (device.arch.warps_per_sm as usize).div_ceil(schedulers),
            per_tick: 1.0 / demands.unhindered.as_ps().max(1) as f32,
            issue_load: (demands.scheduler.load / schedulers as f64) as f32,
            sm_load: (demands.sm.load / sharers) as f32,
            chip_load: demands.chip.load * sm_weight,
            longest_wait,
            shortest_wait: (longest_wait * NEGLIGIBLE_WAIT).max(1.0),
        }
    }

    #[inline]
    pub(super) fn first_lane(&self, block: Arrival) -> usize {
        (block.first_warp >> (self.lane_width as u32).trailing_zeros()) as usize & (self.lanes - 1)
    }
}

pub struct Crowd<'a> {
    sharing: &'a Sharing,
    setting: Setting,
    pub(super) sms: Vec<Sm>,
    pub(super) chip: ChipClock,
    deadlines: Earliest,
    /// The sum of the SMs' throughputs.
    throughput: f64,
    /// By slot: the block's warps that have yet to end.
    unfinished: Vec<u8>,
    /// The real time of the next event.
    pub next: Ticks,
}

impl<'a> Crowd<'a> {
    pub fn new(now: Ticks, sms: usize, sharing: &'a Sharing, setting: Setting) -> Self {
        Self {
            sharing,
            setting,
            sms: vec![Sm::new(); sms],
            chip: ChipClock::new(now, sharing),
            deadlines: Earliest::new(sms),
            throughput: 0.0,
            unfinished: Vec::new(),
            next: NEVER,
        }
    }

    /// A working block starts its work.
    pub fn join(&mut self, now: Ticks, sm: usize, block: Arrival, cost: f32) {
        self.expect(block.slot, self.setting.lane_warps);
        self.change(now, sm, |sm, setting| sm.join(block, cost, setting));
    }

    /// How long a check by `block` would wait behind older warps; zero if hardly at all.
    #[inline]
    pub fn wait(&self, sm: usize, block: Arrival) -> f32 {
        let wait = self.sms[sm].wait(block, self.chip.speed as f32, self.sharing, &self.setting);
        if wait > self.setting.shortest_wait { wait } else { 0.0 }
    }

    /// Holds a skipping block until it has been issued for each of its `checks`.
    pub fn starve(&mut self, now: Ticks, sm: usize, block: Arrival, checks: f32) {
        self.expect(block.slot, 1);
        self.change(now, sm, |sm, _| sm.starve(block, checks));
    }

    /// Handles the event at [`Crowd::next`]: adds the blocks that end to `ended`, and names their SM.
    pub fn finish(&mut self, now: Ticks, ended: &mut Vec<SlotId>) -> usize {
        let sm = self.deadlines.first().1;
        let mut unfinished = std::mem::take(&mut self.unfinished);
        self.change(now, sm, |sm, setting| {
            sm.retire(setting, |slot| {
                unfinished[slot as usize] -= 1;
                if unfinished[slot as usize] == 0 {
                    ended.push(slot);
                }
            });
        });
        self.unfinished = unfinished;
        sm
    }

    /// How many times longer a load takes than on an idle chip.
    #[inline]
    pub fn congestion(&self) -> f64 {
        1.0 / self.chip.speed
    }

    /// The share of the chip's bandwidth that this launch uses.
    pub fn bandwidth_bound(&self) -> f64 {
        self.chip.utilisation
    }

    fn expect(&mut self, slot: SlotId, warps: usize) {
        if self.unfinished.len() <= slot as usize {
            self.unfinished.resize(slot as usize + 1, 0);
        }
        self.unfinished[slot as usize] = warps as u8;
    }

    /// Brings one SM up to `now`, edits it, and plans again.
    #[inline]
    pub(super) fn change(
        &mut self,
        now: Ticks,
        index: usize,
        edit: impl FnOnce(&mut Sm, &Setting),
    ) {
        self.chip.advance(now);
        let sm = &mut self.sms[index];
        self.throughput -= f64::from(sm.throughput);
        sm.advance(self.chip.now, self.sharing, &self.setting);
        edit(sm, &self.setting);
        self.deadlines.set(index, sm.plan(self.chip.speed as f32, self.sharing, &self.setting));
        self.throughput += f64::from(sm.throughput);
        let load = (self.throughput * self.setting.chip_load).max(0.0);
        self.next = self.chip.plan(self.sharing, load, self.deadlines.first().0);
    }
}
