//! One case, simulated and laid beside its measurement.

use std::iter::zip;

use itertools::Itertools;

use super::baselines::Ends;
use super::kernels::{Calibrated, as_compiled};
use super::stored::StoredMeasurements;
use crate::base::{Context, Result, Time, mask_seed, stats};
use crate::experiment::{
    Card, Case, CaseOutcome, Experiment, LaunchOutcome, Measurement, Remedy, Share, kernel_name,
};
use crate::sim::{BlockModel, Forecast, Simulation};
use crate::workload::{Kernel, Launch, Pattern, Tally, Timeline};

/// A case with all that its prediction needs.
pub(super) struct CaseSimulation<'a> {
    experiment: &'a Experiment,
    stored: &'a StoredMeasurements,
    case: &'a Case,
    context: &'a Context,
    /// One for each written launch.
    kernels: Vec<&'a Calibrated>,
    models: Vec<BlockModel>,
    compaction: BlockModel,
    gpus: Vec<OneGpu<'a>>,
}

struct OneGpu<'a> {
    share: Share,
    /// The share's launches with the registers and shared memory that they really have.
    compiled: Vec<Launch>,
    measurement: Option<&'a Measurement>,
}

impl<'a> CaseSimulation<'a> {
    pub fn new(
        experiment: &'a Experiment,
        stored: &'a StoredMeasurements,
        case: &'a Case,
        kernels: Vec<&'a Calibrated>,
        context: &'a Context,
    ) -> Result<Self> {
        let one_gpu = |share: Share| {
            let measurement = stored.get(&case.device, &share.launches);
            let compiled = share.launches.iter().enumerate().map(|(position, launch)| {
                let block = match launch.kernel {
                    Kernel::Compaction { .. } => launch.block,
                    _ => kernels[share.origins[position]].block,
                };
                let real = measurement.and_then(|measurement| measurement.launches.get(position));
                Launch { block: as_compiled(block, real, &case.device), ..launch.clone() }
            });
            OneGpu { compiled: compiled.collect(), share, measurement }
        };
        let gpus = case.shares()?.into_iter().map(one_gpu).collect();
        let compaction = BlockModel::compaction(&case.device);
        let model = |(kernel, launch): (&&Calibrated, &Launch)| {
            kernel.model.check(launch).and_then(|()| kernel.model.for_launch(launch, &case.device))
        };
        let models = kernels.iter().zip(&case.launches).map(model).try_collect()?;
        Ok(Self { experiment, stored, case, context, kernels, models, compaction, gpus })
    }

    pub fn outcome(&self, ends: Option<Ends>) -> Result<CaseOutcome> {
        let (case, seed) = (self.case, self.experiment.seed);
        let forecasts = (self.gpus.iter())
            .map(|gpu| self.scene(gpu).forecast(case.trials.or(self.experiment.trials)))
            .collect::<Result<Vec<_>>>()?;
        let forecast = slowest(&forecasts);
        let measurement = self.measurement();
        let fitted = self.fitted_time();
        let tallies: Vec<Tally> =
            case.launches.iter().map(|launch| launch.tally(mask_seed(seed, 0))).collect();
        let work = tallies[0].work / tallies[0].blocks as f64;
        let block = self.kernels[0].block.in_clusters(case.launches[0].config.cluster);
        let occupancy = case.device.occupancy(&block);
        let written = self.gpus[0].compiled.iter().zip(&forecasts[0].launches);
        let names = |name: fn(&Launch) -> &str| case.launches.iter().map(name).unique().join(" + ");
        Ok(CaseOutcome {
            skip_pct: skip_pct(&case.launches, &tallies),
            predicted_us: forecast.median,
            low_us: forecast.low,
            high_us: forecast.high,
            measured_us: measurement.map(Measurement::median).or(fitted),
            calibration: fitted.is_some(),
            published: false,
            samples_us: measurement.map_or(Vec::new(), |taken| taken.samples_us.clone()),
            fresh_masks_us: measurement.map_or(Vec::new(), |taken| taken.fresh_masks_us.clone()),
            proportional_us: ends.map(|ends| ends.proportional(work)),
            interpolated_us: ends.map(|ends| ends.interpolated(work)),
            regression_us: None,
            same_time_us: self.time_on_fitted_card(),
            sweep: case.sweep.clone(),
            device: case.device.name.clone(),
            kernel: names(kernel_name),
            pattern: names(|launch| launch.mask.pattern.name()),
            threads: case.launches[0].block.threads.count(),
            blocks: case.blocks(),
            refill: case.refill,
            parts: case.cut.map_or(1, |cut| cut.launches),
            gpus: case.cut.map_or(1, |cut| cut.gpus),
            remedy: case.remedy.map(Remedy::name),
            blocks_per_sm: occupancy.blocks_per_sm,
            occupancy_pct: occupancy.occupancy_pct,
            waves: written
                .filter(|(launch, _)| !matches!(launch.kernel, Kernel::Compaction { .. }))
                .map(|(_, forecast)| forecast.waves)
                .sum(),
            busy_pct: 100.0 * forecast.busy,
            bound: forecast.bound,
            launches: zip(&self.gpus, &forecasts).flat_map(|(gpu, it)| gpu.launches(it)).collect(),
            trials_us: forecast.trials,
        })
    }

