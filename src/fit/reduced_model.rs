//! A launch shrunk onto a few SMs, so that a fit can simulate it a thousand times.
//!
//! It gives the fit its slopes. The fit corrects its times by simulations at full size.

use super::data::Size;
use crate::base::{Context, LaunchConfig, Result, Time, mask_seed};
use crate::device::Device;
use crate::sim::{KernelParams, Placement, PreparedScene, Refill, Times, launch_floor_us};
use crate::workload::{Launch, Mask, Pattern, runs_of, sampled, working_blocks};

/// Blocks of unequal cost get the SMs that about so many of them would run on, within these bounds.
const MIXED_BLOCKS: u64 = 400;
const MIXED_SMS: (u64, u64) = (3, 8);
/// Longer grids are cut to this many waves, and their time is stretched.
const MOST_WAVES: u64 = 3;
const MOST_MIXED_WAVES: u64 = 6;
/// A sparse grid keeps up to this many times that length, for the sake of its few working blocks.
const MOST_SPARSENESS: u64 = 16;
/// The working blocks that are kept are picked from at most this many.
const MOST_CANDIDATES: u64 = 1 << 15;

pub struct ReducedModel {
    device: Device,
    launch: Launch,
    size: Size,
    sm_weight: f64,
    /// How many times longer the real launch runs.
    stretch: f64,
}

impl ReducedModel {
    pub fn of(launch: &Launch, size: Size, real: &Device, seed: u64) -> Self {
        let real_sms = size.sms;
        let is_even = size.blocks.is_multiple_of(real_sms)
            || size.blocks <= real_sms
            || size.blocks > 8 * size.capacity;
        let for_mixed =
            MIXED_BLOCKS * real_sms / size.effort().min(MOST_MIXED_WAVES * size.capacity);
        // Two SMs tell a half-filled last wave from a full one.
        let sms = if size.is_mixed {
            for_mixed.clamp(MIXED_SMS.0, MIXED_SMS.1)
        } else {
            2 - u64::from(is_even)
        }
        .min(real_sms);
        let device = real.shrunk(sms as u32, real_sms as f64 / sms as f64);
        let share = (size.blocks * sms).div_ceil(real_sms).max(1);
        let wave = sms * size.capacity.div_ceil(real_sms);
        let kept = share.min(match size.is_mixed {
            true => MOST_MIXED_WAVES * wave * (size.blocks / size.live).min(MOST_SPARSENESS),
            false => MOST_WAVES * wave + share % wave,
        });
        let (costs, readers) = shrunk(launch, size, kept, mask_seed(seed, 0));
        let launch = Launch {
            grid: (kept as u32).into(),
            block: launch.block.in_clusters(launch.config.cluster),
            mask: Mask::of(Pattern::Listed(runs_of(&costs))),
            sharing: launch.sharing.as_ref().map(|_| runs_of(&readers)),
            config: LaunchConfig { cluster: 1, sms: None, ..launch.config },
            ..launch.clone()
        };
        let (sm_weight, stretch) = (size.blocks as f64 / share as f64, share as f64 / kept as f64);
        Self { device, launch, size, sm_weight, stretch }
    }

    pub fn prepare<'a>(&'a self, context: &'a Context) -> Result<PreparedModel<'a>> {
        let plan = PreparedScene::new(&self.device, &[&self.launch], Refill::Greedy, 0, context)?;
        Ok(PreparedModel { model: self, plan: plan.weighing_each_sm_as(self.sm_weight) })
    }
}

pub struct PreparedModel<'a> {
    model: &'a ReducedModel,
    plan: PreparedScene<'a>,
}

impl PreparedModel<'_> {
    /// An estimate of the real launch's time.
    pub fn time(&self, params: &KernelParams, trial: u32) -> Time {
        self.stretched(self.plan.smooth_times(params, trial), params).runtime
    }

    /// Where its blocks go.
    pub fn placement(&self, params: &KernelParams) -> Option<Placement> {
        self.plan.placement(params)
    }

    /// The estimate with the blocks held to their places, which changes smoothly with `params`.
    pub fn times_in(&self, placement: Option<&Placement>, params: &KernelParams) -> Times {
        let times = match placement {
            Some(placement) => self.plan.replayed_times(params, placement),
            None => self.plan.smooth_times(params, 0),
        };
        self.stretched(times, params)
    }

    fn stretched(&self, times: Result<Times>, params: &KernelParams) -> Times {
        let ReducedModel { device, launch, size, stretch, .. } = self.model;
        let Times { runtime, last_start } = times.unwrap_or(Times::ENDLESS);
        let shift = params.floor_shift_us(launch.timer).unwrap_or(0.0);
        let cold = if size.live > 0 { params.profile.cold_start } else { Time::ZERO };
        let once = Time::from_us(launch_floor_us(device, launch.timer) + shift) + cold;
        Times {
            runtime: runtime + runtime.saturating_sub(once).scaled(stretch - 1.0),
            last_start: last_start.scaled(*stretch),
        }
    }
}

/// The costs and the sharing of `kept` blocks that stand for the launch. Each is about where it was.
fn shrunk(launch: &Launch, size: Size, kept: u64, seed: u64) -> (Vec<f32>, Vec<f32>) {
    let scaled = |count: u64| u128::from(count) * u128::from(kept);
    let stride = size.live.div_ceil(MOST_CANDIDATES).max(1);
    let live = scaled(size.live).div_ceil(size.blocks.max(1).into()) as usize;
    let picked = sampled(&working_blocks(launch, stride, seed), live, None);

    let (mut costs, mut readers) = (vec![0.0; kept as usize], vec![1.0; kept as usize]);
    let mut free = 0;
    for (placed, block) in picked.iter().enumerate() {
        let wanted = (scaled(block.position) / u128::from(size.blocks)) as usize;
        let at = wanted.max(free).min(costs.len() - (live - placed));
        (costs[at], readers[at], free) = (block.cost, block.readers, at + 1);
    }
    (costs, readers)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{BlockShape, Bytes};

    #[test]
    fn a_sample_keeps_the_share_and_the_place_of_the_work_and_its_costliest_block() {
        let cost = |block| match block {
            899 => 50.0,
            600..900 => 2.0,
            _ => 0.0,
        };
        let launch = Launch::new(1000, BlockShape::new(32, 32, Bytes::ZERO));
        let launch = launch.costs((0..1000).map(cost)).unwrap();
        let size = Size::of(&launch, &Device::preset("h100-sxm").unwrap(), 1.0, 0);
        let (costs, _) = shrunk(&launch, size, 10, 0);
        assert_eq!(costs, [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 2.0, 50.0]);
    }
}
