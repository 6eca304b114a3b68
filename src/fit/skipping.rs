//! What a skip costs, from the launches in which every block exits.

use super::evidence::{Evidence, Row};
use super::least_squares::{Prior, solve};
use crate::device::Source;
use crate::sim::Behaviour;
use crate::units::Time;

/// Prior standard deviations: of the check time's logarithm, and of the shift in the launch floor.
const CHECK_DOUBT: f64 = 0.8;
const FLOOR_DOUBT_US: f64 = 0.4;
/// Of the logarithm of the dispatch interval, where it was measured and where it was not.
const MEASURED_DOUBT: f64 = 0.003;
const ASSUMED_DOUBT: f64 = 0.5;
/// A floor that was never measured may be out by this share.
const ASSUMED_FLOOR_DOUBT: f64 = 0.5;

/// `usual`, with its check time, launch floor and dispatch interval fitted.
pub fn fit(evidence: &Evidence<'_>, usual: Behaviour) -> Behaviour {
    let (Some(largest), timing) = (evidence.idle.last(), &evidence.device.timing) else {
        return usual;
    };
    let (floor, dispatch) = (timing.launch_floor_us, timing.dispatch_ns);
    let floor_doubt = match floor.source {
        Source::Assumed => FLOOR_DOUBT_US.max(ASSUMED_FLOOR_DOUBT * floor.value),
        _ => FLOOR_DOUBT_US,
    };
    let dispatch_doubt =
        if dispatch.source == Source::Assumed { ASSUMED_DOUBT } else { MEASURED_DOUBT };
    let usual_check = libm::log(timing.flag_load_ns.value.max(1.0));
    let priors = [
        Prior { mean: usual_check, deviation: CHECK_DOUBT },
        Prior { mean: 0.0, deviation: floor_doubt },
        Prior { mean: 0.0, deviation: dispatch_doubt },
    ];
    let behaviour = |values: &[f64]| Behaviour {
        check: Some(Time::from_ns(libm::exp(values[0].min(25.0)))),
        floor_shift_us: values[1],
        dispatch_scale: libm::exp(values[2].clamp(-5.0, 5.0)),
        ..usual.clone()
    };
    let misses = |values: &[f64]| {
        let behaviour = behaviour(values);
        let miss = |row: &Row<'_>| {
            row.miss(row.plan.runtime(&behaviour, 0).unwrap_or(Time::LIMIT)) / row.tolerance()
        };
        evidence.idle.iter().map(miss).collect()
    };
    // While the dispatcher is the limit, the check time has no slope; so also start where slots are.
    let capacity = u64::from(evidence.device.sms * largest.blocks_per_sm);
    let waves = largest.tally.blocks.div_ceil(capacity).max(1) as f64;
    let hold_ns = (largest.time.as_us() - floor.value) * 1e3 / waves;
    let slot_bound = libm::log((hold_ns - timing.turnaround_ns.value).max(1.0));
    let [first, second] =
        [usual_check, slot_bound].map(|check| solve(&priors, &[check, 0.0, 0.0], misses));
    let better = second.misfit + second.surprise < first.misfit + first.surprise;
    behaviour(&if better { second } else { first }.values)
}
