//! Timers for resident blocks.
//!
//! Most are set in the order in which they expire, and wait in a plain queue; the rest use a heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

use crate::sim::ticks::{NEVER, SlotId, Ticks};

/// How many timers back [`TimerQueue::set_check`] reaches for its noise.
const JITTER_REACH: u64 = 128;

/// Timers in the order in which they expire.
#[derive(Default)]
pub struct InOrder {
    timers: Vec<(Ticks, SlotId)>,
    expired: usize,
}

impl InOrder {
    /// When the first expires, and its slot.
    #[inline]
    pub fn first(&self) -> (Ticks, SlotId) {
        self.timers.get(self.expired).copied().unwrap_or((NEVER, 0))
    }

    #[inline]
    pub fn remove_first(&mut self) {
        self.expired += 1;
    }

    /// Takes the timer if that makes it at most `slack` late. Expired timers are never later.
    #[inline(always)]
    fn push(&mut self, time: Ticks, slack: Ticks, slot: SlotId) -> bool {
        let last = self.timers.last().map_or(0, |last| last.0);
        let fits = last.saturating_sub(time) <= slack;
        if fits {
            if self.timers.len() == self.timers.capacity() {
                self.make_room();
            }
            self.timers.push((time.max(last), slot));
        }
        fits
    }

    #[cold]
    fn make_room(&mut self) {
        self.timers.drain(..std::mem::take(&mut self.expired));
        self.timers.reserve(3 * self.timers.len() + 64);
    }
}

#[derive(Default)]
pub struct TimerQueue {
    /// Those that end a check, and those that end a prologue or a fixed time.
    pub checks: InOrder,
    work: InOrder,
    others: BinaryHeap<Reverse<(Ticks, SlotId)>>,
}

impl TimerQueue {
    /// The timer may expire up to `jitter` late, and trades times with a random one at most that
    /// much before it. That is noise in both, and the queue stays in order.
    #[inline(always)]
    pub fn set_check(&mut self, time: Ticks, slot: SlotId, jitter: Ticks, random: u64) {
        if !self.checks.push(time, jitter, slot) {
            return self.set_apart(time, slot);
        }
        let InOrder { timers, expired } = &mut self.checks;
        let back = (random % JITTER_REACH) as usize;
        if jitter > 0
            && timers.len() > *expired + back
            && let Some([early, .., late]) =
                timers.len().checked_sub(1 + back).map(|at| &mut timers[at..])
        {
            let trade = late.0 - early.0 <= jitter;
            (early.1, late.1) = select_unpredictable(trade, (late.1, early.1), (early.1, late.1));
        }
    }

    #[inline(always)]
    pub fn set_work(&mut self, time: Ticks, slot: SlotId) {
        if !self.work.push(time, 0, slot) {
            self.set_apart(time, slot);
        }
    }

    #[inline(never)]
    pub fn set_apart(&mut self, time: Ticks, slot: SlotId) {
        self.others.push(Reverse((time, slot)));
    }

    /// When the first timer expires that is not among `checks`.
    #[inline]
    pub fn next_other(&self) -> Ticks {
        self.work.first().0.min(self.others.peek().map_or(NEVER, |first| first.0.0))
    }

    /// The timer that expires at `now`, which is the earliest.
    #[inline]
    pub fn pop(&mut self, now: Ticks) -> Option<SlotId> {
        for queue in [&mut self.checks, &mut self.work] {
            let (time, slot) = queue.first();
            if time == now {
                queue.remove_first();
                return Some(slot);
            }
        }
        self.others.pop().map(|timer| timer.0.1)
    }
}
