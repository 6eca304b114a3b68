//! What the advice cannot be sure of: a ranking that the timings leave open, and a loop's registers.

use super::what_if::WhatIf;
use crate::base::stats::{correlation, deviation, median};
use crate::base::{Result, Time};
use crate::experiment::{CaseOutcome, Freedom, Remedy, Scenario};
use crate::fit::usual_cost;
use crate::workload::{Costs, Kernel, Launch, Mask, Pattern};

/// The posterior samples disagree if, in one of so many, the best choice loses this share.
const ONE_IN: usize = 4;
const REGRET: f64 = 0.08;
/// A timing settles that if its own time varies this much between them, and goes with the speed-up.
const TELLING_SPREAD: f64 = 0.02;
const TELLING_CORRELATION: f64 = 0.6;

/// Where the user has not said, a loop may take so many more registers, and loses at least this.
const LOOP_REGISTERS: u32 = 8;
const LEAST_LOOP_LOSS: f64 = 1.03;

pub const LOOP_ASSUMPTION: &str = "Persistent blocks are taken to keep their registers. The low end \
    of their speed-up allows for eight more; give `loop_registers` under [advice] once you know.";

/// Lowers the low end of each persistent choice. Says whether there was anything to allow for.
pub fn allow_for_loop(what_if: &WhatIf, scenario: &mut Scenario) -> Result<bool> {
    let freedom = what_if.case.freedom;
    // The built-in bodies compile to the same registers with a loop and without.
    let is_unknown = |launch: &&Launch| !matches!(launch.kernel, Kernel::Body(_));
    let launch = what_if.only().map(|(launch, _)| launch).filter(is_unknown);
    let Some(mut block) = launch.filter(|_| freedom.loop_registers.is_none()).map(|it| it.block)
    else {
        return Ok(false);
    };
    let resident = |block: &_| what_if.case.device.arch.resident_blocks(block);
    let before = resident(&block);
    block.registers += LOOP_REGISTERS;
    let heavier = Freedom { loop_registers: Some(block.registers), ..freedom };
    for choice in &mut scenario.choices {
        let Some(remedy) = choice.change.remedy().filter(|it| it.is_persistent()) else { continue };
        let loss = match (1..before).contains(&resident(&block)) {
            true => what_if
                .forecast_with(remedy, heavier)?
                .median
                .ratio(what_if.forecast_with(remedy, freedom)?.median),
            false => 1.0,
        };
        choice.speedup.low /= loss.max(LEAST_LOOP_LOSS);
    }
    Ok(true)
}

/// If the timings cannot settle the ranking of `cases`, of which the first is the launch as it is:
/// the launch to time, in words.
pub fn time_next(what_if: &WhatIf, cases: &[CaseOutcome]) -> Result<Option<String>> {
    let (Some((launch, model)), Some(next)) = (what_if.only(), what_if.next_launch) else {
        return Ok(None);
    };
    let samples = model.samples.len();
    let by_sample = |case: &CaseOutcome| {
        // A forecast leaves out the later samples only where the first ones agree.
        let own = |sample| match sample < case.trials_us.len() {
            true => median(case.trials_us.iter().skip(sample).step_by(samples).copied()),
            false => case.predicted_us,
        };
        logs(&(0..samples).map(own).collect::<Vec<_>>())
    };
    let times: Vec<_> = cases.iter().map(by_sample).collect();
    let best = (0..cases.len()).min_by_key(|&case| cases[case].predicted_us).unwrap_or(0);
    let speedup: Vec<_> = times[0].iter().zip(&times[best]).map(|(a, b)| a - b).collect();
    let expected = libm::log(cases[0].predicted_us.ratio(cases[best].predicted_us));
    let dissents = |sample: &usize| {
        let fastest = times.iter().map(|case| case[*sample]).fold(f64::INFINITY, f64::min);
        times[best][*sample] - fastest > REGRET || expected - speedup[*sample] > REGRET
    };
    if !next.is_basic && (0..speedup.len()).filter(dissents).count() * ONE_IN < samples {
        return Ok(None);
    }

    let cost = usual_cost(launch, 0).unwrap_or(1.0);
    let working = Mask { costs: Costs::Ramp { first: cost, last: cost }, ..Mask::default() };
    let mut alone =
        Launch { grid: 1.into(), sharing: None, mask: working.clone(), ..launch.clone() };
    alone.config.cluster = 1;
    let skipping = Launch { mask: Mask::of(Pattern::Tail { pct: 100.0 }), ..launch.clone() };
    let candidates = [
        ("this grid with every block skipping".to_owned(), skipping),
        (
            format!("this grid with every block at a cost of {cost}"),
            Launch { mask: working, ..launch.clone() },
        ),
        (format!("one block of cost {cost}"), alone),
    ];
    let fallback = match cases[best].remedy.as_deref() {
        Some(remedy) if !next.is_basic && remedy != Remedy::AS_IS.name() => {
            format!("the launch with {remedy}")
        }
        _ => next.to_string(),
    };
    let mut chosen = (TELLING_CORRELATION, fallback);
    for (words, candidate) in candidates {
        let correlation = telling(&logs(&what_if.by_sample(candidate, model)?), &speedup);
        if correlation > chosen.0 {
            chosen = (correlation, words);
        }
    }
    Ok(Some(chosen.1))
}

fn logs(times: &[Time]) -> Vec<f64> {
    times.iter().map(|time| libm::log(time.as_ps().max(1) as f64)).collect()
}

/// The strength of their correlation, or zero if either varies too little to tell.
fn telling(one: &[f64], other: &[f64]) -> f64 {
    let varies = |values: &[f64]| deviation(values.iter().copied()) > TELLING_SPREAD;
    if varies(one) && varies(other) { correlation(one, other).abs() } else { 0.0 }
}
