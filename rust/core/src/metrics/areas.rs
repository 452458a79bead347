//! Single numbers that sum up a whole curve.

use super::{Ratio, unit_scale};
use crate::Result;
use crate::counts::{Ranking, Steps};
use crate::scan::{Threads, lane_sum_of_steps};

/// The sum of `term([tp before, tp], [fp before, fp])` over all thresholds.
fn sum_over(
    ranking: &dyn Ranking,
    threads: Threads,
    term: impl Fn([f64; 2], [f64; 2]) -> f64 + Sync + Copy,
) -> Result<f64> {
    let of_piece = |piece| {
        let mut sum = 0.0;
        ranking.sweep_piece(piece, false, &mut |steps| sum += lane_sum_of_steps(&steps, term));
        Ok(sum)
    };
    Ok(threads
        .for_work(16 * ranking.most_thresholds())
        .map(0..ranking.pieces(), of_piece)?
        .iter()
        .sum())
}

/// The chance that a positive scores above a negative, where a tie counts half.
pub fn roc_auc(ranking: &dyn Ranking, threads: Threads) -> Result<Ratio> {
    let [positives, negatives] = ranking.totals();
    let (per_positive, per_negative) = (unit_scale(positives), unit_scale(negatives));
    let twice_the_area = sum_over(ranking, threads, move |tp, fp| {
        (fp[1] - fp[0]) * per_negative * ((tp[0] + tp[1]) * per_positive)
    })?;
    Ok(Ratio::new(twice_the_area, 2.0 * (positives * per_positive) * (negatives * per_negative)))
}

/// The area up to `max_fpr`, rescaled as McClish proposed, so that chance is 0.5 and the best 1.
pub fn partial_roc_auc(ranking: &dyn Ranking, max_fpr: f64, threads: Threads) -> Result<Ratio> {
    let [positives, negatives] = ranking.totals();
    if positives == 0.0 || negatives == 0.0 {
        return Ok(Ratio::new(0.0, 0.0));
    }
    let area = sum_over(ranking, threads, move |tp, fp| {
        let (start, end) = (fp[0] / negatives, fp[1] / negatives);
        let width = end.min(max_fpr) - start;
        let mean_height = (tp[0] + (tp[1] - tp[0]) * (width / (end - start)) / 2.0) / positives;
        if width > 0.0 { width * mean_height } else { 0.0 }
    })?;
    let by_chance = max_fpr * max_fpr / 2.0;
    Ok(Ratio::new(area - 2.0 * by_chance + max_fpr, 2.0 * (max_fpr - by_chance)))
}

/// The precision at each threshold, weighted by the recall that it adds.
pub fn average_precision(ranking: &dyn Ranking, threads: Threads) -> Result<Ratio> {
    let sum = sum_over(ranking, threads, |tp, fp| (tp[1] - tp[0]) * (tp[1] / (tp[1] + fp[1])))?;
    Ok(Ratio::new(sum, ranking.totals()[0]))
}

/// The Kolmogorov–Smirnov statistic: the widest gap between the true and false positive rates.
pub fn kolmogorov_smirnov(ranking: &dyn Ranking) -> Ratio {
    let [positives, negatives] = ranking.totals();
    let mut widest = 0.0;
    ranking.sweep(false, &mut |Steps { tp, fp, .. }| {
        widest = tp.iter().zip(fp).fold(widest, |widest: f64, (tp, fp)| {
            widest.max((tp / positives - fp / negatives).abs())
        });
    });
    Ratio::new(widest, f64::from(positives > 0.0 && negatives > 0.0))
}

/// The area under the straight lines between points whose `x` only rises or only falls.
pub fn trapezoids(x: &[f64], y: &[f64]) -> Result<f64> {
    if x.len() < 2 {
        refuse!("An area needs at least two points, and x has {}.", x.len());
    }
    let [rise, fall] =
        [f64::lt, f64::gt].map(|differs| x.windows(2).position(|pair| differs(&pair[0], &pair[1])));
    if let (Some(rise), Some(fall)) = (rise, fall) {
        refuse!("x changes direction at row {}. Sort the points by x.", rise.max(fall) + 1);
    }
    let twice =
        lane_sum_of_steps(&Steps { keys: &[], tp: y, fp: x }, |y, x| (x[1] - x[0]) * (y[0] + y[1]));
    Ok(if fall.is_some() { -twice } else { twice } / 2.0)
}

/// The weighted mean of `(area, weight)`. An area of weight zero is left out even if it is NaN.
pub fn mean_area(areas: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (mut sum, mut total, mut is_empty) = (0.0, 0.0, true);
    for (area, weight) in areas {
        is_empty = false;
        if weight != 0.0 {
            (sum, total) = (sum + area * weight, total + weight);
        }
    }
    Ratio::new(sum, total).value().unwrap_or(if is_empty { f64::NAN } else { 0.0 })
}
