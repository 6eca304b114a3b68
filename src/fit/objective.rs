//! How far the model misses the evidence, as a pure and smooth function of the parameters.
//!
//! Simulated time jumps whenever a block changes its slot. So each row is reduced to a few SMs, its
//! blocks are held to the places that they take at an anchor, and a constant makes it agree there
//! with simulations at full size.

use std::cell::{LazyCell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use nalgebra::{DVector, Vector2};

use super::data::{FitData, Row, Size};
use super::last_start::LastStart;
use super::least_squares::Point;
use super::parameter::PARAMETERS;
use super::reduced_model::PreparedModel;
use super::space::Space;
use super::timelines::Timelines;
use crate::sim::{KernelParams, Placement};

/// Slopes are taken over this share of a parameter's prior sigma, which counts as within the bounds.
const SLOPE_STEP: f64 = 0.1;
const STEP_SIGMAS: (f64, f64) = (0.3, 1.5);

/// The most trials at full size that a row gets in each round, and for one posterior sample.
const ROUGH_TRIALS: u32 = 4;
const FINE_TRIALS: u32 = 24;
const SAMPLE_TRIALS: u32 = 8;

pub struct Evidence<'a> {
    pub data: &'a FitData<'a>,
    pub space: &'a Space<'a>,
    /// One for each row.
    pub reduced: Vec<PreparedModel<'a>>,
    pub timelines: Timelines,
}

impl Evidence<'_> {
    /// The scales of the misses that are not of timings.
    pub fn further_sigmas(&self) -> Arc<[f64]> {
        let rows = &self.data.rows;
        let starts = rows.iter().filter(|row| row.last_start.is_some()).count();
        let of_starts = vec![LastStart::sigma(starts.max(1)); rows.len()];
        [&of_starts[..], &self.timelines.sigmas].concat().into()
    }
}

/// How closely an objective follows the full simulation.
#[derive(Clone, Copy, PartialEq)]
pub enum Care {
    /// Only the rows of equal blocks count, which are quick.
    EvenRows,
    Rough,
    Fine,
}

impl Care {
    /// The trials at full size for a row of this size, if it counts.
    fn trials(self, size: Size) -> Option<u32> {
        match self {
            Self::EvenRows => (!size.is_mixed).then_some(0),
            Self::Rough => Some(size.trials(ROUGH_TRIALS)),
            Self::Fine => Some(size.trials(FINE_TRIALS)),
        }
    }

    /// An optimum that was sought so is not refined if its weight is below this share of the greatest.
    /// Unequal blocks are anchored where the search starts, so they tell that weight only roughly.
    pub fn hopeless(self) -> f64 {
        if self == Self::EvenRows { 0.03 } else { 0.002 }
    }

    /// Slopes are used within so many prior sigmas of where they were taken.
    pub fn reach(self) -> f64 {
        if self == Self::Fine { 0.2 } else { 0.6 }
    }
}

/// How a row's reduced model is held to its full simulation.
#[derive(Clone)]
struct Anchor {
    placement: Option<Placement>,
    correction: Vector2<f64>,
    /// The standard deviation of its trials' misses.
    chance: f64,
}

impl Anchor {
    /// For the row at this position, from these `trials` at full size.
    fn of(evidence: &Evidence<'_>, at: usize, params: &KernelParams, trials: Range<u32>) -> Self {
        let (row, reduced) = (&evidence.data.rows[at], &evidence.reduced[at]);
        let placement = reduced.placement(params);
        if trials.is_empty() {
            return Self { placement, correction: Vector2::zeros(), chance: 0.0 };
        }
        let (miss, chance) = row.miss_in_full(params, trials);
        let correction = miss - row.miss(reduced.times_in(placement.as_ref(), params));
        Self { placement, correction, chance }
    }
}

pub struct Objective<'a> {
    evidence: &'a Evidence<'a>,
    /// For each row that counts.
    anchors: Vec<Option<Anchor>>,
}

impl<'a> Objective<'a> {
    pub fn anchored(evidence: &'a Evidence<'a>, point: &Point, care: Care) -> Self {
        let params = evidence.space.params(point);
        let anchor = |(at, row): (usize, &Row<'_>)| {
            care.trials(row.size).map(|trials| Anchor::of(evidence, at, &params, 0..trials))
        };
        Self { evidence, anchors: evidence.data.rows.iter().enumerate().map(anchor).collect() }
    }

