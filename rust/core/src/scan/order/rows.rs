//! Rows held in memory as keys, classes and weights, to be ranked whole or in subsets.
//!
//! With weights, a word to sort is a key's leading bits above the row's number and class. Rows
//! whose keys agree in those bits are sorted again by the bits that follow, so nothing is rounded.
//! Ties stay in row order, which fixes the order in which their weights are summed.

use std::ops::Range;

use super::keys::{BLOCK, KeyReader, Score, with_score_type};
use super::sort::sort;
use super::{Scored, packed};
use crate::counts::{Amount, Amounts, Magnitude, Ranking, Scale, ScoreCounts};
use crate::scan::cpu::prefetch;
use crate::scan::threads::{Threads, blocks};
use crate::scan::weights::{Weight, WeightReader, are_real};
use crate::{Result, memory};

const PURPOSE: &str = "ordering so many scores";

#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub scale: Scale,
    pub keys: Vec<u64>,
    /// [`Self::NEGATIVE`], [`Self::POSITIVE`] or [`Self::DROPPED`].
    pub classes: Vec<u32>,
    pub weights: Option<Amounts>,
    pub magnitude: Magnitude,
}

impl Rows {
    pub const NEGATIVE: u32 = 0;
    pub const POSITIVE: u32 = 1;
    /// Such rows have to be left out with [`Self::subset`] before ranking.
    pub const DROPPED: u32 = 2;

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

    pub fn rescale(&mut self, scale: Scale) -> Result<()> {
        let old = std::mem::replace(&mut self.scale, scale);
        for key in self.keys.iter_mut().filter(|_| old != scale) {
            let Some(rescaled) = scale.key(old.score(*key)) else {
                refuse!(
                    "No one numeric type holds all these scores exactly. Give all columns the same dtype."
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
        match self.weights {
            Some(_) => apply(&self.count(threads)?.ranking()),
            None => apply(&packed::rank_keys(&self.keys, &self.classes, self.scale, threads)?),
        }
    }

    /// A score whose rows all weigh nothing is no threshold.
    pub fn count(&self, threads: Threads) -> Result<ScoreCounts> {
        match &self.weights {
            Some(weights) => {
                each_amount!(weights, weights => self.count_weighted(weights, threads))
            }
            None => self.rank(threads, ScoreCounts::of_rows),
        }
    }

    fn count_weighted<A: Amount>(&self, weights: &[A], threads: Threads) -> Result<ScoreCounts> {
        let len = self.keys.len();
        let packing = Packing::new(self.keys.iter().copied(), len);
        let mut words = memory::zeros::<u64>(len, PURPOSE)?;
        let helpers = threads.for_work(32 * len);
        helpers.map(blocks(0..len, 1 << 18).zip(words.chunks_mut(1 << 18)), |(rows, words)| {
            let rows = rows.clone().zip(&self.keys[rows.clone()]).zip(&self.classes[rows]);
            vectorized!(_ => words.iter_mut().zip(rows).for_each(|(word, ((row, &key), &class))| {
                *word = packing.word(key, (row as u64) << 1 | u64::from(class));
            }));
            Ok(())
        })?;
        sort([&mut words[..]], threads);

        let pieces: Vec<_> = packed::pieces(&words, 0..len, packing.row_bits).collect();
        let mut amounts = memory::zeros::<[A; 2]>(len, PURPOSE)?;
        let (mut free_words, mut free_amounts) = (&mut words[..], &mut amounts[..]);
        let parts = pieces.iter().map(|piece| {
            (free_words.split_off_mut(..piece.len()), free_amounts.split_off_mut(..piece.len()))
        });
        let distinct = helpers.map(parts, |(words, amounts)| {
            let words = words.unwrap_or_default();
            packing.break_ties(words, &self.keys);
            Ok(packing.sum_ties(words, &self.keys, weights, amounts.unwrap_or_default()))
        })?;
        let mut end = 0;
        for (piece, distinct) in pieces.iter().zip(distinct) {
            if end < piece.start {
                words.copy_within(piece.start..piece.start + distinct, end);
                amounts.copy_within(piece.start..piece.start + distinct, end);
            }
            end += distinct;
        }
        words.truncate(end);
        amounts.truncate(end);
        Ok(ScoreCounts::new(self.scale, words, amounts))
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
    classes: &mut [u32],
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
            keys.iter_mut().zip(&reader.keys).for_each(|(full, &key)| *full = T::full_key(key));
            classes.iter_mut().zip(&reader.classes.positions).for_each(|(class, &at)| *class = u32::from(at == positive));
        });
        let mut added = Magnitude::whole(block.len() as u128);
        if let Some(column) = scored.weights {
            added = weight_reader.read(column, block.clone(), scored.missing)?;
            let read = &weight_reader.weights[..];
            if vectorized!(_ => read.iter().fold(false, |any, &weight| any | (weight < W::default())))
            {
                let row =
                    block.start + read.iter().take_while(|&&weight| weight >= W::default()).count();
                refuse!(
                    "{} is negative at row {row}. A curve needs weights from zero up.",
                    column.name
                );
            }
            weights[place].copy_from_slice(read);
        }
        magnitude = magnitude.plus(added)?;
        reader
            .incomplete
            .iter()
            .chain(&weight_reader.missing)
            .for_each(|&at| classes[at] = Rows::DROPPED);
    }
    Ok(magnitude)
}

/// How a set of keys is fitted above the row numbers.
#[derive(Clone, Copy)]
struct Packing {
    row_bits: u32,
    least: u64,
    /// The low bits of a key that are left out.
    shift: u32,
    /// Whether those bits are the same in every key.
    is_exact: bool,
}

impl Packing {
    fn new(keys: impl Iterator<Item = u64> + Clone, rows: usize) -> Self {
        let first = keys.clone().next().unwrap_or(0);
        let (least, most, varying) = vectorized!(_ => keys.fold((first, first, 0), |(least, most, varying), key| {
            (least.min(key), most.max(key), varying | key ^ first)
        }));
        let row_bits = rows.next_power_of_two().ilog2() + 1;
        let shift = row_bits.saturating_sub((most - least).leading_zeros());
        Self { row_bits, least, shift, is_exact: shift <= varying.trailing_zeros() }
    }

