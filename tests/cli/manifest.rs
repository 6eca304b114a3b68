//! Manifests as people write them: ordinary variants, mistakes and limits.

use crate::common::{Finished, Folder};
use crate::run::SWEEP;

fn run(manifest: impl AsRef<[u8]>) -> Finished {
    let folder = Folder::new();
    folder.write("m.toml", manifest).write("short.txt", "1\n0\n1\n");
    folder.run(&["run", "m.toml", "--format", "csv"])
}

/// Each row replaces some text of the usual manifest, and lists what the error must say.
#[track_caller]
fn assert_refused(mistakes: &[(&str, &str, &[&str])]) {
    for (usual, mistaken, phrases) in mistakes {
        assert!(SWEEP.contains(usual), "{usual}");
        run(SWEEP.replace(usual, mistaken)).fails(2, phrases).fails(2, &["m.toml: "]);
    }
}

#[test]
fn ordinary_variants_give_the_same_result() {
    let expected = run(SWEEP).succeeds().stdout;
    let windows = format!("\u{feff}{}", SWEEP.replace('\n', "\r\n"));
    let loose = (SWEEP.replace("threads", "Threads").replace("random", "Random"))
        .replace("h100-sxm", "H100-SXM")
        .replace("2112", "[2_112, 1]")
        .replace("75", "'75 %'");
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for variant in [windows.into_bytes(), utf16, loose.into_bytes()] {
        assert_eq!(run(variant).succeeds().stdout, expected);
    }
}

#[test]
fn every_kind_of_argument_is_read_and_an_unknown_one_is_not() {
    let folder = Folder::new();
    let with = |arguments: &str| {
        let keys =
            format!("block_us = 100\nsource = 'k.cu'\nentry = 'k'\narguments = [{arguments}]");
        folder.write("k.cu", "").write("m.toml", SWEEP.replace("block_us = 100", &keys));
        folder.run(&["run", "m.toml"])
    };
    with("'mask', 'blocks', { buffer = { bytes = 8 } }, { i32 = -1 }, { f32 = 2 }").succeeds();
    with("'msk'").fails(2, &["line 13", "did you mean `mask`"]);
    with("{ u32 = -1 }").fails(2, &["line 13", "negative"]);
}

#[test]
fn an_unknown_name_gets_its_line_and_likely_spelling() {
    assert_refused(&[
        ("block_us", "blok_us", &["line 10", "did you mean `block_us`"]),
        ("h100-sxm", "h100-smx", &["line 2", "`device`", "did you mean `h100-sxm`"]),
        ("random", "randm", &["line 11", "skip.pattern", "did you mean `random`"]),
        ("skip_pct", "skip_pc", &["line 14", "did you mean `skip_pct`"]),
        ("block_us = 100", "body = 'strem'", &["line 10", "did you mean `stream`"]),
        ("[sweep]", "[sweep]\nremedy = ['compacton']", &["line 14", "did you mean `compaction`"]),
        ("[sweep]", "[sweep]\nbody = [{ name = 'fma', wrk = 3 }]", &["line 14", "`work`"]),
    ]);
}

#[test]
fn an_impossible_value_gets_its_line_its_key_and_what_is_allowed() {
    for value in ["nan", "inf", "-1", "1e300", "99999999999999999999", "'x'"] {
        assert_refused(&[
            ("= 100", &format!("= {value}"), &["line 10", "block_us"]),
            ("= 2112", &format!("= {value}"), &["line 7", "grid"]),
            ("= 256", &format!("= [16, {value}]"), &["line 8", "threads"]),
            ("= 26", &format!("= {value}"), &["line 9", "registers"]),
            ("= 5\n", &format!("= {value}\n"), &["line 3", "trials"]),
            ("75", value, &["line 14", "skip_pct"]),
        ]);
    }
    assert_refused(&[
        ("= 50", "= 100.5", &["line 11", "from 0 to 100"]),
        ("= 2112", "= 0", &["line 7", "from 1 to"]),
        ("= 2112", "= [1, 2, 3, 4]", &["line 7", "[x, y, z]"]),
        ("= 100", "= 17,5", &["line 10", "17.5"]),
        ("[0, 75, 100]", "[]", &["line 14", "empty"]),
        ("trials = 5", "format_version = 2", &["newer"]),
    ]);
}

