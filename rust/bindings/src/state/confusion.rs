//! The native side of `Confusion`.

use std::sync::{Arc, Mutex};

use fourfold_core::Result;
use fourfold_core::column::Column;
use fourfold_core::counts::{
    Amounts, FN, FP, Grouped, Multilabel, NO_ANSWER, Pairs, RunningSum, TN, TP, Totals,
};
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::{
    ClassMetric, Metric, Question, Scorer, ZeroDivision, default_positive, positive_class,
};
use fourfold_core::scan::{self, PairStream, Rules, TagLists};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::summary::Summary;
use super::{Keyed, Line, check_group, group_columns, lock, saved, table};
use crate::error::{Outcome, or_warn, warn};
use crate::input::Input;
use crate::matrix_functions::{matrix, normalization};
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::running::{run, run_sized};
use crate::targets::{Counted, Targets};

/// `pos_label`, `labels` and `zero_division`.
type Asked<'py> = (Object<'py>, Object<'py>, Object<'py>);

#[pyclass(frozen, module = "fourfold._core")]
pub struct ConfusionCounts {
    settings: Arc<Settings>,
    state: Mutex<Keyed<Stream>>,
}

struct Settings {
    rules: Rules,
    /// `classes=`, in the caller's order.
    classes: Option<Labels>,
    /// Those without the ignored label, which may be listed to name a column of scores.
    shown: Option<Labels>,
    multilabel: bool,
}

enum Stream {
    Pairs(Box<PairStream>),
    Multilabel(RunningSum<Grouped<Multilabel>>),
}

impl Settings {
    fn new(classes: Option<Labels>, rules: Rules, multilabel: bool) -> Arc<Self> {
        let mut shown = classes.clone();
        if let Some(shown) = &mut shown {
            shown.values.retain(|label| Some(label) != rules.ignore.as_ref());
        }
        let rules = Rules { classes: classes.as_ref().map(Labels::sorted), ..rules };
        Arc::new(Self { rules, classes, shown, multilabel })
    }

    fn shown<'a>(&'a self, summary: &'a Summary) -> &'a Labels {
        self.shown.as_ref().unwrap_or(summary.labels())
    }

    /// The rules for a batch whose scores stand for just these classes.
    fn rules_for_scores(&self, classes: &Column<'_>) -> Result<Rules> {
        Ok(Rules { classes: Some(Labels::listed(classes)?.sorted()), ..self.rules.clone() })
    }

    fn check_labels(&self, labels: &Labels) -> Result<()> {
        if self.rules.ignore.as_ref().is_some_and(|label| labels.position(label).is_some()) {
            refuse!("rows with the ignored label were counted");
        }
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
            Stream::Multilabel(RunningSum::default())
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
        (pos_label, listed, zero_division): &Asked<'_>,
    ) -> Outcome<Question> {
        let (metric, mut positive) =
            (Metric::named(name)?, options::label("pos_label", pos_label)?);
        let sorted = self.settings.shown.as_ref().map(Labels::sorted);
        let labels = sorted.as_ref().unwrap_or(summary.labels());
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
        let zero_division = options::zero_division_or_none(zero_division)?;
        Ok(Question { metric, positive, labels: self.chosen(summary, listed)?, zero_division })
    }

    /// `labels=`, which has to name classes.
    fn chosen(&self, summary: &Summary, listed: Given) -> Outcome<Option<Labels>> {
        let Some(listed) = options::labels("labels", (!listed.is_none()).then_some(listed))? else {
            return Ok(None);
        };
        let known = self.settings.shown(summary).sorted();
        let found = known.positions(&listed, "labels")?;
        let absent: Vec<_> = (0..listed.len()).filter(|&at| found[at].is_none()).collect();
        let is_ignored =
            |&at: &usize| self.settings.rules.ignore.as_ref() == Some(&listed.values[at]);
        // Without classes, a label may just not have come up yet.
        let is_wrong = !absent.is_empty() && self.settings.classes.is_some()
            || absent.len() == listed.len() && !known.is_empty()
            || absent.iter().any(is_ignored);
        if is_wrong {
            refuse!(
                "labels has {}, but the classes are {}.",
                listed.describe(absent.into_iter()),
                known.describe_all()
            );
        }
        Ok(Some(listed))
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
        unknown: Given,
        missing: Given,
        multilabel: Given,
    ) -> Outcome<Self> {
        let (rules, classes) = options::rules(classes, ignore, unknown, missing)?;
        let multilabel = options::flag("multilabel", multilabel)?;
        if multilabel && rules.allow_no_answer() {
            refuse!(
                "ignore, unknown=\"wrong\" and missing=\"wrong\" are for rows with one label, not \
                 for multilabel data."
            );
        }
        Ok(Self::empty(Settings::new(classes, rules, multilabel)))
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
            1..=PairStream::SMALL_BATCH if !from_scores || rules.classes.is_some() => {
                let state = &mut *lock(py, &self.state);
                targets.single_label(|batch, _| {
                    state.change(&names, |counts| match counts {
                        Stream::Pairs(stream) => stream.add_small(batch, rules),
                        Stream::Multilabel(_) => refuse!("These counts are for multilabel rows."),
                    })
                })
            }
            _ => {
                let part = targets.single_label(|batch, threads| {
                    let scored = batch.predicted.scored_classes();
                    let own = scored.map(|all| self.settings.rules_for_scores(all)).transpose()?;
                    PairStream::count(batch, own.as_ref().unwrap_or(rules), threads)
                })?;
                self.include(py, &names, Summary::Pairs(part))
            }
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

    /// Adds `other` under a new label for each of its `found_labels`, or a new key for each group.
    #[pyo3(signature = (other, *, labels=None, keys=None))]
    fn add_renamed(
        &self,
        py: Python<'_>,
        other: &Self,
        labels: Option<Given>,
        keys: Option<Given>,
    ) -> Outcome<()> {
        let (Some(names), mut summary) = other.named_summary(py)? else { return Ok(()) };
        if let Some(labels) = labels {
            summary = summary.with_labels(&saved::labels(labels)?, &self.settings.rules)?;
        }
        if let Some(keys) = keys {
            summary = summary.with_keys(&saved::keys(keys, summary.groups().len())?)?;
        }
        self.include(py, &names, summary)
    }

    /// The labels that some row has, sorted.
    fn found_labels<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        object(py, output::labels(py, self.summary(py)?.labels())?)
    }

