//! The native side of `Paired`.

use std::borrow::Cow;

use fourfold_core::Result;
use fourfold_core::column::check_same_rows;
use fourfold_core::counts::{Amounts, Precision, Resolution, Snapshot};
use fourfold_core::metrics::Metric;
use fourfold_core::runtime::Threads;
use fourfold_core::scan::{self, Batch, Rows, Scored, Truth};
use fourfold_core::state::{self, Held, Paired, State, TestCells, TestRows};
use pyo3::prelude::*;

use super::shared::{derive, include, merging, read};
use super::{ConfusionCounts, CurveCounts};
use crate::error::Outcome;
use crate::input::Input;
use crate::options::Given;
use crate::output::{self, Object, object};
use crate::running::{run, run_sized};

native_state!(PairedCounts, Paired);

/// `sample_weight`, and the names and the data of the key columns.
type Beside<'py> = (Option<Object<'py>>, Vec<String>, Vec<Object<'py>>);

#[pymethods]
impl PairedCounts {
    /// From blanks with the options for either kind of prediction.
    #[new]
    fn new(of_labels: &ConfusionCounts, of_scores: &CurveCounts) -> Self {
        let (of_labels, of_scores) = ((*of_labels.0.kind).clone(), (*of_scores.0.kind).clone());
        Self(State::new(Paired { of_labels, of_scores }))
    }

    /// Each of two or more models is its name, that of its argument, and its predictions.
    fn update<'py>(
        &self,
        y_true: Given<'_, 'py>,
        models: Vec<(String, String, Object<'py>)>,
        are_scores: bool,
        beside: Beside<'py>,
    ) -> Outcome<()> {
        let (py, kind, (weights, names, keys)) = (y_true.py(), &self.0.kind, beside);
        let truth = Input::labels_to_reread("y_true", y_true)?;
        let inputs =
            models.iter().map(|(_, name, data)| Input::new(name.clone().into(), data, are_scores));
        let inputs = inputs.collect::<Outcome<Vec<_>>>()?;
        let (weights, keys) = (Input::weights(weights.as_ref())?, Input::keys(&names, &keys)?);
        let all = [&truth].into_iter().chain(&inputs).chain(&weights).chain(&keys);
        let (truth_column, columns) = (truth.column()?, Input::columns(&inputs)?);
        all.clone().try_for_each(|own| {
            check_same_rows((&truth.name, truth.rows()), (&own.name, own.rows()))
        })?;
        let [baseline, others @ ..] = &columns[..] else { return Ok(()) };
        if truth.rows() == 0 {
            return Ok(());
        }
        let (weight_column, keys) =
            (weights.as_ref().map(Input::column).transpose()?, Input::columns(&keys)?);
        let (truth, weights) = (&truth_column, weight_column.as_ref());
        let held = run(py, all, |threads| {
            if !are_scores {
                let batch = Batch { truth, predicted: baseline, weights, keys: &keys };
                return Ok(scan::count_joint(&batch, others, &kind.of_labels.rules, threads)?
                    .map(Held::Labels));
            }
            let missing = kind.of_scores.missing;
            let classes = scan::find_labels(truth, missing, threads)?;
            let [positive, ignored] = kind.of_scores.positive_and_ignored(&classes)?;
            let truth = Truth { column: truth, classes: &classes };
            let scored = Scored { truth, positive, ignored, scores: baseline, weights, missing };
            let mut rows = scan::keep_model_rows(&scored, others, &keys, threads)?;
            // Each model has its own, unless no row was counted.
            let counted = rows.profile.precision.take().into_iter().flat_map(|_| &columns);
            let precisions = counted.map(|own| own.numeric_dtype().map(Precision::of));
            let precisions = precisions.collect::<Result<_>>()?;
            Ok(rows.map(|rows| Held::Scores(rows, precisions)))
        })?;
        let models = models.into_iter().map(|model| model.0).collect();
        let part: Snapshot<_> = held.map(|held| state::PairedCounts { models, held });
        include(py, &self.0, &names, part)
    }

