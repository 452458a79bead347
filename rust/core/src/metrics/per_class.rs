//! Metrics of one class against the rest.

use super::Ratio;
use crate::counts::Cells;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ClassMetric {
    Precision,
    Recall,
    FBeta(f64),
    Jaccard,
    Specificity,
    Npv,
    Fpr,
    Fnr,
}

impl ClassMetric {
    pub const F1: Self = Self::FBeta(1.0);

    #[inline(always)]
    pub fn of(self, cells: Cells) -> Ratio {
        let Cells { tn, fp, fn_, tp } = cells;
        match self {
            Self::Precision => Ratio::new(tp, tp + fp),
            Self::Recall => Ratio::new(tp, tp + fn_),
            Self::FBeta(beta) => fbeta(cells, beta),
            Self::Jaccard => Ratio::new(tp, tp + fp + fn_),
            Self::Specificity => Ratio::new(tn, tn + fp),
            Self::Npv => Ratio::new(tn, tn + fn_),
            Self::Fpr => Ratio::new(fp, tn + fp),
            Self::Fnr => Ratio::new(fn_, tp + fn_),
        }
    }

    #[inline(always)]
    pub fn higher_is_better(self) -> bool {
        !matches!(self, Self::Fpr | Self::Fnr)
    }

    /// Its name in a warning, and what a class has to lack for it to be undefined.
    pub fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Precision => ("Precision", "predicted positives"),
            Self::Recall => ("Recall", "true instances"),
            Self::FBeta(_) => ("The F-score", "true or predicted instances"),
            Self::Jaccard => ("The Jaccard score", "true or predicted instances"),
            Self::Specificity => ("Specificity", "true instances of anything else"),
            Self::Npv => ("The negative predictive value", "predicted negatives"),
            Self::Fpr => ("The false positive rate", "true instances of anything else"),
            Self::Fnr => ("The false negative rate", "true instances"),
        }
    }
}

/// F-beta straight from the counts, so it is defined whenever any of them is non-zero.
#[inline(always)]
pub fn fbeta(cells: Cells, beta: f64) -> Ratio {
    // Dividing through by the larger weight lets beta be anything up to infinity.
    let (of_misses, of_false_alarms) =
        if beta > 1.0 { (1.0, 1.0 / (beta * beta)) } else { (beta * beta, 1.0) };
    let hits = (of_misses + of_false_alarms) * cells.tp;
    Ratio::new(hits, hits + of_misses * cells.fn_ + of_false_alarms * cells.fp)
}
