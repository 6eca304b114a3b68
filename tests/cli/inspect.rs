//! `blocksim inspect`.

use std::io::Write;

use serde_json::{Value, json};

use crate::common::{Finished, Folder, repository};

const LAUNCH: [&str; 6] =
    ["registers", "shared_bytes", "threads", "blocks", "time_us", "blocks_per_sm"];

fn sample(name: &str) -> String {
    repository(&format!("tests/data/inspect/{name}"))
}

fn inspect(folder: &Folder, file: &str, flags: &[&str]) -> Finished {
    folder.run(&[&["inspect", file, "--format", "json"], flags].concat())
}

/// The values under `keys` of each kernel in a sample.
fn values(name: &str, flags: &[&str], keys: &[&str]) -> Value {
    let answer = inspect(&Folder::new(), &sample(name), flags).json();
    let row =
        |kernel: &Value| keys.iter().map(|key| kernel.get(key).unwrap().clone()).collect::<Value>();
    answer["kernels"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn both_compiler_outputs_give_the_same_kernels_without_the_drivers_reserve() {
    let heavy = "void heavy<60>(float*)";
    let expected = json!([
        [heavy, "8.0", 70, 0, null],
        ["block_skip", "8.0", 10, 17408, null],
        [heavy, "9.0", 70, 0, null],
        ["block_skip", "9.0", 10, 17408, null],
    ]);
    for file in ["ptxas-13.0.txt", "cuobjdump-13.0.txt"] {
        let keys = ["name", "capability", "registers", "shared_bytes", "blocks_per_sm"];
        assert_eq!(values(file, &[], &keys), expected, "{file}");
    }
}

#[test]
fn a_device_gives_waves_only_to_its_own_target() {
    let flags = ["--name", "SKIP", "--threads", "64", "--grid", "792", "--device", "h100-sxm"];
    let found = values("ptxas-13.0.txt", &flags, &["blocks_per_sm", "waves"]);
    assert_eq!(found, json!([[9, null], [12, 0.5]]));
}

#[test]
fn nsight_computes_raw_page_is_read() {
    let expected = json!([[16, 17408, 256, 1500, 15.072, 8], [70, 20000, 128, 600, 16.864, 7]]);
    assert_eq!(values("ncu-raw.csv", &[], &LAUNCH), expected);
    let waves = values("ncu-raw.csv", &[], &["waves", "last_wave_pct", "grid_shape", "device"]);
    assert_eq!(waves[0], json!([1500.0 / 1056.0, 44_400.0 / 1056.0, "1500x1x1", "h100-sxm"]));
    assert_eq!(waves[1][2], "20x30x1");
}

#[test]
fn a_details_page_says_where_the_profiler_failed() {
    let file = "ncu-details-partial.csv";
    assert_eq!(values(file, &[], &LAUNCH), json!([[16, 17408, 256, 1500, 15.2, 8]]));
    inspect(&Folder::new(), &sample(file), &[]).fails(0, &["Failed to profile", "heavy"]);
}

#[test]
fn an_old_details_page_leaves_occupancy_open_until_a_device_is_given() {
    let file = "ncu-details-old.csv";
    assert_eq!(values(file, &[], &LAUNCH), json!([[24, 8190, 1024, 4096, 1250.56, null]]));
    let found = values(file, &["--device", "v100"], &["name", "blocks_per_sm"]);
    assert_eq!(found, json!([["scan(float*)", 2]]));
}

#[test]
fn nsight_systems_rounding_leaves_occupancy_open_near_a_step() {
    let keys = ["shared_bytes", "shared_margin_bytes", "blocks", "time_us", "blocks_per_sm"];
    let expected =
        json!([[0, 1000, 400, 41.25, 4], [16000, 1000, 80, 18, null], [0, 1000, 400, 43.25, 4]]);
    assert_eq!(values("nsys-gpu-trace.csv", &[], &keys), expected);
}

#[test]
fn repeated_launches_are_grouped() {
    let found =
        values("nsys-gpu-trace.csv", &["--group"], &["name", "launches", "time_us", "total_us"]);
    let scale = "void scale<float, 4>(float *, int)";
    assert_eq!(found, json!([[scale, 2, 42.25, 84.5], ["near_a_step", 1, 18, 18]]));
}

#[test]
fn a_pytorch_trace_gives_residency_and_may_be_gzipped() {
    let found = values("torch-profiler.json", &[], &["time_us", "blocks_per_sm"]);
    assert_eq!(found, json!([[79.488, 1], [60.801, 2], [8.767, 4], [51.201, 1]]));

    let plain = sample("torch-profiler.json");
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&std::fs::read(&plain).unwrap()).unwrap();
    let folder = Folder::new();
    folder.write("trace", packer.finish().unwrap());
    assert_eq!(inspect(&folder, "trace", &[]).json(), inspect(&folder, &plain, &[]).json());
}

#[test]
fn more_launches_than_one_batch_make_one_document() {
    let folder = Folder::new();
    folder.write("build.log", "ptxas info : Used 8 registers\n".repeat(4500));
    assert_eq!(
        inspect(&folder, "build.log", &[]).json()["kernels"].as_array().unwrap().len(),
        4500
    );
    let csv = folder.run(&["inspect", "build.log", "--format", "csv"]).succeeds().stdout;
    assert_eq!(csv.lines().count(), 4501);
}

#[test]
fn any_other_file_gets_the_list_of_what_is_accepted() {
    let folder = Folder::new();
    for contents in [&b""[..], b"a,b\n1,2\n", b"{\"a\": 1}", b"[{\"a\": 1}]", b"NVR\0\0\x01"] {
        folder.write("other", contents);
        inspect(&folder, "other", &[]).fails(2, &["ptxas", "Nsight Systems", "deviceQuery"]);
    }
}

#[test]
fn a_written_device_file_can_be_used_and_is_not_replaced_unasked() {
    let folder = Folder::new();
    let query = "Device 0: \"Mine\"\n CUDA Capability Major/Minor version number: 7.5\n (030) Multiprocessors: 1920";
    folder.write("query.txt", query);
    let flags = ["--device-file", "mine.toml"];
    inspect(&folder, "query.txt", &flags).succeeds();
    let line =
        ["occupancy", "--device=mine.toml", "--threads=256", "--registers=32", "--format=json"];
    assert_eq!(folder.run(&line).json()["blocks_per_wave"], 120);
    inspect(&folder, "query.txt", &flags).fails(2, &["--force"]);
    inspect(&folder, "query.txt", &["--device-file", "mine.toml", "--force"]).succeeds();
}

#[test]
fn nanoseconds_are_whole_whichever_mark_parts_their_thousands() {
    let folder = Folder::new();
    let trace = std::fs::read_to_string(sample("nsys-gpu-trace.csv")).unwrap();
    for written in ["41.250", "\"41,250\"", "41250.0"] {
        folder.write("trace.csv", trace.replace("41250", written));
        assert_eq!(inspect(&folder, "trace.csv", &[]).json()["kernels"][0]["time_us"], 41.25);
    }
}

/// The file is sparse, so it takes no room, and reading it would take minutes.
#[cfg(unix)]
#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge")).unwrap().set_len(33 << 30).unwrap();
    let sample = sample("ncu-raw.csv");
    for line in [
        &["inspect", "huge"][..],
        &["inspect", &sample, "--manifest", "a.toml", "--mask", "huge"],
        &["predict", "huge", "--device", "t4"],
        &["devices", "./huge"],
    ] {
        folder.run(line).fails(2, &["huge: larger than the limit"]);
    }
}
