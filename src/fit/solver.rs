//! The search for the most probable parameters: damped Gauss-Newton steps on reweighted residuals.
//!
//! The weights change at every step, slopes are reused, and the residuals are corrected between
//! steps, which is why this is not the general solver of `least_squares`.

use nalgebra::{DMatrix, DVector};

use super::data::{FitData, Row};
use super::likelihood::Likelihood;
use super::parameter::{PARAMETERS, Parameter};
use super::reduced_model::PreparedModel;
use super::residuals::Residuals;
use super::space::{Point, Space};
use crate::sim::KernelParams;

/// Slopes are taken over these shares of a parameter's prior sigma. The sigma counts as no less and
/// no more than the bounds.
const EVEN_STEP: f64 = 0.1;
const MIXED_STEP: f64 = 0.05;
const STEP_SIGMAS: (f64, f64) = (0.3, 1.5);
/// Mixed launches take long to simulate, so their slopes serve for this many steps.
const SLOPE_LIFE: u32 = 3;
const FIRST_DAMPING: f64 = 3.0;
/// How often a step is damped further before the search stops.
const TRIES: u32 = 4;
/// A lightly damped step that lowers the objective by less than this ends the search.
const SMALLEST_GAIN: f64 = 0.1;

/// Misses of similar launches go together, so between optima they count for only this share.
const INDEPENDENT_SHARE: f64 = 0.5;
/// For the same reason the slopes overstate how narrow an optimum is. Chosen on H100 timings.
const NARROWNESS_SHARE: f64 = 0.75;

pub struct Problem<'a> {
    pub data: &'a FitData<'a>,
    pub space: &'a Space<'a>,
    /// One for each row.
    pub reduced: Vec<PreparedModel<'a>>,
}

#[derive(Clone)]
pub struct Search<'a> {
    problem: &'a Problem<'a>,
    pub point: Point,
    /// It began with warps that fill only a pipe. Noise must not talk the only such search out of it.
    keeps_starvation: bool,
    /// Where the priors are centred, unless at zero.
    centre: Option<Point>,
    residuals: Residuals<'a>,
    /// By row and parameter.
    pub slopes: DMatrix<f64>,
    steps: u32,
    damping: f64,
}

impl<'a> Problem<'a> {
    /// It leaves the mixed rows out until [`Search::add_mixed`].
    pub fn search_from(&'a self, point: Point) -> Search<'a> {
        let mut residuals = Residuals::new(self.data, &self.reduced);
        residuals.count(&self.space.params(&point), |row| !row.size.is_mixed);
        Search {
            problem: self,
            keeps_starvation: self.space.fills_a_pipe(&point),
            residuals,
            point,
            centre: None,
            slopes: DMatrix::zeros(self.data.rows.len(), PARAMETERS.len()),
            steps: 0,
            damping: FIRST_DAMPING,
        }
    }
}

impl<'a> Search<'a> {
    /// The logarithm of the model's time over the measured one, for each row.
    pub fn residuals(&self) -> Vec<f64> {
        self.residuals.values()
    }

    pub fn likelihood(&self) -> Likelihood<'a> {
        Likelihood::estimate(&self.problem.data.rows, &self.residuals())
    }

