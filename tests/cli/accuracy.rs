//! Replays stored H100 measurements, so that a change which costs accuracy fails.

use crate::common::{Folder, repository};

/// The mean error of a manifest's predictions, and the share inside their intervals, in per cent.
fn score(manifest: &str, least_cases: usize) -> (f64, f64) {
    let outcome = Folder::new().run(&["run", &repository(manifest), "--format", "json"]).json();
    let predicted = |case: &&serde_json::Value| case["calibration"] == false;
    let cases: Vec<_> = outcome["cases"].as_array().unwrap().iter().filter(predicted).collect();
    assert!(cases.len() >= least_cases, "only {} predictions", cases.len());
    let (mut error, mut inside) = (0.0, 0.0);
    for case in &cases {
        let [measured, model, low, high] = ["measured_us", "predicted_us", "low_us", "high_us"]
            .map(|key| case[key].as_f64().unwrap());
        error += (model / measured - 1.0).abs();
        inside += f64::from((low..=high).contains(&measured));
    }
    let per_cent = 100.0 / cases.len() as f64;
    (error * per_cent, inside * per_cent)
}

#[test]
fn a_part_of_the_validation_study_keeps_its_accuracy() {
    let (error, inside) = score("experiments/validation/ablation.toml", 480);
    assert!(error <= 3.7, "mean error {error:.2} %");
    assert!(inside >= 80.0, "{inside:.0} % inside their intervals");
}

#[test]
fn the_main_experiment_is_predicted_within_10_per_cent() {
    let (error, _) = score("experiments/block-skip-h100.toml", 66);
    assert!(error <= 10.0, "mean error {error:.2} %");
}
