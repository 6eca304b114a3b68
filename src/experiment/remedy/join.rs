//! What it takes to join the results of a block's pieces.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::combination::Remedy;
use crate::base::{LaunchMode, Time};
use crate::device::Device;
use crate::workload::{Launch, pieces_of};

/// A thread's share of a piece's result. Assumed.
const RESULT_BYTES: f64 = 16.0;
/// The results that a joining block loads at once. Chosen on eight joins, FlashAttention's and
/// cuBLAS's among them, which took 28 to 380 ns a piece on an H100, with a geometric mean of 100.
const LOADS_IN_FLIGHT: f64 = 3.0;
/// What follows from those two may be this many times too long or too short. From the same joins.
const DOUBT: f64 = 3.0;

/// How the results of a block's pieces become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Join {
    /// A second kernel reads each block's pieces in turn. That suits any kind of result.
    #[default]
    Kernel,
    /// The pieces add to sums that an earlier kernel has cleared.
    Atomics,
}

impl Join {
    pub(crate) fn assumption(self) -> String {
        let (how, other) = match self {
            Self::Kernel => (
                format!("a second kernel that loads {LOADS_IN_FLIGHT} at a time"),
                " If the results are sums, set `join` to `atomics`.",
            ),
            Self::Atomics => ("atomics, on sums that an earlier kernel clears".to_owned(), ""),
        };
        format!(
            "Pieces are taken to leave {RESULT_BYTES} B for each thread, and to be joined by {how}. \
             The intervals allow for a factor of {DOUBT} in that time.{other}"
        )
    }
}

/// What a join adds to a runtime.
#[derive(Clone, Copy, Debug, Default, derive_more::Add)]
pub struct JoinTime {
    /// One more kernel in the stream.
    launching: Time,
    /// The part that grows with the pieces, and rests on assumptions.
    growing: Time,
}

impl JoinTime {
    pub fn total(self) -> Time {
        self.launching + self.growing
    }

    /// Adds itself to a prediction, and its own doubt to the interval.
    pub fn add_to(self, [low, median, high]: [&mut Time; 3], trials: &mut [Time]) {
        let wider = |reach: Time, share: f64| {
            Time::from_us(libm::hypot(reach.as_us(), share * self.growing.as_us()))
        };
        let below = wider(median.saturating_sub(*low), 1.0 - 1.0 / DOUBT);
        let above = wider(high.saturating_sub(*median), DOUBT - 1.0);
        *median += self.total();
        (*low, *high) = (median.saturating_sub(below), *median + above);
        trials.iter_mut().for_each(|trial| *trial += self.total());
    }
}

impl Remedy {
    /// The join of the pieces that it makes of `launch`, if it makes any.
    pub fn join_time(self, launch: &Launch, device: &Device, join: Join) -> Option<JoinTime> {
        let (most, timing) = (self.pieces()?, &device.timing);
        let costliest = launch.runs(0).map(|run| run.cost).fold(0.0, f32::max);
        let pieces = launch.runs(0).map(|run| (run.blocks, pieces_of(run.cost, costliest, most)));
        let pieces: u64 = pieces.filter(|it| it.1 > 1).map(|it| it.0 * u64::from(it.1)).sum();
        // Each result is stored and loaded, and an atomic does both.
        let bytes = 2.0 * RESULT_BYTES * (pieces * launch.block.threads.count()) as f64;
        let load_ns = timing.flag_load_ns.value;
        let in_turn_ns = match join {
            Join::Kernel => load_ns * (2.0 + f64::from(most) / LOADS_IN_FLIGHT),
            Join::Atomics => {
                load_ns + f64::from(most * launch.block.warps()) * timing.atomic_interval_ns.value
            }
        };
        let gap_us = match launch.config.launch_mode {
            LaunchMode::Stream => timing.launch_gap_us.value,
            LaunchMode::Graph => timing.graph_gap_us.value,
            LaunchMode::Pdl => timing.dependent_gap_us.value,
        };
        let repeats = f64::from(launch.config.repeat);
        Some(JoinTime {
            launching: Time::from_us(repeats * gap_us),
            growing: Time::from_ns(repeats * (in_turn_ns + bytes / device.bandwidth_gb_s)),
        })
    }
}
