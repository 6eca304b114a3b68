//! `blocksim occupancy` and `blocksim devices`.

use serde_json::json;

use crate::common::{Finished, Folder, repository};

fn occupancy(folder: &Folder, line: &str) -> Finished {
    folder.run(&["occupancy"].into_iter().chain(line.split(' ')).collect::<Vec<_>>())
}

#[test]
fn json_gives_the_blocks_and_what_limits_them() {
    let line = "--device c2050 --threads 224 --registers 48 --shared-bytes 0 --format json";
    let answer = occupancy(&Folder::new(), line).json();
    assert_eq!(
        (&answer["blocks_per_sm"], &answer["limited_by"]),
        (&json!(2), &json!(["registers"]))
    );
}

#[test]
fn text_shows_the_rounding_and_the_nearest_changes() {
    let line = "--device h100-sxm --threads 32x4 --registers 70 --shared-bytes 20,000";
    let text = occupancy(&Folder::new(), line).succeeds().stdout;
    for phrase in [
        "7 blocks per SM",
        "70 × 32, rounded up to 2,304 a warp",
        "20,000 B + 1,024 B for the driver, rounded up to 21,120 B",
        "64 registers or fewer: 8 blocks",
        "73 registers or more: 6 blocks",
    ] {
        assert!(text.contains(phrase), "no `{phrase}` in: {text}");
    }
}

#[test]
fn a_launch_that_cannot_run_is_an_answer() {
    let line = "--device c1060 --threads 1024 --registers 8 --format json";
    let answer = occupancy(&Folder::new(), line).json();
    assert_eq!(answer["blocks_per_sm"], 0);
    assert_eq!(answer["reason"], "1,024 threads in a block, and the limit is 512");
}

#[test]
fn bad_arguments_exit_with_2() {
    for (line, phrase) in [
        ("--device rtx-4009 --threads 1 --registers 1", "did you mean `rtx-4090`"),
        ("--device lost.toml --threads 1 --registers 1", "lost.toml: no such file"),
        ("--device t4 --threads -1 --registers 1", "not negative"),
        ("--device t4 --threads 1 --registers 4294967296", "up to 4,294,967,295"),
    ] {
        occupancy(&Folder::new(), line).fails(2, &[phrase]);
    }
}

#[test]
fn devices_lists_every_file_in_presets() {
    let listed = Folder::new().run(&["devices", "--format", "json"]).json();
    let listed = listed["devices"].as_array().unwrap();
    assert_eq!(listed.len(), std::fs::read_dir(repository("presets")).unwrap().count());
    let a100 = listed.iter().find(|device| device["name"] == "a100").unwrap();
    assert_eq!((&a100["sms"], &a100["capability"]), (&json!(108), &json!("8.0")));
    assert!(a100["assumed"].as_str().unwrap().contains("dispatch_ns"));
}

#[test]
fn a_printed_device_can_be_edited_and_used() {
    let folder = Folder::new();
    let printed = folder.run(&["devices", "c2050"]).succeeds().stdout;
    folder.write("small.toml", printed + "[sm]\nshared_bytes = 16384\n");
    let line = "--device small.toml --threads 64 --registers 8 --shared-bytes 8000 --format json";
    assert_eq!(occupancy(&folder, line).json()["blocks_per_sm"], 2);
}

#[test]
fn a_device_file_of_format_1_is_still_read() {
    let file = repository("tests/data/occupancy/device-format-1.toml");
    let device = &Folder::new().run(&["devices", &file, "--format", "json"]).json()["devices"][0];
    let read = ["sms", "threads_per_sm", "watchdog_us", "dispatch_ns"].map(|key| &device[key]);
    assert_eq!(read, [4, 1024, 2_000_000, 3]);
}