    /// Anchored anew at the `nth` posterior sample, with trials of its own. That is done for short
    /// launches of unequal blocks, whose times turn on where a few blocks land. `None` if it has none.
    pub fn at_sample(&self, point: &Point, nth: u32) -> Option<Self> {
        let (evidence, mut moved) = (self.evidence, None);
        let params = evidence.space.params(point);
        let first = FINE_TRIALS + nth * SAMPLE_TRIALS;
        for (at, Row { size, .. }) in evidence.data.rows.iter().enumerate() {
            if size.is_mixed && size.affordable_trials(SAMPLE_TRIALS) > 0 {
                let trials = first..first + size.trials(SAMPLE_TRIALS);
                moved.get_or_insert_with(|| self.anchors.clone())[at] =
                    Some(Anchor::of(evidence, at, &params, trials));
            }
        }
        moved.map(|anchors| Self { evidence, anchors })
    }

    /// For each row, how far chance alone moves its time.
    pub fn chances(&self) -> Arc<[f64]> {
        self.anchors.iter().map(|it| it.as_ref().map_or(0.0, |it| it.chance)).collect()
    }

    pub fn counts_every_row(&self) -> bool {
        self.anchors.iter().all(Option::is_some)
    }

    /// The logarithm of the model's time over the measured one: for each row, for each row's last
    /// start, and for each group of traced blocks.
    fn misses(&self, point: &Point) -> DVector<f64> {
        let params = self.evidence.space.params(point);
        let (times, starts) = (0..self.anchors.len())
            .map(|row| self.miss(row, &params))
            .map(|miss| (miss.x, miss.y))
            .unzip();
        [times, starts, self.of_timelines(point, &params)].concat().into()
    }

    /// The same, but no point is simulated twice, nor one that is `known`. The optimiser comes back to them.
    pub fn remembering(
        &self,
        known: Option<(&Point, &DVector<f64>)>,
    ) -> impl Fn(&Point) -> DVector<f64> {
        let seen = RefCell::new(Vec::from_iter(known.map(|it| (it.0.clone(), it.1.clone()))));
        move |point| {
            let mut seen = seen.borrow_mut();
            let at = seen.iter().position(|it| it.0 == *point).unwrap_or_else(|| {
                seen.push((point.clone(), self.misses(point)));
                seen.len() - 1
            });
            seen[at].1.clone()
        }
    }

    /// Of the `misses` at `point`, against the parameter at this position.
    pub fn slopes(&self, point: &Point, misses: &DVector<f64>, position: usize) -> DVector<f64> {
        let (Evidence { data, space, timelines, .. }, parameter) =
            (self.evidence, PARAMETERS[position]);
        let sigma = space.sigma(parameter);
        let step = SLOPE_STEP * sigma.clamp(STEP_SIGMAS.0, STEP_SIGMAS.1) / sigma;
        let step = if point[position] > 0.0 { -step } else { step };
        let mut moved = point.clone();
        moved[position] += step;
        let params = LazyCell::new(|| space.params(&moved));
        let (mut slopes, rows) = (DVector::zeros(misses.len()), data.rows.len());
        let mut take = |at: usize, miss: f64| slopes[at] = (miss - misses[at]) / step;
        for row in (0..rows).filter(|&row| space.bears_on(parameter, &data.rows[row])) {
            let miss = self.miss(row, &params);
            take(row, miss.x);
            take(rows + row, miss.y);
        }
        if timelines.show(parameter) {
            (2 * rows..)
                .zip(self.of_timelines(&moved, &params))
                .for_each(|(at, miss)| take(at, miss));
        }
        slopes
    }

    fn miss(&self, row: usize, params: &KernelParams) -> Vector2<f64> {
        let Some(Anchor { placement, correction, .. }) = &self.anchors[row] else {
            return Vector2::zeros();
        };
        self.evidence.data.rows[row]
            .miss(self.evidence.reduced[row].times_in(placement.as_ref(), params))
            + correction
    }

    fn of_timelines(&self, point: &Point, params: &KernelParams) -> Vec<f64> {
        let Evidence { data, space, timelines, .. } = self.evidence;
        timelines.misses(data.device, params, space.tracing_us(point))
    }
}
