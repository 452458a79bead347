//! The kind of state that counts true labels against predicted ones.

use std::sync::Arc;

use super::{Answering, Asked, Fields, Kind, Line, Saved, State, Stored, View};
use crate::counts::{
    Amounts, Cells, Counts, Grouped, GroupedCounts, Groups, LabelCounts, Multilabel, NO_ANSWER,
    Pairs, Shapes, Snapshot, Tables, Totals,
};
use crate::labels::{Label, Labels};
use crate::metrics::variation::{self, Found, Second};
use crate::metrics::{ClassMetric, Metric, Question, Scorer, default_positive, positive_class};
use crate::runtime::{Threads, memory};
use crate::scan::{Batch, PairStream, Rules};
use crate::{Result, Warning};

const CELL: [&str; 3] = ["group", "true", "predicted"];
const SHAPE: [&str; 3] = ["tp", "fp", "fn"];

#[derive(Clone)]
pub struct Confusion {
    pub rules: Rules,
    /// `classes=`, in the caller's order. It may list the ignored label, to name a column of scores.
    pub classes: Option<Labels>,
    pub multilabel: bool,
}

impl Confusion {
    /// `rules` have the `classes` sorted.
    pub fn new(rules: Rules, classes: Option<Labels>, multilabel: bool) -> Result<Self> {
        if multilabel && rules.allow_no_answer() {
            refuse!(NoAnswerInMultilabel);
        }
        Ok(Self { rules, classes, multilabel })
    }

    /// The label of each column of indicators, which may have `names`.
    pub fn indicator_columns(&self, names: Option<Labels>, width: usize) -> Result<Labels> {
        match (names, &self.classes) {
            // pandas numbers the columns that have no names.
            (Some(names), _) if names != Labels::numbered(width)? => Ok(names),
            (_, Some(classes)) if classes.len() == width => Ok(classes.clone()),
            (_, Some(classes)) => refuse!(
                "y_true has {width} columns, but there are {} classes. Pass a column for each.",
                classes.len()
            ),
            _ => Labels::numbered(width),
        }
    }

    /// The given classes or else those that were found, without the ignored label.
    pub(super) fn shown(&self, given: &Option<Labels>, counts: &impl GroupedCounts) -> Labels {
        let mut shown = given.as_ref().unwrap_or(counts.labels()).clone();
        shown.values.retain(|label| Some(label) != self.rules.ignore.as_ref());
        shown
    }

    pub(super) fn admit_labels(&self, labels: &Labels) -> Result<()> {
        if self.rules.ignore.as_ref().is_some_and(|label| labels.position(label).is_some()) {
            refuse!("rows with the ignored label were counted");
        }
        if let Some(classes) = &self.rules.classes
            && let Some(at) = labels.values.iter().position(|own| classes.position(own).is_none())
        {
            refuse!(
                "The label {} is none of the classes ({}).",
                labels.shown(at),
                classes.describe_all()
            );
        }
        Ok(())
    }

    /// With these classes, unless it has its own.
    pub(super) fn over(&self, labels: &Labels) -> Self {
        let found = || Some(labels.clone()).filter(|labels| !labels.is_empty());
        let rules =
            Rules { classes: self.rules.classes.clone().or_else(found), ..self.rules.clone() };
        Self { rules, classes: self.classes.clone().or_else(found), ..*self }
    }

    /// Refuses a `labels=` that names something other than classes.
    pub(super) fn check_listed(&self, counts: &LabelCounts, listed: &Labels) -> Result<()> {
        let known = self.shown(&self.rules.classes, counts);
        let found = known.positions(listed, "labels")?;
        let absent: Vec<_> = (0..listed.len()).filter(|&at| found[at].is_none()).collect();
        let is_ignored = |&at: &usize| self.rules.ignore.as_ref() == Some(&listed.values[at]);
        // Without classes, a label may just not have come up yet.
        let is_wrong = !absent.is_empty() && self.classes.is_some()
            || absent.len() == listed.len() && !known.is_empty()
            || absent.iter().any(is_ignored);
        if is_wrong {
            refuse!(LabelsAreNoClasses, value: listed.describe(absent.into_iter()), listed: known.describe_all());
        }
        Ok(())
    }
}

impl Kind for Confusion {
    type Counts = LabelCounts;
    type Open = Box<PairStream>;

    fn no_counts(&self) -> LabelCounts {
        if self.multilabel {
            LabelCounts::Multilabel(Grouped::default())
        } else {
            LabelCounts::default()
        }
    }

    fn close(&self, open: &mut Self::Open) -> Result<Option<Snapshot<LabelCounts>>> {
        Ok(Some(open.snapshot(&self.rules)?.map(LabelCounts::Single)))
    }

