//! Simulates a half-skipped grid without blocksim, and prints the mean runtime in microseconds.

mod actor;
mod heap;
mod workload;

use std::process::ExitCode;

use workload::Workload;

const USAGE: &str = "usage: blocksim-peers heap|nexosim SLOTS BLOCKS WORK_NS SKIP_NS TRIALS";

fn mean_runtime_us(arguments: &[String]) -> Option<f64> {
    let (peer, numbers) = arguments.split_first()?;
    let runtime_ns = match peer.as_str() {
        "heap" => heap::runtime_ns,
        "nexosim" => actor::runtime_ns,
        _ => return None,
    };
    let numbers: Option<Vec<u64>> =
        numbers.iter().map(|number| number.parse().ok().filter(|&number| number > 0)).collect();
    let [slots, blocks, work_ns, skip_ns, trials] = numbers?.try_into().ok()?;
    let workload = Workload { slots, blocks, work_ns, skip_ns };
    let total_ns: u64 = (0..trials).map(|trial| runtime_ns(workload, trial)).sum();
    Some(total_ns as f64 / trials as f64 / 1e3)
}

fn main() -> ExitCode {
    let Some(runtime_us) = mean_runtime_us(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    println!("{runtime_us}");
    ExitCode::SUCCESS
}
