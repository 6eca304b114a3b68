//! A few of a launch's working blocks, which stand for all of them on a few SMs.

use super::launch::Launch;
use super::sharing::Sharing;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkingBlock {
    /// In the grid.
    pub position: u64,
    /// The skipping blocks before it.
    pub skips: u64,
    pub cost: f32,
    pub readers: f32,
}

/// Every `stride`th, in launch order.
pub fn working_blocks(launch: &Launch, stride: u64, seed: u64) -> Vec<WorkingBlock> {
    let sharing = Sharing::of(launch, seed);
    let (mut blocks, mut end, mut skips, mut next) = (Vec::new(), 0, 0, 0);
    for run in launch.runs(seed) {
        end += run.blocks;
        if !run.works() {
            (skips, next) = (skips + run.blocks, next + run.blocks);
        }
        while next < end {
            let readers = sharing.readers(next);
            blocks.push(WorkingBlock { position: next, skips, cost: run.cost, readers });
            next += stride;
        }
    }
    blocks
}

/// So many of `blocks`, in launch order, at evenly spaced ranks of their costs. The costliest is among
/// them, and so is the one at the position `also`.
pub fn sampled(blocks: &[WorkingBlock], count: usize, also: Option<usize>) -> Vec<WorkingBlock> {
    // The bits of positive floats are in the order of their values.
    let key =
        |it: &WorkingBlock| u64::from(!it.cost.to_bits()) << 32 | u64::from(it.readers.to_bits());
    let mut ranks: Vec<_> = blocks.iter().map(key).zip(0..).collect();
    ranks.sort_by_key(|it| it.0);
    let rank = |at: usize| if at == 0 { 0 } else { (2 * at + 1) * blocks.len() / (2 * count) };
    let mut kept: Vec<_> = (0..count).map(|at| ranks[rank(at)].1).collect();
    if let Some(also) = also.filter(|also| !kept.contains(also)) {
        let like = kept.partition_point(|&at| blocks[at].cost > blocks[also].cost);
        kept[like.max(1).min(count - 1)] = also;
    }
    kept.sort_unstable();
    kept.into_iter().map(|at| blocks[at]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{BlockShape, Bytes};

    #[test]
    fn a_stride_counts_only_the_blocks_that_work() {
        let launch = Launch::new(12, BlockShape::new(32, 32, Bytes::ZERO));
        let launch = launch.costs([0, 1, 1, 0, 0, 2, 2, 2, 2, 0, 3, 0].map(f64::from)).unwrap();
        let taken = working_blocks(&launch, 3, 0).into_iter();
        let taken = Vec::from_iter(taken.map(|it| (it.position, it.skips, it.cost)));
        assert_eq!(taken, [(1, 1, 1.0), (6, 3, 2.0), (10, 4, 3.0)]);
    }

    #[test]
    fn a_sample_keeps_the_costliest_block_and_one_that_is_asked_for() {
        let cost = |block| match block {
            3 => 30.0,
            990 => 20.0,
            _ => f64::from(block % 2),
        };
        let launch = Launch::new(1000, BlockShape::new(32, 32, Bytes::ZERO));
        let blocks = working_blocks(&launch.costs((0..1000).map(cost)).unwrap(), 1, 0);
        let kept = sampled(&blocks, 5, Some(495));
        assert_eq!(Vec::from_iter(kept.iter().map(|it| it.cost)), [30.0, 1.0, 1.0, 1.0, 20.0]);
        assert_eq!((kept[4].position, kept[4].skips), (990, 495));
    }
}
