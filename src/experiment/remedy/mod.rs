//! Changes to a launch that leave its live work the same.

mod combination;
mod join;
mod launches;
mod step;

pub use combination::Remedy;
pub use join::{Join, JoinTime};
pub use launches::{Freedom, Permutation, Pieces};
pub use step::{Loop, MOST_PIECES, RECORDED_SKIPS, Step};
