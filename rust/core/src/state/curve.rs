//! The kind of state that counts two classes against a score.

use std::sync::Arc;

use super::{Asked, Kind, Line, Saved, Stored, View};
use crate::Result;
use crate::column::Value;
use crate::counts::{
    Counts, Grouped, Groups, LabelCounts, Pairs, PartialSums, Precision, Profile, Ranking,
    Resolution, Scale, ScoreCounts, Snapshot, round_down,
};
use crate::labels::{Label, Labels};
use crate::metrics::{Answer, Metric, Question, default_positive, named_or_default};
use crate::runtime::{Threads, memory};
use crate::scan::Missing;

type Scores = Grouped<ScoreCounts>;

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
    /// Where the positive class is among labels, which have to be two classes at most.
    pub fn positive(&self, labels: &Labels) -> Result<Option<usize>> {
        if labels.len() > 2 {
            refuse!(TooManyClassesForCurve, listed: labels.describe_all());
        }
        named_or_default(labels, &self.pos_label)
    }

    fn resolution(&self, profile: &Profile) -> Resolution {
        Resolution { precision: profile.precision.unwrap_or_default(), digits: self.digits }
    }
}

fn distinct_scores(counts: &Scores) -> usize {
    counts.size() - counts.parts.len()
}

/// Whether one scale is sure to hold all these scores, as far as their ends show.
fn share_a_scale<'c>(all: impl Iterator<Item = &'c Arc<Scores>> + Clone) -> bool {
    let mut scales = all.clone().filter_map(|counts| Some(counts.parts.first()?.scale));
    let is_whole =
        |counts: &&Arc<Scores>| counts.parts.first().is_some_and(|part| part.scale != Scale::Float);
    let fits_a_float = |part: &ScoreCounts| {
        let mut ends = part.keys.first().into_iter().chain(part.keys.last());
        ends.all(|&key| part.scale.float(key).abs() < (1u64 << 53) as f64)
    };
    scales.next().is_none_or(|first| scales.all(|scale| scale == first))
        || all.filter(is_whole).flat_map(|counts| &counts.parts).all(fits_a_float)
}

impl Kind for Curve {
    type Counts = Scores;
    type Open = ();

    fn admit(&self, earlier: &[Arc<Scores>], new: &[Arc<Scores>]) -> Result<()> {
        let all = earlier.iter().chain(new);
        self.positive(&all.clone().try_fold(Labels::default(), |labels, part| {
            Result::Ok(labels.union(&part.labels)?.0)
        })?)?;
        let most = all.clone().map(|part| distinct_scores(part)).sum::<usize>();
        if most <= self.most_scores && share_a_scale(all.clone()) {
            return Ok(());
        }
        // Only adding them up shows whether they can be.
        let mut trial = PartialSums::default();
        all.cloned().try_for_each(|part| trial.push(part))?;
        if distinct_scores(&*trial.total()?) > self.most_scores {
            refuse!(TooManyScores, value: self.most_scores);
        }
        Ok(())
    }

    /// The negative label and the positive one. A class that no row has gets the obvious label.
    fn classes(&self, Grouped { labels, .. }: &Scores) -> Result<Labels> {
        let positive = match &self.pos_label {
            Label::Null => default_positive(labels)?,
            named => named.clone(),
        };
        let found = labels.values.iter().find(|&label| *label != positive).cloned();
        let negative = found.unwrap_or_else(|| match &positive {
            Label::Text(text) => Label::Text(format!("not {text}").into()),
            other => Label::Int((*other == Label::Int(0)).into()),
        });
        Ok(Labels { values: vec![negative, positive], kinds: labels.kinds })
    }

    /// The new names have to keep which class is the positive one.
    fn renamed(&self, counts: &Scores, names: &Labels) -> Result<Scores> {
        memory::check_room(counts.footprint(), "renaming so many counts")?;
        Ok(Scores::new(names.sorted(), counts.groups.clone(), counts.parts.clone()))
    }

    fn question(&self, _: &Scores, name: &str, asked: &Asked) -> Result<Question> {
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
        let ranking = own.ranking();
        let answer = |question: &Question| {
            let value = question
                .metric
                .of_scores(own, &ranking, self.resolution(profile), threads)?
                .value();
            Ok(Answer { value, is_partly_undefined: value.is_none(), ..Answer::default() })
        };
        let classes = ranking.totals().iter().filter(|&&weight| weight > 0.0).count();
        Ok(Line {
            classes,
            true_classes: classes,
            answers: questions.iter().map(answer).collect::<Result<_>>()?,
        })
    }

    fn save(&self, counts: &Scores, profile: &Profile) -> Vec<(&'static str, Saved)> {
        let of_group = |ScoreCounts { scale, keys, amounts }: &ScoreCounts| {
            let scores = Saved::Scores(*scale, keys.clone());
            Saved::Record(vec![("scores", scores), ("amounts", Saved::Amounts(amounts.clone()))])
        };
        let precision = profile.precision.map_or(Saved::Null, |own| Saved::Text(own.name().into()));
        vec![
            ("counts", Saved::List(counts.parts.iter().map(of_group).collect())),
            ("precision", precision),
        ]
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
        let (mut restored, precision) =
            (Scores::new(labels, groups, parts).restored(weighted)?, saved.field("precision")?);
        if !precision.is_null() {
            restored.profile.precision = Some(Precision::named(&precision.text()?)?);
        }
        let Grouped { labels, parts, .. } = &*restored.counts;
        let has_positive = self.positive(labels)?.is_some();
        let has_label = [has_positive, labels.len() > has_positive.into()];
        let grid = Resolution { digits: self.digits, ..Resolution::default() };
        for part in parts {
            let totals = part.ranking().totals();
            if (0..2).any(|class| totals[class] > 0.0 && !has_label[class]) {
                refuse!("a class has rows but no label");
            }
            if grid.digits.is_some() && part.on_grid(grid).keys != part.keys {
                refuse!("a score is not on the grid of score_digits");
            }
        }
        Ok(restored)
    }
}

impl View<Curve> {
    /// All groups together.
    pub fn whole(&self) -> Result<&ScoreCounts> {
        self.counts().whole()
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
        let pairs = Pairs::at_threshold(counts, &self.classes()?, |part, key| {
            part.scale.reaches(key, cutoff)
        });
        let profile = Profile { precision: None, ..self.snapshot.profile.clone() };
        Ok(Snapshot { counts: LabelCounts::Single(pairs).into(), profile })
    }
}
