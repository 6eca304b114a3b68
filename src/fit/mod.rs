//! From timings to a kernel model. Knows nothing of files or CUDA.
//!
//! `cost_rule` turns records into masks, by their counts or their `durations`. `space` gives the
//! parameters their priors, `objective` says how far they miss the timings, each `last_start` and the
//! `timelines`, and `likelihood` how probable that is. `least_squares` finds an `optimum`, and
//! `posterior` draws the samples that a model holds.

mod baselines;
mod basis;
mod block_work;
mod calibration;
mod cost_rule;
mod crowding;
mod data;
mod diagnostics;
mod durations;
mod exit_queue;
mod extrapolation;
mod first_guess;
mod green_context;
mod kernel_model;
mod last_start;
pub mod least_squares;
mod likelihood;
#[cfg(test)]
mod made_up;
mod next_launch;
mod objective;
mod observation;
mod optimum;
mod parameter;
mod posterior;
mod probes;
mod question;
#[cfg(test)]
mod record_tests;
mod reduced_model;
mod slopes;
mod space;
#[cfg(test)]
mod tests;
mod timelines;
mod transfer;
mod warnings;

pub use basis::FittedTiming;
pub use cost_rule::cost;
pub use data::usual_cost;
pub use diagnostics::{CrossValidation, Diagnostics};
pub use durations::have_same_work;
pub use kernel_model::{FittedKernel, KernelModel};
pub use next_launch::NextLaunch;
pub use observation::{KernelTimings, Observation, Origin, Traffic};
pub use probes::calibration_launches;
pub use question::has_resources;
