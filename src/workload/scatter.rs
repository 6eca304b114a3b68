//! Random skips, drawn in launch order with no memory, in time that follows the number of runs.
//!
//! The rarer kind of block is "marked". Each block is marked with a chance that depends only on
//! how many blocks and marks are left (selection sampling; Knuth's Algorithm S).

use rand::Rng;

use super::run::Run;
use crate::base::{Generator, generator};

/// Below this chance, one logarithm for each gap is cheaper than one draw for each block.
const SPARSE: f64 = 1.0 / 32.0;

#[derive(Clone, Copy)]
enum Marks {
    /// Exactly this many more.
    Count(u64),
    /// Each block independently.
    Chance(f64),
}

pub(super) struct Scatter {
    generator: Generator,
    marks: Marks,
    /// Whether a marked block is one that works.
    marks_work: bool,
    /// Blocks not yet decided.
    left: u64,
    /// The kind of the last run given out.
    marked: bool,
    /// Blocks decided and not yet given out: unmarked ones, then a word from its lowest bit.
    gap: u64,
    word: u64,
    bits: u32,
}

impl Scatter {
    /// Every choice of `skipped` among `blocks` is equally likely.
    pub fn exactly(skipped: u64, blocks: u64, seed: u64) -> Self {
        let live = blocks - skipped;
        Self::new(Marks::Count(live.min(skipped)), live < skipped, blocks, seed)
    }

    pub fn independent(skip_chance: f64, blocks: u64, seed: u64) -> Self {
        let rarer = skip_chance.min(1.0 - skip_chance);
        Self::new(Marks::Chance(rarer), skip_chance > 0.5, blocks, seed)
    }

    fn new(marks: Marks, marks_work: bool, left: u64, seed: u64) -> Self {
        Self {
            generator: generator(seed),
            marks,
            marks_work,
            left,
            marked: true,
            gap: 0,
            word: 0,
            bits: 0,
        }
    }

    /// The chance of a mark when `left` blocks are undecided.
    fn chance(&self, left: u64) -> f64 {
        match self.marks {
            Marks::Count(count) => count as f64 / left as f64,
            Marks::Chance(chance) => chance,
        }
    }

    /// Decides up to 64 blocks without branching on the outcome, which no processor could predict.
    fn decide_word(&mut self) {
        (self.word, self.bits) = (0, self.left.min(64) as u32);
        for bit in 0..self.bits {
            let draw = self.generator.next_u64();
            let marked = match &mut self.marks {
                Marks::Count(count) => {
                    let marked =
                        ((u128::from(draw) * u128::from(self.left)) >> 64) < *count as u128;
                    *count -= u64::from(marked);
                    marked
                }
                Marks::Chance(chance) => unit(draw) < *chance,
            };
            self.word |= u64::from(marked) << bit;
            self.left -= 1;
        }
    }

    /// Crosses unmarked blocks and says how many. A mark that ends the gap goes into the word.
    ///
    /// The chance rises along a gap, so this draws a geometric gap at the highest chance within
    /// reach, and keeps the mark in proportion to the true chance there (thinning).
    fn cross_gap(&mut self) -> u64 {
        let reach = self.left.div_ceil(16);
        let highest = self.chance(self.left - reach + 1);
        let draw = unit(self.generator.next_u64());
        let gap = ((libm::log(draw) / libm::log1p(-highest)) as u64).min(reach);
        self.left -= gap;
        if gap < reach {
            let marked = unit(self.generator.next_u64()) * highest < self.chance(self.left);
            if let Marks::Count(count) = &mut self.marks {
                *count -= u64::from(marked);
            }
            (self.word, self.bits) = (u64::from(marked), 1);
            self.left -= 1;
        }
        gap
    }

    /// Decides more blocks once the word is used up, and says how many unmarked ones come first.
    #[cold]
    fn decide(&mut self) -> u64 {
        let mut gap = 0;
        while self.bits == 0 && self.left > 0 {
            match self.chance(self.left) {
                SPARSE.. => self.decide_word(),
                0.0 => gap += std::mem::take(&mut self.left),
                _ => gap += self.cross_gap(),
            }
        }
        gap
    }

