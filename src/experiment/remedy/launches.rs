//! Each remedy as the launches that it comes to. The simulator and the runner both take those.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::combination::Remedy;
use super::join::Join;
use super::step::{Loop, Step};
use crate::base::{Axis, BlockShape, Bytes, Error, LaunchConfig, Result};
use crate::device::Device;
use crate::workload::{Arrangement, CostGrid, Kernel, Launch, Schedule};

/// What the compaction kernel compiles to.
const COMPACTION_THREADS: u32 = 256;
const COMPACTION_REGISTERS: u32 = 16;
const COMPACTION_SHARED: Bytes = Bytes::new(16);

/// How far costs from durations lie from the true ones on a crowded SM, as the standard deviation of
/// a logarithm. Chosen on H100 and H200 timelines of blocks whose costs are known.
const ROUGHNESS: f32 = 0.28;

/// What the user has said of the changes that they can make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Freedom {
    /// Whether the order along x, y and z may change. `None` if the user has not said.
    pub axes: Option<[bool; 3]>,
    /// A thread's registers once the kernel loops over items.
    pub loop_registers: Option<u32>,
    /// How the results of a block's pieces can be joined.
    #[serde(default)]
    pub join: Join,
}

/// A new order of the slices along one axis of a grid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Permutation {
    /// `x`, `y` or `z`, in the grid as it was given.
    pub axis: &'static str,
    /// Position `n` takes the slice that was at `order[n]`.
    pub order: Vec<u32>,
}

/// What a cut launches. Block `n` of the new grid does piece `index[n]` of the `count[n]` equal
/// pieces of the old block `block[n]`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pieces {
    /// Blocks above this cost are cut, and no piece is above it.
    pub limit: f64,
    /// A position in the old grid, with x fastest.
    pub block: Vec<u32>,
    /// Counted from 0.
    pub index: Vec<u32>,
    /// 1 for a block that stays whole.
    pub count: Vec<u32>,
}

impl Remedy {
    /// The launches that take the place of `launch`, in the order that the host issues them.
    pub fn apply(self, launch: &Launch, device: &Device, freedom: Freedom) -> Result<Vec<Launch>> {
        let applied = || {
            if launch.config.cluster > 1 && !self.steps().all(Step::keeps_clusters) {
                return Err(Error::bad_input("it would break up the clusters").help("leave it out"));
            }
            let roughness = roughness(launch, device);
            let mut changed = self.on_axes(launch, roughness)?;
            if changed.grid != launch.grid {
                device.check_launch(changed.grid, &changed.block)?;
            }
            let mut before = None;
            for step in self.steps() {
                match step {
                    Step::NoEarlyExit => changed.mask.arrangement = Arrangement::AllWork,
                    Step::ExactGrid => changed.mask.arrangement = Arrangement::LiveOnly,
                    Step::HeaviestFirst
                        if roughness > 0.0
                            && let Ok(grid) = CostGrid::of(&changed) =>
                    {
                        changed = roughly_sorted(grid, &changed, roughness);
                    }
                    Step::HeaviestFirst => changed.mask.arrangement = Arrangement::HeaviestFirst,
                    Step::Compaction => {
                        before = Some(compaction(&changed, device));
                        changed.mask.arrangement = Arrangement::LiveFirst;
                    }
                    Step::Persistent(kind, per_sm) => {
                        persist(&mut changed, kind, per_sm, device, freedom.loop_registers)?;
                    }
                    _ => {}
                }
            }
            Ok(before.into_iter().chain([changed]).collect())
        };
        applied().map_err(|error| error.at(format_args!("`{}`", self.name())))
    }

    /// The order that it gives an axis of `launch`, if it reorders one.
    pub fn permutation(self, launch: &Launch) -> Option<Permutation> {
        let step = self.steps().find(|step| matches!(step, Step::Sort(_) | Step::Reverse(_)))?;
        let (axis, order) = reordering(step, &CostGrid::of(launch).ok()?, 0.0)?;
        Some(Permutation { axis: axis.name(), order })
    }

    /// The pieces in launch order, if it is a cut.
    pub fn listed_pieces(self, launch: &Launch) -> Option<Pieces> {
        let most = self.steps().find(|step| matches!(step, Step::Cut(_)))?.pieces()?;
        let grid = CostGrid::of(launch).ok()?;
        let (counts, mut order) = (grid.counts(most), Vec::from_iter(0..grid.costs().len()));
        if self.steps().any(|step| step == Step::HeaviestFirst) {
            let cost = |block: usize| grid.costs()[block] / counts[block].max(1) as f32;
            order.sort_by_cached_key(|&block| Reverse(cost(block).to_bits()));
        }
        let pieces = |block: usize| {
            let count = counts[block];
            (0..count).map(move |index| (block as u32, index, count))
        };
        let (block, index, count) = order.into_iter().flat_map(pieces).collect();
        Some(Pieces { limit: f64::from(grid.costliest()) / f64::from(most), block, index, count })
    }

