//! One point of the curve of runtime against pieces.

use serde::{Deserialize, Serialize};

use crate::base::Time;

/// The predicted time with one number of pieces, from the few trials of the search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PieceCount {
    /// Such as `split-8`, `cut-64` or `cut-64+heaviest-first`.
    pub remedy: String,
    /// The pieces of the costliest block.
    pub pieces: u32,
    /// The median, with the join.
    pub predicted_us: Time,
    /// The lower end of a 90 % interval.
    pub low_us: Time,
    /// The upper end of that interval.
    pub high_us: Time,
    /// The join's part of the median.
    pub join_us: Time,
    /// What the user measured with it.
    pub measured_us: Option<Time>,
}
