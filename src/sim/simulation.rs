//! Launches on a device, and the trials that forecast their runtime.

use std::sync::Arc;

use rayon::prelude::*;

use super::engine::{Trial, TrialOptions, play, trace};
use super::forecast::Forecast;
use super::interval::interval;
use super::model::BlockModel;
use super::played::{PlayedScenes, PlayedTrials, Scene};
use super::policy::Refill;
use super::prepared::PreparedScene;
use super::stopping::{Sampled, next_count};
use crate::base::stats::sorted;
use crate::base::{Context, Result, Time};
use crate::device::Device;
use crate::workload::{Launch, Timeline};

/// The most trials that anyone may ask for.
pub const MOST_TRIALS: u32 = 1_000_000;
/// Trials kept in full, to find a typical one among them.
const KEPT_TRIALS: usize = 128;

/// What any block takes to simulate, beside the work of a working one.
pub const SKIP_EFFORT: f64 = 0.08;

/// Launches that the host issues together, in order, each with its kernel's model.
pub struct Simulation<'a> {
    pub device: &'a Device,
    pub launches: Vec<(&'a Launch, &'a BlockModel)>,
    pub refill: Refill,
    /// How many SMs each of the device's stands for in its use of what the whole chip shares.
    pub sm_weight: f64,
    pub seed: u64,
    pub context: &'a Context,
    /// Where its trials are looked for and kept, if anywhere.
    pub played: Option<&'a PlayedScenes>,
}

impl<'a> Simulation<'a> {
    /// With slots refilled as on today's cards.
    pub fn new(
        device: &'a Device,
        launches: Vec<(&'a Launch, &'a BlockModel)>,
        seed: u64,
        context: &'a Context,
    ) -> Self {
        Self {
            device,
            launches,
            refill: Refill::Greedy,
            sm_weight: 1.0,
            seed,
            context,
            played: None,
        }
    }

    /// Runs `trials` trials, or as many as the interval needs. A trial depends only on the seed
    /// and its number, so the result has the same bits at any thread count.
    pub fn forecast(&self, trials: Option<u32>) -> Result<Forecast> {
        let mut forecast = self.as_described(trials)?;
        let Some([best, worst]) = self.assumed_reach()? else { return Ok(forecast) };
        let widened = |end: Time, reach: f64| {
            libm::exp(libm::hypot(libm::log(end.ratio(forecast.median)), reach))
        };
        forecast.low = forecast.median.scaled(1.0 / widened(forecast.low, best));
        forecast.high = forecast.median.scaled(widened(forecast.high, worst));
        Ok(forecast)
    }

    /// How far the device's assumed constants could shorten and lengthen the runtime, as logarithms.
    fn assumed_reach(&self) -> Result<Option<[f64; 2]>> {
        let is_fitted = self.launches.iter().all(|launch| launch.1.is_fitted_here);
        let has_clusters = self.launches.iter().any(|launch| launch.0.config.cluster > 1);
        let Some(extremes) = self.device.at_extremes(is_fitted, has_clusters) else {
            return Ok(None);
        };
        let usual = self.estimate()?;
        // A layout that cannot run the launch at all is not the card's.
        let [best, worst] = extremes.each_ref().map(|device| {
            let time = Simulation { device, launches: self.launches.clone(), ..*self }.estimate();
            libm::log(time.unwrap_or(usual).ratio(usual))
        });
        self.context.check()?;
        Ok(Some([best.min(worst).min(0.0), best.max(worst).max(0.0)]))
    }

    /// One trial's runtime under the most probable parameters.
    pub fn estimate(&self) -> Result<Time> {
        Ok(self.trial(&self.plan()?, None, self.played_trials().as_deref())?.runtime)
    }

