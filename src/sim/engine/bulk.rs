//! Crossing long runs of skips in bulk, at a cost that does not depend on their length.
//!
//! Slots that come free during such a run gather in the pool. Working blocks draw their slots
//! from it. When the runs grow short, or anything else needs the SMs, its slots go back to being
//! simulated one by one.

use super::Engine;
use super::blocks::congested;
use crate::sim::speed::Arrival;
use crate::sim::{SlotId, Ticks};
use crate::units::Time;
use crate::workload::Schedule;

/// Smaller grids take milliseconds block by block, and there a wave's fine structure shows.
const SMALLEST_GRID: u64 = 200_000;
/// Waves at each end of the grid that are always simulated block by block.
const EXACT_WAVES: u64 = 4;
/// A crossing starts at a run this long, and stops when runs are usually shorter than that.
const STARTING_RUN: u64 = 256;
const USUAL_RUN: f64 = 48.0;
/// The weight of the newest run in that mean.
const NEWEST_RUN: f64 = 1.0 / 16.0;
/// Starved slots do not flow steadily. Past this share of them, crossings stop for some waves.
const MOST_STARVED: f64 = 0.3;
const RESTING_WAVES: u64 = 256;

impl Engine<'_> {
    /// Puts a slot that is about to take its next item into the pool, if the skips ahead are many.
    #[inline(always)]
    pub(super) fn joins_crossing(&mut self, id: SlotId) -> bool {
        let index = self.slots[id as usize].launch as usize;
        let Some(launch) = &self.running[index] else { return false };
        let ahead = launch.supply.run;
        let starts =
            ahead.blocks >= STARTING_RUN && !ahead.works() && launch.items >= SMALLEST_GRID;
        (starts || self.pool.launch.is_some()) && self.join_crossing(index, id)
    }

    #[inline(never)]
    fn join_crossing(&mut self, index: usize, id: SlotId) -> bool {
        if self.pool.launch.is_none() {
            let Some(launch) = &self.running[index] else { return false };
            let allowed = self.options.bulk && !self.options.trace && launch.hands.is_none();
            let past_start = launch.supply.taken >= EXACT_WAVES * self.plan.capacity(index);
            let skips = self.crossable(index);
            let rested = self.pool.resting_until.0 != index
                || self.pool.resting_until.1 <= launch.supply.taken;
            if allowed && past_start && rested && skips >= STARTING_RUN {
                self.pool.open(index, self.sms.len(), self.now, skips);
            }
        }
        let joins = self.pool.launch == Some(index);
        if joins {
            self.update_pool(self.slots[id as usize].sm.into(), Some(id));
        }
        joins
    }

    /// How much of the current run may be crossed.
    fn crossable(&self, index: usize) -> u64 {
        let Some(launch) = &self.running[index] else { return 0 };
        let last = launch.items.saturating_sub(EXACT_WAVES * self.plan.capacity(index));
        launch.supply.run.blocks.min(last.saturating_sub(launch.supply.taken))
    }

    /// The work on an SM has changed, and with it how long its skipping blocks starve.
    pub(super) fn reweigh(&mut self, sm: usize) {
        self.update_pool(sm, None);
    }

    fn update_pool(&mut self, sm: usize, joining: Option<SlotId>) {
        let (hold, interval) = self.crossing_pace();
        let crowd = self.pool.launch.and_then(|index| self.running[index].as_ref()?.crowd);
        let newest = Arrival { slot: 0, age: u64::MAX, first_warp: self.sms[sm].warps_started };
        let behind = crowd.and_then(|crowd| self.crowds[crowd].1.hindrance(sm, newest));
        let wait = behind.map_or(0.0, |behind| behind.ticks);
        let turnover = self.pool.turnover().max(hold.max(1) as f64);
        self.pool.update(sm, turnover / turnover.max(hold as f64 + f64::from(wait)), joining);
        self.pool.plan(self.now, hold, interval);
    }

    /// How long a skip holds its slot, and the least time between two on the whole chip.
    fn crossing_pace(&self) -> (Ticks, Ticks) {
        let Some(launch) = self.pool.launch.and_then(|index| self.running[index].as_ref()) else {
            return (0, 0);
        };
        let timing = &self.plan.device.timing;
        let ticks = |ns: f64| Time::from_ns(ns).as_ps();
        let congestion = launch.crowd.map_or(1.0, |crowd| self.crowds[crowd].1.congestion());
        let check = congested(launch.check, congestion);
        match launch.schedule {
            Schedule::Hardware => {
                (launch.turnaround + check, self.plan.dispatch_interval(self.behaviours).as_ps())
            }
            _ => (self.plan.atomic_time().as_ps() + check, ticks(timing.atomic_interval_ns.value)),
        }
    }

    /// The run has been crossed: start the working blocks behind it, and go on to the next.
    pub(super) fn end_crossing(&mut self) {
        let Some(index) = self.pool.launch else { return };
        self.pass_skips(index, self.crossable(index));
        if self.pool.slots > 0 && self.pool.starved_share() > MOST_STARVED {
            let taken = self.running[index].as_ref().map_or(0, |launch| launch.supply.taken);
            self.pool.resting_until = (index, taken + RESTING_WAVES * self.plan.capacity(index));
            return self.close_pool();
        }
        self.pool.lose_place(&mut self.random);
        let full = self.plan.launches[index].occupancy.blocks_per_sm.into();
        let mut started = 0.0;
        while let Some(launch) = &self.running[index] {
            let (ahead, schedule) = (launch.supply.run, launch.schedule);
            let crossable = self.crossable(index);
            if crossable > 0 && !ahead.works() {
                self.pool.usual_run += NEWEST_RUN * (crossable as f64 - self.pool.usual_run);
                if self.pool.usual_run < USUAL_RUN {
                    break;
                }
                // At the chip's limit, each working block has used up a turn too.
                let (hold, interval) = self.crossing_pace();
                let turns = started * self.pool.rate * interval as f64;
                self.pool.begin_run(self.now, crossable as f64 + turns);
                return self.pool.plan(self.now, hold, interval);
            }
            if crossable < ahead.blocks || 2 * ahead.blocks > self.pool.slots as u64 {
                break;
            }
            let Some(id) = self.pool.take(full, &mut self.random) else { break };
            started += 1.0;
            match schedule {
                Schedule::Hardware => self.start_block(id, None),
                _ => self.start_item(id, 0, None),
            }
        }
        self.close_pool();
    }

    /// Goes back to single blocks in the middle of a run.
    #[inline]
    pub(super) fn leave_crossing(&mut self) {
        if let Some(index) = self.pool.launch {
            let left = self.pool.left(self.now).round() as u64;
            self.pass_skips(index, self.crossable(index).saturating_sub(left));
            self.close_pool();
        }
    }

    fn pass_skips(&mut self, index: usize, skips: u64) {
        let Some(launch) = &mut self.running[index] else { return };
        launch.supply.advance(skips);
        if launch.schedule == Schedule::Hardware {
            launch.unplaced -= skips;
        }
    }

    /// Each pooled slot holds a skipping block, somewhere in its turnover.
    fn close_pool(&mut self) {
        let turnover = self.pool.turnover();
        self.pool.close(&mut self.random, |id, to_go| {
            let slot = &mut self.slots[id as usize];
            (slot.cost, slot.checks, slot.checking, slot.age) = (0.0, 1.0, true, self.started);
            self.agenda.set_apart(self.now + (turnover * to_go) as Ticks, id);
        });
    }
}
