//! `blocksim advise` on a recording's folder.

use std::collections::BTreeSet;
use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use npyz::WriterBuilder;
use serde_json::{Value, json};

use crate::common::{Folder, repository};

fn record(accesses: &[f64]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("global_accesses.npy", zip::write::SimpleFileOptions::default()).unwrap();
    let options = npyz::WriteOptions::new().default_dtype().shape(&[accesses.len() as u64]);
    let mut array = options.writer(&mut archive).begin_nd().unwrap();
    array.extend(accesses.iter().copied()).unwrap();
    array.finish().unwrap();
    archive.finish().unwrap().into_inner()
}

/// An invented program. `flat` has no timeline to show its work, and the second launch of `rows`
/// is repeated until it matters most.
fn recorded() -> Folder {
    let rows = |blocks: usize, longest| [vec![longest], vec![400.0; blocks - 1]].concat();
    let recorded = [
        (0, vec![400.0; 50], 30.0),
        (1, rows(100, 800.0), 21.0),
        (2, rows(300, 40_000.0), 400.0),
        (2, rows(200, 20_000.0), 201.0),
    ];
    let (folder, builds) = (Folder::new(), ["flat", "void small<3>(int)", "rows"]);
    let mut table = GzEncoder::new(Vec::new(), Default::default());
    writeln!(table, "kernel,build,gpu,stream,blocks,threads,registers,shared_bytes,cluster,in_graph,start_us,time_us").unwrap();
    for (at, (build, accesses, us)) in
        [0, 1, 2, 3, 3, 3].map(|it| &recorded[it]).into_iter().enumerate()
    {
        writeln!(table, "k,{build},0,0,{},128,32,0,1,false,{},{us}", accesses.len(), 1000 * at)
            .unwrap();
        folder.write(&format!("step/records/launch-{at}.npz"), record(accesses));
    }
    let card = std::fs::read_to_string(repository("presets/h100-sxm.toml")).unwrap();
    let index = json!({
        "format_version": 1, "version": "0.2.0", "program": "step", "gpus": [card],
        "builds": builds, "records": [0, 1, 2, 3], "warnings": [],
    });
    folder.write("step/launches.csv.gz", table.finish().unwrap());
    folder.write("step/recording.json", index.to_string());
    folder
}

fn kernels(advice: &Value) -> Vec<&str> {
    advice["scenarios"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["kernel"].as_str().unwrap())
        .collect()
}

#[test]
fn each_kernel_that_can_be_fitted_gets_advice_and_the_report_reproduces() {
    let folder = recorded();
    let advice = folder.run(&["advise", "step", "--out", "report", "--format", "json"]).json();
    assert_eq!(kernels(&advice), ["rows", "small"]);
    assert!(advice["warnings"][0].as_str().unwrap().starts_with("`flat` gets no advice"));
    let rows = &advice["scenarios"][0];
    assert_eq!(crate::advise::remedy(rows, "as-is")["measured_us"], 201.0);
    assert!(rows["advice"].as_str().unwrap().starts_with("Use cut-"), "{rows}");
    assert!(folder.path("report/figures/breakdown.svg").exists());
    assert!(folder.path("report/figures/pieces.svg").exists());
    folder.run(&["reproduce", "report"]).succeeds();
}

#[test]
fn names_choose_kernels_and_all_takes_every_record() {
    let folder = recorded();
    let line = ["advise", "step", "--name", "ROW", "--all", "--axes", "none", "--format", "json"];
    let advice = folder.run(&line).json();
    assert_eq!(kernels(&advice), ["rows", "rows"]);
    assert!(!advice.to_string().contains("sort-x"));
}

/// A row of one entry counts so little that it passes for a skip, and it still has a result.
#[test]
fn a_cut_of_a_recorded_launch_keeps_the_blocks_that_seem_to_skip() {
    let folder = recorded();
    let advised = || folder.run(&["advise", "step", "--name", "rows", "--format", "json"]).json();
    let cautions = |advice: &Value| advice["assumptions"].to_string().contains("store a result");
    assert!(!cautions(&advised()));

    let rows = [vec![20_000.0], [12.0, 400.0, 400.0].repeat(66), vec![12.0]].concat();
    folder.write("step/records/launch-3.npz", record(&rows));
    let advice = advised();
    let (scenario, best) = (&advice["scenarios"][0], &advice["scenarios"][0]["remedies"][0]);
    assert_eq!(scenario["skip_pct"], 33.5);
    assert!(cautions(&advice));
    assert!(cautions(&folder.run(&["explain", "step", "--format", "json"]).json()));
    let listed = best["pieces"]["block"].as_array().unwrap();
    assert_eq!(best["grid"], json!([listed.len(), 1, 1]));
    let blocks = listed.iter().map(|block| block.as_u64().unwrap());
    assert_eq!(BTreeSet::from_iter(blocks), BTreeSet::from_iter(0..200));
}

#[test]
fn what_cannot_be_advised_on_is_refused_with_a_remedy() {
    let folder = recorded();
    folder.run(&["advise", "step", "--name", "other"]).fails(2, &["`other`", "flat, small, rows"]);
    folder.run(&["advise", "step", "--name", "flat"]).fails(2, &["`flat`", "start_ns"]);
    folder.run(&["advise", "step/records"]).fails(2, &["not a recording"]);
    let manifest = repository("tests/data/faults/split-cap.toml");
    folder.run(&["advise", &manifest, "--join", "atomics"]).fails(2, &["[advice]"]);
    folder.write(
        "step/recording.json",
        folder.read("step/recording.json").replace("[0,1,2,3]", "[]"),
    );
    folder.run(&["advise", "step"]).fails(2, &["--once"]);
}

/// The kernels of `examples/unequal`, with the times that an H100 took after each remedy.
#[test]
fn the_first_advice_for_three_recorded_kernels_came_true() {
    for (kernel, kind, least_speedup) in [
        ("sparse_product", "cut-", 20.0),
        ("tile_rasteriser", "cut-", 2.0),
        ("decode_attention", "split-", 5.0),
    ] {
        let path = repository(&format!("results/unequal/{kernel}/advice.toml"));
        let advice = Folder::new().run(&["advise", &path, "--format", "json"]).json();
        let first = &advice["scenarios"][0]["remedies"][0];
        let name = first["remedy"].as_str().unwrap();
        assert!(name.starts_with(kind), "{kernel}: {name}");
        let [low, measured, high, us] =
            ["speedup_low", "measured_speedup", "speedup_high", "measured_us"]
                .map(|key| first[key].as_f64().unwrap());
        assert!(
            (low.max(least_speedup)..=high).contains(&measured),
            "{kernel}: {measured}, not {low} to {high}"
        );
        let manifest: toml::Table = std::fs::read_to_string(path).unwrap().parse().unwrap();
        let mut all = manifest["advice"]["measured_us"].as_table().unwrap().values();
        assert!(all.all(|other| us <= 1.05 * other.as_float().unwrap()), "{name} took {us}");
        let counts = advice["scenarios"][0]["piece_counts"].as_array().unwrap();
        assert!(counts.iter().any(|count| count["remedy"] == name), "{name} is not plotted");
    }
}
