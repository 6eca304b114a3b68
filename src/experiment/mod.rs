//! Plain data: cases, remedies, measurements and outcomes. Reads no file and prints nothing.

mod accuracy;
mod advice;
mod answers;
mod builds;
mod cards;
mod case;
mod cut;
mod definition;
mod explanation;
#[cfg(test)]
pub mod fixtures;
mod inspection;
mod measurement;
mod model;
mod outcome;
mod prediction;
mod provenance;
mod recording;
mod remedy;
mod report;
mod stored_result;
mod timing;

pub use accuracy::{Accuracy, error_pct, is_judged, model_error_pct};
pub use advice::{
    Advice, AdviceScores, BreakEven, Breakdown, BuildRanking, Change, Choice, NOISE, PieceCount,
    RankedBuild, Scenario, Score, Scorecard, Speedup, equal_blocks,
};
pub use answers::{DeviceCalibration, DeviceList, Example, Measured, OccupancyDetails};
pub use builds::{
    Build, builds, choose_build, is_communication, kernel_names, short_name, with_hints,
};
pub use cards::{keep_one_card, presets_named};
pub use case::{Case, CostInfo, Cut, Published, Share, kernel_name};
pub use cut::{
    Alternative, Cutter, MAX_LAUNCHES, Parts, PlannedLaunch, Problem, SplitPlan, fold, pair_at,
};
pub use definition::{Experiment, References};
pub use explanation::{
    Account, Basis, ExplainedKernel, Explanation, Losses, PAUSE, Profile, RecordedLaunch, Saving,
};
pub use inspection::{InspectedCard, InspectedKernel, Inspection, Residency};
pub use measurement::{Card, MeasuredLaunch, Measurement, Repeats};
pub use model::{Model, SavedModel};
pub use outcome::{
    CaseOutcome, FittedLaunch, LaunchOutcome, LaunchPicture, Outcome, Ranked, Ranking, WorkMap,
};
pub use prediction::{Fit, PredictedRow, Prediction};
pub use provenance::{Hashed, ManifestRecord, Provenance, Question};
pub use recording::{
    LAUNCHES_FILE, LaunchRow, RECORDING_FILE, Recording, RecordingIndex, TIMINGS_FILE, TimedLaunch,
    record_file,
};
pub use remedy::{
    Freedom, Join, JoinTime, Loop, MOST_PIECES, Permutation, Pieces, RECORDED_SKIPS, Remedy, Step,
};
pub use report::Report;
pub use stored_result::{INPUTS, RESULT_FILE, StoredResult};
pub use timing::{Omitted, Timing, timings_of};
