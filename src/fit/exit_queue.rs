//! How taking the blocks' ends held up a traced run. The chip takes one warp's end at a time.

use itertools::Itertools;

use crate::workload::{EXIT_NS, Quantity, Record};

// Chosen on H100 timelines.
/// If taking ends keeps the chip busier than this for so many warps in a row, that clogs memory for all
/// blocks, and would pass for a limit of the chip.
const CLOGGING: f64 = 0.7;
const CLOGGING_WARPS: u64 = 32_000;
/// A block is clogged if it spent more than this share of its time so.
const MOST_CLOGGED: f64 = 0.15;
/// Warps that go longer than this between two accesses to global memory do not feel it.
const RARE_ACCESS_NS: f64 = 2000.0;
/// A block is taken to have queued behind those that end within this much before it.
const AHEAD_NS: f64 = 1000.0;

pub struct ExitQueue<'a> {
    starts: &'a [f64],
    ends: &'a [f64],
    in_order: Vec<f64>,
    warps: f64,
    /// From when to when memory was clogged.
    clogged: Vec<(f64, f64)>,
}

impl<'a> ExitQueue<'a> {
    /// For blocks of so many `warps`. `None` unless the record has starts and ends.
    pub fn of(record: &'a Record, warps: u32) -> Option<Self> {
        let (starts, ends) = (record.get(Quantity::StartNs)?, record.get(Quantity::EndNs)?);
        let in_order: Vec<_> = ends.iter().copied().sorted_by(f64::total_cmp).collect();
        let accesses =
            record.get(Quantity::GlobalAccesses).map_or(f64::INFINITY, |all| all.iter().sum());
        let warp_ns = record.durations_ns()?.iter().sum::<f64>() * f64::from(warps);
        let waits_for_memory = accesses * RARE_ACCESS_NS > warp_ns;
        let clogged = if waits_for_memory { clogged(&in_order, warps) } else { Vec::new() };
        Some(Self { starts, ends, in_order, warps: warps.into(), clogged })
    }

    /// The share of a block's time in which the chip was taking ends.
    pub fn busy_share(&self, block: usize) -> f64 {
        let (start, end) = (self.starts[block], self.ends[block]);
        self.busy_ns(start, end) / (end - start)
    }

    /// The share of a block's time in which it waited for its own end to be taken.
    pub fn waiting_share(&self, block: usize) -> f64 {
        let (start, end) = (self.starts[block], self.ends[block]);
        (self.busy_ns(start.max(end - AHEAD_NS), end) / (end - start)).min(1.0)
    }

    fn busy_ns(&self, from: f64, to: f64) -> f64 {
        let until = |ns: f64| self.in_order.partition_point(|end| *end <= ns);
        EXIT_NS * self.warps * (until(to) - until(from)) as f64
    }

    /// Whether a block's duration is only an upper bound.
    pub fn has_clogged(&self, block: usize) -> bool {
        let (start, end) = (self.starts[block], self.ends[block]);
        let overlap = |&(from, to): &(f64, f64)| (to.min(end) - from.max(start)).max(0.0);
        self.clogged.iter().map(overlap).sum::<f64>() > MOST_CLOGGED * (end - start)
    }
}

fn clogged(ends: &[f64], warps: u32) -> Vec<(f64, f64)> {
    let in_a_row = CLOGGING_WARPS.div_ceil(warps.into()) as usize;
    let stretches =
        ends.windows(in_a_row).step_by(in_a_row.div_ceil(16)).map(|it| (it[0], it[in_a_row - 1]));
    let busy =
        stretches.filter(|(from, to)| EXIT_NS * CLOGGING_WARPS as f64 > CLOGGING * (to - from));
    busy.coalesce(|one, next| if next.0 <= one.1 { Ok((one.0, next.1)) } else { Err((one, next)) })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a block amid 20,000 of 4 warps, which take 5 µs each and end so far apart.
    fn amid(apart_ns: f64, accesses: f64) -> (f64, bool, f64) {
        let times =
            |from: f64| (0..20_000).map(|block| from + apart_ns * f64::from(block)).collect();
        let arrays = [
            (Quantity::StartNs, times(0.0)),
            (Quantity::EndNs, times(5000.0)),
            (Quantity::GlobalAccesses, vec![accesses; 20_000]),
        ];
        let record = Record::new(20_000, arrays).unwrap();
        let queue = ExitQueue::of(&record, 4).unwrap();
        (queue.busy_share(10_000), queue.has_clogged(10_000), queue.waiting_share(10_000))
    }

    #[test]
    fn ends_that_come_as_fast_as_they_are_taken_clog_only_blocks_that_wait_for_memory() {
        let (busy, is_clogged, _) = amid(4.0 * EXIT_NS, 100.0);
        assert!((busy - 1.0).abs() < 0.01 && is_clogged, "{busy}");
        let (busy, is_clogged, _) = amid(16.0 * EXIT_NS, 100.0);
        assert!((busy - 0.25).abs() < 0.01 && !is_clogged, "{busy}");
        assert!(!amid(4.0 * EXIT_NS, 4.0).1);
    }

    #[test]
    fn a_block_waits_in_proportion_to_the_ends_just_before_its_own() {
        for (apart_ns, waited_ns) in [(4.0 * EXIT_NS, AHEAD_NS), (16.0 * EXIT_NS, AHEAD_NS / 4.0)] {
            let found_ns = 5000.0 * amid(apart_ns, 4.0).2;
            assert!((found_ns - waited_ns).abs() <= 4.0 * EXIT_NS, "{found_ns}");
        }
    }
}
