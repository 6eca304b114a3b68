//! The cost of every block of a grid, streamed as runs.

use std::iter;
use std::ops::Range;

use super::costs::Costs;
use super::pattern::Pattern;
use super::run::{Run, Runs, Tally, by_cost, joined, median_cost, within};
use crate::base::{Dim3, child_seed};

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
    /// Only the working blocks, in that order.
    LiveHeaviestFirst,
}

/// A pattern and its costs, cut to a part and then rearranged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mask {
    pub pattern: Pattern,
    pub costs: Costs,
    /// Pins a random mask. Without it every trial draws a fresh one.
    pub seed: Option<u64>,
    /// Tells the masks of a scene apart. The parts of one grid share it, and so share one draw.
    pub salt: u64,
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
        self.seed.is_none() && (self.pattern.varies() || self.costs.varies())
    }

    /// The most that the pattern and its costs ask of one block, before the limit holds it back.
    pub fn largest_cost(&self, grid: Dim3) -> f32 {
        let stretches = self.pattern.stretches(grid).filter(|(blocks, _)| !blocks.is_empty());
        let costs = stretches.map(|(blocks, cost)| cost * self.costs.largest_factor(blocks, grid));
        costs.fold(0.0, f32::max)
    }

    /// How many blocks [`Mask::runs`] covers.
    pub fn items(&self, grid: Dim3, seed: u64) -> u64 {
        match self.arrangement {
            Arrangement::LiveOnly | Arrangement::LiveHeaviestFirst => {
                self.as_given(grid, seed).collect::<Tally>().live
            }
            _ => self.covered(grid),
        }
    }

    /// No run is empty, and neighbours differ in cost.
    pub fn runs(&self, grid: Dim3, seed: u64) -> Box<dyn Iterator<Item = Run> + '_> {
        let runs = self.as_given(grid, seed);
        match self.arrangement {
            Arrangement::AsGiven => runs,
            Arrangement::AllWork => {
                // A file's costs may be in any unit, so 1 means nothing there.
                let cost = match &self.pattern {
                    Pattern::Listed(listed) => median_cost(listed.iter().copied()).unwrap_or(1.0),
                    _ => 1.0,
                };
                joined(runs.map(move |run| if run.works() { run } else { Run { cost, ..run } }))
            }
            Arrangement::LiveOnly => joined(runs.filter(|run| run.works())),
            Arrangement::LiveFirst => {
                let blocks = self.covered(grid);
                let live = runs.filter(|run| run.works());
                joined(within(live.chain(iter::once(Run::skipping(blocks))), 0..blocks))
            }
            Arrangement::HeaviestFirst => heaviest_first(runs),
            Arrangement::LiveHeaviestFirst => {
                Box::new(heaviest_first(runs).filter(|run| run.works()))
            }
        }
    }

    fn covered(&self, grid: Dim3) -> u64 {
        let blocks = grid.count();
        self.part.as_ref().map_or(blocks, |part| part.end.min(blocks).saturating_sub(part.start))
    }

    /// Before it is cut or rearranged.
    pub fn of_whole_grid(&self, grid: Dim3, seed: u64) -> Box<dyn Iterator<Item = Run> + '_> {
        let seed = self.seed.unwrap_or_else(|| child_seed(seed, self.salt));
        let skips = self.pattern.runs(grid, child_seed(seed, 0));
        self.costs.apply(skips, grid, child_seed(seed, 1))
    }

    pub(super) fn as_given(&self, grid: Dim3, seed: u64) -> Runs<'_> {
        let runs = self.of_whole_grid(grid, seed);
        match &self.part {
            Some(part) => Box::new(within(runs, part.clone())),
            None => runs,
        }
    }
}

