//! The native side of the functions that return a value for each threshold.

use fourfold_core::column::Dtype;
use fourfold_core::counts::{Cells, Scale};
use fourfold_core::labels::{Label, Labels};
use fourfold_core::memory;
use fourfold_core::metrics::{Metric, Points, TableScorer, Thresholds, default_positive};
use fourfold_core::scan::Rows;
use pyo3::prelude::*;

use crate::error::{Outcome, warn};
use crate::options::{self, Given, flag};
use crate::output::{self, Object, object};
use crate::predictions::{Predictions, check_two_classes, named_or_default};

/// `kind` is `"roc"`, `"pr"`, `"det"` or `"tables"`.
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
    let thresholds = predictions.rank(choose, |ranking, _, _| Thresholds::new(ranking))?;
    points(y_true.py(), kind, thresholds, thin, predictions.scores.column()?.numeric_dtype()?)
}

/// A curve's arrays. Thresholds keep the scores' dtype, unless one may be infinite.
fn points<'py>(
    py: Python<'py>,
    kind: &str,
    thresholds: Thresholds,
    thin: bool,
    dtype: Dtype,
) -> Outcome<Object<'py>> {
    let scale = thresholds.scale;
    let (Points { x, y, keys, warnings }, flags_nothing) = match kind {
        "roc" => (thresholds.roc(thin), Some(0)),
        "pr" => (thresholds.precision_recall(thin), None),
        "det" => {
            let (points, ends_with_nothing) = thresholds.detection_error(thin)?;
            let last = points.keys.len() - 1;
            (points, ends_with_nothing.then_some(last))
        }
        _ => {
            let [tn, fn_] = [|cells: Cells| cells.tn, |cells: Cells| cells.fn_].map(|corner| {
                memory::collect(thresholds.cells().map(corner), "so many thresholds")
            });
            let [tn, fp, fn_, tp] =
                [tn?, thresholds.fp, fn_?, thresholds.tp].map(|counts| output::array(py, counts));
            return object(py, (tn, fp, fn_, tp, scores_as(py, scale, thresholds.keys, dtype)?));
        }
    };
    warn(py, warnings)?;
    let scores = if kind == "pr" {
        scores_as(py, scale, keys, dtype)?
    } else {
        let mut floats: Vec<f64> = keys.into_iter().map(|key| scale.float(key)).collect();
        flags_nothing.into_iter().for_each(|at| floats[at] = f64::INFINITY);
        output::array(py, floats)
    };
    object(py, (output::array(py, x), output::array(py, y), scores))
}

fn scores_as(py: Python<'_>, scale: Scale, keys: Vec<u64>, dtype: Dtype) -> Outcome<Object<'_>> {
    let scores = output::scores(py, scale, keys);
    let code = match dtype {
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
/// true and false positives; and the value of `metric` there, which is NaN where it is undefined.
#[pyfunction]
pub fn threshold_tables<'py>(
    y_true: Given<'_, 'py>,
    y_score: Given<'_, 'py>,
    pos_label: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
    metric: Option<&str>,
) -> Outcome<Object<'py>> {
    let (py, pos_label) = (y_true.py(), options::label("pos_label", pos_label)?);
    let mut scorer =
        metric.map(|name| TableScorer::new(Metric::named(name)?, f64::NAN)).transpose()?;
    let predictions = Predictions::new(y_true, ("y_score", y_score), sample_weight)?;
    let choose = |labels: &Labels| match (labels.len(), &pos_label) {
        (3.., _) => {
            refuse!("A threshold separates two classes, but y_true has {}.", labels.describe_all())
        }
        _ if default_positive(labels).is_ok() => named_or_default(labels, &Label::Null),
        (2, Label::Null) => Ok(Some(1)),
        _ => named_or_default(labels, &pos_label),
    };
    let (thresholds, values, labels) = predictions.rank(choose, |ranking, labels, _| {
        let thresholds = Thresholds::new(ranking)?;
        let sweep = |scorer: &mut TableScorer| {
            memory::collect(
                thresholds.cells().map(|cells| scorer.score(cells)),
                "so many thresholds",
            )
        };
        let values = scorer.as_mut().map(sweep).transpose()?;
        Ok((thresholds, values, labels.clone()))
    })?;
    let scores = scores_as(
        py,
        thresholds.scale,
        thresholds.keys,
        predictions.scores.column()?.numeric_dtype()?,
    )?;
    let counts = (output::array(py, thresholds.tp), output::array(py, thresholds.fp));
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
/// arrays. Without `pos_label`, the second of two labels is the positive one.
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
        (y_true.py(), Predictions::new(y_true, (name.to_owned(), y_score), sample_weight)?);
    predictions.missing = missing.map(options::missing).transpose()?.unwrap_or_default();
    let pos_label = pos_label.map(|given| options::label("pos_label", &given.0)).transpose()?;
    let choose = |labels: &Labels| match &pos_label {
        Some(pos_label) => {
            check_two_classes(labels, name).and_then(|()| named_or_default(labels, pos_label))
        }
        None => Ok(Some(1)),
    };
    let rows = predictions.scored(choose, Rows::read)?;
    let weights = rows.weights.map(|weights| output::amounts(py, weights));
    object(
        py,
        (output::array(py, rows.classes), output::scores(py, rows.scale, rows.keys), weights),
    )
}
