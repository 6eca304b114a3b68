//! A scenario's calibrated kernels, simulated on masks other than its own.

use super::miniature::Miniature;
use super::sparsity::with_pct;
use super::trials::{self, OF_EVERY_SAMPLE};
use crate::base::{BlockShape, Context, LaunchConfig, Result, Time, mask_seed};
use crate::experiment::CaseOutcome;
use crate::experiment::{Breakdown, equal_blocks};
use crate::experiment::{Case, Freedom, Remedy};
use crate::fit::{KernelModel, NextLaunch};
use crate::sim::{BlockModel, Forecast, Simulation};
use crate::workload::{Kernel, Launch};

pub struct WhatIf<'a> {
    pub case: &'a Case,
    /// The case's launches as compiled, each with its model.
    launches: Vec<(Launch, BlockModel)>,
    /// The launch to time next, if it is the case's only kernel and was fitted.
    pub next_launch: Option<NextLaunch>,
    compaction: BlockModel,
    /// Where the launch is large: what all but its breakdown is simulated on.
    miniature: Option<Miniature>,
    seed: u64,
    context: &'a Context,
}

impl<'a> WhatIf<'a> {
    /// `None` for a grid that is cut into several launches.
    pub fn new<'k>(
        case: &'a Case,
        kernels: impl Iterator<Item = (BlockShape, &'k KernelModel)>,
        is_shrunk: bool,
        seed: u64,
        context: &'a Context,
    ) -> Result<Option<Self>> {
        let compiled = |(launch, (block, kernel)): (&Launch, (BlockShape, &KernelModel))| {
            Ok((Launch { block, ..launch.clone() }, kernel.for_launch(launch, &case.device)?))
        };
        let kernels: Vec<_> = kernels.collect();
        let next_launch = kernels[0].1.diagnostics().first().map(|fit| fit.next_launch);
        let next_launch = next_launch.filter(|_| kernels.len() == 1);
        let launches: Vec<_> =
            case.launches.iter().zip(kernels).map(compiled).collect::<Result<_>>()?;
        let miniature = is_shrunk.then(|| Miniature::of(case)).flatten();
        let compaction = BlockModel::compaction(&case.device);
        Ok(case.cut.is_none().then_some(Self {
            case,
            launches,
            next_launch,
            compaction,
            miniature,
            seed,
            context,
        }))
    }

    pub fn blocks(&self) -> u64 {
        self.case.blocks()
    }

    /// Splits `total`, the time of the launches as they are.
    pub fn breakdown(&self, total: Time) -> Result<Breakdown> {
        let launches = self.launches.iter().map(|(launch, model)| (launch, model));
        Breakdown::of(&self.scene(launches.collect()), total)
    }

    /// What the work adds to a wave of empty blocks, under the fastest posterior sample. Launches
    /// may overlap, so only the longest counts.
    pub fn lower_bound(&self) -> Result<Time> {
        let (seed, device, mut bound) = (mask_seed(self.seed, 0), &self.case.device, Time::ZERO);
        for (launch, model) in &self.launches {
            let config = LaunchConfig { cluster: 1, ..launch.config };
            let wave = device.wave(device.occupancy(&launch.block).blocks_per_sm, config);
            let cost = launch.tally(seed).work / wave as f64;
            let times =
                |waves, cost| self.by_sample(equal_blocks(launch, waves * wave, cost, seed), model);
            let (empty, mut least) = (times(1, cost * 1e-6)?, Time::LIMIT);
            // One wave waits for its slowest block, and several pay for more blocks.
            for waves in [1, 4] {
                let added = times(waves, cost)?
                    .into_iter()
                    .zip(&empty)
                    .map(|(full, empty)| full.saturating_sub(*empty));
                least = added.fold(least, |least, time| least.min(time.scaled(1.0 / waves as f64)));
            }
            bound = bound.max(least);
        }
        Ok(bound)
    }

    /// The runtime under `remedy` if `pct` per cent of each grid skipped.
    pub fn time_at(&self, pct: f64, remedy: Remedy) -> Result<Time> {
        let skipping = self.launches.iter().map(|(launch, model)| {
            (Launch { mask: with_pct(launch, pct), ..launch.clone() }, model)
        });
        self.time(&skipping.collect::<Vec<_>>(), remedy)
    }

