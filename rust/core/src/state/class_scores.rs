//! The kind of state that counts true labels against a score for each class.

use std::sync::Arc;

use super::{
    Answering, Asked, Confusion, Fields, Kind, Line, Saved, Stored, Threshold, View, scores,
};
use crate::Result;
use crate::counts::{
    Amount, Amounts, Bin, CALIBRATION_BINS, ClassCounts, ClassSums, Grouped, GroupedCounts, Groups,
    KeptScores, LabelCounts, Multilabel, Profile, Resolution, Scale, Shapes, Snapshot, Tables,
    Totals,
};
use crate::labels::{Kinds, Label, Labels};
use crate::metrics::variation::{self, Found, Reason, Second};
use crate::metrics::{
    Answer, Formula, Metric, Question, ScoreMetric, default_positive, positive_class,
};
use crate::runtime::Threads;
use crate::scan::{ClassJob, USUAL_THRESHOLD};

#[derive(Clone)]
pub struct ClassScores {
    /// The options of the counts of the top classes.
    pub top: Confusion,
    pub logits: bool,
    pub curves: bool,
    pub digits: Option<usize>,
    /// The distinct scores that a state may hold, over all its classes and groups.
    pub most_scores: usize,
}

impl ClassScores {
    pub fn job(&self) -> ClassJob<'_> {
        let Self { logits, curves, digits, .. } = *self;
        ClassJob { rules: &self.top.rules, multilabel: self.top.multilabel, logits, curves, digits }
    }

    /// The options of the top classes, with every class that has scores as a class.
    fn over_columns(&self, counts: &ClassCounts) -> Confusion {
        let (mut top, columns) = (self.top.clone(), &counts.sums.labels);
        if top.classes.is_none() && !columns.is_empty() {
            (top.classes, top.rules.classes) = (Some(columns.clone()), Some(columns.clone()));
        }
        top
    }

    fn resolution(&self, profile: &Profile) -> Resolution {
        Resolution { precision: profile.precision.unwrap_or_default(), digits: self.digits }
    }

    fn curves_a_group(&self, columns: &Labels) -> usize {
        let has_curves = self.curves && !columns.is_empty();
        if has_curves { columns.len() + usize::from(!self.top.multilabel) } else { 0 }
    }

    fn check_has_scores(&self, counts: &ClassCounts) -> Result<()> {
        if counts.sums.labels.is_empty() && counts.depth > 0 {
            refuse!("This needs scores, and these rows have only ranked labels.");
        }
        Ok(())
    }

    fn check_has_curves(&self, counts: &ClassCounts) -> Result<()> {
        self.check_has_scores(counts)?;
        if !self.curves {
            refuse!(CurvesLeftOut);
        }
        Ok(())
    }

    fn check_single_labels(&self) -> Result<()> {
        if self.top.multilabel {
            refuse!("This needs one true class a row. For one label of several, use its curve.");
        }
        Ok(())
    }

    /// Those whose curves a question is about.
    fn scored_classes(&self, counts: &ClassCounts, question: &Question) -> Result<Vec<Label>> {
        Ok(match &question.labels {
            _ if !question.metric.is_average() => vec![question.positive.clone()],
            Some(listed) => listed.values.clone(),
            None => self.classes(counts)?.values,
        })
    }

    /// The curves of some classes, or none if there are no rows.
    fn curves_of<'c>(
        &self,
        (counts, sums): (&ClassCounts, &'c ClassSums),
        classes: &[Label],
    ) -> Vec<&'c KeptScores> {
        let curve = |label| Some(sums.curve(counts.sums.labels.position(label)?));
        classes.iter().filter_map(curve).collect()
    }
}

fn top_of(Snapshot { counts, profile }: &Snapshot<ClassCounts>) -> Snapshot<LabelCounts> {
    Snapshot { counts: counts.top.clone(), profile: Profile { precision: None, ..profile.clone() } }
}

impl Kind for ClassScores {
    type Counts = ClassCounts;
    type Open = ();

    fn no_counts(&self) -> ClassCounts {
        ClassCounts { top: self.top.no_counts().into(), ..ClassCounts::default() }
    }

