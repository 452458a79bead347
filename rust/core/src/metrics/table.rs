//! Every metric that can be asked for by name, with its formula, range and direction.

use super::{
    Average, ClassMetric, ClassSum, Ratio, Scorer, Verdicts, answer_rate, hamming_loss,
    likelihood_ratios,
};
use crate::Result;
use crate::counts::{Cells, Shapes, Tables};

#[derive(Debug, Clone, Copy)]
pub enum Formula {
    PerClass(ClassMetric, Average),
    /// Of the positive class's table.
    Binary(fn(Cells) -> Ratio),
    /// Of the tables of single-label rows.
    Classes(ClassSum),
    /// As `Classes`, but it says something even if the truth has one class.
    Answers(fn(&Tables) -> Ratio),
    /// Of any tables. Those of multilabel rows come with their shapes.
    Rows(fn(&Tables, Option<&Shapes>) -> Ratio),
    Scores(ScoreMetric),
    /// A mean of each class's figure against the rest.
    OverClasses(ScoreMetric, Average),
    /// The share of rows whose true class is among the first so many.
    Top(usize),
    ReciprocalRank,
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

/// How a metric varies from sample to sample, which decides its interval and its paired test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Statistic {
    /// The share of all rows that are right, are wrong, or have an answer.
    Right,
    Wrong,
    Answered,
    /// A share of some of the rows.
    Share,
    /// Any other function of the positive class's table.
    OneClass,
    /// Any other function of all the cells.
    Cells,
    /// A mean over classes, which thin classes bias: a plain one, one by support, or one of recalls.
    Macro,
    Weighted,
    Recalls,
    /// Of several labels or scores a row, which are not independent.
    Dependent,
    /// The share of pairs that are in the right order.
    Pairs,
    /// Any other function of the scores that noise does not bias.
    Scores,
    /// The widest of many gaps.
    Maximum,
    /// A sum of gaps that are zero in truth.
    Gaps,
}

