//! How the work of a recorded block follows from its counts, or else from its duration.

use itertools::Itertools;
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::crowding::{Slowing, Stay, stays};
use super::durations::{
    EQUAL_SCATTER, SAMPLED_BLOCKS, likeliest_slowing, most_resident, unhindered_ns,
};
use super::exit_queue::ExitQueue;
use super::least_squares::solved;
use crate::base::stats::mean;
use crate::base::{Error, Result};
use crate::workload::{Launch, Quantity, Record};

/// A further count must leave at most this share of the squared error.
const CLEAR_HELP: f64 = 0.7;
/// About what tracing and a block's first loads add to its duration, on an H100.
const TRACING_NS: f64 = 2500.0;
/// About how long a traced block stays if it does nothing and its end is taken at once, on an H100.
const EMPTY_STAY_NS: f64 = 1000.0;
/// The share of a block's counts that always takes time.
const LEAST_KEPT: f64 = 0.2;
/// Counts are blind if they miss the blocks' work by this much, as the logarithm of a ratio.
const BLIND: f64 = 0.6;

/// One value for each of [`Quantity::COUNTS`].
type Counts = [f64; Quantity::COUNTS.len()];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// The sum of a warp's counts, each with its weight, less the part that is `free`. With none, all
    /// blocks work alike.
    Counts { weights: Vec<(Quantity, f64)>, free: f64 },
    /// A block's duration, without that run's crowding, its wait to end and the time that every block takes.
    Duration { slowing: Slowing, overhead_ns: f64 },
}

/// A record, as one build's rule sees it.
pub struct Recorded<'a> {
    pub record: &'a Record,
    /// Of each block.
    pub warps: f64,
    /// For each block, the counted instructions of one of its warps.
    pub instructions: Vec<f64>,
}

impl<'a> Recorded<'a> {
    pub fn of(launch: &'a Launch, counted: &[Quantity]) -> Option<Self> {
        let own = Self {
            record: launch.record.as_deref()?,
            warps: launch.block.warps().into(),
            instructions: Vec::new(),
        };
        let instructions = counted.iter().filter(|&&it| it != Quantity::GlobalBytes);
        Some(Self { instructions: own.weighted(instructions.map(|&it| (it, 1.0))), ..own })
    }

    fn weighted(&self, weights: impl Iterator<Item = (Quantity, f64)>) -> Vec<f64> {
        let mut sums = vec![0.0; self.record.blocks()];
        for (count, weight) in weights {
            let values = self.record.get(count).unwrap_or_default();
            sums.iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += weight * value / self.warps);
        }
        sums
    }

    /// Of about so many `wanted` blocks among those that work.
    fn stays(&self, skips_up_to: f64, wanted: usize) -> impl Iterator<Item = Stay> {
        stays(self.record, move |block| self.instructions[block] > skips_up_to, wanted)
    }

    /// Those of one of the block's warps.
    fn counts(&self, block: usize, counted: &[Quantity]) -> Counts {
        Quantity::COUNTS.map(|it| {
            self.record
                .get(it)
                .filter(|_| counted.contains(&it))
                .map_or(0.0, |all| all[block] / self.warps)
        })
    }
}

impl Work {
    /// For each block. That of a block which skips means nothing.
    pub fn of(&self, record: &Recorded<'_>, skips_up_to: f64) -> Vec<f64> {
        match self {
            Self::Counts { weights, .. } if weights.is_empty() => {
                vec![1.0; record.instructions.len()]
            }
            Self::Counts { weights, free } => record
                .weighted(weights.iter().copied())
                .into_iter()
                .map(|sum| (sum - free).max(LEAST_KEPT * sum))
                .collect(),
            Self::Duration { slowing, overhead_ns } => {
                let works = |block| record.instructions[block] > skips_up_to;
                let all = unhindered_ns(record.record, works, *slowing);
                let exits = ExitQueue::of(record.record, record.warps as u32);
                let waiting = |block| exits.as_ref().map_or(0.0, |it| it.waiting_share(block));
                let work = |(block, ns)| f64::max((1.0 - waiting(block)) * ns - overhead_ns, 0.0);
                all.into_iter().enumerate().map(work).collect()
            }
        }
    }

