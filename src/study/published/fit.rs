//! Fitting a kernel to its published times, once under each refill rule.

use std::f64::consts::FRAC_PI_2;

use rayon::prelude::*;

use crate::device::Device;
use crate::error::{Error, Result};
use crate::fit::least_squares::{self, Prior};
use crate::random::mask_seed;
use crate::sim::{KernelModel, Refill, Scene};
use crate::study::experiment::{Case, Experiment, distinct};
use crate::units::Time;
use crate::workload::{Kernel, Launch};

/// A block's time alone, its cost on a saturated SM, and a skipping block's time.
pub const PARAMETERS_PER_KERNEL: usize = 3;
/// The same few masks at every step, so that the search sees a smooth function.
const TRIALS: u32 = 3;
/// The relative spread of one launch with a random mask.
const NOISE: f64 = 0.01;
/// Each parameter is the logit of its place in its range, and little is known of it beforehand.
const START: [f64; PARAMETERS_PER_KERNEL] = [0.0, 0.5, -1.0];
const VAGUE: f64 = 3.0;

/// A kernel's parameters. Each thread does the same work at every block size.
#[derive(Clone, Copy, Debug)]
struct Parameters {
    alone: Time,
    saturated_per_warp: Time,
    skip: Time,
}

impl Parameters {
    fn model(self, launch: &Launch) -> KernelModel {
        let saturated = self.saturated_per_warp.scaled(launch.block.warps().into());
        KernelModel::contended(self.alone, saturated, Some(self.skip))
    }
}

struct Fit<'a> {
    device: &'a Device,
    refill: Refill,
    kernel: &'a Kernel,
    parameters: Parameters,
}

/// Every kernel that only published times describe, under every rule that the sweep has.
pub struct Fits<'a>(Vec<Fit<'a>>);

impl<'a> Fits<'a> {
    pub fn of(experiment: &'a Experiment) -> Result<Self> {
        let cases = || experiment.cases.iter().filter(|case| case.is_fitted_to_published());
        let settings = distinct(cases().map(|case| (&*case.device, case.refill)));
        let fit = |&(device, refill): &(&'a Device, Refill)| {
            let cases = cases().filter(|case| *case.device == *device && case.refill == refill);
            fit_kernels(&cases.collect::<Vec<_>>(), experiment.seed)
        };
        let fits: Vec<Result<Vec<Fit<'a>>>> =
            settings.par_iter().with_max_len(1).map(fit).collect();
        Ok(Self(fits.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()))
    }

    pub fn model(&self, device: &Device, launch: &Launch, refill: Refill) -> Option<KernelModel> {
        let is_its =
            |fit: &&Fit| (fit.refill, fit.kernel, fit.device) == (refill, &launch.kernel, device);
        self.0.iter().find(is_its).map(|fit| fit.parameters.model(launch))
    }
}

/// One kernel's published times under one rule.
struct Target<'a> {
    /// One case for each time.
    timed: Vec<(&'a Case, Time)>,
    /// A wave's time and its warps on one SM, were all of the fullest case's time work.
    wave: (Time, u32),
}

/// Skipping is the same code in every kernel, so it may cost no more than it does in the lightest.
/// Left free, it would stand in for whatever else a heavy kernel's times hold.
fn fit_kernels<'a>(cases: &[&'a Case], seed: u64) -> Result<Vec<Fit<'a>>> {
    let kernels = distinct(cases.iter().map(|case| &case.launches[0].kernel));
    let mut targets: Vec<_> =
        kernels.into_iter().map(|kernel| Target::of(kernel, cases, seed)).collect::<Result<_>>()?;
    targets.sort_by_key(|target| target.wave.0);
    let mut fits: Vec<Fit> = Vec::new();
    for target in targets {
        let case = target.timed[0].0;
        let dearest_skip =
            fits.first().map_or(target.wave.0.scaled(0.5), |fit| fit.parameters.skip);
        fits.push(Fit {
            device: &case.device,
            refill: case.refill,
            kernel: &case.launches[0].kernel,
            parameters: target.fit(dearest_skip, seed)?,
        });
    }
    Ok(fits)
}

impl<'a> Target<'a> {
    fn of(kernel: &Kernel, cases: &[&'a Case], seed: u64) -> Result<Self> {
        let of_kernel = cases.iter().filter(|case| case.launches[0].kernel == *kernel);
        let mut rows: Vec<_> =
            of_kernel.filter_map(|&case| Some((case, case.published.as_ref()?))).collect();
        rows.sort_by_key(|(_, published)| published.row);
        rows.dedup_by_key(|(_, published)| published.row);
        let timed: Vec<_> = rows.iter().map(|(case, published)| (*case, published.time)).collect();
        let name = if let Kernel::Timed(name) = kernel { name.as_str() } else { "" };
        let work = |case: &Case| case.launches[0].tally(mask_seed(seed, 0)).work;
        let fullest = timed.iter().map(|&(case, time)| (work(case), case, time));
        let Some((work, case, time)) =
            fullest.filter(|fullest| fullest.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            let device = &cases[0].device.name;
            return Err(Error::bad_input(format!(
                "kernel `{}` has no published time on {device} in which blocks work",
                name
            ))
            .remedy("add a [[published]] time for it on that card, or give the launch `timings`"));
        };
        let block = case.launches[0].block;
        let resident = case.device.occupancy(&block).blocks_per_sm;
        let waves = (work / f64::from(resident * case.device.sms)).max(1.0);
        Ok(Self { timed, wave: (time.scaled(1.0 / waves), resident * block.warps()) })
    }

    fn fit(&self, dearest_skip: Time, seed: u64) -> Result<Parameters> {
        let (wave, warps) = self.wave;
        let share = |logit: f64| 1.0 / (1.0 + libm::exp(-logit));
        let parameters = |values: &[f64]| {
            // From a quarter of the plain estimate to four times it.
            let size = libm::exp2(4.0 * share(values[0]) - 2.0);
            let (issue, latency) = libm::sincos(share(values[1]) * FRAC_PI_2);
            Parameters {
                alone: wave.scaled(size * latency),
                saturated_per_warp: wave.scaled(size * issue / f64::from(warps)),
                skip: dearest_skip.scaled(share(values[2])),
            }
        };
        let misses = |values: &[f64]| -> Result<Vec<f64>> {
            let miss = |&(case, time): &(&Case, Time)| {
                let modelled_us = mean_runtime_us(case, parameters(values), seed)?;
                Ok(libm::log(modelled_us / time.as_us()) / NOISE)
            };
            self.timed.iter().map(miss).collect()
        };
        // A launch that cannot be simulated is the user's error; a wild step is only a bad fit.
        misses(&START)?;
        let lenient = |values: &[f64]| misses(values).unwrap_or(vec![1e6; self.timed.len()]);
        let priors = START.map(|mean| Prior { mean, deviation: VAGUE });
        Ok(parameters(&least_squares::solve(&priors, &START, lenient).values))
    }
}

fn mean_runtime_us(case: &Case, parameters: Parameters, seed: u64) -> Result<f64> {
    let launch = &case.launches[0];
    let model = parameters.model(launch);
    let scene =
        Scene { device: &case.device, launches: vec![(launch, &model)], refill: case.refill, seed };
    let trials = if launch.mask.varies() { TRIALS } else { 1 };
    let total: Time = (0..trials).map(|trial| scene.runtime(trial)).sum::<Result<_>>()?;
    Ok(total.as_us() / f64::from(trials))
}
