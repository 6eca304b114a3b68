//! A launch that is repeated: what it finds in L2, and the repeats that are not simulated.

use super::state::Running;
use super::trial::Span;
use crate::base::Time;
use crate::device::Device;
use crate::sim::prepared::PreparedScene;
use crate::sim::speed::Demands;
use crate::sim::ticks::Ticks;
use crate::workload::Run;

// Fitted to chains on an H100; assumed for other devices.
/// L2 keeps a launch's data if DRAM moves them in this share of the time that its nominal bandwidth
/// needs to fill L2.
const KEPT_SHARE: f64 = 0.9;
/// What a miss in L2 adds to a flag load, and the share of a block's latency that hits leave.
const L2_MISS_NS: f64 = 150.0;
const CACHED_LATENCY: f64 = 0.85;

impl Running<'_> {
    /// Whether L2 still holds all that the launch's `runs` moved, when it is repeated.
    pub fn fits_in_l2(
        &self,
        runs: impl Iterator<Item = Run>,
        demands: &Demands,
        plan: &PreparedScene<'_>,
    ) -> bool {
        let of_a_loop_us =
            demands.unhindered.as_us() * demands.chip.load * f64::from(self.warps) * plan.sm_weight;
        let (mut room_us, mut item) = (KEPT_SHARE * plan.device.l2_fill_us(), 0);
        for run in runs {
            if run.works() {
                let (work, intensity) = self.profile.work(run.cost, self.sharing.readers(item));
                room_us -= of_a_loop_us * f64::from(work * intensity) * run.blocks as f64;
            }
            if room_us < 0.0 {
                return false;
            }
            item += run.blocks;
        }
        true
    }

    /// Its first loads hit L2. The check gains only if its fitted time shows that it missed.
    pub fn find_data_cached(&mut self, device: &Device) {
        let hit = Time::from_ns(device.timing.flag_load_ns.value).as_ps();
        self.check -= self.check.saturating_sub(hit).min(Time::from_ns(L2_MISS_NS).as_ps());
        self.profile.latency = self.profile.latency.scaled(CACHED_LATENCY);
    }
}

/// One span for each launch that was given, and the time of the repeats that were not simulated.
pub fn joined_repeats(plan: &PreparedScene<'_>, spans: &[Span]) -> (Vec<Span>, Ticks) {
    let (mut joined, mut rest, mut further) = (Vec::new(), spans, 0);
    for repeats in plan.launches.chunk_by(|a, b| a.origin == b.origin) {
        let own = rest.split_off(..repeats.len()).unwrap_or_default();
        let (first, last) = (own[0], own[own.len() - 1]);
        if plan.further_repeats > 0 {
            // The first is cold, and the second follows one that met no other.
            let period = (last.end - own[1].end) / (own.len() as u64 - 2);
            further = period.saturating_mul(plan.further_repeats.into());
        }
        let running: f64 = own.iter().map(|span| span.end.saturating_sub(span.start) as f64).sum();
        let running = running * f64::from(repeats[0].launch.config.repeat) / own.len() as f64;
        joined.push(Span {
            end: last.end.saturating_add(further),
            running: running as Ticks,
            ..first
        });
    }
    (joined, further)
}
