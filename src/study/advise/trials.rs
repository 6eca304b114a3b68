//! How many trials advice gives a launch. Chance matters less in a large grid, so that gets fewer.

use super::miniature::FEWEST_BLOCKS;
use crate::experiment::{Case, Remedy, Step};

/// As many trials as have so many `blocks` in all, up to the `most`.
struct Budget {
    blocks: u64,
    most: u32,
}

const SEARCH: Budget = Budget { blocks: 40_000, most: OF_EVERY_SAMPLE };
const RANKING: Budget = Budget { blocks: 600_000, most: 64 };

/// So many take each of a fit's posterior samples once.
pub const OF_EVERY_SAMPLE: u32 = 16;
/// The most in a search. A miniature's own error is larger than what further trials would settle.
const OF_A_MINIATURE: u32 = 4;

impl Budget {
    /// A power of two takes every posterior sample equally often.
    fn trials(&self, blocks: u64) -> u32 {
        1 << (self.blocks / blocks.max(1)).clamp(1, self.most.into()).ilog2()
    }
}

/// For each of the many launches that a search looks at.
pub fn to_search(blocks: u64) -> u32 {
    SEARCH.trials(blocks)
}

/// The same where it chooses among remedies.
pub fn to_choose(blocks: u64, is_fitted: bool, is_miniature: bool) -> u32 {
    // Fewer trials would stand for only a part of a fit's posterior samples.
    let least = if is_fitted && blocks <= FEWEST_BLOCKS { OF_EVERY_SAMPLE / 2 } else { 1 };
    let trials = to_search(blocks).max(least);
    if is_miniature { trials.min(OF_A_MINIATURE) } else { trials }
}

/// A forecast would stop once its median is settled for its own interval. Most of that cancels in a
/// speed-up, which so needs more trials. `None` leaves a large grid to the forecast's own rule.
pub fn to_rank(case: &Case) -> Option<u32> {
    let steps = case.remedy.into_iter().flat_map(Remedy::steps);
    let pieces = steps.map(|step| if let Step::Split(pieces) = step { pieces.into() } else { 1 });
    let blocks = pieces.fold(case.blocks(), u64::saturating_mul);
    Some(RANKING.trials(blocks)).filter(|&trials| trials >= OF_EVERY_SAMPLE)
}
