//! Which blocks each slot took in one trial.

use crate::sim::ticks::SlotId;

/// A block, with all that its place among the others decides.
#[derive(Clone, Copy, Default)]
pub struct Placed {
    pub item: u64,
    pub cost: f32,
    pub age: u64,
    pub first_warp: u32,
}

/// By slot, in order.
#[derive(Default)]
pub struct Placement(Vec<Vec<Placed>>);

impl Placement {
    pub(super) fn add(&mut self, id: SlotId, block: Placed) {
        self.0.resize_with(self.0.len().max(id as usize + 1), Vec::new);
        self.0[id as usize].push(block);
    }

    pub(super) fn replay(&self) -> Replay<'_> {
        Replay(self.0.iter().map(|blocks| blocks.iter()).collect())
    }
}

/// What each slot has yet to take.
pub struct Replay<'a>(Vec<std::slice::Iter<'a, Placed>>);

impl Replay<'_> {
    pub fn slots(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn has_more(&self, id: SlotId) -> bool {
        self.0[id as usize].len() > 0
    }

    pub fn take(&mut self, id: SlotId) -> Placed {
        self.0[id as usize].next().copied().unwrap_or_default()
    }
}