fn heaviest_first(runs: Runs<'_>) -> Runs<'_> {
    Box::new(by_cost(runs).into_iter().rev())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded;

    fn each_block(mask: &Mask, grid: Dim3, seed: u64) -> Vec<f32> {
        let runs: Vec<Run> = mask.runs(grid, seed).collect();
        assert!(runs.iter().all(|run| run.blocks > 0));
        assert!(runs.windows(2).all(|pair| pair[0].cost != pair[1].cost));
        let costs: Vec<f32> =
            runs.iter().flat_map(|run| iter::repeat_n(run.cost, run.blocks as usize)).collect();
        assert_eq!(costs.len() as u64, mask.items(grid, seed));
        costs
    }

    fn any_mask() -> impl Strategy<Value = Mask> {
        let pct = prop_oneof![Just(0.0), Just(100.0), 0.0..100.0, 97.0..100.0];
        (0..12_usize, pct, 1..70_u64, 0..4_usize).prop_map(|(pattern, pct, length, costs)| {
            let patterns = [
                Pattern::Random { pct },
                Pattern::Independent { pct },
                Pattern::Tail { pct },
                Pattern::Head { pct },
                Pattern::Even { pct },
                Pattern::Runs { pct, length },
                Pattern::Checkerboard,
                Pattern::Prefix { live: length },
                Pattern::Period { period: length, live: length / 2 },
                Pattern::Rows { live: [0, 9, 300].into(), repeat: 2, cost_per_live: Some(0.5) },
                Pattern::Triangle { upper: true },
                Pattern::Triangle { upper: false },
            ];
            let ramp = Costs::Ramp { first: 2.0, last: 0.5 };
            let costs =
                [Costs::Equal, ramp, Costs::Causal { step: 1.0 }, Costs::Exponential][costs];
            Mask { costs, ..Mask::of(patterns[pattern].clone()) }
        })
    }

    fn any_grid() -> impl Strategy<Value = Dim3> {
        (1..200_u32, 1..6_u32, 1..3_u32).prop_map(|(x, y, z)| Dim3::new(x, y, z))
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn parts_add_up_to_the_whole_grid(mask in any_mask(), grid in any_grid(), cut in 0.0..1.0, seed: u64) {
            let whole = each_block(&mask, grid, seed);
            prop_assert_eq!(whole.len() as u64, grid.count());
            let cut = (cut * grid.count() as f64) as u64;
            let parts = [0..cut, cut..grid.count()]
                .map(|part| each_block(&Mask { part: Some(part), ..mask.clone() }, grid, seed));
            prop_assert_eq!(parts.concat(), whole);
        }

        #[test]
        fn arrangements_match_the_same_done_block_by_block(mask in any_mask(), grid in any_grid(), seed: u64) {
            let arranged = |arrangement| each_block(&Mask { arrangement, ..mask.clone() }, grid, seed);
            let mut costs = arranged(Arrangement::AsGiven);
            let all: Vec<f32> = costs.iter().map(|&cost| if cost > 0.0 { cost } else { 1.0 }).collect();
            prop_assert_eq!(arranged(Arrangement::AllWork), all);
            costs.sort_by_key(|&cost| cost == 0.0);
            prop_assert_eq!(&arranged(Arrangement::LiveFirst), &costs);
            let live = costs.partition_point(|&cost| cost > 0.0);
            prop_assert_eq!(arranged(Arrangement::LiveOnly), &costs[..live]);
            costs.sort_by(|a, b| b.total_cmp(a));
            prop_assert_eq!(arranged(Arrangement::HeaviestFirst), costs);
        }

        #[test]
        fn no_block_costs_more_than_the_largest_cost(mask in any_mask(), grid in any_grid(), seed: u64) {
            let largest = mask.largest_cost(grid) * (1.0 + f32::EPSILON);
            prop_assert!(mask.costs.varies() || mask.runs(grid, seed).all(|run| run.cost <= largest));
        }

        #[test]
        fn a_mask_that_does_not_vary_ignores_the_seed(mask in any_mask(), grid in any_grid(), pin: Option<u64>) {
            let mask = Mask { seed: pin, ..mask };
            prop_assert!(mask.varies() || each_block(&mask, grid, 1) == each_block(&mask, grid, 2));
        }
    }

    #[test]
    fn a_drawn_cost_stops_at_the_limit() {
        let heavy = Pattern::Listed([Run { blocks: 100, cost: 1e6 }].into());
        let mask = Mask { costs: Costs::Exponential, ..Mask::of(heavy) };
        assert_eq!(each_block(&mask, 100.into(), 1).into_iter().reduce(f32::max), Some(1e6));
    }

    #[test]
    fn seed_and_salt_each_give_another_mask() {
        let mask = Mask::of(Pattern::Random { pct: 50.0 });
        let first = each_block(&mask, 200.into(), 1);
        assert_ne!(first, each_block(&mask, 200.into(), 2));
        assert_ne!(first, each_block(&Mask { salt: 1, ..mask }, 200.into(), 1));
    }
}
