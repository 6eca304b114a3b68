//! The priors of the parameters, and the kernel that each choice of them describes.
//!
//! A point of the space counts prior standard deviations from the priors' medians. The priors were
//! chosen on H100 timings of synthetic and production kernels, and matter only where timings are few.

use std::sync::Arc;

use super::data::{FitData, Row};
use super::first_guess::fixed_overhead_us;
use super::first_guess::{is_below_floor, rough_times, slow_check_us, slower_later};
use super::least_squares::Point;
use super::observation::Hints;
use super::parameter::PARAMETERS;
use super::parameter::Parameter::{self, *};
use crate::base::Time;
use crate::device::{Mechanism, Source};
use crate::sim::{
    BlockProfile, Demand, Demands, KernelParams, SpeedTables, Work, launch_floor_us, storing,
};
use crate::workload::Timer;

/// The share of its stated bandwidth that DRAM delivers.
const DRAM_EFFICIENCY: f64 = 0.88;
/// A real kernel's check takes about as long as so many loads of a flag. From fits on an H100.
const CHECK_LOADS: f64 = 1.45;
/// Issue slots run out at about this knee, less 1. A softer one means warps that stall and leave
/// gaps, so the odds of starvation follow the square of their ratio.
const ISSUE_KNEE: f64 = 7.0;

/// Warps either fill the issue slots and starve the skips, or fill only a pipe and do not. Below these
/// odds of starvation, it is a pipe.
const PIPE_ODDS: f64 = 0.02;

/// A kind of kernel for which one parameter has another median; and the odds of that kind.
type Kind = (Parameter, f64, f64);
/// Its warps fill only a pipe.
const PIPE: Kind = (Starvation, PIPE_ODDS / 10.0, 0.35);
/// It does little but move data.
const STREAMING: Kind = (DramLoad, 5.0, 0.5);
/// A full pipe takes warps almost strictly by age, so fewer are favoured by this factor. From traces
/// of tensor-core and FP64 kernels on an H100.
const FAVOURED_BY_A_PIPE: f64 = 0.4;

/// The odds that a loop waits for DRAM are even if a lone warp keeps its scheduler and its share of
/// the SM this busy, or if a full device puts this load on DRAM. Chosen on H100 timings of chains.
const IDLING_WARP: f64 = 0.33;
const LOADED_DRAM: f64 = 0.9;
/// Kernels with more registers than this hold larger tiles and more code, so they are expected to
/// have more fixed work, latency and cold start.
const USUAL_REGISTERS: f64 = 64.0;

/// Fixed work is expected to grow with a block's time only up to about this.
const LONG_BLOCK_US: f64 = 100.0;

/// A log-normal distribution. Times are in microseconds.
#[derive(Clone, Copy)]
struct Prior {
    median: f64,
    /// The standard deviation of the logarithm.
    sigma: f64,
}

/// Where a search begins.
#[derive(Clone)]
pub struct Start {
    pub point: Point,
    /// Of the priors for its kind of kernel.
    pub centre: Point,
    /// Twice the negative logarithm of that kind's odds.
    pub unlikely: f64,
}

pub struct Space<'a> {
    data: &'a FitData<'a>,
    priors: [Prior; PARAMETERS.len()],
    /// The blocks and the warps on an SM that is full of the kernel's blocks.
    resident: f64,
    warps: f64,
    /// Roughly how many times longer a block takes on a full device than alone.
    slowdown: f64,
    /// With `bytes_per_block`, DRAM's parameter is the time of a full device's traffic.
    traffic_us: Option<f64>,
    has_sharing: bool,
    /// Whether it has more registers than usual, and so probably loops that short blocks never enter.
    has_much_code: bool,
    /// How much slower later waves are than the first, where the timings show that.
    drift: Option<f64>,
}

