//! Every metric that can be asked for by name, with its formula, range and direction.

use super::{
    Average, ClassMetric, Ratio, Scorer, Verdicts, balanced_accuracy, cohen_kappa, hamming_loss,
    likelihood_ratios, matthews,
};
use crate::Result;
use crate::counts::{Cells, Shapes, Tables};

#[derive(Debug, Clone, Copy)]
pub enum Formula {
    PerClass(ClassMetric, Average),
    /// Of the positive class's table.
    Binary(fn(Cells) -> Ratio),
    /// Of the tables of single-label rows.
    Classes(fn(&Tables) -> Ratio),
    /// Of any tables. Those of multilabel rows come with their shapes.
    Rows(fn(&Tables, Option<&Shapes>) -> Ratio),
    Scores(ScoreMetric),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScoreMetric {
    RocAuc,
    AveragePrecision,
    Ks,
    CalibrationError,
    BrierScore,
    LogLoss,
}

#[derive(Debug, Clone, Copy)]
pub struct Metric {
    pub formula: Formula,
    pub range: [f64; 2],
    pub higher_is_better: bool,
    /// scikit-learn's `neg_` names are for the negated metric, of which more is better.
    pub sign: f64,
    /// Whether it is a share of some of the rows, and so binomial.
    pub is_proportion: bool,
}

const UNIT: [f64; 2] = [0.0, 1.0];
const SIGNED: [f64; 2] = [-1.0, 1.0];
const UNBOUNDED: [f64; 2] = [0.0, f64::INFINITY];
const HIGH: bool = true;
const LOW: bool = false;

/// These are also known with `_micro`, `_macro`, `_weighted` and `_samples`.
const PER_CLASS: [(&str, ClassMetric, bool); 8] = [
    ("f1", ClassMetric::F1, HIGH),
    ("precision", ClassMetric::Precision, HIGH),
    ("recall", ClassMetric::Recall, HIGH),
    ("jaccard", ClassMetric::Jaccard, HIGH),
    ("specificity", ClassMetric::Specificity, HIGH),
    ("npv", ClassMetric::Npv, HIGH),
    ("fpr", ClassMetric::Fpr, LOW),
    ("fnr", ClassMetric::Fnr, LOW),
];

const AVERAGES: [(&str, Average); 5] = [
    ("", Average::Binary),
    ("_micro", Average::Micro),
    ("_macro", Average::Macro),
    ("_weighted", Average::Weighted),
    ("_samples", Average::Samples),
];

#[rustfmt::skip]
const OTHERS: [(&str, Formula, [f64; 2], bool); 14] = [
    ("accuracy",                  Formula::Rows(|tables, shapes| Verdicts::new(tables, shapes).accuracy()),   UNIT,      HIGH),
    ("zero_one_loss",             Formula::Rows(|tables, shapes| Verdicts::new(tables, shapes).error_rate()), UNIT,      LOW),
    ("hamming_loss",              Formula::Rows(|tables, shapes| hamming_loss(tables, shapes.is_some())),     UNIT,      LOW),
    ("balanced_accuracy",         Formula::Classes(|tables| balanced_accuracy(tables, false)),                UNIT,      HIGH),
    ("matthews_corrcoef",         Formula::Classes(matthews),                                                 SIGNED,    HIGH),
    ("cohen_kappa",               Formula::Classes(cohen_kappa),                                              SIGNED,    HIGH),
    ("positive_likelihood_ratio", Formula::Binary(|cells| likelihood_ratios(cells)[0]),                       UNBOUNDED, HIGH),
    ("negative_likelihood_ratio", Formula::Binary(|cells| likelihood_ratios(cells)[1]),                       UNBOUNDED, LOW),
    ("roc_auc",                   Formula::Scores(ScoreMetric::RocAuc),                                       UNIT,      HIGH),
    ("average_precision",         Formula::Scores(ScoreMetric::AveragePrecision),                             UNIT,      HIGH),
    ("ks",                        Formula::Scores(ScoreMetric::Ks),                                           UNIT,      HIGH),
    ("calibration_error",         Formula::Scores(ScoreMetric::CalibrationError),                             UNIT,      LOW),
    ("brier_score",               Formula::Scores(ScoreMetric::BrierScore),                                   UNIT,      LOW),
    ("log_loss",                  Formula::Scores(ScoreMetric::LogLoss),                                      UNBOUNDED, LOW),
];

impl ClassMetric {
    pub fn named(name: &str) -> Option<Self> {
        PER_CLASS.iter().find(|row| row.0 == name).map(|row| row.1)
    }
}

impl Metric {
    /// Every name, apart from the `neg_` forms.
    pub fn names() -> Vec<String> {
        let per_class = PER_CLASS
            .iter()
            .flat_map(|row| AVERAGES.map(|(suffix, _)| format!("{}{suffix}", row.0)));
        per_class.chain(OTHERS.iter().map(|row| row.0.into())).collect()
    }

