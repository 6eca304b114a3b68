//! One launch's warps on one SM. All times are on the chip's clock.

use super::crowds::Crowd;
use super::pace::Pace;
use super::tables::{SpeedTables, starving};
use super::warp_layout::{MOST_QUEUES, WarpLayout};
use super::warp_queue::{WarpQueue, least};
use crate::sim::ticks::{NEVER, SlotId, Ticks};

/// A block that has learnt its cost.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub slot: SlotId,
    /// Lower is older.
    pub age: u64,
    /// How many warps the SM had started before this block's.
    pub first_warp: u32,
}

/// What a skipping block waits behind: older warps in each queue, and the time that a check takes.
#[derive(Clone, Copy)]
pub struct Stall {
    older: [u8; MOST_QUEUES],
    pub ticks: f32,
}

#[derive(Clone)]
struct Starved {
    slot: SlotId,
    behind: Stall,
    deadline: Ticks,
}

#[derive(Clone)]
pub struct Sm<const QUEUES: usize, const N: usize> {
    queues: [WarpQueue<N>; QUEUES],
    starved: Vec<Starved>,
    /// When the queues were last advanced, and when the next of their warps ends.
    updated: Ticks,
    pub work_deadline: Ticks,
    /// What other kernels leave of a warp's speed.
    pub throttle: f32,
    pub pace: Pace,
}

impl<const QUEUES: usize, const N: usize> Sm<QUEUES, N> {
    pub fn new() -> Self {
        Self {
            queues: [WarpQueue::EMPTY; QUEUES],
            starved: Vec::new(),
            updated: 0,
            work_deadline: NEVER,
            throttle: 1.0,
            pace: Pace::IDLE,
        }
    }

    #[inline(always)]
    pub fn advance(&mut self, now: Ticks, crowds: &[Crowd<N>], layout: &WarpLayout) {
        let progress = (now - self.updated) as i64 as f32 * self.pace.speed * layout.per_tick;
        self.updated = now;
        for queue in &mut self.queues {
            queue.advance(progress, crowds);
        }
    }

    /// Sets the speeds for the warps now present.
    #[inline(always)]
    pub fn plan(&mut self, crowds: &[Crowd<N>], tables: &SpeedTables, layout: &WarpLayout) {
        let (mut issued, mut soonest, mut crowd) = (0.0, f32::INFINITY, 0);
        for queue in &self.queues {
            issued += crowds[queue.warps].throughput;
            soonest = least(queue.soonest(crowds), soonest);
            crowd = crowd.max(queue.warps);
        }
        self.pace = match QUEUES == 1 && self.throttle == 1.0 {
            true => crowds[crowd].pace,
            false => Pace::new(issued, crowds[crowd].starvation, self.throttle, tables, layout),
        };
        self.work_deadline = after(self.updated, soonest * self.pace.ticks_per_loop);
    }

    /// Its simulated working warps.
    #[inline(always)]
    pub fn warps(&self) -> f32 {
        self.queues.iter().map(|queue| queue.warps as i32).sum::<i32>() as f32
    }

    #[inline(always)]
    pub fn deadline(&self) -> Ticks {
        self.starved.iter().fold(self.work_deadline, |first, starved| first.min(starved.deadline))
    }

    /// `ages` is by slot.
    #[inline(always)]
    pub fn join(&mut self, block: Arrival, cost: f32, ages: &[u64], layout: &WarpLayout) {
        for warp in 0..layout.block_warps {
            // A full scheduler passes its turn.
            let turn = |passes| layout.queue_of(block.first_warp, warp + passes) % QUEUES;
            let turns = (0..QUEUES).map(turn);
            let mut open = turns.filter(|&queue| self.queues[queue].warps < layout.queue_room);
            let Some(index) = open.next() else { return };
            let queue = &mut self.queues[index];
            let rank = queue.rank_of(block.age, ages);
            if rank < queue.warps {
                for starved in &mut self.starved {
                    starved.behind.older[index] +=
                        u8::from(rank < starved.behind.older[index].into());
                }
            }
            queue.insert(rank, block.slot, cost);
        }
    }

    /// Removes the warps that are done, naming the slot of each.
    #[inline(always)]
    pub fn retire(&mut self, mut done: impl FnMut(SlotId)) {
        for (index, queue) in self.queues.iter_mut().enumerate() {
            queue.retire(|rank, slot| {
                for starved in &mut self.starved {
                    starved.behind.older[index] -=
                        u8::from(rank < starved.behind.older[index].into());
                }
                done(slot);
            });
        }
    }

    /// What `block` would wait behind, while the chip runs at `chip_speed`.
    #[inline(always)]
    pub fn stall(
        &self,
        block: Arrival,
        ages: &[u64],
        chip_speed: f32,
        crowds: &[Crowd<N>],
        layout: &WarpLayout,
    ) -> Stall {
        let mut older = [0; MOST_QUEUES];
        for warp in 0..layout.block_warps.min(QUEUES) {
            let queue = layout.queue_of(block.first_warp, warp) % QUEUES;
            older[queue] = self.queues[queue].rank_of(block.age, ages) as u8;
        }
        let longest = layout.longest_wait * starving(self.pace.speed * chip_speed);
        Stall { older, ticks: longest * starvation(older, crowds) }
    }

    pub fn starve(&mut self, now: Ticks, slot: SlotId, behind: Stall, checks: f32) {
        self.starved.push(Starved { slot, behind, deadline: after(now, behind.ticks * checks) });
    }

    /// Older warps have ended, so what is left of each wait shrinks.
    #[inline(always)]
    pub fn relieve(
        &mut self,
        now: Ticks,
        chip_speed: f32,
        crowds: &[Crowd<N>],
        layout: &WarpLayout,
    ) {
        if self.starved.is_empty() {
            return;
        }
        let longest = layout.longest_wait * starving(self.pace.speed * chip_speed);
        for Starved { behind, deadline, .. } in &mut self.starved {
            let ticks = (longest * starvation(behind.older, crowds)).max(layout.shortest_wait);
            let left = deadline.saturating_sub(now) as i64 as f32 * ticks / behind.ticks;
            behind.ticks = ticks;
            *deadline = if left > layout.shortest_wait { after(now, left) } else { now };
        }
    }

    /// Removes the starved blocks whose wait is over.
    #[inline(always)]
    pub fn release(&mut self, now: Ticks, ended: &mut Vec<SlotId>) {
        while let Some(at) = self.starved.iter().position(|starved| starved.deadline <= now) {
            ended.push(self.starved.remove(at).slot);
        }
    }
}

/// A block waits for its most crowded queue.
#[inline]
fn starvation<const N: usize>(older: [u8; MOST_QUEUES], crowds: &[Crowd<N>]) -> f32 {
    crowds[usize::from(older.into_iter().fold(0, u8::max))].starvation
}

/// The first tick past `now + ticks`; [`NEVER`] if that is infinite.
#[inline]
fn after(now: Ticks, ticks: f32) -> Ticks {
    const TOO_LONG: f32 = 4e18;
    if ticks < TOO_LONG { now + 1 + (ticks as i64).max(0) as Ticks } else { NEVER }
}
