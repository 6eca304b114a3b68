//! One fit of one kernel.

use serde::{Deserialize, Serialize};

use super::data::FitData;
use super::diagnostics::Diagnostics;
use super::first_guess::is_below_floor;
use super::objective::Evidence;
use super::observation::{Hints, Observation};
use super::posterior::Posterior;
use super::reduced_model::ReducedModel;
use super::space::Space;
use super::timelines::Timelines;
use super::{next_launch, warnings};
use crate::base::{Context, Error, Result};
use crate::device::{Device, Source};
use crate::sim::BlockModel;

// The model's error on launches that it was not fitted to, beyond what the posterior samples show.
// Estimated from such launches of synthetic and production kernels on an H100.
const BASE_ERROR: f64 = 0.021;
/// For each unit of its error on the kernel's own timings: if some of those mix costs, and if not.
const PER_MIXED_ERROR: f64 = 0.7;
const PER_UNIFORM_ERROR: f64 = 2.4;
/// Few timings cannot show that error. This is divided by their number and that of the timelines.
const UNSEEN_ERROR: f64 = 0.2;
/// On a card whose dispatch constants were never measured. Assumed.
const ASSUMED_CARD_ERROR: f64 = 0.03;

/// The result of one fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    #[serde(flatten)]
    pub model: BlockModel,
    pub diagnostics: Diagnostics,
    /// The logarithm of the ratio by which it misses its worst timing.
    #[serde(skip)]
    pub worst_residual: f64,
    /// What the timings left open, and which timing would help most.
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

/// Fits one kernel. Its work for each thread is taken to be the same at every block size.
pub fn calibrate(
    device: &Device,
    observations: &[Observation],
    hints: Hints,
    seed: u64,
    context: &Context,
) -> Result<Calibration> {
    let data = FitData::new(device, observations, seed, context)?;
    if data.working().next().is_none() {
        return Err(Error::bad_input(
            "no timing has a working block, so nothing says what work costs",
        )
        .help("time the grid with no block skipped"));
    }
    warnings::check_units(&data)?;
    let space = Space::new(&data, hints);
    let reduced: Vec<_> =
        data.rows.iter().map(|row| ReducedModel::of(row.launch, row.size, device, seed)).collect();
    let reduced = reduced.iter().map(|model| model.prepare(context)).collect::<Result<_>>()?;
    let evidence =
        Evidence { data: &data, space: &space, reduced, timelines: Timelines::of(&data) };
    let posterior = Posterior::of(&evidence);
    context.check()?;

    let samples: Vec<_> = posterior.samples.iter().map(|sample| space.params(sample)).collect();
    let (next_launch, mut assumptions) = next_launch::choose(&data, &samples)?;
    if is_below_floor(&data) {
        assumptions.push(
            "Some times are shorter than any launch between events, so all are taken for a \
             profiler's durations; `timer` says so for each row"
                .to_owned(),
        );
    }
    let mode = Some(space.params(&posterior.mode.point));
    let residuals = &posterior.misses;
    Ok(Calibration {
        worst_residual: residuals.iter().fold(0.0, |worst, residual| residual.abs().max(worst)),
        model: BlockModel {
            samples,
            mode,
            error: model_error(&evidence, &posterior),
            is_fitted_here: true,
        },
        diagnostics: Diagnostics::of(&data, &posterior.mode, next_launch),
        assumptions,
        warnings: warnings::of(&data, residuals),
    })
}

fn model_error(Evidence { data, timelines, .. }: &Evidence<'_>, posterior: &Posterior<'_>) -> f64 {
    let scatter: f64 = data.working().map(|row| row.scatter * row.scatter).sum();
    let is_assumed = data.device.timing.dispatch_ns.source == Source::Assumed;
    let has_mixed = data.rows.iter().any(|row| row.size.is_mixed);
    let per_error = if has_mixed { PER_MIXED_ERROR } else { PER_UNIFORM_ERROR };
    let errors = [
        BASE_ERROR,
        per_error * posterior.mode.likelihood.error,
        UNSEEN_ERROR / (data.rows.len() + timelines.count()).max(3) as f64,
        (scatter / data.working().count() as f64).sqrt(),
        ASSUMED_CARD_ERROR * f64::from(is_assumed),
    ];
    errors.into_iter().fold(0.0, libm::hypot)
}