    /// Their names, and whether they have scores.
    fn models(&self, py: Python<'_>) -> Outcome<(Vec<String>, bool)> {
        let first = merging(py, &self.0, false, || self.0.first_part())?;
        Ok(first.map(|own| (own.models.clone(), own.are_scores())).unwrap_or_default())
    }

    /// Adds to `target` the counts of one model, where 0 is the baseline.
    fn confusion(&self, py: Python<'_>, model: usize, target: &ConfusionCounts) -> Outcome<()> {
        derive(py, &self.0, &target.0, |view| view.confusion(model))
    }

    fn curve(&self, py: Python<'_>, model: usize, target: &CurveCounts) -> Outcome<()> {
        let threads = run_sized(py, self.0.extent()?.rows as usize, false, Ok)?;
        derive(py, &self.0, &target.0, |view| view.curve(model, threads))
    }

    /// A model's cells, each its group and the places among `found_labels` of the true label, the
    /// baseline's and its own, or -1 for no answer. Then their weights, squares and buckets.
    fn cells<'py>(&self, py: Python<'py>, model: usize) -> Outcome<Object<'py>> {
        let TestCells { cells, weights, squares, buckets } =
            read(py, &self.0, |view, _| view.test_cells(model))?;
        let places = output::array(py, cells.as_flattened().iter().map(|&at| at as i32).collect());
        let (weights, squares) =
            (output::amounts(py, weights), squares.map(|own| output::amounts(py, own)));
        let buckets = buckets.map(|own| output::array(py, own));
        object(py, (output::reshaped(places, &[cells.len(), 4])?, weights, squares, buckets))
    }

    /// Whether each row is a positive, its weight and its bucket. Then for the baseline and for a
    /// model, the metric and each row's influence. A `top_negative` is the weight of one more row.
    fn influences<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        model: usize,
        top_negative: Option<f64>,
    ) -> Outcome<Object<'py>> {
        let metric = Metric::named(name)?;
        let (units, found) = read(py, &self.0, |view, threads| {
            let rows = view.test_rows(model)?;
            let each = Threads::new(threads.count() / 2);
            let found = threads.map(rows.models.iter(), |(own, precision)| {
                let own = top_negative.map_or(Cow::Borrowed(&**own), |weight| {
                    Cow::Owned(with_top_negative(own, weight))
                });
                own.influences(metric, Resolution { precision: *precision, digits: None }, each)
            })?;
            Ok((Units::of(rows), found))
        })?;
        let found: Vec<_> =
            found.into_iter().map(|(value, all)| (value, output::array(py, all))).collect();
        units.with(py, object(py, found)?)
    }

    /// As `influences`, with the two models' scores in place of those.
    fn scores<'py>(&self, py: Python<'py>, model: usize) -> Outcome<Object<'py>> {
        let (units, scores) = read(py, &self.0, |view, _| {
            let rows = view.test_rows(model)?;
            let scores = rows.models.each_ref().map(|(own, _)| (own.scale, own.keys.clone()));
            Ok((Units::of(rows), scores))
        })?;
        units.with(py, object(py, scores.map(|(scale, keys)| output::scores(py, scale, keys)))?)
    }
}

struct Units {
    classes: Vec<u8>,
    weights: Option<Amounts>,
    buckets: Option<Vec<u32>>,
}

impl Units {
    fn of(TestRows { models: [(rows, _), _], buckets }: TestRows<'_>) -> Self {
        Self { classes: rows.classes.clone(), weights: rows.weights.clone(), buckets }
    }

    fn with<'py>(self, py: Python<'py>, models: Object<'py>) -> Outcome<Object<'py>> {
        let weights = self.weights.map(|own| output::amounts(py, own));
        let buckets = self.buckets.map(|own| output::array(py, own));
        object(py, (output::array(py, self.classes), weights, buckets, models))
    }
}

fn with_top_negative(rows: &Rows, weight: f64) -> Rows {
    let mut rows = rows.clone();
    rows.keys.extend(rows.keys.iter().min().copied());
    rows.classes.push(Rows::NEGATIVE);
    rows.weights.iter_mut().for_each(|weights| weights.extend(&Amounts::Real(vec![weight])));
    rows
}
