//! `blocksim run`: its answers, against closed forms, and the shape of its output.

use serde_json::Value;

use crate::common::Folder;

/// 256 threads of 26 registers fill an H100's 132 SMs with 8 blocks each.
pub const SWEEP: &str = r#"
device = "h100-sxm"
trials = 5

[[launch]]
name = "first"
grid = 2112
threads = 256
registers = 26
block_us = 100
skip = { pattern = "random", pct = 50 }

[sweep]
skip_pct = [0, 75, 100]
"#;

fn cases_in(folder: &Folder, manifest: &str) -> Vec<Value> {
    let output = folder.write("m.toml", manifest).run(&["run", "m.toml", "--format", "json"]);
    output.json()["cases"].as_array().expect("a list of cases").clone()
}

fn cases(manifest: &str) -> Vec<Value> {
    cases_in(&Folder::new(), manifest)
}

fn column(cases: &[Value], key: &str) -> Vec<f64> {
    cases.iter().map(|case| case[key].as_f64().expect(key)).collect()
}

fn swept(axes: &str) -> Vec<Value> {
    cases(&SWEEP.replace("skip_pct = [0, 75, 100]", axes))
}

/// Each time is `expected` plus the few microseconds of launching and dispatch.
#[track_caller]
fn assert_times(cases: &[Value], expected: &[f64]) {
    let times = column(cases, "predicted_us");
    let is_near =
        |(time, expected): (&f64, &f64)| (expected * 0.99..expected * 1.02 + 12.0).contains(time);
    assert!(times.len() == expected.len() && times.iter().zip(expected).all(is_near), "{times:?}");
}

#[test]
fn whole_waves_take_whole_block_times_and_the_json_has_its_promised_keys() {
    let cases = cases(SWEEP);
    assert_times(&cases, &[200.0, 100.0, 0.0]);
    assert_eq!(column(&cases, "skip_pct"), [0.0, 75.0, 100.0]);
    for case in &cases {
        let time = |key: &str| case[key].as_f64().unwrap();
        assert!(time("low_us") <= time("predicted_us") && time("predicted_us") <= time("high_us"));
        assert_eq!((&case["measured_us"], &case["calibration"]), (&Value::Null, &false.into()));
        assert_eq!(case["trials_us"].as_array().unwrap().len(), 5);
        let launch = &case["launches"][0];
        assert_eq!((&launch["name"], &launch["start_us"]), (&"first".into(), &0.0.into()));
        assert!(launch["end_us"].as_f64().unwrap() < time("predicted_us"));
    }
    let proportional = column(&cases, "proportional_us");
    assert!((proportional[1] / proportional[0] - 0.25).abs() < 1e-6 && proportional[2] == 0.0);
}

#[test]
fn the_report_goes_under_blocksim_out_unless_told_otherwise() {
    let folder = Folder::new();
    let text = folder.write("a/sweep.toml", SWEEP).run(&["run", "a/sweep.toml"]).succeeds();
    let csv = folder.run(&["run", "a/sweep.toml", "--out", "b/c", "--format", "csv"]).succeeds();
    assert_eq!(folder.read("blocksim-out/sweep/result.json"), folder.read("b/c/result.json"));
    assert!(text.stdout.contains("75") && text.stderr.contains("blocksim-out"));
    assert_eq!(csv.stdout.lines().count(), 4);
    assert!(!folder.path("a/measurements").exists());
}

#[test]
fn axes_nest_in_the_order_written() {
    let cases = swept("threads = [128, 256]\nskip_pct = [10, 99.95]");
    assert_eq!(column(&cases, "threads"), [128.0, 128.0, 256.0, 256.0]);
    let cases = swept("skip_pct = [10, 99.95]\nthreads = [128, 256]");
    assert_eq!(column(&cases, "skip_pct"), [10.0, 10.0, 99.95, 99.95]);
}

#[test]
fn a_block_size_sweep_holds_what_it_is_told_to() {
    let cases = swept(
        "skip_pct = [0]\nthreads = [512]\nhold = ['grid', 'total-threads']\n\
         work_per_thread = ['constant', 'growing']",
    );
    assert_eq!(column(&cases, "blocks"), [2112.0, 2112.0, 1056.0, 1056.0]);
    assert_times(&cases, &[400.0, 800.0, 200.0, 400.0]);
}

#[test]
fn waves_follow_each_devices_capacity() {
    let cases = swept("skip_pct = [0]\ndevice = ['t4', 'a100']\nwaves = [0.5, 2.5]");
    assert_eq!(column(&cases, "blocks"), [80.0, 400.0, 432.0, 2160.0]);
    assert_times(&cases, &[100.0, 300.0, 100.0, 300.0]);
}

#[test]
fn a_growing_grid_with_fixed_work_ends_at_the_dispatch_rate() {
    let manifest = SWEEP.replace("pct = 50", "live = 100").replace("random", "prefix");
    let cases = cases(&manifest.replace("skip_pct = [0, 75, 100]", "grid = [1000, 1e9]"));
    assert_eq!(column(&cases, "skip_pct"), [90.0, 99.99999]);
    // An H100 hands out a block every 0.60 ns.
    assert_times(&cases, &[100.0, 600_000.0]);
}

