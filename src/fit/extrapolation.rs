//! Questions that lie far outside the timings.

use super::baselines::terms;
use super::basis::FittedTiming;
use super::data::usual_cost;
use super::warnings::COST_OF_ONE;
use crate::base::{LaunchConfig, grouped};
use crate::workload::Launch;

/// The relative error that each kind adds, besides what the posterior samples show. Assumed.
const OTHER_BLOCK_ERROR: f64 = 0.1;
const OTHER_COST_ERROR: f64 = 0.1;
const SHARING_ERROR: f64 = 0.1;
const LONGER_GRID_ERROR: f64 = 0.02;

/// For each factor of e by which a block exceeds the costliest timed one, if it has this share of the work.
const LONG_BLOCK_ERROR: f64 = 0.025;
const DOMINANT_SHARE: f64 = 0.01;
/// These three are estimated from H100 timings of synthetic kernels.
const CLUSTER_ERROR: f64 = 0.025;
const PARTITION_ERROR: f64 = 0.035;
const CHAIN_ERROR: f64 = 0.05;

/// A grid lies far outside the timings at this many times the largest, and a cost at this many
/// times more or less than any launch's usual one.
const FAR_GRID: u64 = 100;
const FAR_COST: f32 = 8.0;

/// If `asked` lies far outside the timings: the relative error that this adds, and why.
pub fn extrapolation(timings: &[FittedTiming], asked: &Launch) -> Option<(f64, String)> {
    other_block(timings, asked)
        .or_else(|| other_cost(timings, asked))
        .or_else(|| long_block(timings, asked))
        .or_else(|| new_sharing(timings, asked))
        .or_else(|| longer_grid(timings, asked))
}

/// Whether `asked` is issued in a way that no timing `has`.
pub fn is_untimed(timings: &[FittedTiming], asked: &Launch, has: fn(LaunchConfig) -> bool) -> bool {
    has(asked.config) && !timings.iter().any(|seen| has(seen.config))
}

/// The relative error that comes from issuing `asked` in a way that no timing was.
pub fn config_error(timings: &[FittedTiming], asked: &Launch) -> f64 {
    let is_new = |has| f64::from(is_untimed(timings, asked, has));
    let errors = [
        CLUSTER_ERROR * is_new(|config| config.cluster > 1),
        PARTITION_ERROR * is_new(|config| config.sms.is_some()),
        CHAIN_ERROR * is_new(|config| config.repeat > 1),
    ];
    errors.into_iter().fold(0.0, libm::hypot)
}

fn other_block(timings: &[FittedTiming], asked: &Launch) -> Option<(f64, String)> {
    let threads = asked.block.threads.count();
    let works_at_this_size =
        |seen: &FittedTiming| seen.threads == threads && seen.working_blocks > 0;
    (!timings.iter().any(works_at_this_size)).then(|| {
        let why = format!(
            "no timing has {threads} threads a block, so each thread is taken to do the same work"
        );
        (OTHER_BLOCK_ERROR, why)
    })
}

fn other_cost(timings: &[FittedTiming], asked: &Launch) -> Option<(f64, String)> {
    let mut timed: Vec<_> = timings.iter().filter_map(|seen| seen.usual_cost).collect();
    timed.sort_by(f32::total_cmp);
    let (least, most) = (*timed.first()?, *timed.last()?);
    let cost = usual_cost(asked, 0)?;
    let why = match () {
        () if (least / FAR_COST..=most * FAR_COST).contains(&cost) => return None,
        () if (least, most) == (1.0, 1.0) => format!(
            "its blocks' costs are over {FAR_COST} times more or less than the timed ones; {COST_OF_ONE}"
        ),
        () => format!(
            "its blocks' costs are over {FAR_COST} times more or less than the timed ones ({least} to {most})"
        ),
    };
    Some((OTHER_COST_ERROR, why))
}

/// A block that sets the time by itself runs alone for longer than any timing shows.
fn long_block(timings: &[FittedTiming], asked: &Launch) -> Option<(f64, String)> {
    let timed = timings.iter().filter_map(|seen| Some(seen.terms?[4])).reduce(f64::max)?;
    let [work, .., costliest] = terms(asked, 0);
    (costliest > f64::from(FAR_COST) * timed && costliest > DOMINANT_SHARE * work).then(|| {
        let why =
            format!("its costliest block costs over {FAR_COST} times more than any timed one");
        (LONG_BLOCK_ERROR * libm::log(costliest / timed), why)
    })
}

fn new_sharing(timings: &[FittedTiming], asked: &Launch) -> Option<(f64, String)> {
    let shares = asked.sharing.as_ref()?.iter().any(|readers| readers.cost > 1.0);
    let why = "no timing has `sharing`, so what shared reads save is assumed";
    (shares && !timings.iter().any(|seen| seen.has_sharing))
        .then(|| (SHARING_ERROR, why.to_owned()))
}

fn longer_grid(timings: &[FittedTiming], asked: &Launch) -> Option<(f64, String)> {
    let largest = timings.iter().map(|seen| seen.blocks).max()?;
    (asked.grid.count() / FAR_GRID >= largest).then(|| {
        let why = format!(
            "the grid is over {FAR_GRID} times the largest one timed ({} blocks)",
            grouped(largest)
        );
        (LONGER_GRID_ERROR, why)
    })
}
