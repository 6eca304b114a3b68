//! How fast one SM runs the warps that it holds.

use super::tables::{SpeedTables, starving};
use super::warp_layout::WarpLayout;

#[derive(Clone, Copy)]
pub struct Pace {
    /// What the SM's own resource, and other kernels, leave of a warp's speed.
    pub speed: f32,
    /// The time of a typical loop at that speed.
    pub ticks_per_loop: f32,
    /// The warps' summed speed, with the other kernels and without.
    pub throughput: f32,
    pub wanted: f32,
    /// Whether a block behind all its warps could wait long enough to matter.
    pub may_starve: bool,
}

impl Pace {
    pub const IDLE: Self = Self {
        speed: 1.0,
        ticks_per_loop: f32::INFINITY,
        throughput: 0.0,
        wanted: 0.0,
        may_starve: false,
    };

    /// The queues' warps have a summed speed of `issued`, and `starvation` is that of the fullest.
    #[inline]
    pub fn new(
        issued: f32,
        starvation: f32,
        throttle: f32,
        tables: &SpeedTables,
        layout: &WarpLayout,
    ) -> Self {
        let issued = issued * layout.width as f32;
        let own = if layout.sm_load > 0.0 { tables.sm.speed(issued * layout.sm_load) } else { 1.0 };
        let (speed, wait) = (own * throttle, layout.longest_wait * starvation);
        Self {
            speed,
            ticks_per_loop: (speed * layout.per_tick).recip(),
            throughput: issued * speed,
            wanted: issued * own,
            may_starve: wait > layout.shortest_wait
                && wait * starving(speed) > layout.shortest_wait,
        }
    }
}
