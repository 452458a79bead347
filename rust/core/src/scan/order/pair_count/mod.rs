//! Counts the pairs behind the area under the ROC curve, without putting the rows in order.
//!
//! The rows are only divided into *buckets*: ranges of scores whose rows fit the cache. Pairs across
//! buckets follow from the buckets' totals, and [`slots`] counts those within each. Rows without
//! weights are divided where they lie, by the first steps of the sort. The others are [`dealt`].

mod dealt;
mod items;
mod piles;
mod slots;
mod splitters;

use std::sync::Mutex;

use self::items::Item;
use self::slots::Slots;
use super::keys::{Score, with_score_type};
use super::{Scored, packed};
use crate::Result;
use crate::counts::{Key, PIECE, Ranking, SortedRows, positives_among};
use crate::metrics::{self, RankedPairs, Ratio};
use crate::runtime::{Threads, lock, partition_words, take_as_sorted, visit_ranges};
use crate::scan::encode::weights::are_real;

/// Fewer rows are sorted sooner, and more would overflow the places in a bucket.
pub const ROWS: std::ops::Range<usize> = 256..1 << 30;

/// The area, and the weight of the positives and of the negatives.
pub fn roc_auc(scored: &Scored<'_>, threads: Threads) -> Result<(Ratio, [f64; 2])> {
    fn run<T: Score<Key: Word>>(
        scored: &Scored<'_>,
        threads: Threads,
    ) -> Result<(Ratio, [f64; 2])> {
        let buckets = if are_real(scored.weights)? {
            dealt::compare::<T, f64>(scored, threads)?
        } else if scored.weights.is_some() {
            dealt::compare::<T, i64>(scored, threads)?
        } else {
            let mut rows = packed::read::<T>(scored, threads)?;
            let mut sides = <[_; 2]>::from(rows.words.split_at_mut(rows.middle));
            if sides.iter_mut().all(|side| take_as_sorted(side, 1)) {
                let ranking = SortedRows::new(rows, T::SCALE, PIECE, threads)?;
                return Ok((metrics::roc_auc(&ranking, threads)?, ranking.totals()));
            }
            compare_in_place(sides, threads)?
        };
        let pairs = buckets.into_iter().fold(RankedPairs::default(), RankedPairs::then);
        Ok((pairs.roc_auc(), pairs.totals))
    }
    with_score_type!(scored.scores.numeric_dtype()?, run(scored, threads))
}

/// A row's key and class, as [`packed`] reads them.
trait Word: Key {
    type Item: Item;
}

impl Word for u32 {
    type Item = i32;
}

impl Word for u64 {
    type Item = i64;
}

fn compare_in_place<K: Word>(sides: [&mut [K]; 2], threads: Threads) -> Result<Vec<RankedPairs>> {
    // Scores are more even within a small share of them, and one class is rarer there.
    let rows = sides[0].len() + sides[1].len();
    let bucket_rows = (rows / 4).clamp(2048, 1 << 16);
    // A thread's slots can take as much room as a bucket, which has to stay small beside the rows.
    let threads = Threads::new(threads.count().min((rows / (8 * bucket_rows)).max(2)));
    let slots = Reused::<Slots<K::Item>>::default();
    visit_ranges(sides, (bucket_rows, 1), threads, |words, is_tied| {
        if is_tied {
            let positives = positives_among(words);
            return Ok(RankedPairs::tied(
                [positives, words.len() as u64 - positives].map(|rows| rows as f64),
            ));
        }
        // With the class moved to the top bit, a partition separates the two.
        vectorized!(_ => for word in &mut *words {
            let bits: u64 = (*word).into();
            *word = K::low_bits(bits >> 1 | (bits & 1) << K::TOP_BIT.ilog2());
        });
        let middle = partition_words(words, K::low_bits(K::TOP_BIT));
        let (negatives, positives) = words.split_at_mut(middle);
        vectorized!(_ => for word in &mut *positives {
            *word = K::low_bits((*word).into() ^ K::TOP_BIT);
        });
        slots.with(|slots| slots.compare([&*positives, negatives].map(bytemuck::cast_slice)))
    })
}

/// Buffers that serve one bucket after another: as many as threads need at once.
#[derive(Default)]
struct Reused<B>(Mutex<Vec<B>>);

impl<B: Default> Reused<B> {
    fn with<T>(&self, work: impl FnOnce(&mut B) -> T) -> T {
        let mut buffers = lock(&self.0).pop().unwrap_or_default();
        let result = work(&mut buffers);
        lock(&self.0).push(buffers);
        result
    }
}
