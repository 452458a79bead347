//! Metrics of all the classes together.

use super::{ClassMetric, Ratio, unit_scale};
use crate::counts::{Cells, Shapes, Tables};

/// The weight of the rows that are wholly right, and of the others.
#[derive(Debug, Clone, Copy, Default)]
pub struct Verdicts {
    pub right: f64,
    pub wrong: f64,
}

impl Verdicts {
    /// `shapes` is for multilabel data.
    pub fn new(tables: &Tables, shapes: Option<&Shapes>) -> Self {
        let Some(shapes) = shapes else {
            let pooled = tables.pooled();
            return Self { right: pooled.tp, wrong: pooled.fn_ };
        };
        let mut verdicts = Self::default();
        for (cells, weight) in shapes.iter(tables.len()) {
            *if cells.fp + cells.fn_ == 0.0 { &mut verdicts.right } else { &mut verdicts.wrong } +=
                weight;
        }
        verdicts
    }

    pub fn accuracy(self) -> Ratio {
        Ratio::new(self.right, self.right + self.wrong)
    }

    pub fn error_rate(self) -> Ratio {
        Ratio::new(self.wrong, self.right + self.wrong)
    }
}

/// The share of single-label rows whose prediction is a class.
pub fn answer_rate(tables: &Tables) -> Ratio {
    let answered = tables.pooled().predicted();
    Ratio::new(answered, answered + tables.unanswered)
}

/// The share of labels that are wrong.
pub fn hamming_loss(tables: &Tables, multilabel: bool) -> Ratio {
    if !multilabel {
        return Verdicts::new(tables, None).error_rate();
    }
    let pooled = tables.pooled();
    Ratio::new(pooled.fp + pooled.fn_, pooled.total())
}

/// A metric of single labels that follows from three sums over the classes' tables. So the effect of
/// changing one table is found without a pass over the others.
#[derive(Debug, Clone, Copy)]
pub struct ClassSum {
    pub terms: fn(Cells) -> [f64; 3],
    pub finish: fn([f64; 3]) -> Ratio,
}

impl ClassSum {
    pub const BALANCED_ACCURACY: Self = Self {
        terms: |cells| {
            ClassMetric::Recall.of(cells).value().map_or([0.0; 3], |own| [own, 1.0, 0.0])
        },
        finish: |[recalls, classes, _]| Ratio::new(recalls, classes),
    };

    /// Summed by class, no term is a small difference of large squares.
    pub const MATTHEWS: Self = Self {
        terms: |cells @ Cells { tn, fp, fn_, tp }| {
            [tp * tn - fp * fn_, cells.support() * (tn + fp), cells.predicted() * (tn + fn_)]
        },
        finish: |[covariance, of_truth, of_predictions]| {
            Ratio::new(covariance, (of_truth * of_predictions).sqrt())
        },
    };

    /// Agreement beyond chance, over the most that there could be.
    pub const KAPPA: Self = Self {
        terms: |cells @ Cells { tn, fp, fn_, tp }| {
            [tp * tn - fp * fn_, cells.support() * (tn + fn_), 0.0]
        },
        finish: |[beyond_chance, possible, _]| Ratio::new(beyond_chance, possible),
    };

    #[inline(always)]
    pub fn of(self, tables: &Tables) -> Ratio {
        let scale = unit_scale(tables.iter().next().map_or(1.0, Cells::total));
        let all = tables.iter().chain((tables.unanswered != 0.0).then(|| no_answer(tables)));
        let terms =
            all.map(|cells| (self.terms)(Cells::new(cells.to_array().map(|own| own * scale))));
        (self.finish)(terms.fold([0.0; 3], |sums, terms| [0, 1, 2].map(|at| sums[at] + terms[at])))
    }
}

/// No answer is one more thing to predict, which is never true.
pub(super) fn no_answer(tables: &Tables) -> Cells {
    Cells { tn: tables.pooled().predicted(), fp: tables.unanswered, ..Cells::default() }
}

/// The mean recall of the classes that truly occur. Adjusted, chance scores 0 instead of 1/K.
pub fn balanced_accuracy(tables: &Tables, adjusted: bool) -> Ratio {
    let Ratio { numerator: sum, denominator: classes } = ClassSum::BALANCED_ACCURACY.of(tables);
    let chance = f64::from(adjusted && classes > 0.0);
    Ratio::new(sum - chance, classes - chance)
}

pub fn matthews(tables: &Tables) -> Ratio {
    ClassSum::MATTHEWS.of(tables)
}

pub fn cohen_kappa(tables: &Tables) -> Ratio {
    ClassSum::KAPPA.of(tables)
}

/// LR+ is recall over the false positive rate, and LR- the false negative rate over specificity.
pub fn likelihood_ratios(cells: Cells) -> [Ratio; 2] {
    let scale = unit_scale(cells.total());
    let Cells { tn, fp, fn_, tp } = Cells::new(cells.to_array().map(|count| count * scale));
    let (positives, negatives) = (tp + fn_, tn + fp);
    [Ratio::new(tp * negatives, fp * positives), Ratio::new(fn_ * negatives, tn * positives)]
}
