//! Paired tests of counted cells, and the metric on redrawn counts.

use fourfold_core::counts::{Amounts, Resolution, ScoreCounts};
use fourfold_core::metrics::Metric;
use fourfold_core::metrics::variation::{Change, OfPlaces, Test, Tested, Units};
use fourfold_core::scan::Rows;
use fourfold_core::state::Stored;
use numpy::ndarray::Dimension;
use numpy::{PyReadonlyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::saved::Document;
use crate::error::Outcome;
use crate::options::Given;
use crate::output::{self, Object, object};
use crate::predictions::Predictions;
use crate::running::run_sized;

fn contiguous<'a, T: numpy::Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> Outcome<&'a [T]> {
    Ok(array.as_slice().map_err(PyErr::from)?)
}

/// A metric's name, how many labels there are, and the places of the positive and the listed ones.
type Asked = (String, usize, u32, Option<Vec<u32>>);

fn of_places((name, classes, positive, listed): Asked) -> Outcome<OfPlaces> {
    Ok(OfPlaces { metric: Metric::named(&name)?, classes, positive, listed })
}

/// The places of a true label, the baseline's and the model's. Then weights, squares and buckets.
#[derive(FromPyObject)]
pub struct Cells<'py>(
    PyReadonlyArray2<'py, u32>,
    PyReadonlyArray1<'py, f64>,
    Option<PyReadonlyArray1<'py, f64>>,
    Option<PyReadonlyArray1<'py, u32>>,
);

impl Cells<'_> {
    fn parts(&self) -> Outcome<(&[[u32; 3]], Units<'_>)> {
        let cells = contiguous(&self.0)?.as_chunks().0;
        let units = Units {
            len: cells.len(),
            weights: Some(contiguous(&self.1)?),
            squares: self.2.as_ref().map(contiguous).transpose()?,
            buckets: self.3.as_ref().map(contiguous).transpose()?,
        };
        Ok((cells, units))
    }
}

/// Each cell's influence on the metric of one model, where 0 is the baseline, or why there is none.
#[pyfunction]
pub fn label_influences<'py>(
    asked: Asked,
    cells: Cells<'py>,
    model: usize,
) -> Outcome<Object<'py>> {
    let (py, asked, (cells, units)) = (cells.0.py(), of_places(asked)?, cells.parts()?);
    match run_sized(py, cells.len(), false, |_| asked.influences(cells, model, units))? {
        Ok(influences) => Ok(output::array(py, influences.of_cells)),
        Err(reason) => object(py, format!("{reason:?}")),
    }
}

/// A test for the cells between each two `edges`, as [`changes`] gives them.
#[pyfunction]
pub fn label_changes<'py>(
    asked: Asked,
    cells: Cells<'py>,
    edges: Vec<usize>,
) -> Outcome<Object<'py>> {
    let (py, asked, (cells, units)) = (cells.0.py(), of_places(asked)?, cells.parts()?);
    let found = run_sized(py, cells.len(), false, |threads| {
        threads.for_work(512 * cells.len()).map_in_batches(edges.len().saturating_sub(1), |at| {
            let span = edges[at]..edges[at + 1];
            asked.change(&cells[span.clone()], units.within(span))
        })
    })?;
    changes(py, &found)
}

/// For each test, a row of the two values and of the fields of its `Test`. Then each one's method,
/// or why there is none.
pub fn changes<'py>(py: Python<'py>, found: &[Tested]) -> Outcome<Object<'py>> {
    let described = found.iter().map(|own| match *own {
        Ok(Change { values: [a, b], test: Test::Signs { won, lost, rows } }) => {
            ([a, b, won, lost, rows], "McNemar".into())
        }
        Ok(Change {
            values: [a, b],
            test: Test::Student { centre, variance, freedom, method },
        }) => ([a, b, centre, variance, freedom], format!("{method:?}")),
        Err(reason) => ([f64::NAN; 5], format!("{reason:?}")),
    });
    let (numbers, words): (Vec<_>, Vec<String>) = described.unzip();
    let numbers = output::reshaped(output::array(py, numbers.into_flattened()), &[found.len(), 5])?;
    object(py, (numbers, words))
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
