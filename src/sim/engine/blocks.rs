//! A block's life: it takes an item, checks its cost, works or exits, and asks for the next.

use rand::Rng;

use super::observer::Observer;
use super::phase::Phase;
use super::state::Engine;
use crate::base::Time;
use crate::base::child_seed;
use crate::sim::speed::share_between;
use crate::sim::ticks::{SlotId, Ticks};
use crate::workload::{Run, Schedule};

// Read from traces of an H100 and adjusted to its timings; assumed for other devices.
/// The standard deviation of a block's work, and what a saturated chip adds to it.
const WORK_JITTER: f32 = 0.004;
const BANDWIDTH_JITTER: f32 = 0.025;

impl<O: Observer> Engine<'_, O> {
    /// Starts a new block in `slot`, after `wait`. Only those of a first wave have a `delay`.
    #[inline(always)]
    pub(super) fn start_block(&mut self, id: SlotId, wait: Ticks, delay: Option<Ticks>) {
        let slot = &mut self.slots[id as usize];
        let Some(launch) = &mut self.running[slot.launch as usize] else { return };
        let sm = &mut self.sms[usize::from(slot.sm)];
        (slot.age, slot.first_warp) = (self.started, sm.warps_started);
        sm.warps_started = sm.warps_started.wrapping_add(launch.warps);
        slot.worker = if launch.schedule == Schedule::Hardware {
            slot.sm.into()
        } else {
            launch.placed as u32
        };
        (launch.placed, launch.unplaced) = (launch.placed + 1, launch.unplaced - 1);
        if let Some(held) = &mut launch.held {
            (slot.phase, slot.start) = (Phase::Wait, self.now);
            return held.push(id);
        }
        let lead = wait + launch.turnaround;
        self.start_item(id, lead, delay);
    }

    /// Gives the block in `slot` its next item, after `lead` for getting there.
    #[inline(always)]
    pub(super) fn start_item(&mut self, id: SlotId, mut lead: Ticks, delay: Option<Ticks>) {
        self.started += 1;
        let index = self.slots[id as usize].launch as usize;
        if self.running[index].as_ref().is_some_and(|it| it.supply.taken == it.waves.next) {
            self.skip_waves(index);
        }
        let slot = &mut self.slots[id as usize];
        let Some(launch) = &mut self.running[slot.launch as usize] else { return };
        slot.start = self.now + delay.unwrap_or(0);
        if launch.schedule == Schedule::AtomicQueue {
            let timing = &self.plan.device.timing;
            let served = launch.counter_free.max(self.now);
            launch.counter_free = served + Time::from_ns(timing.atomic_interval_ns.value).as_ps();
            lead += served - self.now + self.plan.atomic_time().as_ps();
        }
        let run;
        (slot.item, run) = match &mut launch.assignment {
            _ if let Some(block) = self.observer.next_block(id) => {
                (slot.age, slot.first_warp) = (block.age, block.first_warp);
                (block.item, Run { blocks: 1, cost: block.cost })
            }
            None => {
                let next = (launch.supply.taken, Run { blocks: 1, cost: launch.supply.run.cost });
                launch.supply.advance(launch.supply.run.blocks.min(1));
                next
            }
            Some(assignment) => {
                let strides = launch.schedule == Schedule::GridStride && !O::SEES_EVERY_BLOCK;
                let most_skips = if strides { u64::MAX } else { 1 };
                assignment.take(slot.worker as usize, most_skips, &mut launch.supply)
            }
        };
        (slot.cost, slot.checks) = (run.cost, run.blocks as i64 as f32);
        slot.phase = Phase::Check;
        slot.has_drifted = delay.is_none();
        let check = launch.congested_check(&self.contentions).saturating_mul(run.blocks);
        let mut due = slot.start.saturating_add(lead).saturating_add(check);
        if run.works() {
            self.last_start = slot.start;
            let sm = &mut self.sms[usize::from(slot.sm)];
            sm.busy_since = if sm.working == 0 { self.now } else { sm.busy_since };
            sm.working += 1;
            if let Some(fixed) = launch.fixed {
                due = due.saturating_add((fixed * f64::from(run.cost)) as Ticks);
                slot.phase = Phase::Work;
            } else {
                let mut wait = launch.profile.latency.as_ps();
                if delay.is_some() {
                    launch.opened = launch.opened.saturating_add(launch.opening);
                    wait = launch.opened.saturating_add(wait + launch.cold_wait(run.cost));
                }
                due = due.saturating_add(wait);
                slot.phase = if wait > 0 { Phase::Prologue } else { Phase::Check };
            }
        }
        match slot.phase {
            _ if delay.is_some() || run.blocks > 1 => self.timers.set_apart(due, id),
            Phase::Check => self.timers.set_check(due, id, self.jitter, self.random.next_u64()),
            _ => self.timers.set_work(due, id),
        }
    }

    /// The block's timer expires: it is ready to work, or to exit.
    #[inline]
    pub(super) fn expire(&mut self, id: SlotId) {
        let slot = &mut self.slots[id as usize];
        let Some(launch) = &self.running[slot.launch as usize] else { return };
        let (Phase::Check | Phase::Prologue, Some(contention)) = (slot.phase, launch.contention)
        else {
            return self.end_item(id);
        };
        let (contention, sm, block) =
            (&mut self.contentions[contention].1, usize::from(slot.sm), slot.arrival(id));
        if slot.cost > 0.0 {
            let (work, intensity) =
                launch.profile.work(slot.cost, launch.sharing.readers(slot.item));
            let spread = WORK_JITTER + BANDWIDTH_JITTER * contention.bandwidth() as f32;
            let noise = if self.noise > 0 {
                unit_noise(child_seed(self.key ^ u64::from(slot.launch), slot.item))
            } else {
                0.0
            };
            slot.phase = Phase::Work;
            let drift = launch.profile.drift * f32::from(slot.has_drifted) * contention.fullness();
            let work = work * (1.0 + drift);
            contention.join(self.now, sm, block, work * (1.0 + spread * noise), intensity);
            self.speeds_changed(sm);
        } else if self.sms[sm].working > 0
            && let Some(behind) = contention.stall(sm, block)
        {
            slot.phase = Phase::Stall;
            contention.starve(self.now, sm, id, behind, slot.checks);
        } else {
            self.end_item(id);
        }
    }

    /// The block has done its work, or has stalled long enough.
    #[inline(always)]
    pub(super) fn end_contention(&mut self, id: SlotId) {
        let slot = &mut self.slots[id as usize];
        if slot.phase == Phase::Work
            && let Some(launch) = &mut self.running[slot.launch as usize]
            && let first_end = *launch.first_end.get_or_insert(self.now)
            && self.now - first_end < launch.cold
            && let warm_at = first_end.saturating_add(launch.cold_wait(slot.cost))
            && warm_at > self.now
        {
            slot.phase = Phase::Epilogue;
            return self.timers.set_apart(warm_at, id);
        }
        self.end_item(id);
    }

    #[inline(always)]
    pub(super) fn speeds_changed(&mut self, sm: usize) {
        if self.contentions.len() > 1 {
            share_between(&mut self.contentions, self.now, sm);
        }
        if self.flow.launch.is_some() {
            self.reweigh(sm);
        }
    }

    /// A persistent block goes on to its next item, if there is one. Any other frees its slot.
    #[inline(always)]
    pub(super) fn end_item(&mut self, id: SlotId) {
        let slot = self.slots[id as usize];
        let (index, sm) = (slot.launch as usize, usize::from(slot.sm));
        let Some(launch) = &self.running[index] else { return };
        let span = &mut self.spans[index];
        (span.end, self.sms[sm].last_exit) = (self.now, self.now);
        if slot.cost > 0.0 {
            let sm = &mut self.sms[sm];
            sm.working -= 1;
            span.worked += 1;

            sm.busy += Time::from_ps(if sm.working == 0 { self.now - sm.busy_since } else { 0 });
        }
        span.skipped -= u64::from(slot.cost > 0.0);
        if O::SEES_EVERY_BLOCK && slot.item < launch.items {
            self.observer.ended(id, &slot, self.plan.launches[index].origin, self.now);
        }
        let goes_on = match (launch.schedule, &launch.assignment) {
            (Schedule::Hardware, _) => false,
            (_, Some(assignment)) => assignment.left(slot.worker as usize) > 0,
            // It leaves when the counter gives it an item past the last.
            (_, None) => slot.item < launch.items,
        };
        if goes_on {
            self.next_item(id);
        } else if launch.refills_in_place()
            && let Some(heard) = self.reports.hear_at_once(self.now, launch.short_backlog)
        {
            self.refill(id, heard - self.now);
        } else if self.observer.has_more(id) {
            // It starts once the dispatcher has heard of all earlier exits.
            let wait = self.reports.hear_in_turn(self.now) - self.now;
            self.start_item(id, wait + launch.turnaround, None);
        } else {
            self.slots[id as usize].phase = Phase::Exit;
            self.reports.push(self.now, sm, id);
        }
    }

    #[inline(never)]
    fn next_item(&mut self, id: SlotId) {
        if !self.joins_fast_forward(id) {
            self.start_item(id, 0, None);
        }
    }
}

/// A triangular variate of mean 0 and standard deviation 1.
#[inline]
fn unit_noise(bits: u64) -> f32 {
    const SCALE: f32 = 2.449_489_7 / 4_294_967_296.0;
    ((bits >> 32) as i64 - (bits & 0xFFFF_FFFF) as i64) as f32 * SCALE
}
