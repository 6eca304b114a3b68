//! The speeds in one queue, for each number of simulated warps that it may hold.

use super::pace::Pace;
use super::tables::SpeedTables;
use super::warp_layout::WarpLayout;

/// A queue of `N` places with a certain number of warps.
pub struct Crowd<const N: usize> {
    /// Oldest first, where 1 is unhindered.
    pub speed: [f32; N],
    pub slowness: [f32; N],
    /// The sum of their speeds.
    pub throughput: f32,
    /// A skipping block's wait behind them all, as a share of the longest.
    pub starvation: f32,
    /// Of an SM that has no other queue, and no other kernel.
    pub pace: Pace,
}

impl<const N: usize> Crowd<N> {
    /// By the number of warps.
    pub fn all(tables: &SpeedTables, layout: &WarpLayout) -> Vec<Self> {
        (0..=layout.queue_room).map(|warps| Self::of(warps, tables, layout)).collect()
    }

    fn of(warps: usize, tables: &SpeedTables, layout: &WarpLayout) -> Self {
        let mut speed = [1.0; N];
        if layout.issue_load > 0.0 {
            for (rank, speed) in speed[..warps].iter_mut().enumerate() {
                *speed = tables.speed(rank, warps) as f32;
            }
        }
        let (throughput, starvation) = (tables.throughput[warps] as f32, tables.starvation[warps]);
        let pace = Pace::new(throughput, starvation, 1.0, tables, layout);
        Self { speed, slowness: speed.map(f32::recip), throughput, starvation, pace }
    }
}
