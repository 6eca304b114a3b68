//! The optima of a fit: a search from each start, of which only the promising ones go on.

use rayon::prelude::*;

use super::likelihood::Likelihood;
use super::solver::{Problem, Search};

/// The steps of a search on the rows of equal blocks alone. With fewer such rows than this, the
/// priors would draw all starts to one point.
const EVEN_STEPS: u32 = 5;
const FEWEST_EVEN_ROWS: usize = 6;
/// The steps on all rows: at first, between the two cuts of a fit with mixed rows, and after the last
/// full-size correction.
const FIRST_STEPS: u32 = 5;
const MIDDLE_STEPS: u32 = 2;
const LAST_STEPS: u32 = 4;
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
    if problem.data.has_mixed() {
        // Rows of equal blocks are quick to simulate, and bring a search most of the way.
        if problem.data.working().filter(|row| !row.size.is_mixed).count() >= FEWEST_EVEN_ROWS {
            searches.par_iter_mut().for_each(|search| search.advance(EVEN_STEPS));
        }
        // Mixed rows take long and soon tell searches apart. Without them, early cuts lose optima.
        cut(&mut searches, f64::INFINITY, MEETING);
        searches.par_iter_mut().for_each(Search::add_mixed);
        begin(&mut searches);
        cut(&mut searches, HOPELESS_EARLY, MEETING);
        searches.par_iter_mut().for_each(|search| search.advance(MIDDLE_STEPS));
        cut(&mut searches, HOPELESS, MEETING);
    } else {
        begin(&mut searches);
        cut(&mut searches, HOPELESS, 0.0);
    }
    searches.par_iter_mut().enumerate().for_each(|(index, search)| {
        search.scan();
        search.correct(count + index, 1.0, |_| true);
        search.forget_slopes();
        search.advance(LAST_STEPS);
    });
    (searches, 2 * count)
}

/// The first steps on all rows.
fn begin(searches: &mut [Search<'_>]) {
    searches.par_iter_mut().enumerate().for_each(|(index, search)| {
        search.correct(index, 1.0, |row| row.is_worth_correcting());
        search.scan();
        search.advance(FIRST_STEPS);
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
