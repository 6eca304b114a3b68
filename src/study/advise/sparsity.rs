//! A launch's mask, made sparser or denser.

use crate::workload::{Costs, Launch, Mask, Pattern, Run, Tally};

/// A mask like the launch's own in which `pct` per cent skip.
pub fn with_pct(launch: &Launch, pct: f64) -> Mask {
    let pattern = match &launch.mask.pattern {
        Pattern::None | Pattern::Random { .. } => Pattern::Random { pct },
        Pattern::Independent { .. } => Pattern::Independent { pct },
        Pattern::Tail { .. } | Pattern::Prefix { .. } => Pattern::Tail { pct },
        Pattern::Head { .. } => Pattern::Head { pct },
        Pattern::Even { .. } => Pattern::Even { pct },
        &Pattern::Runs { length, .. } => Pattern::Runs { pct, length },
        shaped => {
            let shape = Mask::of(shaped.clone());
            let runs: Vec<_> = shape.runs(launch.grid, 0).collect();
            let Tally { blocks, live, work } = runs.iter().copied().collect();
            if live == blocks {
                // There is no gap to widen.
                let mean = (work / live as f64) as f32;
                let costs = match launch.mask.costs {
                    Costs::Equal => Costs::Ramp { first: mean, last: mean },
                    own => own,
                };
                return Mask { pattern: Pattern::Random { pct }, costs, ..launch.mask.clone() };
            }
            Pattern::Listed(stretched(&runs, pct).into())
        }
    };
    Mask { pattern, ..launch.mask.clone() }
}

/// Each stretch of working blocks shrinks, or grows into the gap after it, in proportion. It keeps
/// its place and its mean cost, so at the mask's own percentage the same blocks work.
fn stretched(runs: &[Run], pct: f64) -> Vec<Run> {
    let own_pct = runs.iter().copied().collect::<Tally>().skip_pct();
    let mut stretched = Vec::new();
    // What rounding has left over, so that short stretches thin out rather than vanish.
    let mut owed = 0.0;
    for segment in runs.chunk_by(|run, next| run.works() || !next.works()) {
        let Tally { blocks, live, work } = segment.iter().copied().collect();
        owed += match pct > own_pct {
            true => live as f64 * (100.0 - pct) / (100.0 - own_pct),
            false => blocks as f64 - (blocks - live) as f64 * pct / own_pct,
        };
        let working = (owed.round() as u64).min(blocks);
        owed -= working as f64;
        let cost = if live == 0 { 1.0 } else { (work / live as f64) as f32 };
        stretched
            .extend([Run { blocks: working, cost }, Run { blocks: blocks - working, cost: 0.0 }]);
    }
    stretched.retain(|run| run.blocks > 0);
    stretched
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_shrink_and_grow_in_their_places() {
        let runs = |list: &[(u64, f32)]| -> Vec<_> {
            list.iter().map(|&(blocks, cost)| Run { blocks, cost }).collect()
        };
        let half = runs(&[(2, 3.0), (8, 0.0), (8, 1.0), (2, 0.0)]);
        assert_eq!(stretched(&half, 50.0), half);
        assert_eq!(stretched(&half, 75.0), runs(&[(1, 3.0), (9, 0.0), (4, 1.0), (6, 0.0)]));
        assert_eq!(stretched(&half, 25.0), runs(&[(6, 3.0), (4, 0.0), (9, 1.0), (1, 0.0)]));
        assert_eq!(stretched(&half, 0.0), runs(&[(10, 3.0), (10, 1.0)]));
    }
}
