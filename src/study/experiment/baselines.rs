//! The two rules of thumb that the model has to beat.

use std::slice;

use super::kernels::Calibrated;
use super::stored::StoredMeasurements;
use crate::base::{Context, Result, Time};
use crate::experiment::Case;
use crate::workload::{Launch, Mask, Pattern};

/// Larger grids are extrapolated from this many blocks, so that a baseline never costs more than
/// the sparse case that it stands beside.
const SIMULATED_BLOCKS: u32 = 100_000;

/// A grid's time with every block working and with none: measured if it was, else modelled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ends {
    working: Time,
    skipping: Time,
}

impl Ends {
    /// `launch` is the only one of `case`.
    pub fn of(
        case: &Case,
        launch: &Launch,
        calibrated: &Calibrated,
        stored: &StoredMeasurements,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        let time = |pattern| {
            let uniform = Launch { mask: Mask::of(pattern), ..launch.clone() };
            let stored = stored.get(&case.device, slice::from_ref(&uniform));
            match stored.map(|stored| stored.median()).or_else(|| {
                calibrated.model.time_of(&Launch { block: calibrated.block, ..uniform.clone() })
            }) {
                Some(time) => Ok(time),
                None => modelled(case, uniform, calibrated, seed, context),
            }
        };
        Ok(Self { working: time(Pattern::None)?, skipping: time(Pattern::Tail { pct: 100.0 })? })
    }

    /// `work` is the mean cost of the grid's blocks.
    pub fn proportional(self, work: f64) -> Time {
        self.working.scaled(work)
    }

    pub fn interpolated(self, work: f64) -> Time {
        Time::from_us(self.skipping.as_us() * (1.0 - work) + self.working.as_us() * work)
    }
}

fn modelled(
    case: &Case,
    uniform: Launch,
    calibrated: &Calibrated,
    seed: u64,
    context: &Context,
) -> Result<Time> {
    let blocks = uniform.grid.count();
    let simulated = blocks.min(SIMULATED_BLOCKS.min(case.device.arch.largest_grid.x).into()) as u32;
    let simulated = simulated - simulated % uniform.config.cluster;
    let launch = Launch { grid: simulated.into(), block: calibrated.block, ..uniform };
    let model = calibrated.model.for_launch(&launch, &case.device)?;
    let time = case.simulation(vec![(&launch, &model)], seed, context).runtime(0)?;
    let floor = Time::from_us(case.device.timing.launch_floor_us.value);
    let fixed = time.min(floor + launch.setup.unwrap_or_default());
    Ok(fixed + time.saturating_sub(fixed).scaled(blocks as f64 / f64::from(simulated)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_line_between_the_ends_counts_what_skipping_costs() {
        let ends = Ends { working: Time::from_us(1000.0), skipping: Time::from_us(20.0) };
        assert_eq!(ends.proportional(0.1), Time::from_us(100.0));
        assert_eq!(ends.interpolated(0.1), Time::from_us(118.0));
    }
}
