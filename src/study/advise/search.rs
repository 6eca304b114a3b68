//! A short search for the remedies that are made for one mask: those of its axes, the best count of
//! pieces and of persistent blocks, and combinations.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::what_if::WhatIf;
use crate::base::stats::mean;
use crate::base::{Axis, ErrorKind, Result, Time, distinct};
use crate::experiment::{Loop, NOISE, Remedy, Step};
use crate::experiment::{MOST_PIECES, PieceCount};
use crate::sim::Forecast;
use crate::workload::{CostGrid, Launch, Tally};

/// Between two doublings of the pieces, these counts are tried too, unless the grid is large.
const FINER: [f64; 6] = [0.595, 0.707, 0.841, 1.189, 1.414, 1.682];
const MOST_BLOCKS_FOR_FINER: u64 = 30_000;
/// The same for a sorted cut of a large grid.
const HALFWAY: [f64; 2] = [0.707, 1.414];
/// Of the sorted cuts within this share of the fastest, the one of most pieces is taken. Beside a full
/// card, long pieces are slower and more unequal than simulated, so too few lose far more than too
/// many. Chosen on H100 sweeps of five kernels.
const TIE: f64 = 0.03;
/// Order and splits are tried only if the costliest block is at least this share of a slot's work.
const TELLING_SHARE: f64 = 0.02;

#[derive(Default)]
pub struct Found {
    /// Those worth ranking beside the general ones.
    pub remedies: Vec<Remedy>,
    pub piece_counts: Vec<PieceCount>,
}

pub fn search(what_if: &WhatIf) -> Result<Found> {
    let Some((launch, _)) = what_if.only() else { return Ok(Found::default()) };
    let mut search = Search { what_if, forecasts: BTreeMap::new(), found: Vec::new() };
    let resident = what_if.case.device.arch.resident_blocks(&launch.block);
    let wave = what_if.case.device.wave(resident, launch.config);
    let Tally { blocks, live, work } = launch.tally(0);
    let costliest = f64::from(launch.runs(0).map(|run| run.cost).fold(0.0, f32::max));
    let has_tail = costliest * wave as f64 >= TELLING_SHARE * work;
    let is_even = live == blocks && work == costliest * live as f64;

    for kind in [Loop::GridStride, Loop::AtomicQueue].into_iter().filter(|_| has_tail) {
        let counts = distinct([1, resident / 4, resident / 2, 3 * resident / 4]);
        let counts = counts.into_iter().filter(|count| (1..resident).contains(count));
        let plain = Remedy::of(Step::Persistent(kind, None));
        let fewer = counts.map(|count| Remedy::of(Step::Persistent(kind, Some(count))));
        let best = search.keep_if_better(fewer, &[plain])?.unwrap_or(plain);
        let sorted = [best, plain].into_iter().filter(|_| !is_even);
        let sorted = sorted.filter_map(|remedy| remedy.and(Step::HeaviestFirst));
        search.keep_if_better(sorted, &[best, Remedy::of(Step::HeaviestFirst)])?;
    }
    if CostGrid::of(launch).is_ok() && live > 0 {
        if !is_even {
            search.along_axes(launch, has_tail)?;
        }
        if has_tail {
            // The pieces of the costliest block at which all pieces together just fill so many slots.
            let slots = [what_if.case.device.sms.into(), wave, 2 * wave];
            search.in_pieces(
                launch,
                slots.map(|slots| slots as f64 * costliest / work),
                is_even,
            )?;
        }
    }
    let count = |(remedy, forecast): (&Remedy, &Option<Forecast>)| {
        let forecast = forecast.as_ref().filter(|_| !remedy.steps().any(Step::keeps_blocks))?;
        Some(PieceCount {
            remedy: remedy.name(),
            pieces: remedy.pieces()?,
            predicted_us: forecast.median,
            low_us: forecast.low,
            high_us: forecast.high,
            join_us: what_if.case.join_time(*remedy)?.total(),
            measured_us: None,
        })
    };
    let piece_counts = search.forecasts.iter().filter_map(count).collect();
    Ok(Found { remedies: search.found, piece_counts })
}

struct Search<'a> {
    what_if: &'a WhatIf<'a>,
    /// `None` for a remedy that does not suit the launch.
    forecasts: BTreeMap<Remedy, Option<Forecast>>,
    found: Vec<Remedy>,
}

