//! When a block is dispatched, and where it goes.

mod first_wave;
mod hands;
mod layout;
mod most_room;
mod reports;
mod rooms;
mod streams;
mod supply;

pub use first_wave::deal_in_turns;
pub use hands::Hands;
pub use layout::Layout;
pub use most_room::most_room;
pub use reports::Reports;
pub use rooms::{Footprint, Rooms};
pub use streams::{Order, Streams, Wait};
pub use supply::Supply;
