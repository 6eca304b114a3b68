//! Ways to make a launch faster, and what each would gain.
//!
//! A remedy is only other launches, so advice is an experiment with one more axis, and a ranking.

mod advice;
mod block_size;
mod break_even;
mod choose;
mod doubt;
mod explore;
mod miniature;
mod options;
mod plan;
mod recording;
mod search;
mod sparsity;
mod trials;
mod what_if;

pub use advice::{advise, score_advice};
pub use choose::choose;
pub use options::AdviseOptions;
