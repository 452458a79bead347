//! Ranks rows without weights, in one word a row and no other memory.
//!
//! The word is the key, shifted left to make room for the class. That loses the key's top bit, so
//! keys with the bit clear fill the buffer from the front and the others from the back, and the two
//! sides are sorted apart.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdMask};

use super::Scored;
use super::keys::{BLOCK, KeyReader, Score, with_score_type};
use super::rows::PURPOSE;
use super::sort::{Word, sort};
use crate::Result;
use crate::counts::{MOST_STEPS, PIECE, Ranking, Scale, Steps};
use crate::runtime::{Threads, blocks, interruption, memory};

pub fn rank(scored: &Scored<'_>, threads: Threads) -> Result<Box<dyn Ranking>> {
    with_score_type!(scored.scores.numeric_dtype()?, rank_as(scored, threads))
}

fn rank_as<T: Score>(scored: &Scored<'_>, threads: Threads) -> Result<Box<dyn Ranking>> {
    let mut words = memory::zeros::<T::Key>(scored.rows(), PURPOSE)?;
    let readers = scored.readers(threads);
    // Each thread claims a long stretch at a time, so that it has its pages to itself.
    let part_rows = if readers == Threads::ONE {
        scored.rows().max(1)
    } else {
        (scored.rows() / (16 * readers.count())).next_multiple_of(BLOCK).max(BLOCK)
    };
    let filled = readers.map(
        blocks(0..scored.rows(), part_rows).zip(words.chunks_mut(part_rows)),
        |(rows, words)| Ok((rows.clone(), fill(&mut KeyReader::<T>::new(scored)?, rows, words)?)),
    )?;
    let sides = gather_sides(&mut words, &filled);
    Ok(Box::new(Packed::new(words, sides, T::SCALE, full_keys::<T>, threads)?))
}

/// Packs some rows into as many words. Returns how many lie at the front and how many at the back.
fn fill<T: Score>(
    reader: &mut KeyReader<'_, T>,
    rows: Range<usize>,
    mut free: &mut [T::Key],
) -> Result<[usize; 2]> {
    let mut sides = [0; 2];
    for block in blocks(rows, BLOCK) {
        reader.read_complete_rows(block)?;
        let positive = reader.positive();
        let (front, back) = pack(&reader.keys, &reader.classes.positions, positive, &mut free);
        sides = [sides[0] + front, sides[1] + back];
    }
    Ok(sides)
}

/// Moves a block into the two ends of `free`, and returns how many words went to each.
fn pack<K: Word>(
    keys: &[K],
    classes: &[u32],
    positive: u32,
    free: &mut &mut [K],
) -> (usize, usize) {
    let word =
        move |key: K, class: u32| K::low_bits(key.into() << 1 | u64::from(class == positive));
    let len = keys.len();
    let is_back = |&key: &K| u32::from(key.into() >= K::TOP_BIT);
    let backs = vectorized!(_ => keys.iter().map(is_back).sum::<u32>()) as usize;
    let front = free.split_off_mut(..len - backs).unwrap_or_default();
    let back = free.split_off_mut(free.len() - backs..).unwrap_or_default();
    if backs == 0 || backs == len {
        let out = if backs == 0 { front } else { back };
        vectorized!(_ => for ((out, &key), &class) in out.iter_mut().zip(keys).zip(classes) {
            *out = word(key, class);
        });
    } else {
        vectorized!(simd => split_by_class(simd, keys, classes, word, front, back));
    }
    (len - backs, backs)
}

#[inline(always)]
fn split_by_class<S: Simd, K: Word>(
    simd: S,
    keys: &[K],
    classes: &[u32],
    word: impl Fn(K, u32) -> K,
    front: &mut [K],
    back: &mut [K],
) {
    let lanes = K::Vector::<S>::LEN;
    let [mut words, mut fronts, mut backs] = [[K::default(); BLOCK + 16]; 3];
    words
        .iter_mut()
        .zip(keys)
        .zip(classes)
        .for_each(|((out, &key), &class)| *out = word(key, class));
    let top = K::low_bits(K::TOP_BIT);
    let (mut at_front, mut at_back) = (0, 0);
    for (keys, words) in keys.chunks_exact(lanes).zip(words.chunks_exact(lanes)) {
        let (is_front, words) = (
            K::Vector::<S>::from_slice(simd, keys).simd_lt(top),
            K::Vector::<S>::from_slice(simd, words),
        );
        words.compress(is_front).store_slice(&mut fronts[at_front..][..lanes]);
        words.compress(!is_front).store_slice(&mut backs[at_back..][..lanes]);
        let count = is_front.to_bitmask().count_ones() as usize;
        (at_front, at_back) = (at_front + count, at_back + lanes - count);
    }
    for at in keys.len() / lanes * lanes..keys.len() {
        (fronts[at_front], backs[at_back]) = (words[at], words[at]);
        *if keys[at] < top { &mut at_front } else { &mut at_back } += 1;
    }
    front.copy_from_slice(&fronts[..at_front]);
    back.copy_from_slice(&backs[..at_back]);
}

