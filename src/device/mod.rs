//! GPUs: their specifications, timing constants, presets and occupancy.

mod timing;

pub use timing::{Constant, Source, Timing};
