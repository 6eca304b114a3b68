//! Fitting a kernel to its published times, once under each refill rule.

use std::f64::consts::FRAC_PI_2;

use itertools::Itertools;
use rayon::prelude::*;

use crate::base::stats::mean;
use crate::base::{Context, Error, Result, Time, distinct, mask_seed};
use crate::device::Device;
use crate::experiment::{Case, Experiment};
use crate::fit::least_squares::{self, Prior};
use crate::sim::{BlockModel, Refill};
use crate::workload::{Kernel, Launch};

/// A block's time alone, its cost on a saturated SM, and a skipping block's time.
pub const PARAMETERS_PER_KERNEL: usize = 3;
/// The same few masks at every step, so that the search sees a smooth function.
const TRIALS: u32 = 2;
/// The relative spread of one launch with a random mask.
const NOISE: f64 = 0.01;
/// Each parameter is the logit of its place in its range, and little is known of it beforehand.
const START: [f64; PARAMETERS_PER_KERNEL] = [0.0, 0.5, -1.0];
const VAGUE: f64 = 3.0;
/// Standard deviations to each end of a 90 % interval.
const INTERVAL_END: f64 = 1.645;

/// A kernel's parameters. Each thread does the same work at every block size.
#[derive(Clone, Copy, Debug)]
struct Parameters {
    /// A block's time on an SM that holds `warps`.
    full: Time,
    warps: u32,
    /// From 0, where blocks never slow each other, to 1, where an SM does one block's work at a time.
    contention: f64,
    skip: Time,
}

impl Parameters {
    /// The shares of `full` that a block takes alone and that each resident warp adds.
    fn shares(self) -> (f64, f64) {
        let (issue, latency) = libm::sincos(self.contention * FRAC_PI_2);
        (latency, issue / f64::from(self.warps))
    }

    fn model(self, launch: &Launch) -> BlockModel {
        let (alone, per_warp) = self.shares();
        let saturated = self.full.scaled(per_warp * f64::from(launch.block.warps()));
        BlockModel::contended(self.full.scaled(alone), saturated, Some(self.skip))
    }

    /// The logarithm of a block's time on an SM that holds `warps`, against `full`.
    fn slowdown(self, warps: u32) -> f64 {
        let (alone, per_warp) = self.shares();
        libm::log(libm::hypot(alone, per_warp * f64::from(warps)))
    }
}

struct Fit<'a> {
    device: &'a Device,
    refill: Refill,
    kernel: &'a Kernel,
    parameters: Parameters,
    /// The root mean square of the relative residuals.
    misfit: f64,
    is_contention_settled: bool,
}

impl Fit<'_> {
    /// At another block size, the interval covers the fit's own residual and what it leaves open.
    fn model(&self, launch: &Launch) -> BlockModel {
        let warps = resident_warps(self.device, launch);
        if warps == self.parameters.warps {
            return self.parameters.model(launch);
        }
        let gap = |contention| {
            let extreme = Parameters { contention, ..self.parameters };
            (extreme.slowdown(warps) - self.parameters.slowdown(warps)).abs()
        };
        let open = if self.is_contention_settled { 0.0 } else { gap(0.0).max(gap(1.0)) };
        self.parameters.model(launch).with_error(self.misfit).with_error(open / INTERVAL_END)
    }
}

fn resident_warps(device: &Device, launch: &Launch) -> u32 {
    device.occupancy(&launch.block).blocks_per_sm * launch.block.warps()
}

/// Every kernel that only published times describe, under every rule that the sweep has.
pub struct Fits<'a>(Vec<Fit<'a>>);

impl<'a> Fits<'a> {
    pub fn of(experiment: &'a Experiment, context: &Context) -> Result<Self> {
        let cases = || experiment.cases.iter().filter(|case| case.is_fitted_to_published());
        let settings = distinct(cases().map(|case| (&*case.device, case.refill)));
        let fit = |&(device, refill): &(&'a Device, Refill)| {
            let cases = cases().filter(|case| *case.device == *device && case.refill == refill);
            fit_kernels(&cases.collect::<Vec<_>>(), experiment.seed, context)
        };
        let fits: Vec<Result<Vec<Fit<'a>>>> =
            settings.par_iter().with_max_len(1).map(fit).collect();
        fits.into_iter().flatten_ok().try_collect().map(Self)
    }

    pub fn model(&self, device: &Device, launch: &Launch, refill: Refill) -> Option<BlockModel> {
        let is_its =
            |fit: &&Fit| (fit.refill, fit.kernel, fit.device) == (refill, &launch.kernel, device);
        self.0.iter().find(is_its).map(|fit| fit.model(launch))
    }
}

/// One kernel's published times under one rule.
struct Target<'a> {
    /// One case for each time.
    timed: Vec<(&'a Case, Time)>,
    /// A wave's time, were all of the fullest case's time work, and its warps on one SM.
    wave: Time,
    warps: u32,
}

