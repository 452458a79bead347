//! The native side of `Confusion`.

use fourfold_core::counts::{FN, FP, LabelCounts, TN, TP};
use fourfold_core::scan::{self, TagLists};
use fourfold_core::state::{Confusion, State};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::shared::{Options, asked, include, read};
use crate::error::{Outcome, warn};
use crate::input::Input;
use crate::matrix_functions::{matrix, normalization};
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::running::run;
use crate::targets::Targets;

native_state!(ConfusionCounts, Confusion);
native_answers!(ConfusionCounts);

#[pymethods]
impl ConfusionCounts {
    #[new]
    fn new(
        classes: Option<Given>,
        ignore: Option<Given>,
        unknown: Given,
        missing: Given,
        multilabel: Given,
    ) -> Outcome<Self> {
        let (rules, classes) = options::rules(classes, ignore, unknown, missing)?;
        let multilabel = options::flag("multilabel", multilabel)?;
        Ok(Self(State::new(Confusion::new(rules, classes, multilabel)?)))
    }

    /// `classes=`, as built-in values.
    fn classes<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let classes = self.0.kind.classes.as_ref();
        object(py, classes.map(|classes| output::labels(py, classes)).transpose()?)
    }

    /// Counts a batch if it is two flat arrays, the case in which the call's own cost matters.
    fn update_flat<'py>(&self, y_true: Given<'_, 'py>, y_pred: Given<'_, 'py>) -> Outcome<bool> {
        let is_flat =
            |data: Given| data.cast_exact::<PyUntypedArray>().is_ok_and(|array| array.ndim() == 1);
        let applies = !self.0.kind.multilabel && is_flat(y_true) && is_flat(y_pred);
        if applies {
            self.update(y_true, y_pred, None, Vec::new(), Vec::new(), false)?;
        }
        Ok(applies)
    }

    fn update<'py>(
        &self,
        y_true: Given<'_, 'py>,
        y_pred: Given<'_, 'py>,
        sample_weight: Option<Given<'_, 'py>>,
        names: Vec<String>,
        keys: Vec<Object<'py>>,
        from_scores: bool,
    ) -> Outcome<()> {
        let names_of_sides = ["y_true", if from_scores { "scores" } else { "y_pred" }];
        let mut targets = Targets::named(names_of_sides, y_true, y_pred, sample_weight)?;
        targets.keys = Input::keys(&names, &keys)?;
        let part = targets.single_label(|batch, threads| self.0.count(batch, &names, threads))?;
        part.map_or(Ok(()), |part| include(y_true.py(), &self.0, &names, part))
    }

    fn update_indicators<'py>(
        &self,
        y_true: Given<'_, 'py>,
        y_pred: Given<'_, 'py>,
        sample_weight: Option<Given<'_, 'py>>,
        names: Vec<String>,
        keys: Vec<Object<'py>>,
    ) -> Outcome<()> {
        let mut targets = Targets::new(y_true, y_pred, sample_weight)?;
        targets.keys = Input::keys(&names, &keys)?;
        let named = targets.truth.column_names().map(|names| names.as_any());
        let named = options::labels("The list of y_true's columns", named)?;
        let columns = self.0.kind.indicator_columns(named, targets.truth.width().unwrap_or(1))?;
        let (keys, missing) = (Input::columns(&targets.keys)?, self.0.kind.rules.missing);
        let part = targets.multilabel(|batch, threads| {
            scan::count_indicator_batch(batch, &columns, &keys, missing, threads)
        })?;
        if targets.truth.rows() == 0 {
            return Ok(());
        }
        include(y_true.py(), &self.0, &names, part.map(LabelCounts::Multilabel))
    }

    /// Each side is where its rows start, and all its tags.
    fn update_tags<'py>(
        &self,
        py: Python<'py>,
        sides: [[Object<'py>; 2]; 2],
        sample_weight: Option<Given<'_, 'py>>,
        names: Vec<String>,
        keys: Vec<Object<'py>>,
    ) -> Outcome<()> {
        let side = |name, [starts, tags]: &[Object<'py>; 2]| {
            Outcome::Ok([Input::numbers(name, starts)?, Input::labels(name, tags)?])
        };
        let sides = [side("y_true", &sides[0])?, side("y_pred", &sides[1])?];
        let (weights, keys) = (Input::weights(sample_weight)?, Input::keys(&names, &keys)?);
        let (weight_column, key_columns) =
            (weights.as_ref().map(Input::column).transpose()?, Input::columns(&keys)?);
        let tags = [sides[0][1].column()?, sides[1][1].column()?];
        let lists = [
            TagLists { starts: sides[0][0].plain_numbers()?, tags: &tags[0] },
            TagLists { starts: sides[1][0].plain_numbers()?, tags: &tags[1] },
        ];
        let part = run(py, sides.iter().flatten().chain(&weights).chain(&keys), |threads| {
            scan::count_tag_batch(
                lists,
                weight_column.as_ref(),
                &key_columns,
                self.0.kind.rules.missing,
                threads,
            )
        })?;
        if sides[0][0].rows() == 1 {
            return Ok(());
        }
        include(py, &self.0, &names, part.map(LabelCounts::Multilabel))
    }

    /// The labels that occur as true ones, and those that occur as predictions.
    fn sides<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let [truth, predicted] = read(py, &self.0, |view, _| Ok(view.pairs()?.sides()))?;
        object(py, (output::labels(py, &truth)?, output::labels(py, &predicted)?))
    }

    /// The occupied cells of each group, with places among `found_labels`, and their amounts.
    fn cells<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let (places, amounts) = read(py, &self.0, |view, _| {
            let pairs = view.pairs()?;
            let places = pairs.cells.iter().flat_map(|cell| [cell[1] as i32, cell[2] as i32]);
            Ok((places.collect(), pairs.amounts.clone()))
        })?;
        let places = output::reshaped(output::array(py, places), &[amounts.len(), 2])?;
        object(py, (places, output::amounts(py, amounts)))
    }

    fn unanswered<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        Ok(output::amounts(py, read(py, &self.0, |view, _| view.unanswered())?))
    }

    /// The labels; their TP, FP, FN and TN; and each of some per-class metrics.
    fn per_class<'py>(&self, names: Vec<String>, options: Options<'py>) -> Outcome<Object<'py>> {
        let (py, asked) = (options.0.py(), asked(&options)?);
        let (totals, columns, warnings) =
            read(py, &self.0, |view, _| view.per_class(&names, &asked))?;
        warn(py, warnings)?;
        let corners = [TP, FP, FN, TN].map(|at| output::amounts(py, totals.tables.corner(at)));
        let columns: Vec<_> = columns.into_iter().map(|own| output::array(py, own)).collect();
        object(py, (output::labels(py, &totals.labels)?, corners, columns))
    }

    fn matrix<'py>(
        &self,
        labels: Option<Given>,
        normalize: Given<'_, 'py>,
    ) -> Outcome<Object<'py>> {
        let (py, listed) = (normalize.py(), options::labels("labels", labels)?);
        let normalize = normalization(normalize)?;
        let (cells, side) = read(py, &self.0, |view, _| {
            let labels = listed.map_or_else(|| view.classes(), Ok)?;
            Ok((view.pairs()?.matrix(Some(&labels))?, labels.len()))
        })?;
        matrix(py, cells, side, normalize)
    }

    /// The true labels, the predicted ones, and the amounts.
    fn top_confusions<'py>(&self, py: Python<'py>, most: usize) -> Outcome<Object<'py>> {
        let ([truth, predicted], amounts) = read(py, &self.0, |view, _| view.top_confusions(most))?;
        let [truth, predicted] = [output::labels(py, &truth)?, output::labels(py, &predicted)?];
        object(py, (truth, predicted, output::amounts(py, amounts)))
    }
}
