//! From the simulated cases to the advice.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::plan::AdvicePlan;
use super::search::Found;
use super::what_if::WhatIf;
use super::{break_even, doubt, search};
use crate::base::{Context, Result};
use crate::experiment::{Case, Choice, Experiment, Outcome, Remedy, Scenario, Step};
use crate::experiment::{JoinTime, RECORDED_SKIPS};
use crate::study::experiment::Calibrations;
use crate::study::findings::label;
use crate::study::parallel::in_parallel;
use crate::workload::Run;

const FREE_AXES: &str = "You are taken to be free to reorder the data along any axis. List the axes \
    along which you really are as `axes` under [advice].";
const VARYING_MASK: &str = "The mask is drawn afresh in each trial, so no remedy for its axes is tried. \
    Pin it with a `seed`, or give it as a file.";
const SHRUNK: &str = "A launch of many blocks is simulated once at full size for each remedy. The \
    search and the intervals rest on a sample of its blocks, on fewer SMs.";

/// One for each case. A grid that is cut into several launches has none.
type WhatIfs<'a> = [Option<Arc<WhatIf<'a>>>];

impl AdvicePlan {
    /// For each case, its launch with no remedy.
    pub fn what_ifs<'a>(
        &'a self,
        calibrations: &Calibrations<'_>,
        context: &'a Context,
    ) -> Result<Vec<Option<Arc<WhatIf<'a>>>>> {
        let Experiment { cases, seed, .. } = &self.experiment;
        let own = in_parallel(cases.len(), |at| {
            if self.original(at) != at {
                return Ok(None);
            }
            let kernels = calibrations.of_case(at);
            Ok(WhatIf::new(&cases[at], kernels, self.is_shrunk(at), *seed, context)?.map(Arc::new))
        })?;
        Ok((0..cases.len()).map(|at| own[self.original(at)].clone()).collect())
    }

    /// For each scenario, the further remedies that are worth ranking.
    pub fn search(&self, what_ifs: &WhatIfs, context: &Context) -> Result<Vec<Found>> {
        let step = context.stage("searching for remedies", self.scenarios.len());
        in_parallel(self.scenarios.len(), |scenario| {
            let what_if = what_ifs[self.scenarios[scenario].start].as_deref();
            what_if.map_or(Ok(Found::default()), search::search).inspect(|_| step())
        })
    }

    /// Gives each case that has had only one trial the spread of its miniature.
    pub fn spread(&self, outcome: &mut Outcome, what_ifs: &WhatIfs) -> Result<()> {
        let is_shrunk = |at: usize| self.is_shrunk(at);
        outcome.assumptions.extend((0..self.changes.len()).any(is_shrunk).then(|| SHRUNK.into()));
        outcome.cases.par_iter_mut().enumerate().filter(|it| is_shrunk(it.0)).try_for_each(
            |(at, own)| {
                let remedy = self.changes[at].remedy().unwrap_or(Remedy::AS_IS);
                what_ifs[at].as_ref().map_or(Ok(()), |it| it.spread(remedy, own))
            },
        )
    }

    /// Adds each join to its case's prediction. It is no launch, since the runner cannot time it.
    pub fn join(&self, outcome: &mut Outcome) {
        for (case, own) in self.experiment.cases.iter().zip(&mut outcome.cases) {
            let Some(join) = case.remedy.and_then(|remedy| case.join_time(remedy)) else {
                continue;
            };
            join.add_to(
                [&mut own.low_us, &mut own.predicted_us, &mut own.high_us],
                &mut own.trials_us,
            );
        }
    }

    /// Lays the user's own times beside the predictions.
    pub fn follow(&self, outcome: &mut Outcome, found: &mut [Found]) {
        let time = |remedy: Option<Remedy>| self.experiment.followed.get(&remedy?).copied();
        for (change, own) in self.changes.iter().zip(&mut outcome.cases) {
            own.measured_us = time(change.remedy()).or(own.measured_us);
        }
        for count in found.iter_mut().flat_map(|it| &mut it.piece_counts) {
            count.measured_us = time(count.remedy.parse().ok());
        }
    }

    /// Ranks the remedies of each scenario, from the `outcome` of [`AdvicePlan::experiment`].
    pub fn rank(&self, outcome: &mut Outcome) -> Vec<Scenario> {
        for (case, change) in outcome.cases.iter_mut().zip(&self.changes) {
            case.remedy = Some(change.name());
        }
        let scenario = |cases: &Range<usize>| {
            let description = label(&outcome.cases[cases.start], |axis| axis != "remedy");
            let (results, changes) = (&outcome.cases[cases.clone()], &self.changes[cases.clone()]);
            let mut scenario = Scenario::ranked(results, changes, description);
            let case = &self.experiment.cases[cases.start];
            scenario.choices.iter_mut().for_each(|choice| add_details(choice, case));
            scenario
        };
        self.scenarios.iter().map(scenario).collect()
    }

    /// Adds what takes further simulation: bounds, break-even points and doubts.
    pub fn explore(
        &self,
        scenarios: &mut Vec<Scenario>,
        outcome: &mut Outcome,
        what_ifs: &WhatIfs,
        context: &Context,
    ) -> Result<()> {
        let step = context.stage("finding break-even points", scenarios.len());
        let explored = in_parallel(scenarios.len(), |position| {
            let mut scenario = scenarios[position].clone();
            let Some(what_if) = &what_ifs[self.scenarios[position].start] else {
                return Ok((scenario, false));
            };
            let breakdown = what_if.breakdown(scenario.as_is().predicted)?;
            // The bound is itself simulated, so chance could lift it above these.
            let mut bound = breakdown.even_us.min(scenario.choices[0].predicted);
            for case in self.scenarios[position].clone() {
                // Another block size has a model of its own.
                if self.changes[case].remedy().is_none_or(|remedy| remedy == Remedy::AS_IS)
                    && let Some(sized) = &what_ifs[case]
                {
                    bound = bound.min(sized.lower_bound()?);
                }
            }
            (scenario.breakdown, scenario.lower_bound) = (Some(breakdown), Some(bound));
            let cases = &outcome.cases[self.scenarios[position].clone()];
            scenario.time_next = doubt::time_next(what_if, cases)?;
            // Where the timings leave much open, a mean shows that and not the launch's own scatter.
            if scenario.time_next.is_some() {
                scenario.choices.iter_mut().for_each(|it| it.speedup.mean = it.speedup.value);
            }
            break_even::search(what_if, &mut scenario)?;
            let allows_for_loop = doubt::allow_for_loop(what_if, &mut scenario)?;
            step();
            Ok((scenario, allows_for_loop))
        })?;
        let allows_for_loop = explored.iter().any(|(_, allows)| *allows);
        *scenarios = explored.into_iter().map(|(scenario, _)| scenario).collect();
        let mut choices = scenarios.iter().flat_map(|scenario| &scenario.choices);
        let first = &self.experiment.cases[0];
        let join = first.freedom.join.assumption();
        let launches =
            self.scenarios.iter().flat_map(|it| &self.experiment.cases[it.start].launches);
        let mut recorded = launches.filter(|launch| launch.record.is_some());
        let assumptions = [
            (recorded.any(|launch| !launch.runs(0).all(Run::works)), RECORDED_SKIPS),
            (choices.clone().any(|it| it.join.is_some()), &*join),
            (
                choices.clone().any(|it| it.permutation.is_some()) && first.freedom.axes.is_none(),
                FREE_AXES,
            ),
            (first.only_launch().is_some_and(|launch| launch.mask.varies()), VARYING_MASK),
            (allows_for_loop, doubt::LOOP_ASSUMPTION),
            (choices.any(|choice| choice.break_even.is_some()), break_even::METHOD),
        ];
        outcome.assumptions.extend(assumptions.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        Ok(())
    }

    /// Puts the advice into `outcome`, for its report.
    pub fn annotate(&self, outcome: &mut Outcome, scenarios: &[Scenario]) {
        outcome.rankings.extend(scenarios.iter().map(Scenario::ranking));
        outcome.breakdowns.extend(
            scenarios.iter().filter_map(|it| Some((it.description.clone(), it.breakdown?))),
        );
        let in_pieces =
            scenarios.iter().filter(|it| it.choices.iter().any(|choice| choice.join.is_some()));
        outcome
            .piece_counts
            .extend(in_pieces.map(|it| (it.description.clone(), it.piece_counts.clone())));
        outcome.findings.extend(scenarios.iter().map(Scenario::finding));
        outcome
            .findings
            .extend(scenarios.iter().filter_map(|it| it.as_measured(&self.experiment.followed)));
        outcome.assumptions.extend(self.assumptions.iter().cloned());
    }
}

fn add_details(choice: &mut Choice, case: &Case) {
    let Some(remedy) = choice.change.remedy() else { return };
    choice.join = case.join_time(remedy).map(JoinTime::total);
    let Some(launch) = case.only_launch() else { return };
    choice.pieces = remedy.listed_pieces(launch);
    choice.permutation = remedy.permutation(launch);
    if remedy.steps().any(|step| {
        matches!(step, Step::Swap(..) | Step::TightGrid | Step::Split(_) | Step::Cut(_))
    }) {
        let launches = remedy.apply(launch, &case.device, case.freedom).unwrap_or_default();
        choice.grid = launches.last().map(|last| last.grid).filter(|grid| *grid != launch.grid);
    }
    // Where only the end of a line of blocks skips, the kernel needs no list of the others.
    if remedy == Remedy::EXACT_GRID && launch.grid.count() == u64::from(launch.grid.x) {
        choice.is_on_host = launch.runs(0).skip_while(|run| run.works()).nth(1).is_none();
    }
}