    fn admit(&self, _: &[Arc<LabelCounts>], new: &[Arc<LabelCounts>]) -> Result<()> {
        new.iter().try_for_each(|part| self.admit_labels(part.labels()))
    }

    fn classes(&self, counts: &LabelCounts) -> Result<Labels> {
        memory::check_room(counts.footprint(), "so many labels")?;
        Ok(self.shown(&self.classes, counts))
    }

    fn for_groups(&self, counts: &LabelCounts) -> Self {
        self.over(counts.labels())
    }

    fn renamed(&self, counts: &LabelCounts, names: &Labels) -> Result<LabelCounts> {
        if names.len() != counts.labels().len() {
            refuse!("There are {} labels to rename, not {}.", counts.labels().len(), names.len());
        }
        let mut pairs = counts.pairs()?.with_labels(names, |label| self.rules.is_answer(label))?;
        // The type of what was no answer does not matter.
        pairs.labels.kinds = names.kinds.among(&pairs.labels.values);
        Ok(LabelCounts::Single(pairs))
    }

    fn save(&self, snapshot: &Snapshot<LabelCounts>, _: Threads) -> Result<Fields> {
        let counts = &*snapshot.counts;
        let kinds = counts.labels().kinds;
        let of_group = |Multilabel { totals, shapes, weight }: &Multilabel| {
            Saved::Record(vec![
                ("labels", Saved::Labels(Labels { kinds, ..totals.labels.clone() })),
                ("tables", Saved::Amounts(totals.tables.amounts.clone())),
                ("shapes", Saved::cells(SHAPE, &shapes.shapes, &shapes.amounts)),
                ("weight", Saved::Amounts(weight.clone())),
            ])
        };
        let saved = match counts {
            LabelCounts::Single(pairs) => Saved::cells(CELL, &pairs.cells, &pairs.amounts),
            LabelCounts::Multilabel(all) => Saved::List(all.parts.iter().map(of_group).collect()),
        };
        Ok(vec![("counts", saved)])
    }

    fn restore<S: Stored>(
        &self,
        saved: &S,
        labels: Labels,
        groups: Groups,
        weighted: bool,
    ) -> std::result::Result<Snapshot<LabelCounts>, S::Error> {
        let counts = saved.field("counts")?;
        if self.multilabel {
            let of_group = |part: &S| {
                let (labels, tables) = (part.field("labels")?.labels()?, part.amounts("tables")?);
                let (shapes, amounts) = part.field("shapes")?.cells(SHAPE)?;
                let totals = Totals { labels, tables: Tables::new(tables) };
                Ok(Multilabel {
                    totals,
                    shapes: Shapes { shapes, amounts },
                    weight: part.amounts("weight")?,
                })
            };
            let parts = counts
                .items()?
                .iter()
                .map(of_group)
                .collect::<std::result::Result<_, S::Error>>()?;
            let all = Grouped::<Multilabel>::new(labels, groups, parts);
            return Ok(all.restored(weighted)?.map(LabelCounts::Multilabel));
        }
        let (cells, amounts) = counts.cells(CELL)?;
        if !self.rules.allow_no_answer() && cells.iter().any(|cell| cell[2] == NO_ANSWER) {
            refuse!("a cell has no prediction");
        }
        let mut restored =
            Pairs { labels, groups, cells, amounts }.restored(weighted)?.map(LabelCounts::Single);
        // Version 1 kept a predicted `ignore` value as a label.
        let labels = restored.counts.labels();
        if self.rules.ignore.as_ref().is_some_and(|label| labels.position(label).is_some()) {
            restored.counts = self.renamed(&restored.counts, labels)?.into();
        }
        Ok(restored)
    }
}

impl Answering for Confusion {
    fn question(&self, counts: &LabelCounts, name: &str, asked: &Asked) -> Result<Question> {
        let (metric, mut positive) = (Metric::named(name)?, asked.positive.clone());
        if metric.needs_positive_class() {
            let classes = self.shown(&self.rules.classes, counts);
            if positive == Label::Null {
                if classes.len() > 2 || self.multilabel {
                    refuse!(MetricNeedsPositive, value: name, listed: "f1_macro");
                }
                positive = default_positive(&classes)?;
            }
            positive_class(&classes, &positive)?;
        }
        asked.labels.as_ref().map(|listed| self.check_listed(counts, listed)).transpose()?;
        Ok(Question {
            metric,
            positive,
            labels: asked.labels.clone(),
            zero_division: asked.zero_division,
        })
    }

