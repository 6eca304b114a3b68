//! What a trial is asked, and what it answers.

use crate::base::Time;
use crate::sim::dispatch::Wait;
use crate::sim::ticks::{NEVER, Ticks};

#[derive(Clone, Copy)]
pub struct TrialOptions {
    /// Which stream of hardware noise, and which mask.
    pub trial: u32,
    pub draw: u32,
    /// Whether long runs of skips may be fast-forwarded.
    pub fast_forward: bool,
    /// Whether steady waves may be skipped.
    pub skip_waves: bool,
}

impl TrialOptions {
    pub fn of_trial(trial: u32) -> Self {
        Self { trial, draw: trial, fast_forward: true, skip_waves: true }
    }
}

#[derive(Clone)]
pub struct Trial {
    /// As the first launch's timer would take it.
    pub runtime: Time,
    /// From the first block's start to that of the last one that works.
    pub last_start: Time,
    /// The mean over the SMs of the time for which they held a working block.
    pub busy: Time,
    /// Times count from the first block's start.
    pub launches: Vec<Span>,

    /// Blocks simulated one by one: a measure of effort that is the same on every machine.
    pub effort: u64,
}

impl Trial {
    pub fn times(&self) -> Times {
        Times { runtime: self.runtime, last_start: self.last_start }
    }
}

/// What a fit can hold against a measurement.
#[derive(Clone, Copy)]
pub struct Times {
    pub runtime: Time,
    pub last_start: Time,
}

impl Times {
    /// Those of a trial that does not end.
    pub const ENDLESS: Self = Self { runtime: Time::LIMIT, last_start: Time::LIMIT };
}

/// When a launch ran in one trial.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Ticks,
    pub end: Ticks,
    /// The time between them in which one of its repeats ran.
    pub running: Ticks,
    pub waited: Option<Wait>,
    /// In one repeat.
    pub items: u64,
    pub skipped: u64,
    /// The number of its simulated blocks that worked.
    pub worked: u64,
}

impl Span {
    pub const UNSTARTED: Self =
        Self { start: NEVER, end: 0, running: 0, waited: None, items: 0, skipped: 0, worked: 0 };
}
