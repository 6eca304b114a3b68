//! What measured timelines say of the parameters.
//!
//! A block's work, done at the model's speed in each crowd that it really met, should take its
//! measured duration. Tracing lengthens all the blocks of a launch by a factor that is only roughly
//! known, so their differences count apart from their common scale.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::crowding::{Crowd, stays};
use super::data::{FitData, Row};
use super::exit_queue::ExitQueue;
use super::parameter::Parameter;
use crate::device::Device;
use crate::sim::{KernelParams, SteadySpeed};
use crate::workload::each_block;

/// The blocks that are looked at in one timeline, and the most timelines.
const SAMPLED_BLOCKS: usize = 1500;
const MOST_TIMELINES: usize = 8;
/// How far a group's duration lies from even a perfect fit: at least, for each doubling of the
/// launch's time by tracing, and for a single block. Chosen on H100 timelines.
const GROUP_NOISE: f64 = 0.04;
const TRACING_NOISE: f64 = 0.15;
const BLOCK_NOISE: f64 = 0.1;
/// The same for blocks that ran while ends were taken as fast as they can be.
const QUEUEING_NOISE: f64 = 0.07;

/// How much tracing lengthens a block's own work, and how far that varies. From H100 timelines.
const LENGTHENING: f64 = 0.04;
const LENGTHENING_NOISE: f64 = 0.11;
/// A traced block that outlasts the whole unpatched launch by more than this was lengthened further.
const STAYING_NS: f64 = 3000.0;

/// Blocks of like cost that met like crowds.
#[derive(Default)]
struct Group {
    /// Then their durations are only an upper bound.
    is_clogged: bool,
    blocks: f64,
    /// The sum over its blocks of the share of the time in which the chip was busy taking ends.
    queueing: f64,
    cost: f64,
    /// The microseconds that they spent in each crowd of their timeline, by its position.
    crowds: Vec<(usize, f64)>,
}

struct Traced {
    /// The logarithm of the least by which tracing has lengthened its longest block.
    excess: f64,
    /// The part of that which taking ends cannot explain. It counts as longer waits, which a
    /// crowd hides. So crowds slowed the traced blocks less than they slow the real ones.
    waits: f64,
    warps: u32,
    /// In order.
    crowds: Vec<Crowd>,
    groups: Vec<Group>,
}

pub struct Timelines {
    traced: Vec<Traced>,
    /// One for each group, and one more for each timeline.
    pub sigmas: Vec<f64>,
}

impl Timelines {
    pub fn of(data: &FitData<'_>) -> Self {
        let rows: Vec<_> = data
            .working()
            .filter(|row| row.launch.record.is_some() && row.launch.config.repeat == 1)
            .collect();
        let thinned = rows.iter().step_by(rows.len().div_ceil(MOST_TIMELINES).max(1));
        let found: Vec<_> = thinned.filter_map(|row| grouped(row, data.typical_cost)).collect();
        // What the model leaves out is much the same in all of them.
        let repeated = (found.len() as f64).sqrt();
        let sigmas = found.iter().flat_map(|(traced, slowdown)| {
            let of_tracing = TRACING_NOISE * libm::log2(*slowdown).max(0.0);
            traced
                .groups
                .iter()
                .map(move |group| {
                    // Tracing only makes an upper bound safer.
                    let of_tracing = if group.is_clogged {
                        0.0
                    } else {
                        of_tracing + QUEUEING_NOISE * group.queueing / group.blocks
                    };
                    libm::hypot(
                        (GROUP_NOISE + of_tracing) * repeated,
                        BLOCK_NOISE / group.blocks.sqrt(),
                    )
                })
                .chain([(LENGTHENING_NOISE + traced.excess) * repeated])
        });
        Self { sigmas: sigmas.collect(), traced: found.into_iter().map(|it| it.0).collect() }
    }

    pub fn count(&self) -> usize {
        self.traced.len()
    }

    /// Whether `parameter` can change their misses.
    pub fn show(&self, parameter: Parameter) -> bool {
        use Parameter::*;
        let loads = matches!(
            parameter,
            SchedulerLoad | SmLoad | DramLoad | SchedulerKnee | SmKnee | ChipKnee
        );
        let block =
            matches!(parameter, Loop | FixedWork | FixedTraffic | Latency | Check | Tracing);
        !self.traced.is_empty()
            && (loads || block || matches!(parameter, FavouredWarps | OldestFirst))
    }

