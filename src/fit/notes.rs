//! What a calibration assumed, where it fails, and so how far it can be trusted.

use super::ensemble::Ensemble;
use super::evidence::{Evidence, Row};
use super::guess::Resource;
use super::{Calibration, Hints, Observation};
use crate::error::Result;
use crate::sim::KernelModel;
use crate::units::grouped;
use crate::workload::Launch;

/// The model's own relative error: always, and for each unit of its miss on the given timings.
const BASE_ERROR: f64 = 0.01;
const ERROR_PER_MISS: f64 = 0.5;
/// What each gap in the timings adds. Assumed.
const NO_SKIP_ERROR: f64 = 0.04;
const NO_WAVE_ERROR: f64 = 0.05;
const NO_LONE_ERROR: f64 = 0.05;
/// What a question adds that lies far outside them. Assumed.
const OTHER_BLOCK_ERROR: f64 = 0.1;
const LONGER_GRID_ERROR: f64 = 0.02;
/// A timing contradicts the model if the fit misses it by this share, and by this many tolerances.
const CONTRADICTION: f64 = 0.1;
const CONTRADICTION_TOLERANCES: f64 = 4.0;
/// A grid lies far outside the timings at this many times the largest.
const FAR: u64 = 100;

pub fn describe(evidence: &Evidence<'_>, fits: Ensemble, hints: Hints) -> Result<Calibration> {
    let (mut misses, mut warnings) = (Vec::new(), Vec::new());
    for row in evidence.working.iter().chain(&evidence.idle) {
        let simulated = row.simulate(&fits.best)?;
        misses.push((row.miss(simulated), row, simulated));
    }
    let mean_square = misses.iter().map(|miss| miss.0 * miss.0).sum::<f64>() / misses.len() as f64;
    let mut error = libm::hypot(BASE_ERROR, ERROR_PER_MISS * mean_square.sqrt());

    misses.retain(|(miss, row, _)| {
        miss.abs() > CONTRADICTION.max(CONTRADICTION_TOLERANCES * row.tolerance())
    });
    if let Some((_, row, simulated)) = misses.iter().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))
    {
        warnings.push(format!(
            "{} of its timings contradict the model. The worst, {}, took {}, and the best fit gives \
             {simulated}. Check that timing, its unit, and the device",
            misses.len(),
            launch_of(row),
            row.time
        ));
    }

    let mut assumptions = Vec::new();
    for (gap_error, assumed, timing) in gaps(evidence) {
        error = libm::hypot(error, gap_error);
        let most = if assumptions.is_empty() { " most" } else { "" };
        assumptions.push(format!("{assumed}; timing {timing} would help{most}"));
    }
    let bandwidth = fits
        .chances
        .iter()
        .find(|chance| chance.0 == Resource::Chip)
        .map_or(0.0, |chance| chance.1);
    let one_each = evidence.working.iter().any(|row| row.tally.live > 1 && row.waves <= 1.0);
    if assumptions.is_empty()
        && !one_each
        && hints.bytes_per_block.is_none()
        && (0.1..0.9).contains(&bandwidth)
    {
        assumptions.push(format!(
            "The timings do not settle whether the chip's bandwidth or an SM limits it, so the \
             interval covers both; timing {} working blocks, or giving `bytes_per_block`, would help most",
            grouped(u64::from(evidence.device.sms * evidence.working[0].blocks_per_sm.div_ceil(3)))
        ));
    }
    Ok(Calibration {
        model: KernelModel { behaviours: fits.behaviours, error },
        assumptions,
        warnings,
    })
}

/// Which of the three basic timings are missing: the error that adds, what was assumed, and the timing.
fn gaps(evidence: &Evidence<'_>) -> Vec<(f64, &'static str, &'static str)> {
    let no_wave = evidence.working.iter().all(|row| row.waves < 1.0);
    let no_lone = evidence.working.iter().all(|row| row.tally.live > evidence.device.sms.into());
    let gaps = [
        (
            no_wave,
            NO_WAVE_ERROR,
            "No timing fills the GPU, so a typical slowdown on a full one is assumed",
            "the whole grid with every block working",
        ),
        (
            no_lone,
            NO_LONE_ERROR,
            "No timing has a block alone on its SM, so a typical speed-up there is assumed",
            "one working block alone",
        ),
        (
            evidence.idle.is_empty(),
            NO_SKIP_ERROR,
            "No timing has every block exiting, so a skip is assumed to cost one flag load",
            "the whole grid with every block skipped",
        ),
    ];
    gaps.into_iter().filter(|gap| gap.0).map(|gap| (gap.1, gap.2, gap.3)).collect()
}

fn launch_of(row: &Row<'_>) -> String {
    let plural = if row.tally.blocks == 1 { "" } else { "s" };
    format!(
        "{} block{plural} with {:.0} % skipped",
        grouped(row.tally.blocks),
        row.tally.skip_pct()
    )
}

/// If `asked` lies far outside the timings: the relative error that this adds, and why.
pub fn extrapolation(observations: &[Observation], asked: &Launch) -> Option<(f64, String)> {
    let threads = asked.block.threads.count();
    let works_at_this_size = |seen: &Observation| {
        seen.launch.block.threads.count() == threads && seen.launch.runs(0).any(|run| run.works())
    };
    if !observations.iter().any(works_at_this_size) {
        let why = format!(
            "no timing has {threads} threads a block, so each thread is taken to do the same work"
        );
        return Some((OTHER_BLOCK_ERROR, why));
    }
    let largest = observations.iter().map(|seen| seen.launch.grid.count()).max()?;
    (asked.grid.count() / FAR >= largest).then(|| {
        let why = format!(
            "the grid is over {FAR} times the largest one timed ({} blocks)",
            grouped(largest)
        );
        (LONGER_GRID_ERROR, why)
    })
}