#[test]
fn a_huge_grid_gets_its_baseline_even_on_a_card_with_short_axes() {
    let launch = "grid = [60000, 100]\nthreads = 32\nregisters = 10\nblock_us = 1000";
    let skip = "skip = { pattern = 'tail', pct = 99.9 }";
    let cases = cases(&format!("device = '8800-gtx'\ntrials = 1\n[[launch]]\n{launch}\n{skip}"));
    // 6,000 working blocks, 128 at a time.
    let proportional = column(&cases, "proportional_us")[0];
    assert!((proportional / (6000.0 / 128.0 * 1000.0) - 1.0).abs() < 0.02, "{proportional}");
}

#[test]
fn cutting_a_grid_adds_waves_and_sharing_it_removes_them() {
    assert_times(&swept("skip_pct = [0]\nlaunches = [1, 4]"), &[200.0, 400.0]);
    assert_times(&swept("skip_pct = [0]\ngpus = [1, 2]"), &[200.0, 100.0]);
}

#[test]
fn launches_overlap_only_on_different_ordinary_streams() {
    let on = |first: &str, second: &str| {
        let launch =
            "[[launch]]\ngrid = 10\nthreads = 32\nregisters = 16\nblock_us = 500\nstream =";
        cases(&format!("device = 'h100-sxm'\ntrials = 1\n{launch} {first}\n{launch} {second}"))
    };
    assert_times(&on("1", "2"), &[500.0]);
    assert_times(&on("7", "7"), &[1000.0]);
    assert_times(&on("'default'", "2"), &[1000.0]);
}

#[test]
fn real_shapes_skip_the_share_that_their_geometry_gives() {
    let folder = Folder::new();
    folder.write("mask.txt", "1 0 0 0\n".repeat(8));
    for (skip, expected) in [
        ("pattern = 'triangle'", 37.5),
        ("pattern = 'checkerboard'", 50.0),
        ("pattern = 'period', period = 8, live = 1", 87.5),
        ("pattern = 'rows', live = [4, 0, 1, 1]", 62.5),
        ("pattern = 'lengths', lengths = [129, 1], tile = 128", 62.5),
        ("file = 'mask.txt'", 75.0),
        ("file = 'mask.txt', ones_skip = true", 25.0),
    ] {
        let manifest = SWEEP.replace("2112", "[4, 4, 2]").replace("skip_pct =", "#");
        let manifest = manifest.replace("pattern = \"random\", pct = 50", skip);
        assert_eq!(column(&cases_in(&folder, &manifest), "skip_pct"), [expected], "{skip}");
    }
}

#[test]
fn the_heaviest_block_of_one_wave_sets_the_time() {
    let manifest = SWEEP.replace("2112", "[8, 10]\ncost = { shape = 'causal', step = 0.5 }");
    assert_times(&cases(&manifest.replace("[0, 75, 100]", "[0]")), &[400.0]);
}

#[test]
fn a_table_of_timings_calibrates_and_its_own_rows_are_marked() {
    let folder = Folder::new();
    let rows = "kernel,threads,registers,shared_bytes,blocks,skip_pct,time_us\n\
                moe,256,26,0,1,0,103.4\nmoe,256,26,0,2112,0,204.5\nmoe,256,26,0,2112,100,4.7\n";
    let manifest = SWEEP.replace("registers = 26\nblock_us = 100", "timings = 't.csv'");
    let cases = cases_in(folder.write("t.csv", rows), &manifest);
    let measured: Vec<_> = cases
        .iter()
        .map(|case| (case["measured_us"].as_f64(), case["calibration"] == true))
        .collect();
    assert_eq!(measured, [(Some(204.5), true), (None, false), (Some(4.7), true)]);
    assert!((100.0..150.0).contains(&column(&cases, "predicted_us")[1]));
    folder.run(&["measure", "m.toml"]).fails(2, &["cannot be launched", "`source`"]);
}

#[test]
fn a_prediction_says_which_constants_were_assumed() {
    let folder = Folder::new();
    let output =
        folder.write("m.toml", SWEEP).run(&["run", "m.toml", "--device", "t4", "--format", "json"]);
    let outcome = output.json();
    assert_eq!(outcome["cases"][0]["device"], "t4");
    let assumptions = outcome["assumptions"].to_string();
    assert!(assumptions.contains("t4 are assumed") && assumptions.contains("dispatch_ns"));
}

#[test]
fn a_body_that_was_never_measured_says_what_to_do() {
    let manifest = SWEEP.replace("block_us = 100", "body = 'fma'");
    (Folder::new().write("m.toml", manifest).run(&["run", "m.toml"]))
        .fails(2, &["no measurements of h100-sxm", "blocksim measure", "block_us"]);
}

#[test]
fn a_limit_on_the_error_fails_when_there_is_nothing_to_check() {
    let folder = Folder::new();
    folder.write("m.toml", SWEEP);
    folder.run(&["run", "m.toml", "--max-error", "10"]).fails(1, &["no predicted case"]);
    for limit in ["-1", "nan", "ten"] {
        folder.run(&["run", "m.toml", "--max-error", limit]).fails(2, &["a percentage"]);
    }
}
