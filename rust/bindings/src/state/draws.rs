//! The metrics of redrawn counts, for intervals and comparisons.

use fourfold_core::counts::{Amounts, ScoreCounts};
use fourfold_core::labels::Label;
use fourfold_core::metrics::{Average, Formula, Metric, Question, ZeroDivision, answer_draws};
use fourfold_core::scan::{self, Rows};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::saved::score_keys;
use crate::error::Outcome;
use crate::input::Input;
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::predictions::Predictions;
use crate::targets::Targets;

/// What the metric is taken over, its range, whether more is better, and whether it is binomial.
#[pyfunction]
pub fn metric_facts(name: &str) -> Outcome<(&'static str, [f64; 2], bool, bool)> {
    let metric = Metric::named(name)?;
    let scope = match metric.formula {
        _ if metric.needs_positive_class() => "one class",
        Formula::Scores(_) => "scores",
        Formula::PerClass(_, Average::Macro) => "macro",
        Formula::PerClass(_, Average::Weighted) => "weighted",
        _ => "all classes",
    };
    Ok((scope, metric.range, metric.higher_is_better, metric.is_proportion))
}

fn contiguous<'a, T: numpy::Element>(array: &'a PyReadonlyArray2<'_, T>) -> Outcome<&'a [T]> {
    Ok(array.as_slice().map_err(PyErr::from)?)
}

/// `cells` has the numbers of a true and a predicted label in each row, and `draws` a row of
/// amounts for them. Returns a row of the named metrics for each.
#[pyfunction]
pub fn label_draws<'py>(
    py: Python<'py>,
    names: Vec<String>,
    positive: i64,
    cells: PyReadonlyArray2<'py, u32>,
    draws: PyReadonlyArray2<'py, f64>,
) -> Outcome<Object<'py>> {
    let question = |name: &String| {
        let metric = Metric::named(name)?;
        // One class's undefined ratio has no value, while in an average it counts as zero.
        let stand_in = if metric.needs_positive_class() { f64::NAN } else { 0.0 };
        let zero_division = ZeroDivision::Value(stand_in);
        Ok(Question { metric, positive: Label::Int(positive), zero_division })
    };
    let questions = names.iter().map(question).collect::<Outcome<Vec<_>>>()?;
    let answers = answer_draws(&questions, contiguous(&cells)?.as_chunks().0, contiguous(&draws)?)?;
    output::reshaped(output::array(py, answers), &[draws.shape()[0], names.len()])
}

/// `scores` fall, and each row of `draws` has their positives and negatives in turn.
#[pyfunction]
pub fn score_draws<'py>(
    name: &str,
    scores: Given<'_, 'py>,
    draws: PyReadonlyArray2<'py, f64>,
) -> Outcome<Object<'py>> {
    let (scale, keys) = score_keys(scores)?;
    let counts = ScoreCounts { scale, keys, amounts: Amounts::default() };
    Ok(output::array(
        scores.py(),
        Metric::named(name)?.of_score_draws(counts, contiguous(&draws)?)?,
    ))
}

/// For comparing two models: all the labels; each `[true, a's, b's]` that occurs, as positions
/// among those; its rows; and the rows that were dropped.
#[pyfunction]
pub fn count_together<'py>(
    y_true: Given<'_, 'py>,
    a: Given<'_, 'py>,
    b: Given<'_, 'py>,
    missing: Given<'_, 'py>,
) -> Outcome<Object<'py>> {
    let (py, missing) = (y_true.py(), options::missing(missing)?);
    let mut targets = Targets::named(["y_true", "a"], y_true, a, None)?;
    targets.keys = vec![Input::labels("b", b)?];
    let joint =
        targets.single_label(|batch, threads| scan::count_joint(batch, missing, threads))?;
    let cells = output::reshaped(
        output::array(py, joint.cells.as_flattened().to_vec()),
        &[joint.cells.len(), 3],
    )?;
    object(
        py,
        (output::labels(py, &joint.labels)?, cells, output::amounts(py, joint.rows), joint.dropped),
    )
}

/// For comparing two models' scores on rows of both classes: one model's distinct scores, falling;
/// their positives and negatives, in turn; and the place among those amounts of each row.
#[pyfunction]
pub fn score_cells<'py>(
    is_positive: Given<'_, 'py>,
    scores: Given<'_, 'py>,
) -> Outcome<Object<'py>> {
    let (py, predictions) = (scores.py(), Predictions::new(is_positive, ("scores", scores), None)?);
    let (counts, cells) = predictions
        .scored(|_| Ok(Some(1)), |scored, threads| Rows::read(scored, threads)?.locate(threads))?;
    let scores = output::scores(py, counts.scale, counts.keys);
    object(py, (scores, output::amounts(py, counts.amounts), output::array(py, cells)))
}
