//! A device's dispatch constants, each with its source.

use serde::{Deserialize, Serialize};

/// Where a hardware constant comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Measured,
    Published,
    Assumed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Constant<T> {
    pub value: T,
    pub source: Source,
}

impl<T> Constant<T> {
    pub fn measured(value: T) -> Self {
        Self { value, source: Source::Measured }
    }

    pub fn assumed(value: T) -> Self {
        Self { value, source: Source::Assumed }
    }
}

/// The constants of the dispatcher and of launching. Each name ends in its unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Timing {
    /// An event-timed launch of one empty block.
    pub launch_floor_us: Constant<f64>,
    /// What each further empty launch in the same stream adds.
    pub launch_gap_us: Constant<f64>,
    /// Between the host's launches on different streams.
    pub host_launch_us: Constant<f64>,
    /// Between reports of freed slots, for the whole chip: the sustained dispatch rate.
    pub dispatch_ns: Constant<f64>,
    /// How long an empty block of one warp holds its slot.
    pub turnaround_ns: Constant<f64>,
    /// What each further warp adds to that.
    pub turnaround_per_warp_ns: Constant<f64>,
    /// What loading a flag and synchronising adds to that.
    pub flag_load_ns: Constant<f64>,
    /// A persistent block's step to its next item: an atomic on a shared counter, then the flag load.
    pub queue_step_ns: Constant<f64>,
    /// Between atomics on one address, for the whole chip.
    pub atomic_interval_ns: Constant<f64>,
    /// The SMs of each group (GPC), in the order in which the group fills them.
    pub sm_groups: Constant<Vec<Vec<u16>>>,
    /// If not 0, the first group leads the first wave, and goes again after this many turns of
    /// the others. If 0, it takes its turn like any other.
    pub lead_group_turns: Constant<u32>,
    /// Mechanisms that the model is to leave out, to show what each is worth.
    #[serde(skip)]
    pub without: Vec<Mechanism>,
}

impl Timing {
    pub fn has(&self, mechanism: Mechanism) -> bool {
        !self.without.contains(&mechanism)
    }
}

/// A part of the model that can be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mechanism {
    /// Bandwidth that the whole chip shares
    ChipSharing,
    /// A resource that an SM's working blocks share equally
    SmSharing,
    /// A scheduler's oldest warps issue first
    OldestFirst,
    /// Warps are pinned to one of an SM's schedulers
    Schedulers,
    /// Skipping blocks wait behind the older warps of a busy scheduler
    Starvation,
    /// Freed slots are reported at a finite rate
    StaleView,
    /// The two SMs of a TPC report in bursts
    PairedReports,
    /// Groups of SMs take uneven turns in the first wave
    UnevenFirstWave,
    /// A cache absorbs the first of a launch's traffic
    Absorption,
    /// Small random differences between blocks and between SMs
    Jitter,
}
