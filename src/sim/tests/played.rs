//! Kept trials serve their own scene, and no other.

use itertools::Itertools;

use super::*;
use crate::sim::PlayedScenes;
use crate::workload::{Arrangement, runs_of};

fn listed(cost: impl Fn(u32) -> u32) -> Arc<[Run]> {
    runs_of(&Vec::from_iter((0..600).map(|block| cost(block) as f32)))
}

fn rising() -> Launch {
    launch(600, 256).masked(Pattern::Listed(listed(|block| 1 + block / 100)))
}

fn falling() -> Launch {
    launch(600, 256).masked(Pattern::Listed(listed(|block| 6 - block / 100)))
}

fn sorted(launch: Launch) -> Launch {
    Launch { mask: Mask { arrangement: Arrangement::HeaviestFirst, ..launch.mask }, ..launch }
}

#[test]
fn scenes_that_differ_in_one_thing_keep_their_own_trials() {
    let (device, larger, played) =
        (resized("h100-sxm", 4), resized("h100-sxm", 6), PlayedScenes::default());
    let [model, slower] = [10.0, 11.0].map(|us| limited(&device, Limit::Chip, us));
    let shared = |launch| Launch { sharing: Some(listed(|block| 1 + block / 100)), ..launch };
    let launches = [
        rising(),
        falling(),
        shared(falling()),
        // The same costs and the same list of readers, which the sort turns round.
        shared(sorted(rising())),
        // The same again once sorted, but each cost meets other readers.
        shared(sorted(rising().masked(Pattern::Listed(listed(|block| 1 + block % 6))))),
        rising().one_to_an_sm(),
        rising().scheduled(Schedule::GridStride),
        Launch { workers_per_sm: Some(1), ..rising().scheduled(Schedule::GridStride) },
        rising().masked(Pattern::Random { pct: 50.0 }),
    ]
    .map(|launch| [launch]);
    let first = || scene(&device, &launches[0], &model);
    let others = [
        scene(&larger, &launches[0], &model),
        scene(&device, &launches[0], &slower),
        Simulation { seed: 2, ..first() },
        Simulation { sm_weight: 2.0, ..first() },
        Simulation { refill: Refill::Barrier, ..first() },
    ];
    let answers = |scene: &Simulation| {
        let [few, more] = [2, 4].map(|trials| scene.forecast(Some(trials)).unwrap().trials);
        (scene.estimate().unwrap(), few, more)
    };
    let scenes = launches.iter().map(|launches| scene(&device, launches, &model)).chain(others);
    let mut all = Vec::new();
    for scene in scenes {
        all.push(answers(&scene));
        assert_eq!(all.last(), Some(&answers(&Simulation { played: Some(&played), ..scene })));
    }
    assert!(all.iter().all_unique(), "{all:?}");
}

/// A cancelled simulation can answer only from what was kept.
#[test]
fn a_sorted_mask_takes_the_trials_of_one_that_was_written_in_that_order() {
    let (device, model, played) = (resized("h100-sxm", 4), fixed(10.0), PlayedScenes::default());
    let trials = |launch, count, context: &Context| {
        let launches = [launch];
        let scene =
            Simulation { played: Some(&played), context, ..scene(&device, &launches, &model) };
        scene.as_described(Some(count)).ok().map(|forecast| forecast.trials)
    };
    let kept = trials(falling(), 4, Context::silent()).unwrap();
    let cancelled = Context::new();
    cancelled.cancel();
    assert_eq!(trials(sorted(rising()), 2, &cancelled).unwrap(), kept[..2]);
    assert_eq!(trials(sorted(rising()), 5, &cancelled), None);
    assert_eq!(trials(rising(), 2, &cancelled), None);
    let alone = scene(&device, &[sorted(rising())], &model).as_described(Some(4)).unwrap();
    assert_eq!(alone.trials, kept);
}
