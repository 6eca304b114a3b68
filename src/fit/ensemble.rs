//! Fits each guess to the timings, and draws equally likely accounts of the kernel from the fits.

use rand::RngExt;
use rayon::prelude::*;

use super::Hints;
use super::evidence::{Evidence, Row};
use super::guess::{Guess, Resource};
use super::least_squares::{Prior, Solution, solve};
use super::miniature::Miniature;
use crate::error::Result;
use crate::random::{child_seed, generator};
use crate::sim::{Behaviour, Plan};
use crate::units::Time;

/// Accounts in a model. A power of two, since trials come in powers of two.
const ACCOUNTS: usize = 8;
/// Misses of neighbouring timings go together, so this many count as one independent reading.
const ROWS_IN_A_READING: f64 = 6.0;
/// Misses beyond this many tolerances count for less.
const OUTLIER: f64 = 2.0;
/// A guess whose log evidence falls this far behind the best one's is dropped.
const HOPELESS: f64 = 8.0;

pub struct Ensemble {
    pub behaviours: Vec<Behaviour>,
    /// The most probable account, and the chance that the kernel leans on each resource.
    pub best: Behaviour,
    pub chances: [(Resource, f64); 3],
}

/// The working rows in miniature.
struct Surrogate<'a> {
    evidence: &'a Evidence<'a>,
    plans: Vec<(Plan<'a>, f64)>,
}

impl Surrogate<'_> {
    /// The logarithm of the simulated over the measured time, for each row.
    fn misses(&self, behaviour: &Behaviour) -> Vec<f64> {
        let floor = Time::from_us(self.evidence.device.timing.launch_floor_us.value);
        let miss = |(row, (plan, stretch)): (&Row<'_>, &(Plan<'_>, f64))| {
            let time = plan.runtime(behaviour, 0).unwrap_or(Time::LIMIT);
            row.miss(time + time.saturating_sub(floor).scaled(stretch - 1.0))
        };
        self.evidence.working.iter().zip(&self.plans).map(miss).collect()
    }

    /// What the full-size simulation adds to each of those misses.
    fn corrections(&self, behaviour: &Behaviour) -> Result<Vec<f64>> {
        let rows = self.evidence.working.iter().zip(self.misses(behaviour));
        rows.map(|(row, miss)| Ok(row.miss(row.simulate(behaviour)?) - miss)).collect()
    }

    fn solve(
        &self,
        guess: &Guess<'_>,
        priors: &[Prior],
        start: &[f64],
        corrections: &[f64],
    ) -> Solution {
        solve(priors, start, |values| {
            let misses = self.misses(&guess.behaviour(values));
            let rows = self.evidence.working.iter().zip(misses).zip(corrections);
            rows.map(|((row, miss), correction)| forgiving((miss + correction) / row.tolerance()))
                .collect()
        })
    }

    /// Fits again from `values`, corrected to full size there.
    fn refine(&self, guess: &Guess<'_>, priors: &[Prior], values: &[f64]) -> Result<Solution> {
        Ok(self.solve(guess, priors, values, &self.corrections(&guess.behaviour(values))?))
    }
}

