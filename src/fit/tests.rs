//! Fits to the timings of made-up kernels, whose true parameters are therefore known.

use std::sync::Arc;

use super::basis::FittedTiming;
use super::calibration::{Calibration, calibrate};
use super::data::FitData;
use super::extrapolation::extrapolation;
use super::likelihood::Likelihood;
use super::observation::{Hints, Observation, Origin};
use super::probes::{calibration_launches, uniform_launches};
use crate::base::{BlockShape, Bytes, Context, Time};
use crate::device::Device;
use crate::sim::{
    BlockModel, BlockProfile, Demand, Demands, Forecast, KernelParams, Simulation, SpeedTables,
    Work,
};
use crate::workload::{Costs, Kernel, Launch, Mask, Pattern, Timer};

const GRID: u32 = 6000;
const ALONE_US: f64 = 12.0;
/// A full H100 asks five times as much of the resource as there is.
const FULL_LOAD: f64 = 5.0;

fn h100() -> Device {
    Device::preset("h100-sxm").unwrap()
}

fn launch(blocks: u32, threads: u32, pct: f64) -> Launch {
    let block = BlockShape::new(threads, 24, Bytes::ZERO);
    let launch = Launch::of(Kernel::Timed(String::new()), blocks, block);
    Launch { mask: Mask::of(Pattern::Random { pct }), ..launch }
}

/// Kernels bound by a scheduler, by an SM and by the chip.
fn truths() -> [BlockModel; 3] {
    let shared_by = |warps: f64, knee| Demand { load: FULL_LOAD / warps, knee };
    let idle = Demands { favoured_warps: 4.0, ..Demands::none(Time::from_us(ALONE_US)) };
    [
        Demands { scheduler: shared_by(16.0, 6.0), ..idle },
        Demands { sm: shared_by(64.0, 3.0), ..idle },
        Demands { chip: shared_by(64.0 * 132.0, 2.5), ..idle },
    ]
    .map(|demands| BlockModel {
        samples: vec![KernelParams::of(Work::Shared(Arc::new(SpeedTables::new(demands))))],
        mode: None,
        ..BlockModel::fixed(Time::ZERO)
    })
}

fn forecast(launch: &Launch, model: &BlockModel, trials: u32) -> Forecast {
    let launches = vec![(launch, model)];
    Simulation::new(&h100(), launches, 7, Context::silent()).forecast(Some(trials)).unwrap()
}

fn timed(truth: &BlockModel, launches: impl IntoIterator<Item = Launch>) -> Vec<Observation> {
    let observe = |launch| Observation {
        time: forecast(&launch, truth, 3).median,
        launch,
        origin: Origin::Unknown,
    };
    launches.into_iter().map(observe).collect()
}

/// The whole grid working, one block alone, and the whole grid skipping.
fn three_timings(truth: &BlockModel, threads: u32) -> Vec<Observation> {
    let grids = [(GRID, 0.0), (1, 0.0), (GRID, 100.0)];
    timed(truth, grids.map(|(blocks, pct)| launch(blocks, threads, pct)))
}

fn fitted(observations: &[Observation]) -> Calibration {
    fitted_with_seed(observations, 1)
}

fn fitted_with_seed(observations: &[Observation], seed: u64) -> Calibration {
    calibrate(&h100(), observations, Hints::default(), seed, Context::silent()).unwrap()
}

fn seen(launch: Launch, us: f64) -> Observation {
    Observation { launch, time: Time::from_us(us), origin: Origin::Unknown }
}

/// By what share `model` misses `truth`. It compares means, since the median of a sparse launch
/// jumps by a whole block's time.
fn error(asked: &Launch, model: &BlockModel, truth: &BlockModel) -> f64 {
    let total = |model| forecast(asked, model, 16).trials.into_iter().sum::<Time>();
    (total(model).ratio(total(truth)) - 1.0).abs()
}

fn width(launch: &Launch, calibration: &Calibration) -> f64 {
    let forecast = forecast(launch, &calibration.model, 16);
    forecast.high.ratio(forecast.low) - 1.0
}

