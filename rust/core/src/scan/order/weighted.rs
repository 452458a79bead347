//! Ranks rows with weights.
//!
//! A word to sort is a key's leading bits above the row's number and class. Rows whose keys agree
//! in those bits are sorted again by the bits that follow, so nothing is rounded. Ties stay in row
//! order, which fixes the order in which their weights are summed.

use std::ops::Range;

use super::rows::Rows;
use crate::Result;
use crate::counts::{
    Amount, MOST_STEPS, PIECE, PURPOSE, Ranking, Scale, ScoreCounts, Steps, pieces,
};
use crate::runtime::{Threads, blocks, interruption, memory, prefetch, sort_words};

const LOOK_AHEAD: usize = 64;

/// A row in its sorted place: its number, then its class, then whether it is the last with its key.
#[derive(Clone, Copy)]
struct Place(u64);

impl Place {
    const LAST: u64 = 1;

    #[inline(always)]
    fn row(self) -> usize {
        (self.0 >> 2) as usize
    }

    /// The weight, as a positive's and as a negative's.
    #[inline(always)]
    fn split<A: Amount>(self, weight: A) -> [A; 2] {
        let is_positive = self.0 >> 1 & 1;
        [weight * A::of_rows(is_positive), weight * A::of_rows(1 - is_positive)]
    }

    #[inline(always)]
    fn is_last(self) -> bool {
        self.0 & Self::LAST != 0
    }
}

pub struct Weighted<'r, A> {
    rows: &'r Rows,
    places: Vec<u64>,
    /// Beside the places.
    weights: Vec<A>,
    /// The rows of weight zero are left out, since their scores are no thresholds.
    pieces: Vec<Range<usize>>,
    milestones: Vec<[f64; 2]>,
}

impl<'r, A: Amount> Weighted<'r, A> {
    /// Without weights, every row counts once.
    pub fn new(rows: &'r Rows, unsorted_weights: Option<&[A]>, threads: Threads) -> Result<Self> {
        const PART: usize = 1 << 18;
        let (keys, len) = (&rows.keys[..], rows.keys.len());
        let helpers = threads.for_work(32 * len);
        let ranges = helpers
            .map(keys.chunks(PART), |part| Ok(KeyRange::new(part.iter().copied(), keys[0])))?;
        let packing =
            Packing::new(ranges.into_iter().reduce(KeyRange::join).unwrap_or_default(), len);
        let mut words = memory::zeros::<u64>(len, PURPOSE)?;
        helpers.map(blocks(0..len, PART).zip(words.chunks_mut(PART)), |(part, words)| {
            let entries = part.clone().zip(&keys[part.clone()]).zip(&rows.classes[part]);
            vectorized!(_ => for (word, ((row, &key), &class)) in words.iter_mut().zip(entries) {
                *word = packing.word(key, (row as u64) << 1 | u64::from(class));
            });
            Ok(())
        })?;
        sort_words([&mut words[..]], 0, threads)?;

        let mut pieces: Vec<_> = pieces(&words, 0..len, packing.row_bits, PIECE).collect();
        let mut weights = memory::zeros::<A>(len, PURPOSE)?;
        let (mut free_words, mut free_weights) = (&mut words[..], &mut weights[..]);
        let parts = pieces.iter().map(|piece| {
            (free_words.split_off_mut(..piece.len()), free_weights.split_off_mut(..piece.len()))
        });
        let gathered = helpers.map(parts, |(words, weights)| {
            let words = words.unwrap_or_default();
            packing.finish(words, keys)?;
            Ok(gather(words, unsorted_weights, weights.unwrap_or_default()))
        })?;
        let mut milestones = vec![[0.0; 2]];
        for (piece, (kept, sums)) in pieces.iter_mut().zip(gathered) {
            piece.end = piece.start + kept;
            milestones.push(advance(milestones[milestones.len() - 1], sums));
        }
        Ok(Self { rows, places: words, weights, pieces, milestones })
    }