    fn on_axes(self, launch: &Launch, roughness: f32) -> Result<Launch> {
        let is_on_axes = |step: &Step| step.keeps_blocks() || step.pieces().is_some();
        let mut steps = self.steps().filter(is_on_axes).peekable();
        if steps.peek().is_none() {
            return Ok(launch.clone());
        }
        let change = |grid: CostGrid, step| match (step, reordering(step, &grid, roughness)) {
            (_, Some((axis, order))) => Ok(grid.permuted(axis, &order)),
            (Step::Swap(one, other), _) => Ok(grid.swapped(one, other)),
            (Step::Split(pieces), _) => grid.split(pieces),
            (Step::Cut(pieces), _) => grid.cut(pieces),
            _ => Ok(grid.tightened(launch.config.cluster)),
        };
        Ok(steps.try_fold(CostGrid::of(launch)?, change)?.into_launch(launch))
    }
}

/// A sort by rough costs leaves the true ones partly out of order. Simulating the rough costs in perfect
/// order would promise too much, so they are sorted by keys that are this rough again.
fn roughness(launch: &Launch, device: &Device) -> f32 {
    let resident = device.arch.resident_blocks(&launch.block).max(1) as f32;
    if launch.has_rough_costs { ROUGHNESS * (1.0 - 1.0 / resident) } else { 0.0 }
}

fn roughly_sorted(grid: CostGrid, launch: &Launch, roughness: f32) -> Launch {
    let line = grid.in_a_line();
    let order = line.blurred(roughness).heaviest_first(Axis::X);
    Launch { grid: launch.grid, ..line.permuted(Axis::X, &order).into_launch(launch) }
}

fn reordering(step: Step, grid: &CostGrid, roughness: f32) -> Option<(Axis, Vec<u32>)> {
    match step {
        Step::Sort(axis) if roughness > 0.0 => {
            Some((axis, grid.blurred(roughness).heaviest_first(axis)))
        }
        Step::Sort(axis) => Some((axis, grid.heaviest_first(axis))),
        Step::Reverse(axis) => Some((axis, (0..axis.extent(grid.grid())).rev().collect())),
        _ => None,
    }
}

fn persist(
    launch: &mut Launch,
    kind: Loop,
    per_sm: Option<u32>,
    device: &Device,
    registers: Option<u32>,
) -> Result<()> {
    launch.schedule = match kind {
        Loop::GridStride => Schedule::GridStride,
        Loop::AtomicQueue => Schedule::AtomicQueue,
    };
    let looping =
        BlockShape { registers: registers.unwrap_or(launch.block.registers), ..launch.block };
    let fitting = device.check_launch(1.into(), &looping)?.blocks_per_sm;
    let workers = fitting.min(per_sm.unwrap_or(u32::MAX));
    launch.workers_per_sm =
        Some(workers).filter(|&it| it < device.arch.resident_blocks(&launch.block));
    Ok(())
}

/// One thread for each block of `launch`, on the same stream.
fn compaction(launch: &Launch, device: &Device) -> Launch {
    let items = launch.mask.part.as_ref().map_or(launch.grid.count(), |part| part.end - part.start);
    let blocks = items.div_ceil(COMPACTION_THREADS.into());
    let grid = blocks.min(device.arch.largest_grid.x.into()) as u32;
    let block = BlockShape::new(COMPACTION_THREADS, COMPACTION_REGISTERS, COMPACTION_SHARED);
    Launch {
        name: "compaction".to_owned(),
        stream: launch.stream,
        priority: launch.priority,
        config: LaunchConfig { cluster: 1, repeat: 1, ..launch.config },
        ..Launch::of(Kernel::Compaction { items }, grid, block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::stats::correlation;
    use crate::workload::each_block;

    #[test]
    fn rough_costs_of_blocks_that_share_an_sm_are_sorted_only_roughly() {
        let device = Device::preset("h100-sxm").unwrap();
        let sorted = |remedy: &str, has_rough_costs, shared| {
            let launch = Launch::new(500, BlockShape::new(256, 32, Bytes::new(shared)));
            let launch =
                Launch { has_rough_costs, ..launch.costs((1..=500).map(f64::from)).unwrap() };
            let changed =
                remedy.parse::<Remedy>().unwrap().apply(&launch, &device, Freedom::default());
            Vec::from_iter(each_block(changed.unwrap()[0].runs(0)).into_iter().map(f64::from))
        };
        let falling = Vec::from_iter((1..=500).rev().map(f64::from));
        for remedy in ["sort-x", "heaviest-first"] {
            assert_eq!(sorted(remedy, false, 0), falling);
            assert_eq!(sorted(remedy, true, 200_000), falling);
            let mut rough = sorted(remedy, true, 0);
            assert!((0.8..0.98).contains(&correlation(&rough, &falling)), "{remedy}");
            rough.sort_by(|a, b| b.total_cmp(a));
            assert_eq!(rough, falling);
        }
    }
}
