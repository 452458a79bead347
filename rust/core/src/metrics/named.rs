//! Works out a named metric from counts.

use super::{
    Average, Formula, Metric, Ratio, ScoreMetric, Scorer, ZeroDivision, average_precision,
    clipped_neg_log, kolmogorov_smirnov, roc_auc,
};
use crate::counts::{
    Amounts, Bin, CALIBRATION_BINS, DistinctScores, Ranking, Resolution, ScoreCounts, Shapes,
    Totals,
};
use crate::labels::{Label, Labels};
use crate::runtime::Threads;
use crate::{Result, Warning};

/// A metric of labels, with its options.
#[derive(Debug, Clone)]
pub struct Question {
    pub metric: Metric,
    /// Has to be set if the metric needs it.
    pub positive: Label,
    /// The classes that an average is taken over, if not all.
    pub labels: Option<Labels>,
    pub zero_division: ZeroDivision,
}

#[derive(Debug, Default)]
pub struct Answer {
    /// `None` if the metric is undefined, and nothing was to stand in.
    pub value: Option<f64>,
    /// What a per-class metric is a share of, where it is one.
    pub denominator: f64,
    /// Whether it rests on a ratio of zero to zero.
    pub is_partly_undefined: bool,
    pub warnings: Vec<Warning>,
}

impl Answer {
    pub fn of(ratio: Ratio) -> Self {
        let (value, denominator) = (ratio.value(), ratio.denominator);
        Self { value, denominator, is_partly_undefined: value.is_none(), warnings: Vec::new() }
    }
}

impl Question {
    pub fn answer(&self, totals: &Totals, shapes: Option<&Shapes>) -> Result<Answer> {
        let listed = self.labels.as_ref().filter(|_| self.metric.is_average());
        if listed.is_some() && matches!(self.metric.formula, Formula::PerClass(_, Average::Samples))
        {
            refuse!(LabelsInRowAverage);
        }
        if self.metric.needs_whole_rows() && shapes.is_some_and(|shapes| !shapes.are_known()) {
            let reason = "Metrics of whole rows need the labels of a row counted together, as \
                          ClassScores does only at the threshold 0.5.";
            let warns = self.zero_division == ZeroDivision::Warn;
            let warnings = warns.then(|| Warning::Undefined(reason.into())).into_iter().collect();
            return Ok(Answer { is_partly_undefined: true, warnings, ..Answer::default() });
        }
        let picked = listed.map(|listed| totals.pick(listed)).transpose()?;
        let mut scorer = Scorer::new(picked.as_ref().unwrap_or(totals), shapes, self.zero_division);
        scorer.assume_positive(self.positive.clone());
        let value = self.metric.ratio(&mut scorer)?.value();
        let is_empty = totals.tables.iter().next().is_none_or(|cells| cells.total() == 0.0)
            && shapes.is_none_or(|shapes| shapes.shapes.is_empty());
        if is_empty {
            return Ok(Answer { is_partly_undefined: true, ..Answer::default() });
        }
        let convention =
            self.metric.convention.filter(|_| self.zero_division != ZeroDivision::Undefined);
        Ok(Answer {
            value: value.or(convention),
            denominator: match self.metric.formula {
                Formula::PerClass(metric, Average::Binary) => {
                    metric.of(scorer.positive_cells()).denominator
                }
                Formula::PerClass(metric, _) => {
                    metric.of(scorer.totals.tables.pooled()).denominator
                }
                Formula::Binary(formula) => formula(scorer.positive_cells()).denominator,
                _ => f64::NAN,
            },
            is_partly_undefined: value.is_none() || scorer.met_undefined,
            warnings: scorer.warnings,
        })
    }
}

impl ScoreMetric {
    /// For a mean loss: that of a row, from its true class's probability and the margin to clip at.
    pub fn loss(self) -> Option<fn(f64, f64) -> f64> {
        match self {
            Self::BrierScore => Some(|right, _| (1.0 - right).powi(2)),
            Self::LogLoss => Some(clipped_neg_log),
            _ => None,
        }
    }
}

