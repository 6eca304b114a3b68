//! One launch's warps on one SM.

use super::crowd::Setting;
use super::sharing::{Sharing, starving};
use crate::sim::{NEVER, SlotId, Ticks};

/// Warps this close to their end, in blocks of cost 1, finish together in one event.
const FINISHED: f32 = 2e-4;
pub const MOST_LANES: usize = 4;

/// A block that has learnt its cost.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub slot: SlotId,
    /// Lower is older.
    pub age: u64,
    /// How many warps the SM had started before this block's. Schedulers take warps in turn.
    pub first_warp: u32,
}

/// A scheduler's working warps, oldest first. Schedulers that hold the same warps are one lane.
#[derive(Clone, Default)]
struct Lane {
    /// Work left, in blocks of cost 1.
    left: Vec<f32>,
    owners: Vec<(u64, SlotId)>,
}

impl Lane {
    fn older_than(&self, age: u64) -> usize {
        self.owners.len() - self.owners.iter().rev().take_while(|owner| owner.0 > age).count()
    }
}

/// A skipping block that waits to be issued.
#[derive(Clone)]
struct Starved {
    block: Arrival,
    /// Checks that it has yet to make, and how long each takes at present.
    left: f32,
    check_ticks: f32,
}

#[derive(Clone)]
pub struct Sm {
    lanes: [Lane; MOST_LANES],
    starved: Vec<Starved>,
    /// The chip-clock time at which `left` held.
    updated: Ticks,
    /// What the SM's own resource, and other kernels, leave of a warp's speed.
    speed: f32,
    pub throttle: f32,
    /// The warps' summed speed.
    pub throughput: f32,
    /// Of the schedulers and of the SM's own resource, before `throttle`.
    pub utilisation: [f32; 2],
}

impl Sm {
    pub fn new() -> Self {
        Self {
            lanes: Default::default(),
            starved: Vec::new(),
            updated: 0,
            speed: 1.0,
            throttle: 1.0,
            throughput: 0.0,
            utilisation: [0.0; 2],
        }
    }

    #[inline]
    pub fn advance(&mut self, now: Ticks, sharing: &Sharing, setting: &Setting) {
        let elapsed = (now - self.updated) as i64 as f32;
        self.updated = now;
        let progress = elapsed * self.speed * setting.per_tick;
        for lane in &mut self.lanes[..setting.lanes] {
            let speeds = &sharing.ranks(lane.left.len()).speed;
            for (left, speed) in lane.left.iter_mut().zip(speeds) {
                *left -= progress * speed;
            }
        }
        for starved in &mut self.starved {
            starved.left -= elapsed / starved.check_ticks;
        }
    }

    #[inline]
    pub fn join(&mut self, block: Arrival, cost: f32, setting: &Setting) {
        let mut lane = setting.first_lane(block);
        for _ in 0..setting.lane_warps {
            // A full scheduler passes its turn.
            for _ in 1..setting.lanes {
                if self.lanes[lane].left.len() >= setting.lane_room {
                    lane = (lane + 1) & (setting.lanes - 1);
                }
            }
            let Lane { left, owners } = &mut self.lanes[lane];
            if owners.last().is_none_or(|youngest| youngest.0 <= block.age) {
                left.push(cost);
                owners.push((block.age, block.slot));
            } else {
                let rank = owners.partition_point(|owner| owner.0 <= block.age);
                left.insert(rank, cost);
                owners.insert(rank, (block.age, block.slot));
            }
            lane = (lane + 1) & (setting.lanes - 1);
        }
    }

    pub fn starve(&mut self, block: Arrival, checks: f32) {
        self.starved.push(Starved { block, left: checks, check_ticks: 1.0 });
    }

    /// How long `block` would wait to be issued, while the chip runs at `chip_speed`.
    #[inline]
    pub fn wait(
        &self,
        block: Arrival,
        chip_speed: f32,
        sharing: &Sharing,
        setting: &Setting,
    ) -> f32 {
        let first = setting.first_lane(block);
        let older = (0..setting.lane_warps.min(setting.lanes))
            .map(|warp| self.lanes[(first + warp) & (setting.lanes - 1)].older_than(block.age))
            .max();
        let starvation = sharing.starvation[older.unwrap_or(0)];
        setting.longest_wait * starvation * starving(self.speed * chip_speed)
    }

    /// Removes the warps and starved blocks that are done, naming the slot of each.
    #[inline]
    pub fn retire(&mut self, setting: &Setting, mut done: impl FnMut(SlotId)) {
        for Lane { left, owners } in &mut self.lanes[..setting.lanes] {
            let Some(first) = left.iter().position(|&left| left <= FINISHED) else { continue };
            let mut kept = first;
            for warp in first..left.len() {
                if left[warp] <= FINISHED {
                    done(owners[warp].1);
                } else {
                    (left[kept], owners[kept]) = (left[warp], owners[warp]);
                    kept += 1;
                }
            }
            left.truncate(kept);
            owners.truncate(kept);
        }
        self.starved.retain(|starved| {
            let waits = starved.left > FINISHED;
            if !waits {
                done(starved.block.slot);
            }
            waits
        });
    }

    /// Sets the speeds for the warps now present, and returns the chip-clock time of the next end.
    #[inline]
    pub fn plan(&mut self, chip_speed: f32, sharing: &Sharing, setting: &Setting) -> Ticks {
        let (mut issued, mut soonest) = (0.0, f32::INFINITY);
        for lane in &self.lanes[..setting.lanes] {
            issued += sharing.throughput[lane.left.len()];
            for (left, slowness) in lane.left.iter().zip(&sharing.ranks(lane.left.len()).slowness) {
                let time = left * slowness;
                soonest = if time < soonest { time } else { soonest };
            }
        }
        issued *= setting.lane_width;
        let speed = sharing.sm.speed(issued * setting.sm_load);
        self.utilisation = [setting.issue_load, setting.sm_load].map(|load| issued * speed * load);
        self.speed = speed * self.throttle;
        self.throughput = issued * self.speed;
        soonest /= self.speed * setting.per_tick;
        for index in 0..self.starved.len() {
            let wait = self.wait(self.starved[index].block, chip_speed, sharing, setting);
            let starved = &mut self.starved[index];
            starved.check_ticks = wait.max(setting.shortest_wait);
            soonest = soonest.min(starved.left * starved.check_ticks);
        }
        match soonest {
            f32::INFINITY => NEVER,
            ticks => self.updated.saturating_add((ticks.max(0.0) + 1.0) as Ticks),
        }
    }
}
