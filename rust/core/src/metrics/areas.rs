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

/// The pairs of a positive and a negative among some rows, by which of the two scores higher.
#[derive(Debug, Clone, Copy, Default)]
pub struct RankedPairs {
    /// The weight of the positives and of the negatives.
    pub totals: [f64; 2],
    /// Twice the weight of the pairs that the positive leads, and of those that the negative leads.
    /// A tie is half of each. Each class's weights are scaled to a total near one.
    leads: [f64; 2],
}

impl RankedPairs {
    pub fn tied(totals: [f64; 2]) -> Self {
        let [positives, negatives] = totals.map(|total| total * unit_scale(total));
        Self { totals, leads: [positives * negatives; 2] }
    }

    /// `count` gives one class's leads, from the scale of its weights and that of the other's.
    pub fn led_by(
        class: usize,
        totals: [f64; 2],
        count: impl FnOnce([f64; 2]) -> Result<f64>,
    ) -> Result<Self> {
        let all = 2.0 * Self::tied(totals).leads[0];
        let own = count([class, 1 - class].map(|at| unit_scale(totals[at])))?.min(all);
        let mut leads = [all - own; 2];
        leads[class] = own;
        Ok(Self { totals, leads })
    }

    /// With rows that all score lower.
    pub fn then(self, lower: Self) -> Self {
        let totals = [0, 1].map(|class| self.totals[class] + lower.totals[class]);
        let scales = totals.map(unit_scale);
        let rescaled = |part: Self, class: usize| {
            let [first, second] = [0, 1].map(|at| scales[at] / unit_scale(part.totals[at]));
            part.leads[class] * first * second
        };
        let leads = [(0, 1), (1, 0)].map(|(own, other)| {
            let across = self.totals[own] * scales[own] * (lower.totals[other] * scales[other]);
            rescaled(self, own) + rescaled(lower, own) + 2.0 * across
        });
        Self { totals, leads }
    }

    /// What [`roc_auc`] gives for the ranking of these rows.
    pub fn roc_auc(self) -> Ratio {
        Ratio::new(self.leads[0], self.leads[0] + self.leads[1])
    }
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
pub fn kolmogorov_smirnov(ranking: &dyn Ranking, threads: Threads) -> Result<Ratio> {
    let [positives, negatives] = ranking.totals();
    let of_piece = |piece| {
        let mut widest = 0.0;
        ranking.sweep_piece(piece, false, &mut |Steps { tp, fp, .. }| {
            widest = tp.iter().zip(fp).fold(widest, |widest: f64, (tp, fp)| {
                widest.max((tp / positives - fp / negatives).abs())
            });
        });
        Ok(widest)
    };
    let threads = threads.for_work(32 * ranking.most_thresholds());
    let widest = threads.map(0..ranking.pieces(), of_piece)?.into_iter().fold(0.0, f64::max);
    Ok(Ratio::new(widest, f64::from(positives > 0.0 && negatives > 0.0)))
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
