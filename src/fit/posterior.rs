//! Samples of the posterior, by randomised maximum likelihood.
//!
//! Each sample is the best fit under priors whose centres are drawn from the priors themselves. What
//! the timings settle is then the same in all samples, and the rest varies as far as it is unknown.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::data::{Row, middle};
use super::likelihood::Likelihood;
use super::parameter::PARAMETERS;
use super::solver::{Problem, Search};
use super::space::Point;
use crate::base::generator;

/// The upper half of a standard normal distribution, in four equally likely parts. With their
/// mirror images they give eight samples: a power of two, as trials come in powers of two.
const DRAWS: [f64; 4] = [0.157, 0.489, 0.887, 1.534];
/// The steps of a search on the rows of equal blocks alone. With fewer such rows than this, the
/// priors would draw all starts to one point.
const EVEN_STEPS: u32 = 5;
const FEWEST_EVEN_ROWS: usize = 6;
/// The steps of a search from a start, and of a sample's: before and after a full-size correction.
const START_STEPS: [u32; 2] = [5, 4];
const SAMPLE_STEPS: [u32; 2] = [3, 2];
/// A search that is this far behind the best one after its first steps is given up.
const HOPELESS: f64 = 20.0;
/// A sample picks its optimum under this share of its centre. The optima lie so far apart that the
/// whole of it would outweigh the timings. Chosen on H100 timings.
const PICKING_SHARE: f64 = 0.4;
/// A sample lies near its optimum, so their simulations at full size are averaged. Chance matters
/// too little for that in a row with more working blocks than this.
const SAMPLE_CORRECTION: f64 = 0.5;
const MANY_WORKING: u64 = 4000;
/// Rows of more blocks than this are simulated at full size only once for each start.
const MANY_BLOCKS: u64 = 300_000;

pub struct Posterior<'a> {
    /// The most probable parameters.
    pub mode: Search<'a>,
    pub samples: Vec<Search<'a>>,
}

impl<'a> Posterior<'a> {
    pub fn of(problem: &'a Problem<'a>) -> Self {
        let starts = problem.space.starts();
        let count = starts.len();
        let begun =
            starts.into_par_iter().enumerate().map(|(index, start)| begin(problem, index, start));
        let mut searches: Vec<_> = begun.collect();
        let likelihood = strictest(&searches);
        let least = searches.iter().map(|it| it.surprise(likelihood)).min_by(f64::total_cmp);
        let worst = least.unwrap_or(0.0) + HOPELESS;
        searches.retain(|search| search.surprise(likelihood).total_cmp(&worst).is_le());
        searches.par_iter_mut().enumerate().for_each(|(index, search)| {
            search.scan();
            search.correct(count + index, 1.0, |_| true);
            search.forget_slopes();
            search.advance(START_STEPS[1]);
        });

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
            search.correct(2 * count + index, SAMPLE_CORRECTION, |row| {
                is_worth_correcting(row) && row.size.live <= MANY_WORKING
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

/// The first steps from the start with this `index`.
fn begin<'a>(problem: &'a Problem<'a>, index: usize, start: Point) -> Search<'a> {
    let mut search = problem.search_from(start);
    if problem.data.rows.iter().any(|row| row.size.is_mixed) {
        // Rows of equal blocks are quick to simulate, and bring the search most of the way.
        if problem.data.working().filter(|row| !row.size.is_mixed).count() >= FEWEST_EVEN_ROWS {
            search.advance(EVEN_STEPS);
        }
        search.add_mixed();
    }
    search.correct(index, 1.0, is_worth_correcting);
    search.scan();
    search.advance(START_STEPS[0]);
    search
}

/// Whether its correction changes along the way, and is quick to renew.
fn is_worth_correcting(row: &Row<'_>) -> bool {
    !row.is_regular() && row.size.blocks <= MANY_BLOCKS
}

/// Searches compare only under one likelihood. There is at least one.
fn strictest<'a>(searches: &[Search<'a>]) -> Likelihood<'a> {
    let likelihoods = searches.iter().map(Search::likelihood);
    likelihoods.fold(searches[0].likelihood(), |a, b| if b.error < a.error { b } else { a })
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
