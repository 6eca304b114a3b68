//! Which waves of a long grid need no simulating.
//!
//! The grid is cut into chunks of whole waves of working blocks. Of a stretch of chunks that are
//! alike, a few are simulated, and their time stands for the others' in proportion to their load.

use crate::workload::{Run, Tally};

/// A chunk has this many waves of working blocks, or fewer if it has that many of all blocks.
const WORKING_WAVES: u64 = 8;
const ALL_WAVES: u64 = 32;
/// A sparse chunk ends here even in the middle of a working wave.
const MOST_WAVES: u64 = 512;
/// Its work must keep every slot busy for this many times its costliest block.
const OUTLASTING: f64 = 2.0;
/// Chunks are alike if their share of working blocks, and their mean cost, differ by less than this.
const ALIKE: f64 = 1.25;
/// A stretch's first chunk lets it settle. Of the rest, powers of this are simulated, and the last.
const THINNING: u64 = 4;
/// A grid that has fewer chunks to simulate is too short to gain much, and is simulated whole.
const FEWEST_SIMULATED: usize = 4;
/// No more runs than this are kept, which take 16 MB.
const MOST_KEPT: usize = 1 << 20;

/// The end of a simulated chunk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    /// The index of the first block after it.
    pub at: u64,
    /// The skipped time that each unit of its own time stands for.
    pub weight: f64,
    /// The blocks after it that are skipped.
    pub skipped: Tally,
}

impl Mark {
    fn before(at: u64) -> Self {
        Self { at, weight: 0.0, skipped: Tally::default() }
    }
}

pub struct SteadyWaves {
    /// In launch order; none if nothing can be skipped.
    pub marks: Vec<Mark>,
    /// The grid with one run in place of each skipped chunk, unless that takes too many. Drawing a
    /// random mask again would take a seventh of a trial.
    pub runs: Option<Vec<Run>>,
}

/// `load` is about in proportion to a chunk's time.
pub fn steady_waves(
    runs: impl Iterator<Item = Run>,
    wave: u64,
    load: impl Fn(Tally) -> f64,
) -> SteadyWaves {
    let (mut marks, mut stretch, mut at) = (Vec::new(), None::<Stretch>, 0);
    let rest = Run { blocks: 0, cost: 0.0 };
    let mut chunks = Chunks { runs, wave, rest, kept: Vec::new(), is_whole: true };
    let (mut next, mut end) = (chunks.read(), 0);
    while let Some(chunk) = next {
        at += chunk.blocks;
        let start = std::mem::replace(&mut end, chunks.kept.len());
        next = chunks.read();
        let Some(own) = stretch.as_mut().filter(|own| are_alike(own.first, chunk)) else {
            marks.push(Mark::before(at));
            stretch = Some(Stretch::new(chunk, marks.len()));
            continue;
        };
        own.chunks += 1;
        let is_last = next.is_none_or(|next| !are_alike(own.first, next));
        if is_last || own.chunks == THINNING.pow(own.chunks.ilog(THINNING)) {
            own.simulated += load(chunk);
            marks.push(Mark::before(at));
            if is_last {
                own.weigh(&mut marks);
            }
        } else if let Some(last) = marks.last_mut() {
            own.skipped += load(chunk);
            last.skipped = last.skipped + chunk;
            if chunks.is_whole {
                chunks.kept.splice(start..end, [Run { blocks: chunk.blocks, cost: 1.0 }]);
                end = start + 1;
            }
        }
    }
    if marks.len() < FEWEST_SIMULATED {
        marks.clear();
    }
    marks.truncate(marks.iter().rposition(|mark| mark.weight > 0.0).map_or(0, |last| last + 1));
    SteadyWaves { marks, runs: chunks.is_whole.then_some(chunks.kept) }
}

struct Stretch {
    first: Tally,
    /// Where the marks after that of its first chunk begin.
    marks_from: usize,
    /// Its chunks after the first.
    chunks: u64,
    /// Their loads.
    simulated: f64,
    skipped: f64,
}

impl Stretch {
    fn new(first: Tally, marks_from: usize) -> Self {
        Self { first, marks_from, chunks: 0, simulated: 0.0, skipped: 0.0 }
    }

    fn weigh(&self, marks: &mut [Mark]) {
        let weight = self.skipped / self.simulated;
        marks[self.marks_from..].iter_mut().for_each(|mark| mark.weight = weight);
    }
}

fn are_alike(one: Tally, other: Tally) -> bool {
    let near = |a: f64, b: f64| a <= ALIKE * b && b <= ALIKE * a;
    let [(one_share, one_cost), (other_share, other_cost)] =
        [one, other].map(|it| (it.live as f64 / it.blocks as f64, it.work / it.live.max(1) as f64));
    near(one_share, other_share) && near(one_cost, other_cost)
}

struct Chunks<I> {
    runs: I,
    wave: u64,
    /// What the last chunk left of its last run.
    rest: Run,
    /// The runs read so far, cut at the ends of chunks, and whether none is missing.
    kept: Vec<Run>,
    is_whole: bool,
}

