//! How the dispatcher sees a device's SMs.

use crate::device::{Device, Mechanism};

/// A report queue keeps its waiting SMs in one `u64`.
const LARGEST_QUEUE: usize = 64;

pub struct Layout {
    /// The order in which SMs with equal room get a block.
    pub ties: Vec<u16>,
    /// The group that leads the first wave, and how many turns of the others lie between its own.
    pub lead: Option<(Vec<u16>, u32)>,
    /// The other groups. Empty where nobody has measured them.
    pub groups: Vec<Vec<u16>>,
    /// The SMs of each queue that reports freed slots.
    pub queues: Vec<Vec<u16>>,
}

impl Layout {
    pub fn of(device: &Device) -> Self {
        let timing = &device.timing;
        let mut groups = timing.sm_groups.value.clone();
        let turns = timing.lead_group_turns.value;
        let lead = (turns > 0 && groups.len() > 1).then(|| (groups.remove(0), turns));
        let leaders = lead.as_ref().map_or(&[][..], |lead| &lead.0);

        // One SM of every TPC comes before the second of any.
        let mut ties: Vec<u16> = (0..device.sms as u16).collect();
        ties.sort_by_key(|sm| (!leaders.contains(sm), u32::from(*sm) % device.arch.sms_per_tpc));

        // The lead group's SMs are the rest of the smallest groups, and report with them.
        let mut queues = groups.clone();
        for tpc in leaders.chunks(device.arch.sms_per_tpc as usize) {
            if let Some(smallest) = queues.iter_mut().min_by_key(|queue| queue.len()) {
                smallest.extend(tpc);
            }
        }
        let oversized = queues.iter().any(|queue| queue.len() > LARGEST_QUEUE);
        if queues.is_empty() || queues.len() > LARGEST_QUEUE || oversized {
            let count = ties.len().div_ceil(LARGEST_QUEUE);
            let queue = |first| ties.iter().copied().skip(first).step_by(count).collect();
            queues = (0..count).map(queue).collect();
        }
        if !timing.has(Mechanism::UnevenFirstWave) {
            groups.clear();
        }
        Self { ties, lead, groups, queues }
    }
}
