//! The working warps of one scheduler, oldest first.

use super::tables::Ranks;
use crate::sim::ticks::SlotId;

/// Warps this close to their end, in blocks of cost 1, finish together in one event.
const FINISHED: f32 = 2e-5;
/// Loops run over whole chunks, so that they vectorise and their length never changes.
const CHUNK: usize = 8;

/// Unlike `f32::min`, this is one instruction.
#[inline]
pub fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[derive(Clone, Default)]
pub struct WarpQueue {
    /// Work left, in blocks of cost 1; infinite in the unused places.
    left: Box<[[f32; CHUNK]]>,
    owners: Box<[SlotId]>,
    pub warps: usize,
}

impl WarpQueue {
    pub fn new(room: usize) -> Self {
        let left = vec![[f32::INFINITY; CHUNK]; room.div_ceil(CHUNK)].into();
        Self { left, owners: vec![0; room].into(), warps: 0 }
    }

    #[inline]
    fn among<'a>(&self, ranks: &'a [Ranks]) -> &'a Ranks {
        &ranks[self.warps.min(ranks.len() - 1)]
    }

    /// Each warp does `progress` times its speed.
    #[inline]
    pub fn advance(&mut self, progress: f32, ranks: &[Ranks]) {
        let ranks = self.among(ranks);
        for (left, speed) in self.left.iter_mut().zip(ranks.speed.as_chunks::<CHUNK>().0) {
            *left = std::array::from_fn(|at| left[at] - progress * speed[at]);
        }
    }

    /// The progress after which the first warp ends.
    #[inline]
    pub fn soonest(&self, ranks: &[Ranks]) -> f32 {
        let ranks = self.among(ranks);
        let mut soonest = [f32::INFINITY; CHUNK];
        for (left, slowness) in self.left.iter().zip(ranks.slowness.as_chunks::<CHUNK>().0) {
            soonest = std::array::from_fn(|at| least(left[at] * slowness[at], soonest[at]));
        }
        let half: [f32; 4] = std::array::from_fn(|at| least(soonest[at], soonest[at + 4]));
        least(least(half[0], half[2]), least(half[1], half[3]))
    }

    /// How many warps are no younger than `age`. `ages` is by slot.
    #[inline]
    pub fn rank_of(&self, age: u64, ages: &[u64]) -> usize {
        let younger = self.owners[..self.warps].iter().rev();
        self.warps - younger.take_while(|&&slot| ages[slot as usize] > age).count()
    }

    #[inline]
    pub fn insert(&mut self, rank: usize, slot: SlotId, cost: f32) {
        let left = self.left.as_flattened_mut();
        if rank < self.warps {
            left.copy_within(rank..self.warps, rank + 1);
            self.owners.copy_within(rank..self.warps, rank + 1);
        }
        (left[rank], self.owners[rank]) = (cost, slot);
        self.warps += 1;
    }

    /// Removes the warps that are done, youngest first, naming the rank and the slot of each.
    #[inline]
    pub fn retire(&mut self, mut done: impl FnMut(usize, SlotId)) {
        let mut finished = 0u64;
        for (chunk, left) in self.left.iter().enumerate() {
            let bits = (0..CHUNK).fold(0, |bits, at| bits | u8::from(left[at] <= FINISHED) << at);
            finished |= u64::from(bits) << (chunk * CHUNK);
        }
        let left = self.left.as_flattened_mut();
        while finished != 0 {
            let rank = finished.ilog2() as usize;
            finished ^= 1 << rank;
            done(rank, self.owners[rank]);
            // Quicker than two calls of `memmove`, since few warps follow.
            let (left, owners) = (&mut left[..self.warps], &mut self.owners[..self.warps]);
            let mut moved = (f32::INFINITY, 0);
            for (left, owner) in left.iter_mut().zip(owners).skip(rank).rev() {
                moved = (std::mem::replace(left, moved.0), std::mem::replace(owner, moved.1));
            }
            self.warps -= 1;
        }
    }
}