    #[inline(always)]
    fn word(self, key: u64, row_and_class: u64) -> u64 {
        (key - self.least) >> self.shift << self.row_bits | row_and_class
    }

    #[inline(always)]
    fn row_and_class(self, word: u64) -> u64 {
        word & ((1 << self.row_bits) - 1)
    }

    #[inline(always)]
    fn row(self, word: u64) -> usize {
        (self.row_and_class(word) >> 1) as usize
    }

    /// Puts sorted words in the order of their whole keys.
    fn break_ties(self, words: &mut [u64], keys: &[u64]) {
        if self.is_exact {
            return;
        }
        for tied in
            words.chunk_by_mut(|a, b| (a ^ b) >> self.row_bits == 0).filter(|tied| tied.len() > 1)
        {
            let closer = Self::new(tied.iter().map(|&word| keys[self.row(word)]), keys.len());
            tied.iter_mut().for_each(|word| {
                *word = closer.word(keys[self.row(*word)], self.row_and_class(*word))
            });
            sort([&mut *tied], Threads::ONE);
            closer.break_ties(tied, keys);
        }
    }

    /// Overwrites the first words with the distinct keys, fills in their amounts, and returns how
    /// many there are.
    fn sum_ties<A: Amount>(
        self,
        words: &mut [u64],
        keys: &[u64],
        weights: &[A],
        amounts: &mut [[A; 2]],
    ) -> usize {
        const LOOK_AHEAD: usize = 48;
        let (mut distinct, mut last_key) = (0, None);
        for at in 0..words.len() {
            if let Some(&later) = words.get(at + LOOK_AHEAD) {
                prefetch(weights.as_ptr().wrapping_add(self.row(later)));
                prefetch(keys.as_ptr().wrapping_add(if self.is_exact {
                    0
                } else {
                    self.row(later)
                }));
            }
            let word = words[at];
            let weight = weights[self.row(word)];
            if weight == A::default() {
                continue;
            }
            let key = if self.is_exact {
                self.least + (word >> self.row_bits << self.shift)
            } else {
                keys[self.row(word)]
            };
            distinct += usize::from(last_key.replace(key) != Some(key));
            words[distinct - 1] = key;
            amounts[distinct - 1][1 - (word & 1) as usize] += weight;
        }
        distinct
    }
}
