//! What is launched: grids, kernels, and the cost of each block. Knows nothing of devices.

mod bodies;
mod builder;
mod cost_grid;
mod costs;
mod kernel;
mod launch;
mod limits;
mod mask;
mod pattern;
pub mod program;
mod record;
mod run;
mod sample;
mod scatter;
mod sharing;
mod tiling;
mod timeline;

#[cfg(test)]
pub use bodies::BODIES;
pub use bodies::{Memory, built_in_body};
pub use builder::check_cost;
pub use cost_grid::{CostGrid, pieces_of};
pub use costs::Costs;
pub use kernel::{Argument, Body, Check, Header, Kernel, OwnKernel, TRACE_HEADER_NAME};
pub use launch::{Fingerprint, Launch, Schedule, Stream, Timer};
pub use limits::MAX_BLOCKS;
pub use mask::{Arrangement, Mask};
pub use pattern::Pattern;
pub use record::{EXIT_NS, MOST_RECORDED_BLOCKS, Quantity, Record};
pub use run::{LARGEST_COST, Run, Tally, each_block, median_cost, runs_of, within};
pub use sample::{sampled, working_blocks};
pub use sharing::{Sharing, check_sharing};
pub use tiling::{BlockCosts, Tiling};
pub use timeline::{BlockSpan, Timeline};
