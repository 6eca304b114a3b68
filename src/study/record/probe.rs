//! Whether a launch's timeline can have its ends taken, or only its starts.

use crate::base::{LaunchConfig, Time};
use crate::experiment::{Recording, TimedLaunch};
use crate::gpu::Probe;
use crate::workload::{EXIT_NS, Quantity, Record};

/// Where taking ends comes to more than so many times the time of a full card, only starts are taken.
const MOST_EXIT_SHARE: f64 = 1.5;
/// About how many times longer a block takes on a full card than alone. From fits on an H100.
const CROWDED_SLOWDOWN: f64 = 3.0;

/// How many of its blocks run at once.
pub fn capacity(recording: &Recording, launch: &TimedLaunch) -> u64 {
    let device = &recording.gpus[launch.gpu];
    let resident = device.occupancy(&launch.block.in_clusters(launch.cluster)).blocks_per_sm;
    device.wave(resident, LaunchConfig { cluster: launch.cluster, ..LaunchConfig::PLAIN })
}

/// Ends would hide how fast a full card works if they swamp the time for which it is full. A few long
/// blocks make that a small part of the launch.
pub fn timeline_probe(recording: &Recording, at: usize, counts: &Record) -> Probe {
    let launch = &recording.launches[at];
    let (capacity, blocks) = (capacity(recording, launch), launch.grid.count());
    let full_share = |count: &[f64]| {
        let crowded = CROWDED_SLOWDOWN * count.iter().sum::<f64>() / capacity as f64;
        crowded / count.iter().copied().fold(0.0, f64::max)
    };
    let shares = Quantity::COUNTS.iter().filter_map(|it| counts.get(*it)).map(full_share);
    // One wave has no later starts to learn from. `min` passes over a count that is always 0.
    let share = shares.filter(|_| blocks > capacity).fold(1.0, f64::min);
    let exits = Time::from_ns(EXIT_NS * blocks as f64 * f64::from(launch.block.warps()));
    if exits > launch.time.scaled(MOST_EXIT_SHARE * share) {
        Probe::Starts
    } else {
        Probe::StartsAndEnds
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{BlockShape, Bytes, Context};

    /// As measured on an H100: SMs 124 to 131 take no cluster of four, and two groups have 18 SMs.
    #[test]
    fn fewer_blocks_run_at_once_in_clusters() {
        let folder = format!("{}/results/recording/particles", env!("CARGO_MANIFEST_DIR"));
        let recording = Recording::load(folder, &Context::new()).unwrap();
        let block = BlockShape::new(128, 32, Bytes::new(200_000));
        let launch = |cluster| TimedLaunch { block, cluster, ..recording.launches[0] };
        assert_eq!([1, 4].map(|cluster| capacity(&recording, &launch(cluster))), [132, 120]);
    }

    /// Taking its ends would hold the sparse product's last start up for five times as long as the
    /// whole launch takes once it is cut up.
    #[test]
    fn a_long_block_does_not_hide_that_the_others_are_light() {
        let probes = |name: &str| {
            let folder = format!("{}/results/{name}", env!("CARGO_MANIFEST_DIR"));
            let recording = Recording::load(folder, &Context::new()).unwrap();
            let probe = |(at, counts): &(usize, _)| {
                timeline_probe(&recording, *at, std::sync::Arc::as_ref(counts))
            };
            crate::base::distinct(recording.records.iter().map(probe))
        };
        assert_eq!(probes("unequal/sparse_product/recording"), [Probe::Starts]);
        for heavy in [
            "unequal/tile_rasteriser/recording",
            "unequal/decode_attention/recording",
            "recording/particles",
        ] {
            assert_eq!(probes(heavy), [Probe::StartsAndEnds], "{heavy}");
        }
    }
}
