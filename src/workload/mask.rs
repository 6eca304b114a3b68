//! The cost of every block of a grid, streamed as runs.

use std::ops::Range;
use std::sync::Arc;

use crate::shape::Dim3;

/// Consecutive blocks of one cost: 0 exits early, 1 is an ordinary working block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// Never zero.
    pub blocks: u64,
    pub cost: f32,
}

/// Which blocks skip.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Pattern {
    /// Every block works.
    #[default]
    None,
    /// The last `pct` per cent skip.
    Tail { pct: f64 },
    /// Costs as a file gave them.
    Listed(Arc<[Run]>),
}

/// How a remedy rearranges the pattern's blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Arrangement {
    #[default]
    AsGiven,
    /// Blocks that would skip do an ordinary block's work.
    AllWork,
    /// Only the working blocks are launched.
    LiveOnly,
    /// The working blocks come first, and the rest of the grid skips.
    LiveFirst,
    /// The whole grid, in falling order of cost.
    HeaviestFirst,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mask {
    pub pattern: Pattern,
    /// Pins a random mask. Without it every trial draws a fresh one.
    pub seed: Option<u64>,
    pub arrangement: Arrangement,
    /// The blocks that this launch covers, where the grid is split over several.
    pub part: Option<Range<u64>>,
}

impl Mask {
    pub fn of(pattern: Pattern) -> Self {
        Self { pattern, ..Self::default() }
    }

    /// Whether each seed gives a different mask.
    pub fn varies(&self) -> bool {
        false
    }

    pub fn items(&self, grid: Dim3, _seed: u64) -> u64 {
        grid.count()
    }

    pub fn runs(&self, grid: Dim3, _seed: u64) -> Box<dyn Iterator<Item = Run> + '_> {
        let blocks = grid.count();
        let skipped = match &self.pattern {
            Pattern::None => 0,
            Pattern::Tail { pct } => (blocks as f64 * pct / 100.0) as u64,
            Pattern::Listed(runs) => return Box::new(runs.iter().copied()),
        };
        let runs =
            [Run { blocks: blocks - skipped, cost: 1.0 }, Run { blocks: skipped, cost: 0.0 }];
        Box::new(runs.into_iter().filter(|run| run.blocks > 0))
    }
}
