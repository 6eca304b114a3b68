//! The discrete-event model of SMs dispatching blocks. Knows nothing of files or CUDA.
//!
//! `dispatch` decides when a block starts and where, `speed` how fast it then runs, and `engine`
//! plays one trial. A [`Simulation`] runs many trials and sums them up as a [`Forecast`].

mod dispatch;
mod engine;
mod forecast;
mod interval;
mod model;
mod params;
mod played;
mod policy;
mod prepared;
mod simulation;
mod speed;
mod steady_waves;
mod stopping;
#[cfg(test)]
mod tests;
mod ticks;

pub use engine::{Placement, Times};
pub use forecast::{Bound, Forecast, LaunchForecast};
pub use model::BlockModel;
pub use params::{BlockProfile, KernelParams, Work, launch_floor_us};
pub use played::PlayedScenes;
pub use policy::Refill;
pub use prepared::PreparedScene;
pub use simulation::{MOST_TRIALS, SKIP_EFFORT, Simulation};
pub use speed::SteadySpeed;
pub use speed::{Demand, Demands, SpeedTables, storing};
