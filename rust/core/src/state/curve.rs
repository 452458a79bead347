//! The kind of state that counts one class and the rest against a score.

use std::sync::Arc;

use super::{Asked, Fields, Kind, Line, Saved, Stored, View};
use crate::Result;
use crate::column::Value;
use crate::counts::{
    Counts, DistinctScores, Grouped, Groups, KeptScores, LabelCounts, Pairs, PartialSums,
    Precision, Profile, Ranking, Resolution, Scale, ScoreCounts, Snapshot, round_down,
};
use crate::labels::{Label, Labels};
use crate::metrics::{Answer, Metric, Question, default_positive, named_or_default};
use crate::runtime::{Threads, memory};
use crate::scan::Missing;

type Scores = Grouped<KeptScores>;

#[derive(Clone)]
pub struct Curve {
    /// [`Label::Null`] for the default.
    pub pos_label: Label,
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

    fn resolution(&self, profile: &Profile) -> Resolution {
        Resolution { precision: profile.precision.unwrap_or_default(), digits: self.digits }
    }
}

/// Sorts each group, since only that shows how many of its scores differ.
fn distinct_scores(counts: &Scores, threads: Threads) -> Result<usize> {
    counts.parts.iter().map(|part| Ok(part.ranking(threads)?.most_thresholds())).sum()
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
        self.positive(&all.clone().try_fold(Labels::default(), |labels, part| {
            Result::Ok(labels.union(&part.labels)?.0)
        })?)?;
        let mut most = all.clone().map(|part| part.size() - part.parts.len()).sum::<usize>();
        if most > self.most_scores {
            most =
                all.clone().map(|part| distinct_scores(part, Threads::ONE)).sum::<Result<_>>()?;
        }
        if most <= self.most_scores && share_a_scale(all.clone()) {
            return Ok(());
        }
        // Only adding them up shows whether they can be.
        let mut trial = PartialSums::default();
        all.cloned().try_for_each(|part| trial.push(part))?;
        let total = trial.total()?;
        if most > self.most_scores && distinct_scores(&total, Threads::ONE)? > self.most_scores {
            refuse!(TooManyScores, value: self.most_scores);
        }
        Ok(())
    }

    /// The negative label and the positive one. A class that no row has gets the obvious label, and
    /// so do several negative ones together.
    fn classes(&self, counts @ Grouped { labels, .. }: &Scores) -> Result<Labels> {
        self.check_positive(counts)?;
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

    /// The new names have to keep which class is the positive one. The other may become several.
    fn renamed(&self, counts: &Scores, names: &Labels) -> Result<Scores> {
        memory::check_room(counts.footprint(), "renaming so many counts")?;
        Ok(Scores::new(names.sorted(), counts.groups.clone(), counts.parts.clone()))
    }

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
        let own = group.map_or_else(|| counts.whole(), |group| Ok(&counts.parts[group]))?;
        let ranking = own.ranking(threads)?;
        let answer = |question: &Question| {
            let value =
                question.metric.of_scores(&*ranking, self.resolution(profile), threads)?.value();
            Ok(Answer { value, is_partly_undefined: value.is_none(), ..Answer::default() })
        };
        let classes = ranking.totals().iter().filter(|&&weight| weight > 0.0).count();
        Ok(Line {
            classes,
            true_classes: classes,
            answers: questions.iter().map(answer).collect::<Result<_>>()?,
        })
    }

    fn save(&self, snapshot: &Snapshot<Scores>, threads: Threads) -> Result<Fields> {
        let Snapshot { counts, profile } = snapshot;
        memory::check_room(
            ScoreCounts::BYTES_A_SCORE * distinct_scores(counts, threads)?,
            "saving so many scores",
        )?;
        let of_group = |part: &KeptScores| {
            let ScoreCounts { scale, keys, amounts } = part.ranking(threads)?.to_counts(threads)?;
            let scores = Saved::Scores(scale, keys);
            Ok(Saved::Record(vec![("scores", scores), ("amounts", Saved::Amounts(amounts))]))
        };
        let precision = profile.precision.map_or(Saved::Null, |own| Saved::Text(own.name().into()));
        Ok(vec![
            ("counts", Saved::List(counts.parts.iter().map(of_group).collect::<Result<_>>()?)),
            ("precision", precision),
        ])
    }

    fn restore<S: Stored>(
        &self,
        saved: &S,
        labels: Labels,
        groups: Groups,
        weighted: bool,
    ) -> std::result::Result<Snapshot<Scores>, S::Error> {
        let mut parts = Vec::new();
        for part in saved.field("counts")?.items()? {
            let (scale, keys) = part.field("scores")?.scores()?;
            parts.push(ScoreCounts { scale, keys, amounts: part.amounts("amounts")? });
        }
        let mut profile = ScoreCounts::restored(&labels, &groups, &parts, weighted)?;
        let precision = saved.field("precision")?;
        if !precision.is_null() {
            profile.precision = Some(Precision::named(&precision.text()?)?);
        }
        let has_positive = self.positive(&labels)?.is_some();
        let has_label = [has_positive, labels.len() > has_positive.into()];
        let grid = Resolution { digits: self.digits, ..Resolution::default() };
        for part in &parts {
            let totals = part.ranking().totals();
            if (0..2).any(|class| totals[class] > 0.0 && !has_label[class]) {
                refuse!("a class has rows but no label");
            }
            if grid.digits.is_some() && part.on_grid(grid).keys != part.keys {
                refuse!("a score is not on the grid of score_digits");
            }
        }
        let parts = parts.into_iter().map(KeptScores::from).collect();
        Ok(Snapshot { counts: Scores::new(labels, groups, parts).into(), profile })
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

    /// What flagging the scores from `threshold` up predicts. `nearest` is that as a float. Unless
    /// it `is_exact`, it is first rounded to the scores' type, as numpy does.
    pub fn at(
        &self,
        threshold: Value<'_>,
        nearest: f64,
        is_exact: bool,
    ) -> Result<Snapshot<LabelCounts>> {
        let (resolution, counts) = (self.resolution(), self.counts());
        let on_grid = resolution
            .digits
            .filter(|_| nearest.is_finite())
            .map(|digits| round_down(nearest, digits));
        if let Some(below) = on_grid.filter(|&below| below != nearest) {
            refuse!(ThresholdOffGrid, value: Value::Float(nearest), listed: Value::Float(below));
        }
        let is_exact = is_exact || resolution.precision == Precision::Float64;
        let cutoff = if is_exact { threshold } else { Value::Float(resolution.cutoff(nearest)) };
        let bytes = counts.groups.footprint() + 256 * counts.parts.len();
        memory::check_room(bytes, "the counts of so many groups")?;
        let pairs = Pairs::at_threshold(counts, &self.classes()?, cutoff);
        let profile = Profile { precision: None, ..self.snapshot.profile.clone() };
        Ok(Snapshot { counts: LabelCounts::Single(pairs).into(), profile })
    }
}
