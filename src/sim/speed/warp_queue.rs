//! The working warps of one scheduler, oldest first.
//!
//! Each step treats all `N` places alike, so that it takes a few vector instructions and no branch.

use std::array::from_fn;
use std::hint::select_unpredictable as select;

use super::crowds::Crowd;
use crate::sim::ticks::SlotId;

/// Warps this close to their end, in blocks of cost 1, finish together in one event.
const FINISHED: f32 = 2e-5;

/// Unlike a float's `min`, this is one instruction.
#[inline]
pub fn least<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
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
        let slowness = &crowds[self.warps].slowness;
        let four = |from: usize| from_fn(|at| self.left[from + at] * slowness[from + at]);
        let mut soonest: [f32; 4] = four(0);
        for chunk in 1..N / 4 {
            let next = four(4 * chunk);
            soonest = from_fn(|at| least(next[at], soonest[at]));
        }
        least(least(soonest[0], soonest[2]), least(soonest[1], soonest[3]))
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
        self.left = from_fn(|at| select(at as i32 == rank as i32, cost, self.left[at]));
        self.owners[rank] = slot;
        self.warps += 1;
    }

    /// Removes the warps that are done, youngest first, naming the rank and the slot of each.
    #[inline(always)]
    pub fn retire(&mut self, mut done: impl FnMut(usize, SlotId)) {
        let mut finished =
            (0..N).fold(0, |bits, at| bits | u64::from(self.left[at] <= FINISHED) << at);
        while finished != 0 {
            let rank = finished.ilog2() as usize;
            finished ^= 1 << rank;
            done(rank, self.owners[rank]);
            self.left = without(self.left, rank, f32::INFINITY);
            self.owners = without(self.owners, rank, 0);
            self.warps -= 1;
        }
    }
}

/// The values after `rank` move up, and `filler` takes the last place.
#[inline(always)]
fn without<T: Copy, const N: usize>(values: [T; N], rank: usize, filler: T) -> [T; N] {
    let next: [T; N] = from_fn(|at| *values.get(at + 1).unwrap_or(&filler));
    from_fn(|at| select((at as i32) < rank as i32, values[at], next[at]))
}
