//! Small statistics, mostly of times.

use super::units::Time;

/// The `share` quantile of times in rising order, interpolated. Zero if there are none.
pub fn quantile(sorted: &[Time], share: f64) -> Time {
    let Some(last) = sorted.len().checked_sub(1) else {
        return Time::ZERO;
    };
    let position = share.clamp(0.0, 1.0) * last as f64;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    below + above.saturating_sub(below).scaled(position.fract())
}

pub fn sorted(times: impl IntoIterator<Item = Time>) -> Vec<Time> {
    let mut times: Vec<_> = times.into_iter().collect();
    times.sort_unstable();
    times
}

pub fn median(times: impl IntoIterator<Item = Time>) -> Time {
    quantile(&sorted(times), 0.5)
}

/// Zero if there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, n), value| (sum + value, n + 1));
    sum / f64::from(count.max(1))
}

/// Zero if there are no values.
pub fn middle(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let count = values.len();
    if count == 0 { 0.0 } else { (values[(count - 1) / 2] + values[count / 2]) / 2.0 }
}

/// The square of each value's distance from their mean.
pub fn squares(values: impl IntoIterator<Item = f64> + Clone) -> impl Iterator<Item = f64> {
    let usual = mean(values.clone());
    values.into_iter().map(move |value| (value - usual) * (value - usual))
}

/// The standard deviation of the values themselves.
pub fn deviation(values: impl IntoIterator<Item = f64> + Clone) -> f64 {
    mean(squares(values)).sqrt()
}

/// Of as many values on each side. Not a number if either has no spread.
pub fn correlation(one: &[f64], other: &[f64]) -> f64 {
    let [of_one, of_other] = [one, other].map(|values| mean(values.iter().copied()));
    mean(one.iter().zip(other).map(|(a, b)| (a - of_one) * (b - of_other)))
        / (deviation(one.iter().copied()) * deviation(other.iter().copied()))
}

/// Trial `n` of two forecasts. The one that took fewer varies little, so its trials come round again.
pub fn paired_trials(one: &[Time], other: &[Time]) -> impl Iterator<Item = (Time, Time)> {
    let pairs = one.iter().copied().cycle().zip(other.iter().copied().cycle());
    pairs.take(one.len().max(other.len()))
}

/// The mean of `one` forecast's trials over that of the `other`'s.
pub fn ratio_of_means(one: &[Time], other: &[Time]) -> f64 {
    let pairs = || paired_trials(one, other);
    mean(pairs().map(|pair| pair.0.as_us())) / mean(pairs().map(|pair| pair.1.as_us()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forecast_of_few_trials_cuts_no_other_short() {
        let [few, many] =
            [&[1, 2][..], &[5, 6, 7, 8]].map(|ps| sorted(ps.iter().copied().map(Time::from_ps)));
        let pairs: Vec<_> =
            paired_trials(&few, &many).map(|(a, b)| (a.as_ps(), b.as_ps())).collect();
        assert_eq!(pairs, [(1, 5), (2, 6), (1, 7), (2, 8)]);
    }

    #[test]
    fn deviation_and_correlation_have_their_closed_forms() {
        assert_eq!(deviation([2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0]), 2.0);
        assert!((correlation(&[1.0, 2.0, 3.0], &[10.0, 30.0, 20.0]) - 0.5).abs() < 1e-12);
    }

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!(median([9.0, 1.0, 2.0, 4.0].map(Time::from_us)), Time::from_us(3.0));
    }
}