impl<'a> Space<'a> {
    pub fn new(data: &'a FitData<'a>, hints: Hints) -> Self {
        let device = data.device;
        let (timing, sms) = (&device.timing, f64::from(device.sms));
        let most = |of: fn(&Row<'_>) -> f64| data.working().map(of).fold(1.0, f64::max);
        let resident = most(|row| row.size.capacity.div_ceil(row.size.sms) as f64);
        let warps = most(|row| {
            row.size.capacity.div_ceil(row.size.sms) as f64 * f64::from(row.launch.block.warps())
        });
        let tiles = most(|row| row.launch.block.registers.into()) / USUAL_REGISTERS;
        // A kernel of few resident warps gives each of them more to do.
        let fill = (warps / f64::from(device.arch.warps_per_sm)).sqrt();
        let (alone_us, wave_us) = rough_times(data, warps);
        let traffic_us = hints.bytes_per_block.map(|bytes| {
            let typical = bytes.get().max(1) as f64 * f64::from(data.typical_cost);
            let blocks = sms * warps / f64::from(data.first_warps);
            blocks * typical / (device.bandwidth_gb_s * 1e3 * DRAM_EFFICIENCY)
        });
        let is_assumed = |source| source == Source::Assumed;
        let floor_sigma =
            |usual| if is_assumed(timing.launch_floor_us.source) { 0.4 } else { usual };
        let floor = |timer| launch_floor_us(device, timer).max(0.01);

        let priors = PARAMETERS.map(|parameter| {
            let (median, sigma) = match parameter {
                EventsFloor if is_below_floor(data) => (floor(Timer::Kernel), 0.3),
                EventsFloor if let Some(us) = fixed_overhead_us(data) => (us, 0.1),
                EventsFloor => (floor(Timer::Events), floor_sigma(0.1)),
                KernelFloor => (floor(Timer::Kernel), floor_sigma(0.15)),
                Check => (CHECK_LOADS * timing.flag_load_ns.value.max(1.0) / 1e3, 0.5),
                Dispatch => (1.0, if is_assumed(timing.dispatch_ns.source) { 0.5 } else { 0.0 }),
                Loop => (alone_us, 1.5),
                FixedWork => (0.022 * tiles / libm::hypot(1.0, alone_us / LONG_BLOCK_US), 1.55),
                Latency => (0.45 * tiles.sqrt(), 1.2),
                ColdStart => (0.5 * tiles * tiles.sqrt(), 1.5),
                Opening => (1.0, 1.3),
                SchedulerLoad => (1.4 * fill, 1.5),
                SmLoad => (0.7 * fill, 1.3),
                DramLoad => traffic_us.map_or((0.4 * fill, 1.5), |us| (us, 0.08)),
                L2Load => (0.25 * fill, 1.2),
                SchedulerKnee => (6.5, 0.7),
                SmKnee => (1.6, 0.7),
                ChipKnee => (1.5, 0.6),
                FavouredWarps => (3.5, 0.2),
                OldestFirst => (8.0, 2.0),
                Starvation => (25.0, 1.5),
                OwnTraffic => (0.11, 1.0),
                FixedTraffic => (1.5, 1.0),
                Absorbed => (1.25, 0.28),
                AbsorbedShare => (0.4, 0.6),
                Drift => (0.03, 1.5),
                DramWait => (0.6, 1.2),
                ColdCost => (0.15, 0.9),
                Tracing => (2.0, 1.5),
            };
            Prior { median, sigma }
        });
        let has_sharing = data.working().any(|row| row.launch.sharing.is_some());
        let slowdown = (wave_us / alone_us).clamp(0.5, 30.0);
        let drift = slower_later(data);
        Self {
            data,
            priors,
            resident,
            warps,
            slowdown,
            traffic_us,
            has_sharing,
            has_much_code: tiles > 1.0,
            drift,
        }
    }

    pub fn sigma(&self, parameter: Parameter) -> f64 {
        self.priors[parameter as usize].sigma
    }

    /// Whether `parameter` can change the time of `row`.
    pub fn bears_on(&self, parameter: Parameter, row: &Row<'_>) -> bool {
        match parameter {
            EventsFloor => row.launch.timer == Timer::Events,
            KernelFloor => row.launch.timer == Timer::Kernel,
            Check => true,
            Tracing => false,
            Dispatch => self.sigma(Dispatch) > 0.0,
            Starvation => row.size.is_mixed && row.size.live < row.size.blocks,
            L2Load => self.has_sharing && row.size.live > 0,
            OwnTraffic => row.launch.sharing.is_some() && row.size.live > 0,
            Drift => {
                self.drift.is_some() && row.size.live > 0 && row.size.blocks > row.size.capacity
            }
            ColdCost => self.has_much_code && row.size.live > 0,
            DramWait => row.launch.config.repeat > 1 && row.size.live > 0,
            _ => row.size.live > 0,
        }
    }

    /// Where the searches begin. Several resources may explain one slowdown, and no search would
    /// cross from one to another, so each gets a start.
    pub fn starts(&self) -> Vec<Start> {
        let of = |share: f64| share * self.slowdown;
        // A block that fills its schedulers alone lies on their knee, where the slopes mislead a
        // search. A shorter loop at a higher load takes as long, and lies past it.
        let fills_alone = self.resident > 1.0 && of(0.95) > 0.9 * self.resident;
        let past = if fills_alone { 2.0 } else { 1.0 };
        let issue_bound =
            [(SchedulerLoad, of(0.95) * past), (Loop, self.priors[Loop as usize].median / past)];
        // Where L2 takes a kernel's first stores, it hides much of DRAM's load.
        let usual = |values: &[(Parameter, f64)]| (values.to_vec(), None);
        let mut starts = vec![
            usual(&issue_bound),
            (issue_bound.to_vec(), Some(PIPE)),
            usual(&[(SmLoad, of(0.95))]),
            (
                vec![(DramLoad, of(1.3)), (ChipKnee, 1.0), (Absorbed, 1.5)],
                self.traffic_us.is_none().then_some(STREAMING),
            ),
            usual(&[(SchedulerLoad, of(0.7)), (SchedulerKnee, 1.5), (DramLoad, of(0.7))]),
        ];
        starts.extend(self.has_sharing.then(|| usual(&[(L2Load, of(0.7)), (DramLoad, of(2.0))])));
        starts.extend(self.drift.map(|drift| usual(&[(SmLoad, of(0.95)), (Drift, drift)])));
        let start = |(values, kind): (Vec<(Parameter, f64)>, Option<Kind>)| {
            let mut centre = Point::zeros(PARAMETERS.len());
            if let Some((parameter, median, _)) = kind {
                centre[parameter as usize] = self.coordinate(parameter, median);
            }
            let slight = [SchedulerLoad, SmLoad, DramLoad]
                .map(|load| (load, self.priors[load as usize].median.min(of(0.2))));
            let known = [(DramLoad, self.traffic_us), (Check, slow_check_us(self.data))];
            let known =
                known.into_iter().filter_map(|(parameter, value)| Some((parameter, value?)));
            let mut point = centre.clone();
            for (parameter, value) in slight.into_iter().chain(values).chain(known) {
                point[parameter as usize] = self.coordinate(parameter, value);
            }
            Start { point, centre, unlikely: kind.map_or(0.0, |(.., odds)| -2.0 * libm::log(odds)) }
        };
        starts.into_iter().map(start).collect()
    }

    fn coordinate(&self, parameter: Parameter, value: f64) -> f64 {
        let Prior { median, sigma } = self.priors[parameter as usize];
        let at = libm::log(value / median) / sigma;
        if parameter.has_heavy_tails() { libm::asinh(at) } else { at }
    }

    fn value(&self, point: &Point, parameter: Parameter) -> f64 {
        let (Prior { median, sigma }, at) =
            (self.priors[parameter as usize], point[parameter as usize]);

        let at = if parameter.has_heavy_tails() { libm::sinh(at) } else { at };
        median * libm::exp((sigma * at).clamp(-12.0, 12.0))
    }

    /// That the loop waits for its loads from DRAM, on which a full device puts the load `dram`.
    fn odds_of_waiting(&self, value: impl Fn(Parameter) -> f64, dram: f64) -> f64 {
        let schedulers = f64::from(self.data.device.arch.schedulers_per_sm);
        let busy = (value(SchedulerLoad) + value(SmLoad)) * schedulers / self.warps;
        // With one block to an SM, no timing shows how much room it leaves.
        let idles = libm::pow(IDLING_WARP / busy, 3.0) * (1.0 - 1.0 / self.resident);
        // Dependent arithmetic also leaves a lone warp idle, but many such warps fill the schedulers.
        let idles = idles / (1.0 + libm::pow(value(SchedulerLoad) / 2.0, 4.0));
        value(DramWait) * (idles + libm::pow(dram / LOADED_DRAM, 2.0))
    }

    pub fn tracing_us(&self, point: &Point) -> f64 {
        self.value(point, Tracing)
    }

    pub fn params(&self, point: &Point) -> KernelParams {
        let value = |parameter| self.value(point, parameter);
        let (device, arch) = (self.data.device, &self.data.device.arch);
        let has = |mechanism| f64::from(device.timing.has(mechanism));
        let share = |odds: f64| odds / (1.0 + odds);
        let demand = |load: f64, warps: f64, knee| Demand {
            load: load.min(1e3) / warps,
            knee: 1.0 + value(knee).min(40.0),
        };
        let schedulers = f64::from(arch.schedulers_per_sm);
        let pooled = if device.timing.has(Mechanism::Schedulers) { 1.0 } else { schedulers };
        let chip_warps = self.warps * f64::from(device.sms);
        let dram = value(DramLoad) / if self.traffic_us.is_some() { value(Loop) } else { 1.0 };
        let scheduler =
            demand(value(SchedulerLoad), self.warps * pooled / schedulers, SchedulerKnee);
        let sharpness = (scheduler.knee - 1.0) / ISSUE_KNEE;
        let favoured =
            FAVOURED_BY_A_PIPE + (1.0 - FAVOURED_BY_A_PIPE) * share(value(Starvation) / PIPE_ODDS);
        let time = |parameter| Time::from_us(value(parameter)).min(Time::LIMIT);
        let mut demands = Demands {
            unhindered: time(Loop),
            scheduler,
            favoured_warps: value(FavouredWarps) * pooled * favoured,
            oldest_first: has(Mechanism::OldestFirst) * share(value(OldestFirst)),
            starvation: share(value(Starvation) * sharpness * sharpness),
            sm: demand(has(Mechanism::SmSharing) * value(SmLoad), self.warps, SmKnee),
            sm_load_is_per_block: false,
            chip: demand(has(Mechanism::ChipSharing) * dram, chip_warps, ChipKnee),
            l2_load: f64::from(self.has_sharing) * value(L2Load) / chip_warps,
            absorbed_us: has(Mechanism::Absorption)
                * libm::log(value(Absorbed))
                * device.l2_fill_us(),
            absorbed_share: share(value(AbsorbedShare)).clamp(0.01, 0.95),
            dram_wait: 0.0,
        };
        let waits = share(self.odds_of_waiting(value, dram));
        demands.dram_wait = waits * (1.0 - storing(device, &demands, self.warps / self.resident));
        KernelParams {
            work: Work::Shared(Arc::new(SpeedTables::new(demands))),
            profile: BlockProfile {
                typical_cost: self.data.typical_cost,
                fixed_work: value(FixedWork) as f32,
                fixed_traffic: value(FixedTraffic) as f32,
                own_traffic: share(value(OwnTraffic)) as f32,
                drift: if self.drift.is_some() { value(Drift) as f32 } else { 0.0 },
                latency: time(Latency),
                cold_start: time(ColdStart),
                cold_cost: if self.has_much_code { value(ColdCost) as f32 } else { 0.0 },
                opening_us: value(Opening) / chip_warps,
            },
            check: Some(time(Check)),
            floor_shift_us: Some(value(EventsFloor) - launch_floor_us(device, Timer::Events)),
            kernel_floor_shift_us: Some(
                value(KernelFloor) - launch_floor_us(device, Timer::Kernel),
            ),
            dispatch_scale: value(Dispatch).clamp(1e-2, 1e2),
        }
    }
}
