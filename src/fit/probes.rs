//! Which launches to time in order to calibrate a kernel.

use crate::device::Device;
use crate::workload::{Kernel, Launch, Mask, Pattern};

/// Single waves are timed at every number of blocks per SM up to this, and at steps beyond.
const EVERY_COUNT: u32 = 10;
/// Grids of several waves, in half waves.
const HALF_WAVES: [u32; 3] = [3, 10, 40];
/// Enough skipping blocks that the launch floor does not hide them.
const SKIPPING_BLOCKS: u32 = 20_000;

/// Launches of `launch`'s kernel and block in which all blocks work or all exit.
///
/// They do not depend on its grid or mask, so every case of one kernel and block shares them.
pub fn calibration_launches(device: &Device, launch: &Launch) -> Vec<Launch> {
    if matches!(launch.kernel, Kernel::Fixed(_) | Kernel::Compaction { .. }) {
        return Vec::new();
    }
    let (sms, resident) = (device.sms, device.occupancy(&launch.block).blocks_per_sm.max(1));
    // Part of the SMs tells the chip's bandwidth from an SM's resources.
    let mut working = vec![1, sms / 4, sms / 2];
    // Odd steps land on both sides of the stairs that four schedulers make.
    let timed = |count: &u32| *count <= EVERY_COUNT || count % 4 <= 1 || *count == resident;
    working.extend((1..=resident).filter(timed).map(|count| count * sms));
    // One block more costs a whole SM's share if an SM is the limit, and nothing if the chip is.
    let counts = [1, resident / 2, 3 * resident / 4, resident - 1, resident];
    working.extend(counts.map(|count| count * sms + 1));
    let several_waves = HALF_WAVES.map(|halves| halves * sms * resident / 2);
    working.extend(several_waves);
    let idle = vec![several_waves[0], several_waves[1], SKIPPING_BLOCKS];

    let mut launches = Vec::new();
    for (mut grids, pattern) in [(working, Pattern::None), (idle, Pattern::Tail { pct: 100.0 })] {
        grids.sort_unstable();
        grids.dedup();
        grids.retain(|&blocks| (1..=device.arch.largest_grid.x).contains(&blocks));
        launches.extend(grids.into_iter().map(|blocks| Launch {
            name: launch.name.clone(),
            mask: Mask::of(pattern.clone()),
            ..Launch::of(launch.kernel.clone(), blocks, launch.block)
        }));
    }
    launches
}
