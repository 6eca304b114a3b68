//! How far the model misses each row, as a smooth function of the parameters.
//!
//! A residual is that of the row's reduced launch, with its blocks held to one placement, plus a
//! correction that makes it agree with the latest simulation at full size.

use std::sync::Arc;

use super::data::{FitData, Row};
use super::reduced_model::PreparedModel;
use crate::base::stats::mean;
use crate::sim::{KernelParams, Placement};

/// A new placement moves a residual this far by chance alone.
const CHANCE: f64 = 0.03;
/// The trials of a mixed launch whose blocks are not held.
const FREE_TRIALS: u32 = 2;

#[derive(Clone)]
pub struct Residuals<'a> {
    rows: Vec<Estimate<'a>>,
}

#[derive(Clone)]
struct Estimate<'a> {
    row: &'a Row<'a>,
    model: &'a PreparedModel<'a>,
    /// A row that is left out has a residual of 0.
    is_counted: bool,
    placement: Option<Arc<Placement>>,
    reduced: f64,
    correction: f64,
}

impl Estimate<'_> {
    fn reduced_at(&self, params: &KernelParams) -> f64 {
        self.row.residual(self.model.time_in(self.placement.as_deref(), params))
    }

    /// A change of the residual up to `ignored` goes into the correction.
    fn place(&mut self, params: &KernelParams, ignored: f64) {
        self.placement = self.model.placement(params).map(Arc::new);
        let reduced = self.reduced_at(params);
        self.correction += (self.reduced - reduced).clamp(-ignored, ignored);
        self.reduced = reduced;
    }
}

impl<'a> Residuals<'a> {
    /// No row counts yet. There is one of `models` for each.
    pub fn new(data: &'a FitData<'a>, models: &'a [PreparedModel<'a>]) -> Self {
        let estimate = |(row, model)| Estimate {
            row,
            model,
            is_counted: false,
            placement: None,
            reduced: 0.0,
            correction: 0.0,
        };
        Self { rows: data.rows.iter().zip(models).map(estimate).collect() }
    }

    /// The logarithm of the model's time over the measured one, for each row.
    pub fn values(&self) -> Vec<f64> {
        self.rows.iter().map(|it| it.reduced + it.correction).collect()
    }

    /// The same under other parameters.
    pub fn at(&self, params: &KernelParams) -> Vec<f64> {
        let value = |it: &Estimate<'_>| it.reduced_at(params) + it.correction;
        self.rows.iter().map(|it| if it.is_counted { value(it) } else { 0.0 }).collect()
    }

    /// How the residual of the row at this position changes under other parameters.
    pub fn change(&self, row: usize, params: &KernelParams) -> f64 {
        self.rows[row].reduced_at(params) - self.rows[row].reduced
    }

    /// Residuals of the reduced launches with their blocks free to move, which are noisy.
    pub fn freely(&self, params: &KernelParams) -> Vec<f64> {
        let of_row = |Estimate { row, model, .. }: &Estimate<'_>| {
            let trials = if row.size.is_mixed { FREE_TRIALS } else { 1 };
            mean((0..trials).map(|trial| row.residual(model.time(params, trial))))
        };
        self.rows.iter().map(of_row).collect()
    }

    pub fn set(&mut self, values: &[f64]) {
        self.rows.iter_mut().zip(values).for_each(|(it, value)| it.reduced = value - it.correction);
    }

    pub fn counts_all(&self) -> bool {
        self.rows.iter().all(|it| it.is_counted)
    }

    /// Makes the rows that `wanted` picks count.
    pub fn count(&mut self, params: &KernelParams, wanted: impl Fn(&Row<'_>) -> bool) {
        for estimate in self.rows.iter_mut().filter(|it| wanted(it.row)) {
            estimate.is_counted = true;
            estimate.place(params, 0.0);
        }
    }

    /// Lets the blocks of those rows find their places under the present parameters.
    pub fn place(&mut self, params: &KernelParams, wanted: impl Fn(&Row<'_>) -> bool) {
        self.rows.iter_mut().filter(|it| wanted(it.row)).for_each(|it| it.place(params, CHANCE));
    }

    /// The same for all rows, whose residuals stay as they are.
    pub fn place_keeping_values(&mut self, params: &KernelParams) {
        self.rows.iter_mut().for_each(|it| it.place(params, f64::INFINITY));
    }

    /// Moves the residuals of those rows the `share` of the way to a simulation at full size.
    /// `round` decides the hardware's noise.
    pub fn correct(
        &mut self,
        params: &KernelParams,
        round: u32,
        share: f64,
        wanted: impl Fn(&Row<'_>) -> bool,
    ) {
        for it in self.rows.iter_mut().filter(|it| wanted(it.row)) {
            let simulated = it.row.residual(it.row.simulate(params, round));
            it.correction += share * (simulated - it.reduced - it.correction);
        }
    }
}
