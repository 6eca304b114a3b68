//! Planning launches for grid limits, a time budget, memory and several GPUs.

mod cost;
mod cut;
mod fold;
mod index;
mod plan;
mod problem;
#[cfg(test)]
mod tests;

pub use cut::cut;
pub use plan::{Plan, PlannedLaunch, Request};
pub use problem::Problem;