    /// The forecast if the device's constants are all right.
    pub fn as_described(&self, trials: Option<u32>) -> Result<Forecast> {
        let (plan, played) = (self.plan()?, self.played_trials());
        let (mut times, mut effort) = (Vec::new(), 0.0);
        let samples = self.launches.iter().map(|launch| launch.1.samples.len()).fold(1, usize::max);

        let mut kept: Vec<Trial> = Vec::new();
        loop {
            let done = times.len() as u32;
            let until = next_count(done, trials);
            let batch = (done..until).into_par_iter().map(|trial| {
                self.trial(&plan, (trials != Some(1)).then_some(trial), played.as_deref())
            });
            for trial in batch.collect::<Result<Vec<_>>>()? {
                times.push(trial.runtime);
                effort += trial.effort as f64 * SKIP_EFFORT
                    + trial.launches.iter().map(|span| span.worked as f64).sum::<f64>();
                if kept.len() < KEPT_TRIALS {
                    kept.push(trial);
                }
            }
            if trials.is_some_and(|wanted| until < wanted) {
                continue;
            }
            let in_order = sorted(times.iter().copied());
            let bounds = self.interval(&in_order);
            let so_far =
                Sampled { times: &times, sorted: &in_order, interval: bounds, effort, samples };
            if trials.is_some() || so_far.are_enough() {
                return Ok(Forecast::new(&self.launches, &plan, times, bounds, &kept));
            }
        }
    }

    /// The runtime of one trial.
    pub fn runtime(&self, trial: u32) -> Result<Time> {
        Ok(self.play(&self.plan()?, TrialOptions::of_trial(trial))?.runtime)
    }

    /// Where and when each block of the first trial ran.
    pub fn timeline(&self) -> Result<Timeline> {
        let samples: Vec<_> = self.launches.iter().map(|launch| launch.1.params(0)).collect();
        Ok(Timeline::new(self.device.sms, trace(&self.plan()?, &samples)?.1, false))
    }

    pub(super) fn plan(&self) -> Result<PreparedScene<'_>> {
        let launches: Vec<_> = self.launches.iter().map(|launch| launch.0).collect();
        let plan =
            PreparedScene::new(self.device, &launches, self.refill, self.seed, self.context)?;
        Ok(plan.weighing_each_sm_as(self.sm_weight))
    }

    pub(super) fn play(&self, plan: &PreparedScene<'_>, options: TrialOptions) -> Result<Trial> {
        let samples = self.launches.iter().map(|launch| launch.1.params(options.trial));
        play(plan, &samples.collect::<Vec<_>>(), options)
    }

    /// The trial of this `number`, or else the point estimate.
    fn trial(
        &self,
        plan: &PreparedScene<'_>,
        number: Option<u32>,
        played: Option<&PlayedTrials>,
    ) -> Result<Trial> {
        let play = || match number {
            Some(number) => self.play(plan, TrialOptions::of_trial(number)),
            None => self.point_estimate(plan),
        };
        played.map_or_else(play, |played| played.get_or_play(number, play))
    }

    fn played_trials(&self) -> Option<Arc<PlayedTrials>> {
        let Self { device, ref launches, refill, sm_weight, seed, context: _, played } = *self;
        let played = played?;
        let launches = (launches.iter())
            .map(|&(launch, model)| Some((launch.fingerprint()?, model.clone())))
            .collect::<Option<_>>()?;
        Some(played.of(Scene { launches, device: device.clone(), refill, sm_weight, seed }))
    }

    fn point_estimate(&self, plan: &PreparedScene<'_>) -> Result<Trial> {
        let modes: Vec<_> = self.launches.iter().map(|launch| launch.1.most_probable()).collect();
        play(plan, &modes, TrialOptions::of_trial(0))
    }

    fn interval(&self, sorted: &[Time]) -> (Time, Time) {
        let differ = |(launch, model): &(&Launch, &BlockModel)| {
            launch.mask.varies() || model.samples.len() > 1
        };
        let error = self.launches.iter().map(|launch| launch.1.error).fold(0.0, f64::max);
        interval(sorted, self.launches.iter().any(differ), error)
    }
}