#[test]
fn full_and_empty_launches_predict_the_partly_skipped_ones() {
    for (index, truth) in truths().iter().enumerate() {
        let probes = uniform_launches(&h100(), &launch(GRID, 512, 0.0));
        let calibration = fitted(&timed(truth, probes));
        assert_eq!(calibration.warnings, [""; 0]);
        for pct in [20.0, 60.0, 90.0] {
            let asked = launch(GRID, 512, pct);
            let real = forecast(&asked, truth, 16).median;
            let Forecast { median, low, high, .. } = forecast(&asked, &calibration.model, 16);
            // Uniform launches cannot show how badly a sparse one starves.
            let allowed = if index == 0 && pct > 75.0 { 0.15 } else { 0.05 };
            let is_right =
                (median.ratio(real) - 1.0).abs() < allowed && (low..=high).contains(&real);
            assert!(is_right, "kernel {index}, {pct} %: {real} against {low}, {median}, {high}");
        }
    }
}

#[test]
fn a_partly_skipped_timing_improves_on_three() {
    let truth = &truths()[2];
    let mut observations = three_timings(truth, 32);
    let residual = |seen: &[_]| {
        let model = fitted(seen).model;
        let asked = [30.0, 50.0, 60.0].map(|pct| launch(GRID, 32, pct));
        let ratio =
            |asked| forecast(asked, &model, 16).median.ratio(forecast(asked, truth, 16).median);
        asked.iter().map(|asked| (ratio(asked) - 1.0).abs()).sum::<f64>() / 3.0
    };
    let before = residual(&observations);
    observations.extend(timed(truth, [launch(GRID, 32, 75.0)]));
    let after = residual(&observations);
    assert!(after < before, "{before:.3} became {after:.3}");
}

#[test]
fn a_missing_timing_widens_the_interval_and_is_named() {
    let all = three_timings(&truths()[1], 256);
    let complete = fitted(&all);
    for (missing, asked, helps) in [
        (0, launch(GRID, 256, 10.0), "every block working would help most"),
        (1, launch(100, 256, 0.0), "one working block alone would help most"),
        (2, launch(GRID, 256, 100.0), "every block skipped would help most"),
    ] {
        let mut fewer = all.clone();
        fewer.remove(missing);
        let partial = fitted(&fewer);
        assert!(partial.assumptions[0].contains(helps), "{:?}", partial.assumptions);
        assert!(!complete.assumptions.concat().contains(helps));
        assert!(width(&asked, &partial) > width(&asked, &complete), "{helps}");
    }
}

#[test]
fn bytes_per_block_settles_that_bandwidth_is_the_limit() {
    let (device, truth) = (h100(), &truths()[2]);
    let observations = three_timings(truth, 256);
    // What a card moves, at nine tenths of its stated bandwidth, in one block's share of a wave.
    let bytes = 0.9 * device.bandwidth_gb_s * 1e3 * ALONE_US * FULL_LOAD / (132.0 * 8.0);
    let hints = Hints { bytes_per_block: Some(Bytes::new(bytes as u64)) };
    let hinted = calibrate(&device, &observations, hints, 1, Context::silent()).unwrap();
    // One SM gets a third block, which matters only if SMs are the limit.
    let asked = launch(2 * 132 + 1, 256, 0.0);
    let widths = [width(&asked, &hinted), width(&asked, &fitted(&observations))];
    assert!(widths[0] < widths[1], "{widths:?}");
    let [predicted, real] = [&hinted.model, truth].map(|model| forecast(&asked, model, 16).median);
    assert!((predicted.ratio(real) - 1.0).abs() < 0.15, "{predicted} against {real}");
}

