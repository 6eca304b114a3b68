//! The slopes of the misses. They take most of a fit's time, so each is used for as long as it holds.

use nalgebra::{DMatrix, DVector};

use super::least_squares::Point;
use super::parameter::PARAMETERS;

/// A shorter step shows mostly the small jumps of simulated time.
const LEAST_STEP: f64 = 0.03;
/// A parameter of which the evidence says less than its prior keeps its slopes for longer, in
/// proportion, and down to this share.
const LEAST_TOLD: f64 = 0.4;

#[derive(Clone)]
pub struct Slopes {
    /// For each parameter.
    taken_at: [Option<Point>; PARAMETERS.len()],
    /// Where they were last used, and the misses there under the present objective.
    last: Option<(Point, DVector<f64>)>,
    /// By miss and parameter.
    pub matrix: DMatrix<f64>,
}

impl Slopes {
    /// Of so many `misses`.
    pub fn untaken(misses: usize) -> Self {
        let matrix = DMatrix::zeros(misses, PARAMETERS.len());
        Self { taken_at: Default::default(), last: None, matrix }
    }

    pub fn for_another_objective(&self) -> Self {
        Self { last: None, ..self.clone() }
    }

    /// Corrects them by Broyden's update for the step to `point`, which has these `misses`.
    pub fn follow(&mut self, point: &Point, misses: &DVector<f64>) {
        if let Some((from, before)) = self.last.replace((point.clone(), misses.clone())) {
            let step = point - from;
            let unforeseen = misses - before - &self.matrix * &step;
            self.matrix +=
                unforeseen * step.transpose() / (step.norm_squared() + LEAST_STEP * LEAST_STEP);
        }
    }

    /// Has those parameters' slopes `taken` again that `point` is out of `reach` of. `weights` are the misses'.
    pub fn renew(
        &mut self,
        point: &Point,
        weights: &DVector<f64>,
        reach: f64,
        taken: impl Fn(usize) -> DVector<f64>,
    ) {
        for (at, (taken_at, mut column)) in
            self.taken_at.iter_mut().zip(self.matrix.column_iter_mut()).enumerate()
        {
            let told = column.component_mul(&column).dot(weights).sqrt().clamp(LEAST_TOLD, 1.0);
            if taken_at.as_ref().is_none_or(|from| (from - point).norm() * told >= reach) {
                column.copy_from(&taken(at));
                *taken_at = Some(point.clone());
            }
        }
    }

    /// Each row times its factor.
    pub fn scaled(&self, factors: &DVector<f64>) -> DMatrix<f64> {
        let mut slopes = self.matrix.clone();
        slopes.column_iter_mut().for_each(|mut column| column.component_mul_assign(factors));
        slopes
    }
}
