//! The native side of `roc_auc_score`, `average_precision_score` and `auc`.

use fourfold_core::counts::Ranking;
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::{self, Average, Ratio, positive_class};
use fourfold_core::runtime::Threads;
use fourfold_core::scan::{
    self, Formula, Loss, LossJob, Missing, Positives, ScoreMatrix, Scored, Truth,
};
use fourfold_core::{Result, Warning};
use pyo3::exceptions::PyNotImplementedError;
use pyo3::prelude::*;

use crate::error::{Outcome, warn};
use crate::input::{Input, retry_computed};
use crate::options::{self, Given, bad_option, choice};
use crate::output::{self, Object, object};
use crate::predictions::{Predictions, check_two_classes, classes_by_position};
use crate::running::run;

#[derive(Clone, Copy, PartialEq)]
enum Multiclass {
    OneVsRest,
    OneVsOne,
}

/// An area, and the weight of the positives and negatives under it.
type Area = (Ratio, [f64; 2]);

#[derive(Clone, Copy)]
enum Kind {
    Roc,
    /// Up to this false positive rate.
    PartialRoc(f64),
    AveragePrecision,
}

impl Kind {
    fn of_ranking(self, ranking: &dyn Ranking, threads: Threads) -> Result<Area> {
        let area = match self {
            Self::Roc => metrics::roc_auc(ranking, threads),
            Self::PartialRoc(rate) => metrics::partial_roc_auc(ranking, rate, threads),
            Self::AveragePrecision => metrics::average_precision(ranking, threads),
        };
        Ok((area?, ranking.totals()))
    }

    fn of_rows(self, scored: &Scored<'_>, threads: Threads) -> Result<Area> {
        match self {
            Self::Roc => scan::roc_auc(scored, threads),
            _ => scan::rank(scored, threads, |ranking| self.of_ranking(ranking, threads)),
        }
    }
}

/// How to get areas out of a matrix of scores.
struct Plan {
    average: Option<Average>,
    multiclass: Multiclass,
    listed: Option<Labels>,
    /// Whether multiclass scores have to add up to one.
    needs_probabilities: bool,
}

/// The areas to be averaged, each with its weight.
fn matrix_areas(
    predictions: &Predictions<'_>,
    plan: Plan,
    kind: Kind,
) -> Outcome<Vec<(Ratio, f64)>> {
    let formula: Formula<'_, Area> = &|ranking, threads| kind.of_ranking(ranking, threads);
    let Plan { average, multiclass, listed, needs_probabilities } = plan;
    let scores = predictions.scores.grid()?;
    let is_multilabel = predictions.truth.width().is_some();
    let column = (!is_multilabel).then(|| predictions.truth.column()).transpose()?;
    let indicators = is_multilabel.then(|| predictions.truth.indicators()).transpose()?;
    let named = predictions.named_classes(listed.as_ref())?;
    predictions.run(|weights, threads| {
        let positives = match (&column, &indicators) {
            (Some(column), _) => {
                let classes = match named {
                    Some(named) => named,
                    None => {
                        let found = scan::find_labels(column, Missing::Raise, threads)?;
                        classes_by_position(found, listed, &scores)?
                    }
                };
                let truth = Truth { column, classes: &classes };
                let tolerance = needs_probabilities
                    .then(|| scores.dtype().map(|dtype| dtype.epsilon().max(1.001e-5)))
                    .transpose()?;
                let job = LossJob {
                    truth,
                    positive: None,
                    scores: &scores,
                    weights: None,
                    loss: Loss::None,
                    tolerance,
                };
                if let Some(row) = scan::sum_losses(&job, threads)?.uneven_row {
                    refuse!(UnevenProbabilities, argument: "y_score", row: row);
                }
                Positives::of_classes(truth)?
            }
            (_, Some(indicators)) if indicators.width() == scores.width() => {
                Positives::of_indicators(indicators)?
            }
            _ => refuse!(
                "y_true and y_score differ in their number of columns. Give both one column for \
                 each label."
            ),
        };
        let matrix = ScoreMatrix { positives: &positives, scores: &scores, weights };
        let by_support = average == Some(Average::Weighted);
        let weigh = |areas: Vec<Area>, support: fn([f64; 2]) -> f64| {
            areas
                .into_iter()
                .map(|(area, totals)| (area, if by_support { support(totals) } else { 1.0 }))
                .collect()
        };
        Ok(match average {
            _ if multiclass == Multiclass::OneVsOne => {
                weigh(matrix.each_pair(threads, formula)?, |[own, other]| own + other)
            }
            Some(Average::Micro) => vec![(matrix.pooled(threads, formula)?.0, 1.0)],
            Some(Average::Samples) => matrix
                .each_row(threads, formula)?
                .into_iter()
                .map(|(area, weight)| (area.0, weight))
                .collect(),
            _ => weigh(
                matrix.each_column(threads, |scored, threads| kind.of_rows(scored, threads))?,
                |[positives, _]| positives,
            ),
        })
    })
}