#[test]
fn a_timing_in_the_wrong_unit_is_named_and_does_not_drag_the_fit() {
    let truth = &truths()[1];
    let grids = [1, 132, 528, 1056, 3000, 4000, GRID];
    let mut observations = timed(truth, grids.map(|blocks| launch(blocks, 256, 0.0)));
    observations[4].time = observations[4].time.scaled(1000.0);
    let calibration = fitted(&observations);
    assert!(calibration.warnings.concat().contains("3,000 blocks"), "{:?}", calibration.warnings);
    let Observation { launch, time, .. } = &observations[6];
    let median = forecast(launch, &calibration.model, 8).median;
    assert!((median.ratio(*time) - 1.0).abs() < 0.1, "{median} against {time}");
}

#[test]
fn a_far_question_is_doubted_and_a_near_one_is_not() {
    let observations = [seen(launch(GRID, 256, 0.0), 1.0)];
    let timings = observations.map(|seen| FittedTiming::of(&seen, 1));
    let why = |asked| extrapolation(&timings, &asked).map(|(_, why)| why);
    assert_eq!(why(launch(3 * GRID, 256, 50.0)), None);
    assert!(why(launch(GRID, 128, 0.0)).unwrap().contains("128 threads"));
    assert!(why(launch(10_000 * GRID, 256, 0.0)).unwrap().contains("6,000 blocks"));
}

#[test]
fn repeats_merge_into_their_median() {
    let seen = |blocks, us| seen(launch(blocks, 256, 0.0), us);
    let (device, repeats) = (h100(), [seen(9, 30.0), seen(1, 20.0), seen(9, 900.0), seen(9, 31.0)]);
    let data = FitData::new(&device, &repeats, 1, Context::silent()).unwrap();
    let times: Vec<_> = data.working().map(|row| row.time.as_us()).collect();
    assert_eq!(times, [20.0, 31.0]);
}

#[test]
fn one_block_past_a_wave_may_end_early_but_not_late() {
    let device = h100();
    // Of a time that is a tenth longer than the fit's, over that of one a tenth shorter.
    let late_over_early = |blocks| {
        let timings = [seen(launch(blocks, 256, 0.0), 40.0)];
        let data = FitData::new(&device, &timings, 1, Context::silent()).unwrap();
        let likelihood =
            Likelihood { rows: &data.rows, chances: [0.0].into(), further: [].into(), error: 0.0 }
                .estimated(&[0.0], 0.0);
        likelihood.loss(0, -0.1) / likelihood.loss(0, 0.1)
    };
    let wave = 8 * device.sms;
    assert!(late_over_early(wave + 1) > 2.5);
    for blocks in [wave / 2 + 1, wave, wave + 2 * device.sms, 3 * wave + 1] {
        assert!((late_over_early(blocks) - 1.0).abs() < 1e-9, "{blocks} blocks");
    }
}

#[test]
fn a_fit_to_one_short_ragged_launch_gives_its_time_back() {
    let cost = |block: u32| if (block / 8).is_multiple_of(16) { 1 + block * 7 % 5 } else { 0 };
    for (blocks, us, seed) in [(800, 20.0, 1), (1600, 40.0, 2), (3200, 20.0, 3)] {
        let launch = Launch::new(blocks, BlockShape::new(128, 128, Bytes::ZERO));
        let costs = (0..blocks).map(|block| f64::from(cost(block)));
        let launch = launch.timer(Timer::Kernel).costs(costs).unwrap();
        let model = fitted_with_seed(&[seen(launch.clone(), us)], seed).model;
        let predicted = forecast(&launch, &model, 64).median.as_us();
        assert!((predicted / us - 1.0).abs() < 0.03, "{predicted} against {us}");
    }
}

#[test]
fn skips_alone_cannot_be_fitted() {
    let observations = timed(&truths()[0], [launch(GRID, 256, 100.0)]);
    let error =
        calibrate(&h100(), &observations, Hints::default(), 1, Context::silent()).unwrap_err();
    assert!(error.to_string().contains("no timing has a working block"), "{error}");
}

