//! The metrics of redrawn counts, for intervals and comparisons.

use fourfold_core::counts::{Amounts, Precision, Resolution, ScoreCounts};
use fourfold_core::labels::Label;
use fourfold_core::metrics::{Metric, Question, ZeroDivision, answer_draws};
use fourfold_core::scan::{self, Rows};
use fourfold_core::state::Stored;
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::saved::Document;
use crate::error::Outcome;
use crate::input::Input;
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::predictions::Predictions;
use crate::targets::Targets;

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
    labels: Option<Given>,
    cells: PyReadonlyArray2<'py, u32>,
    draws: PyReadonlyArray2<'py, f64>,
) -> Outcome<Object<'py>> {
    let (labels, zero_division) = (options::labels("labels", labels)?, ZeroDivision::Undefined);
    let question = |name: &String| {
        let (metric, positive) = (Metric::named(name)?, Label::Int(positive));
        Ok(Question { metric, positive, labels: labels.clone(), zero_division })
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
    precision: &str,
    draws: PyReadonlyArray2<'py, f64>,
) -> Outcome<Object<'py>> {
    let resolution = Resolution { precision: Precision::named(precision)?, digits: None };
    let (scale, keys) = Document(scores.clone()).scores()?;
    let counts = ScoreCounts { scale, keys, amounts: Amounts::default() };
    Ok(output::array(
        scores.py(),
        Metric::named(name)?.of_score_draws(counts, resolution, contiguous(&draws)?)?,
    ))
}

/// For comparing two models: all the labels; each `[true, a's, b's]` that occurs, as positions
/// among those or -1 for no answer; its rows; and the rows that were dropped.
#[pyfunction]
pub fn count_together<'py>(
    y_true: Given<'_, 'py>,
    a: Given<'_, 'py>,
    b: Given<'_, 'py>,
    missing: Given<'_, 'py>,
    classes: Option<Given>,
    ignore: Option<Given>,
    unknown: Given,
) -> Outcome<Object<'py>> {
    let (py, (rules, _)) = (y_true.py(), options::rules(classes, ignore, unknown, missing)?);
    let mut targets = Targets::named(["y_true", "a"], y_true, a, None)?;
    targets.keys = vec![Input::labels("b", b)?];
    let joint = targets.single_label(|batch, threads| scan::count_joint(batch, &rules, threads))?;
    let cells = output::reshaped(
        output::array(py, joint.cells.as_flattened().iter().map(|&at| at as i32).collect()),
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
