//! The yardstick: a bare event loop on the standard library's heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::workload::Workload;

pub fn runtime_ns(workload: Workload, trial: u64) -> u64 {
    let mut times = workload.block_times(trial);
    let mut ends: BinaryHeap<_> =
        (0..workload.slots).zip(&mut times).map(|(slot, time)| Reverse((time, slot))).collect();
    let mut now = 0;
    while let Some(Reverse((end, slot))) = ends.pop() {
        now = end;
        if let Some(time) = times.next() {
            ends.push(Reverse((now + time, slot)));
        }
    }
    now
}
