//! The kind of state that counts one class and the rest against a score.

use std::sync::Arc;

use super::{Answering, Asked, Fields, Kind, Line, Stored, Threshold, View, scores};
use crate::Result;
use crate::counts::{
    Counts, DistinctScores, Grouped, GroupedCounts, Groups, KeptScores, LabelCounts, Pairs,
    Profile, Ranking, Resolution, Scale, Snapshot,
};
use crate::labels::{Kinds, Label, Labels};
use crate::metrics::variation::{self, Found, Second};
use crate::metrics::{Answer, Metric, Question, default_positive, named_or_default};
use crate::runtime::{Threads, memory};
use crate::scan::Missing;

type Scores = Grouped<KeptScores>;

#[derive(Clone)]
pub struct Curve {
    /// [`Label::Null`] for the default.
    pub pos_label: Label,
    pub ignore: Option<Label>,
    pub digits: Option<usize>,
    pub missing: Missing,
    /// The distinct scores that a state may hold, over all its groups.
    pub most_scores: usize,
}

impl Curve {
    /// Where the positive class is among the labels of some rows. One that is named stands against
    /// all others, and its rows may be yet to come.
    pub fn positive(&self, labels: &Labels) -> Result<Option<usize>> {
        if self.pos_label == Label::Null {
            if labels.len() > 2 {
                refuse!(TooManyClassesForCurve, listed: labels.describe_all());
            }
            return named_or_default(labels, &self.pos_label);
        }
        let is_text = |label: &Label| matches!(label, Label::Text(_));
        match labels.values.first() {
            Some(label) if is_text(label) != is_text(&self.pos_label) => {
                named_or_default(labels, &self.pos_label)
            }
            _ => Ok(labels.position(&self.pos_label)),
        }
    }

    /// Nothing is answered while the positive class looks misspelt.
    fn check_positive(&self, counts: &Scores) -> Result<()> {
        named_or_default(&counts.labels, &self.pos_label).map(drop)
    }

    /// Where the positive class and the ignored label are, among those of a batch.
    pub fn positive_and_ignored(&self, found: &Labels) -> Result<[Option<usize>; 2]> {
        let Some(ignore) = &self.ignore else { return Ok([self.positive(found)?, None]) };
        if (found.kinds | Kinds::of(ignore.value())).mixes_numbers_and_text() {
            refuse!(IgnoreOfOtherType, value: ignore.value());
        }
        let mut classes = found.clone();
        classes.values.retain(|label| label != ignore);
        let positive = self.positive(&classes)?.and_then(|at| found.position(&classes.values[at]));
        Ok([positive, found.position(ignore)])
    }

    /// The negative label and the positive one. A class that no row has gets the obvious label, and
    /// so do several negative ones together.
    pub(super) fn two_classes(&self, labels: &Labels) -> Result<Labels> {
        named_or_default(labels, &self.pos_label)?;
        let positive = match &self.pos_label {
            Label::Null => default_positive(labels)?,
            named => named.clone(),
        };
        let found = labels.values.iter().find(|&label| *label != positive).cloned();
        let negative = found.filter(|_| labels.len() <= 2).unwrap_or_else(|| match &positive {
            Label::Text(text) => Label::Text(format!("not {text}").into()),
            other => Label::Int((*other == Label::Int(0)).into()),
        });
        Ok(Labels { values: vec![negative, positive], kinds: labels.kinds })
    }

    pub(super) fn admit_labels<C: GroupedCounts>(
        &self,
        earlier: &[Arc<C>],
        new: &[Arc<C>],
    ) -> Result<()> {
        let is_ignored = |label| self.ignore.as_ref() == Some(label);
        if new.iter().any(|part| part.labels().values.iter().any(is_ignored)) {
            refuse!("rows with the ignored label were counted");
        }
        let all = earlier
            .iter()
            .chain(new)
            .try_fold(Labels::default(), |labels, part| Result::Ok(labels.union(part.labels())?.0));
        self.positive(&all?).map(drop)
    }

    /// For restored counts. `has_rows` is of the positives and of the negatives.
    pub(super) fn check_labelled(&self, labels: &Labels, has_rows: [bool; 2]) -> Result<()> {
        let has_positive = self.positive(labels)?.is_some();
        if has_rows[0] && !has_positive || has_rows[1] && labels.len() <= has_positive.into() {
            refuse!("a class has rows but no label");
        }
        Ok(())
    }

    fn resolution(&self, profile: &Profile) -> Resolution {
        Resolution { precision: profile.precision.unwrap_or_default(), digits: self.digits }
    }
}