#[test]
fn a_partly_skipped_timing_improves_the_other_predictions() {
    let truth = &truths()[0];
    let mut observations = timed(truth, uniform_launches(&h100(), &launch(GRID, 512, 0.0)));
    let asked = launch(GRID, 512, 85.0);
    let before = error(&asked, &fitted(&observations).model, truth);
    observations.extend(timed(truth, [launch(GRID, 512, 75.0)]));
    let after = error(&asked, &fitted(&observations).model, truth);
    // Below two per cent, the noise of the trials decides which is less.
    assert!(after < before.max(0.02) && after < 0.05, "{before:.3} became {after:.3}");
}

#[test]
fn more_correct_timings_make_it_no_worse_at_any_seed() {
    for (index, truth) in truths().iter().enumerate() {
        let all = timed(truth, calibration_launches(&h100(), &launch(GRID, 512, 0.0)));
        let uniform = &all[..uniform_launches(&h100(), &launch(GRID, 512, 0.0)).len()];
        let asked = [30.0, 60.0, 85.0].map(|pct| launch(3000, 512, pct));
        let errors = [1, 2, 3].map(|seed| {
            [&three_timings(truth, 512), uniform, &all].map(|given| {
                let model = fitted_with_seed(given, seed).model;
                asked.iter().map(|asked| error(asked, &model, truth)).sum::<f64>() / 3.0
            })
        });
        // The means of 16 trials are themselves about a point apart.
        for [three, uniform, all] in errors {
            let falls = uniform < three + 0.01 && all < uniform + 0.01;
            assert!(falls && all < 0.03, "kernel {index}: {errors:.3?}");
        }
    }
}

/// A kernel of large tiles, whose costs count loop trips. DRAM limits it unless its reads are shared.
fn tiled() -> BlockModel {
    let demands = Demands {
        scheduler: Demand { load: 0.7, knee: 5.0 },
        chip: Demand { load: 3.0 / (8.0 * 132.0), knee: 3.0 },
        favoured_warps: 3.5,
        ..Demands::none(Time::from_us(20.0))
    };
    let profile = BlockProfile {
        drift: 0.0,
        typical_cost: 16.0,
        fixed_work: 0.15,
        fixed_traffic: 1.0,
        own_traffic: 0.1,
        latency: Time::from_us(1.5),
        cold_start: Time::from_us(8.0),
        cold_cost: 0.0,
        opening_us: 0.0,
    };
    let params = KernelParams::of(Work::Shared(Arc::new(SpeedTables::new(demands))));
    BlockModel {
        samples: vec![KernelParams { profile, ..params }],
        mode: None,
        error: 0.0,
        is_fitted_here: true,
    }
}

fn tiles(blocks: u32, cost: impl Fn(u32) -> f64, readers: f64) -> Launch {
    let launch = Launch::new(blocks, BlockShape::new(128, 255, Bytes::ZERO)).timer(Timer::Kernel);
    let launch = launch.costs((0..blocks).map(cost)).unwrap();
    launch.sharing((0..blocks).map(|_| readers)).unwrap()
}

/// Grids of equal costs, in a unit that is `unit` times smaller than a loop trip.
fn tiled_timings(unit: f64) -> Vec<Observation> {
    let grids = [(1, 1.0), (132, 1.0), (264, 16.0), (1056, 1.0), (1056, 16.0)];
    let equal = [4.0, 16.0, 64.0].into_iter().flat_map(|cost| grids.map(|grid| (cost, grid)));
    let observe = |(cost, (blocks, readers))| Observation {
        time: forecast(&tiles(blocks, |_| cost, readers), &tiled(), 3).median,
        launch: tiles(blocks, |_| unit * cost, readers),
        origin: Origin::Unknown,
    };
    equal.chain([(0.0, (4000, 1.0))]).map(observe).collect()
}

fn ragged(block: u32) -> f64 {
    f64::from((block * 7 % 23).saturating_sub(8))
}

