//! What a paired test needs of each model: its influences, or its metric on redrawn counts.

use fourfold_core::counts::{Amounts, Precision, Resolution, ScoreCounts};
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::variation::Effects;
use fourfold_core::metrics::{Metric, Question, ZeroDivision};
use fourfold_core::runtime::Threads;
use fourfold_core::scan::{self, Rows};
use fourfold_core::state::Stored;
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use super::saved::Document;
use crate::error::Outcome;
use crate::input::Input;
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::predictions::{Predictions, positive_of_scores};
use crate::running::run_sized;
use crate::targets::Targets;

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

/// Whether each row is a positive, and for each model its metric and each row's influence.
#[pyfunction]
pub fn score_influences<'py>(
    name: &str,
    y_true: Given<'_, 'py>,
    models: [Object<'py>; 2],
    sample_weight: Option<Given<'_, 'py>>,
    pos_label: Given<'_, 'py>,
) -> Outcome<Object<'py>> {
    let (py, metric, positive) =
        (y_true.py(), Metric::named(name)?, options::label("pos_label", pos_label)?);
    let mut all = Vec::new();
    for (argument, scores) in ["a", "b"].into_iter().zip(&models) {
        let choose = |labels: &Labels| positive_of_scores(labels, &positive, argument);
        all.push(Predictions::local(y_true, (argument, scores), sample_weight)?.scored(
            choose,
            |scored, threads| {
                let precision = Precision::of(scored.scores.numeric_dtype()?);
                Ok((Rows::read(scored, threads)?, Resolution { precision, digits: None }))
            },
        )?);
    }
    let found = run_sized(py, all[0].0.keys.len(), false, |threads| {
        let each = Threads::new(threads.count() / 2);
        threads.map(all.iter(), |(rows, resolution)| rows.influences(metric, *resolution, each))
    })?;
    let found: Vec<_> =
        found.into_iter().map(|(value, all)| (value, output::array(py, all))).collect();
    object(py, (output::array(py, all.swap_remove(0).0.classes), found))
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

/// For comparing two models: all the labels; each `[true, a's, b's]` that occurs, as positions
/// among those or -1 for no answer; its bucket; its weight; and the rows counted and dropped.
#[pyfunction]
pub fn count_together<'py>(
    columns: [Object<'py>; 3],
    missing: Given<'_, 'py>,
    rules: (Option<Object<'py>>, Option<Object<'py>>, Object<'py>),
    sample_weight: Option<Given<'_, 'py>>,
    buckets: Option<Given<'_, 'py>>,
) -> Outcome<Object<'py>> {
    let ([y_true, a, b], (classes, ignore, unknown), py) = (&columns, rules, missing.py());
    let (rules, _) = options::rules(classes.as_ref(), ignore.as_ref(), &unknown, missing)?;
    let mut targets = Targets::named(["y_true", "a"], y_true, a, sample_weight)?;
    targets.keys = vec![Input::labels("b", b)?];
    targets.keys.extend(buckets.map(|own| Input::labels("cluster", own)).transpose()?);
    let joint = targets.single_label(|batch, threads| scan::count_joint(batch, &rules, threads))?;
    let cells = output::array(py, joint.cells.as_flattened().iter().map(|&at| at as i32).collect());
    let (labels, cells) =
        (output::labels(py, &joint.labels)?, output::reshaped(cells, &[joint.cells.len(), 3])?);
    let (buckets, amounts) = (output::array(py, joint.buckets), output::amounts(py, joint.amounts));
    object(py, (labels, cells, buckets, amounts, joint.rows, joint.dropped))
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
