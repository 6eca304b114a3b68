//! Launches that run at the same time and want the same resource.
//!
//! Each keeps what the others leave, and never less than an equal share. Age plays no part
//! between launches.

use super::Crowd;
use crate::sim::Ticks;

/// Settles the crowds' shares of SM `sm` and of the chip.
pub fn share_between(crowds: &mut [(usize, Crowd<'_>)], now: Ticks, sm: usize) {
    let wants = |crowd: &Crowd<'_>| {
        let [issue, own] = crowd.utilisation(sm);
        [issue, own, crowd.bandwidth()]
    };
    let (mut total, mut users) = ([0.0; 3], [0.0; 3]);
    for (_, crowd) in crowds.iter() {
        for (resource, wanted) in wants(crowd).into_iter().enumerate() {
            total[resource] += wanted;
            users[resource] += f64::from(wanted > 0.0);
        }
    }
    for (_, crowd) in crowds {
        let wanted = wants(crowd);
        let [issue, own, chip] = std::array::from_fn(|resource| {
            let left = 1.0 - (total[resource] - wanted[resource]);
            match wanted[resource] {
                0.0 => 1.0,
                wanted => (left.max(1.0 / users[resource]) / wanted).min(1.0),
            }
        });
        crowd.throttle(now, sm, issue.min(own), chip);
    }
}