/// The mean of the areas or, with `keep_apart`, all of them. An undefined one counts as `stand_in`.
fn finish<'py>(
    py: Python<'py>,
    areas: &[(Ratio, f64)],
    keep_apart: bool,
    stand_in: f64,
    warning: impl FnOnce() -> Warning,
) -> Outcome<Object<'py>> {
    if areas.is_empty() || areas.iter().any(|area| area.0.value().is_none()) {
        warn(py, [warning()])?;
    }
    let values = areas.iter().map(|(area, weight)| (area.value().unwrap_or(stand_in), *weight));
    if keep_apart {
        return Ok(output::array(py, values.map(|entry| entry.0).collect()));
    }
    object(py, metrics::mean_area(values))
}

fn area_average(given: Given) -> Outcome<Option<Average>> {
    let allowed = "one of \"macro\", \"micro\", \"weighted\", \"samples\", None";
    options::average(given)
        .ok()
        .filter(|&average| average != Some(Average::Binary))
        .ok_or_else(|| bad_option("average", given, allowed))
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are those of the public function")]
pub fn roc_auc<'py>(
    y_true: Given<'_, 'py>,
    y_score: Given<'_, 'py>,
    average: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
    max_fpr: Option<Given<'_, 'py>>,
    multi_class: Given<'_, 'py>,
    labels: Option<Given<'_, 'py>>,
    pos_label: Given<'_, 'py>,
) -> Outcome<Object<'py>> {
    let (py, average, pos_label) =
        (y_true.py(), area_average(average)?, options::label("pos_label", pos_label)?);
    let max_fpr = max_fpr.map(|given| {
        options::number("max_fpr", given, "above 0 and at most 1", |rate| rate > 0.0 && rate <= 1.0)
    });
    let max_fpr = max_fpr.transpose()?.filter(|&rate| rate < 1.0);
    let kinds = [
        ("raise", None),
        ("ovr", Some(Multiclass::OneVsRest)),
        ("ovo", Some(Multiclass::OneVsOne)),
    ];
    let multiclass = choice("multi_class", multi_class, &kinds)?;
    let kind = max_fpr.map_or(Kind::Roc, Kind::PartialRoc);
    let warning = || {
        Warning::Undefined(
            "ROC AUC needs both positives and negatives. Where y_true lacks one kind, it is NaN."
                .into(),
        )
    };
    let predictions = Predictions::new(y_true, ("y_score", y_score), sample_weight)?;
    if predictions.truth.width().is_none() && predictions.scores.width().is_none() {
        let choose = |labels: &Labels| {
            check_two_classes(labels, "y_score")?;
            if pos_label == Label::Null {
                Ok(Some(labels.len() - 1))
            } else {
                positive_class(labels, &pos_label)
            }
        };
        let (area, _) =
            predictions.scored(choose, |scored, threads| kind.of_rows(scored, threads))?;
        return finish(py, &[(area, 1.0)], false, f64::NAN, warning);
    }
    check_no_positive_class(&pos_label)?;
    let multiclass = match (predictions.truth.width(), multiclass, average) {
        (Some(_), ..) => Multiclass::OneVsRest,
        (_, None, _) => refuse!(
            "y_score has several columns. Pass multi_class=\"ovr\" or \"ovo\", or for two \
             classes just the positive one's column."
        ),
        _ if max_fpr.is_some() => {
            refuse!("max_fpr is not defined for multiclass scores. Leave it out.")
        }
        (_, _, Some(Average::Samples)) => refuse!("average=\"samples\" is for multilabel data."),
        (_, Some(Multiclass::OneVsOne), Some(Average::Micro)) => {
            refuse!("multi_class=\"ovo\" takes average=\"macro\" or \"weighted\".")
        }
        (_, Some(Multiclass::OneVsOne), None) => {
            return Err(
                PyNotImplementedError::new_err("multi_class=\"ovo\" needs an average.").into()
            );
        }
        (_, Some(Multiclass::OneVsOne), _) if sample_weight.is_some() => {
            refuse!("multi_class=\"ovo\" does not take sample_weight. Use \"ovr\".")
        }
        (_, Some(multiclass), _) => multiclass,
    };
    let plan = Plan {
        average,
        multiclass,
        listed: options::labels("labels", labels)?,
        needs_probabilities: true,
    };
    finish(py, &matrix_areas(&predictions, plan, kind)?, average.is_none(), f64::NAN, warning)
}