    /// The labels that occur as true ones, and those that occur as predictions.
    fn sides<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let [truth, predicted] = self.summary(py)?.pairs()?.sides();
        object(py, (output::labels(py, &truth)?, output::labels(py, &predicted)?))
    }

    /// The occupied cells of each group, with places among `found_labels`, and their amounts.
    fn cells<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let summary = self.summary(py)?;
        let Pairs { cells, amounts, .. } = summary.pairs()?;
        let places = cells.iter().flat_map(|cell| [cell[1] as i32, cell[2] as i32]).collect();
        let places = output::reshaped(output::array(py, places), &[cells.len(), 2])?;
        object(py, (places, output::amounts(py, amounts.clone())))
    }

    /// For each class, the weight of its rows whose prediction is no class.
    fn unanswered<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let summary = self.summary(py)?;
        let shown = self.settings.shown(&summary);
        let amounts = match &summary {
            Summary::Pairs(pairs) => pairs.counts.unanswered(shown)?,
            Summary::Multilabel(_) => Amounts::Whole(vec![0; shown.len()]),
        };
        Ok(output::amounts(py, amounts))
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
        let classes = self.settings.classes.as_ref().unwrap_or(summary.labels());
        let classes = Some(classes.clone()).filter(|labels| !labels.is_empty());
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
        labels: Given,
        zero_division: Given,
    ) -> Outcome<Object<'py>> {
        let (summary, counted) = self.counted(py)?;
        let chosen = self.chosen(&summary, labels)?;
        let totals =
            counted.totals.pick(chosen.as_ref().unwrap_or(self.settings.shown(&summary)))?;
        let mut scorer = Scorer::new(&totals, None, options::zero_division_or_none(zero_division)?);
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

    /// The metric, what it is a share of, and the positive class if it has one.
    fn score<'py>(&self, py: Python<'py>, name: &str, asked: Asked<'py>) -> Outcome<Object<'py>> {
        let (summary, counted) = self.counted(py)?;
        let question = self.question(&summary, name, &asked)?;
        let answer = question.answer(&counted.totals, counted.shapes.as_ref())?;
        warn(py, answer.warnings)?;
        let value = match answer.value {
            None if question.zero_division != ZeroDivision::Warn => f64::NAN,
            value => or_warn(py, value, f64::NAN, &format!("{name} is undefined on these rows."))?,
        };
        object(py, (value, answer.denominator, output::value(py, question.positive.value())?))
    }

    fn table<'py>(
        &self,
        py: Python<'py>,
        names: Vec<String>,
        asked: Asked<'py>,
    ) -> Outcome<Object<'py>> {
        let summary = self.summary(py)?;
        let mut questions = names
            .iter()
            .map(|name| self.question(&summary, name, &asked))
            .collect::<Outcome<Vec<_>>>()?;
        let warns = options::zero_division_or_none(&asked.2)? == ZeroDivision::Warn;
        for question in questions.iter_mut().filter(|_| warns) {
            question.zero_division = ZeroDivision::Undefined;
        }
        let lines = run_sized(py, summary.size(), false, |threads| {
            threads.for_work(512 * summary.size()).map_in_batches(summary.groups().len(), |group| {
                let Counted { totals, shapes } = summary.counted(Some(group))?;
                let answer = |question: &Question| {
                    let answer = question.answer(&totals, shapes.as_ref())?;
                    Ok((answer.value.unwrap_or(f64::NAN), warns && answer.is_partly_undefined))
                };
                Ok(Line {
                    classes: classes_present(&totals, shapes.is_some()),
                    true_classes: totals.tables.iter().filter(|own| own.support() != 0.0).count(),
                    figures: questions.iter().map(answer).collect::<Result<_>>()?,
                })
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
        let (names, mut summary) = saved::restore_labels(saved, self.settings.multilabel)?;
        if let Summary::Pairs(pairs) = &summary {
            let rules = &self.settings.rules;
            let Pairs { labels, cells, .. } = &*pairs.counts;
            if !rules.allow_no_answer() && cells.iter().any(|cell| cell[2] == NO_ANSWER) {
                refuse!("a cell has no prediction");
            }
            // Version 1 kept a predicted `ignore` value as a label.
            if rules.ignore.as_ref().is_some_and(|label| labels.position(label).is_some()) {
                summary = summary.with_labels(labels, rules)?;
            }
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