/// Skipping is the same code in every kernel, so it may cost no more than it does in the lightest.
/// Left free, it would stand in for whatever else a heavy kernel's times hold.
fn fit_kernels<'a>(cases: &[&'a Case], seed: u64, context: &Context) -> Result<Vec<Fit<'a>>> {
    let kernels = distinct(cases.iter().map(|case| &case.launches[0].kernel));
    let mut targets: Vec<_> =
        kernels.into_iter().map(|it| Target::of(it, cases, seed)).try_collect()?;
    targets.sort_by_key(|target| target.wave);
    let mut fits: Vec<Fit> = Vec::new();
    for target in targets {
        let dearest_skip = fits.first().map_or(target.wave.scaled(0.5), |fit| fit.parameters.skip);
        fits.push(target.fit(dearest_skip, seed, context)?);
    }
    Ok(fits)
}

impl<'a> Target<'a> {
    fn of(kernel: &Kernel, cases: &[&'a Case], seed: u64) -> Result<Self> {
        let of_kernel = cases.iter().filter(|case| case.launches[0].kernel == *kernel);
        let rows = of_kernel.filter_map(|&case| Some((case, case.published.as_ref()?)));
        let rows = rows.sorted_by_key(|(_, it)| it.row).unique_by(|(_, it)| it.row);
        let timed: Vec<_> = rows.map(|(case, published)| (case, published.time)).collect();
        let name = if let Kernel::Timed(name) = kernel { name.as_str() } else { "" };
        let work = |case: &Case| case.launches[0].tally(mask_seed(seed, 0)).work;
        let fullest = timed.iter().map(|&(case, time)| (work(case), case, time));
        let Some((work, case, time)) =
            fullest.filter(|fullest| fullest.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            let device = &cases[0].device.name;
            return Err(Error::bad_input(format!(
                "kernel `{name}` has no published time on {device} in which blocks work"
            ))
            .help("add a [[published]] time for it on that card, or give the launch `timings`"));
        };
        let (device, launch) = (&case.device, &case.launches[0]);
        let slots = device.occupancy(&launch.block).blocks_per_sm * device.sms;
        let wave = time.scaled(1.0 / (work / f64::from(slots)).max(1.0));
        Ok(Self { timed, wave, warps: resident_warps(device, launch) })
    }

    fn fit(&self, dearest_skip: Time, seed: u64, context: &Context) -> Result<Fit<'a>> {
        let share = |logit: f64| 1.0 / (1.0 + libm::exp(-logit));
        let at = |values: &[f64]| Parameters {
            // From a quarter of the plain estimate to four times it.
            full: self.wave.scaled(libm::exp2(4.0 * share(values[0]) - 2.0)),
            warps: self.warps,
            contention: share(values[1]),
            skip: dearest_skip.scaled(share(values[2])),
        };
        // A step that cannot be simulated is a bad fit. The last one is tried again below.
        let residuals = |values: &[f64]| match self.residuals(at(values), seed, context) {
            Ok(residuals) => residuals.iter().map(|residual| residual / NOISE).collect(),
            Err(_) => vec![1e6; self.timed.len()],
        };
        let priors = START.map(|mean| Prior { mean, deviation: VAGUE });
        let parameters = at(&least_squares::solve(&priors, &START, residuals));
        let residuals = self.residuals(parameters, seed, context)?;
        let case = self.timed[0].0;
        Ok(Fit {
            device: &case.device,
            refill: case.refill,
            kernel: &case.launches[0].kernel,
            parameters,
            misfit: mean(residuals.iter().map(|residual| residual * residual)).sqrt(),
            is_contention_settled: self.settles_contention(),
        })
    }

    /// Only times of SMs that differ in how full they are can show how blocks slow each other.
    fn settles_contention(&self) -> bool {
        let differs = |(case, _): &(&Case, Time)| {
            !matches!(case.refill, Refill::Greedy | Refill::Static)
                || resident_warps(&case.device, &case.launches[0]) != self.warps
        };
        self.timed.len() >= PARAMETERS_PER_KERNEL && self.timed.iter().any(differs)
    }

    fn residuals(&self, parameters: Parameters, seed: u64, context: &Context) -> Result<Vec<f64>> {
        let residual = |&(case, time): &(&Case, Time)| {
            let launch = &case.launches[0];
            let model = parameters.model(launch);
            let scene = case.simulation(vec![(launch, &model)], seed, context);
            let trials = if launch.mask.varies() { TRIALS } else { 1 };
            let total: Time = (0..trials).map(|trial| scene.runtime(trial)).sum::<Result<_>>()?;
            Ok(libm::log(total.as_us() / f64::from(trials) / time.as_us()))
        };
        self.timed.iter().map(residual).collect()
    }
}
