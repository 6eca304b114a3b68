//! Samples of the posterior, by randomised maximum likelihood.
//!
//! Each sample is the best fit under priors whose centres are drawn from the priors themselves. What
//! the timings settle is then the same in all samples, and the rest varies as far as it is unknown.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::data::middle;
use super::optima::{optima, strictest};
use super::parameter::PARAMETERS;
use super::solver::{Problem, Search};
use super::space::Point;
use crate::base::generator;

/// The upper half of a standard normal distribution, in four equally likely parts. With their
/// mirror images they give eight samples: a power of two, as most counts of trials are.
const DRAWS: [f64; 4] = [0.157, 0.489, 0.887, 1.534];
/// The steps of a sample's search: before and after a full-size correction.
const SAMPLE_STEPS: [u32; 2] = [3, 2];
/// A sample picks its optimum under this share of its centre. The optima lie so far apart that the
/// whole of it would outweigh the timings. Chosen on H100 timings.
const PICKING_SHARE: f64 = 0.4;
/// A sample lies near its optimum, so their simulations at full size are averaged. Chance matters
/// too little for that in a row with more working blocks than this.
const SAMPLE_CORRECTION: f64 = 0.5;
const MANY_WORKING: u64 = 4000;

pub struct Posterior<'a> {
    /// The most probable parameters.
    pub mode: Search<'a>,
    pub samples: Vec<Search<'a>>,
}

impl<'a> Posterior<'a> {
    pub fn of(problem: &'a Problem<'a>) -> Self {
        let (searches, rounds) = optima(problem);
        let likelihood = strictest(&searches);
        let best_about = |centre: &Point| {
            let surprise =
                |at: &usize| searches[*at].surprise_about(&(centre * PICKING_SHARE), likelihood);
            (0..searches.len()).min_by(|a, b| surprise(a).total_cmp(&surprise(b))).unwrap_or(0)
        };
        let mode = best_about(&Point::zeros(PARAMETERS.len()));
        let mut pairs =
            centres().map(|centre| [-&centre, centre].map(|centre| (best_about(&centre), centre)));
        // A forecast may stop after two or four trials, so those should show the mode and any dissent.
        let agrees = |pair: &[(usize, Point); 2]| pair.iter().all(|(optimum, _)| *optimum == mode);
        pairs.sort_by_key(agrees);
        let first = pairs.iter().position(agrees).unwrap_or(0);
        pairs[..=first].rotate_right(1);
        let order = pairs.as_flattened_mut();
        if let Some(dissent) = (2..4).find(|&at| order[at].0 != mode) {
            order.swap(1, dissent);
        }
        let sample = |(index, (optimum, centre)): (usize, &(usize, Point))| {
            let mut search = searches[*optimum].recentred(centre);
            search.advance(SAMPLE_STEPS[0]);
            search.correct(rounds + index, SAMPLE_CORRECTION, |row| {
                row.is_worth_correcting() && row.size.live <= MANY_WORKING
            });
            search.keep_slopes();
            search.advance(SAMPLE_STEPS[1]);
            search
        };
        let samples = pairs.as_flattened().par_iter().enumerate().map(sample).collect();
        Self { mode: searches[mode].clone(), samples }
    }

    /// For each row, the median of the samples' residuals.
    pub fn residuals(&self) -> Vec<f64> {
        let of_samples: Vec<_> = self.samples.iter().map(Search::residuals).collect();
        (0..of_samples[0].len()).map(|row| middle(of_samples.iter().map(|all| all[row]))).collect()
    }
}

/// With their mirror images these form a Latin hypercube, so that even a few samples are centred and
/// spread out. It is the same for every seed, which keeps a fit from depending on one.
fn centres() -> [Point; DRAWS.len()] {
    let mut random = generator(0);
    let mut halves = DRAWS.map(|_| Point::zeros(PARAMETERS.len()));
    for parameter in 0..PARAMETERS.len() {
        let mut draws = DRAWS;
        draws.shuffle(&mut random);
        for (centre, draw) in halves.iter_mut().zip(draws) {
            centre[parameter] = if random.random() { draw } else { -draw };
        }
    }
    halves
}
