//! An experiment's cases, each with every change that is worth comparing.

use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

use super::miniature::Miniature;
use super::search::Found;
use super::{block_size, trials};
use crate::base::{Error, Result, distinct, grouped, mask_seed};
use crate::experiment::{Case, Change, Experiment, Remedy, Step};
use crate::workload::{Launch, Run, Tally};

const AXIS: &str = "remedy";
const MOST_SCENARIOS: usize = 1000;
/// Making more blocks than this work cannot pay, and would take long to simulate.
const MOST_BLOCKS_MADE_TO_WORK: u64 = 2_000_000;

#[derive(Clone)]
pub struct AdvicePlan {
    pub experiment: Experiment,
    /// Each scenario's cases. The first is the launch as it is.
    pub(super) scenarios: Vec<Range<usize>>,
    /// For each scenario, whether a miniature stands in for all but one trial of its cases.
    shrunk: Vec<bool>,
    /// One for each case.
    pub(super) changes: Vec<Change>,
    pub(super) assumptions: Vec<String>,
}

impl AdvicePlan {
    /// Each case of `experiment` is a scenario. A `remedy` axis that it has is set aside.
    pub fn new(mut experiment: Experiment) -> Result<Self> {
        let first_remedy = experiment.cases[0].remedy;
        let mut written = std::mem::take(&mut experiment.cases);
        let listed = distinct(written.iter().filter_map(|case| case.remedy));
        written.retain(|case| case.remedy == first_remedy);
        if written.len() > MOST_SCENARIOS {
            let cause = format!("{} cases, and `advise` takes {MOST_SCENARIOS}", written.len());
            return Err(Error::bad_input(cause).help("sweep fewer values"));
        }
        experiment.axes.retain(|axis| axis != AXIS);
        experiment.axes.push(AXIS.to_owned());
        experiment.trace = None;

        let mut plan = Self {
            experiment,
            scenarios: Vec::new(),
            shrunk: vec![false; written.len()],
            changes: Vec::new(),
            assumptions: Vec::new(),
        };
        let seed = mask_seed(plan.experiment.seed, 0);
        for case in &written {
            let start = plan.changes.len();
            // A record is of one launch, so what would pay with skips is beside the point.
            let never_skips = |it: &Launch| it.record.is_some() && it.runs(seed).all(Run::works);
            let has_skips = !case.launches.iter().all(never_skips);
            let is_for_skips =
                |step| matches!(step, Step::NoEarlyExit | Step::ExactGrid | Step::Compaction);
            let general =
                Remedy::GENERAL.into_iter().filter(|it| has_skips || !it.steps().any(is_for_skips));
            for remedy in distinct(general.chain(listed.iter().copied())) {
                let has_clusters = case.launches.iter().any(|launch| launch.config.cluster > 1);
                let suits = !has_clusters || remedy.steps().all(Step::keeps_clusters);
                if suits && (remedy != Remedy::NO_EARLY_EXIT || plan.may_all_work(case, seed)) {
                    plan.add(Change::Remedy(remedy), Case { remedy: Some(remedy), ..case.clone() });
                }
            }
            for other in block_size::alternatives(case, &written, seed) {
                plan.add(Change::Threads(other.launches[0].block.threads.count()), other);
            }
            plan.scenarios.push(start..plan.changes.len());
        }
        Ok(plan)
    }

    /// The plan to simulate, with further remedies for its first scenarios and each case's trials. For
    /// each of its cases, also the case of this one that has the same kernels.
    pub fn with(&self, further: &[Found]) -> (Self, Vec<usize>) {
        let mut plan = Self { scenarios: Vec::new(), changes: Vec::new(), ..self.clone() };
        let (cases, mut origins) = (std::mem::take(&mut plan.experiment.cases), Vec::new());
        for (scenario, own) in self.scenarios.iter().enumerate() {
            let start = origins.len();
            for case in own.clone() {
                plan.add(self.changes[case], cases[case].clone());
                origins.push(case);
            }
            for &remedy in further.get(scenario).into_iter().flat_map(|it| &it.remedies) {
                if !plan.changes[start..].contains(&Change::Remedy(remedy)) {
                    let case = Case { remedy: Some(remedy), ..cases[own.start].clone() };
                    plan.add(Change::Remedy(remedy), case);
                    origins.push(own.start);
                }
            }
            plan.scenarios.push(start..origins.len());
            if plan.experiment.trials.is_none() {
                for case in &mut plan.experiment.cases[start..] {
                    case.trials =
                        if self.shrunk[scenario] { Some(1) } else { trials::to_rank(case) };
                }
            }
        }
        (plan, origins)
    }

    /// Lets a miniature stand in wherever one can, unless trials were asked for.
    pub fn shrink(&mut self) {
        let Experiment { cases, trials, .. } = &self.experiment;
        let can =
            |own: &Range<usize>| trials.is_none() && Miniature::of(&cases[own.start]).is_some();
        self.shrunk = self.scenarios.iter().map(can).collect();
        // The search, the ranking and the breakdown ask for many of the same trials.
        for (own, _) in zip(&self.scenarios, &self.shrunk).filter(|it| *it.1) {
            let played = Some(Arc::default());
            self.experiment.cases[own.clone()].iter_mut().for_each(|it| it.played = played.clone());
        }
    }

    pub(super) fn is_shrunk(&self, case: usize) -> bool {
        self.shrunk[self.scenario_of(case)]
    }

    /// The case that is the same launch as this one, with no remedy.
    pub(super) fn original(&self, case: usize) -> usize {
        let first = self.scenarios[self.scenario_of(case)].start;
        if self.changes[case].remedy().is_some() { first } else { case }
    }

    fn scenario_of(&self, case: usize) -> usize {
        self.scenarios.partition_point(|it| it.end <= case)
    }

    fn add(&mut self, change: Change, mut case: Case) {
        case.sweep.shift_remove(AXIS);
        case.sweep.insert(AXIS.to_owned(), change.name().into());
        self.experiment.cases.push(case);
        self.changes.push(change);
    }

    fn may_all_work(&mut self, case: &Case, seed: u64) -> bool {
        let Tally { blocks, live, .. } =
            case.launches.iter().flat_map(|launch| launch.runs(seed)).collect();
        let may = blocks - live <= MOST_BLOCKS_MADE_TO_WORK.max(live);
        let note = format!(
            "`no-early-exit` is left out where most blocks skip and it would make over {} of them work.",
            grouped(MOST_BLOCKS_MADE_TO_WORK)
        );
        if !may && !self.assumptions.contains(&note) {
            self.assumptions.push(note);
        }
        may
    }
}
