//! True labels, predicted labels and weights, which are counted as single labels or as multilabel.

use fourfold_core::Result;
use fourfold_core::counts::{Pairs, Shapes, Totals};
use fourfold_core::labels::Labels;
use fourfold_core::runtime::Threads;
use fourfold_core::scan::{self, Batch, MultilabelBatch};
use pyo3::prelude::*;

use crate::error::Outcome;
use crate::input::{Input, retry_computed};
use crate::output::Object;
use crate::running::run;

pub struct Targets<'py> {
    py: Python<'py>,
    pub truth: Input<'py>,
    pub predicted: Input<'py>,
    weights: Option<Input<'py>>,
    pub keys: Vec<Input<'py>>,
}

pub struct Counted {
    pub totals: Totals,
    /// For multilabel data.
    pub shapes: Option<Shapes>,
}

impl<'py> Targets<'py> {
    #[inline]
    pub fn new(
        y_true: &Object<'py>,
        y_pred: &Object<'py>,
        weights: Option<&Object<'py>>,
    ) -> Outcome<Self> {
        Self::gathered(["y_true", "y_pred"], y_true, y_pred, weights)
    }

    /// As [`Self::named`], but Dask collections are computed. A function has no other rows that
    /// they would have to pair up with.
    #[inline]
    pub fn gathered(
        names: [&'static str; 2],
        y_true: &Object<'py>,
        y_pred: &Object<'py>,
        weights: Option<&Object<'py>>,
    ) -> Outcome<Self> {
        Self::named(names, y_true, y_pred, weights).or_else(|failure| {
            let arguments = [(names[0], y_true), (names[1], y_pred)];
            retry_computed(failure, arguments, weights, |y_true, y_pred, weights| {
                Self::named(names, y_true, y_pred, weights)
            })
        })
    }

    #[inline]
    pub fn named(
        names: [&'static str; 2],
        y_true: &Object<'py>,
        y_pred: &Object<'py>,
        weights: Option<&Object<'py>>,
    ) -> Outcome<Self> {
        let (truth, mut predicted) =
            (Input::labels(names[0], y_true)?, Input::labels(names[1], y_pred)?);
        if truth.width().is_some() != predicted.width().is_some() {
            let (flat, wide) =
                if truth.width().is_some() { (&predicted, &truth) } else { (&truth, &predicted) };
            flat.column()?;
            refuse!(
                "{} has one label for each row, but {} has {} columns. If those are scores or \
                 one-hot labels, pass their argmax; for multilabel data give both the same shape.",
                flat.name,
                wide.name,
                wide.width().unwrap_or(1)
            );
        }
        predicted.match_columns(&truth)?;
        Ok(Self {
            py: y_true.py(),
            truth,
            predicted,
            weights: Input::weights(weights)?,
            keys: Vec::new(),
        })
    }

    pub fn is_multilabel(&self) -> bool {
        self.truth.width().is_some()
    }

    fn inputs(&self) -> impl Iterator<Item = &Input<'py>> {
        [&self.truth, &self.predicted].into_iter().chain(&self.weights).chain(&self.keys)
    }

    #[inline]
    pub fn single_label<T: Send>(
        &self,
        count: impl FnOnce(&Batch<'_>, Threads) -> Result<T> + Send,
    ) -> Outcome<T> {
        if self.is_multilabel() {
            refuse!(
                "{} has several columns, and this metric is not defined for multilabel data. If \
                 they are one-hot labels, pass their argmax. multilabel_confusion_matrix takes \
                 them.",
                self.truth.name
            );
        }
        let (truth, predicted) = (self.truth.column()?, self.predicted.column()?);
        let weights = self.weights.as_ref().map(Input::column).transpose()?;
        let keys = Input::columns(&self.keys)?;
        let batch =
            Batch { truth: &truth, predicted: &predicted, weights: weights.as_ref(), keys: &keys };
        run(self.py, self.inputs(), |threads| count(&batch, threads))
    }

    pub fn multilabel<T: Send>(
        &self,
        count: impl FnOnce(&MultilabelBatch<'_>, Threads) -> Result<T> + Send,
    ) -> Outcome<T> {
        let (truth, predicted) = (self.truth.indicators()?, self.predicted.indicators()?);
        let weights = self.weights.as_ref().map(Input::column).transpose()?;
        let batch =
            MultilabelBatch { truth: &truth, predicted: &predicted, weights: weights.as_ref() };
        run(self.py, self.inputs(), |threads| count(&batch, threads))
    }

    pub fn totals(&self) -> Outcome<Totals> {
        self.single_label(scan::count_totals)
    }

    /// Some of the listed labels have to be among the true ones.
    pub fn pairs(&self, listed: Option<&Labels>) -> Outcome<Pairs> {
        let pairs = self.single_label(scan::count_pairs)?;
        listed.map(|listed| pairs.check_overlap(listed, &self.truth.name)).transpose()?;
        Ok(pairs)
    }

    /// The counts of all labels or the listed ones, for either kind of data.
    pub fn count(&self, listed: Option<&Labels>, needs_shapes: bool) -> Outcome<Counted> {
        if self.is_multilabel() {
            let counts = self.multilabel(|batch, threads| {
                scan::count_multilabel(batch, listed, needs_shapes, threads)
            })?;
            return Ok(Counted { totals: counts.totals, shapes: Some(counts.shapes) });
        }
        let totals = self.totals()?;
        Ok(Counted {
            totals: listed.map(|listed| totals.pick(listed)).transpose()?.unwrap_or(totals),
            shapes: None,
        })
    }
}
