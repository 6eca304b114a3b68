//! Runs of blocks: the form in which every mask is streamed.

use std::iter;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

/// The most that one block may cost.
pub const LARGEST_COST: f64 = 1e6;

/// Consecutive blocks of one cost: 0 exits early, 1 is an ordinary working block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// Never zero in the runs of a mask.
    pub blocks: u64,
    pub cost: f32,
}

pub(super) type Runs<'a> = Box<dyn Iterator<Item = Run> + 'a>;

impl Run {
    pub(super) fn working(blocks: u64) -> Self {
        Self { blocks, cost: 1.0 }
    }

    pub(super) fn skipping(blocks: u64) -> Self {
        Self { blocks, cost: 0.0 }
    }

    /// The cost of each of its blocks.
    pub fn costs(self) -> impl Iterator<Item = f32> {
        iter::repeat_n(self.cost, self.blocks as usize)
    }

    pub fn works(self) -> bool {
        self.cost > 0.0
    }
}

/// What a mask's runs add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, derive_more::Add)]
pub struct Tally {
    pub blocks: u64,
    /// The blocks that work.
    pub live: u64,
    /// The sum of their costs.
    pub work: f64,
}

impl Tally {
    pub fn skip_pct(self) -> f64 {
        100.0 * (self.blocks - self.live) as f64 / self.blocks.max(1) as f64
    }
}

impl FromIterator<Run> for Tally {
    fn from_iter<I: IntoIterator<Item = Run>>(runs: I) -> Self {
        runs.into_iter().fold(Self::default(), |sum, run| Self {
            blocks: sum.blocks + run.blocks,
            live: sum.live + run.blocks * u64::from(run.works()),
            work: sum.work + run.blocks as f64 * f64::from(run.cost),
        })
    }
}

/// One run for each cost, in rising order. Memory follows the number of different costs.
pub(super) fn by_cost(runs: impl Iterator<Item = Run>) -> Vec<Run> {
    // The bits of positive floats are in the order of their values.
    let mut blocks_by_cost = HashMap::default();
    for run in runs {
        *blocks_by_cost.entry(run.cost.abs().to_bits()).or_insert(0) += run.blocks;
    }
    blocks_by_cost
        .into_iter()
        .sorted_unstable()
        .map(|(bits, blocks)| Run { blocks, cost: f32::from_bits(bits) })
        .collect()
}

/// The cost of the middle working block, if any block works.
pub fn median_cost(runs: impl Iterator<Item = Run>) -> Option<f32> {
    let working = by_cost(runs.filter(|run| run.works()));
    let (all, mut passed) = (working.iter().map(|run| run.blocks).sum::<u64>(), 0);
    working.into_iter().find_map(|run| {
        passed += run.blocks;
        (2 * passed > all).then_some(run.cost)
    })
}

/// One cost for each block.
pub fn each_block(runs: impl Iterator<Item = Run>) -> Vec<f32> {
    runs.flat_map(Run::costs).collect()
}

/// The runs of blocks with these costs.
pub fn runs_of(costs: &[f32]) -> Arc<[Run]> {
    let run = |same: &[f32]| Run { blocks: same.len() as u64, cost: same[0] };
    costs.chunk_by(|a, b| a == b).map(run).collect()
}

/// Drops empty runs and joins neighbours of one cost, so that equal masks have equal runs.
pub(super) fn joined<'a>(mut runs: impl Iterator<Item = Run> + 'a) -> Runs<'a> {
    let mut open = Run::skipping(0);
    Box::new(iter::from_fn(move || {
        for run in runs.by_ref().filter(|run| run.blocks > 0) {
            if open.blocks > 0 && run.cost != open.cost {
                return Some(std::mem::replace(&mut open, run));
            }
            open = Run { blocks: open.blocks + run.blocks, ..run };
        }
        Some(std::mem::replace(&mut open, Run::skipping(0))).filter(|run| run.blocks > 0)
    }))
}

/// The blocks whose positions lie in `range`.
pub fn within(runs: impl Iterator<Item = Run>, range: Range<u64>) -> impl Iterator<Item = Run> {
    runs.scan(0, move |end: &mut u64, run| {
        let start = *end;
        *end += run.blocks;
        let blocks = range.end.min(*end).saturating_sub(start.max(range.start));
        (start < range.end).then_some(Run { blocks, ..run })
    })
    .filter(|run| run.blocks > 0)
}
