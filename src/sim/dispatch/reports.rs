//! How the dispatcher learns of freed slots.
//!
//! It hears one queue at each tick, in turn, and a queue lets its members speak in turn. This
//! limits the dispatch rate, and it is why the dispatcher's view of the SMs is stale. Where a
//! member is a pair of SMs, one of them reports all that it has before the other begins, so the
//! last blocks of a grid reach an SM in bursts.

use std::hint::select_unpredictable;

use super::layout::Layout;
use crate::sim::ticks::{NEVER, SlotId, Ticks};

// Fitted on an H100 to the SMs that a grid's last blocks reach; assumed for other devices.
/// An SM with more unreported slots than this interrupts its partner, so bursts vanish where an SM
/// holds many blocks.
const LONGEST_BACKLOG: u32 = 4;
/// How often any waiting partner interrupts, in 65,536ths.
const INTERRUPTION: u16 = u16::MAX / 6;
/// How often a queue goes on with any member rather than the next, likewise.
const STRAYING: u16 = u16::MAX / 14;
/// A member with this many unreported slots is served strictly in turn.
const STRICT_BACKLOG: u32 = 16;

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

/// An SM's unreported slots, as a list linked through [`Reports::behind`].
#[derive(Clone, Copy, Default)]
struct Backlog {
    first: SlotId,
    last: SlotId,
    slots: u32,
}

#[derive(Clone, Copy, Default)]
struct Member {
    queue: u8,
    place: u8,
    speaking: u8,
    sms: [Backlog; 2],
}

pub struct Reports<'a> {
    layout: &'a Layout,
    /// The time between two turns.
    pub tick: Ticks,
    members: Vec<Member>,
    /// By slot: the next one in its backlog.
    behind: Vec<SlotId>,
    within: [Turns; u64::BITS as usize],
    between: Turns,
    /// When the queue whose turn is next will be heard.
    clock: Ticks,
    /// When the next slot is reported.
    pub next: Ticks,
}

impl<'a> Reports<'a> {
    pub fn new(layout: &'a Layout, tick: Ticks) -> Self {
        let mut members = vec![Member::default(); layout.ties.len()];
        for (queue, list) in layout.queues.iter().enumerate() {
            for (place, &member) in list.iter().enumerate() {
                let member = &mut members[usize::from(member)];
                (member.queue, member.place) = (queue as u8, place as u8);
            }
        }
        let (within, between) = ([Turns::default(); _], Turns::default());
        Self { layout, tick, members, behind: Vec::new(), within, between, clock: 0, next: NEVER }
    }

    pub fn queue_of(&self, sm: usize) -> usize {
        self.members[sm >> self.layout.pair_shift].queue.into()
    }

    /// Makes room for slots up to `slots`.
    pub fn expect(&mut self, slots: usize) {
        self.behind.resize(slots, 0);
    }

    /// When a report of `now` is heard, if the wait is at most `longest` and no queue holds one.
    /// It then needs no event.
    #[inline]
    pub fn hear_at_once(&mut self, now: Ticks, longest: Ticks) -> Option<Ticks> {
        let is_soon = self.between.waiting == 0 && self.clock.saturating_sub(now) <= longest;
        is_soon.then(|| self.hear_in_turn(now))
    }

    /// When a report of `now` is heard if it joins no queue.
    #[inline]
    pub fn hear_in_turn(&mut self, now: Ticks) -> Ticks {
        let heard = self.clock.max(now);
        self.clock = heard + self.tick;
        heard
    }

    #[inline]
    pub fn push(&mut self, now: Ticks, sm: usize, slot: SlotId) {
        let member = &mut self.members[sm >> self.layout.pair_shift];
        let backlog = &mut member.sms[sm & self.layout.pair_shift as usize & 1];
        let empty = backlog.slots == 0;
        self.behind[select_unpredictable(empty, slot, backlog.last) as usize] = slot;
        backlog.first = select_unpredictable(empty, slot, backlog.first);
        (backlog.last, backlog.slots) = (slot, backlog.slots + 1);
        let queue = member.queue % u64::BITS as u8;
        self.within[usize::from(queue)].waiting |= 1 << member.place;
        if self.between.waiting == 0 {
            self.between = Turns { waiting: 1 << queue, next: queue.into() };
            self.clock = self.clock.max(now);
            self.next = self.clock;
            return;
        }
        while self.clock < now {
            self.pass(self.between.next, self.clock);
        }
        self.between.waiting |= 1 << queue;
        self.plan();
    }

    /// The slot reported at [`Reports::next`]. `random` is fresh bits.
    #[inline]
    pub fn pop(&mut self, random: u64) -> SlotId {
        let queue = self.between.first();
        let within = &mut self.within[queue as usize];
        let place = within.first();
        let member =
            &mut self.members[usize::from(self.layout.queues[queue as usize][place as usize])];
        let speaking = usize::from(member.speaking & 1);
        let (own, partners) = (member.sms[speaking].slots, member.sms[speaking ^ 1].slots);
        let [interruption, straying, anywhere] = [0, 16, 32].map(|shift| (random >> shift) as u16);
        let patience = LONGEST_BACKLOG * u32::from(interruption >= INTERRUPTION);
        member.speaking ^= u8::from((own == 0) | (partners > patience));
        let backlog = &mut member.sms[usize::from(member.speaking & 1)];
        let slot = backlog.first;
        (backlog.first, backlog.slots) = (self.behind[slot as usize], backlog.slots - 1);
        within.waiting &= !(u64::from(own + partners == 1) << place);
        let queue_length = self.layout.queues[queue as usize].len() as u32;
        let anywhere = (u32::from(anywhere) * queue_length) >> u16::BITS;
        let strays = (straying < STRAYING) & (own + partners < STRICT_BACKLOG);
        within.next = select_unpredictable(strays, anywhere, place + 1);
        self.between.waiting &= !(u64::from(within.waiting == 0) << queue);
        self.pass(queue, self.next);
        self.plan();
        slot
    }

    /// Ends the turn that `queue` had at `time`.
    #[inline]
    fn pass(&mut self, queue: u32, time: Ticks) {
        let wraps = queue as usize + 1 == self.layout.queues.len();
        self.between.next = select_unpredictable(wraps, 0, queue + 1);
        self.clock = time + self.tick;
    }

    #[inline]
    fn plan(&mut self) {
        let (first, next) = (self.between.first(), self.between.next);
        let ahead = first + u32::from(first < next) * self.layout.queues.len() as u32 - next;
        let time = self.clock + u64::from(ahead) * self.tick;
        self.next = select_unpredictable(self.between.waiting == 0, NEVER, time);
    }
}
