//! A large launch, shrunk onto a few SMs so that advice can simulate it hundreds of times.
//!
//! It runs as many waves, and so takes about as long. The search trusts that. The ranking takes
//! only the spread from it, around one trial at full size.

use crate::base::LaunchConfig;
use crate::device::Device;
use crate::experiment::Case;
use crate::workload::{Launch, Mask, Pattern, Run, sampled, working_blocks};

/// A launch is shrunk if it has so many working blocks, and then keeps about that many.
pub const FEWEST_BLOCKS: u64 = 16_000;
const KEPT_BLOCKS: u64 = 4_000;
const FEWEST_SMS: u64 = 6;
/// Sorting more blocks would take longer than the waves that the simulator does not skip.
const MOST_BLOCKS: u64 = 4_000_000;

pub struct Miniature {
    pub device: Device,
    /// How many of the card's SMs each of its own stands for.
    pub weight: f64,
}

impl Miniature {
    /// `None` unless the case is one plain launch of a fitted kernel, with many blocks of listed costs.
    pub fn of(case: &Case) -> Option<Self> {
        let is_listed =
            |it: &&Launch| matches!(it.mask.pattern, Pattern::Listed(_)) && !it.mask.varies();
        let launch = case
            .only_launch()
            .filter(is_listed)
            .filter(|it| it.config == LaunchConfig::PLAIN && case.costs[0].is_timed())?;
        let live =
            Some(launch.tally(0).live).filter(|it| (FEWEST_BLOCKS..=MOST_BLOCKS).contains(it))?;
        let sms = (u64::from(case.device.sms) * KEPT_BLOCKS / live).max(FEWEST_SMS);
        let weight = f64::from(case.device.sms) / sms as f64;
        (weight >= 2.0).then(|| Self { device: case.device.shrunk(sms as u32, weight), weight })
    }

    /// A sample of its working blocks, each in its place, with the same share of skips between them.
    /// The block that ends last is always kept.
    pub fn launch(&self, launch: &Launch) -> Launch {
        let live = working_blocks(launch, 1, 0);
        let slots =
            self.device.wave(self.device.occupancy(&launch.block).blocks_per_sm, launch.config);
        let count = (live.len() as f64 / self.weight).ceil() as usize;
        let ends = live.iter().scan(0.0, |start, block| {
            *start += f64::from(block.cost) / (self.weight * slots as f64);
            Some(*start + f64::from(block.cost))
        });
        let last = (0..).zip(ends).max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0);
        let kept = sampled(&live, count, last);
        let (mut costs, mut readers, mut skipped) = (Vec::new(), Vec::new(), 0);
        let blocks = kept.iter().map(|block| (block.skips, Some(block)));
        for (skips_before, block) in blocks.chain([(launch.items(0) - live.len() as u64, None)]) {
            let skips = (skips_before as f64 / self.weight).ceil() as u64 - skipped;
            skipped += skips;
            let skips = (skips > 0).then_some(Run { blocks: skips, cost: 0.0 });
            costs.extend(skips.into_iter().chain(block.map(|it| Run { blocks: 1, cost: it.cost })));
            readers.extend(
                skips.into_iter().chain(block.map(|it| Run { blocks: 1, cost: it.readers })),
            );
        }
        Launch {
            grid: ((count as u64 + skipped) as u32).into(),
            mask: Mask::of(Pattern::Listed(costs.into())),
            sharing: launch.sharing.as_ref().map(|_| readers.into()),
            record: None,
            ..launch.clone()
        }
    }
}
