//! What is launched: grids, kernels, and the cost of each block. Knows nothing of devices.

mod kernel;
mod launch;
mod mask;

pub use kernel::{Argument, Body, Check, Kernel, OwnKernel};
pub use launch::{Launch, Schedule, Stream};
pub use mask::{Arrangement, Mask, Pattern, Run};
