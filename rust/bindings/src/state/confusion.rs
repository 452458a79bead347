//! The native side of `Confusion`.

use std::sync::{Arc, Mutex};

use fourfold_core::counts::{FN, FP, Grouped, Ledger, Multilabel, TN, TP, Totals};
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::{
    ClassMetric, Metric, Question, Scorer, ZeroDivision, default_positive, positive_class,
};
use fourfold_core::scan::{self, PairStream, Rules, TagLists};
use fourfold_core::{Result, Warning};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::summary::Summary;
use super::{Keyed, check_group, group_columns, lock, saved, table};
use crate::error::{Outcome, or_warn, warn};
use crate::input::Input;
use crate::matrix_functions::{matrix, normalization};
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::running::{run, run_sized};
use crate::targets::{Counted, Targets};

#[pyclass(frozen, module = "fourfold._core")]
pub struct ConfusionCounts {
    settings: Arc<Settings>,
    state: Mutex<Keyed<Stream>>,
}

struct Settings {
    rules: Rules,
    /// `classes=`, in the caller's order.
    classes: Option<Labels>,
    multilabel: bool,
}

enum Stream {
    Pairs(Box<PairStream>),
    Multilabel(Ledger<Grouped<Multilabel>>),
}

impl Settings {
    fn new(classes: Option<Labels>, rules: Rules, multilabel: bool) -> Arc<Self> {
        Arc::new(Self {
            rules: Rules { classes: classes.as_ref().map(Labels::sorted), ..rules },
            classes,
            multilabel,
        })
    }

    fn shown<'a>(&'a self, summary: &'a Summary) -> &'a Labels {
        self.classes.as_ref().unwrap_or(summary.labels())
    }

    fn check_labels(&self, labels: &Labels) -> Result<()> {
        let Some(classes) = &self.rules.classes else { return Ok(()) };
        match labels.values.iter().position(|label| classes.position(label).is_none()) {
            Some(at) => refuse!(
                "The label {} is none of the classes ({}).",
                labels.shown(at),
                classes.describe_all()
            ),
            None => Ok(()),
        }
    }
}

impl ConfusionCounts {
    fn empty(settings: Arc<Settings>) -> Self {
        let counts = if settings.multilabel {
            Stream::Multilabel(Ledger::default())
        } else {
            Stream::Pairs(Box::default())
        };
        Self { settings, state: Mutex::new(Keyed { names: None, counts }) }
    }

    /// For work on all of the counts.
    fn summary(&self, py: Python<'_>) -> Outcome<Summary> {
        Ok(self.named_summary(py)?.1.checked()?)
    }

    fn named_summary(&self, py: Python<'_>) -> Outcome<(Option<Vec<String>>, Summary)> {
        let state = &mut *lock(py, &self.state);
        let summary = match &mut state.counts {
            Stream::Pairs(stream) => Summary::Pairs(stream.snapshot(&self.settings.rules)?),
            Stream::Multilabel(ledger) => Summary::Multilabel(ledger.snapshot()?),
        };
        Ok((state.names.clone(), summary))
    }

    pub(super) fn include(&self, py: Python<'_>, names: &[String], part: Summary) -> Outcome<()> {
        self.settings.check_labels(part.labels())?;
        let state = &mut *lock(py, &self.state);
        run_sized(py, part.size(), false, |_| {
            state.change(names, |counts| match (counts, part) {
                (Stream::Pairs(stream), Summary::Pairs(part)) => stream.add(part),
                (Stream::Multilabel(ledger), Summary::Multilabel(part)) => ledger.add(part),
                _ => refuse!("Multilabel counts and single-label counts cannot be added."),
            })
        })
    }

