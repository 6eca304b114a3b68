//! What the trials of one scene add up to.

use serde::{Deserialize, Serialize};

use crate::units::Time;

/// What most limits a scene's runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Bound {
    /// The fixed cost of launching.
    Launch,
    /// The rate at which the dispatcher hands out blocks.
    Dispatch,
    /// The time for which skipping blocks hold their slots.
    Slots,
    /// The working blocks themselves.
    Work,
    /// A few late blocks, while most SMs have nothing to do.
    Tail,
}

/// When one launch of a scene ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LaunchForecast {
    /// When its first block started, counted from the scene's first block.
    pub start: Time,
    /// When its last block ended, counted likewise.
    pub end: Time,
    /// How many of its blocks an SM holds.
    pub blocks_per_sm: u32,
    /// Its blocks divided by the blocks that the device holds.
    pub waves: f64,
    /// Why its blocks could not all start when the host issued it.
    pub waited: Option<String>,
}

/// The predicted runtime of a scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The median over the trials.
    pub median: Time,
    /// The lower end of a 90 % interval for a measurement.
    pub low: Time,
    /// The upper end of that interval.
    pub high: Time,
    /// Each trial's runtime, in trial order.
    pub trials: Vec<Time>,
    /// The share of the SMs' time in which they held a working block, from 0 to 1.
    pub busy: f64,
    /// What most limits the runtime.
    pub bound: Bound,
    /// The scene's launches, in the order given.
    pub launches: Vec<LaunchForecast>,
}
