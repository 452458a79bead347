//! Single numbers that sum up a whole curve.

use super::{Ratio, unit_scale};
use crate::Result;
use crate::counts::{Ranking, Steps, lane_sum_of_steps};
use crate::runtime::Threads;

/// What one threshold adds, given `[tp before, tp]` and `[fp before, fp]`.
trait Term: Fn([f64; 2], [f64; 2]) -> f64 + Sync + Copy {}

impl<F: Fn([f64; 2], [f64; 2]) -> f64 + Sync + Copy> Term for F {}

fn sum_over(ranking: &dyn Ranking, threads: Threads, term: impl Term) -> Result<f64> {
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
    let doubled = move |tp: [f64; 2], fp: [f64; 2]| {
        (fp[1] - fp[0]) * per_negative * ((tp[0] + tp[1]) * per_positive)
    };
    let whole = 2.0 * (positives * per_positive) * (negatives * per_negative);
    share_of(whole, ranking, threads, doubled, move |tp: [f64; 2], fp: [f64; 2]| {
        doubled([positives - tp[0], positives - tp[1]], fp)
    })
}

/// The sum of `term`, as a share of `whole`. Near the whole, rounding could carry it past, so it
/// is then taken from the `remainder`, which is exactly zero for a perfect ranking.
fn share_of(
    whole: f64,
    ranking: &dyn Ranking,
    threads: Threads,
    term: impl Term,
    remainder: impl Term,
) -> Result<Ratio> {
    let sum = sum_over(ranking, threads, term)?;
    let is_close = sum != whole && sum > whole * (1.0 - 1e-9);
    Ok(Ratio::new(
        if is_close { whole - sum_over(ranking, threads, remainder)? } else { sum },
        whole,
    ))
}

/// The area up to `max_fpr`, rescaled as McClish proposed, so that chance is 0.5 and the best 1.
pub fn partial_roc_auc(ranking: &dyn Ranking, max_fpr: f64, threads: Threads) -> Result<Ratio> {
    let [positives, negatives] = ranking.totals();
    if positives == 0.0 || negatives == 0.0 {
        return Ok(Ratio::new(0.0, 0.0));
    }
    let area = sum_over(ranking, threads, move |tp: [f64; 2], fp: [f64; 2]| {
        let (start, end) = (fp[0] / negatives, fp[1] / negatives);
        let width = end.min(max_fpr) - start;
        let mean_height = (tp[0] + (tp[1] - tp[0]) * (width / (end - start)) / 2.0) / positives;
        if width > 0.0 { width * mean_height } else { 0.0 }
    })?;
    let by_chance = max_fpr * max_fpr / 2.0;
    let (gained, possible) = (area.min(max_fpr) - by_chance, max_fpr - by_chance);
    Ok(Ratio::new(gained + possible, 2.0 * possible))
}

/// The precision at each threshold, weighted by the recall that it adds.
pub fn average_precision(ranking: &dyn Ranking, threads: Threads) -> Result<Ratio> {
    let precise = |tp: [f64; 2], fp: [f64; 2]| (tp[1] - tp[0]) * (tp[1] / (tp[1] + fp[1]));
    let imprecise = |tp: [f64; 2], fp: [f64; 2]| (tp[1] - tp[0]) * (fp[1] / (tp[1] + fp[1]));
    share_of(ranking.totals()[0], ranking, threads, precise, imprecise)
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
