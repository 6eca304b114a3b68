//! The speeds that follow from a kernel's demands.

use std::sync::OnceLock;

use super::demand::{Demand, Demands};
use super::warp_layout::MOST_WARPS;

/// Keeps a starved warp's time to finish finite.
const LEAST_SPEED: f64 = 1e-5;
/// Skipping blocks start to starve at this load on their scheduler. Measured on an H100, from traces.
const STARVING_LOAD: f64 = 0.9;
const CURVE_STEPS: usize = 64;

/// [`Demand::speed`] as a table, since the event loop cannot afford two powers an event.
#[derive(Debug)]
pub struct Curve([f32; CURVE_STEPS + 2]);

impl Curve {
    fn new(demand: Demand) -> Self {
        Self(std::array::from_fn(|step| match demand.load {
            0.0 => 1.0,
            _ => demand.speed(step as f64 / CURVE_STEPS as f64) as f32,
        }))
    }

    /// The table covers loads up to 1; beyond it, `speed(x) = speed(1/x) / x`.
    #[inline]
    pub fn speed(&self, total_load: f32) -> f32 {
        let (load, scale) =
            if total_load > 1.0 { (1.0 / total_load, 1.0 / total_load) } else { (total_load, 1.0) };
        let position = load * CURVE_STEPS as f32;
        let step = usize::from(position as u8).min(CURVE_STEPS);
        let (left, right) = (self.0[step], self.0[step + 1]);
        scale * (left + (right - left) * (position - step as f32))
    }
}

/// [`Demands`], tabulated for the event loop.
#[derive(Debug)]
pub struct SpeedTables {
    pub(crate) demands: Demands,
    pub(super) sm: Curve,
    pub(super) chip: Curve,
    /// By rank: a warp's speed on a scheduler that has more warps than it favours.
    by_age: [f64; MOST_WARPS],
    /// By the number of warps: the sum of their speeds.
    pub(super) throughput: [f64; MOST_WARPS + 1],
    /// By the number of older warps: a skipping block's wait, as a share of the longest.
    pub(super) starvation: [f32; MOST_WARPS + 1],
    cached: OnceLock<Box<Self>>,
}

impl PartialEq for SpeedTables {
    fn eq(&self, other: &Self) -> bool {
        self.demands == other.demands
    }
}

impl SpeedTables {
    pub fn new(demands: Demands) -> Self {
        let issue = demands.scheduler;
        let mut throughput = [0.0; MOST_WARPS + 1];
        for warps in 1..=MOST_WARPS {
            let least = throughput[warps - 1] + LEAST_SPEED;
            throughput[warps] = match warps as f64 {
                count if issue.load == 0.0 => count,
                count => least.max(count * issue.speed(count * issue.load)),
            };
        }
        let most = if issue.load == 0.0 { 1 } else { MOST_WARPS };
        let favoured = demands.favoured_warps.clamp(1.0, most as f64);
        let (fewer, more) = (favoured as usize, favoured.ceil() as usize);
        // The favoured warps split what they achieve together; each younger one gets what it adds.
        let speed = |sharers: usize, rank: usize| match rank < sharers {
            true => throughput[sharers] / sharers as f64,
            false => throughput[rank + 1] - throughput[rank],
        };
        let by_age: [f64; MOST_WARPS] = std::array::from_fn(|rank| {
            let [low, high] = [fewer, more].map(|sharers| speed(sharers, rank));
            low + (high - low) * favoured.fract()
        });
        Self {
            demands,
            sm: Curve::new(demands.sm),
            chip: Curve::new(demands.chip),
            by_age,
            throughput,
            starvation: std::array::from_fn(|older| {
                let excess = 1.0 - STARVING_LOAD / (older as f64 * issue.load);
                (demands.starvation * excess.max(0.0)) as f32
            }),
            cached: OnceLock::new(),
        }
    }

    /// The speed of the warp with `rank` older ones among a scheduler's `warps`; 1 is unhindered.
    pub(super) fn speed(&self, rank: usize, warps: usize) -> f64 {
        let equal = self.throughput[warps] / warps as f64;
        let by_age =
            if (warps as f64) < self.demands.favoured_warps { equal } else { self.by_age[rank] };
        equal + self.demands.oldest_first * (by_age - equal)
    }

    /// The tables where L2 holds all the launch's data.
    pub(in crate::sim) fn cached(&self) -> &Self {
        self.cached.get_or_init(|| Box::new(Self::new(self.demands.cached())))
    }
}

/// What is left of starvation while something else holds the warps to `speed`: its 20th power,
/// since a few idle issue slots are enough (assumed). `powi` may round differently on each platform.
#[inline]
pub fn starving(speed: f32) -> f32 {
    let square = speed * speed;
    let fifth = square * square * speed;
    let tenth = fifth * fifth;
    // Flushes values that would be subnormal, and so slow, once squared.
    if tenth < 1e-6 { 0.0 } else { tenth * tenth }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Time;

    #[test]
    fn the_table_follows_the_formula_on_both_sides_of_saturation() {
        let curve = Curve::new(Demand { load: 1.0, knee: 2.0 });
        for load in [0.0f32, 0.3, 1.0, 2.5, 400.0] {
            let exact = 1.0 / load.hypot(1.0);
            assert!((curve.speed(load) / exact - 1.0).abs() < 1e-4, "{load}");
        }
    }

    #[test]
    fn the_oldest_warps_take_a_saturated_scheduler() {
        let scheduler = Demand { load: 0.25, knee: 40.0 };
        let demands = Demands { scheduler, favoured_warps: 4.0, ..Demands::none(Time::ZERO) };
        let tables = SpeedTables::new(demands);
        let speeds: Vec<_> = (0..8).map(|rank| tables.speed(rank, 8)).collect();
        assert!(speeds[..4].iter().all(|&speed| speed > 0.98), "{speeds:?}");
        assert!(speeds[4..].iter().sum::<f64>() < 0.08, "{speeds:?}");
        let equal = SpeedTables::new(Demands { oldest_first: 0.0, ..demands });
        assert!((0..8).all(|rank| (equal.speed(rank, 8) - 0.5).abs() < 1e-4));
    }
}
