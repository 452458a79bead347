//! The native side of the functions that return a value for each threshold.

use fourfold_core::column::Dtype;
use fourfold_core::counts::Scale;
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::{
    self, ClassMetric, Formula, Metric, Points, TableScorer, Thresholds, default_positive,
    named_or_default,
};
use fourfold_core::scan::Rows;
use pyo3::prelude::*;

use crate::error::{Outcome, warn};
use crate::options::{self, Given, flag};
use crate::output::{self, Object, object};
use crate::predictions::{Predictions, positive_of_scores};

/// `kind` is `"roc"`, `"pr"` or `"det"`. Thresholds keep the scores' dtype, unless one may be
/// infinite.
#[pyfunction]
pub fn curve<'py>(
    kind: &str,
    y_true: Given<'_, 'py>,
    y_score: Given<'_, 'py>,
    pos_label: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
    drop_intermediate: Given<'_, 'py>,
) -> Outcome<Object<'py>> {
    let (pos_label, thin) =
        (options::label("pos_label", pos_label)?, flag("drop_intermediate", drop_intermediate)?);
    let predictions = Predictions::new(y_true, ("y_score", y_score), sample_weight)?;
    let choose = |labels: &Labels| {
        if kind == "det" && labels.len() != 2 {
            refuse!(
                "A detection error curve is for two classes, but y_true has {}.",
                labels.describe_all()
            );
        }
        named_or_default(labels, &pos_label)
    };
    let (points, scale) = predictions.rank(choose, |ranking, _, threads| {
        let curve = match kind {
            "roc" => Thresholds::roc,
            "pr" => Thresholds::precision_recall,
            _ => Thresholds::detection_error,
        };
        Ok((curve(Thresholds::new(ranking, threads)?, thin)?, ranking.scale()))
    })?;
    let (py, Points { x, y, keys, flags_nothing, warnings }) = (y_true.py(), points);
    warn(py, warnings)?;
    let scores = if kind == "pr" {
        scores_as_given(&predictions, scale, keys)?
    } else {
        let mut floats = output::floats(scale, keys);
        flags_nothing.into_iter().for_each(|at| floats[at] = f64::INFINITY);
        output::array(py, floats)
    };
    object(py, (output::array(py, x), output::array(py, y), scores))
}

/// TN, FP, FN, TP and the threshold.
#[pyfunction]
pub fn threshold_tables<'py>(
    y_true: Given<'_, 'py>,
    y_score: Given<'_, 'py>,
    pos_label: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
) -> Outcome<Object<'py>> {
    let (py, pos_label) = (y_true.py(), options::label("pos_label", pos_label)?);
    let predictions = Predictions::new(y_true, ("y_score", y_score), sample_weight)?;
    let ((keys, tables), scale) = predictions.rank(
        |labels| named_or_default(labels, &pos_label),
        |ranking, _, threads| Ok((metrics::threshold_tables(ranking, threads)?, ranking.scale())),
    )?;
    let [tn, fp, fn_, tp] = tables.map(|counts| output::array(py, counts));
    object(py, (tn, fp, fn_, tp, scores_as_given(&predictions, scale, keys)?))
}

fn scores_as_given<'py>(
    predictions: &Predictions<'py>,
    scale: Scale,
    keys: Vec<u64>,
) -> Outcome<Object<'py>> {
    let scores = output::scores(predictions.py, scale, keys);
    let code = match predictions.scores.column()?.numeric_dtype()? {
        Dtype::I64 | Dtype::U64 | Dtype::F64 => return Ok(scores),
        Dtype::Bool => "?",
        Dtype::I8 => "i1",
        Dtype::I16 => "i2",
        Dtype::I32 => "i4",
        Dtype::U8 => "u1",
        Dtype::U16 => "u2",
        Dtype::U32 => "u4",
        Dtype::F16 => "f2",
        Dtype::BF16 | Dtype::F32 => "f4",
    };
    Ok(scores.call_method1("astype", (code,))?)
}

/// For `metric_at_thresholds`: the labels and where the positive one is; each threshold, with its
/// table; and the value of `metric` there, which is NaN where it is undefined. A `beta`
/// replaces that of an F-score.
#[pyfunction]
pub fn sweep_metric<'py>(
    y_true: Given<'_, 'py>,
    y_score: Given<'_, 'py>,
    pos_label: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
    metric: Option<&str>,
    beta: Option<Given<'_, 'py>>,
) -> Outcome<Object<'py>> {
    let (py, pos_label) = (y_true.py(), options::label("pos_label", pos_label)?);
    let mut metric = metric.map(Metric::named).transpose()?;
    if let (Some(metric), Some(beta)) = (&mut metric, beta)
        && let Formula::PerClass(ClassMetric::FBeta(own), _) = &mut metric.formula
    {
        *own = options::beta(beta)?;
    }
    let scorer = metric.map(|metric| TableScorer::new(metric, f64::NAN)).transpose()?;
    let predictions = Predictions::new(y_true, ("y_score", y_score), sample_weight)?;
    let choose = |labels: &Labels| match (labels.len(), &pos_label) {
        (3.., _) => {
            refuse!("A threshold separates two classes, but y_true has {}.", labels.describe_all())
        }
        _ if default_positive(labels).is_ok() => named_or_default(labels, &Label::Null),
        (2, Label::Null) => Ok(Some(1)),
        _ => named_or_default(labels, &pos_label),
    };
    let ((keys, tables), values, scale, labels) =
        predictions.rank(choose, |ranking, labels, threads| {
            let values = scorer.map(|scorer| scorer.column(ranking, threads)).transpose()?;
            Ok((
                metrics::threshold_tables(ranking, threads)?,
                values,
                ranking.scale(),
                labels.clone(),
            ))
        })?;
    let scores = scores_as_given(&predictions, scale, keys)?;
    let counts = tables.map(|counts| output::array(py, counts));
    object(
        py,
        (
            output::labels(py, &labels)?,
            choose(&labels)?,
            scores,
            counts,
            values.map(|values| output::array::<f64>(py, values)),
        ),
    )
}

/// Each row's class (0 for negative, 1 for positive, 2 if dropped), score and weight, as plain
/// arrays. Without `pos_label`, the second of two labels is the positive one. Dask collections
/// are refused, since their rows could come in another order in each call.
#[pyfunction]
#[pyo3(signature = (y_true, y_score, sample_weight, name="y_score", pos_label=None, missing=None))]
pub fn scored_rows<'py>(
    y_true: Given<'_, 'py>,
    y_score: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
    name: &str,
    pos_label: Option<(Object<'py>,)>,
    missing: Option<Given<'_, 'py>>,
) -> Outcome<Object<'py>> {
    let (py, mut predictions) =
        (y_true.py(), Predictions::local(y_true, (name.to_owned(), y_score), sample_weight)?);
    predictions.missing = missing.map(options::missing).transpose()?.unwrap_or_default();
    let pos_label = pos_label.map(|given| options::label("pos_label", &given.0)).transpose()?;
    let choose = |labels: &Labels| match &pos_label {
        Some(pos_label) => positive_of_scores(labels, pos_label, name),
        None => Ok(Some(1)),
    };
    let rows = predictions.scored(choose, Rows::read)?;
    let weights = rows.weights.map(|weights| output::amounts(py, weights));
    object(
        py,
        (
            output::array(py, rows.classes),
            scores_as_given(&predictions, rows.scale, rows.keys)?,
            weights,
        ),
    )
}
