//! Remedies that act on a grid's axes, split its blocks or make them persistent, against closed forms.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::advise::{assert_near, manifest, remedy};
use crate::common::{Folder, repository};

/// The launch floor, and a block of cost 1.
const FLOOR_US: f64 = 3.4;
const UNIT_US: f64 = 200.0;

fn advice(grid: &str, costs: &str, rest: &str) -> Value {
    let folder = Folder::new();
    folder.write("costs.txt", costs);
    let launch = format!("grid = {grid}\nblock_us = {UNIT_US}\nskip = {{ file = 'costs.txt' }}");
    folder.write("a.toml", manifest(&format!("{launch}\n{rest}")));
    folder.run(&["advise", "a.toml", "--format", "json"]).json()["scenarios"][0].take()
}

/// Four waves of cost 1, and then a row of cost 4.
fn heavy_last_row(rest: &str) -> Value {
    advice("[132, 33]", &("1\n".repeat(132 * 32) + &"4\n".repeat(132)), rest)
}

fn names(scenario: &Value) -> Vec<&str> {
    let remedies = scenario["remedies"].as_array().unwrap();
    remedies.iter().map(|row| row["remedy"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_takes(scenario: &Value, name: &str, units: f64) {
    assert_near(&remedy(scenario, name)["predicted_us"], FLOOR_US + units * UNIT_US, 0.02);
}

#[test]
fn sorting_an_axis_moves_whole_slices_and_gives_their_order() {
    let scenario = heavy_last_row("");
    assert_takes(&scenario, "as-is", 8.0);
    assert_takes(&scenario, "sort-y", 5.0);
    assert_takes(&scenario, "reverse-y", 5.0);
    assert_takes(&scenario, "sort-x", 8.0);
    let sorted = remedy(&scenario, "sort-y");
    assert_eq!(sorted["permutation"], json!([32].into_iter().chain(0..32).collect::<Vec<_>>()));
    assert_eq!([&sorted["axis"], &sorted["change"], &sorted["verdict"]], ["y", "host", "gain"]);
    assert_eq!(remedy(&scenario, "reverse-y")["change"], "kernel");
    assert_eq!(scenario["best_on_host"], "sort-y");
}

#[test]
fn an_axis_that_is_not_free_is_left_alone() {
    let scenario = heavy_last_row("[advice]\naxes = ['x']");
    let moves_y = |name: &&str| name.contains("-y") || name.contains("swap");
    assert_eq!(names(&scenario).into_iter().find(moves_y), None);
    assert_eq!(scenario["best_on_host"], Value::Null);
}

#[test]
fn sorting_gains_nothing_where_every_slice_ends_in_a_heavy_block() {
    let row = "1\n".repeat(131) + "4\n";
    let scenario = advice("[132, 32]", &row.repeat(32), "[advice]\naxes = ['y']");
    assert_ne!(remedy(&scenario, "sort-y")["verdict"], "gain");
    assert_eq!(remedy(&scenario, "heaviest-first")["verdict"], "gain");
}

#[test]
fn a_tight_grid_ends_each_axis_at_its_last_working_block() {
    let row = |live: usize| "1\n".repeat(live) + &"0\n".repeat(20_000 - live);
    let scenario = advice("[20000, 5]", &[7, 0, 30, 0, 0].map(row).concat(), "");
    let tight = remedy(&scenario, "tight-grid");
    assert_eq!(tight["grid"], json!([30, 3, 1]));
    assert_takes(&scenario, "tight-grid", 1.0);
    assert_eq!(tight["verdict"], "gain");
}

#[test]
fn splitting_long_blocks_fills_idle_slots() {
    let scenario = advice("100", &"8\n".repeat(100), "");
    assert_takes(&scenario, "as-is", 8.0);
    // 2,100 pieces all but fill two waves.
    let best = &scenario["remedies"][0];
    assert_eq!(best["remedy"], "split-21");
    let unjoined = best["predicted_us"].as_f64().unwrap() - best["join_us"].as_f64().unwrap();
    assert_near(&unjoined.into(), FLOOR_US + 2.0 * 8.0 / 21.0 * UNIT_US, 0.02);
}

#[test]
fn the_loops_registers_limit_the_persistent_blocks() {
    // With 128 registers an SM holds two blocks, not eight.
    let scenario = advice("1056", &"1\n".repeat(1056), "[advice]\nloop_registers = 128");
    assert_takes(&scenario, "as-is", 1.0);
    assert_takes(&scenario, "grid-stride", 4.0);
}

#[test]
fn one_timing_cannot_settle_the_ranking() {
    let folder = Folder::new();
    folder.write("t.csv", "threads,registers,blocks,skip_pct,time_us\n256,26,20000,90,300\n");
    let launch = "grid = 20000\ntimings = 't.csv'\nskip = { pattern = 'random', pct = 90 }";
    folder.write("a.toml", manifest(launch));
    let answer = folder.run(&["advise", "a.toml", "--format", "json"]).json();
    assert!(answer["scenarios"][0]["time_next"].is_string(), "{answer}");
    assert_eq!(heavy_last_row("")["time_next"], Value::Null);
}

/// An example's advice, against the times that were measured after following it.
#[test]
fn the_advice_for_attention_predicts_the_measured_speed_up() {
    let advice = |batch: &str| {
        let manifest = repository(&format!("examples/flash-attention/{batch}.toml"));
        Folder::new().run(&["advise", &manifest, "--format", "json"]).json()["scenarios"][0].take()
    };
    let ragged = advice("ragged");
    assert_eq!(ragged["best_on_host"], "sort-z+tight-grid");
    let best = remedy(&ragged, "sort-z+tight-grid");
    assert_eq!(best["grid"], json!([11, 12, 32]));
    assert_near(&best["speedup"], 70.016 / 46.112, 0.05);
    assert_near(&best["mean_speedup"], 72.087 / 46.076, 0.05);
    assert_eq!(advice("full")["best_on_host"], Value::Null);
}

#[test]
fn every_remedy_gets_the_same_trials_unless_the_manifest_sets_them() {
    let trials = |setting: &str, grid: u32| {
        let launch =
            format!("grid = {grid}\nblock_us = 20\nskip = {{ pattern = 'random', pct = 50 }}");
        let folder = Folder::new();
        folder.write("a.toml", manifest(&launch).replace("trials = 4", setting));
        folder.run(&["advise", "a.toml", "--out", "out", "--format", "json"]).json();
        let result: Value = serde_json::from_str(&folder.read("out/result.json")).unwrap();
        let cases = result["cases"].as_array().unwrap().iter();
        BTreeSet::from_iter(cases.map(|case| case["trials_us"].as_array().unwrap().len()))
    };
    assert_eq!(trials("", 2000), [64].into());
    assert_eq!(trials("", 30_000), [16].into());
    assert_eq!(trials("trials = 5", 2000), [5].into());
}
