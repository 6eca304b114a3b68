//! What users ask: sweeps, comparisons, predictions, advice and split plans. Prints nothing.

pub mod advise;
pub mod experiment;
mod findings;
pub mod predict;
pub mod published;
pub mod split;
