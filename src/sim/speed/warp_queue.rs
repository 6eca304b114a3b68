//! The working warps of one scheduler, oldest first.
//!
//! Each step treats all `N` places alike, so that it takes a few vector instructions and no branch.
//! Left to itself, the compiler finds few of them.

use std::array::from_fn;
use std::iter;

use wide::f32x4;

use super::crowds::Crowd;
use crate::sim::ticks::SlotId;

const LANES: usize = 4;
/// Warps this close to their end, in blocks of cost 1, finish together in one event.
const FINISHED: f32 = 2e-5;

/// Unlike a float's `min`, this is one instruction.
#[inline]
pub fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// Some places of a queue.
#[derive(Clone, Copy, Default)]
pub struct Ranks(u64);

impl Ranks {
    /// In this order, removing one moves none of the rest.
    #[inline(always)]
    pub fn youngest_first(mut self) -> impl Iterator<Item = usize> {
        iter::from_fn(move || {
            let rank = self.0.checked_ilog2()?;
            self.0 ^= 1 << rank;
            Some(rank as usize)
        })
    }
}

/// `N` is a multiple of 4, and at most 64.
#[derive(Clone, Copy)]
pub struct WarpQueue<const N: usize> {
    /// Work left, in blocks of cost 1; infinite in the unused places.
    left: [f32; N],
    owners: [SlotId; N],
    pub warps: usize,
}

impl<const N: usize> WarpQueue<N> {
    pub const EMPTY: Self = Self { left: [f32::INFINITY; N], owners: [0; N], warps: 0 };

    /// Each warp does `progress` times its speed.
    #[inline(always)]
    pub fn advance(&mut self, progress: f32, crowds: &[Crowd<N>]) {
        let speed = &crowds[self.warps].speed;
        self.left = from_fn(|at| self.left[at] - progress * speed[at]);
    }

    /// The progress after which the first warp ends.
    #[inline(always)]
    pub fn soonest(&self, crowds: &[Crowd<N>]) -> f32 {
        let ends = vectors(&self.left).zip(vectors(&crowds[self.warps].slowness));
        let ends = ends.map(|(left, slowness)| left * slowness);
        let [a, b, c, d] = ends.reduce(f32x4::fast_min).unwrap_or(f32x4::INFINITY).to_array();
        least(least(a, c), least(b, d))
    }

    /// How many warps are no younger than `age`. `ages` is by slot.
    #[inline(always)]
    pub fn rank_of(&self, age: u64, ages: &[u64]) -> usize {
        let younger = self.owners[..self.warps].iter().rev();
        self.warps - younger.take_while(|&&slot| ages[slot as usize] > age).count()
    }

    #[inline(always)]
    pub fn insert(&mut self, rank: usize, slot: SlotId, cost: f32) {
        if rank < self.warps {
            self.left.copy_within(rank..self.warps, rank + 1);
            self.owners.copy_within(rank..self.warps, rank + 1);
        }
        for (left, places) in self.left.as_chunks_mut().0.iter_mut().zip(places()) {
            let is_own = places.simd_eq(f32x4::splat(rank as i32 as f32));
            *left = is_own.bitselect(f32x4::splat(cost), f32x4::from_array(*left)).to_array();
        }
        self.owners[rank] = slot;
        self.warps += 1;
    }

    /// The warps that are done.
    #[inline(always)]
    pub fn finished(&self) -> Ranks {
        let is_done = vectors(&self.left).map(|left| left.simd_le(f32x4::splat(FINISHED)));
        Ranks(is_done.rfold(0, |bits, four| bits << LANES | u64::from(four.to_bitmask())))
    }

    /// Names the warp's slot.
    #[inline(always)]
    pub fn remove(&mut self, rank: usize) -> SlotId {
        let slot = self.owners[rank];
        self.left = without(self.left, rank, f32::INFINITY);
        // Only bits are moved, so they may pass for floats.
        self.owners = without(self.owners.map(f32::from_bits), rank, 0.0).map(f32::to_bits);
        self.warps -= 1;
        slot
    }
}

#[inline(always)]
fn vectors<const N: usize>(values: &[f32; N]) -> impl DoubleEndedIterator<Item = f32x4> {
    values.as_chunks().0.iter().copied().map(f32x4::from_array)
}

/// 0, 1, 2 and so on.
#[inline(always)]
fn places() -> impl Iterator<Item = f32x4> {
    (0..).map(|at| f32x4::from_array(from_fn(|lane| (LANES * at + lane) as f32)))
}

/// The values after `rank` move up, and `filler` takes the last place.
#[inline(always)]
fn without<const N: usize>(mut values: [f32; N], rank: usize, filler: f32) -> [f32; N] {
    let next: [f32; N] = from_fn(|at| *values.get(at + 1).unwrap_or(&filler));
    let (own, _) = values.as_chunks_mut();
    for ((own, next), places) in own.iter_mut().zip(vectors(&next)).zip(places()) {
        let stays = places.simd_lt(f32x4::splat(rank as i32 as f32));
        *own = stays.bitselect(f32x4::from_array(*own), next).to_array();
    }
    values
}
