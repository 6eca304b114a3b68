//! How fast resident blocks run.
//!
//! Three resources nest. A scheduler serves its oldest warps first. An SM then slows all of its
//! warps alike, as far as their joint demand needs, and the chip does the same to all SMs.

mod chip;
mod crowd;
mod earliest;
mod lane;
mod rivals;
mod setting;
mod sharing;
mod sm;

pub use crowd::Crowd;
pub use rivals::share_between;
pub use setting::Setting;
pub use sharing::{Demand, Demands, Sharing};
pub use sm::Arrival;