/// Whether one scale is sure to hold all these scores.
fn share_a_scale<'c>(all: impl Iterator<Item = &'c Arc<Scores>> + Clone) -> bool {
    let scale = |counts: &Arc<Scores>| Some(counts.parts.first()?.scale());
    let mut scales = all.clone().filter_map(scale);
    let wholes = all.filter(|counts| scale(counts) != Some(Scale::Float));
    scales.next().is_none_or(|first| scales.all(|scale| scale == first))
        || wholes.flat_map(|counts| &counts.parts).all(KeptScores::fits_a_float)
}

impl Kind for Curve {
    type Counts = Scores;
    type Open = ();

    fn admit(&self, earlier: &[Arc<Scores>], new: &[Arc<Scores>]) -> Result<()> {
        let all = earlier.iter().chain(new);
        self.admit_labels(earlier, new)?;
        if !share_a_scale(all.clone()) {
            // Only adding them up shows whether they can be.
            scores::sum(all.clone())?;
        }
        let distinct = |counts: &Scores| scores::distinct_scores(&counts.parts, Threads::ONE);
        if scores::exceed(all, self.most_scores, distinct)? {
            refuse!(TooManyScores, value: self.most_scores);
        }
        Ok(())
    }

    fn classes(&self, counts: &Scores) -> Result<Labels> {
        self.two_classes(&counts.labels)
    }

    /// The new names have to keep which class is the positive one. The other may become several.
    fn renamed(&self, counts: &Scores, names: &Labels) -> Result<Scores> {
        memory::check_room(counts.footprint(), "renaming so many counts")?;
        Ok(Scores::new(names.sorted(), counts.groups.clone(), counts.parts.clone()))
    }

    fn save(&self, snapshot: &Snapshot<Scores>, threads: Threads) -> Result<Fields> {
        let Snapshot { counts, profile } = snapshot;
        let curves = scores::save_curves(counts.parts.iter(), threads)?;
        Ok(vec![("counts", curves), scores::save_precision(profile)])
    }

    fn restore<S: Stored>(
        &self,
        saved: &S,
        labels: Labels,
        groups: Groups,
        weighted: bool,
    ) -> std::result::Result<Snapshot<Scores>, S::Error> {
        let (parts, mut profile) = scores::restore_curves(
            &saved.field("counts")?,
            (&labels, &groups),
            self.digits,
            weighted,
        )?;
        profile.precision = scores::restore_precision(saved)?;
        for part in &parts {
            self.check_labelled(&labels, part.ranking().totals().map(|total| total > 0.0))?;
        }
        let parts = parts.into_iter().map(KeptScores::from).collect();
        Ok(Snapshot { counts: Scores::new(labels, groups, parts).into(), profile })
    }
}

impl Answering for Curve {
    fn question(&self, counts: &Scores, name: &str, asked: &Asked) -> Result<Question> {
        self.check_positive(counts)?;
        let (metric, zero_division) = (Metric::named(name)?, asked.zero_division);
        Ok(Question { metric, positive: self.pos_label.clone(), labels: None, zero_division })
    }

    fn line(
        &self,
        Snapshot { counts, profile }: &Snapshot<Scores>,
        group: Option<usize>,
        questions: &[Question],
        threads: Threads,
    ) -> Result<Line> {
        let ranking = counts.of(group)?.ranking(threads)?;
        let answer = |question: &Question| {
            question.metric.of_scores(&*ranking, self.resolution(profile), threads).map(Answer::of)
        };
        let classes = ranking.totals().iter().filter(|&&weight| weight > 0.0).count();
        Ok(Line {
            weight: ranking.totals().iter().sum(),
            classes,
            true_classes: classes,
            answers: questions.iter().map(answer).collect::<Result<_>>()?,
        })
    }

    fn variation(
        &self,
        Snapshot { counts, profile }: &Snapshot<Scores>,
        second: Second<'_, Scores>,
        question: &Question,
        threads: Threads,
    ) -> Result<Found> {
        variation::of_curve(
            question.metric,
            counts.whole()?,
            &second.design()?,
            self.resolution(profile),
            threads,
        )
    }
}

impl View<Curve> {
    /// All groups together.
    pub fn whole(&self, threads: Threads) -> Result<Arc<dyn DistinctScores>> {
        self.kind.check_positive(self.counts())?;
        self.counts().whole()?.ranking(threads)
    }

    pub fn resolution(&self) -> Resolution {
        self.kind.resolution(&self.snapshot.profile)
    }

    /// What flagging the scores from `threshold` up predicts.
    pub fn at(&self, threshold: Threshold) -> Result<Snapshot<LabelCounts>> {
        let (cutoff, counts) = (threshold.cutoff(self.resolution())?, self.counts());
        let bytes = counts.groups.footprint() + 256 * counts.parts.len();
        memory::check_room(bytes, "the counts of so many groups")?;
        let pairs = Pairs::at_threshold(counts, &self.classes()?, cutoff);
        let profile = Profile { precision: None, ..self.snapshot.profile.clone() };
        Ok(Snapshot { counts: LabelCounts::Single(pairs).into(), profile })
    }
}
