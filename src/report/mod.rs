//! Tables, figures, timelines and provenance. Knows nothing of how results were made.

mod escape;
mod table;

pub use table::{Cell, Table};