    fn admit(&self, earlier: &[Arc<ClassCounts>], new: &[Arc<ClassCounts>]) -> Result<()> {
        self.top.admit(&[], &new.iter().map(|part| part.top.clone()).collect::<Vec<_>>())?;
        let first = earlier.iter().chain(new).find(|part| part.has_columns_or_lists());
        for part in new {
            first.unwrap_or(part).check_same_columns(part)?;
            let columns = &part.sums.labels;
            let classes = self.top.rules.classes.as_ref().filter(|_| !columns.is_empty());
            if let Some(classes) = classes.filter(|classes| classes.values != columns.values) {
                let (columns, classes) = (columns.describe_all(), classes.describe_all());
                refuse!("The scores are for {columns}, but the classes are {classes}.");
            }
        }
        let distinct = |counts: &ClassCounts| {
            scores::distinct_scores(
                counts.sums.parts.iter().flat_map(|own| &own.curves),
                Threads::ONE,
            )
        };
        if self.curves && scores::exceed(earlier.iter().chain(new), self.most_scores, distinct)? {
            refuse!(TooManyClassScores, value: self.most_scores);
        }
        Ok(())
    }

    fn classes(&self, counts: &ClassCounts) -> Result<Labels> {
        self.over_columns(counts).classes(&counts.top)
    }

    fn for_groups(&self, counts: &ClassCounts) -> Self {
        let are_lists = counts.sums.labels.is_empty();
        let top = if are_lists { self.top.for_groups(&counts.top) } else { self.top.clone() };
        Self { top, ..*self }
    }

    /// Only lists can be renamed, since the classes of columns settle the order of the curves.
    fn renamed(&self, counts: &ClassCounts, names: &Labels) -> Result<ClassCounts> {
        if !counts.sums.labels.is_empty() {
            refuse!("The classes of columns of scores cannot be renamed.");
        }
        Ok(ClassCounts { top: self.top.renamed(&counts.top, names)?.into(), ..counts.clone() })
    }

    fn save(&self, snapshot: &Snapshot<ClassCounts>, threads: Threads) -> Result<Fields> {
        let Grouped { labels: columns, parts, .. } = &snapshot.counts.sums;
        let reals = |reals: Vec<f64>| Saved::Amounts(Amounts::Real(reals));
        let of_group = |sums: &ClassSums| {
            let bins = sums.bins.iter().flat_map(|bin| [bin.weight, bin.positives, bin.expected]);
            // JSON has no infinity.
            let log_loss = sums.log_loss.into_iter().take_while(|sum| sum.is_finite());
            let losses = sums.brier.into_iter().chain([sums.mistaken_squares]).chain(log_loss);
            Saved::Record(vec![
                ("ranks", Saved::Amounts(sums.ranks.clone())),
                ("losses", reals(losses.collect())),
                ("bins", reals(bins.collect())),
            ])
        };
        let curve = |at: usize| scores::save_curves(parts.iter().map(|own| own.curve(at)), threads);
        let curves = (0..self.curves_a_group(columns)).map(curve).collect::<Result<_>>()?;
        let mut fields = self.top.save(&top_of(snapshot), threads)?;
        fields.extend([
            ("columns", Saved::Labels(columns.clone())),
            ("depth", Saved::Amounts(Amounts::Whole(vec![snapshot.counts.depth as i64]))),
            ("sums", Saved::List(parts.iter().map(of_group).collect())),
            ("curves", Saved::List(curves)),
            scores::save_precision(&snapshot.profile),
        ]);
        Ok(fields)
    }

    fn restore<S: Stored>(
        &self,
        saved: &S,
        labels: Labels,
        groups: Groups,
        weighted: bool,
    ) -> std::result::Result<Snapshot<ClassCounts>, S::Error> {
        let Snapshot { counts: top, mut profile } =
            self.top.restore(saved, labels, groups.clone(), weighted)?;
        profile.precision = scores::restore_precision(saved)?;
        let (columns, depth) = (saved.field("columns")?.labels()?, saved.wholes::<u32>("depth")?);
        let (all, curves) = (saved.field("sums")?.items()?, saved.field("curves")?.items()?);
        columns.check("columns")?;
        let has_columns =
            |labels: &Labels| labels.values.iter().all(|own| columns.position(own).is_some());
        let fit = columns.is_sorted() && (columns.is_empty() || has_columns(top.labels()));
        let (&[depth], true) = (
            &depth[..],
            fit && all.len() == groups.len() && curves.len() == self.curves_a_group(&columns),
        ) else {
            refuse!("the columns, sums and curves do not fit each other");
        };
        let mut parts = Vec::new();
        for (part, &rows) in all.iter().zip(&groups.rows) {
            let (losses, bins) = (part.amounts("losses")?, part.amounts("bins")?);
            if !(3..=5).contains(&losses.len()) || bins.len() != 3 * CALIBRATION_BINS {
                refuse!("a group's losses or bins have the wrong length");
            }
            let bin = |at: usize| [0, 1, 2].map(|field| bins.real(3 * at + field));
            let sums = ClassSums {
                ranks: part.amounts("ranks")?,
                brier: [losses.real(0), losses.real(1)],
                mistaken_squares: losses.real(2),
                log_loss: [3, 4]
                    .map(|at| losses.to_reals().get(at).copied().unwrap_or(f64::INFINITY)),
                bins: std::array::from_fn(bin).map(|[weight, positives, expected]| Bin {
                    weight,
                    positives,
                    expected,
                }),
                curves: Vec::new(),
            };
            let ranked_rows = if self.top.multilabel { 0 } else { rows };
            sums.check_restored((!weighted).then_some(ranked_rows), depth as usize)?;
            parts.push(sums);
        }
        for curve in &curves {
            let (counts, _) =
                scores::restore_curves(curve, (&columns, &groups), self.digits, weighted)?;
            for (part, counts) in parts.iter_mut().zip(counts) {
                if counts.scale != Scale::Float {
                    refuse!("a curve's scores are not floats");
                }
                part.curves.push(counts.into());
            }
        }
        let sums = Grouped::new(columns, groups, parts);
        Ok(Snapshot { counts: ClassCounts { top, sums, depth: depth as usize }.into(), profile })
    }
}

