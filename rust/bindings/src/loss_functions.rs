//! The native side of the losses and of top-k accuracy.

use fourfold_core::column::{Chunk, Column, Dtype, Grid, Numbers};
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::{self, Ratio, named_or_default};
use fourfold_core::scan::{self, Batch, Loss, LossJob, LossSums, Missing, Truth};
use fourfold_core::{Result, Warning};
use pyo3::prelude::*;

use crate::error::{Outcome, WEIGHTLESS, or_warn, warn};
use crate::options::{self, Given, bad_option, flag};
use crate::predictions::{Predictions, check_two_classes, classes_by_position};

/// The classes, and for a single column of scores which of them it is for.
type Classes = (Labels, Option<usize>);

fn by_columns(found: Labels, listed: Option<&Labels>, scores: &Grid<'_>) -> Result<Classes> {
    Ok((classes_by_position(found, listed.cloned(), scores)?, Some(1)))
}

/// The sums, and with `weigh_classes` the weight of each class in `y_true`. `classify` is for
/// columns whose names do not say their classes.
fn sum(
    predictions: &Predictions<'_>,
    loss: Loss,
    weigh_classes: bool,
    listed: Option<&Labels>,
    classify: impl FnOnce(Labels, Option<&Labels>, &Grid<'_>) -> Result<Classes> + Send,
) -> Outcome<(LossSums, Vec<f64>)> {
    let scores = predictions.scores.grid()?;
    let one_hot = predictions.truth.width().filter(|_| loss.needs_probabilities());
    let hot_columns;
    let column = match one_hot {
        Some(_) => {
            let indicators = predictions.truth.indicators()?;
            hot_columns = predictions.run(|_, _| scan::one_hot_classes(&indicators))?;
            Column::new("y_true", [Chunk::numbers(Numbers::packed(&hot_columns, Dtype::U32))])
        }
        None => predictions.truth.column()?,
    };
    let tolerance = loss.needs_probabilities().then_some(scores.dtype()?.epsilon().sqrt());
    let named = predictions.named_classes(listed)?;
    let (sums, class_weights) = predictions.run(|weights, threads| {
        let (found, class_weights) = if weigh_classes {
            let totals = scan::count_totals(
                &Batch { truth: &column, predicted: &column, weights, keys: &[] },
                threads,
            )?;
            (totals.labels, totals.tables.support().to_reals().into_owned())
        } else if named.is_some() {
            Default::default()
        } else {
            (scan::find_labels(&column, Missing::Raise, threads)?, Vec::new())
        };
        let (classes, positive) = match named {
            Some(named) => (named, None),
            None => classify(one_hot.map_or(Ok(found), Labels::numbered)?, listed, &scores)?,
        };
        let job = LossJob {
            truth: Truth { column: &column, classes: &classes },
            positive,
            scores: &scores,
            weights,
            loss,
            tolerance,
        };
        Ok((scan::sum_losses(&job, threads)?, class_weights))
    })?;
    let uneven = |row| {
        Warning::Other(format!(
            "{} does not add up to one at row {row}, so it may not hold probabilities.",
            scores.name()
        ))
    };
    warn(predictions.py, sums.uneven_row.map(uneven))?;
    Ok((sums, class_weights))
}

fn mean_or_sum(py: Python<'_>, sums: LossSums, normalize: bool) -> Outcome<f64> {
    if normalize {
        or_warn(py, Ratio::new(sums.loss, sums.weight).value(), f64::NAN, WEIGHTLESS)
    } else {
        Ok(sums.loss)
    }
}

/// The share of the baseline's loss that the predictions avoid.
fn d2(predictions: &Predictions<'_>, sums: LossSums, baseline: f64) -> Outcome<f64> {
    let remaining = Ratio::new(sums.loss, baseline * sums.weight)
        .value()
        .filter(|_| predictions.truth.rows() > 1);
    or_warn(
        predictions.py,
        remaining.map(|share| 1.0 - share),
        f64::NAN,
        "D² is undefined without rows of different classes.",
    )
}

#[pyfunction]
pub fn log_loss(
    y_true: Given,
    y_proba: Given,
    sample_weight: Option<Given>,
    labels: Option<Given>,
    normalize: Given,
    as_d2: bool,
) -> Outcome<f64> {
    let (normalize, listed) = (flag("normalize", normalize)?, options::labels("labels", labels)?);
    let predictions = Predictions::new(y_true, ("y_proba", y_proba), sample_weight)?;
    if as_d2 && predictions.truth.rows() == 1 {
        return d2(&predictions, LossSums::default(), 0.0);
    }
    // The epsilon of a 16-bit float is larger than everyday probabilities of many classes.
    let loss = Loss::Log {
        margin: predictions.scores.grid()?.dtype()?.epsilon().min(f32::EPSILON.into()),
    };
    let (sums, class_weights) = sum(&predictions, loss, as_d2, listed.as_ref(), by_columns)?;
    if as_d2 {
        d2(&predictions, sums, metrics::baseline_log_loss(&class_weights))
    } else {
        mean_or_sum(y_true.py(), sums, normalize)
    }
}

#[pyfunction]
pub fn brier(
    y_true: Given,
    y_proba: Given,
    sample_weight: Option<Given>,
    pos_label: Given,
    labels: Option<Given>,
    scale_by_half: Given,
    as_d2: bool,
) -> Outcome<f64> {
    let (pos_label, listed) =
        (options::label("pos_label", pos_label)?, options::labels("labels", labels)?);
    let halve =
        match scale_by_half.extract() {
            Ok("auto") => None,
            _ => Some(scale_by_half.extract().map_err(|_| {
                bad_option("scale_by_half", scale_by_half, "True, False or \"auto\"")
            })?),
        };
    let predictions = Predictions::new(y_true, ("y_proba", y_proba), sample_weight)?;
    if as_d2 && predictions.truth.rows() == 1 {
        return d2(&predictions, LossSums::default(), 0.0);
    }
    let (sums, class_weights) =
        sum(&predictions, Loss::Brier, as_d2, listed.as_ref(), |found, listed, scores| {
            if scores.width() > 1 || (listed.is_some() && pos_label == Label::Null) {
                return by_columns(found, listed, scores);
            }
            let found = listed.map_or(found, Labels::sorted);
            check_two_classes(&found, scores.name())?;
            let positive = match named_or_default(&found, &pos_label) {
                Err(_)
                    if pos_label == Label::Null && !matches!(found.values[0], Label::Text(_)) =>
                {
                    Some(found.len() - 1)
                }
                other => other?,
            };
            Ok((found, positive))
        })?;
    if as_d2 {
        return d2(&predictions, sums, metrics::baseline_brier(&class_weights));
    }
    let halve = halve.unwrap_or(predictions.scores.width().is_none_or(|width| width == 2));
    Ok(mean_or_sum(y_true.py(), sums, true)? * if halve { 0.5 } else { 1.0 })
}

#[pyfunction]
pub fn hinge(
    y_true: Given,
    pred_decision: Given,
    labels: Option<Given>,
    sample_weight: Option<Given>,
) -> Outcome<f64> {
    let listed = options::labels("labels", labels)?;
    let predictions = Predictions::new(y_true, ("pred_decision", pred_decision), sample_weight)?;
    let (sums, _) =
        sum(&predictions, Loss::Hinge, false, listed.as_ref(), |found, listed, scores| {
            match named_or_default(&found, &Label::Null) {
                Ok(positive) if scores.width() == 1 && listed.is_none() => Ok((found, positive)),
                _ => by_columns(found, listed, scores),
            }
        })?;
    mean_or_sum(y_true.py(), sums, true)
}

#[pyfunction]
pub fn top_k(
    y_true: Given,
    y_score: Given,
    k: Given,
    normalize: Given,
    sample_weight: Option<Given>,
    labels: Option<Given>,
) -> Outcome<f64> {
    let k = k
        .extract()
        .ok()
        .filter(|&k: &usize| k > 0)
        .ok_or_else(|| bad_option("k", k, "a whole number from 1 up"))?;
    let (normalize, listed) = (flag("normalize", normalize)?, options::labels("labels", labels)?);
    let predictions = Predictions::new(y_true, ("y_score", y_score), sample_weight)?;
    let hits = |threshold| {
        sum(&predictions, Loss::TopK { k, threshold }, false, listed.as_ref(), by_columns)
    };
    let (mut sums, _) = hits(0.5)?;
    // A single column that holds no probabilities is a decision function.
    if sums.outside_unit && predictions.scores.width().is_none() {
        sums = hits(0.0)?.0;
    }
    let classes = predictions.scores.width().unwrap_or(2);
    if k >= classes {
        warn(
            y_true.py(),
            [Warning::Undefined(format!(
                "The top {k} of {classes} classes always hold the true one. Pass a smaller k."
            ))],
        )?;
    }
    mean_or_sum(y_true.py(), sums, normalize)
}
