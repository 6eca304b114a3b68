//! How the dispatcher sees a device's SMs.

use crate::device::{Device, Mechanism};

/// A report queue keeps its waiting members in one `u64`.
const LARGEST_QUEUE: usize = 64;

pub struct Layout {
    /// The order in which SMs with equal room get a block.
    pub ties: Vec<u16>,
    /// The group that leads the first wave, and how many turns of the others lie between its own.
    pub lead: Option<(Vec<u16>, u32)>,
    /// The other groups. Empty where nobody has measured them.
    pub groups: Vec<Vec<u16>>,
    /// 1 where the two SMs of a TPC report as one member of a queue, else 0. SM `s` is in member
    /// `s >> pair_shift`.
    pub pair_shift: u32,
    /// The members of each queue that reports freed slots.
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
        ties.sort_by_cached_key(|sm| {
            (!leaders.contains(sm), u32::from(*sm) % device.arch.sms_per_tpc)
        });

        // Seen on an H100; assumed for the other generations whose TPCs have two SMs.
        let paired = device.arch.sms_per_tpc == 2 && device.capability.major >= 6;
        let pair_shift = u32::from(paired && timing.has(Mechanism::PairedReports));
        let members = |sms: &[u16]| -> Vec<u16> {
            sms.iter()
                .filter(|&sm| sm & pair_shift as u16 == 0)
                .map(|sm| sm >> pair_shift)
                .collect()
        };
        // The lead group's SMs are the rest of the smallest groups, and report with them.
        let mut queues: Vec<_> = groups.iter().map(|group| members(group)).collect();
        for member in members(leaders) {
            if let Some(smallest) = queues.iter_mut().min_by_key(|queue| queue.len()) {
                smallest.push(member);
            }
        }
        let unfit = |queue: &Vec<u16>| queue.is_empty() || queue.len() > LARGEST_QUEUE;
        if queues.is_empty() || queues.len() > LARGEST_QUEUE || queues.iter().any(unfit) {
            let all = members(&ties);
            let count = all.len().div_ceil(LARGEST_QUEUE);
            let queue = |first| all.iter().copied().skip(first).step_by(count).collect();
            queues = (0..count).map(queue).collect();
        }
        if !timing.has(Mechanism::UnevenFirstWave) {
            groups.clear();
        }
        Self { ties, lead, groups, pair_shift, queues }
    }
}
