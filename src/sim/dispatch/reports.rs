//! How the dispatcher learns of freed slots.
//!
//! It hears one queue of SMs at each tick, in turn, and a queue lets its SMs speak in turn. This
//! limits the dispatch rate, and it is why the dispatcher's view of the SMs is stale.

use std::collections::VecDeque;

use super::Layout;
use crate::sim::{NEVER, SlotId, Ticks};

/// Members that wait, and whose turn is next.
#[derive(Clone, Copy, Default)]
struct Turns {
    waiting: u64,
    next: u32,
}

impl Turns {
    /// The first waiting member from `next` on, round the ring.
    #[inline]
    fn first(self) -> u32 {
        (self.waiting.rotate_right(self.next).trailing_zeros() + self.next) % u64::BITS
    }
}

pub struct Reports<'a> {
    queues: &'a [Vec<u16>],
    tick: Ticks,
    /// By SM: its queue, its place there, and its unreported slots.
    sms: Vec<(u8, u8, VecDeque<SlotId>)>,
    within: Vec<Turns>,
    between: Turns,
    /// When the queue whose turn is next will be heard.
    clock: Ticks,
    /// When the next slot is reported.
    pub next: Ticks,
}

impl<'a> Reports<'a> {
    pub fn new(layout: &'a Layout, tick: Ticks) -> Self {
        let mut sms = vec![(0, 0, VecDeque::new()); layout.ties.len()];
        for (queue, members) in layout.queues.iter().enumerate() {
            for (place, &sm) in members.iter().enumerate() {
                sms[usize::from(sm)] = (queue as u8, place as u8, VecDeque::new());
            }
        }
        let within = vec![Turns::default(); layout.queues.len()];
        let between = Turns::default();
        Self { queues: &layout.queues, tick, sms, within, between, clock: 0, next: NEVER }
    }

    #[inline]
    pub fn push(&mut self, now: Ticks, sm: usize, slot: SlotId) {
        let (queue, place, slots) = &mut self.sms[sm];
        slots.push_back(slot);
        let queue = *queue;
        self.within[usize::from(queue)].waiting |= 1 << *place;
        if self.between.waiting == 0 {
            self.between.next = queue.into();
            self.clock = self.clock.max(now);
        }
        while self.clock < now {
            self.pass(self.between.next, self.clock);
        }
        self.between.waiting |= 1 << queue;
        self.plan();
    }

    /// The slot reported at [`Reports::next`].
    #[inline]
    pub fn pop(&mut self) -> Option<SlotId> {
        let queue = self.between.first();
        let within = &mut self.within[queue as usize];
        let place = within.first();
        let slots = &mut self.sms[usize::from(self.queues[queue as usize][place as usize])].2;
        let slot = slots.pop_front();
        within.waiting &= !(u64::from(slots.is_empty()) << place);
        within.next = place + 1;
        self.between.waiting &= !(u64::from(within.waiting == 0) << queue);
        self.pass(queue, self.next);
        self.plan();
        slot
    }

    /// Ends the turn that `queue` had at `time`.
    #[inline]
    fn pass(&mut self, queue: u32, time: Ticks) {
        self.between.next = if queue as usize + 1 == self.queues.len() { 0 } else { queue + 1 };
        self.clock = time.saturating_add(self.tick);
    }

    #[inline]
    fn plan(&mut self) {
        let (first, next) = (self.between.first(), self.between.next);
        let ahead = first + if first < next { self.queues.len() as u32 } else { 0 } - next;
        let time = self.clock.saturating_add(u64::from(ahead) * self.tick);
        self.next = if self.between.waiting == 0 { NEVER } else { time };
    }
}
