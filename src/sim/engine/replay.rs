//! Runtimes that change smoothly with a kernel's parameters, as a fit's slopes need.
//!
//! The least change of a parameter sends blocks to other slots, and moves the runtime by chance. So
//! a trial records which blocks each slot took, and further trials hold to that.

use super::observer::Observer;
use super::placement::Placement;
use super::state::Engine;
use super::trial::{Times, TrialOptions};
use crate::base::stats::mean;
use crate::base::{Result, Time};
use crate::sim::params::KernelParams;
use crate::sim::prepared::PreparedScene;
use crate::workload::Schedule;

/// A smooth runtime takes this power mean of the times at which the SMs end.
const SMOOTHING_POWER: f64 = 16.0;

impl PreparedScene<'_> {
    /// Where the blocks go without the hardware's noise. Only a single ordinary launch has one.
    pub fn placement(&self, params: &KernelParams) -> Option<Placement> {
        let [only] = &self.launches[..] else { return None };
        if only.launch.schedule != Schedule::Hardware {
            return None;
        }
        let params = [params];
        let mut engine =
            Engine::new(self, &params, TrialOptions::of_trial(0), Placement::default());
        (engine.noise, engine.jitter) = (0, 0);
        engine.run();
        engine.streams.all_ended().then_some(engine.observer)
    }

    /// The smooth times if each slot takes the blocks that it has in `placement`.
    pub fn replayed_times(&self, params: &KernelParams, placement: &Placement) -> Result<Times> {
        let params = [params];
        let mut engine = Engine::new(self, &params, TrialOptions::of_trial(0), placement.replay());
        (engine.noise, engine.jitter) = (0, 0);
        engine.smooth_times()
    }

    /// Nearly one trial's runtime, but it depends less on which SM happens to end last.
    pub fn smooth_times(&self, params: &KernelParams, trial: u32) -> Result<Times> {
        Engine::new(self, &[params], TrialOptions::of_trial(trial), ()).smooth_times()
    }
}

impl<O: Observer> Engine<'_, O> {
    fn smooth_times(mut self) -> Result<Times> {
        self.run();
        let ends = self.sms.iter().map(|sm| sm.last_exit).filter(|&end| end > 0);
        let power = |end: u64| libm::pow(end as f64 / self.now as f64, SMOOTHING_POWER);
        let early = 1.0 - libm::pow(mean(ends.map(power)), 1.0 / SMOOTHING_POWER);
        let early = Time::from_ps(self.now).scaled(early);
        let times = self.into_trial()?.times();
        Ok(Times { runtime: times.runtime.saturating_sub(early), ..times })
    }
}
