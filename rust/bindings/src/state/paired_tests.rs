//! What a paired test needs of each model: its influences, or its metric on redrawn counts.

use fourfold_core::counts::{Amounts, Resolution, ScoreCounts};
use fourfold_core::labels::Label;
use fourfold_core::metrics::variation::Effects;
use fourfold_core::metrics::{Metric, Question, ZeroDivision};
use fourfold_core::scan::Rows;
use fourfold_core::state::Stored;
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use super::saved::Document;
use crate::error::Outcome;
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::predictions::Predictions;

fn contiguous<'a, T: numpy::Element>(array: &'a PyReadonlyArray2<'_, T>) -> Outcome<&'a [T]> {
    Ok(array.as_slice().map_err(PyErr::from)?)
}

/// `cells` has the places of a true and a predicted label in each row. `amounts` has a row of their
/// weights, and one of their squared weights. Returns the metric, its bias, the most that one row
/// moves it and each cell's influence, or else why there are none.
#[pyfunction]
pub fn label_influences<'py>(
    name: &str,
    classes: usize,
    positive: i64,
    labels: Option<Given>,
    cells: PyReadonlyArray2<'py, u32>,
    amounts: PyReadonlyArray2<'py, f64>,
) -> Outcome<Object<'py>> {
    let (py, metric, labels) =
        (cells.py(), Metric::named(name)?, options::labels("labels", labels)?);
    let question = Question {
        metric,
        positive: Label::Int(positive),
        labels,
        zero_division: ZeroDivision::Undefined,
    };
    let (cells, amounts) = (contiguous(&cells)?.as_chunks().0, contiguous(&amounts)?);
    match Effects::of_cells(&question, classes, cells, amounts.split_at(cells.len()).into())? {
        Ok(effects) => {
            let influences =
                output::array(py, cells.iter().map(|&[t, p]| effects.of_row(t, p)).collect());
            object(
                py,
                (effects.value, effects.bias, effects.steps[0].max(effects.steps[1]), influences),
            )
        }
        Err(reason) => object(py, format!("{reason:?}")),
    }
}

/// `scores` fall, and each row of `draws` has their positives and negatives in turn.
#[pyfunction]
pub fn score_draws<'py>(
    name: &str,
    scores: Given<'_, 'py>,
    draws: PyReadonlyArray2<'py, f64>,
) -> Outcome<Object<'py>> {
    let (scale, keys) = Document(scores.clone()).scores()?;
    let counts = ScoreCounts { scale, keys, amounts: Amounts::default() };
    Ok(output::array(
        scores.py(),
        Metric::named(name)?.of_score_draws(counts, Resolution::default(), contiguous(&draws)?)?,
    ))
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
