//! What the kinds that keep curves share: their limit, their saved form and their thresholds.

use std::sync::Arc;

use super::{Saved, Stored};
use crate::Result;
use crate::column::Value;
use crate::counts::{
    Counts, Groups, KeptScores, PartialSums, Precision, Profile, Resolution, ScoreCounts,
    round_down,
};
use crate::labels::Labels;
use crate::runtime::{Threads, memory};

/// Sorts each curve, since only that shows how many of its scores differ.
pub fn distinct_scores<'c>(
    curves: impl IntoIterator<Item = &'c KeptScores>,
    threads: Threads,
) -> Result<usize> {
    curves.into_iter().map(|curve| Ok(curve.ranking(threads)?.most_thresholds())).sum()
}

/// Whether the sum of some parts has more than `most` distinct scores.
pub fn exceed<'c, C: Counts + 'c>(
    parts: impl Iterator<Item = &'c Arc<C>> + Clone,
    most: usize,
    distinct: impl Fn(&C) -> Result<usize>,
) -> Result<bool> {
    // From the quickest bound to the exact number.
    Ok(parts.clone().map(|part| part.size()).sum::<usize>() > most
        && parts.clone().map(|part| distinct(part)).sum::<Result<usize>>()? > most
        && distinct(&*sum(parts)?)? > most)
}

pub fn sum<'c, C: Counts + 'c>(parts: impl Iterator<Item = &'c Arc<C>>) -> Result<Arc<C>> {
    let mut sums = PartialSums::default();
    parts.cloned().try_for_each(|part| sums.push(part))?;
    sums.total()
}

/// One curve of each group.
pub fn save_curves<'c>(
    curves: impl Iterator<Item = &'c KeptScores> + Clone,
    threads: Threads,
) -> Result<Saved> {
    let bytes = ScoreCounts::BYTES_A_SCORE * distinct_scores(curves.clone(), threads)?;
    memory::check_room(bytes, "saving so many scores")?;
    let of_group = |curve: &KeptScores| {
        let ScoreCounts { scale, keys, amounts } = curve.ranking(threads)?.to_counts(threads)?;
        let scores = Saved::Scores(scale, keys);
        Ok(Saved::Record(vec![("scores", scores), ("amounts", Saved::Amounts(amounts))]))
    };
    curves.map(of_group).collect::<Result<_>>().map(Saved::List)
}

/// What [`save_curves`] gave, checked.
pub fn restore_curves<S: Stored>(
    saved: &S,
    (labels, groups): (&Labels, &Groups),
    digits: Option<usize>,
    weighted: bool,
) -> std::result::Result<(Vec<ScoreCounts>, Profile), S::Error> {
    let mut parts = Vec::new();
    for part in saved.items()? {
        let (scale, keys) = part.field("scores")?.scores()?;
        parts.push(ScoreCounts { scale, keys, amounts: part.amounts("amounts")? });
    }
    let profile = ScoreCounts::restored(labels, groups, &parts, weighted)?;
    let grid = Resolution { digits, ..Resolution::default() };
    if digits.is_some() && parts.iter().any(|part| part.on_grid(grid).keys != part.keys) {
        refuse!("a score is not on the grid of score_digits");
    }
    Ok((parts, profile))
}

pub fn save_precision(profile: &Profile) -> (&'static str, Saved) {
    ("precision", profile.precision.map_or(Saved::Null, |own| Saved::Text(own.name().into())))
}

pub fn restore_precision<S: Stored>(saved: &S) -> std::result::Result<Option<Precision>, S::Error> {
    let name = saved.field("precision")?;
    Ok(if name.is_null() { None } else { Some(Precision::named(&name.text()?)?) })
}

/// A number that scores are flagged from.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub value: Value<'static>,
    pub nearest_float: f64,
    /// If not, it is first rounded to the scores' type, as numpy does with a Python number.
    pub is_exact: bool,
}

impl Threshold {
    /// What the kept scores are to be compared with.
    pub fn cutoff(self, resolution: Resolution) -> Result<Value<'static>> {
        let nearest = self.nearest_float;
        let digits = resolution.digits.filter(|_| nearest.is_finite());
        let on_grid = digits.map(|digits| round_down(nearest, digits));
        if let Some(below) = on_grid.filter(|&below| below != nearest) {
            refuse!(ThresholdOffGrid, value: Value::Float(nearest), listed: Value::Float(below));
        }
        let is_exact = self.is_exact || resolution.precision == Precision::Float64;
        Ok(if is_exact { self.value } else { Value::Float(resolution.cutoff(nearest)) })
    }
}
