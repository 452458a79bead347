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

/// The mean recall of the classes that truly occur. Adjusted, chance scores 0 instead of 1/K.
pub fn balanced_accuracy(tables: &Tables, adjusted: bool) -> Ratio {
    let recalls = tables.iter().filter_map(|cells| ClassMetric::Recall.of(cells).value());
    let (sum, classes) =
        recalls.fold((0.0, 0.0), |(sum, classes), recall| (sum + recall, classes + 1.0));
    let chance = f64::from(adjusted && classes > 0.0);
    Ratio::new(sum - chance, classes - chance)
}

fn scaled(tables: &Tables) -> impl Iterator<Item = Cells> {
    let scale = unit_scale(tables.iter().next().map_or(1.0, Cells::total));
    // No answer is one more thing to predict, which is never true.
    let no_answer = (tables.unanswered != 0.0).then(|| Cells {
        tn: tables.pooled().predicted(),
        fp: tables.unanswered,
        ..Cells::default()
    });
    let all = tables.iter().chain(no_answer);
    all.map(move |cells| Cells::new(cells.to_array().map(|count| count * scale)))
}

/// Summed by class, no term is a small difference of large squares.
pub fn matthews(tables: &Tables) -> Ratio {
    let (mut covariance, mut true_variance, mut predicted_variance) = (0.0, 0.0, 0.0);
    for cells @ Cells { tn, fp, fn_, tp } in scaled(tables) {
        covariance += tp * tn - fp * fn_;
        true_variance += cells.support() * (tn + fp);
        predicted_variance += cells.predicted() * (tn + fn_);
    }
    Ratio::new(covariance, (true_variance * predicted_variance).sqrt())
}

/// Agreement beyond chance, over the most that there could be.
pub fn cohen_kappa(tables: &Tables) -> Ratio {
    let (mut beyond_chance, mut possible) = (0.0, 0.0);
    for cells @ Cells { tn, fp, fn_, tp } in scaled(tables) {
        beyond_chance += tp * tn - fp * fn_;
        possible += cells.support() * (tn + fn_);
    }
    Ratio::new(beyond_chance, possible)
}

/// LR+ is recall over the false positive rate, and LR- the false negative rate over specificity.
pub fn likelihood_ratios(cells: Cells) -> [Ratio; 2] {
    let scale = unit_scale(cells.total());
    let Cells { tn, fp, fn_, tp } = Cells::new(cells.to_array().map(|count| count * scale));
    let (positives, negatives) = (tp + fn_, tn + fp);
    [Ratio::new(tp * negatives, fp * positives), Ratio::new(fn_ * negatives, tn * positives)]
}
