//! Which timed runs count.

use crate::error::Result;
use crate::units::Time;

/// A run on a clock below this share of the card's steady one was throttled.
const STEADY_SHARE: f64 = 0.98;
/// A card that stays throttled is measured as it is, after this many tries for each sample.
const TRIES: usize = 3;
/// NVIDIA's clocks move in steps of this size. Rounding to it hides our reading's own noise.
const CLOCK_STEP_MHZ: f64 = 15.0;

/// One timed run of a scene.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sample {
    pub time: Time,
    /// The lower of the SM clocks just before and just after.
    pub clock_mhz: f64,
    /// Each launch's first start and last end, where a scene has several streams.
    pub extents: Vec<Option<(Time, Time)>>,
}

/// `wanted` samples in the order taken, with the most throttled ones replaced.
pub(super) fn unthrottled(
    wanted: u32,
    steady_mhz: f64,
    mut take: impl FnMut() -> Result<Sample>,
) -> Result<Vec<Sample>> {
    let wanted = wanted.max(1) as usize;
    let mut samples = (0..wanted).map(|_| take()).collect::<Result<Vec<_>>>()?;
    for _ in wanted..TRIES * wanted {
        if samples[slowest(&samples)].clock_mhz >= STEADY_SHARE * steady_mhz {
            break;
        }
        samples.push(take()?);
        samples.remove(slowest(&samples));
    }
    Ok(samples)
}

/// The clock that the record states: no kept sample ran slower.
pub(super) fn clock_mhz(samples: &[Sample]) -> f64 {
    to_clock_step(samples[slowest(samples)].clock_mhz)
}

pub(super) fn to_clock_step(mhz: f64) -> f64 {
    (mhz / CLOCK_STEP_MHZ).round() * CLOCK_STEP_MHZ
}

fn slowest(samples: &[Sample]) -> usize {
    (0..samples.len())
        .min_by(|&a, &b| samples[a].clock_mhz.total_cmp(&samples[b].clock_mhz))
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The kept samples' numbers, and their clock. Taking more runs than `clocks` has fails.
    fn kept(wanted: u32, clocks: &[f64]) -> (Vec<u64>, f64) {
        let mut runs = (0..).zip(clocks).map(|(number, &clock_mhz)| Sample {
            time: Time::from_ps(number),
            clock_mhz,
            extents: Vec::new(),
        });
        let samples = unthrottled(wanted, 1980.0, || Ok(runs.next().unwrap())).unwrap();
        (samples.iter().map(|sample| sample.time.as_ps()).collect(), clock_mhz(&samples))
    }

    #[test]
    fn a_steady_card_is_timed_no_more_than_asked() {
        assert_eq!(kept(3, &[1979.0, 1982.0, 1977.0]), (vec![0, 1, 2], 1980.0));
    }

    #[test]
    fn throttled_samples_are_taken_again() {
        assert_eq!(
            kept(3, &[345.0, 1980.0, 1755.0, 1980.0, 1700.0, 1980.0]),
            (vec![1, 3, 5], 1980.0)
        );
    }

    #[test]
    fn a_card_that_stays_throttled_gives_its_best_and_says_so() {
        assert_eq!(kept(2, &[1200.0, 1410.0, 1100.0, 1395.0, 900.0, 1000.0]), (vec![1, 3], 1395.0));
    }
}
