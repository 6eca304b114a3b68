//! Plays one trial: takes the events in order of time, and sums up.

use rand::Rng;

use super::observer::Observer;
use super::repeats::joined_repeats;
use super::state::Engine;
use super::trial::{Times, Trial, TrialOptions};
use crate::base::stats::mean;
use crate::base::{Error, Result, Time, distinct};
use crate::sim::params::{KernelParams, launch_floor_us};
use crate::sim::prepared::PreparedScene;
use crate::sim::ticks::{NEVER, Ticks};
use crate::workload::BlockSpan;

/// A trial looks for a cancellation once in so many events.
const EVENTS_PER_LOOK: u64 = 1024;

/// `params` has one entry for each launch that the plan was given.
pub fn play(
    plan: &PreparedScene<'_>,
    params: &[&KernelParams],
    options: TrialOptions,
) -> Result<Trial> {
    let mut engine = Engine::new(plan, params, options, ());
    engine.run();
    engine.into_trial()
}

/// The first trial, and its blocks in launch order.
pub fn trace(
    plan: &PreparedScene<'_>,
    params: &[&KernelParams],
) -> Result<(Trial, Vec<BlockSpan>)> {
    let mut engine = Engine::new(plan, params, TrialOptions::of_trial(0), Vec::new());
    engine.run();
    let origin = Time::from_ps(engine.spans.iter().map(|span| span.start).min().unwrap_or(0));
    let mut blocks = std::mem::take(&mut engine.observer);
    for block in &mut blocks {
        (block.start, block.end) =
            (block.start.saturating_sub(origin), block.end.saturating_sub(origin));
    }
    blocks.sort_unstable_by_key(|block| (block.launch, block.block));
    engine.into_trial().map(|trial| (trial, blocks))
}

impl<O: Observer> Engine<'_, O> {
    pub(super) fn run(&mut self) {
        let mut ended = Vec::new();
        for event in 0_u64.. {
            let (work, contention) = self.next_work();
            let (check, other) = (self.timers.checks.first().0, self.timers.next_other());
            let (timer, report) = (check.min(other), self.reports.next);
            let until = work.min(other).min(self.flow.next.min(self.streams.next));
            let now = until.min(check).min(report);
            let is_cancelled = event % EVENTS_PER_LOOK == 0 && self.plan.context.is_cancelled();
            if is_cancelled || now > Time::LIMIT.as_ps() {
                return;
            }
            self.now = now;
            if now < until && self.play_skips(until) {
                continue;
            }
            if now == work {
                let sm = self.contentions[contention].1.finish(now, &mut ended);
                self.speeds_changed(sm);
                for &slot in &ended {
                    self.end_contention(slot);
                }
                ended.clear();
            } else if now == timer {
                self.timers.pop(now).into_iter().for_each(|slot| self.expire(slot));
            } else if now == report {
                let slot = self.reports.pop(self.random.next_u64());
                self.slot_reported(slot);
            } else if now == self.flow.next {
                self.end_fast_forward();
            } else {
                self.release_launches();
            }
        }
    }

    /// When a launch's working blocks next need an event, and its position among the contentions.
    #[inline(always)]
    fn next_work(&self) -> (Ticks, usize) {
        match &self.contentions[..] {
            [(_, only)] => (only.next(), 0),
            all => all.iter().map(|(_, each)| each.next()).zip(0..).min().unwrap_or((NEVER, 0)),
        }
    }

    pub(super) fn into_trial(mut self) -> Result<Trial> {
        self.plan.context.check()?;
        let too_long = || {
            Error::bad_input("the simulated runtime passes ten days")
                .help("check the unit of the block time, and the costs")
        };
        if !self.streams.all_ended() {
            return Err(too_long());
        }
        // The measured floor includes an empty block, which the trial has simulated.
        let timing = &self.plan.device.timing;
        let timer = self.plan.launches[0].launch.timer;
        // A scene pays it once, and each fitted kernel has an estimate of it.
        let shifts = self.params.iter().filter_map(|params| params.floor_shift_us(timer));
        let floor_us = launch_floor_us(self.plan.device, timer) + mean(shifts)
            - timing.turnaround_ns.value / 1e3;
        let origin = self.spans.iter().map(|span| span.start).min().unwrap_or(0);
        let mut skipped: Ticks = 0;
        for (span, own) in self.spans.iter_mut().zip(&self.skipped_time) {
            span.start = (span.start - origin).saturating_add(skipped);
            skipped = skipped.saturating_add(*own);
            span.end = span.end.saturating_sub(origin).saturating_add(skipped);
        }
        let (launches, repeated) = joined_repeats(self.plan, &self.spans);
        let end = self.now.saturating_add(skipped).saturating_add(repeated);
        if end > Time::LIMIT.as_ps() {
            return Err(too_long());
        }

        // What was not simulated keeps the SMs as busy as the rest.
        let used =
            distinct(self.plan.given().map(|it| (it.partition.context, it.partition.sms.len())));
        let sms = used.iter().map(|(_, sms)| sms).sum::<usize>().min(self.sms.len());
        let share = end.max(1) as f64 / self.now.max(1) as f64 / sms as f64;
        Ok(Trial {
            runtime: Time::from_ps(end) + Time::from_us(floor_us),
            last_start: Time::from_ps(end - self.now + self.last_start),
            busy: self.sms.iter().map(|sm| sm.busy.scaled(share)).sum(),
            launches,

            effort: self.started,
        })
    }
}

impl PreparedScene<'_> {
    /// One trial with the first mask drawn, which is the one that the runner times.
    pub fn times(&self, params: &KernelParams, trial: u32) -> Result<Times> {
        let options = TrialOptions { draw: 0, ..TrialOptions::of_trial(trial) };
        Ok(play(self, &[params], options)?.times())
    }
}
