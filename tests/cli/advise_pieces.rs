//! Cuts, splits and their joins, the lower bound, and large launches.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::advise::{assert_near, manifest, remedy};
use crate::common::{Folder, repository};

fn advice_for(costs: impl IntoIterator<Item = f64>, manifest: impl Fn(&str) -> String) -> Value {
    let (folder, costs) = (Folder::new(), Vec::from_iter(costs));
    folder.write("costs.txt", costs.iter().map(|cost| format!("{cost}\n")).collect::<String>());
    folder.write("t.csv", TIMINGS);
    let launch = format!("grid = {}\nskip = {{ file = 'costs.txt' }}", costs.len());
    folder.write("a.toml", manifest(&launch));
    folder.run(&["advise", "a.toml", "--format", "json"]).json()["scenarios"][0].take()
}

/// A block takes 7 µs alone, and 20 µs on a full card.
const TIMINGS: &str = "threads,registers,blocks,skip_pct,time_us
256,26,1,0,10.4\n256,26,10560,0,204\n256,26,10560,100,9.4\n";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Rows of cost 1, with two long ones and an empty one.
fn long_rows(rest: &str) -> Value {
    let cost = |row| match row {
        7 => 0.0,
        100 => 96.0,
        4000 => 480.0,
        _ => 1.0,
    };
    advice_for((0..5000).map(cost), |launch| manifest(&format!("{launch}\nblock_us = 10\n{rest}")))
}

#[test]
fn a_split_goes_as_far_as_its_join_lets_it_pay() {
    let path = repository("tests/data/faults/split-cap.toml");
    let scenario =
        &Folder::new().run(&["advise", &path, "--format", "json"]).json()["scenarios"][0];
    let counts = scenario["piece_counts"].as_array().unwrap();
    let with = |pieces: u32| counts.iter().find(|it| it["pieces"] == pieces).unwrap();
    let unjoined = number(&with(64)["predicted_us"]) - number(&with(64)["join_us"]);
    assert_near(&unjoined.into(), 7.7, 0.03);
    // 270 µs / N, and a third of a 248 ns load for each piece, are least together at N = 57.
    assert_eq!(scenario["remedies"][0]["remedy"], "split-54");
    assert_near(&with(64)["join_us"], 1.66 + 0.248 * (2.0 + 64.0 / 3.0) + 0.16, 0.01);
    let further_us = 270.0 / 128.0 - 270.0 / 54.0 + (128.0 - 54.0) * (0.248 / 3.0 + 0.16 / 64.0);
    assert_near(&with(128)["predicted_us"], number(&with(54)["predicted_us"]) + further_us, 0.01);
    assert_near(&scenario["lower_bound_us"], 270.0 / 132.0, 0.01);

    // The join is only assumed, and nothing else here is in doubt.
    let best = &scenario["remedies"][0];
    assert_near(&best["predicted_us"], number(&with(54)["predicted_us"]), 0.01);
    assert!(number(&best["high_us"]) > number(&best["predicted_us"]) + number(&best["join_us"]));
    assert!(number(&best["speedup_low"]) < 0.75 * number(&best["speedup"]));
}

#[test]
fn long_rows_are_cut_and_the_list_has_each_piece_once() {
    let scenario = long_rows("");
    let best = &scenario["remedies"][0];
    let name = best["remedy"].as_str().unwrap();
    let most: f64 = name.strip_prefix("cut-").unwrap().split('+').next().unwrap().parse().unwrap();
    assert!(number(&best["speedup"]) > 50.0, "{best}");
    assert_near(&best["pieces"]["limit"], 480.0 / most, 1e-9);

    let column =
        |key: &str| best["pieces"][key].as_array().unwrap().iter().map(|it| it.as_u64().unwrap());
    let mut pieces: Vec<_> = column("block").zip(column("index").zip(column("count"))).collect();
    assert_eq!(best["grid"], json!([pieces.len(), 1, 1]));
    pieces.sort_unstable();
    let of_row = |row| {
        let count = match row {
            7 => 0,
            100 => (most / 5.0).ceil() as u64,
            4000 => most as u64,
            _ => 1,
        };
        (0..count).map(move |index| (row, (index, count)))
    };
    assert_eq!(pieces, (0..5000).flat_map(of_row).collect::<Vec<_>>());
}