impl Answering for ClassScores {
    fn question(&self, counts: &ClassCounts, name: &str, asked: &Asked) -> Result<Question> {
        let mut question = self.over_columns(counts).question(&counts.top, name, asked)?;
        match question.metric.formula {
            Formula::Top(k) if counts.sums.labels.is_empty() && (1..k).contains(&counts.depth) => {
                refuse!("{name} needs {k} ranked labels a row, and these have {}.", counts.depth)
            }
            Formula::Top(_) | Formula::ReciprocalRank => self.check_single_labels()?,
            Formula::OverClasses(..) => self.check_has_curves(counts)?,
            Formula::Scores(
                ScoreMetric::RocAuc | ScoreMetric::AveragePrecision | ScoreMetric::Ks,
            ) => {
                self.check_has_curves(counts)?;
                let classes = self.classes(counts)?.sorted();
                if question.positive == Label::Null {
                    if classes.len() > 2 || self.top.multilabel {
                        refuse!(MetricNeedsPositive, value: name, listed: "roc_auc_ovr");
                    }
                    question.positive = default_positive(&classes)?;
                }
                positive_class(&classes, &question.positive)?;
            }
            Formula::Scores(_) => self.check_single_labels().and(self.check_has_scores(counts))?,
            _ => {}
        }
        Ok(question)
    }

    fn line(
        &self,
        snapshot: &Snapshot<ClassCounts>,
        group: Option<usize>,
        questions: &[Question],
        threads: Threads,
    ) -> Result<Line> {
        let (counts, resolution) = (&*snapshot.counts, self.resolution(&snapshot.profile));
        let of_labels: Vec<_> =
            questions.iter().filter(|own| !own.metric.needs_scores()).cloned().collect();
        let line = self.top.line(&top_of(snapshot), group, &of_labels, threads)?;
        let mut of_labels = line.answers.into_iter();
        let answer = |question @ Question { metric, .. }: &Question| {
            if !metric.needs_scores() {
                return Ok(of_labels.next().unwrap_or_default());
            }
            let sums = counts.sums.of(group)?;
            if let Some(ratio) = metric.of_class_sums(sums, counts.sums.labels.len()) {
                return Ok(Answer::of(ratio));
            }
            let classes = self.scored_classes(counts, question)?;
            metric
                .of_curves(&self.curves_of((counts, sums), &classes), resolution, threads)
                .map(Answer::of)
        };
        Ok(Line { answers: questions.iter().map(answer).collect::<Result<_>>()?, ..line })
    }

    fn variation(
        &self,
        snapshot: &Snapshot<ClassCounts>,
        second: Second<'_, ClassCounts>,
        question: &Question,
        threads: Threads,
    ) -> Result<Found> {
        let (metric, counts) = (question.metric, &*snapshot.counts);
        if !metric.needs_scores() {
            return self.top.variation(
                &top_of(snapshot),
                second.map(|own| &*own.top),
                question,
                threads,
            );
        }
        let (sums, design) = (counts.sums.whole()?, second.map(|own| &own.sums).design()?);
        let (columns, resolution) = (&counts.sums.labels, self.resolution(&snapshot.profile));
        if let Some(ratio) = metric.of_class_sums(sums, columns.len()) {
            let found = ratio
                .value()
                .map(|_| variation::of_class_sums(&metric, sums, &design, columns.len()));
            return Ok(
                found.map_or(Err(Reason::Undefined), |found| found.unwrap_or(Err(Reason::Gaps)))
            );
        }
        let places = self
            .scored_classes(counts, question)?
            .into_iter()
            .filter_map(|label| columns.position(&label));
        let curves: Vec<_> =
            places.map(|at| (sums.curve(at), design.map(|own| own.curve(at)))).collect();
        match &curves[..] {
            [(curve, design)] if !metric.is_average() => {
                variation::of_curve(metric, curve, design, resolution, threads)
            }
            _ => variation::over_curves(metric, &curves, self.top.multilabel, resolution, threads),
        }
    }
}

