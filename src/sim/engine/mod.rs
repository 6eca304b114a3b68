//! One trial, event by event.
//!
//! Time is whole picoseconds. Events at one instant go in this order: work ends (by launch, then
//! SM), timers expire (in the order set), a freed slot is reported, a fast-forward ends, a launch
//! leaves its stream. Nothing is allocated for a block, and memory follows the resident blocks.

mod blocks;
mod dependents;
mod event_loop;
mod fast_forward;
mod observer;
mod phase;
mod placement;
mod placing;
mod repeats;
mod replay;
mod skip_flow;
mod skip_runs;
mod state;
mod timers;
mod trial;
mod wave_skipping;

pub use event_loop::{play, trace};
pub use placement::Placement;
pub use trial::{Times, Trial, TrialOptions};
