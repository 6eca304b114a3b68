//! A launch's costs as an array, so that its slices can be moved, cut off and split.

use std::iter;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::launch::Launch;
use super::mask::{Arrangement, Mask};
use super::pattern::Pattern;
use super::run::{each_block, runs_of};
use crate::base::{Axis, Dim3, Error, Result, generator, grouped};

const MOST_BLOCKS: u64 = 1 << 23;

pub struct CostGrid {
    extents: [usize; 3],
    /// In launch order.
    costs: Vec<f32>,
    sharing: Option<Vec<f32>>,
    /// A record shows only that a block did little. It may still store a result.
    needs_skips: bool,
}

impl CostGrid {
    /// Fails unless the launch covers its whole grid with one fixed mask.
    pub fn of(launch: &Launch) -> Result<Self> {
        let Launch { mask, grid, sharing, .. } = launch;
        if mask.varies() {
            return Err(Error::bad_input(
                "each trial draws another mask, so no one order suits it",
            )
            .help("pin the mask with a `seed`"));
        }
        if mask.part.is_some() || mask.arrangement != Arrangement::AsGiven {
            return Err(Error::bad_input("a grid that is cut into launches has no axes to change")
                .help("leave out `launches` and `gpus`"));
        }
        check_size(grid.count())?;
        Ok(Self {
            extents: Axis::ALL.map(|axis| axis.extent(*grid) as usize),
            costs: each_block(launch.runs(0)),
            sharing: sharing.as_ref().map(|runs| each_block(runs.iter().copied())),
            needs_skips: launch.record.is_some(),
        })
    }

    pub fn grid(&self) -> Dim3 {
        let [x, y, z] = self.extents.map(|extent| extent as u32);
        Dim3::new(x, y, z)
    }

    /// `launch`, with these blocks.
    pub fn into_launch(self, launch: &Launch) -> Launch {
        Launch {
            grid: self.grid(),
            mask: Mask::of(Pattern::Listed(runs_of(&self.costs))),
            sharing: self.sharing.as_deref().map(runs_of),
            ..launch.clone()
        }
    }

    /// The slices along `axis`, in falling order of their summed cost. Equal ones keep their order.
    pub fn heaviest_first(&self, axis: Axis) -> Vec<u32> {
        let sums = self.sums(axis);
        let mut order: Vec<_> = (0..sums.len() as u32).collect();
        order.sort_by(|&a, &b| sums[b as usize].total_cmp(&sums[a as usize]));
        order
    }

    /// With each cost off by a factor whose logarithm has this standard deviation, the same at every call.
    pub fn blurred(&self, deviation: f32) -> Self {
        let mut random = generator(0);
        let blur =
            |cost: &f32| cost * libm::expf(deviation * random.sample::<f32, _>(StandardNormal));
        Self { costs: self.costs.iter().map(blur).collect(), sharing: None, ..*self }
    }

    /// All its blocks along x.
    pub fn in_a_line(self) -> Self {
        Self { extents: [self.costs.len(), 1, 1], ..self }
    }

    /// Slice `n` along `axis` becomes what slice `order[n]` was.
    pub fn permuted(&self, axis: Axis, order: &[u32]) -> Self {
        let mut offsets = self.offsets();
        let own = &offsets[axis as usize];
        offsets[axis as usize] = order.iter().map(|&slice| own[slice as usize]).collect();
        self.gathered(offsets)
    }

    pub fn swapped(&self, one: Axis, other: Axis) -> Self {
        let mut offsets = self.offsets();
        offsets.swap(one as usize, other as usize);
        self.gathered(offsets)
    }

    /// Without the empty slices at the end of each axis. The width stays a multiple of `cluster`.
    pub fn tightened(&self, cluster: u32) -> Self {
        let mut offsets = self.offsets();
        for (axis, step) in Axis::ALL.into_iter().zip([cluster as usize, 1, 1]) {
            let live = self.sums(axis).iter().rposition(|&sum| sum > 0.0).unwrap_or(0) + 1;
            offsets[axis as usize].truncate(live.next_multiple_of(step));
        }
        self.gathered(offsets)
    }

    /// Each block becomes `pieces` along x. It uses as few as keep them within that share of the
    /// costliest block, and the others skip.
    pub fn split(&self, pieces: u32) -> Result<Self> {
        let (pieces, [x, y, z]) = (pieces as usize, self.extents);
        check_size((self.costs.len() * pieces) as u64)?;
        let costliest = self.costliest();
        let of_block = |&cost: &f32| {
            let used = pieces_of(cost, costliest, pieces as u32).max(1) as usize;
            iter::repeat_n(cost / used as f32, used).chain(iter::repeat_n(0.0, pieces - used))
        };
        let each = |readers: &Vec<f32>| {
            readers.iter().flat_map(|&it| iter::repeat_n(it, pieces)).collect()
        };
        Ok(Self {
            extents: [x * pieces, y, z],
            costs: self.costs.iter().flat_map(of_block).collect(),
            sharing: self.sharing.as_ref().map(each),
            ..*self
        })
    }