#[test]
fn a_sorted_cut_lists_its_costliest_pieces_first() {
    let scenario = advice_for([1.0, 0.0, 8.0, 3.0, 1.8], |launch| {
        manifest(&format!(
            "{launch}\nblock_us = 10\n[sweep]\nremedy = ['cut-4', 'cut-4+heaviest-first']"
        ))
    });
    let expected = json!({
        "limit": 2.0,
        "block": [2, 2, 2, 2, 4, 3, 3, 0],
        "index": [0, 1, 2, 3, 0, 0, 1, 0],
        "count": [4, 4, 4, 4, 1, 2, 2, 1],
    });
    assert_eq!(remedy(&scenario, "cut-4+heaviest-first")["pieces"], expected);
    let cut = remedy(&scenario, "cut-4");
    assert_eq!(cut["pieces"]["block"], json!([0, 2, 2, 2, 2, 3, 3, 4]));
    assert_near(&cut["predicted_us"], 3.4 + 20.0 + number(&cut["join_us"]), 0.01);
}

#[test]
fn atomics_join_many_pieces_sooner_than_a_kernel() {
    let join_us = |rest| {
        let counts = long_rows(rest)["piece_counts"].take();
        number(
            &counts.as_array().unwrap().iter().find(|it| it["remedy"] == "cut-128").unwrap()["join_us"],
        )
    };
    assert!(join_us("[advice]\njoin = 'atomics'") < 0.4 * join_us(""));
}

#[test]
fn the_users_own_times_stand_beside_predictions_that_they_do_not_change() {
    let (plain, scenario) =
        (long_rows(""), long_rows("[advice.measured_us]\ncut-4 = 9\nheaviest-first = 7"));
    assert_eq!(remedy(&scenario, "heaviest-first")["measured_us"], 7.0);
    let measured =
        scenario["piece_counts"].as_array().unwrap().iter().filter(|it| it["measured_us"] == 9.0);
    assert_eq!(Vec::from_iter(measured.map(|it| &it["remedy"])), ["cut-4"]);
    assert_eq!(plain["advice"], scenario["advice"]);

    for (rest, phrase) in [
        ("cut-1 = 9", "unknown remedy"),
        ("cut-2 = 0", "above 0"),
        ("cut-2 = 9\n[sweep]\ngrid = [1, 2]", "one case"),
    ] {
        let text = manifest(&format!("grid = 9\nblock_us = 5\n[advice.measured_us]\n{rest}"));
        Folder::new()
            .write("a.toml", text)
            .run(&["advise", "a.toml"])
            .fails(2, &["measured_us", phrase]);
    }
}

/// With `trials`, every trial is at full size.
#[test]
fn a_miniature_predicts_what_the_whole_launch_does() {
    let costs = || {
        (1..=24_000)
            .map(|at| f64::from(at * 7919 % 24_001) / 24_001.0)
            .map(|share| (share.powf(-0.6) * 4.0).floor() / 4.0 - 1.0)
    };
    let [shrunk, whole] = ["", "trials = 16"].map(|trials| {
        advice_for(costs(), |launch| format!("device = 'h100-sxm'\n{trials}\n[[launch]]\nthreads = 256\ntimings = 't.csv'\n{launch}"))
    });
    for name in ["as-is", "heaviest-first", "exact-grid", "atomic-queue"] {
        for key in ["predicted_us", "low_us", "high_us"] {
            assert_near(&remedy(&shrunk, name)[key], number(&remedy(&whole, name)[key]), 0.1);
        }
    }
    assert_near(&shrunk["remedies"][0]["speedup"], number(&whole["remedies"][0]["speedup"]), 0.1);
    assert_ne!(shrunk, whole);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 10,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    /// Strictly, since a bound that a remedy beat would be lowered to that remedy's time.
    #[test]
    fn no_remedy_reaches_the_lower_bound(
        runs in prop::collection::vec((prop_oneof![1..4_usize, 1..1500_usize], prop_oneof![Just(0.0), 0.01..2.0, 1.0..300.0]), 1..5),
        cost in prop_oneof![Just("block_us = 5"), Just("timings = 't.csv'")],
    ) {
        let costs = runs.iter().flat_map(|&(blocks, cost)| vec![cost; blocks]);
        let scenario = advice_for(costs, |launch| manifest(&format!("{launch}\n{cost}")));
        let (bound, parts) = (number(&scenario["lower_bound_us"]), &scenario["breakdown"]);
        prop_assert!(bound < number(&scenario["remedies"][0]["predicted_us"]));
        // Nor is it idle, except where the work is so short that it hides behind the first wave's start.
        let even = number(&parts["even_us"]);
        prop_assert!((0.25 * even - 1.0..=even).contains(&bound), "{bound}, {parts}");
        let sum: f64 = parts.as_object().unwrap().values().map(number).sum();
        assert_near(&remedy(&scenario, "as-is")["predicted_us"], sum, 1e-9);
    }
}
