//! One trial, event by event.
//!
//! Time is whole picoseconds. Events at one instant go in this order: work ends (by launch, then
//! SM), timers ring (in the order set), a freed slot is reported, a bulk crossing ends, a launch
//! leaves its stream. Nothing is allocated for a block, and memory follows the resident blocks.

mod agenda;
mod blocks;
mod bulk;
mod placing;
mod pool;
mod state;

use rand::Rng;

use super::dispatch::{Reports, Rooms, Streams};
use super::plan::Plan;
use super::speed::Crowd;
use super::{Behaviour, NEVER, SlotId, Ticks};
use crate::device::Mechanism;
use crate::error::{Error, Result};
use crate::random::{Generator, child_seed, generator};
use crate::record::BlockSpan;
use crate::units::Time;
use agenda::Agenda;
use pool::Pool;
pub use state::Span;
use state::{Running, Slot, SmState};

#[derive(Clone, Copy)]
pub struct Options {
    /// Which stream of hardware noise, and which mask.
    pub trial: u32,
    pub draw: u32,
    /// Whether long runs of skips may be crossed in bulk.
    pub bulk: bool,
    pub trace: bool,
}

impl Options {
    pub fn of_trial(trial: u32) -> Self {
        Self { trial, draw: trial, bulk: true, trace: false }
    }
}

pub struct Trial {
    /// As events around the launches would time it.
    pub runtime: Time,
    /// The mean over the SMs of the time for which they held a working block.
    pub busy: Time,
    /// Times count from the first block's start, here and in `blocks`.
    pub launches: Vec<Span>,
    pub blocks: Vec<BlockSpan>,
    /// Blocks simulated one by one: a measure of effort that is the same on every machine.
    pub effort: u64,
}

struct Engine<'a> {
    plan: &'a Plan<'a>,
    behaviours: &'a [&'a Behaviour],
    options: Options,
    now: Ticks,
    random: Generator,
    /// The unit of all timing noise: an empty block's turnaround, or 0 without noise.
    noise: Ticks,
    streams: Streams<'a>,
    rooms: Rooms,
    reports: Reports<'a>,
    agenda: Agenda,
    /// The launches with shared work, by their position in the scene.
    crowds: Vec<(usize, Crowd<'a>)>,
    pool: Pool,
    running: Vec<Option<Running<'a>>>,
    /// The front launch, once it has found every SM full.
    blocked: Option<usize>,
    slots: Vec<Slot>,
    spare_slots: Vec<SlotId>,
    sms: Vec<SmState>,
    started: u64,
    spans: Vec<Span>,
    trace: Vec<BlockSpan>,
    scratch: placing::Scratch,
}

/// `behaviours` has one entry for each of the plan's launches.
pub fn play(plan: &Plan<'_>, behaviours: &[&Behaviour], options: Options) -> Result<Trial> {
    let mut engine = Engine::new(plan, behaviours, options);
    engine.run();
    engine.into_trial()
}

impl<'a> Engine<'a> {
    fn new(plan: &'a Plan<'a>, behaviours: &'a [&'a Behaviour], options: Options) -> Self {
        let timing = &plan.device.timing;
        let noise_ns = timing.turnaround_ns.value * f64::from(timing.has(Mechanism::Jitter));
        Self {
            plan,
            behaviours,
            options,
            now: 0,
            random: generator(child_seed(child_seed(plan.seed, options.trial.into()), 1)),
            noise: Time::from_ns(noise_ns).as_ps(),
            streams: Streams::new(&plan.order),
            rooms: Rooms::new(plan.device),
            reports: Reports::new(&plan.layout, plan.dispatch_interval(behaviours).as_ps()),
            agenda: Agenda::default(),
            crowds: Vec::new(),
            pool: Pool::default(),
            running: plan.launches.iter().map(|_| None).collect(),
            blocked: None,
            slots: Vec::new(),
            spare_slots: Vec::new(),
            sms: vec![SmState::default(); plan.device.sms as usize],
            started: 0,
            spans: vec![Span::UNSTARTED; plan.launches.len()],
            trace: Vec::new(),
            scratch: placing::Scratch::default(),
        }
    }

    fn run(&mut self) {
        let mut ended = Vec::new();
        loop {
            let (mut work, mut crowd) = (NEVER, 0);
            for (index, (_, candidate)) in self.crowds.iter().enumerate() {
                if candidate.next < work {
                    (work, crowd) = (candidate.next, index);
                }
            }
            let (timer, report) = (self.agenda.next(), self.reports.next);
            let now = work.min(timer).min(report).min(self.pool.next.min(self.streams.next));
            if now > Time::LIMIT.as_ps() {
                return;
            }
            self.now = now;
            if now == work {
                let sm = self.crowds[crowd].1.finish(now, &mut ended);
                self.speeds_changed(sm);
                ended.drain(..).for_each(|slot| self.end_item(slot));
            } else if now == timer {
                self.agenda.pop(now).into_iter().for_each(|slot| self.ring(slot));
            } else if now == report {
                let slot = self.reports.pop(self.random.next_u64());
                self.hear(slot);
            } else if now == self.pool.next {
                self.end_crossing();
            } else {
                self.release_launches();
            }
        }
    }

    /// What launches lose while their first blocks run in step, and while caches are cold.
    fn warm_up_us(&self) -> f64 {
        let (mut cold, mut in_step) = (0.0, 0.0);
        for (index, (span, behaviour)) in self.spans.iter().zip(self.behaviours).enumerate() {
            let first_wave = (span.items - span.skipped).min(self.plan.capacity(index));
            let warps = first_wave * u64::from(self.plan.launches[index].launch.block.warps());
            let warming = (warps as f64).min(behaviour.warming_warps * self.sms.len() as f64);
            in_step += warming * self.plan.sm_weight * behaviour.warm_up_per_warp_us;
            cold = if first_wave > 0 { behaviour.warm_up_us } else { cold };
        }
        cold + in_step
    }

    fn into_trial(mut self) -> Result<Trial> {
        if !self.streams.all_ended() {
            return Err(Error::bad_input("the simulated runtime passes ten days")
                .remedy("check the unit of the block time, and the costs"));
        }
        // The measured floor includes an empty block, which the trial has simulated.
        let timing = &self.plan.device.timing;
        let shift =
            self.behaviours.last().map_or(0.0, |last| last.floor_shift_us + self.warm_up_us());
        let floor_us = timing.launch_floor_us.value - timing.turnaround_ns.value / 1e3 + shift;
        let origin = self.spans.iter().map(|span| span.start).min().unwrap_or(0);
        for span in &mut self.spans {
            (span.start, span.end) = (span.start - origin, span.end.saturating_sub(origin));
        }
        for block in &mut self.trace {
            let since = |time: Time| time.saturating_sub(Time::from_ps(origin));
            (block.start, block.end) = (since(block.start), since(block.end));
        }
        let share = 1.0 / self.sms.len() as f64;
        Ok(Trial {
            runtime: Time::from_ps(self.now) + Time::from_us(floor_us),
            busy: self.sms.iter().map(|sm| sm.busy.scaled(share)).sum(),
            launches: self.spans,
            blocks: self.trace,
            effort: self.started,
        })
    }
}