impl<I: Iterator<Item = Run>> Chunks<I> {
    /// A chunk's time ends when the next block starts, so the last blocks make no chunk. They are kept.
    fn read(&mut self) -> Option<Tally> {
        let (wave, mut rest) = (self.wave, self.rest);
        let (mut chunk, mut costliest, mut to_wave) = (Tally::default(), 0.0_f32, wave);
        let mut open = rest;
        loop {
            if rest.blocks == 0 {
                self.keep(open);
                rest = self.runs.next()?;
                open = rest;
            }
            let blocks = rest.blocks.min(if rest.works() { to_wave } else { ALL_WAVES * wave });
            (rest.blocks, chunk.blocks) = (rest.blocks - blocks, chunk.blocks + blocks);
            if rest.works() {
                (chunk.live, to_wave) = (chunk.live + blocks, to_wave - blocks);
                chunk.work += blocks as i64 as f64 * f64::from(rest.cost);
                costliest = if rest.cost > costliest { rest.cost } else { costliest };
            }
            if to_wave > 0 && chunk.blocks < MOST_WAVES * wave {
                continue;
            }
            let is_long = chunk.live >= WORKING_WAVES * wave || chunk.blocks >= ALL_WAVES * wave;
            if is_long && chunk.work >= OUTLASTING * f64::from(costliest) * wave as f64 {
                self.keep(Run { blocks: open.blocks - rest.blocks, ..open });
                self.rest = if rest.blocks > 0 { rest } else { self.runs.next()? };
                return Some(chunk);
            }
            to_wave = if to_wave == 0 { wave } else { to_wave };
        }
    }

    #[inline]
    fn keep(&mut self, run: Run) {
        self.is_whole &= self.kept.len() < MOST_KEPT;
        if self.is_whole && run.blocks > 0 {
            self.kept.push(run);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks_of(runs: &[(u64, f32)]) -> Vec<Mark> {
        let runs = runs.iter().map(|&(blocks, cost)| Run { blocks, cost });
        steady_waves(runs, 10, |chunk| chunk.work).marks
    }

    #[test]
    fn the_kept_runs_give_every_simulated_block_its_cost() {
        let runs = (0..5000).map(|at| Run { blocks: 1 + at % 7, cost: (at % 3) as f32 });
        let costs = |runs: Vec<Run>| -> Vec<f32> {
            runs.iter().flat_map(|run| vec![run.cost; run.blocks as usize]).collect()
        };
        let SteadyWaves { marks, runs: kept } = steady_waves(runs.clone(), 10, |chunk| chunk.work);
        let [mut given, mut kept] = [runs.collect(), kept.unwrap()].map(costs);
        assert_ne!(given, kept);
        for mark in marks.iter().rev() {
            let skipped = mark.at as usize..(mark.at + mark.skipped.blocks) as usize;
            given.drain(skipped.clone());
            kept.drain(skipped);
        }
        assert_eq!(given, kept);
    }

    #[test]
    fn too_many_runs_are_not_kept() {
        let short = (0..MOST_KEPT).map(|at| Run { blocks: 1, cost: (at % 2) as f32 });
        let runs = [Run { blocks: 1, cost: 1e6 }].into_iter().chain(short);
        assert!(steady_waves(runs, 10, |chunk| chunk.work).runs.is_none());
    }

    #[test]
    fn the_weights_make_up_for_exactly_the_skipped_work() {
        let marks = marks_of(&[(80_005, 2.0)]);
        let skipped: u64 = marks.iter().map(|mark| mark.skipped.blocks).sum();
        assert!(skipped > 79_000 && skipped.is_multiple_of(10), "{skipped}");
        let weighed: f64 = marks.iter().map(|mark| 80.0 * mark.weight).sum();
        assert!((weighed - skipped as f64).abs() < 1e-6);
    }

    #[test]
    fn each_stretch_is_sampled_ever_less_often_and_at_its_end() {
        let chunk = 10 * WORKING_WAVES;
        let marks = marks_of(&[(30 * chunk, 1.0), (10 * chunk + 5, 2.0)]);
        let simulated: Vec<_> = marks.iter().map(|mark| mark.at / chunk).collect();
        assert_eq!(simulated, [1, 2, 5, 17, 30, 31, 32, 35, 40]);
    }

    #[test]
    fn a_block_follows_every_mark_wherever_the_grid_ends() {
        for blocks in 4000..4100 {
            let marks = marks_of(&[(blocks, 1.0)]);
            assert!(marks.last().is_some_and(|last| last.at < blocks), "{blocks}");
        }
    }

    #[test]
    fn a_short_grid_and_one_that_a_single_block_outlasts_are_simulated_whole() {
        assert_eq!(marks_of(&[(450, 1.0)]), []);
        assert_eq!(marks_of(&[(1, 1e5), (80_000, 1.0)]), []);
    }
}