#[test]
fn what_is_missing_is_named() {
    assert_refused(&[
        ("device = \"h100-sxm\"", "", &["`device`", "missing"]),
        ("grid = 2112", "", &["line 5", "grid", "missing"]),
        ("registers = 26", "", &["line 5", "registers", "missing"]),
        ("block_us = 100", "", &["line 5", "what a working block costs"]),
        ("block_us = 100", "source = 'k.cu'\nentry = 'k'", &["line 10", "k.cu", "no such file"]),
        ("skip = {", "cost = { shape = 'ramp', first = 1 }\nskip = {", &["line 11", "cost.last"]),
    ]);
    Folder::new().run(&["run", "absent.toml"]).fails(2, &["absent.toml", "no such file"]);
    run("").fails(2, &["`launch` is missing"]);
}

#[test]
fn a_key_that_would_do_nothing_is_refused() {
    assert_refused(&[
        ("pct = 50", "tile = 128", &["line 11", "skip.tile", "`random` has no use"]),
        ("pct = 50", "live = 10", &["line 11", "both say"]),
        ("skip = {", "# {", &["line 14", "no launch has a `skip`"]),
        ("block_us = 100", "block_us = 100\nwork = 4", &["line 11", "work"]),
        ("[sweep]", "[sweep]\nhold = ['grid']", &["line 14", "sweep `threads` too"]),
        ("trials = 5", "trace = { skip_pct = 76 }", &["line 3", "no case"]),
    ]);
}

#[test]
fn a_mask_must_fit_its_grid() {
    let with = |grid: &str, skip: &str| {
        let manifest = SWEEP.replace("2112", grid).replace("skip_pct =", "#");
        run(manifest.replace("pattern = \"random\", pct = 50", skip))
    };
    with("2112", "file = 'short.txt'").fails(2, &["line 11", "short.txt", "3", "2,112"]);
    with("10", "pattern = 'prefix', live = 11").fails(2, &["11 live blocks", "grid of 10"]);
    with("[4, 3]", "pattern = 'rows', live = [1, 2]").fails(2, &["2 entries", "each y (3)"]);
    with("[4, 2, 2]", "pattern = 'rows', live = [1, 2]").fails(2, &["both y and z", "axis"]);
    with("[4, 1]", "pattern = 'lengths', lengths = [9], tile = 2").fails(2, &["needs 5 blocks"]);
}

#[test]
fn a_launch_that_the_device_would_refuse_names_the_limit() {
    assert_refused(&[
        ("= 2112", "= [1, 70000]", &["line 7", "y axis", "65,535"]),
        ("= 256", "= 2048", &["threads", "1,024"]),
        ("= 26", "= 300", &["line 5", "300 registers", "the limit is"]),
        ("= 26", "= 26\nshared_bytes = 300000", &["shared memory", "232,448"]),
        ("[sweep]", "[sweep]\ngrid = [1, [1, 1, 70000]]", &["line 14", "z axis"]),
    ]);
}

#[test]
fn limits_are_checked_before_any_work() {
    let many = format!("{:?}", (1..=1000).collect::<Vec<_>>());
    let huge_sweep = format!("[sweep]\ngrid = {many}\nthreads = {many}\nshared_bytes = {many}");
    assert_refused(&[
        ("= 2112", "= [2e9, 60000, 60000]", &["line 7", "10,000,000,000"]),
        ("trials = 5", "trials = 1000001", &["line 3", "1,000,000"]),
        ("[sweep]", &huge_sweep, &["3,000,000,000 cases", "100,000"]),
        ("[sweep]", "[sweep]\nlaunches = [10001]", &["line 14", "10,000"]),
    ]);
    let trials =
        SWEEP.replace("= 5\n", "= 1e6\n").replace("[sweep]", &format!("[sweep]\ngrid = {many}"));
    run(trials).fails(2, &["trials in all", "20,000,000"]);
    let traced = SWEEP.replace("trials = 5", "trace = {}").replace("2112", "1e9");
    run(traced).fails(2, &["blocks to trace", "2,000,000"]);
    run(format!("{SWEEP}#{}", "x".repeat(16 << 20))).fails(2, &["limit of 16,777,216 B"]);
}

#[test]
fn the_schema_describes_every_key_and_allows_no_others() {
    let schema = Folder::new().run(&["schema"]).json();
    let tables = ["LaunchKeys", "SkipKeys", "Sweep"].map(|name| &schema["$defs"][name]);
    for table in tables.into_iter().chain([&schema]) {
        assert_eq!(table["additionalProperties"], false);
        for (key, entry) in table["properties"].as_object().unwrap() {
            assert!(entry["description"].is_string(), "{key}");
        }
    }
    assert_eq!(schema["required"], serde_json::json!(["launch"]));
}
