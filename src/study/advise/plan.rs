//! An experiment's cases, each with every change that is worth comparing.

use std::ops::Range;

use super::block_size;
use super::miniature::Miniature;
use super::search::Found;
use crate::base::{Error, Result, distinct, grouped, mask_seed};
use crate::experiment::{Case, Change, Experiment, Remedy, Step};
use crate::workload::{Launch, Run, Tally};

const AXIS: &str = "remedy";
const MOST_SCENARIOS: usize = 1000;
/// Making more blocks than this work cannot pay, and would take long to simulate.
const MOST_BLOCKS_MADE_TO_WORK: u64 = 2_000_000;
/// A case gets as many trials as have so many blocks in all, up to the most, if that comes to the least.
const BLOCKS_IN_ALL_TRIALS: u64 = 600_000;
const LEAST_TRIALS: u64 = 16;
const MOST_TRIALS: u64 = 64;

#[derive(Clone)]
pub struct AdvicePlan {
    pub experiment: Experiment,
    /// Each scenario's cases. The first is the launch as it is.
    pub(super) scenarios: Vec<Range<usize>>,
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

    /// The plan with further remedies for its first scenarios, and for each of its cases the case of
    /// this one that has the same kernels.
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
        }
        (plan, origins)
    }

    /// Leaves only one trial to each case that a miniature can stand in for, unless trials were asked for.
    pub fn shrink(&mut self) {
        for own in self.scenarios.iter().filter(|_| self.experiment.trials.is_none()) {
            let cases = &mut self.experiment.cases[own.clone()];
            if Miniature::of(&cases[0]).is_some() {
                cases.iter_mut().for_each(|case| case.trials = Some(1));
            }
        }
    }

    /// The case that is the same launch as this one, with no remedy.
    pub(super) fn original(&self, case: usize) -> usize {
        let scenario = &self.scenarios[self.scenarios.partition_point(|it| it.end <= case)];
        if self.changes[case].remedy().is_some() { scenario.start } else { case }
    }

    fn add(&mut self, change: Change, mut case: Case) {
        case.sweep.shift_remove(AXIS);
        case.sweep.insert(AXIS.to_owned(), change.name().into());
        if self.experiment.trials.is_none() && case.trials != Some(1) {
            case.trials = trials(&case);
        }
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

/// A forecast would stop once its median is settled for its own interval. Most of that cancels in a
/// speed-up, which so needs more trials. A power of two takes every posterior sample equally often.
/// `None` leaves a large grid to the forecast's own rule.
fn trials(case: &Case) -> Option<u32> {
    let steps = case.remedy.into_iter().flat_map(Remedy::steps);
    let pieces = steps.map(|step| if let Step::Split(pieces) = step { pieces.into() } else { 1 });
    let blocks = pieces.fold(case.blocks().max(1), u64::saturating_mul);
    let affordable = (BLOCKS_IN_ALL_TRIALS / blocks).min(MOST_TRIALS);
    (affordable >= LEAST_TRIALS).then(|| 1 << affordable.ilog2())
}
