//! Rows held in memory as keys, classes and weights, to be ranked whole or in subsets.

use std::ops::Range;

use super::keys::{BLOCK, KeyReader, Score, with_score_type};
use super::weighted::Weighted;
use super::{Scored, packed};
use crate::Result;
use crate::counts::{
    Amount, Amounts, Key, Magnitude, PURPOSE, Ranking, Resolution, Scale, ScoreCounts,
};
use crate::metrics::Metric;
use crate::runtime::{Threads, blocks, memory};
use crate::scan::encode::weights::{Weight, WeightReader, are_real};

#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub scale: Scale,
    pub keys: Vec<u64>,
    /// [`Self::NEGATIVE`], [`Self::POSITIVE`] or [`Self::DROPPED`].
    pub classes: Vec<u8>,
    pub weights: Option<Amounts>,
    pub magnitude: Magnitude,
}

impl Rows {
    pub const NEGATIVE: u8 = 0;
    pub const POSITIVE: u8 = 1;
    /// Such rows have to be left out before ranking.
    pub const DROPPED: u8 = 2;

    pub fn read(scored: &Scored<'_>, threads: Threads) -> Result<Self> {
        fn read_as<T: Score>(scored: &Scored<'_>, threads: Threads) -> Result<Rows> {
            if are_real(scored.weights)? {
                read::<T, f64>(scored, threads)
            } else {
                read::<T, i64>(scored, threads)
            }
        }
        scored.check_lengths()?;
        with_score_type!(scored.scores.numeric_dtype()?, read_as(scored, threads))
    }

    pub fn subset(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        Self {
            keys: rows.clone().map(|row| self.keys[row]).collect(),
            classes: rows.clone().map(|row| self.classes[row]).collect(),
            weights: self.weights.as_ref().map(|weights| weights.pick(rows)),
            ..*self
        }
    }

    pub fn without_dropped(mut self) -> Self {
        if self.classes.contains(&Self::DROPPED) {
            fn retain<T>(values: &mut Vec<T>, classes: &[u8]) {
                let mut classes = classes.iter();
                values.retain(|_| classes.next() != Some(&Rows::DROPPED));
            }
            retain(&mut self.keys, &self.classes);
            self.weights
                .iter_mut()
                .for_each(|all| each_amount!(all, all => retain(all, &self.classes)));
            self.classes.retain(|&class| class != Self::DROPPED);
        }
        self
    }

    pub fn rescale(&mut self, scale: Scale) -> Result<()> {
        let old = std::mem::replace(&mut self.scale, scale);
        for key in self.keys.iter_mut().filter(|_| old != scale) {
            let Some(rescaled) = scale.key(old.score(*key)) else {
                refuse!(
                    "No one numeric type holds all these scores exactly. Give all columns the \
                     same dtype."
                );
            };
            *key = rescaled;
        }
        Ok(())
    }

    /// Appends rows with the same kind of weight.
    pub fn append(&mut self, mut other: Self) -> Result<()> {
        fn extend<T: Copy>(to: &mut Vec<T>, from: &[T]) -> Result<()> {
            to.try_reserve(from.len()).map_err(|_| memory::exhausted(PURPOSE))?;
            to.extend_from_slice(from);
            Ok(())
        }
        self.magnitude = self.magnitude.plus(other.magnitude)?;
        other.rescale(self.scale)?;
        extend(&mut self.keys, &other.keys)?;
        match (&mut self.weights, &other.weights) {
            (Some(Amounts::Whole(ours)), Some(Amounts::Whole(theirs))) => extend(ours, theirs)?,
            (Some(Amounts::Real(ours)), Some(Amounts::Real(theirs))) => extend(ours, theirs)?,
            _ => {}
        }
        extend(&mut self.classes, &other.classes)
    }

    pub fn rank<T>(
        &self,
        threads: Threads,
        apply: impl FnOnce(&dyn Ranking) -> Result<T>,
    ) -> Result<T> {
        match &self.weights {
            Some(weights) => {
                each_amount!(weights, weights => apply(&Weighted::new(self, Some(weights), threads)?))
            }
            None => apply(&packed::rank_keys(&self.keys, &self.classes, self.scale, threads)?),
        }
    }

    /// The counts of the rows, taken without weights, and which of their amounts each row went to.
    pub fn locate(&self, threads: Threads) -> Result<(ScoreCounts, Vec<i64>)> {
        let ranked = Weighted::<i64>::new(self, None, threads)?;
        let mut cells = memory::zeros(self.keys.len(), PURPOSE)?;
        ranked.locate(&mut cells)?;
        Ok((ranked.counts(threads)?, cells))
    }

