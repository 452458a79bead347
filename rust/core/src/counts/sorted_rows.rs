//! The ranking of rows without weights, which needs no memory beyond their words.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Simd, SimdBase, SimdMask};

use super::{Key, MOST_STEPS, Ranking, RowWords, Scale, Steps, positives_among};
use crate::Result;
use crate::runtime::{Threads, Word, blocks, sort_words};

pub struct SortedRows<K> {
    pub rows: Arc<RowWords<K>>,
    /// No piece crosses the middle or splits equal keys.
    pieces: Vec<Range<usize>>,
    milestones: Vec<[f64; 2]>,
    scale: Scale,
}

impl<K: Key> SortedRows<K> {
    pub fn new(
        mut rows: RowWords<K>,
        scale: Scale,
        piece_rows: usize,
        threads: Threads,
    ) -> Result<Self> {
        // The class in the lowest bit need not be in order.
        sort_words(<[_; 2]>::from(rows.words.split_at_mut(rows.middle)), 1, threads)?;
        let (words, sides) = (&rows.words[..], [0..rows.middle, rows.middle..rows.words.len()]);
        let pieces: Vec<_> =
            sides.into_iter().flat_map(|side| pieces(words, side, 1, piece_rows)).collect();
        let positives = (threads.for_work(size_of_val(words)))
            .map(pieces.iter(), |piece| Ok(positives_among(&words[piece.clone()])))?;
        let mut milestones = Vec::with_capacity(pieces.len() + 1);
        milestones.push([0.0; 2]);
        for (piece, positives) in pieces.iter().zip(positives) {
            let tp = milestones[milestones.len() - 1][0] + positives as f64;
            milestones.push([tp, piece.end as f64 - tp]);
        }
        Ok(Self { rows: rows.into(), pieces, milestones, scale })
    }
}

/// Cuts sorted words into pieces of about `len`, which keep together the words that differ only in
/// their low bits.
pub fn pieces<K: Word>(
    words: &[K],
    mut rest: Range<usize>,
    low_bits: u32,
    len: usize,
) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let last = rest.clone().take(len).next_back()?;
        let is_tied = |&word: &K| (word.into() ^ words[last].into()) >> low_bits == 0;
        // Most ties are short, and a search of all the rest would miss the cache at every step.
        let near = rest.end.min(last + 16);
        let end = if is_tied(&words[near - 1]) { rest.end } else { near };
        let tied = words[last..end].partition_point(is_tied);
        Some(std::mem::replace(&mut rest.start, last + tied)..rest.start)
    })
}

impl<K: Key> Ranking for SortedRows<K> {
    fn scale(&self) -> Scale {
        self.scale
    }

    fn most_thresholds(&self) -> usize {
        self.rows.words.len()
    }

    fn thresholds_in(&self, piece: usize) -> usize {
        let words = &self.rows.words[self.pieces[piece].clone()];
        let differs = |(&word, &next): (&K, &K)| usize::from(word.into() ^ next.into() > 1);
        1 + vectorized!(_ => words.iter().zip(&words[1..]).map(differs).sum::<usize>())
    }

    fn milestones(&self) -> &[[f64; 2]] {
        &self.milestones
    }

    fn sweep_piece(&self, piece: usize, with_keys: bool, visit: &mut dyn FnMut(Steps<'_>)) {
        let (range, [mut positives, _]) = (self.pieces[piece].clone(), self.milestones[piece]);
        let top = u64::from(range.start >= self.rows.middle) * K::TOP_BIT;
        let room = range.len().min(MOST_STEPS) + 17;
        let (mut ends, mut counts) = (vec![K::default(); 3 * room], vec![0.0; 2 * room]);
        let mut keys = vec![0; if with_keys { room } else { 0 }];
        let (tp, fp) = counts.split_at_mut(room);
        [tp[0], fp[0]] = self.milestones[piece];
        for block in blocks(range.clone(), MOST_STEPS) {
            let (words, rest) = ends.split_at_mut(room);
            let (rows, hits) = rest.split_at_mut(room);
            let with_next = &self.rows.words[block.start..range.end.min(block.end + 1)];
            let (found, all_hits) = vectorized!(simd => {
                let (found, all_hits) = find_ends(simd, with_next, block.len(), words, rows, hits);
                let counts = tp[1..].iter_mut().zip(&mut fp[1..]);
                for (((tp, fp), &rows), &hits) in counts.zip(&rows[..found]).zip(&*hits) {
                    *tp = positives + f64::from(hits.into() as i32);
                    *fp = block.start as f64 + f64::from(rows.into() as i32) - *tp;
                }
                (found, all_hits)
            });
            positives += all_hits as f64;
            if with_keys {
                let pairs = keys.iter_mut().zip(&words[..found]);
                vectorized!(_ => for (key, &word) in pairs {
                    *key = K::of_word(word, top).widened();
                });
            }
            visit(Steps {
                keys: &keys[..found.min(keys.len())],
                tp: &tp[..=found],
                fp: &fp[..=found],
            });
            (tp[0], fp[0]) = (tp[found], fp[found]);
        }
    }
}

/// For each of the first `len` words that is the last with its key, notes the word, the rows up to
/// it and the positives among them. Returns how many there were, and all the positives.
#[inline(always)]
fn find_ends<S: Simd, K: Word>(
    simd: S,
    words: &[K],
    len: usize,
    ends: &mut [K],
    rows: &mut [K],
    hits: &mut [K],
) -> (usize, u64) {
    let (lanes, zero, one) = (K::Vector::<S>::LEN, K::default(), K::low_bits(1));
    let mut row = K::Vector::<S>::from_fn(
        simd,
        #[inline(always)]
        |lane| K::low_bits(lane as u64 + 1),
    );
    let (mut found, mut all_hits) = (0, 0);
    let vectors = words.chunks_exact(lanes).zip(words[1..].chunks_exact(lanes));
    let in_vectors = vectors.len() * lanes;
    for (own, next) in vectors {
        let (own, next) =
            (K::Vector::<S>::from_slice(simd, own), K::Vector::<S>::from_slice(simd, next));
        let is_end = (own ^ next).simd_gt(one);
        let mut running = own & one;
        let new_hits = running.simd_eq(one).to_bitmask().count_ones();
        running += running.shift_elements_right::<1>(zero);
        running += running.shift_elements_right::<2>(zero);
        running += running.shift_elements_right::<4>(zero);
        running += running.shift_elements_right::<8>(zero);
        own.compress(is_end).store_slice(&mut ends[found..found + lanes]);
        row.compress(is_end).store_slice(&mut rows[found..found + lanes]);
        (running + K::low_bits(all_hits))
            .compress(is_end)
            .store_slice(&mut hits[found..found + lanes]);
        found += is_end.to_bitmask().count_ones() as usize;
        all_hits += u64::from(new_hits);
        row += K::low_bits(lanes as u64);
    }
    for at in in_vectors..len {
        all_hits += words[at].into() & 1;
        (ends[found], rows[found], hits[found]) =
            (words[at], K::low_bits(at as u64 + 1), K::low_bits(all_hits));
        found +=
            usize::from(words.get(at + 1).is_none_or(|&next| next.into() ^ words[at].into() > 1));
    }
    (found, all_hits)
}
