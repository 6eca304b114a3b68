//! When a recorded launch's last working block started.
//!
//! Until then the card was full, so this tells the speed of a full card apart from that of the tail,
//! which the runtime alone cannot. Only a run that took no ends shows it.

use crate::base::Time;
use crate::workload::{Launch, Quantity, each_block};

/// How much later starts come when they are taken, and how far that varies. From H100 timelines.
const DELAY: f64 = 0.04;
const NOISE: f64 = 0.07;
/// A patched launch begins with cold code, so starts within about this much say nothing. Assumed.
const OPENING_US: f64 = 8.0;

#[derive(Clone, Copy)]
pub struct LastStart(Time);

impl LastStart {
    /// `time` is the unpatched launch's.
    pub fn of(launch: &Launch, time: Time) -> Option<Self> {
        let record = launch.record.as_ref().filter(|it| it.get(Quantity::EndNs).is_none())?;
        let starts = record.get(Quantity::StartNs).filter(|_| launch.config.repeat == 1)?;
        let first = starts.iter().copied().reduce(f64::min)?;
        let working = starts.iter().zip(each_block(launch.runs(0))).filter(|it| it.1 > 0.0);
        let last = Self(Time::from_ns(working.map(|it| *it.0).reduce(f64::max)? - first));
        // Starts that go on well past the launch's own end were held up after all.
        (last.miss(time) > -2.0 * NOISE).then_some(last)
    }

    /// The scale of a miss, if a fit has so many. What the model leaves out is much the same in all.
    pub fn sigma(count: usize) -> f64 {
        NOISE * (count as f64).sqrt()
    }

    /// The logarithm of `simulated` over it.
    pub fn miss(self, simulated: Time) -> f64 {
        libm::log(((1.0 + DELAY) * simulated.as_us() + OPENING_US) / (self.0.as_us() + OPENING_US))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{BlockShape, Bytes};
    use crate::workload::Record;

    #[test]
    fn it_is_that_of_a_working_block_in_a_run_that_was_not_held_up() {
        let last_us = |timeline: &[Quantity], time_us| {
            let arrays = timeline.iter().map(|it| (*it, vec![1e3, 81e3, 91e3]));
            let launch = Launch::new(3, BlockShape::new(32, 32, Bytes::ZERO));
            let record = Some(Record::new(3, arrays).unwrap().into());
            let launch = Launch { record, ..launch.costs([1.0, 1.0, 0.0]).unwrap() };
            LastStart::of(&launch, Time::from_us(time_us)).map(|it| it.0.as_us())
        };
        assert_eq!(last_us(&[Quantity::StartNs], 85.0), Some(80.0));
        assert_eq!(last_us(&[Quantity::StartNs], 50.0), None);
        assert_eq!(last_us(&[Quantity::StartNs, Quantity::EndNs], 85.0), None);
    }
}
