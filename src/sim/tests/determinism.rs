//! A forecast depends on its seed, and on nothing else.

use super::*;

fn noisy() -> [Launch; 2] {
    let sparse = launch(1500, 128).masked(Pattern::Random { pct: 95.0 });
    [sparse.clone(), sparse.on_stream(1).scheduled(Schedule::AtomicQueue)]
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let (device, launches) = (resized("h100-sxm", 9), noisy());
    let model = limited(&device, Limit::Scheduler, 5.0);
    for trials in [None, Some(37)] {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let flow = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            flow.install(|| scene(&device, &launches, &model).forecast(trials).unwrap())
        });
        assert!(one.low < one.high);
        assert_eq!(one, two);
        assert_eq!(one, seven);
    }
}

#[test]
fn further_trials_keep_the_earlier_ones_and_another_seed_does_not() {
    let (device, launches, model) = (resized("h100-sxm", 9), noisy(), fixed(5.0));
    let trials = |seed, count| {
        Simulation { seed, ..scene(&device, &launches, &model) }
            .forecast(Some(count))
            .unwrap()
            .trials
    };
    let many = trials(1, 1100);
    assert_eq!(many.len(), 1100);
    assert_eq!(trials(1, 5), many[..5]);
    assert_ne!(trials(2, 5), many[..5]);
}

#[test]
fn trials_stop_once_the_median_is_well_inside_its_interval() {
    let (device, model) = (resized("h100-sxm", 9), fixed(50.0));
    let mut uneven = [launch(40, 1024)];
    uneven[0].mask.costs = crate::workload::Costs::Exponential;
    let [adaptive, long] =
        [None, Some(1000)].map(|trials| scene(&device, &uneven, &model).forecast(trials).unwrap());
    assert!(adaptive.trials.len() < long.trials.len());
    let miss = (adaptive.median.as_us() - long.median.as_us()).abs();
    assert!(miss < 0.25 * (long.high.as_us() - long.low.as_us()), "{miss}");
}

#[test]
fn a_heavy_tail_gets_the_trials_that_its_median_needs() {
    let (device, model) = (h100(), fixed(17.5));
    let mut launches = [launch(100, 256).masked(Pattern::Random { pct: 50.0 })];
    launches[0].mask.costs = crate::workload::Costs::LogNormal { sigma: 2.0 };
    // The longest of 50 blocks sets the time. Its median lies where Φ(z) = 2^(−1/50), at z = 2.204.
    let expected = 17.5 * (2.0 * 2.204_f64 - 2.0).exp() + device.timing.launch_floor_us.value;
    for seed in 1..=5 {
        let forecast = Simulation { seed, ..scene(&device, &launches, &model) }.forecast(None);
        assert_near(forecast.unwrap().median.as_us(), expected, 0.05);
    }
}

#[test]
fn a_point_estimate_takes_the_mode_and_further_trials_the_samples() {
    let (device, launches) = (instant(h100()), [launch(1, 32)]);
    let model = BlockModel { mode: fixed(7.0).samples.pop(), ..fixed(10.0) };
    let median_us =
        |trials| scene(&device, &launches, &model).forecast(trials).unwrap().median.as_us();
    assert_eq!([Some(1), Some(2), None].map(median_us), [7.0, 10.0, 10.0]);
}
