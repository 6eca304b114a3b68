//! The discrete-event model of SMs dispatching blocks. Knows nothing of files or CUDA.
//!
//! `dispatch` decides when a block starts and where, `speed` how fast it then runs, and `engine`
//! plays one trial. A [`Scene`] runs many trials and sums them up as a [`Forecast`].

mod dispatch;
mod engine;
mod forecast;
mod interval;
mod model;
mod plan;
mod refill;
mod scene;
mod speed;
#[cfg(test)]
mod tests;

pub use forecast::{Bound, Forecast, LaunchForecast};
pub use model::{Behaviour, KernelModel, Work};
pub use plan::Plan;
pub use refill::Refill;
pub use scene::{MOST_TRIALS, Scene};
pub use speed::{Demand, Demands, Sharing};

/// An instant or a duration in picoseconds: `Time`, unwrapped for the event loop.
type Ticks = u64;
/// The time of an event that will not happen.
const NEVER: Ticks = Ticks::MAX;
/// Names a resident block.
type SlotId = u32;
