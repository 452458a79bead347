//! The metrics of redrawn counts, for intervals and comparisons.

use fourfold_core::counts::{Amounts, ScoreCounts};
use fourfold_core::labels::Label;
use fourfold_core::metrics::{Average, Formula, Metric, Question, ZeroDivision};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use super::saved::score_keys;
use crate::error::Outcome;
use crate::input::Input;
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::targets::Targets;
use fourfold_core::scan;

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
/// amounts for them.
#[pyfunction]
pub fn label_draws<'py>(
    py: Python<'py>,
    name: &str,
    positive: i64,
    cells: PyReadonlyArray2<'py, u32>,
    draws: PyReadonlyArray2<'py, f64>,
) -> Outcome<Object<'py>> {
    let metric = Metric::named(name)?;
    // One class's undefined ratio has no value, while in an average it counts as zero.
    let zero_division =
        ZeroDivision::Value(if metric.needs_positive_class() { f64::NAN } else { 0.0 });
    let question = Question { metric, positive: Label::Int(positive), zero_division };
    Ok(output::array(
        py,
        question.for_draws(contiguous(&cells)?.as_chunks().0, contiguous(&draws)?)?,
    ))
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
