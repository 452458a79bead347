//! The native side of `ClassScores`.

use fourfold_core::Result;
use fourfold_core::column::check_same_rows;
use fourfold_core::counts::{ClassCounts, Snapshot};
use fourfold_core::runtime::Threads;
use fourfold_core::scan::{self, ClassBatch};
use fourfold_core::state::{ClassScores, State};
use pyo3::prelude::*;

use super::shared::{derive, include, read};
use super::{ConfusionCounts, CurveCounts};
use crate::error::Outcome;
use crate::input::Input;
use crate::options::{self, Given};
use crate::output::{self, Object};
use crate::running::run_sized;

native_state!(ClassScoreCounts, ClassScores);
native_answers!(ClassScoreCounts);

/// `sample_weight`, and the names and the data of the key columns.
type Beside<'py> = (Option<Object<'py>>, Vec<String>, Vec<Object<'py>>);

impl ClassScoreCounts {
    /// `inputs` start with the truth.
    fn include<'a, 'py: 'a>(
        &self,
        py: Python<'py>,
        inputs: impl Iterator<Item = &'a Input<'py>> + Clone,
        (weights, names, keys): &Beside<'py>,
        count: impl FnOnce(&ClassBatch<'_>, Threads) -> Result<Snapshot<ClassCounts>> + Send,
    ) -> Outcome<()> {
        let (weights, keys) = (Input::weights(weights.as_ref())?, Input::keys(names, keys)?);
        if let Some(truth) = inputs.clone().next().filter(|truth| truth.rows() == 0) {
            let check =
                |own: &Input<'_>| check_same_rows((&truth.name, 0), (&own.name, own.rows()));
            inputs.filter(|own| own.name != "classes").try_for_each(check)?;
            return Ok(weights.iter().chain(&keys).try_for_each(check)?);
        }
        let needs_gil =
            inputs.clone().any(Input::holds_objects) || keys.iter().any(Input::holds_objects);
        let (weights, keys) =
            (weights.as_ref().map(Input::column).transpose()?, Input::columns(&keys)?);
        let batch = ClassBatch { job: self.0.kind.job(), weights: weights.as_ref(), keys: &keys };
        let size = inputs.map(Input::size).sum();
        include(
            py,
            &self.0,
            names,
            run_sized(py, size, needs_gil, |threads| count(&batch, threads))?,
        )
    }
}

fn score_parts<'py>(parts: &[Object<'py>]) -> Outcome<Vec<Input<'py>>> {
    parts.iter().map(|part| Input::numbers("scores", part)).collect()
}

#[pymethods]
impl ClassScoreCounts {
    /// `top` has the options for counting the top classes.
    #[new]
    fn new(
        top: &ConfusionCounts,
        logits: Given,
        curves: Given,
        score_digits: Option<Given>,
        most_scores: usize,
    ) -> Outcome<Self> {
        let (logits, curves) = (options::flag("logits", logits)?, options::flag("curves", curves)?);
        let (top, digits) = ((*top.0.kind).clone(), options::digits(score_digits)?);
        Ok(Self(State::new(ClassScores { top, logits, curves, digits, most_scores })))
    }

    /// The `parts` of the scores lie one under another, and `columns` has each column's class.
    fn update<'py>(
        &self,
        y_true: Given<'_, 'py>,
        parts: Vec<Object<'py>>,
        columns: Given<'_, 'py>,
        beside: Beside<'py>,
    ) -> Outcome<()> {
        let (py, labels) =
            (y_true.py(), [Input::labels("y_true", y_true)?, Input::labels("classes", columns)?]);
        let (parts, [truth, columns]) =
            (score_parts(&parts)?, [labels[0].column()?, labels[1].column()?]);
        let grids = parts.iter().map(Input::grid).collect::<Outcome<Vec<_>>>()?;
        self.include(py, labels.iter().chain(&parts), &beside, |batch, threads| {
            scan::count_class_scores(&truth, &grids, &columns, batch, threads)
        })
    }

    /// As [`Self::update`], with indicators for `y_true`.
    fn update_multilabel<'py>(
        &self,
        y_true: Given<'_, 'py>,
        parts: Vec<Object<'py>>,
        columns: Given<'_, 'py>,
        beside: Beside<'py>,
    ) -> Outcome<()> {
        let (truth, parts) = (Input::numbers("y_true", y_true)?, score_parts(&parts)?);
        let (indicators, labels) =
            (truth.indicators()?, options::labels("classes", Some(columns))?.unwrap_or_default());
        let grids = parts.iter().map(Input::grid).collect::<Outcome<Vec<_>>>()?;
        self.include(y_true.py(), [&truth].into_iter().chain(&parts), &beside, |batch, threads| {
            scan::count_tag_scores(&indicators, &grids, &labels, batch, threads)
        })
    }

    /// `places` has a column of labels for each place in the lists, which are the argument `name`.
    fn update_ranked<'py>(
        &self,
        y_true: Given<'_, 'py>,
        name: &str,
        places: Vec<Object<'py>>,
        beside: Beside<'py>,
    ) -> Outcome<()> {
        let places = places
            .iter()
            .map(|place| Input::new(name.to_owned().into(), place, false))
            .collect::<Outcome<Vec<_>>>()?;
        let (truth, columns) = (Input::labels("y_true", y_true)?, Input::columns(&places)?);
        let column = truth.column()?;
        self.include(y_true.py(), [&truth].into_iter().chain(&places), &beside, |batch, threads| {
            scan::count_ranked(&column, &columns, batch, threads)
        })
    }

    /// The number of classes that have scores, and the most that a row ranks.
    fn shape(&self, py: Python<'_>) -> Outcome<(usize, usize)> {
        read(py, &self.0, |view, _| Ok((view.counts().sums.labels.len(), view.counts().depth)))
    }

    fn top(&self, py: Python<'_>, target: &ConfusionCounts) -> Outcome<()> {
        derive(py, &self.0, &target.0, |view| Ok(view.top()))
    }

    fn at(&self, threshold: Given, is_exact: bool, target: &ConfusionCounts) -> Outcome<()> {
        let (py, threshold) = (threshold.py(), options::threshold(threshold, is_exact)?);
        derive(py, &self.0, &target.0, |view| view.at(threshold))
    }

    /// Without a class, the curve is that of the top class's being right.
    fn curve(&self, py: Python<'_>, label: Option<Given>, target: &CurveCounts) -> Outcome<()> {
        let label = label.map(|given| options::label("label", given)).transpose()?;
        derive(py, &self.0, &target.0, |view| view.curve(label.as_ref()))
    }

    fn of_each_class<'py>(&self, name: &str, labels: Given<'_, 'py>) -> Outcome<Object<'py>> {
        let (py, classes) =
            (labels.py(), options::labels("labels", Some(labels))?.unwrap_or_default());
        let figures =
            read(py, &self.0, |view, threads| view.of_each_class(name, &classes, threads))?;
        Ok(output::array(py, figures))
    }

    /// As `CurveCounts.calibration`.
    fn calibration(&self, py: Python<'_>) -> Outcome<Vec<[f64; 3]>> {
        let bins = read(py, &self.0, |view, _| view.bins())?;
        Ok(bins.iter().map(|bin| [bin.weight, bin.positives, bin.expected]).collect())
    }
}
