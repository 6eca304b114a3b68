//! What the engine keeps for each resident block, each launch and each SM.

use crate::sim::dispatch::{Hands, Supply, Wait};
use crate::sim::plan::Plan;
use crate::sim::speed::Arrival;
use crate::sim::{Behaviour, NEVER, Refill, SlotId, Ticks, Work};
use crate::units::Time;
use crate::workload::Schedule;

/// A resident block and the item that it is on. Only a persistent block has more than one item.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub launch: u32,
    pub sm: u16,
    /// It has yet to learn the item's cost.
    pub checking: bool,
    pub cost: f32,
    /// How many skipped items it passes in this step.
    pub checks: f32,
    pub first_warp: u32,
    /// Its share of the items, where they are dealt in advance.
    pub hand: u32,
    pub age: u64,
    pub item: u64,
    pub start: Ticks,
}

impl Slot {
    pub fn arrival(&self, slot: SlotId) -> Arrival {
        Arrival { slot, age: self.age, first_warp: self.first_warp }
    }
}

/// A launch that has left its stream.
pub struct Running<'a> {
    pub supply: Supply<'a>,
    pub hands: Option<Hands>,
    pub schedule: Schedule,
    pub warps: u32,
    pub items: u64,
    /// Blocks that the dispatcher has placed and has yet to place.
    pub placed: u64,
    pub unplaced: u64,
    /// Blocks whose end it has not heard of.
    pub resident: u64,
    pub turnaround: Ticks,
    pub check: Ticks,
    /// The time of a block of cost 1, where nothing slows it.
    pub fixed: Option<f64>,
    /// Its position among the engine's crowds.
    pub crowd: Option<usize>,
    /// When its item counter is next free.
    pub counter_free: Ticks,
}

impl<'a> Running<'a> {
    pub fn new(plan: &Plan<'a>, index: usize, behaviour: &Behaviour, mask_seed: u64) -> Self {
        let launch = plan.launches[index].launch;
        let items = launch.items(mask_seed);
        let blocks = match launch.schedule {
            Schedule::Hardware => items,
            _ => items.min(plan.capacity(index)),
        };
        let hands = match (launch.schedule, plan.refill) {
            (Schedule::GridStride, _) => Some(blocks as usize),
            (Schedule::Hardware, Refill::Static) => Some(plan.device.sms as usize),
            _ => None,
        };
        Self {
            supply: Supply::new(launch.runs(mask_seed)),
            hands: hands.map(|hands| Hands::new(hands, items)),
            schedule: launch.schedule,
            warps: launch.block.warps(),
            items,
            placed: 0,
            unplaced: blocks,
            resident: 0,
            turnaround: plan.turnaround(launch).as_ps(),
            check: (plan.check_time(launch, behaviour) + plan.stride_time(index)).as_ps(),
            fixed: match behaviour.work {
                Work::Fixed(time) => Some(time.as_ps() as f64),
                Work::Shared(_) => None,
            },
            crowd: None,
            counter_free: 0,
        }
    }
}

/// When a launch ran in one trial.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Ticks,
    pub end: Ticks,
    pub waited: Option<Wait>,
    pub items: u64,
    pub skipped: u64,
}

impl Span {
    pub const UNSTARTED: Self = Self { start: NEVER, end: 0, waited: None, items: 0, skipped: 0 };
}

#[derive(Clone, Copy, Default)]
pub struct SmState {
    pub warps_started: u32,
    pub working: u32,
    pub busy_since: Ticks,
    pub busy: Time,
}
