//! `blocksim measure`.

use super::console::Console;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args, _console: &Console) -> Result<()> {
    Err(Error::bad_input("`measure` is not built yet"))
}