    /// Its launch and that launch's model, if it has just one.
    pub fn only(&self) -> Option<&(Launch, BlockModel)> {
        self.launches.first().filter(|_| self.launches.len() == 1)
    }

    /// The runtime under `remedy`, from a few trials.
    pub fn forecast_with(&self, remedy: Remedy, freedom: Freedom) -> Result<Forecast> {
        let is_fitted = self.launches.iter().any(|(_, model)| model.samples.len() > 1);
        let trials =
            trials::to_choose(self.simulated_blocks(), is_fitted, self.miniature.is_some());
        self.forecast(&self.own_launches(), remedy, freedom, Some(trials))
    }

    /// Gives `outcome`, which is of one trial under `remedy`, the trials and the interval of the miniature.
    pub fn spread(&self, remedy: Remedy, outcome: &mut CaseOutcome) -> Result<()> {
        let both =
            |scene: Simulation<'_>| Ok((scene.estimate()?, scene.forecast(Some(OF_EVERY_SAMPLE))?));
        let (estimate, forecast) =
            self.simulated(&self.own_launches(), remedy, self.case.freedom, both)?;
        let scale = outcome.predicted_us.ratio(estimate);
        [outcome.low_us, outcome.predicted_us, outcome.high_us] =
            [forecast.low, forecast.median, forecast.high].map(|time| time.scaled(scale));
        outcome.trials_us = forecast.trials.iter().map(|time| time.scaled(scale)).collect();
        Ok(())
    }

    /// The runtime of `launch` under each of its model's posterior samples.
    pub fn by_sample(&self, launch: Launch, model: &BlockModel) -> Result<Vec<Time>> {
        let trials = Some(model.samples.len() as u32);
        Ok(self.forecast(&[(launch, model)], Remedy::AS_IS, self.case.freedom, trials)?.trials)
    }

    fn own_launches(&self) -> Vec<(Launch, &BlockModel)> {
        self.launches.iter().map(|(launch, model)| (launch.clone(), model)).collect()
    }

    fn simulated_blocks(&self) -> u64 {
        (self.blocks() as f64 / self.miniature.as_ref().map_or(1.0, |it| it.weight)).ceil() as u64
    }

    fn scene<'s>(&'s self, launches: Vec<(&'s Launch, &'s BlockModel)>) -> Simulation<'s> {
        self.case.simulation(launches, self.seed, self.context)
    }

    fn time(&self, launches: &[(Launch, &BlockModel)], remedy: Remedy) -> Result<Time> {
        Ok(self.forecast(launches, remedy, self.case.freedom, None)?.median)
    }

    fn forecast(
        &self,
        launches: &[(Launch, &BlockModel)],
        remedy: Remedy,
        freedom: Freedom,
        trials: Option<u32>,
    ) -> Result<Forecast> {
        let trials = trials.unwrap_or_else(|| trials::to_search(self.simulated_blocks()));
        let mut forecast =
            self.simulated(launches, remedy, freedom, |scene| scene.as_described(Some(trials)))?;
        if let Some(join) = self.case.join_time(remedy) {
            let Forecast { low, median, high, trials, .. } = &mut forecast;
            join.add_to([low, median, high], trials);
        }
        Ok(forecast)
    }

    fn simulated<T>(
        &self,
        launches: &[(Launch, &BlockModel)],
        remedy: Remedy,
        freedom: Freedom,
        ask: impl FnOnce(Simulation<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut changed = Vec::new();
        for (launch, model) in launches {
            for launch in remedy.apply(launch, &self.case.device, freedom)? {
                let launch = match &self.miniature {
                    Some(miniature) => miniature.launch(&launch),
                    None => launch,
                };
                let is_compaction = matches!(launch.kernel, Kernel::Compaction { .. });
                changed.push((launch, if is_compaction { &self.compaction } else { *model }));
            }
        }
        let scene = self.scene(changed.iter().map(|(launch, model)| (launch, *model)).collect());
        ask(match &self.miniature {
            Some(Miniature { device, weight }) => {
                Simulation { device, sm_weight: *weight, ..scene }
            }
            None => scene,
        })
    }
}
