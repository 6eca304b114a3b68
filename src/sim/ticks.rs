//! The plain numbers of the event loop.

/// An instant or a duration in picoseconds: `Time`, unwrapped for the event loop.
pub type Ticks = u64;
/// The time of an event that will not happen.
pub const NEVER: Ticks = Ticks::MAX;
/// Names a resident block.
pub type SlotId = u32;

/// The first tick past `now + ticks`; [`NEVER`] if that is infinite.
#[inline(always)]
pub fn after(now: Ticks, ticks: f32) -> Ticks {
    const TOO_LONG: f32 = 4e18;
    if ticks < TOO_LONG { now + 1 + (ticks as i64).max(0) as Ticks } else { NEVER }
}
