//! How probable the evidence is, given how far the model misses each piece of it.
//!
//! Misses follow Student's t, so one unlucky or mistyped timing cannot drag the fit. A timing's scale
//! joins its own noise with the model's error on this kernel, which is estimated too.

use std::sync::Arc;

use itertools::Itertools;
use nalgebra::DVector;

use super::data::Row;

const DEGREES_OF_FREEDOM: f64 = 8.0;
/// The median of the model's error, which has a log-normal prior with a sigma of 1, and its range.
const USUAL_ERROR: f64 = 0.01;
const ERRORS: [f64; 2] = [0.002, 1.0];
/// Mixed launches are most like those that will be predicted, so they are held this much closer.
const MIXED_SHARE: f64 = 0.5;

/// A timing is a median, but its launches share much of their luck. It has this share of the scatter of single trials.
const CHANCE_SHARE: f64 = 0.9;
/// A miss past this is a blunder, and no part of the error, if at most one row in six has one.
pub const BLUNDER: f64 = 0.3;
const ROWS_FOR_A_BLUNDER: usize = 6;

/// Misses are logarithms of ratios: one for each row, and then one for each of `further`.
#[derive(Clone)]
pub struct Likelihood<'a> {
    pub rows: &'a [Row<'a>],
    /// How far chance alone moves each row's time.
    pub chances: Arc<[f64]>,
    /// The scales of the misses that are not of timings.
    pub further: Arc<[f64]>,
    /// The standard deviation of the model's relative error on the rows.
    pub error: f64,
}

impl Likelihood<'_> {
    /// With the error that is most probable, given these misses. So many parameters have `bent` to the
    /// rows, and so hide some of it.
    pub fn estimated(self, misses: &[f64], bent: f64) -> Self {
        let worst_first =
            (0..self.rows.len()).sorted_by(|&a, &b| misses[b].abs().total_cmp(&misses[a].abs()));
        let is_blunder = |&(rank, row): &(usize, usize)| {
            rank < self.rows.len() / ROWS_FOR_A_BLUNDER && misses[row].abs() > BLUNDER
        };
        let counted: Vec<_> =
            worst_first.enumerate().skip_while(is_blunder).map(|(_, row)| row).collect();
        let surprise = |log: f64| {
            Self { error: libm::exp(log), ..self.clone() }.surprise_at(
                counted.iter().copied(),
                misses,
                bent,
            )
        };
        let [mut low, mut high] = ERRORS.map(libm::log);
        while high - low > 1e-6 {
            let middle = (low + high) / 2.0;
            *if surprise(middle + 1e-7) > surprise(middle) { &mut high } else { &mut low } = middle;
        }
        Self { error: libm::exp(low), ..self }
    }

    /// Twice the negative logarithm of the probability of the misses and the error, up to a constant.
    pub fn surprise(&self, misses: &[f64]) -> f64 {
        let further = (self.rows.len()..misses.len()).map(|at| self.loss(at, misses[at]));
        self.surprise_at(0..self.rows.len(), misses, 0.0) + further.sum::<f64>()
    }

    /// A residual whose square is the miss's loss, and its slope against the miss.
    pub fn residual(&self, at: usize, miss: f64) -> (f64, f64) {
        let (root, weight) = (self.loss(at, miss).sqrt().copysign(miss), self.weight(at, miss));
        (root, if root.abs() < 1e-9 { weight.sqrt() } else { weight * miss / root })
    }

    /// In a least-squares problem that has the same slope here.
    pub fn weights(&self, misses: &DVector<f64>) -> DVector<f64> {
        misses.map_with_location(|at, _, miss| self.weight(at, miss))
    }

    fn weight(&self, at: usize, miss: f64) -> f64 {
        let sigma = self.sigma(at, miss);
        (DEGREES_OF_FREEDOM + 1.0) / (DEGREES_OF_FREEDOM * sigma * sigma + miss * miss)
    }

    pub fn loss(&self, at: usize, miss: f64) -> f64 {
        let sigmas = miss / self.sigma(at, miss);
        (DEGREES_OF_FREEDOM + 1.0) * libm::log1p(sigmas * sigmas / DEGREES_OF_FREEDOM)
    }

    fn surprise_at(&self, rows: impl Iterator<Item = usize>, misses: &[f64], bent: f64) -> f64 {
        let unbent = 1.0 - bent / self.rows.len() as f64;
        // The two halves of the distribution are normalised by the mean of their scales.
        let scale = |row| (self.sigma(row, 1.0) + self.sigma(row, -1.0)) / 2.0;
        let unusual = libm::log(self.error / USUAL_ERROR);
        rows.map(|row| self.loss(row, misses[row]) + 2.0 * unbent * libm::log(scale(row)))
            .sum::<f64>()
            + unusual * unusual
    }

    /// The scale on the side of `miss`.
    fn sigma(&self, at: usize, miss: f64) -> f64 {
        let Some(row) = self.rows.get(at) else { return self.further[at - self.rows.len()] };
        let noise = if miss < 0.0 { row.noise_above } else { row.noise_below };
        let error = self.error * if row.size.is_mixed { MIXED_SHARE } else { 1.0 };
        let chance = CHANCE_SHARE * self.chances[at];
        (noise * noise + chance * chance + error * error).sqrt()
    }
}