    /// A line of only the pieces that [`Self::split`] would use, and of any skips that are needed.
    pub fn cut(&self, most: u32) -> Result<Self> {
        if self.costs.iter().all(|&cost| cost == 0.0) {
            return Err(Error::bad_input("no block works, so none can be cut").help("leave it out"));
        }
        let counts = self.counts(most);
        check_size(counts.iter().copied().map(u64::from).sum())?;
        let each = |values: &[f32], of_piece: fn(f32, u32) -> f32| -> Vec<f32> {
            let pieces = |(&value, &count)| iter::repeat_n(of_piece(value, count), count as usize);
            values.iter().zip(&counts).flat_map(pieces).collect()
        };
        let costs = each(&self.costs, |cost, count| cost / count as f32);
        let sharing = self.sharing.as_ref().map(|readers| each(readers, |readers, _| readers));
        Ok(Self { extents: [costs.len(), 1, 1], costs, sharing, ..*self })
    }

    /// The pieces of each block, if the costliest has `most`. A skip has none, unless it is needed.
    pub fn counts(&self, most: u32) -> Vec<u32> {
        let (costliest, least) = (self.costliest(), self.needs_skips.into());
        self.costs.iter().map(|&cost| pieces_of(cost, costliest, most).max(least)).collect()
    }

    pub fn costs(&self) -> &[f32] {
        &self.costs
    }

    pub fn costliest(&self) -> f32 {
        self.costs.iter().copied().fold(0.0, f32::max)
    }

    fn sums(&self, axis: Axis) -> Vec<f64> {
        let mut sums = vec![0.0; self.extents[axis as usize]];
        for period in self.costs.chunks(self.stride(axis) * sums.len()) {
            for (sum, slice) in sums.iter_mut().zip(period.chunks(self.stride(axis))) {
                *sum += slice.iter().map(|&cost| f64::from(cost)).sum::<f64>();
            }
        }
        sums
    }

    fn stride(&self, axis: Axis) -> usize {
        self.extents[..axis as usize].iter().product()
    }

    /// Where each slice of each axis starts.
    fn offsets(&self) -> [Vec<usize>; 3] {
        Axis::ALL
            .map(|axis| (0..self.extents[axis as usize]).map(|n| n * self.stride(axis)).collect())
    }

    fn gathered(&self, [xs, ys, zs]: [Vec<usize>; 3]) -> Self {
        let gather = |values: &Vec<f32>| {
            let mut gathered = Vec::with_capacity(xs.len() * ys.len() * zs.len());
            for row in zs.iter().flat_map(|z| ys.iter().map(move |y| y + z)) {
                gathered.extend(xs.iter().map(|x| values[row + x]));
            }
            gathered
        };
        let (costs, sharing) = (gather(&self.costs), self.sharing.as_ref().map(gather));
        Self { extents: [xs.len(), ys.len(), zs.len()], costs, sharing, ..*self }
    }
}

fn check_size(blocks: u64) -> Result<()> {
    if blocks <= MOST_BLOCKS {
        return Ok(());
    }
    let cause = format!(
        "axes are changed and blocks are cut only in grids of up to {} blocks",
        grouped(MOST_BLOCKS)
    );
    Err(Error::bad_input(cause).help("try it on a part of the grid"))
}

/// As few as keep each within one of `most` equal parts of the `costliest` block.
pub fn pieces_of(cost: f32, costliest: f32, most: u32) -> u32 {
    (f64::from(cost) * f64::from(most) / f64::from(costliest)).ceil() as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{BlockShape, Bytes};

    /// Three rows of four, whose sharing numbers the blocks from 1.
    fn grid() -> CostGrid {
        let costs = [1.0, 0.0, 0.0, 0.0, 4.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
        let launch = Launch::new(Dim3::new(4, 3, 1), BlockShape::new(32, 32, Bytes::ZERO));
        CostGrid::of(&launch.costs(costs).unwrap().sharing((1..=12).map(f64::from)).unwrap())
            .unwrap()
    }

    #[test]
    fn sorted_and_tightened_slices_keep_their_blocks_and_their_sharing() {
        let order = grid().heaviest_first(Axis::Y);
        assert_eq!(order, [1, 0, 2]);
        let tight = grid().permuted(Axis::Y, &order).tightened(1);
        assert_eq!((tight.grid(), tight.costs), (Dim3::new(2, 2, 1), vec![4.0, 2.0, 1.0, 0.0]));
        assert_eq!(tight.sharing.unwrap(), [5.0, 6.0, 1.0, 2.0]);
        assert_eq!(grid().tightened(4).grid(), Dim3::new(4, 2, 1));
    }

    #[test]
    fn swapping_axes_transposes() {
        let swapped = grid().swapped(Axis::X, Axis::Z);
        assert_eq!(swapped.grid(), Dim3::new(1, 3, 4));
        assert_eq!(swapped.sharing.unwrap()[..6], [1.0, 5.0, 9.0, 2.0, 6.0, 10.0]);
    }

    #[test]
    fn only_long_blocks_are_split() {
        let split = grid().tightened(1).split(2).unwrap();
        assert_eq!(split.costs, [1.0, 0.0, 0.0, 0.0, 2.0, 2.0, 2.0, 0.0]);
    }
}
