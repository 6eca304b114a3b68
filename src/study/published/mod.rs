//! Judging hypotheses, such as refill rules, against someone else's published timings.

mod checks;
mod fit;
mod ranking;

use crate::error::Result;
use crate::outcome::Outcome;
use crate::study::experiment::Experiment;
use crate::units::Time;

pub use fit::Fits;

/// A published time, as one of the cases that it applies to sees it.
#[derive(Clone, Debug)]
pub struct Published {
    /// Its position among the manifest's published times.
    pub row: usize,
    pub time: Time,
    /// Whether the manifest's own block time was set from it.
    pub calibration: bool,
    /// The sweep's axes that it leaves open. Each combination of their values is a hypothesis.
    pub open_axes: Vec<String>,
}

/// Lays the published times over their cases, and ranks the hypotheses against them.
pub fn judge(experiment: &Experiment, fits: &Fits, outcome: &mut Outcome) -> Result<()> {
    for (case, result) in experiment.cases.iter().zip(&mut outcome.cases) {
        // The runner's own measurement of a case comes first.
        if let Some(published) = case.published.as_ref().filter(|_| result.measured_us.is_none()) {
            result.measured_us = Some(published.time);
            result.published = true;
            result.calibration = published.calibration || case.is_fitted_to_published();
        }
    }
    let hypotheses = ranking::hypotheses(&experiment.cases, &outcome.cases);
    let Some(best) = hypotheses.first() else {
        return Ok(());
    };
    outcome.findings.push(ranking::verdict(&hypotheses));
    outcome.rankings.push(ranking::table(&hypotheses));
    if best.is_fitted {
        checks::add(experiment, fits, best.refill, outcome)?;
    }
    Ok(())
}