#[test]
fn fixed_work_shared_reads_and_a_cold_start_are_learnt_from_equal_costs() {
    let calibration = fitted(&tiled_timings(1.0));
    assert_eq!(calibration.warnings, [""; 0]);
    for (blocks, readers) in [(200, 1.0), (3000, 1.0), (3000, 4.0), (3000, 32.0)] {
        let error = error(&tiles(blocks, ragged, readers), &calibration.model, &tiled());
        assert!(error < 0.05, "{blocks} blocks with {readers} readers: {error:.3}");
    }
    let left_out = calibration.diagnostics.cross_validation.unwrap();
    assert!(left_out.model_pct < 5.0 && left_out.regression_pct > 15.0, "{left_out:?}");
}

#[test]
fn shared_reads_are_learnt_from_ragged_launches_alone() {
    let grids = [600, 1500, 4000]
        .into_iter()
        .flat_map(|blocks| [1.0, 2.0, 8.0].map(|readers| (blocks, readers)));
    let observations =
        timed(&tiled(), grids.map(|(blocks, readers)| tiles(blocks, ragged, readers)));
    let calibration = fitted(&observations);
    for (blocks, readers) in [(1000, 1.0), (3000, 1.0), (3000, 4.0), (3000, 32.0)] {
        let error = error(&tiles(blocks, ragged, readers), &calibration.model, &tiled());
        assert!(error < 0.05, "{blocks} blocks with {readers} readers: {error:.3}");
    }
}

#[test]
fn the_unit_of_cost_changes_no_bit() {
    let predicted = |unit: f64| {
        let asked = tiles(1000, |block| unit * ragged(block), 2.0);
        forecast(&asked, &fitted(&tiled_timings(unit)).model, 8)
    };
    assert_eq!(predicted(1.0), predicted(255.0));
}

#[test]
fn a_row_without_a_mask_beside_masks_in_another_unit_is_refused() {
    let mut observations = tiled_timings(1.0);
    let plain = Launch::new(500, observations[0].launch.block).timer(Timer::Kernel);
    let timings: Vec<_> = observations.iter().map(|seen| FittedTiming::of(seen, 1)).collect();
    let why = super::question::check_question(&timings, &plain).unwrap_err().to_string();
    assert!(why.contains("usually cost 16") && why.contains("has cost 1"), "{why}");
    observations.push(Observation { origin: Origin::Line(18), ..seen(plain, 90.0) });
    let device = Device::preset("h100-sxm").unwrap();
    let error =
        calibrate(&device, &observations, Hints::default(), 1, Context::silent()).unwrap_err();
    assert_eq!(error.remedy(), Some("give 500 blocks (line 18) a mask in the same unit"));
}

#[test]
fn both_timers_share_one_fit() {
    let truth = &truths()[1];
    let mut observations = three_timings(truth, 256);
    observations.extend(timed(truth, [launch(1, 256, 100.0).timer(Timer::Kernel)]));
    let model = fitted(&observations).model;
    let [events, kernel] = [Timer::Events, Timer::Kernel]
        .map(|timer| forecast(&launch(1, 256, 0.0).timer(timer), &model, 8).median.as_us());
    // An H100 takes about 2 µs to launch.
    assert!((1.5..2.5).contains(&(events - kernel)), "{events} and {kernel}");
}

#[test]
fn the_launch_to_time_next_narrows_its_own_interval() {
    let truth = &truths()[2];
    let mut observations = three_timings(truth, 256);
    let before = fitted(&observations);
    let next = before.diagnostics.next_launch;
    let mut asked = launch(next.blocks as u32, 256, next.skip_pct);
    asked.mask.costs = Costs::Ramp { first: next.cost, last: next.cost };
    observations.extend(timed(truth, [asked.clone()]));
    let after = fitted(&observations);
    assert!(width(&asked, &after) < 0.8 * width(&asked, &before), "{next}");
    assert_ne!(after.diagnostics.next_launch.to_string(), next.to_string());
}

#[test]
fn a_card_with_assumed_constants_gets_a_larger_error() {
    let observations = three_timings(&truths()[1], 256);
    let error = |name| {
        let device = Device::preset(name).unwrap();
        calibrate(&device, &observations, Hints::default(), 1, Context::silent())
            .unwrap()
            .model
            .error
    };
    assert!(error("h100-pcie") > error("h100-sxm"));
}