    /// For each group, the logarithm of the model's duration over the measured one, less the mean of
    /// that in its timeline; for a clogged group, only what is above 0. Tracing keeps each block `tracing_us` longer.
    pub fn misses(&self, device: &Device, params: &KernelParams, tracing_us: f64) -> Vec<f64> {
        let (mut all, profile) = (Vec::with_capacity(self.sigmas.len()), &params.profile);
        let waiting_us =
            tracing_us + profile.latency.as_us() + params.check.map_or(0.0, |it| it.as_us());
        for Traced { excess, waits, warps, crowds, groups } in &self.traced {
            let stretched = (*waits > 0.0).then(|| params.stretched(libm::exp(*waits)));
            let (params, excess) = (stretched.as_ref().unwrap_or(params), excess - waits);
            let Some(law) = SteadySpeed::of(device, params, *warps) else { continue };
            let (mut last, mut chip) = (((0, 0), 0.0), [None; 256]);
            let speeds: Vec<_> = crowds
                .iter()
                .map(|it| {
                    if last.0 != (it.on_sm, it.older) {
                        last = ((it.on_sm, it.older), law.on_its_sm(it.on_sm, it.older));
                    }
                    last.1
                        * *chip[usize::from(it.on_chip)]
                            .get_or_insert_with(|| law.on_the_chip(it.on_each_sm()))
                })
                .collect();
            let miss = |group: &Group| {
                let (us, loops) =
                    group.crowds.iter().fold((0.0, 0.0), |(all, loops), &(crowd, us)| {
                        (all + us, loops + us * speeds[crowd])
                    });
                let work = group.cost + group.blocks * f64::from(profile.fixed_work);
                libm::log(work / loops + group.blocks * waiting_us / us)
            };
            let own: Vec<_> = groups.iter().map(|group| (group.is_clogged, miss(group))).collect();
            let clear = own.iter().zip(&self.sigmas[all.len()..]).filter(|it| !it.0.0);
            let weighted = clear.map(|((_, miss), sigma)| (miss, 1.0 / (sigma * sigma)));
            let (sum, weight) = weighted
                .fold((0.0, 0.0), |all, (miss, weight)| (all.0 + miss * weight, all.1 + weight));
            let usual = if weight > 0.0 { sum / weight } else { -LENGTHENING - excess };
            all.extend(own.iter().map(|&(is_clogged, miss)| match is_clogged {
                true => (miss + libm::hypot(miss, GROUP_NOISE)) / 2.0,
                false => miss - usual,
            }));
            // The scale is what tells the working blocks' time from that of the skips.
            all.push(usual + LENGTHENING + excess);
        }
        all
    }
}

/// A row's timeline, and how many times longer tracing made it.
fn grouped(row: &Row<'_>, typical_cost: f32) -> Option<(Traced, f64)> {
    let record = row.launch.record.as_ref()?;
    let costs: Vec<_> =
        each_block(row.launch.runs(0)).iter().map(|cost| cost / typical_cost).collect();
    let resident = row.size.capacity.div_ceil(row.size.sms) as f64;
    let mut groups = BTreeMap::<_, (Group, BTreeMap<Crowd, f64>)>::new();
    let exits = ExitQueue::of(record, row.launch.block.warps())?;
    for stay in
        stays(record, |block| costs.get(block).is_some_and(|cost| *cost > 0.0), SAMPLED_BLOCKS)
    {
        let (cost, ns) = (f64::from(costs[stay.block]), stay.unhindered_ns(|_| 1.0));
        let is_clogged = exits.has_clogged(stay.block);
        let share = |of: fn(Crowd) -> f64, parts: f64| {
            (parts * stay.unhindered_ns(of) / ns / resident - 0.01) as u8
        };
        let crowding = (
            share(|it| it.on_sm.into(), 2.5),
            share(|it| f64::from(it.older) + 0.5, 2.0),
            share(Crowd::on_each_sm, 1.5),
        );
        let (group, crowds) =
            groups.entry((libm::log2(cost).round() as i32, crowding, is_clogged)).or_default();
        group.is_clogged = is_clogged;
        (group.blocks, group.cost) = (group.blocks + 1.0, group.cost + cost);
        group.queueing += exits.busy_share(stay.block);
        for (crowd, ns) in stay.crowds {
            *crowds.entry(crowd).or_default() += ns / 1e3;
        }
    }
    let crowds: Vec<_> = groups
        .values()
        .flat_map(|group| group.1.keys().copied())
        .sorted_unstable()
        .dedup()
        .collect();
    let placed = |(crowd, us)| (crowds.partition_point(|other| *other < crowd), us);
    let groups: Vec<_> = groups
        .into_values()
        .map(|(group, own)| Group { crowds: own.into_iter().map(placed).collect(), ..group })
        .collect();
    let durations = record.durations_ns()?.into_iter().enumerate();
    let (longest, longest_ns) = durations.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let excess = libm::log(((longest_ns - STAYING_NS) / row.time.as_ns()).max(1.0));
    let waits = (excess - exits.busy_share(longest)).max(0.0);
    (groups.len() > 1).then_some((
        Traced { excess, waits, warps: row.launch.block.warps(), crowds, groups },
        record.slowdown(row.time)?,
    ))
}
