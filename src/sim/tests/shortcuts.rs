//! Runs of skips in a loop of their own, and replays, against the plain event loop.

use super::*;
use crate::sim::engine::TrialOptions;
use crate::workload::Costs;

/// A trace takes every event through the event loop.
#[test]
fn runs_of_skips_take_the_same_time_in_their_own_loop() {
    let device = h100();
    let models = LIMITS.map(|limit| limited(&device, limit, 3.0));
    for (model, threads) in
        models.iter().flat_map(|model| [64, 256, 1024].map(|threads| (model, threads)))
    {
        let launches = [launch(12_000, threads).masked(Pattern::Runs { pct: 85.0, length: 20 })];
        let scene = scene(&device, &launches, model);
        let plan = scene.plan().unwrap();
        let params = [scene.launches[0].1.params(0)];
        let looped = scene.play(&plan, TrialOptions::of_trial(0)).unwrap();
        let plain = crate::sim::engine::trace(&plan, &params).unwrap().0;
        assert_eq!((looped.runtime, looped.effort), (plain.runtime, plain.effort), "{threads}");
    }
}

#[test]
fn a_replay_follows_a_small_change_that_chance_hides_in_a_trial() {
    let device = resized("h100-sxm", 8);
    let mask = Mask {
        costs: Costs::Exponential,
        seed: Some(1),
        ..Mask::of(Pattern::Random { pct: 50.0 })
    };
    let launches = [Launch { mask, ..launch(400, 256) }];
    for limit in LIMITS {
        let [model, slower] = [100.0, 101.0].map(|us| limited(&device, limit, us));
        let scene = scene(&device, &launches, &model);
        let plan = scene.plan().unwrap();
        let placement = plan.placement(model.params(0)).unwrap();
        let [before, after] = [&model, &slower]
            .map(|model| plan.replayed_times(model.params(0), &placement).unwrap().runtime.as_us());
        // Nearly all the time is work.
        assert_near(after / before, 1.01, 0.001);
        assert_near(before, scene.forecast(Some(16)).unwrap().median.as_us(), 0.25);
    }
}
