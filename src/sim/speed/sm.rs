//! One launch's warps on one SM. All times are on the chip's clock.

use super::crowds::Crowd;
use super::pace::Pace;
use super::starved::{Stall, Starved, starvation};
use super::tables::{SpeedTables, starving};
use super::warp_layout::{MOST_QUEUES, WarpLayout};
use super::warp_queue::{Ranks, WarpQueue, least};
use crate::sim::ticks::{NEVER, SlotId, Ticks, after};

/// A block that has learnt its cost.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub slot: SlotId,
    /// Lower is older.
    pub age: u64,
    /// How many warps the SM had started before this block's.
    pub first_warp: u32,
}

#[derive(Clone)]
pub struct Sm<const QUEUES: usize, const N: usize> {
    queues: [WarpQueue<N>; QUEUES],
    pub starved: Starved,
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
            starved: Starved::NONE,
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
        self.work_deadline.min(self.starved.deadline)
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
                self.starved.make_way(index, rank);
            }
            queue.insert(rank, block.slot, cost);
        }
    }

    /// Removes the warps that are done, naming the slot of each. Says where they were.
    #[inline(always)]
    pub fn retire(&mut self, mut done: impl FnMut(SlotId)) -> [Ranks; QUEUES] {
        let mut ended = [Ranks::default(); QUEUES];
        for (queue, ended) in self.queues.iter_mut().zip(&mut ended) {
            *ended = queue.finished();
            ended.youngest_first().for_each(|rank| done(queue.remove(rank)));
        }
        ended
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
            older[queue] = self.queues[queue].rank_of(block.age, ages) as u32;
        }
        let longest = self.longest_wait(chip_speed, layout);
        Stall { older, ticks: longest * starvation(&older[..QUEUES], crowds) }
    }

    /// The warps that `retire` has named no longer hold up the starved blocks.
    #[inline(always)]
    pub fn relieve(
        &mut self,
        retired: [Ranks; QUEUES],
        chip_speed: f32,
        crowds: &[Crowd<N>],
        layout: &WarpLayout,
    ) {
        if !self.starved.is_empty() {
            let longest = self.longest_wait(chip_speed, layout);
            self.starved.relieve(self.updated, &retired, longest, crowds, layout);
        }
    }

    /// A skipping block's wait behind very many warps.
    #[inline(always)]
    fn longest_wait(&self, chip_speed: f32, layout: &WarpLayout) -> f32 {
        layout.longest_wait * starving(self.pace.speed * chip_speed)
    }
}