    fn entries(&self, range: Range<usize>) -> impl Iterator<Item = (Place, A)> {
        self.places[range.clone()]
            .iter()
            .zip(&self.weights[range])
            .map(|(&place, &weight)| (Place(place), weight))
    }

    pub fn counts(&self, threads: Threads) -> Result<ScoreCounts> {
        let threads = threads.for_work(32 * self.places.len());
        let lens = threads.map(0..self.pieces.len(), |piece| Ok(self.thresholds_in(piece)))?;
        let mut keys = memory::zeros::<u64>(lens.iter().sum(), PURPOSE)?;
        let mut amounts = memory::zeros::<[A; 2]>(keys.len(), PURPOSE)?;
        let (mut free_keys, mut free_amounts) = (&mut keys[..], &mut amounts[..]);
        let parts = self.pieces.iter().zip(lens).map(|(piece, len)| {
            (piece, free_keys.split_off_mut(..len), free_amounts.split_off_mut(..len))
        });
        threads.map(parts, |(piece, keys, amounts)| {
            let (keys, amounts) = (keys.unwrap_or_default(), amounts.unwrap_or_default());
            let (mut found, mut sums) = (0, [A::default(); 2]);
            for (place, weight) in self.entries(piece.clone()) {
                sums = add(sums, place.split(weight));
                if place.is_last() {
                    (keys[found], amounts[found]) = (place.row() as u64, std::mem::take(&mut sums));
                    found += 1;
                }
            }
            self.look_up_keys(keys);
            interruption::check_after(32 * piece.len())
        })?;
        Ok(ScoreCounts::new(self.rows.scale, keys, amounts))
    }

    /// Writes for each row where [`Self::counts`] has its weight among the amounts.
    pub fn locate(&self, cells: &mut [i64]) -> Result<()> {
        let mut threshold = 0;
        for piece in &self.pieces {
            interruption::check_after(32 * piece.len())?;
            for (place, _) in self.entries(piece.clone()) {
                cells[place.row()] = 2 * threshold + place.split(1)[1];
                threshold += i64::from(place.is_last());
            }
        }
        Ok(())
    }

    /// Returns a function that takes a number for the positives and one for the negatives of each
    /// threshold, some thresholds at a time, and writes them to the rows in `out`.
    pub fn scatterer(&self, out: &mut [f64]) -> impl FnMut([&[f64]; 2]) {
        let mut places = self.pieces.iter().flat_map(|piece| &self.places[piece.clone()]);
        let mut ahead = places.clone().skip(LOOK_AHEAD);
        move |by_class| {
            let mut threshold = 0;
            while threshold < by_class[0].len()
                && let Some(place) = places.next().copied().map(Place)
            {
                if let Some(&later) = ahead.next() {
                    prefetch(out.as_ptr().wrapping_add(Place(later).row()));
                }
                out[place.row()] = by_class[place.split(1)[1] as usize][threshold];
                threshold += usize::from(place.is_last());
            }
        }
    }

    /// In a loop of their own, the cache misses overlap.
    fn look_up_keys(&self, rows: &mut [u64]) {
        rows.iter_mut().for_each(|row| *row = self.rows.keys[*row as usize]);
    }
}

#[inline(always)]
fn add<A: Amount>(sums: [A; 2], more: [A; 2]) -> [A; 2] {
    [sums[0] + more[0], sums[1] + more[1]]
}

#[inline(always)]
fn advance<A: Amount>(milestone: [f64; 2], sums: [A; 2]) -> [f64; 2] {
    add(milestone, sums.map(A::to_f64))
}

