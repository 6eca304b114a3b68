//! Records of made-up kernels, whose true costs and speeds are therefore known.

use std::sync::Arc;

use super::cost_rule::{CostRule, cost};
use super::{KernelModel, KernelTimings, Observation, Origin, made_up};
use crate::base::{BlockShape, Bytes, Context, Time, stats};
use crate::device::Device;
use crate::sim::{Demand, Demands, KernelParams, Simulation, SpeedTables, Work};
use crate::workload::Quantity::{self, *};
use crate::workload::{Launch, Record};

type Count = (Quantity, fn(u32) -> f64);

const BLOCKS: u32 = 3000;
const WARPS: f64 = 8.0;

/// How much longer a traced block stays.
const TRACING_US: f64 = 2.0;

/// A third of the blocks skip, and the others make 1 to 40 trips.
fn trips(block: u32) -> f64 {
    f64::from((block * 37 % 61).saturating_sub(20))
}

fn plain(blocks: u32) -> Launch {
    Launch::new(blocks, BlockShape::new(256, 32, Bytes::ZERO))
}

/// A trip takes 1 µs alone, and four times that on a full SM.
fn simulated<T>(launch: &Launch, waiting_us: f64, ask: impl Fn(Simulation<'_>) -> T) -> T {
    let mut params = with_a_lone_trip_of(1.0);
    params.profile.latency = Time::from_us(waiting_us);
    made_up::simulated(launch, params, 3, ask)
}

/// A full SM still takes 4 µs for one.
fn with_a_lone_trip_of(us: f64) -> KernelParams {
    let sm = Demand { load: 4.0 / 64.0 / us, knee: 3.0 };
    let demands = Demands { sm, ..Demands::none(Time::from_us(us)) };
    KernelParams::of(Work::Shared(Arc::new(SpeedTables::new(demands))))
}

/// Simulates the recorded launch `asked` by a fit to the one launch that is `given`.
fn after_a_fit<T>(given: Observation, mut asked: Launch, ask: impl Fn(Simulation<'_>) -> T) -> T {
    let device = Device::preset("h100-sxm").unwrap();
    let timings = KernelTimings { observations: vec![given], ..KernelTimings::default() };
    let kernel = KernelModel::fit(&device, &timings, 1, Context::silent()).unwrap();
    kernel.cost(&mut asked).unwrap();
    let model = kernel.for_launch(&asked, &device).unwrap();
    ask(Simulation::new(&device, vec![(&asked, &model)], 1, Context::silent()))
}

fn masked() -> Launch {
    plain(BLOCKS).costs((0..BLOCKS).map(trips)).unwrap()
}

/// Each count is for a warp, and follows from the block's number.
fn recorded(counts: &[Count], timeline: &[Quantity]) -> Launch {
    let traced = simulated(&masked(), TRACING_US, made_up::traced);
    let traced = traced.into_iter().filter(|it| timeline.contains(&it.0));
    let counts = counts
        .iter()
        .map(|(count, of)| (*count, (0..BLOCKS).map(|block| WARPS * of(block)).collect()));
    plain(BLOCKS).record(Record::new(BLOCKS, counts.chain(traced)).unwrap()).unwrap()
}

fn loads(block: u32) -> f64 {
    2.0 + 9.0 * trips(block)
}

/// It varies more than the work, and says nothing of it.
fn idle_accesses(block: u32) -> f64 {
    trips(block).min(1.0) * f64::from(block * 13 % 7).powi(3)
}

fn correlation(costs: Vec<f64>) -> f64 {
    stats::correlation(&costs, &Vec::from_iter((0..BLOCKS).map(trips)))
}

#[test]
fn the_timeline_shows_which_count_is_the_work() {
    let launch = recorded(
        &[(GlobalAccesses, loads), (SharedAccesses, idle_accesses)],
        &[StartNs, EndNs, Sm],
    );
    let costs = launch.recorded_costs().unwrap();
    assert!(correlation(costs.clone()) > 0.999, "{}", correlation(costs));
    assert!((0..BLOCKS).all(|block| (costs[block as usize] > 0.0) == (trips(block) > 0.0)));
}

#[test]
fn blind_counts_take_the_work_from_the_timeline_or_are_refused() {
    let flat: [Count; 1] = [(GlobalAccesses, |_| 2.0)];
    let found = correlation(recorded(&flat, &[StartNs, EndNs, Sm]).recorded_costs().unwrap());
    assert!(found > 0.95, "{found}");
    for (timeline, cause) in [(&[][..], "no timeline"), (&[StartNs, EndNs], "not whole")] {
        let error = recorded(&flat, timeline).recorded_costs().unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_last_block_that_cannot_use_wide_loads_does_not_make_the_others_skips() {
    let accesses = |block| if block + 1 == BLOCKS { 12.0 } else { 3.0 };
    let bytes = |block| if block + 1 == BLOCKS { 768.0 } else { 1536.0 };
    let costs = recorded(&[(GlobalAccesses, accesses), (GlobalBytes, bytes)], &[])
        .recorded_costs()
        .unwrap();
    assert_eq!([costs[0], costs[BLOCKS as usize - 1]], [1.0, 0.5]);
}

#[test]
fn records_and_masks_do_not_mix() {
    let launch = recorded(&[(GlobalAccesses, loads)], &[]);
    assert!(CostRule::of([&launch, &masked()]).unwrap_err().to_string().contains("no common unit"));
    assert!(cost(&mut launch.clone(), None, true).is_err());
    let error = CostRule::of([&launch])
        .unwrap()
        .unwrap()
        .apply(&mut recorded(&[(Barriers, loads)], &[]))
        .unwrap_err();
    assert!(error.to_string().contains("no `global_accesses`"), "{error}");
}

#[test]
fn one_timeline_shows_how_fast_a_block_runs_alone() {
    let time = simulated(&masked(), 0.0, |it| it.estimate().unwrap());
    let longest = plain(1)
        .record(Record::new(1, [(GlobalAccesses, vec![WARPS * (2.0 + 9.0 * 40.0)])]).unwrap())
        .unwrap();
    let error = |timeline: &[Quantity]| {
        let launch = recorded(&[(GlobalAccesses, loads)], timeline);
        let given = Observation { launch, time, origin: Origin::Unknown };
        let predicted = after_a_fit(given, longest.clone(), |it| it.estimate().unwrap());
        (predicted
            .ratio(simulated(&plain(1).costs([40.0]).unwrap(), 0.0, |it| it.estimate().unwrap()))
            - 1.0)
            .abs()
    };
    let [with, without] = [error(&[StartNs, EndNs, Sm]), error(&[])];
    assert!(with < 0.15 && without > 2.0 * with, "{with:.2} and {without:.2}");
}

#[test]
fn the_last_start_shows_how_fast_a_full_card_works_where_one_block_sets_the_time() {
    let launch = |longest: f64, timeline: &[Quantity]| {
        let trips = |block| if block == 0 { longest } else { f64::from(1 + block % 9) };
        let masked = plain(10_000).costs((0..10_000).map(trips)).unwrap();
        let (time, blocks) =
            simulated(&masked, 0.0, |it| (it.estimate().unwrap(), it.timeline().unwrap().blocks));
        let loads =
            (GlobalAccesses, (0..10_000).map(|block| 20.0 * WARPS * trips(block)).collect());
        let starts =
            timeline.iter().map(|it| (*it, blocks.iter().map(|it| it.start.as_ns()).collect()));
        let record = Record::new(10_000, starts.chain([loads])).unwrap();
        Observation { launch: plain(10_000).record(record).unwrap(), time, origin: Origin::Unknown }
    };
    let without_the_long_block = launch(1.0, &[]);
    let [with, without] = [&[StartNs][..], &[]].map(|timeline| {
        let (given, asked) = (launch(3000.0, timeline), without_the_long_block.launch.clone());
        let forecast = after_a_fit(given, asked, |it| it.forecast(None).unwrap());
        (forecast.median.ratio(without_the_long_block.time), forecast.high.ratio(forecast.low))
    });
    assert!((with.0 - 1.0).abs() < 0.1 && with.1 < without.1 / 2.0, "{with:?} and {without:?}");
}

#[test]
fn a_traced_run_whose_blocks_waited_longer_still_shows_how_fast_a_full_card_works() {
    let launch = |longest: f64| {
        let trips = |block| if block == 0 { longest } else { f64::from(5 + block * 37 % 61) };
        let masked = plain(BLOCKS).costs((0..BLOCKS).map(trips)).unwrap();
        let time = simulated(&masked, 0.0, |it| it.estimate().unwrap());
        let traced = made_up::simulated(&masked, with_a_lone_trip_of(2.0), 3, made_up::traced);
        let loads = (GlobalAccesses, (0..BLOCKS).map(|it| 20.0 * WARPS * trips(it)).collect());
        let record = Record::new(BLOCKS, traced.into_iter().chain([loads])).unwrap();
        Observation { launch: plain(BLOCKS).record(record).unwrap(), time, origin: Origin::Unknown }
    };
    let Observation { launch: even, time, .. } = launch(5.0);
    let ratio =
        after_a_fit(launch(5000.0), even, |it| it.forecast(None).unwrap()).median.ratio(time);
    assert!((ratio - 1.0).abs() < 0.2, "{ratio}");
}