    /// How many of the word's bits are of the kind `marked`, from its lowest on.
    fn leading(&self, marked: bool) -> u32 {
        (self.word ^ u64::from(marked).wrapping_neg()).trailing_zeros()
    }

    fn run_of(&self, blocks: u64) -> Run {
        Run { blocks, cost: f32::from(self.marked == self.marks_work) }
    }

    #[inline(never)]
    fn next_across_words(&mut self) -> Option<Run> {
        // Only the very first run can come out empty with more to follow.
        (0..2).find_map(|_| {
            self.marked = !self.marked;
            let blocks = self.take_alike(self.marked);
            (blocks > 0).then(|| self.run_of(blocks))
        })
    }

    /// Takes the blocks up to the next one that is not of the kind `marked`.
    fn take_alike(&mut self, marked: bool) -> u64 {
        let mut blocks = 0;
        while self.gap == 0 || !marked {
            let alike = self.leading(marked).min(self.bits);
            blocks += std::mem::take(&mut self.gap) + u64::from(alike);
            self.word = self.word.unbounded_shr(alike);
            self.bits -= alike;
            if self.bits > 0 || self.left == 0 {
                break;
            }
            self.gap = self.decide();
        }
        blocks
    }
}

/// No run is empty, and neighbours differ.
impl Iterator for Scatter {
    type Item = Run;

    fn next(&mut self) -> Option<Run> {
        let alike = self.leading(!self.marked);
        if self.gap > 0 || alike >= self.bits {
            return self.next_across_words();
        }
        (self.marked, self.word, self.bits) = (!self.marked, self.word >> alike, self.bits - alike);
        Some(self.run_of(alike.into()))
    }
}

/// Random bits as a number strictly between 0 and 1.
pub(super) fn unit(bits: u64) -> f64 {
    ((bits >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::run::Tally;
    use crate::workload::run::within;

    /// The mean and variance, over many draws, of the live blocks in `range`.
    fn moments(draw: impl Fn(u64) -> Scatter, range: std::ops::Range<u64>) -> (f64, f64) {
        let live = |seed| within(draw(seed), range.clone()).collect::<Tally>().live as f64;
        let counts: Vec<f64> = (0..4000).map(live).collect();
        let mean = counts.iter().sum::<f64>() / 4000.0;
        (mean, counts.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / 3999.0)
    }

    fn assert_near((mean, variance): (f64, f64), expected: (f64, f64)) {
        assert!((mean - expected.0).abs() < 4.0 * (expected.1 / 4000.0).sqrt(), "mean {mean}");
        assert!((variance / expected.1 - 1.0).abs() < 0.1, "variance {variance}");
    }

    #[test]
    fn any_quarter_of_an_exact_count_is_hypergeometric() {
        // Sparse, on the border between the two methods, dense, and sparse skips.
        for live in [8, 62, 1000, 1980] {
            let share = live as f64 / 2000.0;
            let variance = 500.0 * share * (1.0 - share) * 1500.0 / 1999.0;
            for start in [0, 700, 1500] {
                let draw = |seed| Scatter::exactly(2000 - live, 2000, seed);
                assert_near(moments(draw, start..start + 500), (500.0 * share, variance));
            }
        }
    }

    #[test]
    fn independent_skips_are_binomial() {
        for chance in [0.01, 0.3, 0.9, 0.995] {
            let draw = |seed| Scatter::independent(chance, 1000, seed);
            let mean = 1000.0 * (1.0 - chance);
            assert_near(moments(draw, 0..1000), (mean, mean * chance));
        }
    }

    #[test]
    fn a_grid_too_large_to_walk_gets_its_exact_count() {
        let tally: Tally = Scatter::exactly((1 << 50) - 1000, 1 << 50, 1).collect();
        assert_eq!((tally.blocks, tally.live), (1 << 50, 1000));
    }
}
