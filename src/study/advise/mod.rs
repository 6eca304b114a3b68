//! Ways to make a launch faster, and what each would gain.

mod remedy;

pub use remedy::Remedy;