    /// The blocks of the first GPU. `position` is the case's.
    pub fn timelines(&self, position: usize) -> Result<(usize, Vec<Timeline>)> {
        let measured =
            self.stored.trace.clone().filter(|_| self.experiment.trace == Some(position));
        let measured = measured.map(|blocks| Timeline::new(self.case.device.sms, blocks, true));
        let recorded = || match &self.gpus[0].compiled[..] {
            [launch] if self.case.recorded().is_some() => {
                let slots = self.case.device.occupancy(&launch.block).blocks_per_sm;
                launch.record.as_ref()?.timeline(launch.runs(0), self.case.device.sms, slots)
            }
            _ => None,
        };
        let measured = measured.or_else(recorded);
        let simulated = self.scene(&self.gpus[0]).timeline()?;
        Ok((position, [simulated].into_iter().chain(measured).collect()))
    }

    pub fn card(&self) -> Option<&'a Card> {
        self.measurement().map(|measurement| &measurement.card)
    }

    fn scene<'s>(&'s self, gpu: &'s OneGpu<'_>) -> Simulation<'s> {
        let with_model = |(launch, &origin): (&'s Launch, &usize)| match launch.kernel {
            Kernel::Compaction { .. } => (launch, &self.compaction),
            _ => (launch, &self.models[origin]),
        };
        let launches = gpu.compiled.iter().zip(&gpu.share.origins).map(with_model).collect();
        self.case.simulation(launches, self.experiment.seed, self.context)
    }

    /// The slowest GPU's, if every GPU's share was measured.
    fn measurement(&self) -> Option<&'a Measurement> {
        let all: Option<Vec<_>> = self.gpus.iter().map(|gpu| gpu.measurement).collect();
        all?.into_iter().max_by_key(|measurement| measurement.median())
    }

    fn time_on_fitted_card(&self) -> Option<Time> {
        let card = self.case.fitted_on.as_ref()?;
        let time = |gpu: &OneGpu<'_>| Some(self.stored.get(card, &gpu.share.launches)?.median());
        self.gpus.iter().map(time).collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// The case's time, if it is one of those that its model was fitted to. A remedy or a cut can
    /// come to such a launch too, so this looks at what is really launched.
    fn fitted_time(&self) -> Option<Time> {
        let times = self.gpus.iter().map(|gpu| match gpu.compiled.as_slice() {
            [launch] => self.kernels[gpu.share.origins[0]].model.time_of(launch),
            _ => None,
        });
        times.collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}

impl OneGpu<'_> {
    fn launches(&self, forecast: &Forecast) -> Vec<LaunchOutcome> {
        let outcomes = self.compiled.iter().zip(&forecast.launches).enumerate();
        let outcomes = outcomes.map(|(position, (launch, forecast))| {
            let measured = self.measurement.and_then(|taken| taken.launches.get(position));
            LaunchOutcome {
                name: launch.name.clone(),
                start_us: forecast.start,
                end_us: forecast.end,
                measured_start_us: measured.and_then(|measured| measured.start_us),
                measured_end_us: measured.and_then(|measured| measured.end_us),
                registers: launch.block.registers,
                shared_bytes: launch.block.shared,
                blocks_per_sm: forecast.blocks_per_sm,
                waited: forecast.waited.clone(),
            }
        });
        outcomes.collect()
    }
}

/// GPUs run side by side, so each trial lasts as long as its slowest GPU.
fn slowest(forecasts: &[Forecast]) -> Forecast {
    let slower = |a, b| std::cmp::max_by_key(a, b, |forecast: &&Forecast| forecast.median);
    let mut all = forecasts.iter().fold(&forecasts[0], slower).clone();
    if forecasts.len() > 1 {
        for forecast in forecasts {
            all.trials = stats::paired_trials(&all.trials, &forecast.trials)
                .map(|(a, b)| a.max(b))
                .collect();
        }
        let delay = stats::median(all.trials.iter().copied()).saturating_sub(all.median);
        (all.median, all.low, all.high) = (all.median + delay, all.low + delay, all.high + delay);
    }
    all
}

/// The percentage that was asked for, where the launches that skip agree on one; else as counted.
fn skip_pct(launches: &[Launch], tallies: &[Tally]) -> f64 {
    let patterns = launches.iter().map(|launch| &launch.mask.pattern);
    let mut asked = patterns.filter(|pattern| **pattern != Pattern::None).map(Pattern::pct);
    match asked.next().flatten() {
        Some(pct) if asked.all(|other| other == Some(pct)) => pct,
        _ => {
            let blocks = tallies.iter().map(|tally| tally.blocks).sum();
            let live = tallies.iter().map(|tally| tally.live).sum();
            Tally { blocks, live, work: 0.0 }.skip_pct()
        }
    }
}
