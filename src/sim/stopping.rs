//! How many trials a forecast gets. The rule reads no clock, so the count is the same on any machine.

use std::f64::consts::FRAC_PI_2;

use crate::base::Time;
use crate::base::stats::{quantile, squares};

/// Trials double from the least, up to the most.
const LEAST_TRIALS: u32 = 16;
const MOST_TRIALS: u32 = 16_384;
/// The median is settled once its standard error is this share of the interval's width, and that
/// within these shares of the median.
const SHARE_OF_WIDTH: f64 = 0.04;
const SHARES_OF_MEDIAN: (f64, f64) = (0.002, 0.015);
/// Both rules ease with the effort spent, as the cost of further trials grows. This is its unit.
const EFFORT: f64 = 15_000.0;
/// Trials played at once, which bounds the memory that their results take.
const BATCH: u32 = 256;

/// The trials so far.
pub struct Sampled<'a> {
    /// Their runtimes, in trial order and in rising order.
    pub times: &'a [Time],
    pub sorted: &'a [Time],
    pub interval: (Time, Time),
    /// What they took to simulate, in working blocks.
    pub effort: f64,
    /// The posterior samples, which they take in turn.
    pub samples: usize,
}

/// How many trials there are once the batch after `done` has run, on the way to any `wanted` number.
pub fn next_count(done: u32, wanted: Option<u32>) -> u32 {
    wanted.unwrap_or(2 * done).clamp(if wanted.is_some() { 1 } else { 2 }, done + BATCH)
}

impl Sampled<'_> {
    pub fn are_enough(&self) -> bool {
        let done = self.times.len() as f64;
        let width =
            self.interval.1.saturating_sub(self.interval.0).ratio(quantile(self.sorted, 0.5));
        let tolerance = (SHARE_OF_WIDTH * width).clamp(SHARES_OF_MEDIAN.0, SHARES_OF_MEDIAN.1);
        let haste = (1.0 + self.effort / EFFORT).sqrt();
        done * haste * haste >= LEAST_TRIALS.into() && self.seed_effect() <= tolerance * haste
            || done >= MOST_TRIALS.into()
    }

    /// The relative standard error of the median. Trials take the posterior samples in turn at any
    /// seed, so only the differences between trials of one sample count.
    fn seed_effect(&self) -> f64 {
        let within = |sample: usize| {
            let own = self.times.iter().skip(sample).step_by(self.samples);
            squares(own.map(|time| libm::log(time.as_ps().max(1) as f64))).sum::<f64>()
        };
        let repeats = self.times.len().saturating_sub(self.samples);
        let variance = (0..self.samples).map(within).sum::<f64>() / repeats as f64;
        let if_normal = (FRAC_PI_2 * variance / self.times.len() as f64).sqrt();
        // One standard error of its rank on each side does better where there are two modes, and
        // `min` takes that too until some sample has had two trials.
        let ranks = 0.5 / (self.sorted.len() as f64).sqrt();
        let [below, middle, above] =
            [0.5 - ranks, 0.5, 0.5 + ranks].map(|share| quantile(self.sorted, share));
        if_normal.min(above.saturating_sub(below).ratio(middle) / 2.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::stats::sorted;

    /// The trials that are taken, if trial `n` takes `us(n)`.
    fn taken(samples: usize, effort_each: u64, us: impl Fn(u32) -> f64) -> u32 {
        let mut done = 0;
        loop {
            done = next_count(done, None);
            let times: Vec<_> = (0..done).map(|trial| Time::from_us(us(trial))).collect();
            let (sorted, effort) =
                (sorted(times.iter().copied()), effort_each as f64 * f64::from(done));
            let interval = (quantile(&sorted, 0.05), quantile(&sorted, 0.95));
            if (Sampled { times: &times, sorted: &sorted, interval, effort, samples }).are_enough()
            {
                return done;
            }
        }
    }

    fn scattered(trial: u32) -> f64 {
        100.0 + 20.0 * (f64::from(trial) * 0.618).fract()
    }

    #[test]
    fn a_set_number_is_reached_in_batches() {
        assert_eq!(
            [(0, 1), (0, 37), (0, 1000), (768, 1000)]
                .map(|(done, all)| next_count(done, Some(all))),
            [1, 37, 256, 1000]
        );
    }

    #[test]
    fn a_wider_spread_gets_more_trials_and_a_costlier_trial_fewer() {
        assert_eq!(taken(1, 1, |_| 100.0), LEAST_TRIALS);
        assert!(taken(1, 1, scattered) > taken(1, 100_000, scattered));
        assert!(taken(1, 1, scattered) > LEAST_TRIALS);
    }

    #[test]
    fn samples_that_differ_get_no_more_trials_once_each_has_repeated_its_time() {
        assert_eq!(taken(8, 1, |_| 100.0), LEAST_TRIALS);
        assert_eq!(taken(8, 1, |trial| scattered(trial % 8)), 16);
        assert!(taken(8, 1, scattered) > 16);
    }

    #[test]
    fn a_huge_grid_gets_two_trials() {
        assert_eq!([1, 8].map(|samples| taken(samples, 20_000_000, scattered)), [2, 2]);
    }
}
