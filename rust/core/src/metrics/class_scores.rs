//! The metrics of a score for each class.

use super::{Average, Formula, Metric, Ratio, ScoreMetric, calibration_error, mean_area};
use crate::Result;
use crate::counts::{ClassSums, Counts, KeptScores, Resolution};
use crate::runtime::Threads;

impl Metric {
    /// `None` if it takes curves. There are `classes` columns of scores.
    pub fn of_class_sums(&self, sums: &ClassSums, classes: usize) -> Option<Ratio> {
        let ranks = sums.ranks.to_reals();
        // With the unranked rows last, the share of all ranks is exactly one when there are none.
        let (unranked, ranked) = ranks.split_first().unwrap_or((&0.0, &[]));
        let weight = ranked.iter().sum::<f64>() + unranked;
        let sum = match self.formula {
            Formula::Top(k) => ranked.iter().take(k).sum(),
            Formula::ReciprocalRank => {
                (1..).zip(ranked).map(|(rank, own)| own / f64::from(rank)).sum()
            }
            Formula::Scores(ScoreMetric::LogLoss) => sums.log_loss[0],
            // Of two classes, it is that of one of them, as the function has it.
            Formula::Scores(ScoreMetric::BrierScore) if classes == 2 => sums.brier[0] / 2.0,
            Formula::Scores(ScoreMetric::BrierScore) => sums.brier[0],
            Formula::Scores(ScoreMetric::CalibrationError) => {
                calibration_error(&sums.bins, weight).numerator
            }
            _ => return None,
        };
        Some(Ratio::new(self.sign * (sum + 0.0), weight))
    }

    /// The figure of each curve, or NaN, and the weight of its positives.
    pub fn of_each_curve(
        &self,
        curves: &[&KeptScores],
        resolution: Resolution,
        threads: Threads,
    ) -> Result<Vec<(f64, f64)>> {
        let threads = threads.for_work(64 * curves.iter().map(|own| own.size()).sum::<usize>());
        let are_many = curves.len() >= 2 * threads.count();
        let (outer, inner) =
            if are_many { (threads, Threads::ONE) } else { (Threads::ONE, threads) };
        outer.map(curves.iter(), |curve| {
            let ranking = curve.ranking(inner)?;
            let value = self.of_scores(&*ranking, resolution, inner)?.value();
            Ok((value.unwrap_or(f64::NAN), ranking.totals()[0]))
        })
    }

    /// An average over the curves, or else the figure of them all pooled.
    pub fn of_curves(
        &self,
        curves: &[&KeptScores],
        resolution: Resolution,
        threads: Threads,
    ) -> Result<Ratio> {
        let (own, average) = match self.formula {
            Formula::OverClasses(metric, average) => {
                (Self { formula: Formula::Scores(metric), ..*self }, average)
            }
            _ => (*self, Average::Micro),
        };
        if average == Average::Micro {
            let pooled = KeptScores::pooled(curves.iter().copied())?;
            return own.of_scores(&*pooled.ranking(threads)?, resolution, threads);
        }
        let areas = own.of_each_curve(curves, resolution, threads)?;
        let weight = |support: f64| if average == Average::Macro { 1.0 } else { support };
        let has_weight = areas.iter().any(|area| weight(area.1) > 0.0);
        let mean = mean_area(areas.into_iter().map(|(area, support)| (area, weight(support))));
        Ok(Ratio::new(mean, f64::from(has_weight && !mean.is_nan())))
    }
}
