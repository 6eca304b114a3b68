//! A scenario's calibrated kernels, simulated on masks other than its own.

use super::miniature::Miniature;
use super::sparsity::with_pct;
use super::trials::{self, OF_EVERY_SAMPLE};
use crate::base::{BlockShape, Context, LaunchConfig, Result, Time, mask_seed};
use crate::experiment::CaseOutcome;
use crate::experiment::{Breakdown, equal_blocks};
use crate::experiment::{Case, Freedom, Remedy, Step};
use crate::fit::{KernelModel, NextLaunch};
use crate::sim::{BlockModel, Forecast, Simulation};
use crate::workload::{Kernel, Launch};

/// Launches under a remedy, each with its model. They are shrunk where there is a miniature.
type Changed<'a> = Vec<(Launch, &'a BlockModel)>;

pub struct WhatIf<'a> {
    pub case: &'a Case,
    /// The case's launches as compiled, each with its model.
    launches: Vec<(Launch, BlockModel)>,
    /// The launch to time next, if it is the case's only kernel and was fitted.
    pub next_launch: Option<NextLaunch>,
    compaction: BlockModel,
    /// Where the launch is large: itself shrunk, and what all but its breakdown is simulated on.
    miniature: Option<(Launch, Miniature)>,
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
        let miniature = miniature.map(|it| (it.launch(&launches[0].0), it));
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
        Breakdown::of(&self.case.simulation(launches.collect(), self.seed, self.context), total)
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
        let changed = self.changed(skipping, remedy, self.case.freedom)?;
        Ok(self.forecast(&changed, remedy, trials::to_search(self.simulated_blocks()))?.median)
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
        self.forecast(&self.own_changed(remedy, freedom)?, remedy, trials)
    }

    /// Gives `outcome`, which is of one trial under `remedy`, the trials and the interval of the miniature.
    pub fn spread(&self, remedy: Remedy, outcome: &mut CaseOutcome) -> Result<()> {
        let changed = self.own_changed(remedy, self.case.freedom)?;
        let scene = self.scene(&changed);
        let scale = outcome.predicted_us.ratio(scene.estimate()?);
        let forecast = scene.forecast(Some(OF_EVERY_SAMPLE))?;
        [outcome.low_us, outcome.predicted_us, outcome.high_us] =
            [forecast.low, forecast.median, forecast.high].map(|time| time.scaled(scale));
        outcome.trials_us = forecast.trials.iter().map(|time| time.scaled(scale)).collect();
        Ok(())
    }

    /// The runtime of `launch` under each of its model's posterior samples.
    pub fn by_sample(&self, launch: Launch, model: &BlockModel) -> Result<Vec<Time>> {
        let changed = self.changed([(launch, model)], Remedy::AS_IS, self.case.freedom)?;
        Ok(self.forecast(&changed, Remedy::AS_IS, model.samples.len() as u32)?.trials)
    }

    fn simulated_blocks(&self) -> u64 {
        (self.blocks() as f64 / self.miniature.as_ref().map_or(1.0, |it| it.1.weight)).ceil() as u64
    }

    fn own_changed(&self, remedy: Remedy, freedom: Freedom) -> Result<Changed<'_>> {
        match &self.miniature {
            // Persistent blocks take the same items, so those need no shrinking again.
            Some((shrunk, _)) if remedy.steps().all(|it| matches!(it, Step::Persistent(..))) => {
                let launches = remedy.apply(shrunk, &self.case.device, freedom)?;
                Ok(launches.into_iter().map(|launch| (launch, &self.launches[0].1)).collect())
            }
            _ => {
                self.changed(self.launches.iter().map(|it| (it.0.clone(), &it.1)), remedy, freedom)
            }
        }
    }

    fn changed<'s>(
        &'s self,
        launches: impl IntoIterator<Item = (Launch, &'s BlockModel)>,
        remedy: Remedy,
        freedom: Freedom,
    ) -> Result<Changed<'s>> {
        let mut changed = Vec::new();
        for (launch, model) in launches {
            for launch in remedy.apply(&launch, &self.case.device, freedom)? {
                let launch = match &self.miniature {
                    Some((_, miniature)) => miniature.launch(&launch),
                    None => launch,
                };
                let is_compaction = matches!(launch.kernel, Kernel::Compaction { .. });
                changed.push((launch, if is_compaction { &self.compaction } else { model }));
            }
        }
        Ok(changed)
    }

    fn scene<'s>(&'s self, changed: &'s Changed<'_>) -> Simulation<'s> {
        let launches = changed.iter().map(|(launch, model)| (launch, *model)).collect();
        let scene = self.case.simulation(launches, self.seed, self.context);
        match &self.miniature {
            Some((_, Miniature { device, weight })) => {
                Simulation { device, sm_weight: *weight, ..scene }
            }
            None => scene,
        }
    }

    /// With the join of `remedy`, which has made `changed`.
    fn forecast(&self, changed: &Changed<'_>, remedy: Remedy, trials: u32) -> Result<Forecast> {
        let mut forecast = self.scene(changed).as_described(Some(trials))?;
        if let Some(join) = self.case.join_time(remedy) {
            let Forecast { low, median, high, trials, .. } = &mut forecast;
            join.add_to([low, median, high], trials);
        }
        Ok(forecast)
    }
}
