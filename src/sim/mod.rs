//! The discrete-event model of SMs dispatching blocks. Knows nothing of files or CUDA.

mod forecast;
mod refill;

pub use forecast::{Bound, Forecast, LaunchForecast};
pub use refill::Refill;
