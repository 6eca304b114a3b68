//! The optima of the posterior, and samples of it.
//!
//! Several resources may explain one slowdown, so a search starts from each. An optimum weighs as
//! much as the normal distribution that its slopes give it, and the samples come from those.

use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::least_squares::Point;
use super::objective::{Care, Evidence};
use super::optimum::Optimum;
use super::parameter::PARAMETERS;
use crate::base::generator;
use crate::base::stats::{mean, middle};

/// With their mirror images, these are the samples: a power of two, as trials come in those.
const DRAWS: usize = 8;
/// With fewer rows of equal blocks, the priors would draw all starts to one point.
const FEWEST_EVEN_ROWS: usize = 6;

pub struct Posterior<'a> {
    /// The weightiest optimum.
    pub mode: Optimum<'a>,
    /// In no meaningful order.
    pub samples: Vec<Point>,
    /// For each row, the median of the samples' misses.
    pub misses: Vec<f64>,
}

impl<'a> Posterior<'a> {
    pub fn of(evidence: &'a Evidence<'a>) -> Self {
        let rows = &evidence.data.rows;
        let has_even_rows =
            evidence.data.working().filter(|row| !row.size.is_mixed).count() >= FEWEST_EVEN_ROWS;
        let first = if has_even_rows { Care::EvenRows } else { Care::Rough };
        let starts = evidence.space.starts();
        let rough: Vec<_> =
            starts.par_iter().map(|start| Optimum::near(evidence, start, first)).collect();
        let kept =
            rough.par_iter().zip(weighed(&rough)).filter(|(_, weight)| *weight >= first.hopeless());
        let mut optima: Vec<_> = kept.map(|(it, _)| it.refined(evidence)).collect();
        let weights = weighed(&optima);
        // Each sample stands for an equal part of the optima's joint weight. A forecast may stop
        // after two or four trials, so the parts are taken in an order that spreads any first few.
        let (draws, total) = (draws(), weights.iter().sum::<f64>());
        let sample = |(at, draw): (usize, &Point)| {
            let part = at.reverse_bits() >> (usize::BITS - draws.len().ilog2());
            let mut left = total * (part as f64 + 0.5) / draws.len() as f64;
            let own = weights.iter().position(|weight| {
                left -= weight;
                left <= 0.0
            });
            optima[own.unwrap_or(0)].sample(at as u32, draw)
        };
        let (samples, misses): (_, Vec<_>) = draws.par_iter().enumerate().map(sample).unzip();
        let misses = (0..rows.len()).map(|row| middle(misses.iter().map(|all| all[row]))).collect();
        let mode =
            optima.swap_remove(weights.iter().position(|weight| *weight == 1.0).unwrap_or(0));
        Self { mode, samples, misses }
    }
}

/// The greatest is 1. Searches that found one optimum count once: a later one keeps only as much of
/// its weight as it lies apart from the better ones.
fn weighed(optima: &[Optimum<'_>]) -> Vec<f64> {
    // A few trials tell a row's chance only roughly, so the optima are compared under one estimate.
    let pooled = |row: usize| {
        mean(optima.iter().map(|it| it.likelihood.chances[row] * it.likelihood.chances[row])).sqrt()
    };
    let chances = (0..optima[0].likelihood.rows.len()).map(pooled).collect();
    let surprises: Vec<_> = optima.iter().map(|it| it.surprise(&chances).min(f64::MAX)).collect();
    let least = surprises.iter().copied().fold(f64::MAX, f64::min);
    let weight = |at: usize| {
        let better =
            (0..optima.len()).filter(|&other| (surprises[other], other) < (surprises[at], at));
        let apart = |other: usize| {
            -libm::expm1(-libm::pow((&optima[at].point - &optima[other].point).norm_squared(), 4.0))
        };
        libm::exp((least - surprises[at]) / 2.0) * better.map(apart).product::<f64>()
    };
    (0..optima.len()).map(weight).collect()
}

/// Standard normal, in mirrored pairs and with a variance of exactly 1 along each axis, so that even a
/// few are centred and spread out. They are the same for every seed.
fn draws() -> Vec<Point> {
    let mut random = generator(0);
    let mut halves =
        DMatrix::<f64>::from_fn(PARAMETERS.len(), DRAWS, |_, _| random.sample(StandardNormal));
    halves.row_iter_mut().for_each(|mut axis| axis *= (DRAWS as f64).sqrt() / axis.norm());
    halves.column_iter().flat_map(|half| [half.into(), -half]).collect()
}
