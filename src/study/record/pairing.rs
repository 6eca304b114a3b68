//! Records from three further runs, each kept only if it is surely of the launch that was timed.
//!
//! Counting distorts a timeline, and either distorts a time, so each needs a run of its own. The
//! last run repeats the first, to show that the program does the same work every time.

use rayon::prelude::*;

use super::launches::Place;
use super::probe::{capacity, timeline_probe};
use crate::base::{Context, Result};
use crate::experiment::Recording;
use crate::fit::have_same_work;
use crate::gpu::{Probe, Recordable, Run, Target};
use crate::workload::{Quantity, Record};

/// Counts of one launch differ by less than this share. Only polling makes them differ at all.
const SAME_COUNTS: f64 = 0.002;
/// A patched launch has the card to itself. If it then takes less than this share of its unpatched time,
/// even with what a launch adds to its blocks, that time was not its own.
const LEAST_TRACED_SHARE: f64 = 0.7;
const LAUNCHING_US: f64 = 5.0;

const SEED_IT: &str = "give the program a fixed seed";

pub type Paired = std::result::Result<Record, String>;

struct Pass {
    targets: Vec<Target>,
    run: Run,
}

pub struct Pairing<'a> {
    pub first: &'a Run,
    pub recording: &'a Recording,
    pub places: &'a [Place<'a>],
}