    pub fn named(name: &str) -> Result<Self> {
        let negated = name
            .strip_prefix("neg_")
            .and_then(Self::find)
            .filter(|metric| !metric.higher_is_better);
        let negated = negated.map(|metric| Self {
            range: [-metric.range[1], 0.0],
            higher_is_better: true,
            sign: -1.0,
            ..metric
        });
        match negated.or_else(|| Self::find(name)) {
            Some(metric) => Ok(metric),
            None => refuse!(
                "There is no metric called {name:?}. The names are {}, each also with _micro, \
                 _macro, _weighted or _samples; and {}.",
                PER_CLASS.map(|row| row.0).join(", "),
                OTHERS.map(|row| row.0).join(", ")
            ),
        }
    }

    fn find(name: &str) -> Option<Self> {
        let per_class = PER_CLASS.iter().find_map(|&(stem, metric, direction)| {
            let average =
                AVERAGES.iter().find(|average| name.strip_prefix(stem) == Some(average.0))?;
            Some((Formula::PerClass(metric, average.1), UNIT, direction))
        });
        let other = || OTHERS.iter().find(|row| row.0 == name).map(|row| (row.1, row.2, row.3));
        let (formula, range, higher_is_better) = per_class.or_else(other)?;
        let is_proportion = match formula {
            Formula::PerClass(metric, average) => {
                average == Average::Binary && !matches!(metric, ClassMetric::FBeta(_))
            }
            other => matches!(other, Formula::Rows(_)),
        };
        Some(Self { formula, range, higher_is_better, sign: 1.0, is_proportion })
    }

    pub fn needs_positive_class(&self) -> bool {
        matches!(self.formula, Formula::PerClass(_, Average::Binary) | Formula::Binary(_))
    }

    /// The metric as a quotient, where it is one. Averages have the denominator one.
    pub fn ratio(&self, scorer: &mut Scorer<'_>) -> Result<Ratio> {
        let (tables, shapes) = (&scorer.totals.tables, scorer.shapes);
        let ratio = match self.formula {
            Formula::PerClass(metric, Average::Binary)
                if metric.of(scorer.positive_cells()).denominator != 0.0 =>
            {
                metric.of(scorer.positive_cells())
            }
            Formula::PerClass(metric, average) => Ratio::new(scorer.average(metric, average)?, 1.0),
            Formula::Binary(formula) => formula(scorer.positive_cells()),
            Formula::Classes(_) if shapes.is_some() => {
                refuse!("This metric is not defined for multilabel data.")
            }
            Formula::Classes(formula) => formula(tables),
            Formula::Rows(formula) => formula(tables, shapes),
            Formula::Scores(_) => refuse!(
                "This metric judges scores, not predicted labels. Count the rows with Curve."
            ),
        };
        Ok(Ratio::new(self.sign * ratio.numerator, ratio.denominator))
    }
}
