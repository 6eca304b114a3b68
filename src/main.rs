//! The `blocksim` command.

fn main() -> std::process::ExitCode {
    blocksim::run_command_line()
}
