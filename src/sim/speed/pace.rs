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

    /// The queues' warps have a summed speed of `issued`, and the fullest queue has `crowd` warps.
    #[inline]
    pub fn new(
        issued: f32,
        crowd: usize,
        throttle: f32,
        tables: &SpeedTables,
        layout: &WarpLayout,
    ) -> Self {
        let issued = issued * layout.width as f32;
        let own = if layout.sm_load > 0.0 { tables.sm.speed(issued * layout.sm_load) } else { 1.0 };
        let (speed, wait) = (own * throttle, layout.longest_wait * tables.starvation[crowd]);
        Self {
            speed,
            ticks_per_loop: (speed * layout.per_tick).recip(),
            throughput: issued * speed,
            wanted: issued * own,
            may_starve: wait > layout.shortest_wait
                && wait * starving(speed) > layout.shortest_wait,
        }
    }

    /// By the number of warps, for a kernel that has the SM to itself. Empty with several queues.
    pub fn of_one_queue(tables: &SpeedTables, layout: &WarpLayout) -> Vec<Self> {
        let pace = |warps| Self::new(tables.throughput[warps], warps, 1.0, tables, layout);
        if layout.queues == 1 { (0..=layout.queue_room).map(pace).collect() } else { Vec::new() }
    }
}
