//! One launch's warps on one SM. All times are on the chip's clock.

use super::lane::Lane;
use super::setting::{MOST_LANES, Setting};
use super::sharing::{Ranks, Sharing, starving};
use crate::sim::{NEVER, SlotId, Ticks};

/// A block that has learnt its cost.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub slot: SlotId,
    /// Lower is older.
    pub age: u64,
    /// How many warps the SM had started before this block's.
    pub first_warp: u32,
}

/// What a skipping block waits behind: older warps in each lane, and the time that a check takes.
#[derive(Clone, Copy)]
pub struct Hindrance {
    older: [u8; MOST_LANES],
    pub ticks: f32,
}

#[derive(Clone)]
struct Starved {
    slot: SlotId,
    behind: Hindrance,
    deadline: Ticks,
}

#[derive(Clone)]
pub struct Sm {
    lanes: [Lane; MOST_LANES],
    starved: Vec<Starved>,
    /// When the lanes were last advanced, and when the next of their warps ends.
    updated: Ticks,
    pub work_deadline: Ticks,
    /// What the SM's own resource, and other kernels, leave of a warp's speed.
    speed: f32,
    pub throttle: f32,
    /// The warps' summed speed, with `throttle` and without.
    pub throughput: f32,
    pub wanted: f32,
}

impl Sm {
    pub fn new(setting: &Setting) -> Self {
        let room = |lane| if lane < setting.lanes { setting.lane_room } else { 0 };
        Self {
            lanes: std::array::from_fn(|lane| Lane::new(room(lane))),
            starved: Vec::new(),
            updated: 0,
            work_deadline: NEVER,
            speed: 1.0,
            throttle: 1.0,
            throughput: 0.0,
            wanted: 0.0,
        }
    }

    #[inline]
    pub fn advance(&mut self, now: Ticks, ranks: &[Ranks], setting: &Setting) {
        let progress = (now - self.updated) as i64 as f32 * self.speed * setting.per_tick;
        self.updated = now;
        for lane in &mut self.lanes[..setting.lanes] {
            lane.advance(progress, ranks);
        }
    }

    /// Sets the speeds for the warps now present.
    #[inline]
    pub fn plan(&mut self, ranks: &[Ranks], sharing: &Sharing, setting: &Setting) {
        let (mut issued, mut soonest) = (0.0, f32::INFINITY);
        for lane in &self.lanes[..setting.lanes] {
            issued += sharing.throughput[lane.warps];
            soonest = soonest.min(lane.soonest(ranks));
        }
        issued *= setting.width as f32;
        let speed =
            if setting.sm_load > 0.0 { sharing.sm.speed(issued * setting.sm_load) } else { 1.0 };
        (self.speed, self.wanted) = (speed * self.throttle, issued * speed);
        self.throughput = issued * self.speed;
        self.work_deadline = after(self.updated, soonest / (self.speed * setting.per_tick));
    }

    /// Its simulated working warps.
    #[inline]
    pub fn warps(&self, setting: &Setting) -> f32 {
        self.lanes[..setting.lanes].iter().map(|lane| lane.warps as i32).sum::<i32>() as f32
    }

    #[inline]
    pub fn deadline(&self) -> Ticks {
        self.starved.iter().fold(self.work_deadline, |first, starved| first.min(starved.deadline))
    }

    /// `ages` is by slot.
    #[inline]
    pub fn join(&mut self, block: Arrival, cost: f32, ages: &[u64], setting: &Setting) {
        for warp in 0..setting.block_warps {
            // A full scheduler passes its turn.
            let turns =
                (0..setting.lanes).map(|passes| setting.lane_of(block.first_warp, warp + passes));
            let mut open = turns.filter(|&lane| self.lanes[lane].warps < setting.lane_room);
            let Some(index) = open.next() else { return };
            let lane = &mut self.lanes[index];
            let rank = lane.rank_of(block.age, ages);
            if rank < lane.warps {
                for starved in &mut self.starved {
                    starved.behind.older[index] +=
                        u8::from(rank < starved.behind.older[index].into());
                }
            }
            lane.insert(rank, block.slot, cost);
        }
    }

    /// Removes the warps that are done, naming the slot of each.
    #[inline]
    pub fn retire(&mut self, setting: &Setting, mut done: impl FnMut(SlotId)) {
        for (index, lane) in self.lanes[..setting.lanes].iter_mut().enumerate() {
            lane.retire(|rank, slot| {
                for starved in &mut self.starved {
                    starved.behind.older[index] -=
                        u8::from(rank < starved.behind.older[index].into());
                }
                done(slot);
            });
        }
    }

    /// What `block` would wait behind, while the chip runs at `chip_speed`.
    #[inline]
    pub fn hindrance(
        &self,
        block: Arrival,
        ages: &[u64],
        chip_speed: f32,
        sharing: &Sharing,
        setting: &Setting,
    ) -> Hindrance {
        let mut older = [0; MOST_LANES];
        for warp in 0..setting.block_warps.min(setting.lanes) {
            let lane = setting.lane_of(block.first_warp, warp);
            older[lane] = self.lanes[lane].rank_of(block.age, ages) as u8;
        }
        let longest = setting.longest_wait * starving(self.speed * chip_speed);
        Hindrance { older, ticks: longest * sharing.starvation(older) }
    }

    pub fn starve(&mut self, now: Ticks, slot: SlotId, behind: Hindrance, checks: f32) {
        self.starved.push(Starved { slot, behind, deadline: after(now, behind.ticks * checks) });
    }

    /// Older warps have ended, so what is left of each wait shrinks.
    #[inline]
    pub fn relieve(&mut self, now: Ticks, chip_speed: f32, sharing: &Sharing, setting: &Setting) {
        let longest = setting.longest_wait * starving(self.speed * chip_speed);
        for Starved { behind, deadline, .. } in &mut self.starved {
            let ticks = (longest * sharing.starvation(behind.older)).max(setting.shortest_wait);
            let left = deadline.saturating_sub(now) as i64 as f32 * ticks / behind.ticks;
            behind.ticks = ticks;
            *deadline = if left > setting.shortest_wait { after(now, left) } else { now };
        }
    }

    /// Removes the starved blocks whose wait is over.
    #[inline]
    pub fn release(&mut self, now: Ticks, ended: &mut Vec<SlotId>) {
        self.starved.retain(|starved| {
            if starved.deadline <= now {
                ended.push(starved.slot);
            }
            starved.deadline > now
        });
    }
}

/// The first tick past `now + ticks`; [`NEVER`] if that is infinite.
#[inline]
fn after(now: Ticks, ticks: f32) -> Ticks {
    const TOO_LONG: f32 = 4e18;
    if ticks < TOO_LONG { now + 1 + (ticks as i64).max(0) as Ticks } else { NEVER }
}
