//! From records to masks: which blocks skip, and what the others cost.
//!
//! One rule serves all launches of a build. It comes from their records alone, so neither a time
//! nor a seed changes it.

use serde::{Deserialize, Serialize};

use super::block_work::{Recorded, Work};
use crate::base::stats::mean;
use crate::base::stats::middle;
use crate::base::{Error, Result};
use crate::workload::{LARGEST_COST, Launch, Pattern, Quantity};

/// The most counted instructions of a warp that only finds that it has nothing to do. Attention's
/// skips make up to 9 on an H100.
const SKIP_INSTRUCTIONS: f64 = 12.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CostRule {
    /// A block whose warps count no more instructions than this has skipped.
    skips_up_to: f64,
    /// The counts that this sums.
    counted: Vec<Quantity>,
    work: Work,
    /// The work of a typical block, which costs 1.
    unit: f64,
}

impl CostRule {
    /// The rule of the build that `launches` are of. `None` if they have masks.
    pub fn of<'a>(launches: impl IntoIterator<Item = &'a Launch>) -> Result<Option<Self>> {
        let (recorded, others): (Vec<_>, Vec<_>) =
            launches.into_iter().partition(|it| it.record.is_some());
        if recorded.is_empty() {
            return Ok(None);
        }
        if others.iter().any(|launch| launch.tally(0).live > 0) {
            return Err(Error::bad_input(
                "some of its launches have a record and others have costs, in no common unit",
            )
            .help("give every launch of a build a `record`, or none"));
        }
        let is_in_all = |&count: &Quantity| {
            recorded.iter().flat_map(|it| &it.record).all(|it| it.get(count).is_some())
        };
        let counted: Vec<_> = Quantity::COUNTS.into_iter().filter(is_in_all).collect();
        let records: Vec<_> = recorded.iter().filter_map(|it| Recorded::of(it, &counted)).collect();
        let skips_up_to = skip_limit(&records);
        let work = Work::learnt(&records, &counted, skips_up_to)?;
        let mut rule = Self { skips_up_to, counted, work, unit: 1.0 };
        let typical = |record: &Recorded<'_>| {
            Ok(middle(rule.works(record)?.into_iter().filter(|work| *work > 0.0)))
        };
        let typical: Vec<_> = records.iter().map(typical).collect::<Result<_>>()?;
        rule.unit = middle(typical.into_iter().filter(|work| *work > 0.0)).max(f64::MIN_POSITIVE);
        Ok(Some(rule))
    }

    /// Gives a launch that has a record its mask.
    pub fn apply(&self, launch: &mut Launch) -> Result<()> {
        if launch.mask.pattern == Pattern::None
            && let Some(record) = Recorded::of(launch, &self.counted)
        {
            let costs =
                self.works(&record)?.into_iter().map(|work| (work / self.unit).min(LARGEST_COST));
            launch.mask.pattern = Pattern::Listed(launch.runs_of(costs)?.into());
            launch.has_rough_costs = matches!(self.work, Work::Duration { .. });
        }
        Ok(())
    }

    /// In a sentence.
    pub fn described(&self) -> String {
        match &self.work {
            Work::Duration { .. } => "The counts do not show the blocks' work, so their costs come from their traced durations".into(),
            Work::Counts { weights, .. } if weights.is_empty() => "Its blocks count nothing and last alike, so they are taken to be equal".into(),
            Work::Counts { weights, .. } => {
                let names: Vec<_> = weights.iter().map(|(count, _)| format!("`{}`", count.name())).collect();
                format!("A block's cost follows its recorded {}", names.join(", "))
            }
        }
    }

    /// Each block's work, or 0 if it skips.
    fn works(&self, record: &Recorded<'_>) -> Result<Vec<f64>> {
        let needed = match self.work {
            Work::Counts { .. } => self.counted.clone(),
            Work::Duration { .. } => {
                [&self.counted[..], &[Quantity::StartNs, Quantity::EndNs, Quantity::Sm]].concat()
            }
        };
        if let Some(missing) = needed.iter().find(|it| record.record.get(**it).is_none()) {
            return Err(Error::bad_input(format!(
                "its record has no `{}`, which this build's costs need. {}",
                missing.name(),
                self.described()
            ))
            .help("record it as the timed launches were"));
        }
        let mut all = self.work.of(record, self.skips_up_to);
        // A block that works at all takes its slot as one that does.
        let least = 1e-3 * mean(all.iter().copied()).max(1e-3);
        for (work, &instructions) in all.iter_mut().zip(&record.instructions) {
            *work = if instructions > self.skips_up_to { work.max(least) } else { 0.0 };
        }
        Ok(all)
    }
}

/// Gives `launch` its mask by its build's `rule`. A kernel that was never timed takes the launch's own.
pub fn cost(launch: &mut Launch, rule: Option<&CostRule>, is_timed: bool) -> Result<()> {
    match rule {
        Some(rule) => rule.apply(launch),
        None if is_timed && launch.record.is_some() => Err(Error::bad_input(
            "it has a record, and the timed launches had costs in a unit of their own",
        )
        .help("give its costs in that unit, or fit to records")),
        None => CostRule::of([&*launch])?.map_or(Ok(()), |own| own.apply(launch)),
    }
}

/// The blocks with the fewest instructions have skipped if these are a handful, and the others take
/// much more of both instructions and time, and more bytes. Where none has, a later launch's still may.
fn skip_limit(records: &[Recorded<'_>]) -> f64 {
    let mut blocks = Vec::new();
    for record in records {
        let (durations, bytes) =
            (record.record.durations_ns(), record.record.get(Quantity::GlobalBytes));
        let block = |(at, count)| {
            [
                Some(count),
                durations.as_ref().map(|all| all[at]),
                bytes.map(|all| all[at] / record.warps),
            ]
        };
        blocks.extend(record.instructions.iter().copied().enumerate().map(block));
    }
    let fewest = blocks.iter().filter_map(|it| it[0]).fold(f64::INFINITY, f64::min);
    let [[_, short, few_bytes], [instructions, long, bytes]] = [true, false].map(|is_least| {
        [0, 1, 2].map(|what| {
            middle(
                blocks
                    .iter()
                    .filter(|it| (it[0] == Some(fewest)) == is_least)
                    .filter_map(|it| it[what]),
            )
        })
    });
    match fewest <= SKIP_INSTRUCTIONS
        && 2.0 * fewest < instructions
        && 2.0 * short <= long
        && few_bytes <= bytes
    {
        true => fewest,
        false if fewest == 0.0 => -1.0,
        false => (fewest / 2.0).min(SKIP_INSTRUCTIONS),
    }
}