    /// The metric, and how it moves with the weight of each row.
    pub fn influences(
        &self,
        metric: Metric,
        resolution: Resolution,
        threads: Threads,
    ) -> Result<(f64, Vec<f64>)> {
        fn run<A: Amount>(
            ranked: &Weighted<'_, A>,
            metric: Metric,
            resolution: Resolution,
            out: &mut [f64],
            threads: Threads,
        ) -> Result<f64> {
            let ratio = match metric.of_ranking(ranked, threads)? {
                Some(ratio) => ratio,
                None => {
                    metric.of_scores(&ranked.counts(threads)?.ranking(), resolution, threads)?
                }
            };
            let (value, mut scatter) = (ratio.value().unwrap_or(f64::NAN), ranked.scatterer(out));
            metric.each_influence(ranked, resolution, value, false, &mut |_, by_class| {
                scatter(by_class)
            })?;
            Ok(value)
        }
        let mut out = memory::zeros(self.keys.len(), PURPOSE)?;
        let value = match &self.weights {
            Some(weights) => each_amount!(weights, weights => {
                run(&Weighted::new(self, Some(weights), threads)?, metric, resolution, &mut out, threads)
            }),
            None => run(
                &Weighted::<i64>::new(self, None, threads)?,
                metric,
                resolution,
                &mut out,
                threads,
            ),
        };
        Ok((value?, out))
    }

    pub fn count(&self, threads: Threads) -> Result<ScoreCounts> {
        match &self.weights {
            Some(weights) => {
                each_amount!(weights, weights => Weighted::new(self, Some(weights), threads)?.counts(threads))
            }
            None => self.rank(threads, |ranking| ScoreCounts::of_rows(ranking, threads)),
        }
    }
}

fn read<T: Score, W: Weight>(scored: &Scored<'_>, threads: Threads) -> Result<Rows> {
    const PART: usize = 1 << 18;
    let len = scored.rows();
    let (mut keys, mut classes) = (memory::zeros(len, PURPOSE)?, memory::zeros(len, PURPOSE)?);
    let mut weights = memory::zeros::<W>(scored.weights.map_or(0, |_| len), PURPOSE)?;
    let mut weight_parts = weights.chunks_mut(PART);
    let parts = blocks(0..len, PART).zip(keys.chunks_mut(PART).zip(classes.chunks_mut(PART)));
    let magnitudes = scored.readers(threads).map(
        parts.map(|part| (part, weight_parts.next())),
        |((rows, (keys, classes)), weights)| {
            read_part::<T, W>(scored, rows, keys, classes, weights.unwrap_or_default())
        },
    )?;
    let magnitude = magnitudes.into_iter().try_fold(Magnitude::default(), Magnitude::plus)?;
    Ok(Rows {
        scale: T::SCALE,
        keys,
        classes,
        weights: scored.weights.map(|_| W::wrap(weights)),
        magnitude,
    })
}

fn read_part<T: Score, W: Weight>(
    scored: &Scored<'_>,
    rows: Range<usize>,
    keys: &mut [u64],
    classes: &mut [u8],
    weights: &mut [W],
) -> Result<Magnitude> {
    let (mut reader, mut weight_reader) =
        (KeyReader::<T>::new(scored)?, WeightReader::<W>::default());
    let mut magnitude = Magnitude::default();
    for block in blocks(rows.clone(), BLOCK) {
        let place = block.start - rows.start..block.end - rows.start;
        reader.read(block.clone())?;
        let (keys, classes, positive) =
            (&mut keys[place.clone()], &mut classes[place.clone()], reader.positive());
        vectorized!(_ => {
            keys.iter_mut().zip(&reader.keys).for_each(|(full, &key)| *full = key.widened());
            for (class, &at) in classes.iter_mut().zip(&reader.classes.positions) {
                *class = u8::from(at == positive);
            }
        });
        magnitude = magnitude.plus(read_weights(&mut weight_reader, scored, block)?)?;
        if scored.weights.is_some() {
            weights[place].copy_from_slice(&weight_reader.weights);
        }
        reader
            .incomplete
            .iter()
            .chain(&weight_reader.missing)
            .for_each(|&at| classes[at] = Rows::DROPPED);
    }
    Ok(magnitude)
}

/// Reads the weights of a block, if there are any, and returns what the rows add up to.
pub(super) fn read_weights<W: Weight>(
    reader: &mut WeightReader<W>,
    scored: &Scored<'_>,
    rows: Range<usize>,
) -> Result<Magnitude> {
    let Some(column) = scored.weights else { return Ok(Magnitude::whole(rows.len() as u128)) };
    let magnitude = reader.read(column, rows.clone(), scored.missing)?;
    let (read, zero) = (&reader.weights[..], W::default());
    if vectorized!(_ => read.iter().fold(false, |any, &weight| any | (weight < zero))) {
        let row = rows.start + read.iter().take_while(|&&weight| weight >= zero).count();
        refuse!(NegativeWeight, argument: column.name, row: row);
    }
    Ok(magnitude)
}