pub fn fit(evidence: &Evidence<'_>, skipping: &Behaviour, hints: Hints) -> Result<Ensemble> {
    let rows = &evidence.working;
    let miniatures: Vec<_> =
        rows.iter().map(|row| Miniature::of(row, evidence.device, evidence.seed)).collect();
    let plans = miniatures.iter().map(|miniature| Ok((miniature.plan()?, miniature.stretch)));
    let surrogate = Surrogate { evidence, plans: plans.collect::<Result<_>>()? };

    let uncorrected = vec![0.0; rows.len()];
    let guesses = Guess::all(evidence, skipping, hints);
    let fits: Vec<_> = guesses
        .par_iter()
        .map(|guess| (guess, surrogate.solve(guess, &guess.priors, &guess.start, &uncorrected)))
        .collect();
    let scores = log_chances(&fits, rows.len());
    let hopeful: Vec<_> =
        fits.into_iter().zip(scores).filter(|(_, score)| *score > -HOPELESS).collect();
    let refined = |((guess, rough), _): ((&'_ Guess<'_>, Solution), f64)| {
        surrogate.refine(guess, &guess.priors, &rough.values)
    };
    let solutions = hopeful.clone().into_par_iter().map(refined).collect::<Result<Vec<_>>>()?;
    let mut fits: Vec<_> = hopeful.into_iter().map(|fit| fit.0.0).zip(solutions).collect();

    let mut chances: Vec<_> = log_chances(&fits, rows.len()).into_iter().map(libm::exp).collect();
    let total: f64 = chances.iter().sum();
    chances.iter_mut().for_each(|chance| *chance /= total);
    let best = (0..fits.len()).max_by(|&a, &b| chances[a].total_cmp(&chances[b])).unwrap_or(0);
    let corrected =
        |fit: &(&Guess<'_>, Solution)| surrogate.corrections(&fit.0.behaviour(&fit.1.values));
    let corrections = fits.par_iter().map(corrected).collect::<Result<Vec<_>>>()?;

    // Each account takes its guess by the chances, and fits with its priors' means drawn anew:
    // what the timings settle stays put, and the rest varies as much as it is unknown.
    let account = |index: usize| {
        let rank = (index.reverse_bits() >> (usize::BITS - ACCOUNTS.ilog2())) as f64;
        let mut left = (rank + 0.5) / ACCOUNTS as f64;
        let drawn = chances.iter().position(|chance| {
            left -= chance;
            left < 0.0
        });
        let drawn = drawn.unwrap_or(best);
        let (guess, solution) = &fits[drawn];
        let priors = redrawn(&guess.priors, evidence.seed, index);
        guess.behaviour(
            &surrogate.solve(guess, &priors, &solution.values, &corrections[drawn]).values,
        )
    };
    let behaviours = (0..ACCOUNTS).into_par_iter().map(account).collect();
    let chance = |resource| {
        let leaning =
            fits.iter().zip(&chances).filter(|(fit, _)| fit.0.resources.contains(&resource));
        (resource, leaning.map(|(_, chance)| chance).sum())
    };
    let chances = [Resource::Scheduler, Resource::Sm, Resource::Chip].map(chance);
    let (guess, solution) = fits.swap_remove(best);
    Ok(Ensemble { behaviours, best: guess.behaviour(&solution.values), chances })
}

/// A miss whose square grows only linearly when it is large (the pseudo-Huber loss), so that one
/// unlucky or mistyped timing cannot drag the fit.
fn forgiving(miss: f64) -> f64 {
    miss * (2.0 / (1.0 + libm::hypot(1.0, miss / OUTLIER))).sqrt()
}

/// Each fit's log probability, less the best one's.
fn log_chances(fits: &[(&Guess<'_>, Solution)], rows: usize) -> Vec<f64> {
    // Where even the best fit misses, the tolerances were too tight for this kernel.
    let least = fits.iter().map(|fit| fit.1.misfit).fold(f64::INFINITY, f64::min);
    let variance = (least / rows as f64).max(1.0) * (rows as f64 / ROWS_IN_A_READING).max(1.0);
    let score =
        |(guess, fit): &(&Guess<'_>, Solution)| guess.log_prior() + fit.log_evidence(variance);
    let best = fits.iter().map(score).fold(f64::NEG_INFINITY, f64::max);
    fits.iter().map(|fit| score(fit) - best).collect()
}

/// Accounts come in pairs with opposite draws, so that a few of them are still centred.
fn redrawn(priors: &[Prior], seed: u64, account: usize) -> Vec<Prior> {
    let pairs = ACCOUNTS / 2;
    let mut random = generator(child_seed(seed, (account % pairs) as u64));
    let sign = if account < pairs { 1.0 } else { -1.0 };
    let mut draw = || sign * (random.random::<f64>() - 0.5) * 12f64.sqrt();
    priors
        .iter()
        .map(|&prior| Prior { mean: prior.mean + draw() * prior.deviation, ..prior })
        .collect()
}
