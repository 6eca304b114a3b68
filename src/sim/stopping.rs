//! How many trials a forecast gets. No rule reads a clock, so the count is the same on any machine.

use std::f64::consts::FRAC_PI_2;

use super::engine::Trial;
use super::prepared::PreparedScene;
use crate::base::Time;
use crate::base::stats::{mean, quantile};

/// Adaptive trials double from the least until the median is settled, they are enough, or they have
/// simulated enough blocks one by one.
const LEAST_TRIALS: u32 = 16;
const ENOUGH_TRIALS: u32 = 128;
const ENOUGH_EFFORT: u64 = 500_000;
/// Chance matters less in a large grid, and beside the error of a fitted kernel.
const FEW_TRIALS: u32 = 4;
/// Heavy tails go on past that while another seed would move the median by more than this share,
/// up to these limits.
const LARGEST_SEED_EFFECT: f64 = 0.015;
const HEAVY_TAIL_TRIALS: u32 = 16_384;
const HEAVY_TAIL_EFFORT: u64 = 2_000_000;
/// Huge grids stop here, even before the least trials.
const MOST_EFFORT: u64 = 20_000_000;
/// The median is settled once it is known this well: as a share of it, or of the interval's width.
const TIGHT_ENOUGH: f64 = 0.002;
const TIGHT_WITHIN_INTERVAL: f64 = 0.04;
/// The cost of a trial for which a [`FitTolerance`] is stated.
const USUAL_COST: f64 = 10_000.0;
/// The cost of setting a trial up and of a working block, where a skipping one costs 1.
const SETUP_COST: f64 = 2000.0;
const WORKING_COST: f64 = 13.0;
/// Trials played at once, which bounds the memory that their results take.
const BATCH: u32 = 256;

/// How well a median must be known beside a fitted kernel's own error.
#[derive(Clone, Copy)]
struct FitTolerance {
    /// As a share of the median, or of the interval's width. Both follow the root of a trial's cost,
    /// which gives the least error for the time spent.
    of_median: f64,
    of_interval: f64,
    /// Two trials are enough if they agree this well, and the work would fill so many waves of its
    /// costliest block. Where the last blocks land then hardly matters.
    pair_agreement: f64,
    steady_waves: f64,
}

const USUAL: FitTolerance =
    FitTolerance { of_median: 0.009, of_interval: 0.055, pair_agreement: 0.02, steady_waves: 2.5 };
/// A pinned mask of unequal costs leaves less to chance: its costliest blocks keep their places, and
/// its runtime does not jump by whole waves.
const PINNED_UNEQUAL: FitTolerance =
    FitTolerance { of_median: 0.012, of_interval: 0.07, pair_agreement: 0.025, steady_waves: 1.0 };
/// Costs are unequal if their mean is below this share of the greatest.
const UNEQUAL_BELOW: f64 = 0.9;

/// The trials so far.
pub struct Sampled<'a> {
    /// Their runtimes, in trial order and in rising order.
    pub times: &'a [Time],
    pub sorted: &'a [Time],
    pub interval: (Time, Time),
    /// The blocks that they simulated one by one.
    pub effort: u64,
    pub shape: TrialShape,
}

/// What one trial says about the cost and the scatter of all.
#[derive(Clone, Copy)]
pub struct TrialShape {
    /// The time that it takes to simulate, in skipping blocks.
    cost: f64,
    /// The fewest waves of its costliest block that a launch's work would fill.
    waves: f64,
    /// Whether every launch has a pinned mask of unequal costs.
    is_pinned_unequal: bool,
}

impl TrialShape {
    pub fn of(trial: &Trial, plan: &PreparedScene<'_>) -> Self {
        let (mut items, mut skipped, mut waves) = (0.0, 0.0, f64::INFINITY);
        let mut is_pinned_unequal = true;
        for (span, launch) in trial.launches.iter().zip(plan.given()) {
            (items, skipped) = (items + span.items as f64, skipped + span.skipped as f64);
            let in_costliest = f64::from(span.work / span.costliest);
            // `min` passes over the NaN of a launch without work.
            waves = waves.min(in_costliest / launch.capacity as f64);
            is_pinned_unequal &=
                !launch.launch.mask.varies() && in_costliest < UNEQUAL_BELOW * span.worked as f64;
        }
        let each = WORKING_COST - (WORKING_COST - 1.0) * skipped / items.max(1.0);
        Self { cost: SETUP_COST + trial.effort as f64 * each, waves, is_pinned_unequal }
    }

