//! `advise` and `score_advice`.

use itertools::Itertools;
use std::iter::zip;

use super::options::AdviseOptions;
use super::plan::AdvicePlan;
use super::recording::advise_recording;
use crate::base::{Context, Error, Result};
use crate::experiment::{
    Advice, AdviceScores, Freedom, Model, Outcome, Scenario, Score, Scorecard, Timing,
};
use crate::input::{Input, text};
use crate::study::experiment::{Calibrations, StoredMeasurements, evaluate};
use crate::study::prediction::PredictOptions;
use crate::study::report::{Asked, RunInputs};

/// The plan that was simulated, and what came of it.
type Advised = (AdvicePlan, Outcome, Vec<Scenario>);

/// Simulates each case of a manifest, or each kernel of a recording's folder, as it is and with
/// each remedy, and ranks them. Needs no GPU.
pub fn advise(path: impl Into<Input>, options: AdviseOptions, context: &Context) -> Result<Advice> {
    let input = path.into();
    match input.path.is_dir() {
        true => advise_recording(&input.path, options, context),
        false => advised(&input, &options, explored, context),
    }
}

/// Holds the advice against stored measurements of every remedy, for a manifest or a folder of them.
pub fn score_advice(
    manifests: impl Into<Input>,
    options: AdviseOptions,
    context: &Context,
) -> Result<AdviceScores> {
    let (given, mut scenarios) = (manifests.into(), Vec::new());
    for path in text::files_in(&given.path, "toml")? {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let advice = advised(&Input { path, ..given.clone() }, &options, ranked, context)?;
        for scenario in &advice.scenarios {
            scenarios.push(Score::of(&name, scenario)?);
        }
    }
    if scenarios.is_empty() {
        return Err(Error::bad_input("it holds no manifest")
            .at(given.path.display())
            .help("name one"));
    }
    Ok(AdviceScores { summary: Scorecard::of(&scenarios), scenarios })
}

fn advised(
    manifest: &Input,
    options: &AdviseOptions,
    rank: fn(AdvicePlan, &StoredMeasurements, &Context) -> Result<Advised>,
    context: &Context,
) -> Result<Advice> {
    if !options.names.is_empty() || options.all || options.freedom != Freedom::default() {
        return Err(Error::bad_input(
            "only `device` applies to a manifest, and the other options to a recording",
        )
        .at(manifest.path.display())
        .help(
            "leave them out; a manifest takes `axes`, `join` and `loop_registers` under [advice]",
        ));
    }
    let inputs = RunInputs::new(manifest, options.device.as_ref(), context);
    let first = AdvicePlan::new(inputs.experiment()?).map_err(|error| inputs.placed(error))?;
    let stored = inputs.measurements(&first.experiment)?;
    let (plan, outcome, scenarios) =
        rank(first, &stored, context).map_err(|error| inputs.placed(error))?;
    Ok(Advice { scenarios, report: inputs.report("advise", &plan.experiment, &stored, outcome)? })
}

impl Model {
    /// Ranks ways to make each of `launches` faster, within what `freedom` allows.
    pub fn advise(
        &self,
        launches: Vec<Timing>,
        freedom: Freedom,
        options: PredictOptions,
        context: &Context,
    ) -> Result<Advice> {
        let asked = Asked::of(self, launches, freedom, &options)?;
        let mut experiment = asked.experiment.clone();
        // Where the names tell the launches apart, they say more than numbers.
        let kernels = asked.launches.iter().map(Timing::name);
        if asked.launches.len() > 1 && !kernels.clone().all_equal() {
            if kernels.clone().all_unique() {
                experiment.axes.clear();
                experiment.cases.iter_mut().for_each(|case| case.sweep.clear());
            }
            experiment.axes.insert(0, "kernel".into());
            for (case, name) in zip(&mut experiment.cases, kernels) {
                case.sweep.shift_insert(0, "kernel".into(), name.into());
            }
        }
        let plan = AdvicePlan::new(experiment)?;
        let (_, outcome, scenarios) = explored(plan, &StoredMeasurements::default(), context)?;
        Ok(Advice { scenarios, report: asked.report("advise", outcome)? })
    }
}

/// Only the general remedies and those that the manifest lists. Scores are against the runner's
/// times, so no join is added.
fn ranked(first: AdvicePlan, stored: &StoredMeasurements, context: &Context) -> Result<Advised> {
    let calibrations = Calibrations::of(&first.experiment, stored, context)?;
    let (plan, _) = first.with(&[]);
    let mut outcome = evaluate(&plan.experiment, stored, &calibrations, context)?;
    let scenarios = plan.rank(&mut outcome);
    plan.annotate(&mut outcome, &scenarios);
    Ok((plan, outcome, scenarios))
}

/// With the remedies that a search finds, and with bounds and doubts.
fn explored(
    mut first: AdvicePlan,
    stored: &StoredMeasurements,
    context: &Context,
) -> Result<Advised> {
    first.shrink();
    let calibrations = Calibrations::of(&first.experiment, stored, context)?;
    let what_ifs = first.what_ifs(&calibrations, context)?;
    let mut found = first.search(&what_ifs, context)?;
    let (plan, origins) = first.with(&found);
    let calibrations = calibrations.for_cases(&origins);
    let what_ifs = Vec::from_iter(origins.iter().map(|&case| what_ifs[case].clone()));
    let mut outcome = evaluate(&plan.experiment, stored, &calibrations, context)?;
    plan.spread(&mut outcome, &what_ifs)?;
    plan.join(&mut outcome);
    plan.follow(&mut outcome, &mut found);
    let mut scenarios = plan.rank(&mut outcome);
    zip(&mut scenarios, found)
        .for_each(|(scenario, found)| scenario.piece_counts = found.piece_counts);
    plan.explore(&mut scenarios, &mut outcome, &what_ifs, context)?;
    plan.annotate(&mut outcome, &scenarios);
    Ok((plan, outcome, scenarios))
}
