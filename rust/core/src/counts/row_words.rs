//! Rows without weights, in one word each: the score's key, shifted left, and a bit for the class.
//!
//! The shift loses the key's top bit, so the keys with that bit clear lie at the front and the
//! others at the back.

use std::sync::Arc;

use super::{Amounts, Scale, ScoreCounts};
use crate::Result;
use crate::runtime::{Threads, Word, memory};

pub const PURPOSE: &str = "ordering so many scores";

/// The key of a score: `u64` is one on a [`Scale`], and `u32` the same for a float32.
pub trait Key: Word {
    fn widened(self) -> u64;

    /// The key that widens to one on [`Scale::Float`], if there is one.
    fn narrowed(wide: u64) -> Option<Self>;

    /// The last key that widens to at most `wide`, or else one below those of all finite floats.
    fn last_up_to(wide: u64) -> Self;

    #[inline(always)]
    fn to_word(self, is_positive: bool) -> Self {
        Self::low_bits(self.into() << 1 | u64::from(is_positive))
    }

    /// `top` is the bit that the word lacks, in its place.
    #[inline(always)]
    fn of_word(word: Self, top: u64) -> Self {
        Self::low_bits(top | word.into() >> 1)
    }

    #[inline(always)]
    fn is_at_back(self) -> bool {
        self.into() >= Self::TOP_BIT
    }
}

#[inline(always)]
pub fn narrow_key(score: f32) -> u32 {
    let size = score.abs().to_bits() as i32;
    i32::MAX.wrapping_sub(if score < 0.0 { -size } else { size }) as u32
}

impl Key for u32 {
    #[inline(always)]
    fn widened(self) -> u64 {
        let signed = i32::MAX.wrapping_sub(self as i32);
        Scale::float_key(f32::from_bits(signed.unsigned_abs() | (signed & i32::MIN) as u32).into())
    }

    fn narrowed(wide: u64) -> Option<Self> {
        Some(narrow_key(Scale::Float.float(wide) as f32)).filter(|key| key.widened() == wide)
    }

    fn last_up_to(wide: u64) -> Self {
        let [first, last] = [f64::INFINITY, f64::NEG_INFINITY].map(Scale::float_key);
        let nearest = narrow_key(Scale::Float.float(wide.clamp(first, last)) as f32);
        nearest - u32::from(nearest.widened() > wide)
    }
}

impl Key for u64 {
    #[inline(always)]
    fn widened(self) -> u64 {
        self
    }

    fn narrowed(wide: u64) -> Option<Self> {
        Some(wide)
    }

    fn last_up_to(wide: u64) -> Self {
        wide
    }
}

#[derive(Debug, Default)]
pub struct RowWords<K> {
    pub words: Vec<K>,
    /// Where the back side starts.
    pub middle: usize,
}

impl<K: Key> RowWords<K> {
    /// The front and the back, each with the top bit of its keys.
    pub fn sides(&self) -> [(&[K], u64); 2] {
        let (front, back) = self.words.split_at(self.middle);
        [(front, 0), (back, K::TOP_BIT)]
    }

    pub fn joined(parts: &[Arc<Self>], threads: Threads) -> Result<Self> {
        const STRETCH: usize = 1 << 19;
        let len: usize = parts.iter().map(|part| part.words.len()).sum();
        let middle = parts.iter().map(|part| part.middle).sum();
        let side = |side: usize| parts.iter().map(move |part| part.sides()[side].0);
        let mut words = memory::with_capacity(len, PURPOSE)?;
        if len <= STRETCH {
            side(0).chain(side(1)).for_each(|side| words.extend_from_slice(side));
            return Ok(Self { words, middle });
        }
        let threads = threads.for_work(4 * len * size_of::<K>());
        let mut free = words.spare_capacity_mut();
        let copies: Vec<_> = (side(0).chain(side(1)).flat_map(|side| side.chunks(STRETCH)))
            .map(|from| (from, free.split_off_mut(..from.len()).unwrap_or_default()))
            .collect();
        threads.map(copies.into_iter(), |(from, to)| {
            to.write_copy_of_slice(from);
            Ok(())
        })?;
        // SAFETY: the copies lie end to end from the start, and are so long together.
        unsafe { words.set_len(len) };
        Ok(Self { words, middle })
    }

    /// The rows that some counts stand for, if they are at most so many and their scores fit `K`.
    pub fn of_counts(counts: &ScoreCounts, most_rows: usize) -> Result<Option<Self>> {
        let (Amounts::Whole(amounts), Scale::Float) = (&counts.amounts, counts.scale) else {
            return Ok(None);
        };
        let rows = amounts.iter().sum::<i64>() as usize;
        if rows > most_rows {
            return Ok(None);
        }
        let mut all = Self { words: memory::with_capacity(rows, PURPOSE)?, middle: 0 };
        for (&key, &[positives, negatives]) in counts.keys.iter().zip(amounts.as_chunks().0) {
            let Some(key) = K::narrowed(key) else { return Ok(None) };
            for (is_positive, rows) in [(true, positives), (false, negatives)] {
                all.words.resize(all.words.len() + rows as usize, key.to_word(is_positive));
            }
            all.middle = if key.is_at_back() { all.middle } else { all.words.len() };
        }
        Ok(Some(all))
    }

    /// The positives and negatives after the widened key `last_flagged`, and those up to it.
    pub fn split(&self, last_flagged: u64) -> [[u64; 2]; 2] {
        let [mut positives, mut flagged, mut both] = [0; 3];
        let last = K::last_up_to(last_flagged);
        for (words, top) in self.sides() {
            for words in words.chunks(1 << 16) {
                let sums = vectorized!(_ => words.iter().fold([0; 3], move |sums, &word| {
                    let flag = u32::from(K::of_word(word, top) <= last);
                    let class = word.into() as u32 & 1;
                    [sums[0] + class, sums[1] + flag, sums[2] + (class & flag)]
                }));
                let sums = sums.map(u64::from);
                [positives, flagged, both] =
                    [positives + sums[0], flagged + sums[1], both + sums[2]];
            }
        }
        let passed = self.words.len() as u64 - flagged;
        [[positives - both, passed - (positives - both)], [both, flagged - both]]
    }
}

pub fn positives_among<K: Word>(words: &[K]) -> u64 {
    // Narrow sums take half as many vectors.
    let count = |words: &[K]| vectorized!(_ => words.iter().map(|&word| word.into() as u32 & 1).sum::<u32>());
    words.chunks(1 << 30).map(count).map(u64::from).sum()
}

/// Whether the scores seem to repeat so often that their counts would take less room than the rows.
///
/// A hash picks a share of the distinct scores, whatever their frequencies, and those are counted.
pub fn would_shrink<K: Key>(parts: &[Arc<RowWords<K>>]) -> bool {
    /// About this many are picked where the counts would take just as much room.
    const AT_EQUAL_SIZE: usize = 64;
    const FEW: usize = 48;
    let rows: usize = parts.iter().map(|part| part.words.len()).sum();
    let one_in = rows * size_of::<K>() / (ScoreCounts::BYTES_A_SCORE * AT_EQUAL_SIZE);
    if one_in < 2 {
        return false;
    }
    let (most_hash, mut picked) = (u64::MAX / one_in as u64, Vec::with_capacity(FEW));
    for (words, top) in parts.iter().flat_map(|part| part.sides()) {
        for key in words.iter().map(|&word| K::of_word(word, top).into()) {
            let hash = (key ^ key >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            if hash <= most_hash && !picked.contains(&key) {
                picked.push(key);
                if picked.len() == FEW {
                    return false;
                }
            }
        }
    }
    true
}