    fn question(
        &self,
        summary: &Summary,
        name: &str,
        pos_label: Given,
        zero_division: Given,
    ) -> Outcome<Question> {
        let (metric, mut positive) =
            (Metric::named(name)?, options::label("pos_label", pos_label)?);
        let labels = self.settings.rules.classes.as_ref().unwrap_or(summary.labels());
        if metric.needs_positive_class() {
            if positive == Label::Null {
                if labels.len() > 2 || self.settings.multilabel {
                    refuse!(
                        "{name} scores one class. Pass it as pos_label, or ask for an average \
                         such as \"f1_macro\"."
                    );
                }
                positive = default_positive(labels)?;
            }
            positive_class(labels, &positive)?;
        }
        Ok(Question { metric, positive, zero_division: options::zero_division(zero_division)? })
    }

    fn counted(&self, py: Python<'_>) -> Outcome<(Summary, Counted)> {
        let summary = self.summary(py)?;
        let counted = run_sized(py, summary.size(), false, |_| summary.counted(None))?;
        Ok((summary, counted))
    }
}

#[pymethods]
impl ConfusionCounts {
    #[new]
    fn new(
        classes: Option<Given>,
        ignore: Option<Given>,
        missing: Given,
        multilabel: Given,
    ) -> Outcome<Self> {
        let (classes, multilabel) =
            (options::labels("classes", classes)?, options::flag("multilabel", multilabel)?);
        let ignore = ignore.map(|given| options::label("ignore", given)).transpose()?;
        match (&ignore, &classes) {
            (Some(Label::Null), _) => refuse!(
                "ignore has to be a label. To leave out missing values, pass missing=\"drop\"."
            ),
            (Some(_), _) if multilabel => {
                refuse!("ignore is for rows with one label, not for multilabel data.")
            }
            _ => Ok(Self::empty(Settings::new(
                classes,
                Rules { classes: None, ignore, missing: options::missing(missing)? },
                multilabel,
            ))),
        }
    }

