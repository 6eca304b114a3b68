//! Predicts and measures what early-exiting thread blocks cost on a GPU.

#![deny(unsafe_code)]

mod cli;
mod device;
mod error;
mod fit;
#[allow(unsafe_code)]
mod gpu;
mod input;
mod outcome;
mod random;
mod record;
mod report;
mod shape;
mod sim;
mod stats;
mod store;
mod study;
mod units;
mod workload;

#[doc(hidden)]
pub use cli::main as run_command_line;
pub use error::{Error, ErrorKind, Result};
pub use shape::{BlockShape, Dim3};
pub use units::{Bytes, Time};