    fn fit_tolerance(self) -> FitTolerance {
        if self.is_pinned_unequal { PINNED_UNEQUAL } else { USUAL }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum StoppingRule {
    Exactly(u32),
    /// As many as the median needs, and one for each of so many posterior samples unless the first
    /// few agree.
    Adaptive {
        samples: usize,
    },
}

impl StoppingRule {
    /// How many trials there are once the batch after `done` has run.
    pub fn next_count(self, done: u32) -> u32 {
        match self {
            Self::Exactly(trials) => trials.clamp(1, done + BATCH),
            Self::Adaptive { .. } => (2 * done).clamp(2, done + BATCH),
        }
    }

    /// Whether to go on from `done` trials without looking at them.
    pub fn needs_more_than(self, done: u32) -> bool {
        matches!(self, Self::Exactly(trials) if done < trials)
    }

    pub fn stops(self, so_far: &Sampled<'_>) -> bool {
        let (done, effort) = (so_far.sorted.len() as u32, so_far.effort);
        match self {
            Self::Exactly(trials) => done >= trials,
            Self::Adaptive { samples } => {
                let seed_effect = so_far.seed_effect(samples);
                let enough = effort >= ENOUGH_EFFORT
                    || done >= ENOUGH_TRIALS
                    || seed_effect <= so_far.tolerance(samples);
                let steady = effort >= HEAVY_TAIL_EFFORT
                    || done >= HEAVY_TAIL_TRIALS
                    || seed_effect <= LARGEST_SEED_EFFECT;
                let spent = effort >= MOST_EFFORT && done as usize >= samples;
                let is_few_enough = samples > 1 || effort >= ENOUGH_EFFORT;
                let least = if is_few_enough { FEW_TRIALS } else { LEAST_TRIALS };
                let knows_samples =
                    done as usize >= samples || so_far.seed_effect(1) <= so_far.tolerance(samples);
                let pair_agrees = samples > 1 && so_far.is_steady_pair();
                (done >= least && knows_samples && enough && steady) || pair_agrees || spent
            }
        }
    }
}

impl Sampled<'_> {
    /// The standard error of the median, from one standard error of its rank on each side.
    fn sigma(&self) -> Time {
        let ranks = 0.5 / (self.sorted.len() as f64).sqrt();
        let [below, above] = [0.5 - ranks, 0.5 + ranks].map(|share| quantile(self.sorted, share));
        above.saturating_sub(below).scaled(0.5)
    }

    /// The relative standard error of the median. Trials take the posterior samples in turn at any
    /// seed, so only the differences between trials of one sample count.
    fn seed_effect(&self, samples: usize) -> f64 {
        let squares = |sample: usize| {
            let own = self.times.iter().skip(sample).step_by(samples);
            let logs = own.map(|time| libm::log(time.as_ps().max(1) as f64));
            let mean = mean(logs.clone());
            logs.map(|log| (log - mean) * (log - mean)).sum::<f64>()
        };
        let repeats = self.times.len().saturating_sub(samples);
        let variance = (0..samples).map(squares).sum::<f64>() / repeats as f64;
        // That of a normal distribution's median. The ranks do better where there are two modes,
        // and `min` takes them too until some sample has had two trials.
        let if_normal = (FRAC_PI_2 * variance / self.times.len() as f64).sqrt();
        if_normal.min(self.sigma().ratio(quantile(self.sorted, 0.5)))
    }

    /// The seed's effect at which the median is settled.
    fn tolerance(&self, samples: usize) -> f64 {
        let (low, high) = self.interval;
        let width = high.saturating_sub(low).ratio(quantile(self.sorted, 0.5));
        if samples == 1 {
            return TIGHT_ENOUGH.max(width * TIGHT_WITHIN_INTERVAL);
        }
        let FitTolerance { of_median, of_interval, .. } = self.shape.fit_tolerance();
        of_median.max(width * of_interval) * (self.shape.cost / USUAL_COST).sqrt()
    }

    fn is_steady_pair(&self) -> bool {
        let [least, most] = self.sorted else { return false };
        let FitTolerance { pair_agreement, steady_waves, .. } = self.shape.fit_tolerance();
        self.shape.waves >= steady_waves && most.ratio(*least) <= 1.0 + pair_agreement
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of the usual cost, and with its runtime set by a few long blocks.
    const SHAPE: TrialShape = TrialShape { cost: USUAL_COST, waves: 1.0, is_pinned_unequal: false };

    /// The trials that `rule` takes, if they spread evenly from 100 µs over `spread_us`.
    fn taken(rule: StoppingRule, spread_us: f64, effort_each: u64) -> u32 {
        let mut done = 0;
        loop {
            done = rule.next_count(done);
            let time =
                |trial| Time::from_us(100.0 + spread_us * f64::from(trial) / f64::from(done));
            let sorted: Vec<_> = (0..done).map(time).collect();
            let interval = (quantile(&sorted, 0.05), quantile(&sorted, 0.95));
            if rule.stops(&Sampled {
                times: &sorted,
                sorted: &sorted,
                interval,
                effort: effort_each * u64::from(done),
                shape: SHAPE,
            }) {
                return done;
            }
        }
    }

    #[test]
    fn a_set_number_is_run_whatever_the_spread() {
        for trials in [1, 37, 1000] {
            assert_eq!(taken(StoppingRule::Exactly(trials), 50.0, 1 << 30), trials);
        }
    }

    #[test]
    fn a_wider_spread_gets_more_trials() {
        let rule = StoppingRule::Adaptive { samples: 1 };
        assert_eq!(taken(rule, 0.0, 1), LEAST_TRIALS);
        assert!(taken(rule, 20.0, 1) > LEAST_TRIALS);
    }

    #[test]
    fn samples_that_differ_get_no_more_trials_once_each_has_repeated_its_time() {
        let stops = |times: &[Time]| {
            let sorted = crate::base::stats::sorted(times.iter().copied());
            let interval = (sorted[0], sorted[sorted.len() - 1]);
            StoppingRule::Adaptive { samples: 8 }.stops(&Sampled {
                times,
                sorted: &sorted,
                interval,
                effort: 0,
                shape: SHAPE,
            })
        };
        let of_samples =
            [100.0, 110.0, 120.0, 130.0, 140.0, 150.0, 160.0, 170.0].map(Time::from_us);
        assert!(stops(&[Time::from_us(100.0); 4]));
        assert!(!stops(&[Time::from_us(100.0); 2]));
        assert!(!stops(&of_samples[..4]));
        assert!(stops(&[Time::from_us(100.0); 8]));
        assert!(!stops(&of_samples));
        assert!(stops(&of_samples.repeat(2)));
        let by_chance: Vec<_> = of_samples.iter().chain(of_samples.iter().rev()).copied().collect();
        assert!(!stops(&by_chance));
    }

    /// Whether two trials do, if the first takes 100 µs.
    fn stops_at_two(samples: usize, shape: TrialShape, second_us: f64) -> bool {
        let times = [100.0, second_us].map(Time::from_us);
        let interval = (times[0], times[1]);
        let so_far = Sampled { times: &times, sorted: &times, interval, effort: 0, shape };
        StoppingRule::Adaptive { samples }.stops(&so_far)
    }

    #[test]
    fn two_trials_do_only_for_many_waves_of_a_fitted_kernel_and_only_if_they_agree() {
        let stops = |samples, waves, second_us| {
            stops_at_two(samples, TrialShape { waves, ..SHAPE }, second_us)
        };
        assert!(stops(8, 3.0, 101.0));
        assert!(!stops(8, 3.0, 103.0) && !stops(8, 2.0, 101.0) && !stops(1, 3.0, 101.0));
    }

    #[test]
    fn a_pinned_mask_of_unequal_costs_needs_only_one_wave_for_two_trials() {
        let stops = |waves, is_pinned_unequal| {
            stops_at_two(8, TrialShape { waves, is_pinned_unequal, ..SHAPE }, 101.0)
        };
        assert!(stops(1.2, true));
        assert!(!stops(1.2, false) && !stops(0.8, true));
    }

    #[test]
    fn a_huge_grid_still_tries_every_posterior_sample_unless_they_agree() {
        assert_eq!(taken(StoppingRule::Adaptive { samples: 1 }, 0.0, MOST_EFFORT), 2);
        assert_eq!(taken(StoppingRule::Adaptive { samples: 8 }, 0.0, MOST_EFFORT), FEW_TRIALS);
        assert_eq!(taken(StoppingRule::Adaptive { samples: 8 }, 50.0, MOST_EFFORT), 8);
    }
}
