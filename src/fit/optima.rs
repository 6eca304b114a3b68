//! The optima of a fit: a search from each start, of which only the promising ones go on.

use rayon::prelude::*;

use super::likelihood::Likelihood;
use super::solver::{Problem, Search};

/// The steps of a search on the rows of equal blocks alone. With fewer such rows than this, the
/// priors would draw all starts to one point.
const EVEN_STEPS: u32 = 5;
const FEWEST_EVEN_ROWS: usize = 6;
/// The steps before and after a full-size correction, where all rows are of equal blocks.
const STEPS: [u32; 2] = [5, 4];
/// With mixed rows: before each of two cuts, and after the correction.
const MIXED_STEPS: [u32; 3] = [5, 2, 4];
/// A search that is this far behind the best one is given up: at an early cut, and at the last.
const HOPELESS_EARLY: f64 = 30.0;
const HOPELESS: f64 = 20.0;
/// Searches that are this few prior sigmas apart have met.
const MEETING: f64 = 1.0;

/// At least one finished search, and how many rounds of the hardware's noise they have used up.
pub fn optima<'a>(problem: &'a Problem<'a>) -> (Vec<Search<'a>>, usize) {
    let starts = problem.space.starts().into_iter();
    let mut searches: Vec<_> = starts.map(|start| problem.search_from(start)).collect();
    let count = searches.len();
    let last_steps = if problem.data.has_mixed() {
        // Rows of equal blocks are quick to simulate, and bring a search most of the way.
        if problem.data.working().filter(|row| !row.size.is_mixed).count() >= FEWEST_EVEN_ROWS {
            searches.par_iter_mut().for_each(|search| search.advance(EVEN_STEPS));
        }
        // Mixed rows take long and soon tell searches apart. Without them, early cuts lose optima.
        cut(&mut searches, f64::INFINITY, MEETING);
        searches.par_iter_mut().for_each(Search::add_mixed);
        begin(&mut searches, MIXED_STEPS[0]);
        cut(&mut searches, HOPELESS_EARLY, MEETING);
        searches.par_iter_mut().for_each(|search| search.advance(MIXED_STEPS[1]));
        cut(&mut searches, HOPELESS, MEETING);
        MIXED_STEPS[2]
    } else {
        begin(&mut searches, STEPS[0]);
        cut(&mut searches, HOPELESS, 0.0);
        STEPS[1]
    };
    searches.par_iter_mut().enumerate().for_each(|(index, search)| {
        search.scan();
        search.correct(count + index, 1.0, |_| true);
        search.forget_slopes();
        search.advance(last_steps);
    });
    (searches, 2 * count)
}

/// The first steps on all rows.
fn begin(searches: &mut [Search<'_>], steps: u32) {
    searches.par_iter_mut().enumerate().for_each(|(index, search)| {
        search.correct(index, 1.0, |row| row.is_worth_correcting());
        search.scan();
        search.advance(steps);
    });
}

/// Drops the searches that are further `behind` the best, and those as `near` to a better one.
fn cut(searches: &mut Vec<Search<'_>>, behind: f64, near: f64) {
    let likelihood = strictest(searches);
    searches.sort_by(|a, b| a.surprise(likelihood).total_cmp(&b.surprise(likelihood)));
    let worst = searches[0].surprise(likelihood) + behind;
    for search in searches.split_off(1) {
        let has_met = |better: &Search<'_>| (&better.point - &search.point).norm() < near;
        if search.surprise(likelihood) <= worst && !searches.iter().any(has_met) {
            searches.push(search);
        }
    }
}

/// Searches compare only under one likelihood. There is at least one.
pub fn strictest<'a>(searches: &[Search<'a>]) -> Likelihood<'a> {
    let likelihoods = searches.iter().map(Search::likelihood);
    likelihoods.fold(searches[0].likelihood(), |a, b| if b.error < a.error { b } else { a })
}
