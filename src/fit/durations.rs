//! Blocks' work from their traced durations alone.
//!
//! An SM serves its oldest blocks first, so a light block may wait as long as a heavy one works. How
//! a crowd slows a block is found by maximum likelihood, with no assumed distribution of the work.

use itertools::Itertools;

use super::crowding::{Slowing, Stay, stays};
use crate::base::stats::{correlation, deviation, mean};
use crate::workload::{Quantity, Record};

/// The blocks, over all records, that a law is learnt from.
pub const SAMPLED_BLOCKS: usize = 3000;
/// Works that differ by less than this share count as equal, so that ties do not decide.
const RESOLUTION: f64 = 0.003;
/// The logarithms of equal blocks' works scatter by up to this.
pub const EQUAL_SCATTER: f64 = 0.3;
/// The works of two runs correlate by at least this, and by at most this more for chance among few blocks.
/// On an H200, runs of one launch gave about 0.45 and more, and its blocks in another order under 0.15.
const SAME_WORK: f64 = 0.25;
const MOST_CHANCE: f64 = 0.45;

/// The law under which the `sample`, of blocks of so many `warps`, is most probable.
pub fn likeliest_slowing(sample: &[Stay], warps: f64) -> Option<Slowing> {
    let judged = |slowing: Slowing| (surprise(sample, slowing), slowing);
    let laws = Slowing::within_an_sm(most_resident(sample)?, warps);
    laws.map(judged).min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}

pub fn most_resident(sample: &[Stay]) -> Option<f64> {
    sample.iter().flat_map(|it| &it.crowds).map(|it| it.0.on_sm).max().map(f64::from)
}

/// The negative logarithm of the density of a block's end, up to a constant. That is the density of its
/// work, which the gaps between the sorted works give, times the speed at which it was then running.
fn surprise(sample: &[Stay], slowing: Slowing) -> f64 {
    let speed = slowing.speeds();
    let logs = sample.iter().map(|stay| libm::log(stay.unhindered_ns(&speed)));
    let logs: Vec<_> = logs.sorted_unstable_by(f64::total_cmp).collect();
    let reach = logs.len().isqrt();
    let gaps = logs.windows(reach + 1).map(|near| libm::log(near[reach] - near[0] + RESOLUTION));
    mean(gaps) + mean(logs.iter().copied())
        - mean(sample.iter().map(|stay| libm::log(speed(stay.last))))
}

/// For each block that `works`, the nanoseconds that it would have taken alone. The others get 0.
pub fn unhindered_ns(record: &Record, works: impl Fn(usize) -> bool, slowing: Slowing) -> Vec<f64> {
    let (mut all, speed) = (vec![0.0; record.blocks()], slowing.speeds());
    for stay in stays(record, works, usize::MAX) {
        all[stay.block] = stay.unhindered_ns(&speed);
    }
    all
}

/// Whether two timelines, of blocks of so many `warps`, can be of one launch. Their durations do not
/// tell: those follow a block's place in the grid, and chance, as much as its work. Without ends, any can.
pub fn have_same_work(timelines: [&Record; 2], warps: u32) -> bool {
    if timelines.iter().any(|it| it.get(Quantity::EndNs).is_none()) {
        return true;
    }
    let sample = timelines.into_iter().flat_map(|it| stays(it, |_| true, SAMPLED_BLOCKS / 2));
    likeliest_slowing(&Vec::from_iter(sample), warps.into()).is_none_or(|slowing| {
        let [one, other] = timelines.map(|it| unhindered_ns(it, |_| true, slowing));
        let are_equal = |works: &[f64]| {
            deviation(works.iter().filter(|ns| **ns > 0.0).map(|ns| libm::log(*ns))) < EQUAL_SCATTER
        };
        let chance = (2.0 / (one.len() as f64).sqrt()).min(MOST_CHANCE);
        are_equal(&one) && are_equal(&other) || correlation(&one, &other) >= SAME_WORK + chance
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::RngExt;

    use super::*;
    use crate::base::{BlockShape, Bytes, Time, generator};
    use crate::fit::made_up::{simulated, traced};
    use crate::sim::{Demand, Demands, KernelParams, SpeedTables, Work};
    use crate::workload::Launch;

    const BLOCKS: u32 = 2000;
    const WARPS: u32 = 16;

    fn costs(seed: u64) -> Vec<f64> {
        let mut random = generator(seed);
        (0..BLOCKS).map(|_| random.random_range(0.1..1.0)).collect()
    }

    /// An SM holds four blocks, of which the oldest nearly fills it.
    fn timeline(costs: &[f64], seed: u64) -> Record {
        let launch = Launch::new(BLOCKS, BlockShape::new(32 * WARPS, 32, Bytes::ZERO));
        let launch = launch.costs(costs.iter().copied()).unwrap();
        let scheduler = Demand { load: 0.22, knee: 7.5 };
        let demands =
            Demands { scheduler, favoured_warps: 3.5, ..Demands::none(Time::from_us(20.0)) };
        let params = KernelParams::of(Work::Shared(Arc::new(SpeedTables::new(demands))));
        Record::new(BLOCKS, simulated(&launch, params, seed, traced)).unwrap()
    }

    #[test]
    fn the_work_of_starved_blocks_is_found_although_their_durations_hide_it() {
        let record = timeline(&costs(1), 1);
        let sample = Vec::from_iter(stays(&record, |_| true, SAMPLED_BLOCKS));
        let slowing = likeliest_slowing(&sample, WARPS.into()).unwrap();
        let found = correlation(&unhindered_ns(&record, |_| true, slowing), &costs(1));
        let plain = correlation(&record.durations_ns().unwrap(), &costs(1));
        assert!(found > 0.95 && plain < 0.6, "{found}, {plain}");
    }

    #[test]
    fn two_runs_are_of_one_launch_only_if_their_blocks_do_the_same_work() {
        let agree = |one: &[f64], other: &[f64]| {
            have_same_work([&timeline(one, 1), &timeline(other, 2)], WARPS)
        };
        assert!(agree(&costs(1), &costs(1)));
        assert!(agree(&[1.0; BLOCKS as usize], &[1.0; BLOCKS as usize]));
        assert!(!agree(&costs(1), &costs(2)));
    }
}
