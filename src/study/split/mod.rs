//! Planning launches for grid limits, a time budget, memory and several GPUs.

mod cut;
mod fold;
mod problem;

pub use cut::cut;
pub use problem::Problem;
