//! Recording a program or a call: its launches with their times, and what the blocks of some did.

mod call;
mod launches;
mod pairing;
mod probe;
mod program;
mod sample;
#[cfg(test)]
mod tests;

pub use call::{CallOptions, record_call};
pub use program::{RecordOptions, record};