    /// As [`Residuals::correct`].
    pub fn correct(&mut self, round: usize, share: f64, wanted: impl Fn(&Row<'_>) -> bool) {
        self.residuals.correct(&self.params(), round as u32, share, wanted);
    }

    pub fn add_mixed(&mut self) {
        (self.steps, self.damping) = (0, FIRST_DAMPING);
        self.residuals.count(&self.params(), |row| row.size.is_mixed);
    }

    /// Makes the next step take every slope anew.
    pub fn forget_slopes(&mut self) {
        self.steps = 0;
    }

    /// Makes the next steps reuse the slopes of mixed launches.
    pub fn keep_slopes(&mut self) {
        self.steps = 1;
    }

    /// The same search under priors that are centred on `centre`. It keeps the slopes of the rows
    /// of equal blocks, which it will not take far.
    pub fn recentred(&self, centre: &Point) -> Self {
        let (Problem { data, space, .. }, mut point) = (self.problem, self.point.clone());
        for (at, parameter) in PARAMETERS.into_iter().enumerate() {
            if !data.rows.iter().any(|row| space.bears_on(parameter, row)) {
                point[at] = centre[at];
            }
        }
        Self { point, centre: Some(centre.clone()), steps: 1, damping: 0.3, ..self.clone() }
    }

    /// How improbable the point is, for comparing one search with another.
    pub fn surprise(&self, likelihood: Likelihood<'_>) -> f64 {
        INDEPENDENT_SHARE * likelihood.misfit(&self.residuals()) + self.point.norm_squared()
    }

    /// The same for the whole optimum, under priors that are centred on `centre`, if the model were
    /// linear. An optimum that needs many parameters to be just so is a small part of the posterior.
    pub fn surprise_about(&self, centre: &Point, likelihood: Likelihood<'_>) -> f64 {
        let precision = self.precision(&likelihood.weights(&self.residuals()));
        let Some(factors) = precision.cholesky() else { return f64::INFINITY };
        let narrowness: f64 =
            factors.l_dirty().diagonal().iter().map(|root| 2.0 * libm::log(*root)).sum();
        let shift = centre.dot(&(centre - 2.0 * &self.point - factors.solve(centre)));
        self.surprise(likelihood) + NARROWNESS_SHARE * narrowness + shift
    }

    /// The inverse of the posterior's covariance, for rows of these weights.
    pub fn precision(&self, weights: &[f64]) -> DMatrix<f64> {
        let mut precision = DMatrix::identity(PARAMETERS.len(), PARAMETERS.len());
        for (slopes, &weight) in self.slopes.row_iter().zip(weights) {
            let slopes = slopes.transpose();
            precision.ger(weight, &slopes, &slopes, 1.0);
        }
        precision
    }

    /// The way down the objective, for rows of these weights. A kernel either starves its skips or
    /// not, so only [`Search::scan`] changes that.
    pub fn descent(&self, weights: &[f64]) -> Point {
        let weighted =
            self.residuals().into_iter().zip(weights).map(|(miss, weight)| miss * weight);
        let mut descent = -self.off_centre(&self.point)
            - self.slopes.tr_mul(&DVector::from_vec(weighted.collect()));
        descent[Parameter::Starvation as usize] = 0.0;
        descent
    }

    /// Takes up to `steps` steps.
    pub fn advance(&mut self, steps: u32) {
        for _ in 0..steps {
            if self.centre.is_none() {
                self.take_slopes(false);
            }
            if self.residuals.counts_all() && self.steps.is_multiple_of(SLOPE_LIFE) {
                self.take_slopes(true);
            }
            self.steps += 1;
            match self.step() {
                None => {
                    self.damping = FIRST_DAMPING;
                    return;
                }
                Some(gain) if gain < SMALLEST_GAIN && self.damping < 2.0 => return,
                Some(_) => {}
            }
        }
    }

    /// Tries values that no slope leads to, one parameter at a time.
    pub fn scan(&mut self) {
        let (likelihood, space, from) = (self.likelihood(), self.problem.space, self.point.clone());
        let mut values = space.distant_values(&from);
        values
            .retain(|&(parameter, _)| parameter != Parameter::Starvation || !self.keeps_starvation);
        if values.is_empty() {
            return;
        }
        // Such values send blocks elsewhere, so the present placement cannot judge them.
        let (held, free) = (self.residuals(), self.residuals.freely(&self.params()));
        for (parameter, at) in values {
            let mut point = self.point.clone();
            if std::mem::replace(&mut point[parameter as usize], at) != at {
                let moved = self.residuals.freely(&space.params(&point));
                let moved: Vec<_> =
                    (0..held.len()).map(|row| held[row] + moved[row] - free[row]).collect();
                self.move_if_better(point, &moved, likelihood);
            }
        }
        if self.point != from {
            self.residuals.place_keeping_values(&self.params());
        }
    }

    fn params(&self) -> KernelParams {
        self.problem.space.params(&self.point)
    }

    fn off_centre(&self, point: &Point) -> Point {
        self.centre.as_ref().map_or_else(|| point.clone(), |centre| point - centre)
    }

    /// How much it lowered the objective, if it did. `residuals` are those at `point`.
    fn move_if_better(
        &mut self,
        point: Point,
        residuals: &[f64],
        likelihood: Likelihood<'_>,
    ) -> Option<f64> {
        let objective = |point: &Point, residuals: &[f64]| {
            likelihood.misfit(residuals) + self.off_centre(point).norm_squared()
        };
        let gain = objective(&self.point, &self.residuals()) - objective(&point, residuals);
        (gain > 0.0).then(|| {
            self.point = point;
            self.residuals.set(residuals);
            gain
        })
    }

    /// How much it lowered the objective, if it could.
    fn step(&mut self) -> Option<f64> {
        let likelihood = self.likelihood();
        let weights = likelihood.weights(&self.residuals());
        let (precision, descent) = (self.precision(&weights), self.descent(&weights));
        for _ in 0..TRIES {
            let damping =
                DMatrix::from_diagonal_element(PARAMETERS.len(), PARAMETERS.len(), self.damping);
            let step = solved(&precision + damping, &descent);
            // No parameter moves by more than its prior sigma at once.
            let point = &self.point + &step / step.amax().max(1.0);
            let residuals = self.residuals.at(&self.problem.space.params(&point));
            if let Some(gain) = self.move_if_better(point, &residuals, likelihood) {
                self.damping /= 4.0;
                return Some(gain);
            }
            self.damping = (5.0 * self.damping).max(1.0);
        }
        None
    }

    /// Of the mixed rows, or of the others.
    fn take_slopes(&mut self, of_mixed: bool) {
        let Problem { data, space, .. } = self.problem;
        self.residuals.place(&self.params(), |row| row.size.is_mixed == of_mixed);
        let off_centre = self.off_centre(&self.point);
        for (column, parameter) in PARAMETERS.into_iter().enumerate() {
            let rows = data.rows.iter().enumerate();
            let mut rows = rows
                .filter(|(_, row)| row.size.is_mixed == of_mixed && space.bears_on(parameter, row))
                .peekable();
            if rows.peek().is_none() || parameter == Parameter::Starvation {
                continue;
            }
            let (sigma, share) =
                (space.sigma(parameter), if of_mixed { MIXED_STEP } else { EVEN_STEP });
            let step = share * sigma.clamp(STEP_SIGMAS.0, STEP_SIGMAS.1) / sigma;
            let step = if off_centre[column] > 0.0 { -step } else { step };
            let mut moved = self.point.clone();
            moved[column] += step;
            let params = space.params(&moved);
            for (at, _) in rows {
                self.slopes[(at, column)] = self.residuals.change(at, &params) / step;
            }
        }
    }
}

/// Solves `matrix · x = right`. Zero unless the matrix is positive definite.
pub fn solved(matrix: DMatrix<f64>, right: &DVector<f64>) -> DVector<f64> {
    matrix.cholesky().map_or_else(|| DVector::zeros(right.len()), |factors| factors.solve(right))
}
