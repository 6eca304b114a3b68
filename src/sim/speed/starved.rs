//! The skipping blocks of one SM that wait behind older working warps.

use super::crowds::Crowd;
use super::warp_layout::{MOST_QUEUES, WarpLayout};
use super::warp_queue::Ranks;
use crate::sim::ticks::{NEVER, SlotId, Ticks, after};

/// What a skipping block waits behind: older warps in each queue, and the time that a check takes.
#[derive(Clone, Copy)]
pub struct Stall {
    pub(super) older: [u32; MOST_QUEUES],
    pub ticks: f32,
}

#[derive(Clone)]
struct Waiting {
    slot: SlotId,
    behind: Stall,
    deadline: Ticks,
}

#[derive(Clone)]
pub struct Starved {
    blocks: Vec<Waiting>,
    /// When the first wait is over.
    pub deadline: Ticks,
}

impl Starved {
    pub const NONE: Self = Self { blocks: Vec::new(), deadline: NEVER };

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    #[inline(always)]
    pub fn add(&mut self, now: Ticks, slot: SlotId, behind: Stall, checks: f32) {
        let deadline = after(now, behind.ticks * checks);
        self.blocks.push(Waiting { slot, behind, deadline });
        self.deadline = self.deadline.min(deadline);
    }

    /// A warp has joined `queue` at `rank`.
    pub fn make_way(&mut self, queue: usize, rank: usize) {
        for Waiting { behind, .. } in &mut self.blocks {
            behind.older[queue] += u32::from(rank < behind.older[queue] as usize);
        }
    }

    /// These warps of each queue have `ended`, so what is left of each wait shrinks. `longest` is
    /// now the wait behind very many.
    #[inline(always)]
    pub fn relieve<const N: usize>(
        &mut self,
        now: Ticks,
        ended: &[Ranks],
        longest: f32,
        crowds: &[Crowd<N>],
        layout: &WarpLayout,
    ) {
        let mut first = NEVER;
        for Waiting { behind, deadline, .. } in &mut self.blocks {
            let older = &mut behind.older[..ended.len()];
            for (older, ended) in older.iter_mut().zip(ended) {
                for rank in ended.youngest_first() {
                    *older -= u32::from(rank < *older as usize);
                }
            }
            let ticks = (longest * starvation(older, crowds)).max(layout.shortest_wait);
            let left = deadline.saturating_sub(now) as i64 as f32 * ticks / behind.ticks;
            behind.ticks = ticks;
            *deadline = if left > layout.shortest_wait { after(now, left) } else { now };
            first = first.min(*deadline);
        }
        self.deadline = first;
    }

    /// Removes the blocks whose wait is over.
    #[inline(always)]
    pub fn release(&mut self, now: Ticks, ended: &mut Vec<SlotId>) {
        if self.deadline > now {
            return;
        }
        let mut first = NEVER;
        self.blocks.retain(|block| {
            let stays = block.deadline > now;
            match stays {
                true => first = first.min(block.deadline),
                false => ended.push(block.slot),
            }
            stays
        });
        self.deadline = first;
    }
}

/// A block waits for its most crowded queue.
#[inline(always)]
pub fn starvation<const N: usize>(older: &[u32], crowds: &[Crowd<N>]) -> f32 {
    crowds[older.iter().copied().fold(0, u32::max) as usize].starvation
}
