//! Fast-forwarding through skips against simulating each of them.

use super::*;
use crate::sim::engine::TrialOptions;

const BLOCKS: u32 = 400_000;
/// Where skips starve, one trial varies by more than the bound.
const TRIALS: u32 = 24;

fn assert_bulk_agrees(launch: &Launch, model: &BlockModel) {
    let device = h100();
    let patterns = [
        Pattern::Random { pct: 99.5 },
        Pattern::Runs { pct: 99.0, length: 64 },
        Pattern::Head { pct: 98.0 },
        Pattern::Tail { pct: 98.0 },
    ];
    let misses_pct = patterns.map(|pattern| {
        let launches = [launch.clone().masked(pattern)];
        let scene = scene(&device, &launches, model);
        let plan = scene.plan().unwrap();
        let [crossed, single] = [true, false].map(|fast_forward| {
            let play = |trial| {
                scene.play(
                    &plan,
                    TrialOptions {
                        fast_forward,
                        skip_waves: false,
                        ..TrialOptions::of_trial(trial)
                    },
                )
            };
            let trials = (0..TRIALS).map(|trial| play(trial).unwrap());
            trials
                .fold((0.0, 0), |sum, trial| (sum.0 + trial.runtime.as_us(), sum.1 + trial.effort))
        });
        (100.0 * (crossed.0 / single.0 - 1.0), 3 * crossed.1 < single.1)
    });
    // Clusters of work may starve so many slots that the fast-forward stops.
    let crossed = misses_pct.iter().filter(|(_, mostly_crossed)| *mostly_crossed).count();
    let agrees = |&(miss, crossed): &(f64, bool)| miss.abs() < if crossed { 0.5 } else { 1.0 };
    assert!(crossed >= 3 && misses_pct.iter().all(agrees), "{misses_pct:.2?}");
}

#[test]
fn while_the_dispatcher_is_the_limit() {
    assert_bulk_agrees(&launch(BLOCKS, 128), &fixed(10.0));
}

#[test]
fn while_slots_are_the_limit() {
    assert_bulk_agrees(&launch(BLOCKS, 1024), &fixed(10.0));
}

#[test]
fn while_work_takes_most_of_the_slots() {
    assert_bulk_agrees(&launch(BLOCKS, 512), &fixed(100.0));
}

#[test]
fn with_work_that_shares_bandwidth() {
    assert_bulk_agrees(&launch(BLOCKS, 256), &limited(&h100(), Limit::Chip, 3.0));
}

#[test]
fn with_work_that_starves_the_skips() {
    assert_bulk_agrees(&launch(BLOCKS, 256), &limited(&h100(), Limit::Scheduler, 3.0));
}

#[test]
fn with_an_atomic_queue() {
    for threads in [128, 1024] {
        assert_bulk_agrees(&launch(BLOCKS, threads).scheduled(Schedule::AtomicQueue), &fixed(10.0));
    }
}

#[test]
fn the_effort_does_not_grow_with_the_grid() {
    let (device, model) = (h100(), fixed(10.0));
    let launches = [launch(2_000_000_000, 128).masked(Pattern::Prefix { live: 1000 })];
    let scene = scene(&device, &launches, &model);
    let trial = scene.play(&scene.plan().unwrap(), TrialOptions::of_trial(0)).unwrap();
    assert!(trial.effort < 100_000, "{}", trial.effort);
    assert_near(trial.runtime.as_us(), 2e6 * device.timing.dispatch_ns.value, 0.005);
}