impl View<ClassScores> {
    pub fn top(&self) -> Snapshot<LabelCounts> {
        top_of(&self.snapshot)
    }

    /// The counts of a class against the rest, or else of the top class's being right.
    pub fn curve(&self, class: Option<&Label>) -> Result<Snapshot<Grouped<KeptScores>>> {
        let Grouped { labels: columns, groups, parts, .. } = &self.counts().sums;
        self.kind.check_has_curves(self.counts())?;
        let place = match class {
            None => self.kind.check_single_labels().map(|()| Some(columns.len()))?,
            Some(label) => columns.position(label),
        };
        if let (Some(label), None, false) = (class, place, columns.is_empty()) {
            refuse!("{} is none of the classes ({}).", label.value(), columns.describe_all());
        }
        let curves: Vec<_> =
            parts.iter().map(|own| own.curve(place.unwrap_or(0)).clone()).collect();
        let totals: Vec<_> = curves.iter().map(|curve| curve.split(None)).collect();
        let has = |class: usize| totals.iter().any(|[all, _]| all.real(class) > 0.0);
        let values =
            [(0, has(1)), (1, has(0))].into_iter().filter(|own| own.1).map(|own| Label::Int(own.0));
        let labels = Labels { values: values.collect(), kinds: Kinds::BOOL };
        let profile = Profile { kinds: Kinds::BOOL, ..self.snapshot.profile.clone() };
        Ok(Snapshot { counts: Grouped::new(labels, groups.clone(), curves).into(), profile })
    }

    /// A metric of scores for each of some classes, against the rest. An undefined one is NaN.
    pub fn of_each_class(
        &self,
        name: &str,
        classes: &Labels,
        threads: Threads,
    ) -> Result<Vec<f64>> {
        let (kind, counts) = (&self.kind, self.counts());
        kind.check_has_curves(counts)?;
        kind.over_columns(counts).check_listed(&counts.top, classes)?;
        let curves = kind.curves_of((counts, counts.sums.whole()?), &classes.values);
        let figures = Metric::named(name)?.of_each_curve(
            &curves,
            kind.resolution(&self.snapshot.profile),
            threads,
        )?;
        let mut figures: Vec<_> = figures.into_iter().map(|own| own.0).collect();
        figures.resize(classes.len(), f64::NAN);
        Ok(figures)
    }

    pub fn bins(&self) -> Result<[Bin; CALIBRATION_BINS]> {
        self.kind.check_single_labels().and(self.kind.check_has_scores(self.counts()))?;
        Ok(self.counts().sums.whole()?.bins)
    }

    /// What predicting each label from `threshold` up gives.
    pub fn at(&self, threshold: Threshold) -> Result<Snapshot<LabelCounts>> {
        if !self.kind.top.multilabel {
            refuse!("at() is for multilabel data. Use confusion, or the curve of one class.");
        }
        let Grouped { labels, groups, parts, .. } = &self.counts().sums;
        if threshold.nearest_float == USUAL_THRESHOLD {
            return Ok(self.top());
        }
        self.kind.check_has_curves(self.counts())?;
        self.check_room(1)?;
        let cutoff = threshold.cutoff(self.kind.resolution(&self.snapshot.profile))?;
        let last_flagged = Scale::Float.last_reaching(cutoff);
        let of_group = |sums: &ClassSums| {
            let mut tables = Amounts::default();
            for [passed, flagged] in sums.curves.iter().map(|curve| curve.split(last_flagged)) {
                for (side, class) in [(&passed, 1), (&flagged, 1), (&passed, 0), (&flagged, 0)] {
                    tables.push_from(side, class);
                }
            }
            let weight = each_amount!(&tables, all => Amount::wrap(vec![Amount::total(all[..4].iter().copied())]));
            let shapes = Shapes { shapes: vec![Shapes::UNKNOWN], amounts: weight.clone() };
            Multilabel {
                totals: Totals { labels: labels.clone(), tables: Tables::new(tables) },
                shapes,
                weight,
            }
        };
        let counts =
            Grouped::new(labels.clone(), groups.clone(), parts.iter().map(of_group).collect());
        Ok(Snapshot { counts: LabelCounts::Multilabel(counts).into(), ..self.top() })
    }
}