    /// `classes=`, as built-in values.
    fn classes<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        object(
            py,
            self.settings
                .classes
                .as_ref()
                .map(|classes| output::labels(py, classes))
                .transpose()?,
        )
    }

    /// Counts a batch if it is two flat arrays, the case in which the call's own cost matters.
    fn update_flat<'py>(
        &self,
        y_true: Given<'_, 'py>,
        y_pred: Given<'_, 'py>,
        sample_weight: Option<Given<'_, 'py>>,
    ) -> Outcome<bool> {
        let is_flat =
            |data: Given| data.cast_exact::<PyUntypedArray>().is_ok_and(|array| array.ndim() == 1);
        let applies = !self.settings.multilabel
            && is_flat(y_true)
            && is_flat(y_pred)
            && sample_weight.is_none_or(is_flat);
        if applies {
            self.update(y_true, y_pred, sample_weight, Vec::new(), Vec::new(), false)?;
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
        let (py, rules) = (y_true.py(), &self.settings.rules);
        let mut targets = Targets::named(
            ["y_true", if from_scores { "scores" } else { "y_pred" }],
            y_true,
            y_pred,
            sample_weight,
        )?;
        targets.keys = Input::keys(&names, &keys)?;
        match targets.truth.rows() {
            0 => targets.single_label(|batch, _| batch.check_lengths()),
            1..=PairStream::SMALL_BATCH => {
                let state = &mut *lock(py, &self.state);
                targets.single_label(|batch, _| {
                    state.change(&names, |counts| match counts {
                        Stream::Pairs(stream) => stream.add_small(batch, rules),
                        Stream::Multilabel(_) => refuse!("These counts are for multilabel rows."),
                    })
                })
            }
            _ => self.include(
                py,
                &names,
                Summary::Pairs(
                    targets
                        .single_label(|batch, threads| PairStream::count(batch, rules, threads))?,
                ),
            ),
        }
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
        let width = targets.truth.width().unwrap_or(1);
        let named = options::labels(
            "The list of y_true's columns",
            targets.truth.column_names().map(|names| names.as_any()),
        )?;
        let columns = match (named, &self.settings.classes) {
            // pandas numbers the columns that have no names.
            (Some(named), _) if named != Labels::numbered(width)? => named,
            (_, Some(classes)) if classes.len() == width => classes.clone(),
            (_, Some(classes)) => refuse!(
                "y_true has {width} columns, but there are {} classes. Pass a column for each.",
                classes.len()
            ),
            _ => Labels::numbered(width)?,
        };
        let (keys, missing) = (Input::columns(&targets.keys)?, self.settings.rules.missing);
        let part = targets.multilabel(|batch, threads| {
            scan::count_indicator_batch(batch, &columns, &keys, missing, threads)
        })?;
        if targets.truth.rows() == 0 {
            Ok(())
        } else {
            self.include(y_true.py(), &names, Summary::Multilabel(part))
        }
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
                self.settings.rules.missing,
                threads,
            )
        })?;
        if sides[0][0].rows() == 1 {
            Ok(())
        } else {
            self.include(py, &names, Summary::Multilabel(part))
        }
    }

    fn add(&self, py: Python<'_>, other: &Self) -> Outcome<()> {
        let (names, summary) = other.named_summary(py)?;
        names.map_or(Ok(()), |names| self.include(py, &names, summary))
    }

    /// Counts with the same settings and no rows.
    fn blank(&self) -> Self {
        Self::empty(self.settings.clone())
    }

    /// A copy whose classes are fixed to the present ones, for its groups to keep.
    fn frozen(&self, py: Python<'_>) -> Outcome<Self> {
        let (names, summary) = self.named_summary(py)?;
        let summary = summary.checked()?;
        let Settings { rules, multilabel, .. } = &*self.settings;
        let classes =
            Some(self.settings.shown(&summary).clone()).filter(|labels| !labels.is_empty());
        let frozen = Self::empty(Settings::new(classes, rules.clone(), *multilabel));
        names.map(|names| frozen.include(py, &names, summary)).transpose()?;
        Ok(frozen)
    }

    fn part(&self, py: Python<'_>, group: usize) -> Outcome<Self> {
        let (summary, part) = (self.named_summary(py)?.1, self.blank());
        check_group(summary.groups(), group)?;
        part.include(py, &[], summary.part(group)).map(|()| part)
    }

    fn key_names(&self, py: Python<'_>) -> Option<Vec<String>> {
        lock(py, &self.state).names.clone()
    }

    fn groups<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        group_columns(py, self.summary(py)?.groups())
    }

    /// Rows, dropped rows, and whether there were weights.
    fn extent(&self, py: Python<'_>) -> Outcome<(u64, u64, bool)> {
        let summary = self.named_summary(py)?.1;
        Ok((
            summary.groups().rows.iter().sum(),
            summary.groups().dropped.iter().sum(),
            summary.profile().weighted,
        ))
    }

    fn labels<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        object(py, output::labels(py, self.settings.shown(&self.summary(py)?))?)
    }

    /// The labels; their TP, FP, FN and TN; and each of some per-class metrics.
    fn per_class<'py>(
        &self,
        py: Python<'py>,
        metrics: Vec<String>,
        zero_division: Given,
    ) -> Outcome<Object<'py>> {
        let (summary, counted) = self.counted(py)?;
        let totals = counted.totals.pick(self.settings.shown(&summary))?;
        let mut scorer = Scorer::new(&totals, None, options::zero_division(zero_division)?);
        let mut columns = Vec::new();
        for name in metrics {
            let Some(metric) = ClassMetric::named(&name) else {
                refuse!("{name:?} is no per-class metric, such as \"precision\" or \"f1\".")
            };
            columns.push(output::array(py, scorer.each(metric)));
        }
        warn(py, scorer.warnings)?;
        object(
            py,
            (
                output::labels(py, &totals.labels)?,
                [TP, FP, FN, TN].map(|corner| output::amounts(py, totals.tables.corner(corner))),
                columns,
            ),
        )
    }

    fn matrix<'py>(
        &self,
        py: Python<'py>,
        labels: Option<Given>,
        normalize: Given,
    ) -> Outcome<Object<'py>> {
        let (summary, normalize, listed) =
            (self.summary(py)?, normalization(normalize)?, options::labels("labels", labels)?);
        let labels = listed.as_ref().unwrap_or(self.settings.shown(&summary));
        matrix(py, summary.pairs()?.matrix(Some(labels))?, labels.len(), normalize)
    }

    /// The true labels, the predicted ones, and the amounts.
    fn top_confusions<'py>(&self, py: Python<'py>, most: usize) -> Outcome<Object<'py>> {
        let summary = self.summary(py)?;
        let (cells, amounts) =
            run_sized(py, summary.size(), false, |_| Ok(summary.pairs()?.top_confusions(most)))?;
        let kinds = self.settings.shown(&summary).kinds;
        let label = |at: u32| output::value(py, kinds.show(&summary.labels().values[at as usize]));
        let [truth, predicted] = [0, 1]
            .map(|side| cells.iter().map(|cell| label(cell[side])).collect::<Outcome<Vec<_>>>());
        object(py, (truth?, predicted?, output::amounts(py, amounts)))
    }

    /// The metric, its denominator, and the positive class if it has one.
    fn score<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        pos_label: Given,
        zero_division: Given,
    ) -> Outcome<Object<'py>> {
        let (summary, counted) = self.counted(py)?;
        let question = self.question(&summary, name, pos_label, zero_division)?;
        let (ratio, warnings) = question.answer(&counted.totals, counted.shapes.as_ref())?;
        warn(py, warnings)?;
        let value = match ratio.value() {
            None if question.zero_division != ZeroDivision::Warn => f64::NAN,
            value => or_warn(py, value, f64::NAN, &format!("{name} is undefined on these rows."))?,
        };
        object(py, (value, ratio.denominator, output::value(py, question.positive.value())?))
    }

    fn table<'py>(
        &self,
        py: Python<'py>,
        names: Vec<String>,
        pos_label: Given,
        zero_division: Given,
    ) -> Outcome<Object<'py>> {
        let summary = self.summary(py)?;
        let questions = names
            .iter()
            .map(|name| self.question(&summary, name, pos_label, zero_division))
            .collect::<Outcome<Vec<_>>>()?;
        let lines = run_sized(py, summary.size(), false, |threads| {
            threads.for_work(512 * summary.size()).map_in_batches(summary.groups().len(), |group| {
                let Counted { totals, shapes } = summary.counted(Some(group))?;
                let answer = |question: &Question| {
                    let (ratio, warnings): (_, Vec<Warning>) =
                        question.answer(&totals, shapes.as_ref())?;
                    let warns = question.zero_division == ZeroDivision::Warn;
                    Ok((
                        ratio.value().unwrap_or(f64::NAN),
                        warns && (ratio.value().is_none() || !warnings.is_empty()),
                    ))
                };
                Ok((
                    classes_present(&totals, shapes.is_some()),
                    questions.iter().map(answer).collect::<Result<_>>()?,
                ))
            })
        })?;
        table(py, summary.groups(), &names, &lines)
    }

    fn save<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let (names, summary) = self.named_summary(py)?;
        saved::save_labels(py, names, &summary.checked()?)
    }

    /// Adds what `save` returned.
    fn restore(&self, saved: Given) -> Outcome<()> {
        let (names, summary) = saved::restore_labels(saved, self.settings.multilabel)?;
        let ignored =
            self.settings.rules.ignore.as_ref().and_then(|label| summary.labels().position(label));
        if let Some(ignored) = ignored
            && summary.pairs()?.cells.iter().any(|cell| cell[1] as usize == ignored)
        {
            refuse!("rows with the ignored label were counted");
        }
        names.map_or(Ok(()), |names| self.include(saved.py(), &names, summary))
    }
}

/// A multilabel group has a table for every label, whether or not any of its rows does.
fn classes_present(totals: &Totals, multilabel: bool) -> usize {
    totals
        .tables
        .iter()
        .filter(|cells| !multilabel || cells.support() != 0.0 || cells.fp != 0.0)
        .count()
}