/// What decides whether two metrics of labels are one quantity.
#[derive(Debug, Clone, Copy)]
pub struct Setting {
    pub multilabel: bool,
    pub classes: usize,
    /// Whether an average takes in every class.
    pub over_all_classes: bool,
    pub all_answered: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Metric {
    pub formula: Formula,
    pub range: [f64; 2],
    pub higher_is_better: bool,
    /// scikit-learn's `neg_` names are for the negated metric, of which more is better.
    pub sign: f64,
    /// What its function gives where it is undefined, if there is a custom.
    pub convention: Option<f64>,
    pub(super) statistic: Statistic,
}

const UNIT: [f64; 2] = [0.0, 1.0];
const SIGNED: [f64; 2] = [-1.0, 1.0];
const UNBOUNDED: [f64; 2] = [0.0, f64::INFINITY];
const HIGH: bool = true;
const LOW: bool = false;

/// These are also known with `_micro`, `_macro`, `_weighted` and `_samples`.
const PER_CLASS: [(&str, ClassMetric, &str); 8] = [
    ("f1", ClassMetric::F1, "F1"),
    ("precision", ClassMetric::Precision, "precision"),
    ("recall", ClassMetric::Recall, "recall"),
    ("jaccard", ClassMetric::Jaccard, "Jaccard index"),
    ("specificity", ClassMetric::Specificity, "specificity"),
    ("npv", ClassMetric::Npv, "negative predictive value"),
    ("fpr", ClassMetric::Fpr, "false positive rate"),
    ("fnr", ClassMetric::Fnr, "false negative rate"),
];

/// With what each puts before a title, and after it.
const AVERAGES: [(&str, Average, [&str; 2]); 5] = [
    ("", Average::Binary, ["", ""]),
    ("_micro", Average::Micro, ["micro ", ""]),
    ("_macro", Average::Macro, ["macro ", ""]),
    ("_weighted", Average::Weighted, ["weighted ", ""]),
    ("_samples", Average::Samples, ["", " per row"]),
];

const fn row(
    formula: Formula,
    range: [f64; 2],
    higher_is_better: bool,
    statistic: Statistic,
) -> Metric {
    Metric { formula, range, higher_is_better, sign: 1.0, convention: None, statistic }
}

#[rustfmt::skip]
const OTHERS: [(&str, Metric, &str); 23] = {
    use {Average::{Macro, Micro, Weighted}, Formula::*, ScoreMetric::*, Statistic as S};
    [
        ("accuracy",                  row(Rows(|tables, shapes| Verdicts::new(tables, shapes).accuracy()),   UNIT,      HIGH, S::Right), "accuracy"),
        ("zero_one_loss",             row(Rows(|tables, shapes| Verdicts::new(tables, shapes).error_rate()), UNIT,      LOW,  S::Wrong), "error rate"),
        ("hamming_loss",              row(Rows(|tables, shapes| hamming_loss(tables, shapes.is_some())),     UNIT,      LOW,  S::Dependent), "Hamming loss"),
        ("answer_rate",               row(Answers(answer_rate),                                              UNIT,      HIGH, S::Answered), "answer rate"),
        ("balanced_accuracy",         row(Classes(ClassSum::BALANCED_ACCURACY),                              UNIT,      HIGH, S::Recalls), "balanced accuracy"),
        ("matthews_corrcoef",         Metric { convention: Some(0.0), ..row(Classes(ClassSum::MATTHEWS),     SIGNED,    HIGH, S::Cells) }, "Matthews correlation"),
        ("cohen_kappa",               row(Classes(ClassSum::KAPPA),                                          SIGNED,    HIGH, S::Cells), "Cohen's kappa"),
        ("positive_likelihood_ratio", row(Binary(|cells| likelihood_ratios(cells)[0]),                       UNBOUNDED, HIGH, S::OneClass), "positive likelihood ratio"),
        ("negative_likelihood_ratio", row(Binary(|cells| likelihood_ratios(cells)[1]),                       UNBOUNDED, LOW,  S::OneClass), "negative likelihood ratio"),
        ("flag_rate",                 row(Binary(flag_rate),                                              UNIT,      LOW,  S::Share), "flag rate"),
        ("roc_auc",                   row(Scores(RocAuc),                                                    UNIT,      HIGH, S::Pairs), "ROC AUC"),
        ("average_precision",         row(Scores(AveragePrecision),                                          UNIT,      HIGH, S::Scores), "average precision"),
        ("ks",                        row(Scores(Ks),                                                        UNIT,      HIGH, S::Maximum), "KS statistic"),
        ("calibration_error",         row(Scores(CalibrationError),                                          UNIT,      LOW,  S::Gaps), "calibration error"),
        ("brier_score",               row(Scores(BrierScore),                                                [0., 2.],  LOW,  S::Scores), "Brier score"),
        ("log_loss",                  row(Scores(LogLoss),                                                   UNBOUNDED, LOW,  S::Scores), "log loss"),
        ("mrr",                       row(ReciprocalRank,                                                 UNIT,      HIGH, S::Scores), "mean reciprocal rank"),
        ("roc_auc_ovr",               row(OverClasses(RocAuc, Macro),                                     UNIT,      HIGH, S::Dependent), "one-vs-rest AUC"),
        ("roc_auc_ovr_weighted",      row(OverClasses(RocAuc, Weighted),                                  UNIT,      HIGH, S::Dependent), "weighted one-vs-rest AUC"),
        ("roc_auc_ovr_micro",         row(OverClasses(RocAuc, Micro),                                     UNIT,      HIGH, S::Dependent), "micro one-vs-rest AUC"),
        ("average_precision_macro",   row(OverClasses(AveragePrecision, Macro),                           UNIT,      HIGH, S::Dependent), "macro average precision"),
        ("average_precision_weighted", row(OverClasses(AveragePrecision, Weighted),                        UNIT,      HIGH, S::Dependent), "weighted average precision"),
        ("average_precision_micro",   row(OverClasses(AveragePrecision, Micro),                           UNIT,      HIGH, S::Dependent), "micro average precision"),
    ]
};

pub fn flag_rate(cells: Cells) -> Ratio {
    Ratio::new(cells.predicted(), cells.total())
}

/// The k of a name such as `top_5_accuracy`.
fn top_k(name: &str) -> Option<usize> {
    let digits = name.strip_prefix("top_")?.strip_suffix("_accuracy")?;
    digits.parse().ok().filter(|_| !digits.starts_with(['0', '+']))
}

impl ClassMetric {
    pub fn named(name: &str) -> Option<Self> {
        PER_CLASS.iter().find(|row| row.0 == name).map(|row| row.1)
    }
}

impl Metric {
    /// Every name, apart from the `neg_` forms and those of top-k accuracy.
    pub fn names() -> Vec<String> {
        let per_class = PER_CLASS
            .iter()
            .flat_map(|row| AVERAGES.map(|(suffix, ..)| format!("{}{suffix}", row.0)));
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
                 _macro, _weighted or _samples; {}; and top_5_accuracy, for any number.",
                PER_CLASS.map(|row| row.0).join(", "),
                OTHERS.map(|row| row.0).join(", ")
            ),
        }
    }

    fn find(name: &str) -> Option<Self> {
        let per_class = PER_CLASS.iter().find_map(|&(stem, metric, _)| {
            let &(_, average, _) =
                AVERAGES.iter().find(|average| name.strip_prefix(stem) == Some(average.0))?;
            let statistic = match (metric, average) {
                (ClassMetric::FBeta(_), Average::Binary) => Statistic::OneClass,
                (_, Average::Binary) => Statistic::Share,
                (ClassMetric::Recall | ClassMetric::Fnr, Average::Macro) => Statistic::Recalls,
                (_, Average::Macro) => Statistic::Macro,
                (_, Average::Weighted) => Statistic::Weighted,
                _ => Statistic::Cells,
            };
            Some(row(
                Formula::PerClass(metric, average),
                UNIT,
                metric.higher_is_better(),
                statistic,
            ))
        });
        per_class
            .or_else(|| OTHERS.iter().find(|row| row.0 == name).map(|row| row.1))
            .or_else(|| Some(row(Formula::Top(top_k(name)?), UNIT, HIGH, Statistic::Share)))
    }

    /// As a heading has it. `name` is one of [`Self::names`].
    pub fn title(name: &str) -> Option<String> {
        let per_class = PER_CLASS.iter().find_map(|&(stem, _, title)| {
            let own = |average: &&(&str, _, _)| name.strip_prefix(stem) == Some(average.0);
            AVERAGES.iter().find(own).map(|(.., [before, after])| format!("{before}{title}{after}"))
        });
        let other = || OTHERS.iter().find(|row| row.0 == name).map(|row| row.2.into());
        let top = || Some(format!("top-{} accuracy", top_k(name)?));
        let title = per_class.or_else(other).or_else(top)?;
        Some(title[..1].to_uppercase() + &title[1..])
    }

    pub fn needs_positive_class(&self) -> bool {
        matches!(self.formula, Formula::PerClass(_, Average::Binary) | Formula::Binary(_))
    }

    /// Whether it can be asked of one class against the rest.
    pub fn has_a_class(&self) -> bool {
        use ScoreMetric::{AveragePrecision, Ks, RocAuc};
        self.needs_positive_class()
            || matches!(self.formula, Formula::Scores(RocAuc | AveragePrecision | Ks))
    }

    /// Whether it averages over classes, and so can be taken over some of them.
    pub fn is_average(&self) -> bool {
        matches!(self.formula, Formula::PerClass(..) | Formula::OverClasses(..))
            && !self.needs_positive_class()
    }

    pub fn needs_scores(&self) -> bool {
        matches!(self.formula, Formula::Scores(_)) || self.needs_class_scores()
    }

    /// Whether one score a row is not enough.
    pub fn needs_class_scores(&self) -> bool {
        matches!(self.formula, Formula::OverClasses(..) | Formula::Top(_) | Formula::ReciprocalRank)
    }

    pub(super) fn check_needs_no_class_scores(&self) -> Result<()> {
        if self.needs_class_scores() {
            refuse!("This metric judges a score for each class. Count the rows with ClassScores.");
        }
        Ok(())
    }

    /// Whether, of multilabel rows, it has to know which labels came together.
    pub fn needs_whole_rows(&self) -> bool {
        matches!(self.formula, Formula::PerClass(_, Average::Samples))
            || matches!(self.statistic, Statistic::Right | Statistic::Wrong)
    }

    /// Whether it sets classes against each other, which says nothing if the truth has only one.
    pub fn needs_two_classes(&self) -> bool {
        self.is_average() || matches!(self.formula, Formula::Classes(_))
    }

    /// Whether it is of the rows of one class, or of each row on its own, and so can be estimated
    /// from a sample whose truth has one class.
    pub fn suits_one_class(&self) -> bool {
        use {ClassMetric::*, ScoreMetric::*};
        match self.formula {
            Formula::PerClass(Recall | Fnr | Specificity | Fpr, Average::Binary) => true,
            Formula::Scores(metric) => matches!(metric, LogLoss | BrierScore),
            Formula::Binary(_) => self.statistic == Statistic::Share,
            Formula::PerClass(..) | Formula::Classes(_) | Formula::OverClasses(..) => false,
            Formula::Rows(_) | Formula::Answers(_) | Formula::Top(_) | Formula::ReciprocalRank => {
                true
            }
        }
    }

    /// The first metric with this statistic, if that is a share of all rows.
    pub fn of_all_rows(statistic: Statistic) -> Option<Self> {
        let is_share =
            matches!(statistic, Statistic::Right | Statistic::Wrong | Statistic::Answered);
        OTHERS.iter().map(|row| row.1).find(|own| is_share && own.statistic == statistic)
    }

    /// The metric itself, of a `neg_` form.
    pub fn unsigned(self) -> Self {
        Self { sign: 1.0, ..self }
    }

    /// Metrics that are one quantity in this setting get one answer.
    pub fn statistic(&self, setting: Setting) -> Statistic {
        use {Average::*, ClassMetric::*, Statistic::*};
        let Setting { multilabel, classes, over_all_classes, all_answered } = setting;
        let (metric, average) = match (self.formula, self.statistic) {
            (Formula::Rows(_), Dependent) if !multilabel => return Wrong,
            (Formula::PerClass(metric, average), _) if average != Binary => (metric, average),
            (_, own) => return own,
        };
        let of_all_rows = if metric.higher_is_better() { Right } else { Wrong };
        // Pooled, each mistake is then one miss and one false alarm.
        let is_balanced = over_all_classes && all_answered;
        match (metric, average) {
            _ if multilabel => Dependent,
            (Recall | Fnr, Micro | Average::Weighted) if over_all_classes => of_all_rows,
            (Precision | FBeta(_), Micro) if is_balanced => of_all_rows,
            (Specificity | Npv | Fpr, Micro) if is_balanced && classes == 2 => of_all_rows,
            (Recall | Fnr, Micro | Average::Weighted) | (Precision, Micro) => Share,
            _ => self.statistic,
        }
    }

    /// The metric as a quotient, where it is one. Per-class metrics have the denominator one.
    pub fn ratio(&self, scorer: &mut Scorer<'_>) -> Result<Ratio> {
        let (tables, shapes) = (&scorer.totals.tables, scorer.shapes);
        let ratio = match self.formula {
            Formula::PerClass(metric, average) => Ratio::new(scorer.average(metric, average)?, 1.0),
            Formula::Binary(formula) => formula(scorer.positive_cells()),
            Formula::Classes(_) | Formula::Answers(_) if shapes.is_some() => {
                refuse!("This metric is not defined for multilabel data.")
            }
            Formula::Classes(formula) => formula.of(tables),
            Formula::Answers(formula) => formula(tables),
            Formula::Rows(formula) => formula(tables, shapes),
            _ => {
                self.check_needs_no_class_scores()?;
                refuse!(
                    "This metric judges scores, not predicted labels. Count the rows with Curve."
                )
            }
        };
        Ok(Ratio::new(self.sign * ratio.numerator, ratio.denominator))
    }
}