/// Fetches the weight of each place, and closes up over those that have none. Returns how many are
/// left, and the weight of the positives and of the negatives.
fn gather<A: Amount>(
    places: &mut [u64],
    unsorted: Option<&[A]>,
    weights: &mut [A],
) -> (usize, [A; 2]) {
    let (mut kept, mut sums) = (0, [A::default(); 2]);
    for at in 0..places.len() {
        if let (Some(unsorted), Some(&later)) = (unsorted, places.get(at + LOOK_AHEAD)) {
            prefetch(unsorted.as_ptr().wrapping_add(Place(later).row()));
        }
        let place = Place(places[at]);
        let weight = unsorted.map_or(A::of_rows(1), |all| all[place.row()]);
        if weight != A::default() {
            (places[kept], weights[kept]) = (place.0, weight);
            sums = add(sums, place.split(weight));
            kept += 1;
        } else if kept > 0 {
            places[kept - 1] |= place.0 & Place::LAST;
        }
    }
    (kept, sums)
}

impl<A: Amount> Ranking for Weighted<'_, A> {
    fn scale(&self) -> Scale {
        self.rows.scale
    }

    fn most_thresholds(&self) -> usize {
        self.places.len()
    }

    fn thresholds_in(&self, piece: usize) -> usize {
        self.entries(self.pieces[piece].clone()).filter(|entry| entry.0.is_last()).count()
    }

    fn milestones(&self) -> &[[f64; 2]] {
        &self.milestones
    }

    fn sweep_piece(&self, piece: usize, with_keys: bool, visit: &mut dyn FnMut(Steps<'_>)) {
        let (range, before) = (self.pieces[piece].clone(), self.milestones[piece]);
        let room = range.len().min(MOST_STEPS) + 1;
        let ([mut tp, mut fp], mut keys) = (before.map(|start| vec![start; room]), vec![0; room]);
        // Summing as `gather` did ends exactly on the next milestone.
        let mut sums = [A::default(); 2];
        for block in blocks(range, MOST_STEPS) {
            let mut found = 0;
            for (place, weight) in self.entries(block) {
                sums = add(sums, place.split(weight));
                ([tp[found + 1], fp[found + 1]], keys[found]) =
                    (advance(before, sums), place.row() as u64);
                found += usize::from(place.is_last());
            }
            let keys = &mut keys[..if with_keys { found } else { 0 }];
            self.look_up_keys(keys);
            visit(Steps { keys, tp: &tp[..=found], fp: &fp[..=found] });
            (tp[0], fp[0]) = (tp[found], fp[found]);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct KeyRange {
    least: u64,
    most: u64,
    /// The bits in which some keys differ.
    varying: u64,
}

impl KeyRange {
    /// `sample` is any key of the whole set.
    fn new(keys: impl Iterator<Item = u64>, sample: u64) -> Self {
        let of = |key| Self { least: key, most: key, varying: key ^ sample };
        vectorized!(_ => keys.map(of).fold(of(sample), Self::join))
    }

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            varying: self.varying | other.varying,
        }
    }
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
    fn new(KeyRange { least, most, varying }: KeyRange, rows: usize) -> Self {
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

    /// Puts sorted words in the order of their whole keys, and turns them into [`Place`]s.
    fn finish(self, words: &mut [u64], keys: &[u64]) -> Result<()> {
        let key = |word: u64| keys[(self.row_and_class(word) >> 1) as usize];
        let mut at = 0;
        while let Some(&word) = words.get(at) {
            let is_tied = |other: &u64| (other ^ word) >> self.row_bits == 0;
            let is_last = !words.get(at + 1).is_some_and(is_tied);
            if self.is_exact | is_last {
                words[at] = self.row_and_class(word) << 1 | u64::from(is_last);
                at += 1;
                continue;
            }
            let len = words[at..].iter().take_while(|other| is_tied(other)).count();
            let tied = &mut words[at..at + len];
            let range = KeyRange::new(tied.iter().map(|&word| key(word)), key(word));
            let closer = Self::new(range, keys.len());
            if range.varying != 0 {
                tied.iter_mut()
                    .for_each(|word| *word = closer.word(key(*word), self.row_and_class(*word)));
                sort_words([&mut *tied], 0, Threads::ONE)?;
            }
            closer.finish(tied, keys)?;
            at += len;
        }
        Ok(())
    }
}
