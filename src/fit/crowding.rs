//! Whom each block of a measured timeline had to share its SM and the chip with.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::sim::Demand;
use crate::workload::{Quantity, Record};

/// The chip's crowd is counted in these parts of a block for each SM.
const CHIP_STEPS: f64 = 4.0;
/// As fits find them on an H100: how sharply most resources and the issue slots run out, and the
/// oldest warps of an SM that are served alike. A saved [`Slowing`] relies on them, so they do not
/// follow the fit's priors.
const KNEE: f64 = 3.0;
const ISSUE_KNEE: f64 = 7.5;
const FAVOURED_WARPS: f64 = 14.0;

/// The working blocks around one of them, at one time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Crowd {
    /// On its SM: with itself, and those that started before it.
    pub on_sm: u8,
    pub older: u8,
    /// In parts of a block for each SM.
    pub on_chip: u8,
}

impl Crowd {
    /// The mean over the SMs.
    pub fn on_each_sm(self) -> f64 {
        f64::from(self.on_chip) / CHIP_STEPS
    }
}

/// One block, and the nanoseconds that it spent in each crowd.
pub struct Stay {
    pub block: usize,
    pub crowds: Vec<(Crowd, f64)>,
    /// The one in which it ended.
    pub last: Crowd,
}

impl Stay {
    /// The time that it would have taken unhindered, if `speed` is right.
    pub fn unhindered_ns(&self, speed: impl Fn(Crowd) -> f64) -> f64 {
        self.crowds.iter().map(|&(crowd, ns)| ns * speed(crowd)).sum()
    }
}

/// The stays of the blocks that work, on enough whole SMs to have about `wanted`. A record without
/// starts, ends and SMs has none.
pub fn stays(
    record: &Record,
    works: impl Fn(usize) -> bool,
    wanted: usize,
) -> impl Iterator<Item = Stay> {
    let [starts, ends, sms] = [Quantity::StartNs, Quantity::EndNs, Quantity::Sm]
        .map(|it| record.get(it).unwrap_or_default());
    let working = (0..starts.len().min(ends.len()).min(sms.len()))
        .filter(|&block| works(block) && ends[block] > starts[block]);
    let mut events: Vec<_> = working
        .flat_map(|block| [(starts[block], true, block), (ends[block], false, block)])
        .collect();
    events.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));

    // Each event gets the block-time that the whole chip has spent so far.
    let mut by_sm = BTreeMap::<u16, Vec<_>>::new();
    let (mut now, mut at_work, mut spent) = (0.0, 0.0, 0.0);
    for &(time, is_start, block) in &events {
        (spent, now) = (spent + at_work * (time - now), time);
        at_work += if is_start { 1.0 } else { -1.0 };
        by_sm.entry(sms[block] as u16).or_default().push((time, spent, is_start, block));
    }
    let count = 1.0 + sms.iter().copied().fold(0.0, f64::max);
    let stride = (events.len() / 2).div_ceil(wanted).max(1);
    // The SM that ends last shows best how fast a block runs alone.
    let last = events.last().map(|event| sms[event.2] as u16);
    let taken = by_sm
        .into_iter()
        .enumerate()
        .filter(move |(at, (sm, _))| at % stride == 0 || Some(*sm) == last);
    taken.flat_map(move |(_, (_, events))| on_one_sm(&events, count))
}

fn on_one_sm(events: &[(f64, f64, bool, usize)], sms: f64) -> Vec<Stay> {
    let (mut resident, mut done) = (Vec::<Stay>::new(), Vec::new());
    for (&(time, spent, is_start, block), next) in events.iter().tuple_windows() {
        if is_start {
            resident.push(Stay { block, crowds: Vec::new(), last: Crowd::default() });
        } else if let Some(at) = resident.iter().position(|stay| stay.block == block) {
            done.push(resident.remove(at));
        }
        // No SM holds more, so a timeline that says so is not followed further.
        if resident.len() > usize::from(u8::MAX) {
            return Vec::new();
        }
        let (ns, on_sm) = (next.0 - time, resident.len() as u8);
        let on_chip = (CHIP_STEPS * (next.1 - spent) / ns / sms).round() as u8;
        for (older, stay) in (0..on_sm).zip(&mut resident).filter(|_| ns > 0.0) {
            let crowd = Crowd { on_sm, older, on_chip };
            stay.last = crowd;
            match stay.crowds.iter_mut().rev().take(4).find(|known| known.0 == crowd) {
                Some(known) => known.1 += ns,
                None => stay.crowds.push((crowd, ns)),
            }
        }
    }
    done.extend(resident);
    done
}

/// A rough law of how a crowd slows a block, for use before any fit.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Slowing {
    /// The share of its SM, and of its SM's part of the chip, that a block would take alone.
    sm_load: f64,
    chip_load: f64,
    /// 1 if an SM serves its blocks by age, and 0 if alike.
    oldest_first: f64,
    /// So many of the oldest blocks are served alike even then.
    favoured: u8,
}

impl Slowing {
    /// From none to that of blocks which each fill an SM. It holds `resident` of them, of so many `warps`.
    pub fn candidates(resident: f64, warps: f64) -> impl Iterator<Item = Self> {
        let all = itertools::iproduct!(
            [0.0, 0.7, 1.0, 1.4, 2.0, 3.0, 5.0, 10.0],
            [0.0, 1.0, 2.0, 4.0],
            [0.0, 0.5, 1.0]
        );
        let differing = all.filter(|&(sm, _, oldest_first)| sm > 0.0 || oldest_first == 0.0);
        differing.map(move |(sm, chip, oldest_first)| {
            Self::new(sm / resident, chip / resident, oldest_first, warps)
        })
    }

    /// Finer ones, for blocks that only compute. None serves strictly by age, since a starved block
    /// does end at times.
    pub fn within_an_sm(resident: f64, warps: f64) -> impl Iterator<Item = Self> {
        let all = itertools::iproduct!(
            [0.0, 0.7, 1.0, 1.4, 2.0, 2.4, 2.8, 3.4, 4.0, 5.6, 8.0],
            [0.0, 0.5, 0.8, 0.95]
        );
        all.map(move |(sm, oldest_first)| {
            Self::new(f64::min(sm / resident, 1.0), 0.0, oldest_first, warps)
        })
    }

    fn new(sm_load: f64, chip_load: f64, oldest_first: f64, warps: f64) -> Self {
        let favoured = (FAVOURED_WARPS / warps).round().max(1.0) as u8;
        Self { sm_load, chip_load, oldest_first, favoured }
    }

    /// As a table, since a timeline has many crowds.
    pub fn speeds(self) -> impl Fn(Crowd) -> f64 {
        let speed = |load, knee, count: f64| Demand { load, knee }.speed(count * load);
        let knee = KNEE + (ISSUE_KNEE - KNEE) * self.oldest_first;
        let together: [f64; 256] =
            std::array::from_fn(|blocks| blocks as f64 * speed(self.sm_load, knee, blocks as f64));
        let chip: [f64; 256] =
            std::array::from_fn(|steps| speed(self.chip_load, KNEE, steps as f64 / CHIP_STEPS));
        move |Crowd { on_sm, older, on_chip }| {
            let shared_by = |blocks: u8| together[usize::from(blocks)] / f64::from(blocks);
            let by_age = match older < self.favoured {
                true => shared_by(self.favoured.min(on_sm)),
                false => together[usize::from(older) + 1] - together[usize::from(older)],
            };
            (shared_by(on_sm) + self.oldest_first * (by_age - shared_by(on_sm)))
                * chip[usize::from(on_chip)]
        }
    }
}