    pub fn learnt(
        records: &[Recorded<'_>],
        counted: &[Quantity],
        skips_up_to: f64,
    ) -> Result<Self> {
        let (mut sample, mut counts, mut everywhere) = (Vec::new(), Vec::new(), Vec::new());
        for record in records {
            for stay in record.stays(skips_up_to, SAMPLED_BLOCKS.div_ceil(records.len())) {
                counts.push(record.counts(stay.block, counted));
                sample.push(stay);
            }
            let working = record.instructions.iter().positions(|count| *count > skips_up_to);
            everywhere.extend(working.map(|block| record.counts(block, counted)).dedup());
        }
        let is_flat = everywhere.iter().all_equal();
        let Some(resident) = most_resident(&sample) else {
            return check_without_timeline(records, counted, is_flat)
                .map(|()| most_varied(&everywhere));
        };
        let laws = Slowing::candidates(resident, records[0].warps);
        let fit = |slowing: Slowing| {
            let speed = slowing.speeds();
            regression(
                &counts,
                &Vec::from_iter(sample.iter().map(|stay| stay.unhindered_ns(&speed))),
            )
        };
        let (miss, weights, constant) =
            laws.map(fit).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let are_telling = miss < if is_flat { EQUAL_SCATTER } else { BLIND };
        if !are_telling
            && records.iter().all(|it| it.record.get(Quantity::EndNs).is_some())
            && let Some(slowing) = likeliest_slowing(&sample, records[0].warps)
        {
            return Ok(Self::Duration { slowing, overhead_ns: overhead_ns(&sample, slowing) });
        }
        let weights: Vec<_> =
            Quantity::COUNTS.into_iter().zip(weights).filter(|it| it.1 > 0.0 && !is_flat).collect();
        // The model's fixed work cannot be negative, so counts that take no time are left out here.
        let free = (TRACING_NS - constant).max(0.0);
        Ok(if weights.is_empty() {
            most_varied(&everywhere)
        } else {
            Self::Counts { weights, free }
        })
    }
}

/// Refuses records whose counts alone cannot show their blocks' work.
fn check_without_timeline(
    records: &[Recorded<'_>],
    counted: &[Quantity],
    is_flat: bool,
) -> Result<()> {
    let mut records = records.iter().map(|it| it.record);
    let is_blank = |it: &Record| {
        it.has_flat_counts() && it.blocks() > 1 && it.get(Quantity::StartNs).is_none()
    };
    if is_flat && records.clone().all(is_blank) {
        let cause = "every block has the same counts, and there is no timeline to show whether their work differs";
        return Err(Error::bad_input(cause)
            .help("record `start_ns`, `end_ns` and `sm` too, or give it a mask"));
    }
    if counted.is_empty() || is_flat && records.any(Record::has_uneven_durations) {
        let cause = "no count shows its blocks' work, and its timeline is not whole";
        return Err(Error::bad_input(cause).help("give `start_ns`, `end_ns` and `sm`"));
    }
    Ok(())
}

/// With nothing to weigh them by: the count that varies most, for its size.
fn most_varied(blocks: &[Counts]) -> Work {
    let variation = |at: usize| {
        let usual = mean(blocks.iter().map(|it| it[at]));
        (mean(blocks.iter().map(|it| (it[at] - usual).abs())) / usual, at)
    };
    // A block that cannot use wide loads makes more accesses for fewer bytes, and is no costlier.
    let [accesses, bytes] = [Quantity::GlobalAccesses, Quantity::GlobalBytes].map(|it| it as usize);
    let is_narrow = blocks
        .iter()
        .any(|it| (it[accesses] - blocks[0][accesses]) * (it[bytes] - blocks[0][bytes]) < 0.0);
    let varied = (0..Quantity::COUNTS.len())
        .map(variation)
        .filter(|it| it.0 > 1e-9 && !(is_narrow && it.1 == accesses));
    // Where none varies, a later launch may still count more.
    let numerous = blocks.first().and_then(|it| {
        (0..bytes).filter(|&at| it[at] > 0.0).max_by(|&a, &b| it[a].total_cmp(&it[b]))
    });
    let most = varied
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|it| it.1)
        .or(numerous)
        .map(|at| (Quantity::COUNTS[at], 1.0));
    Work::Counts { weights: most.into_iter().collect(), free: 0.0 }
}

/// The weights that give `works` from `counts` and a constant, and how far they miss. Counts go
/// together, so each is taken only if it clearly helps, and none with a negative weight.
fn regression(counts: &[Counts], works: &[f64]) -> (f64, Counts, f64) {
    const CONSTANT: usize = Quantity::COUNTS.len();
    // Errors count as shares of a block's work, but not of the noise in the shortest.
    let usual = mean(works.iter().copied());
    let term = |row: usize, at: usize| {
        counts[row].get(at).unwrap_or(if at == CONSTANT { &1.0 } else { &works[row] })
            / (works[row] + usual)
    };
    let rows = DMatrix::from_fn(counts.len(), CONSTANT + 2, term);
    let products = rows.tr_mul(&rows);
    let fitted = |taken: Vec<usize>| {
        let (normal, right) = (
            products.select_rows(&taken).select_columns(&taken),
            products.column(CONSTANT + 1).select_rows(&taken),
        );
        let weights = solved(normal, &right);
        (products[(CONSTANT + 1, CONSTANT + 1)] - weights.dot(&right), taken, weights)
    };
    let mut best = fitted(vec![CONSTANT]);
    loop {
        let varies =
            |at: &usize| !best.1.contains(at) && counts.iter().any(|it| it[*at] != counts[0][*at]);
        let longer = (0..CONSTANT).filter(varies).map(|at| fitted([&best.1[..], &[at]].concat()));
        match longer
            .filter(|it| it.2.iter().skip(1).all(|weight| *weight > 0.0))
            .min_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some(next) if next.0 < CLEAR_HELP * best.0 => best = next,
            _ => break,
        }
    }
    let weight =
        |term: usize| best.1.iter().position(|&at| at == term).map_or(0.0, |at| best.2[at]);
    let weights: Counts = std::array::from_fn(weight);
    let square = |(counts, work): (&Counts, &f64)| {
        let counted: f64 = counts.iter().zip(weights).map(|(count, weight)| count * weight).sum();
        libm::log((counted + weight(CONSTANT)).max(0.5 * counted) / work).powi(2)
    };
    (mean(counts.iter().zip(works).map(square)).sqrt(), weights, weight(CONSTANT))
}

/// What tracing adds to every block: an empty block's stay, unless a third of the blocks took less in all.
fn overhead_ns(sample: &[Stay], slowing: Slowing) -> f64 {
    let speed = slowing.speeds();
    let works = sample.iter().map(|stay| stay.unhindered_ns(&speed));
    let third = works.sorted_unstable_by(f64::total_cmp).nth(sample.len() / 3);
    third.unwrap_or(0.0).min(EMPTY_STAY_NS)
}