impl Search<'_> {
    /// Of equal blocks, a cut makes the same pieces as a split.
    fn in_pieces(&mut self, launch: &Launch, filling: [f64; 3], is_even: bool) -> Result<()> {
        let count = self.best_count(launch, Step::Split, filling)?;
        let split = count.map(|count| Remedy::of(Step::Split(count)));
        if let Some(split) = self.keep_if_better(split.into_iter(), &[Remedy::AS_IS])?
            && !is_even
        {
            let sorts = self.sorts(launch);
            let parts: Vec<_> = sorts.iter().copied().map(Remedy::of).chain([split]).collect();
            self.keep_if_better(sorts.into_iter().filter_map(|sort| split.and(sort)), &parts)?;
        }
        if !is_even && let Some(count) = self.best_count(launch, Step::Cut, filling)? {
            let (cut, sorted) = (Remedy::of(Step::Cut(count)), Remedy::of(Step::HeaviestFirst));
            // A cut's list may have no skips, and it must gain more than that.
            self.keep_if_better([cut].into_iter(), &[Remedy::EXACT_GRID])?;
            self.keep_sorted_cut(launch, count, &[cut, sorted, Remedy::EXACT_GRID])?;
        }
        Ok(())
    }

    /// Long pieces do less harm where they come first, so fewer than the best `unsorted` count may do.
    fn keep_sorted_cut(&mut self, launch: &Launch, unsorted: u32, rivals: &[Remedy]) -> Result<()> {
        let sorted = |count| {
            let both = Remedy::of(Step::Cut(count)).and(Step::HeaviestFirst);
            both.filter(|_| (2..=MOST_PIECES).contains(&count))
        };
        let coarse: Vec<_> =
            [unsorted / 4, unsorted / 2, unsorted].into_iter().filter_map(sorted).collect();
        let Some(best) = self.fastest(&coarse)?.and_then(|it| it.1.pieces()) else { return Ok(()) };
        let is_large = launch.grid.count() > MOST_BLOCKS_FOR_FINER;
        let near = around(best, if is_large { &HALFWAY } else { &FINER });
        let mut near: Vec<_> = near.filter_map(sorted).collect();
        if let Some((least, _)) = self.better(&near, rivals)? {
            near.retain(|it| self.time(*it).is_some_and(|time| time.ratio(least) <= 1.0 + TIE));
            self.found.extend(near.into_iter().max_by_key(|it| it.pieces()));
        }
        Ok(())
    }

    /// Doubles the pieces until two doublings in a row gain nothing, and then looks around the best.
    fn best_count(
        &mut self,
        launch: &Launch,
        step: fn(u32) -> Step,
        filling: [f64; 3],
    ) -> Result<Option<u32>> {
        let (blocks, device) = (launch.grid.count(), &self.what_if.case.device);
        let (mut best, mut count) = (None::<(Time, u32)>, 2);
        while count <= best.map_or(2, |best| 4 * best.1).min(MOST_PIECES) {
            // A split launches its spare pieces too, and that alone may take too long.
            let dispatch =
                Time::from_ns((blocks * u64::from(count)) as f64 * device.timing.dispatch_ns.value);
            if matches!(step(count), Step::Split(_)) && best.is_some_and(|best| dispatch > best.0) {
                break;
            }
            if let Some((time, _)) = self.fastest(&[Remedy::of(step(count))])?
                && best.is_none_or(|best| best.0.ratio(time) > 1.0 + NOISE)
            {
                best = Some((time, count));
            }
            count *= 2;
        }
        let Some((_, best)) = best.filter(|_| blocks <= MOST_BLOCKS_FOR_FINER) else {
            return Ok(best.map(|best| best.1));
        };
        let near = around(best, &FINER).chain(filling.map(|count| count as u32));
        let near =
            near.filter(|count| ((best / 2).max(2)..=(4 * best).min(MOST_PIECES)).contains(count));
        let near: Vec<_> = near.map(|count| Remedy::of(step(count))).collect();
        Ok(self.fastest(&near)?.and_then(|(_, remedy)| remedy.pieces()))
    }

    fn along_axes(&mut self, launch: &Launch, has_tail: bool) -> Result<()> {
        let (tight, sorts) = (Remedy::of(Step::TightGrid), self.sorts(launch));
        let mut singles: Vec<_> =
            [tight].into_iter().chain(sorts.iter().copied().map(Remedy::of)).collect();
        // A record is of one launch, so a remedy that leaves that as it is says nothing.
        let is_tight = launch.record.is_some()
            && CostGrid::of(launch)?.tightened(launch.config.cluster).grid() == launch.grid;
        self.found.extend(&singles[usize::from(is_tight)..]);
        singles.push(Remedy::AS_IS);
        let sorted =
            self.keep_if_better(sorts.iter().filter_map(|&sort| tight.and(sort)), &singles)?;
        singles.extend(sorted);

        let axes = self.free_axes(launch);
        let is_free =
            |step: &Step| matches!(step, Step::Swap(a, b) if axes.contains(a) && axes.contains(b));
        let swaps: Vec<_> = Step::SWAPS.into_iter().filter(is_free).map(Remedy::of).collect();
        let reversals = axes.iter().map(|&axis| Remedy::of(Step::Reverse(axis)));
        // A grid of many waves has no tail to shorten, so there these must earn their row.
        let rivals = if has_tail { &[][..] } else { &[Remedy::AS_IS] };
        singles.extend(self.keep_if_better(reversals, rivals)?);
        singles.extend(self.keep_if_better(swaps.iter().copied(), rivals)?);
        let both = swaps.iter().flat_map(|swap| sorts.iter().filter_map(|&sort| swap.and(sort)));
        if let Some(both) = self.keep_if_better(both.filter(|_| has_tail), &singles)? {
            self.keep_if_better(both.and(Step::TightGrid).into_iter(), &[both])?;
        }
        Ok(())
    }

    /// Those with several slices, whose order the user can change.
    fn free_axes(&self, launch: &Launch) -> Vec<Axis> {
        let free = self.what_if.case.freedom.axes.unwrap_or([true; 3]);
        let keeps_clusters = |axis| launch.config.cluster == 1 || Step::Sort(axis).keeps_clusters();
        let is_free = |&axis: &Axis| {
            free[axis as usize] && axis.extent(launch.grid) > 1 && keeps_clusters(axis)
        };
        Axis::ALL.into_iter().filter(is_free).collect()
    }

    fn sorts(&self, launch: &Launch) -> Vec<Step> {
        self.free_axes(launch).into_iter().map(Step::Sort).collect()
    }

    fn keep_if_better(
        &mut self,
        candidates: impl Iterator<Item = Remedy>,
        rivals: &[Remedy],
    ) -> Result<Option<Remedy>> {
        let remedy = self.better(&Vec::from_iter(candidates), rivals)?.map(|it| it.1);
        self.found.extend(remedy);
        Ok(remedy)
    }

    /// The fastest of `candidates`, if it clearly beats every one of `rivals`.
    fn better(
        &mut self,
        candidates: &[Remedy],
        rivals: &[Remedy],
    ) -> Result<Option<(Time, Remedy)>> {
        let Some((time, remedy)) = self.fastest(candidates)? else { return Ok(None) };
        let beats = self.fastest(rivals)?.is_none_or(|(rival, _)| rival.ratio(time) > 1.0 + NOISE);
        Ok(beats.then_some((time, remedy)))
    }

    /// Each remedy is simulated once, and all with the same seed.
    fn fastest(&mut self, remedies: &[Remedy]) -> Result<Option<(Time, Remedy)>> {
        let new = distinct(remedies.iter().copied().filter(|it| !self.forecasts.contains_key(it)));
        let forecast = |remedy| match self.what_if.forecast_with(remedy, self.what_if.case.freedom)
        {
            Err(error) if error.kind() == ErrorKind::BadInput => Ok((remedy, None)),
            forecast => Ok((remedy, Some(forecast?))),
        };
        let forecasts = new.into_par_iter().map(forecast).collect::<Result<Vec<_>>>()?;
        self.forecasts.extend(forecasts);
        Ok(remedies.iter().filter_map(|&it| Some((self.time(it)?, it))).min())
    }

    /// Of a remedy that has been simulated.
    fn time(&self, remedy: Remedy) -> Option<Time> {
        self.forecasts[&remedy].as_ref().map(expected)
    }
}

/// `count`, and its multiples by `factors`.
fn around(count: u32, factors: &[f64]) -> impl Iterator<Item = u32> {
    factors.iter().map(move |factor| (factor * f64::from(count)).round() as u32).chain([count])
}

/// The geometric mean of the trials. Where the timings leave much open, the median would pass over a
/// choice that may gain much and can lose little.
fn expected(forecast: &Forecast) -> Time {
    let logs = forecast.trials.iter().map(|trial| libm::log(trial.ratio(forecast.median)));
    forecast.median.scaled(libm::exp(mean(logs)))
}