/// Joins the fronts of all parts, and after them the backs. Order within a side does not matter,
/// so only the words that lie in the wrong region move.
fn gather_sides<K: Word>(
    words: &mut [K],
    parts: &[(Range<usize>, [usize; 2])],
) -> [Range<usize>; 2] {
    // The fronts so far are `0..middle` and the backs `middle..end`.
    let (mut middle, mut end) = (0, 0);
    for (part, [fronts, backs]) in parts {
        let (fronts, backs) = (*fronts, *backs);
        if end + fronts + backs < part.end {
            words.copy_within(part.start..part.start + fronts, end);
            words.copy_within(part.end - backs..part.end, end + fronts);
        }
        let swapped = fronts.min(end - middle);
        let (before, after) = words.split_at_mut(end + fronts - swapped);
        before[middle..middle + swapped].swap_with_slice(&mut after[..swapped]);
        (middle, end) = (middle + fronts, end + fronts + backs);
    }
    [0..middle, middle..end]
}

/// Ranks keys that are in memory already.
pub fn rank_keys(
    keys: &[u64],
    classes: &[u8],
    scale: Scale,
    threads: Threads,
) -> Result<impl Ranking + use<>> {
    let mut words = memory::zeros(keys.len(), PURPOSE)?;
    let (mut free, mut middle, mut widened) = (&mut words[..], 0, Vec::new());
    for (keys, classes) in keys.chunks(BLOCK).zip(classes.chunks(BLOCK)) {
        interruption::check_after(16 * keys.len())?;
        widened.clear();
        widened.extend(classes.iter().map(|&class| u32::from(class)));
        middle += pack(keys, &widened, 1, &mut free).0;
    }
    Packed::new(words, [0..middle, middle..keys.len()], scale, full_keys::<u64>, threads)
}

/// Turns words of one side back into keys.
type FullKeys<K> = fn(&[K], u64, &mut [u64]);

fn full_keys<T: Score>(words: &[T::Key], top: u64, keys: &mut [u64]) {
    let pairs = keys.iter_mut().zip(words);
    vectorized!(_ => for (key, &word) in pairs {
        *key = T::full_key(T::Key::low_bits(top | word.into() >> 1));
    });
}

struct Packed<K> {
    words: Vec<K>,
    /// Where the back side starts.
    middle: usize,
    /// No piece crosses the middle or splits equal keys.
    pieces: Vec<Range<usize>>,
    milestones: Vec<[f64; 2]>,
    scale: Scale,
    full_keys: FullKeys<K>,
}

impl<K: Word> Packed<K> {
    fn new(
        mut words: Vec<K>,
        sides: [Range<usize>; 2],
        scale: Scale,
        full_keys: FullKeys<K>,
        threads: Threads,
    ) -> Result<Self> {
        let middle = sides[0].end;
        words.truncate(sides[1].end);
        // The class in the lowest bit need not be in order.
        sort(<[_; 2]>::from(words.split_at_mut(middle)), 1, threads)?;
        let pieces: Vec<_> = sides.into_iter().flat_map(|side| pieces(&words, side, 1)).collect();
        let positives = threads.for_work(size_of_val(&words[..])).map(pieces.iter(), |piece| {
            let words = &words[piece.clone()];
            Ok(vectorized!(_ => words.iter().map(|&word| word.into() & 1).sum::<u64>()))
        })?;
        let mut milestones = Vec::with_capacity(pieces.len() + 1);
        milestones.push([0.0; 2]);
        for (piece, positives) in pieces.iter().zip(positives) {
            let tp = milestones[milestones.len() - 1][0] + positives as f64;
            milestones.push([tp, piece.end as f64 - tp]);
        }
        Ok(Self { words, middle, pieces, milestones, scale, full_keys })
    }
}

/// Cuts sorted words into pieces that keep together the words which differ only in their low bits.
pub fn pieces<K: Word>(
    words: &[K],
    mut rest: Range<usize>,
    low_bits: u32,
) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let last = rest.clone().take(PIECE).next_back()?;
        let tied = words[last..rest.end]
            .partition_point(|&word| (word.into() ^ words[last].into()) >> low_bits == 0);
        Some(std::mem::replace(&mut rest.start, last + tied)..rest.start)
    })
}

impl<K: Word> Ranking for Packed<K> {
    fn scale(&self) -> Scale {
        self.scale
    }

    fn most_thresholds(&self) -> usize {
        self.words.len()
    }

    fn thresholds_in(&self, piece: usize) -> usize {
        let words = &self.words[self.pieces[piece].clone()];
        let differs = |(&word, &next): (&K, &K)| usize::from(word.into() ^ next.into() > 1);
        1 + vectorized!(_ => words.iter().zip(&words[1..]).map(differs).sum::<usize>())
    }

    fn milestones(&self) -> &[[f64; 2]] {
        &self.milestones
    }

    fn sweep_piece(&self, piece: usize, with_keys: bool, visit: &mut dyn FnMut(Steps<'_>)) {
        let (range, [mut positives, _]) = (self.pieces[piece].clone(), self.milestones[piece]);
        let top = u64::from(range.start >= self.middle) * K::TOP_BIT;
        let room = range.len().min(MOST_STEPS) + 17;
        let (mut ends, mut counts) = (vec![K::default(); 3 * room], vec![0.0; 2 * room]);
        let mut keys = vec![0; if with_keys { room } else { 0 }];
        let (tp, fp) = counts.split_at_mut(room);
        [tp[0], fp[0]] = self.milestones[piece];
        for block in blocks(range.clone(), MOST_STEPS) {
            let (words, rest) = ends.split_at_mut(room);
            let (rows, hits) = rest.split_at_mut(room);
            let with_next = &self.words[block.start..range.end.min(block.end + 1)];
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
                (self.full_keys)(&words[..found], top, &mut keys);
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
