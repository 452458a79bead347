//! The native side of `Paired`.

use fourfold_core::Result;
use fourfold_core::column::check_same_rows;
use fourfold_core::counts::{Precision, Snapshot};
use fourfold_core::metrics::Metric;
use fourfold_core::scan::{self, Batch, Scored, Truth};
use fourfold_core::state::{self, Held, Paired, State, TestCells, TestRows};
use pyo3::prelude::*;

use super::paired_tests::changes;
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

    /// For scores: a copy whose rows are sorted.
    fn in_order(&self, py: Python<'_>) -> Outcome<Self> {
        let threads = run_sized(py, self.0.extent()?.rows as usize, false, Ok)?;
        let sorted = State::new(self.0.kind.clone());
        derive(py, &self.0, &sorted, |view| view.in_order(threads))?;
        Ok(Self(sorted))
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

    /// As `label_changes`, for scores.
    fn score_changes<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        model: usize,
        has_sampling_weights: bool,
        by_group: bool,
    ) -> Outcome<Object<'py>> {
        let metric = Metric::named(name)?;
        let found = read(py, &self.0, |view, threads| {
            view.score_changes(metric, model, has_sampling_weights, by_group, threads)
        })?;
        changes(py, &found)
    }

    /// Whether each row is a positive, its weight, its bucket, and the baseline's and a model's scores.
    fn scores<'py>(&self, py: Python<'py>, model: usize) -> Outcome<Object<'py>> {
        let ([baseline, own], buckets) = read(py, &self.0, |view, _| {
            let TestRows { models, buckets } = view.test_rows(model)?;
            Ok((models.map(|(rows, _)| rows.into_owned()), buckets))
        })?;
        let weights = own.weights.map(|weights| output::amounts(py, weights));
        let buckets = buckets.map(|buckets| output::array(py, buckets));
        let scores = [(baseline.scale, baseline.keys), (own.scale, own.keys)]
            .map(|(scale, keys)| output::scores(py, scale, keys));
        object(py, (output::array(py, own.classes), weights, buckets, scores))
    }
}
