//! Further trials for the speed-up over many launches.
//!
//! A forecast stops once its median is settled. Where a launch's time jumps between two values, that
//! is long before its mean is.

use super::what_if::WhatIf;
use crate::base::stats::{deviation, paired_trials, ratio_of_means};
use crate::base::{Result, Time};
use crate::experiment::{CaseOutcome, Remedy, Scenario};

/// A ratio is settled at this standard error.
const SETTLED: f64 = 0.007;
const MOST_TRIALS: u64 = 64;
const BLOCKS_IN_ALL_TRIALS: u64 = 600_000;

/// The first of `cases` is the launch as it is.
pub fn settle(what_if: &WhatIf, cases: &[CaseOutcome], scenario: &mut Scenario) -> Result<()> {
    // A power of two takes every posterior sample equally often.
    let trials = 1 << (BLOCKS_IN_ALL_TRIALS / what_if.blocks()).clamp(1, MOST_TRIALS).ilog2();
    let before = &cases[0].trials_us;
    let mut as_is = None;
    for choice in &mut scenario.choices {
        let own = cases.iter().find(|case| case.remedy == Some(choice.remedy()));
        let (Some(remedy), Some(own)) = (choice.change.remedy(), own) else { continue };
        let after = &own.trials_us;
        if before.len().min(after.len()) as u64 >= trials || is_settled(before, after) {
            continue;
        }
        let as_is = match &mut as_is {
            Some(known) => known,
            none => none.insert(what_if.trials_with(Remedy::AS_IS, trials)?),
        };
        choice.speedup.mean = ratio_of_means(as_is, &what_if.trials_with(remedy, trials)?);
    }
    Ok(())
}

fn is_settled(before: &[Time], after: &[Time]) -> bool {
    let logs: Vec<_> = paired_trials(before, after).map(|(a, b)| libm::log(a.ratio(b))).collect();
    deviation(logs.iter().copied()) <= SETTLED * (before.len().min(after.len()) as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_two_launches_do_not_share_unsettles_their_ratio() {
        let before = [100.0, 130.0, 100.0, 130.0].map(Time::from_us);
        assert!(is_settled(&before, &before.map(|time| time.scaled(0.8))));
        assert!(!is_settled(&before, &[Time::from_us(80.0); 4]));
    }
}