#[pyfunction]
pub fn average_precision<'py>(
    y_true: Given<'_, 'py>,
    y_score: Given<'_, 'py>,
    average: Given<'_, 'py>,
    pos_label: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
) -> Outcome<Object<'py>> {
    let (py, average, pos_label) =
        (y_true.py(), area_average(average)?, options::label("pos_label", pos_label)?);
    let kind = Kind::AveragePrecision;
    let warning = || {
        Warning::Other("Average precision needs positives. Where y_true has none, it is 0.".into())
    };
    let predictions = Predictions::new(y_true, ("y_score", y_score), sample_weight)?;
    if predictions.truth.width().is_none() && predictions.scores.width().is_none() {
        let choose = |labels: &Labels| {
            check_two_classes(labels, "y_score").and_then(|()| positive_class(labels, &pos_label))
        };
        let (area, _) =
            predictions.scored(choose, |scored, threads| kind.of_rows(scored, threads))?;
        return finish(py, &[(area, 1.0)], false, 0.0, warning);
    }
    check_no_positive_class(&pos_label)?;
    if predictions.truth.width().is_none() && predictions.scores.width() == Some(2) {
        refuse!("y_score has two columns. For two classes, pass just the positive one's column.");
    }
    let plan = Plan {
        average,
        multiclass: Multiclass::OneVsRest,
        listed: None,
        needs_probabilities: false,
    };
    finish(py, &matrix_areas(&predictions, plan, kind)?, average.is_none(), 0.0, warning)
}

fn check_no_positive_class(pos_label: &Label) -> Result<()> {
    if !matches!(pos_label, Label::Null | Label::Int(1)) {
        refuse!("pos_label is for one column of scores. With several, each is for its own class.");
    }
    Ok(())
}

#[pyfunction]
pub fn trapezoids<'py>(x: Given<'_, 'py>, y: Given<'_, 'py>) -> Outcome<f64> {
    let read =
        |x: &Object<'py>, y: &Object<'py>| Ok([Input::numbers("x", x)?, Input::numbers("y", y)?]);
    let inputs = read(x, y).or_else(|failure| {
        retry_computed(failure, [("x", x), ("y", y)], None, |x, y, _| read(x, y))
    })?;
    let columns = [inputs[0].column()?, inputs[1].column()?];
    run(x.py(), &inputs, |threads| scan::trapezoids(&columns[0], &columns[1], threads))
}
