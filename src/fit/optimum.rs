//! One optimum of the posterior, and the normal distribution that its slopes give it.

use std::cell::RefCell;
use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::least_squares::{CONVERGED, Point, minimise};
use super::likelihood::Likelihood;
use super::objective::{Care, Evidence, Objective};
use super::parameter::PARAMETERS;
use super::slopes::Slopes;
use super::space::Start;

/// The model's error that a search starts with. It is large, so that no one row holds the search up.
const FIRST_ERROR: f64 = 0.05;
/// Misses of similar launches go together, so the evidence for an optimum counts for only this share.
/// Chosen on H100 timings.
const INDEPENDENT_SHARE: f64 = 0.6;
/// A sample is bent until a step gains less than this share.
const BENT_ENOUGH: f64 = 0.1;

pub struct Optimum<'a> {
    pub point: Point,
    start: Start,
    objective: Objective<'a>,
    pub likelihood: Likelihood<'a>,
    pub misses: DVector<f64>,
    slopes: Slopes,
}

impl<'a> Optimum<'a> {
    pub fn near(evidence: &'a Evidence<'a>, start: &Start, care: Care) -> Self {
        Self::search(evidence, start, care, None)
    }

    /// The same optimum, sought again with the greatest care.
    pub fn refined(&self, evidence: &'a Evidence<'a>) -> Self {
        let start = Start { point: self.point.clone(), ..self.start.clone() };
        Self::search(evidence, &start, Care::Fine, Some(self))
    }

    fn search(
        evidence: &'a Evidence<'a>,
        start: &Start,
        care: Care,
        earlier: Option<&Self>,
    ) -> Self {
        let objective = Objective::anchored(evidence, &start.point, care);
        let likelihood = Likelihood {
            rows: &evidence.data.rows,
            chances: objective.chances(),
            further: evidence.further_sigmas(),
            error: earlier.map_or(FIRST_ERROR, |it| it.likelihood.error),
        };
        let misses = objective.remembering(None);
        let residuals = |point: &Point| {
            misses(point).map_with_location(|at, _, miss| likelihood.residual(at, miss).0)
        };
        let slopes = RefCell::new(match earlier.filter(|it| it.objective.counts_every_row()) {
            Some(earlier) => earlier.slopes.for_another_objective(),
            None => Slopes::untaken(likelihood.rows.len() + likelihood.further.len()),
        });
        let jacobian = |point: &Point| {
            let (misses, mut slopes) = (misses(point), slopes.borrow_mut());
            slopes.follow(point, &misses);
            slopes.renew(point, &likelihood.weights(&misses), care.reach(), |parameter| {
                objective.slopes(point, &misses, parameter)
            });
            slopes.scaled(&misses.map_with_location(|at, _, miss| likelihood.residual(at, miss).1))
        };
        let point = minimise(&start.point, &start.centre, CONVERGED, residuals, jacobian);
        // The optimiser ends with a step, whose slopes it has not asked for.
        jacobian(&point);
        let (slopes, found_misses) = (slopes.into_inner(), misses(&point));
        drop(misses);
        let found = Self {
            start: start.clone(),
            likelihood,
            point,
            objective,
            misses: found_misses,
            slopes,
        };
        Self {
            likelihood: found
                .likelihood
                .clone()
                .estimated(found.misses.as_slice(), found.leverages().iter().sum()),
            ..found
        }
    }

    /// For each row, the share of a change in its time that the fit would follow.
    pub fn leverages(&self) -> Vec<f64> {
        let (weights, rows) =
            (self.likelihood.weights(&self.misses), 0..self.likelihood.rows.len());
        let Some(factors) = self.precision(&weights).cholesky() else {
            return vec![0.0; rows.len()];
        };
        let slopes = |row: usize| self.slopes.matrix.row(row).transpose();
        rows.map(|row| weights[row] * slopes(row).dot(&factors.solve(&slopes(row)))).collect()
    }

    /// The inverse of the posterior's covariance, for misses of these weights.
    fn precision(&self, weights: &DVector<f64>) -> DMatrix<f64> {
        let weighted = self.slopes.scaled(&weights.map(f64::sqrt));
        weighted.tr_mul(&weighted) + DMatrix::identity(PARAMETERS.len(), PARAMETERS.len())
    }

    /// Twice the negative logarithm of its weight. One that needs many parameters to be just so is a
    /// small part of the posterior.
    pub fn surprise(&self, chances: &Arc<[f64]>) -> f64 {
        let Some(factors) = self.precision(&self.likelihood.weights(&self.misses)).cholesky()
        else {
            return f64::MAX;
        };
        let narrowness = factors.l_dirty().diagonal().map(|root| 2.0 * libm::log(root)).sum();
        let unusual = self.start.unlikely + (&self.point - &self.start.centre).norm_squared();
        let likelihood = Likelihood { chances: Arc::clone(chances), ..self.likelihood.clone() };
        unusual + INDEPENDENT_SHARE * (likelihood.surprise(self.misses.as_slice()) + narrowness)
    }

    /// The `nth` sample, for a standard normal `draw`, and its misses. The posterior's valleys are
    /// curved, so the point is bent back until it misses the evidence as the slopes say that it would.
    /// Blocks take other places there than at the optimum, so it is anchored anew and bent once more.
    pub fn sample(&self, nth: u32, draw: &Point) -> (Point, DVector<f64>) {
        let weights = self.likelihood.weights(&self.misses);
        let roots = weights.map(f64::sqrt);
        let factors = self.precision(&weights).cholesky();
        let step =
            factors.and_then(|it| it.l().tr_solve_lower_triangular(draw)).unwrap_or(draw * 0.0);
        let (drawn, expected) = (&self.point + &step, &self.misses + &self.slopes.matrix * &step);
        let slopes = self.slopes.scaled(&roots);
        let bent = |objective: &Objective<'_>, from: &Point, known: Option<&DVector<f64>>| {
            let misses = objective.remembering(known.map(|misses| (from, misses)));
            let residuals = |point: &Point| (misses(point) - &expected).component_mul(&roots);
            let point = minimise(from, &drawn, BENT_ENOUGH, residuals, |_| slopes.clone());
            let misses = misses(&point);
            (point, misses)
        };
        let first = bent(&self.objective, &self.point, Some(&self.misses));
        self.objective
            .at_sample(&first.0, nth)
            .map(|own| bent(&own, &first.0, None))
            .unwrap_or(first)
    }
}
