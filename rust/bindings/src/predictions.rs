//! True labels, scores and weights, as the functions that judge scores receive them.

use std::borrow::Cow;

use fourfold_core::Result;
use fourfold_core::column::{Column, Grid, check_not_empty, check_same_rows};
use fourfold_core::counts::Ranking;
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::named_or_default;
use fourfold_core::runtime::Threads;
use fourfold_core::scan::{self, Missing, Scored, Truth};
use pyo3::prelude::*;

use crate::error::Outcome;
use crate::input::{Input, retry_computed, score_columns};
use crate::options::{self, Given};
use crate::output;
use crate::running::run;

pub struct Predictions<'py> {
    pub py: Python<'py>,
    pub truth: Input<'py>,
    pub scores: Input<'py>,
    given_scores: Bound<'py, PyAny>,
    pub weights: Option<Input<'py>>,
    pub keys: Vec<Input<'py>>,
    pub missing: Missing,
}

impl<'py> Predictions<'py> {
    /// As [`Self::local`], but Dask collections are computed.
    #[inline]
    pub fn new(
        y_true: Given<'_, 'py>,
        (name, scores): (&'static str, Given<'_, 'py>),
        weights: Option<Given<'_, 'py>>,
    ) -> Outcome<Self> {
        Self::local(y_true, (name, scores), weights).or_else(|failure| {
            let arguments = [("y_true", y_true), (name, scores)];
            retry_computed(failure, arguments, weights, |y_true, scores, weights| {
                Self::local(y_true, (name, scores), weights)
            })
        })
    }

    #[inline]
    pub fn local(
        y_true: Given<'_, 'py>,
        (name, scores): (impl Into<Cow<'static, str>>, Given<'_, 'py>),
        weights: Option<Given<'_, 'py>>,
    ) -> Outcome<Self> {
        let predictions = Self::maybe_empty(y_true, (name, scores), weights)?;
        check_not_empty("y_true", predictions.truth.rows())?;
        Ok(predictions)
    }

    #[inline]
    pub fn maybe_empty(
        y_true: Given<'_, 'py>,
        (name, scores): (impl Into<Cow<'static, str>>, Given<'_, 'py>),
        weights: Option<Given<'_, 'py>>,
    ) -> Outcome<Self> {
        let given_scores = scores.clone();
        let (truth, mut scores) =
            (Input::labels_to_reread("y_true", y_true)?, Input::new(name.into(), scores, true)?);
        check_same_rows((&truth.name, truth.rows()), (&scores.name, scores.rows()))?;
        if truth.width().is_some() {
            scores.match_columns(&truth)?;
            if let (None, Some(names)) = (truth.column_names(), scores.column_names()) {
                score_columns(y_true.py())?
                    .call_method1("check_beside_array", (&*scores.name, names))?;
            }
        }
        Ok(Self {
            py: y_true.py(),
            truth,
            scores,
            given_scores,
            weights: Input::weights(weights)?,
            keys: Vec::new(),
            missing: Missing::Raise,
        })
    }

    #[inline]
    pub fn run<T: Send>(
        &self,
        work: impl FnOnce(Option<&Column<'_>>, Threads) -> Result<T> + Send,
    ) -> Outcome<T> {
        let weights = self.weights.as_ref().map(Input::column).transpose()?;
        run(
            self.py,
            [&self.truth, &self.scores].into_iter().chain(&self.weights).chain(&self.keys),
            |threads| work(weights.as_ref(), threads),
        )
    }

    /// The class of each column of scores, if their names say it. Beside indicators they need none,
    /// since they are already in the order of those.
    #[inline]
    pub fn named_classes(&self, listed: Option<&Labels>) -> Outcome<Option<Labels>> {
        let (Some(names), Some(_), None) =
            (self.scores.column_names(), self.scores.width(), self.truth.width())
        else {
            return Ok(None);
        };
        let (source, labels) = match listed {
            Some(listed) => ("labels", output::labels(self.py, listed)?),
            None => {
                let column = self.truth.column()?;
                let found =
                    self.run(|_, threads| scan::find_labels(&column, Missing::Raise, threads))?;
                ("y_true", output::labels(self.py, &found)?)
            }
        };
        let arguments = (
            &*self.scores.name,
            names,
            source,
            &labels,
            if listed.is_some() { "all" } else { "found" },
        );
        let classes = score_columns(self.py)?.call_method1("classes_of_columns", arguments)?;
        if listed.is_none() && !classes.is_none() {
            let arguments = (&*self.scores.name, &self.given_scores, names, &classes, labels);
            score_columns(self.py)?.call_method1("check_spare_columns", arguments)?;
        }
        options::labels("The list of columns", (!classes.is_none()).then_some(&classes))
    }

    /// Works on one column of scores. `choose` picks the positive class, given the labels.
    #[inline]
    pub fn scored<T: Send>(
        &self,
        choose: impl FnOnce(&Labels) -> Result<Option<usize>> + Send,
        work: impl FnOnce(&Scored<'_>, Threads) -> Result<T> + Send,
    ) -> Outcome<T> {
        self.scored_ignoring(|labels| Ok([choose(labels)?, None]), work)
    }

    /// `choose` also picks the label whose rows are left out.
    #[inline]
    pub fn scored_ignoring<T: Send>(
        &self,
        choose: impl FnOnce(&Labels) -> Result<[Option<usize>; 2]> + Send,
        work: impl FnOnce(&Scored<'_>, Threads) -> Result<T> + Send,
    ) -> Outcome<T> {
        let (column, scores) = (self.truth.column()?, self.scores.column()?);
        let missing = self.missing;
        self.run(|weights, threads| {
            let classes = scan::find_labels(&column, missing, threads)?;
            let truth = Truth { column: &column, classes: &classes };
            let [positive, ignored] = choose(&classes)?;
            work(&Scored { truth, positive, ignored, scores: &scores, weights, missing }, threads)
        })
    }

    #[inline]
    pub fn rank<T: Send>(
        &self,
        choose: impl FnOnce(&Labels) -> Result<Option<usize>> + Send,
        apply: impl FnOnce(&dyn Ranking, &Labels, Threads) -> Result<T> + Send,
    ) -> Outcome<T> {
        self.scored(choose, |scored, threads| {
            scan::rank(scored, threads, |ranking| apply(ranking, scored.truth.classes, threads))
        })
    }
}

/// Where the class is that the argument `scores` is for. One that is named stands against the rest.
pub fn positive_of_scores(
    labels: &Labels,
    pos_label: &Label,
    scores: &str,
) -> Result<Option<usize>> {
    if *pos_label == Label::Null {
        check_two_classes(labels, scores)?;
    }
    named_or_default(labels, pos_label)
}

pub fn check_two_classes(labels: &Labels, scores: &str) -> Result<()> {
    if labels.len() > 2 {
        refuse!(
            "y_true has {} classes ({}), but {scores} has one column. Pass a column of scores \
             for each class.",
            labels.len(),
            labels.describe_all()
        );
    }
    Ok(())
}

/// The classes that scores are for by position: one for each column, or two for a single column.
pub fn classes_by_position(
    found: Labels,
    listed: Option<Labels>,
    scores: &Grid<'_>,
) -> Result<Labels> {
    let (source, name, width) =
        (if listed.is_some() { "labels" } else { "y_true" }, scores.name(), scores.width());
    if let Some(listed) = &listed {
        found.positions(listed, "labels")?;
        if !listed.is_sorted() {
            refuse!(
                "labels is not sorted, so it is unclear which class each column of {name} is \
                 for. Sort labels, and the columns with them."
            );
        }
    }
    let classes = listed.unwrap_or(found);
    if classes.len() != width.max(2) {
        refuse!(
            "{name} has {width} column(s), but {source} has {} class(es): {}. Pass a column for \
             each class, and list all the classes in labels if y_true lacks some.",
            classes.len(),
            classes.describe_all()
        );
    }
    Ok(classes)
}