    fn line(
        &self,
        snapshot: &Snapshot<LabelCounts>,
        group: Option<usize>,
        questions: &[Question],
        _: Threads,
    ) -> Result<Line> {
        if group.is_none() {
            memory::check_room(4 * snapshot.counts.footprint(), "reading so many counts")?;
        }
        let (totals, shapes) = snapshot.counts.totals(group)?;
        let classes = |holds: &dyn Fn(&Cells) -> bool| totals.tables.iter().filter(holds).count();
        Ok(Line {
            weight: totals.tables.iter().next().map_or(0.0, |own| own.support() + own.fp + own.tn),
            // A multilabel group has a table for every label, whether or not any of its rows does.
            classes: classes(&|own| !self.multilabel || own.support() != 0.0 || own.fp != 0.0),
            true_classes: classes(&|own| own.support() != 0.0),
            answers: questions
                .iter()
                .map(|question| question.answer(&totals, shapes))
                .collect::<Result<_>>()?,
        })
    }

    fn variation(
        &self,
        snapshot: &Snapshot<LabelCounts>,
        second: Second<'_, LabelCounts>,
        question: &Question,
        _: Threads,
    ) -> Result<Found> {
        memory::check_room(8 * snapshot.counts.footprint(), "reading so many counts")?;
        variation::of_labels(question, &snapshot.counts, second)
    }
}

impl State<Confusion> {
    /// Counts a small batch in place, and returns the counts of any other, to be included.
    #[inline]
    pub fn count(
        &self,
        batch: &Batch<'_>,
        key_names: &[String],
        threads: Threads,
    ) -> Result<Option<Snapshot<LabelCounts>>> {
        let (rules, scored) = (&self.kind.rules, batch.predicted.scored_classes());
        if batch.truth.is_empty() {
            return batch.check_lengths().map(|()| None);
        }
        // Python objects are not read under the lock, since that can run any code.
        let mut columns = [batch.truth, batch.predicted].into_iter().chain(batch.keys);
        let is_small = batch.truth.len() <= PairStream::SMALL_BATCH
            && columns.all(|column| column.is_shareable());
        if is_small && (scored.is_none() || rules.classes.is_some()) {
            let start = |earlier| Box::new(PairStream::after(earlier));
            return self
                .count_in_place(key_names, start, |open| open.add_small(batch, rules))
                .map(|()| None);
        }
        // Scores stand for just these classes.
        let classes = scored.map(Labels::listed).transpose()?;
        let own = classes.map(|classes| Rules { classes: Some(classes.sorted()), ..rules.clone() });
        Ok(Some(
            PairStream::count(batch, own.as_ref().unwrap_or(rules), threads)?
                .map(LabelCounts::Single),
        ))
    }
}

impl View<Confusion> {
    /// The tables of all classes or the listed ones, and some per-class metrics of each.
    pub fn per_class(
        &self,
        names: &[String],
        asked: &Asked,
    ) -> Result<(Totals, Vec<Vec<f64>>, Vec<Warning>)> {
        self.check_room(4)?;
        let listed = match &asked.labels {
            Some(listed) => self.kind.check_listed(self.counts(), listed).map(|()| listed.clone()),
            None => self.classes(),
        };
        let totals = self.counts().totals(None)?.0.pick(&listed?)?;
        let mut scorer = Scorer::new(&totals, None, asked.zero_division);
        let column = |name: &String| match ClassMetric::named(name) {
            Some(metric) => Ok(scorer.each(metric)),
            None => refuse!("{name:?} is no per-class metric, such as \"precision\" or \"f1\"."),
        };
        let (columns, warnings) =
            (names.iter().map(column).collect::<Result<_>>()?, scorer.warnings);
        Ok((totals, columns, warnings))
    }

    /// For each class, the weight of its rows whose prediction is no class.
    pub fn unanswered(&self) -> Result<Amounts> {
        let classes = self.classes()?;
        match self.counts() {
            LabelCounts::Single(pairs) => pairs.unanswered(&classes),
            LabelCounts::Multilabel(_) => Ok(Amounts::Whole(vec![0; classes.len()])),
        }
    }

    /// The true and the predicted labels of the heaviest mistakes, and their amounts.
    pub fn top_confusions(&self, most: usize) -> Result<([Labels; 2], Amounts)> {
        let pairs = self.pairs()?;
        let (cells, amounts) = pairs.top_confusions(most);
        let kinds = self.kind.classes.as_ref().unwrap_or(&pairs.labels).kinds;
        let label = |at: u32| pairs.labels.values[at as usize].clone();
        let side = |side: usize| cells.iter().map(|cell| label(cell[side])).collect();
        Ok(([0, 1].map(|at| Labels { values: side(at), kinds }), amounts))
    }

    pub fn pairs(&self) -> Result<&Pairs> {
        self.check_room(4)?;
        self.counts().pairs()
    }
}
