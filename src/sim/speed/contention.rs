//! One launch's [`WorkingBlocks`], in the smallest form that holds them.
//!
//! With the sizes known to the compiler, an SM's warps need no loop and no allocation.

use super::sm::Arrival;
use super::starved::Stall;
use super::tables::SpeedTables;
use super::warp_layout::{MOST_QUEUES, MOST_WARPS, WarpLayout};
use super::working_blocks::WorkingBlocks;
use crate::sim::ticks::{SlotId, Ticks};

/// Named by the queues of an SM, and their places.
pub enum Contention<'a> {
    OneOf4(WorkingBlocks<'a, 1, 4>),
    OneOf8(WorkingBlocks<'a, 1, 8>),
    OneOf16(WorkingBlocks<'a, 1, 16>),
    OneOfMost(WorkingBlocks<'a, 1, MOST_WARPS>),
    TwoOf16(WorkingBlocks<'a, 2, 16>),
    TwoOfMost(WorkingBlocks<'a, 2, MOST_WARPS>),
    FourOf8(WorkingBlocks<'a, MOST_QUEUES, 8>),
    FourOf16(WorkingBlocks<'a, MOST_QUEUES, 16>),
    FourOfMost(WorkingBlocks<'a, MOST_QUEUES, MOST_WARPS>),
}

macro_rules! in_any_form {
    ($contention:expr, $blocks:ident => $action:expr) => {
        match $contention {
            Contention::OneOf4($blocks) => $action,
            Contention::OneOf8($blocks) => $action,
            Contention::OneOf16($blocks) => $action,
            Contention::OneOfMost($blocks) => $action,
            Contention::TwoOf16($blocks) => $action,
            Contention::TwoOfMost($blocks) => $action,
            Contention::FourOf8($blocks) => $action,
            Contention::FourOf16($blocks) => $action,
            Contention::FourOfMost($blocks) => $action,
        }
    };
}

/// [`WorkingBlocks`] says what each method does.
impl<'a> Contention<'a> {
    pub fn new(now: Ticks, sms: usize, tables: &'a SpeedTables, layout: WarpLayout) -> Self {
        match (layout.queues, layout.queue_room) {
            (1, ..=4) => Self::OneOf4(WorkingBlocks::new(now, sms, tables, layout)),
            (1, ..=8) => Self::OneOf8(WorkingBlocks::new(now, sms, tables, layout)),
            (1, ..=16) => Self::OneOf16(WorkingBlocks::new(now, sms, tables, layout)),
            (1, _) => Self::OneOfMost(WorkingBlocks::new(now, sms, tables, layout)),
            (2, ..=16) => Self::TwoOf16(WorkingBlocks::new(now, sms, tables, layout)),
            (2, _) => Self::TwoOfMost(WorkingBlocks::new(now, sms, tables, layout)),
            (_, ..=8) => Self::FourOf8(WorkingBlocks::new(now, sms, tables, layout)),
            (_, ..=16) => Self::FourOf16(WorkingBlocks::new(now, sms, tables, layout)),
            _ => Self::FourOfMost(WorkingBlocks::new(now, sms, tables, layout)),
        }
    }

    #[inline(always)]
    pub fn next(&self) -> Ticks {
        in_any_form!(self, blocks => blocks.next)
    }

    pub fn find_cache_full(&mut self) {
        in_any_form!(self, blocks => blocks.find_cache_full());
    }

    #[inline(always)]
    pub fn join(&mut self, now: Ticks, sm: usize, block: Arrival, work: f32, intensity: f32) {
        in_any_form!(self, blocks => blocks.join(now, sm, block, work, intensity));
    }

    #[inline(always)]
    pub fn stall(&self, sm: usize, block: Arrival) -> Option<Stall> {
        match in_any_form!(self, blocks => blocks.may_starve[sm]) {
            true => in_any_form!(self, blocks => blocks.stall(sm, block)),
            false => None,
        }
    }

    pub fn starve(&mut self, now: Ticks, sm: usize, slot: SlotId, behind: Stall, checks: f32) {
        in_any_form!(self, blocks => blocks.starve(now, sm, slot, behind, checks));
    }

    #[inline(always)]
    pub fn finish(&mut self, now: Ticks, ended: &mut Vec<SlotId>) -> usize {
        in_any_form!(self, blocks => blocks.finish(now, ended))
    }

    #[inline(always)]
    pub fn congestion(&self) -> f64 {
        in_any_form!(self, blocks => blocks.congestion())
    }

    #[inline(always)]
    pub fn fullness(&self) -> f32 {
        in_any_form!(self, blocks => blocks.fullness())
    }

    #[inline(always)]
    pub fn bandwidth(&self) -> f64 {
        in_any_form!(self, blocks => blocks.bandwidth())
    }

    pub(super) fn utilisation(&self, sm: usize) -> [f64; 2] {
        in_any_form!(self, blocks => blocks.utilisation(sm))
    }

    pub(super) fn throttle(&mut self, now: Ticks, sm: usize, on_sm: f64, on_chip: f64) {
        in_any_form!(self, blocks => blocks.throttle(now, sm, on_sm, on_chip));
    }
}