impl Metric {
    /// `None` if the order of the scores is not enough.
    pub fn of_ranking(&self, ranking: &dyn Ranking, threads: Threads) -> Result<Option<Ratio>> {
        let ratio = match self.score_metric()? {
            ScoreMetric::RocAuc => roc_auc(ranking, threads)?,
            ScoreMetric::AveragePrecision => average_precision(ranking, threads)?,
            ScoreMetric::Ks => kolmogorov_smirnov(ranking, threads)?,
            _ => return Ok(None),
        };
        Ok(Some(Ratio::new(self.sign * ratio.numerator, ratio.denominator)))
    }

    pub(super) fn score_metric(&self) -> Result<ScoreMetric> {
        self.check_needs_no_class_scores()?;
        let Formula::Scores(metric) = self.formula else {
            refuse!("This metric judges predicted labels. Choose a threshold with at() or best().");
        };
        Ok(metric)
    }

    pub fn of_scores(
        &self,
        scores: &dyn DistinctScores,
        resolution: Resolution,
        threads: Threads,
    ) -> Result<Ratio> {
        if let Some(ratio) = self.of_ranking(scores, threads)? {
            return Ok(ratio);
        }
        let (weight, mut sum): (f64, _) = (scores.totals().iter().sum(), 0.0);
        if let Some(loss) = self.score_metric()?.loss() {
            let margin = resolution.precision.log_loss_margin();
            each_probability(scores, |score, [positives, negatives]| {
                sum += positives * loss(score, margin) + negatives * loss(1.0 - score, margin);
            })?;
        } else {
            let edges = resolution.even_edges(CALIBRATION_BINS);
            sum = calibration_error(&calibration(scores, &edges)?, weight).numerator;
        }
        Ok(Ratio::new(self.sign * sum, weight))
    }

    /// The metric for each of several sets of amounts at the same scores.
    pub fn of_score_draws(
        &self,
        mut counts: ScoreCounts,
        resolution: Resolution,
        draws: &[f64],
    ) -> Result<Vec<f64>> {
        let width = (2 * counts.keys.len()).max(1);
        let of_draw = |draw: &[f64]| {
            counts.amounts = Amounts::Real(draw.to_vec());
            Ok(self
                .of_scores(&counts.ranking(), resolution, Threads::ONE)?
                .value()
                .unwrap_or(f64::NAN))
        };
        draws.chunks_exact(width).map(of_draw).collect()
    }
}

/// Visits each score, falling, with the weight of its positives and negatives.
fn each_probability(
    scores: &dyn DistinctScores,
    mut visit: impl FnMut(f64, [f64; 2]),
) -> Result<()> {
    let mut farthest = None;
    scores.each(&mut |score, amounts| {
        if (0.0..=1.0).contains(&score) {
            visit(score, amounts);
        } else if farthest.is_none_or(|earlier| earlier < 0.0) {
            farthest = Some(score);
        }
    })?;
    farthest.map_or(Ok(()), |score: f64| {
        refuse!("This needs probabilities, from 0 to 1, but one score is {score:?}.")
    })
}

/// A bin for each of the rising `edges`, which holds the scores from there up to the next.
pub fn calibration(scores: &dyn DistinctScores, edges: &[f64]) -> Result<Vec<Bin>> {
    let (mut bins, mut at) = (vec![Bin::default(); edges.len()], edges.len().saturating_sub(1));
    each_probability(scores, |score, [positives, negatives]| {
        while at > 0 && score < edges[at] {
            at -= 1;
        }
        let weight = positives + negatives;
        bins[at].add(Bin { weight, positives, expected: weight * score });
    })?;
    Ok(bins)
}

pub fn calibration_error(bins: &[Bin], weight: f64) -> Ratio {
    Ratio::new(bins.iter().map(|bin| (bin.positives - bin.expected).abs()).sum(), weight)
}

/// The most that AUC can change if the ties are broken: half the share of pairs that are tied.
pub fn auc_tie_bound(scores: &dyn DistinctScores) -> Result<f64> {
    let ([positives, negatives], mut sum) = (scores.totals(), 0.0);
    scores.each(&mut |_, tied| sum += tied[0] / positives * (tied[1] / negatives) / 2.0)?;
    Ok(sum)
}