impl Pairing<'_> {
    /// For each `chosen` launch, its record or why it has none.
    pub fn records(
        &self,
        program: &mut impl Recordable,
        chosen: &[usize],
        context: &Context,
    ) -> Result<Vec<Paired>> {
        let step = context.stage("recording", 3);
        let mut pass = |targets: Vec<Target>| {
            let run = program.run(&targets, context)?;
            step();
            context.check().map(|()| Pass { targets, run })
        };
        let targets = |probe: &dyn Fn(usize) -> Probe| {
            chosen.iter().map(|&at| self.target(at, probe(at))).collect::<Vec<_>>()
        };
        let counted = pass(targets(&|_| Probe::Counts))?;
        let counts: Vec<_> = chosen.iter().map(|&at| self.found(&counted, at)).collect();
        if counts.iter().all(Paired::is_err) {
            return Ok(counts);
        }
        let counts_of = |at| chosen.iter().zip(&counts).find(|it| *it.0 == at)?.1.as_ref().ok();
        let is_flat = |at| counts_of(at).is_some_and(Record::has_flat_counts);
        let traced = pass(targets(&|at| {
            counts_of(at).map_or(Probe::Starts, |counts| timeline_probe(self.recording, at, counts))
        }))?;
        // One module may serve several launches, and only counts can check those that vary.
        let is_blind = |at: usize| {
            chosen.iter().all(|&other| {
                self.places[other].timed.key.name != self.places[at].timed.key.name
                    || is_flat(other)
            })
        };
        let mut again =
            targets(&|at| if is_blind(at) { Probe::StartsAndEnds } else { Probe::Counts });
        for (at, target) in
            chosen.iter().zip(again.clone()).filter(|(at, _)| self.may_race(&counted, **at))
        {
            let ordinal = self.places[*at].ordinal;
            again.extend(
                [ordinal.saturating_sub(1), ordinal + 1]
                    .map(|ordinal| Target { ordinal, ..target.clone() }),
            );
        }
        let checked = pass(again)?;
        let paired = |(&at, counts): (&usize, Paired)| {
            let (counts, timeline, check) =
                (counts?, self.found(&traced, at)?, self.found(&checked, at)?);
            let launch = &self.recording.launches[at];
            let is_one_wave = launch.grid.count() <= capacity(self.recording, launch);
            let is_same = |other: &Record| {
                have_same_counts(&counts, other, is_one_wave)
                    && have_same_work([&timeline, other], launch.block.warps())
            };
            if !is_same(&check) {
                return Err(format!(
                    "its blocks do other work in each run; unless they wait for each other, as in a scan, {SEED_IT}"
                ));
            }
            if self.may_race(&counted, at) && !self.rivals(&checked, at).all(is_same) {
                return Err("several threads, processes or branches of a graph launch it on one \
                            grid with different work, in no sure order"
                    .into());
            }
            let needs_ends =
                timeline.get(Quantity::EndNs).is_none() && check.has_uneven_durations();
            let record = counts.joined(if needs_ends { check } else { timeline });
            let least = LEAST_TRACED_SHARE - LAUNCHING_US / launch.time.as_us();
            if record.slowdown(launch.time).is_some_and(|share| share < least) {
                return Err(
                    "it ran much quicker when it was traced, so other work on the card had \
                            lengthened its time"
                        .into(),
                );
            }
            Ok(record)
        };
        Ok(chosen.par_iter().zip(counts).map(paired).collect())
    }

    fn target(&self, at: usize, probe: Probe) -> Target {
        let (Place { timed, ordinal, .. }, build) =
            (self.places[at], self.recording.launches[at].build);
        let in_graph =
            self.recording.launches.iter().any(|other| other.in_graph && other.build == build);
        Target { key: timed.key.clone(), ordinal, probe, in_graph }
    }

    /// The launch's record in `pass`, if its process launched its key as often as when it was timed.
    fn found(&self, Pass { targets, run }: &Pass, at: usize) -> Paired {
        let Place { process: name, timed, ordinal } = self.places[at];
        if let Some(failure) = &run.failure {
            return Err(format!("the program failed when it was patched, with {failure}"));
        }
        let process = run.processes.get(name).ok_or("its process did not start again")?;
        if let Some(cause) = &process.failure {
            return Err(cause.clone());
        }
        let (first, of_key) =
            (&self.first.processes[name], targets.iter().position(|it| it.key == timed.key));
        let before = first.launches.iter().filter(|it| it.key == timed.key).count() as u64;
        let now = of_key.and_then(|target| process.seen.get(&target)).map_or(0, |seen| seen.0);
        let is_whole = first.total == Some(first.launches.len() as u64);
        if now < before || is_whole && now > before {
            return Err(format!(
                "the program launched this grid {before} times in one run and {now} in another; \
                 {SEED_IT}, and fill any autotuner's cache first"
            ));
        }
        let own = targets.iter().position(|it| it.key == timed.key && it.ordinal == ordinal);
        own.and_then(|target| process.records.get(&target).cloned())
            .unwrap_or(Err("it was not seen to end".into()))
    }

    /// Whether another launch could take its place in a later run.
    fn may_race(&self, Pass { targets, run }: &Pass, at: usize) -> bool {
        let Place { process, timed, .. } = self.places[at];
        let role = |name: &'_ str| name.split('-').next().map(str::to_owned);
        let threads = targets
            .iter()
            .position(|it| it.key == timed.key)
            .and_then(|target| Some(run.processes.get(process)?.seen.get(&target)?.1.len()));
        let is_rival = |other: &Place<'_>| match other.process == process {
            true => other.timed.call == timed.call && other.timed.stream != timed.stream,
            false => role(other.process) == role(process),
        };
        threads > Some(1)
            || self.places.iter().any(|other| other.timed.key == timed.key && is_rival(other))
    }

    /// The records of the launches that could take its place.
    fn rivals<'p>(&'p self, pass: &'p Pass, at: usize) -> impl Iterator<Item = &'p Record> {
        let Place { process, timed, ordinal } = self.places[at];
        let alike = pass
            .run
            .processes
            .iter()
            .filter(move |(name, _)| name.split('-').next() == process.split('-').next());
        let is_near =
            move |target: &Target| target.key == timed.key && target.ordinal.abs_diff(ordinal) <= 1;
        alike
            .flat_map(|(_, it)| &it.records)
            .filter(move |(target, _)| is_near(&pass.targets[**target]))
            .filter_map(|(_, record)| record.as_ref().ok())
    }
}

/// Persistent blocks may share their work out differently each time, so in one wave only sums count.
fn have_same_counts(one: &Record, other: &Record, is_one_wave: bool) -> bool {
    let mut both =
        Quantity::COUNTS.iter().filter_map(|count| one.get(*count).zip(other.get(*count)));
    both.all(|(a, b)| {
        let (sum, differences) = (a.iter().sum::<f64>(), a.iter().zip(b).map(|(a, b)| a - b));
        differences.clone().map(f64::abs).sum::<f64>() <= SAME_COUNTS * sum
            || is_one_wave && differences.sum::<f64>() == 0.0
    })
}
