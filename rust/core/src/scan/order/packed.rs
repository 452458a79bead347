//! Reads rows without weights into [`RowWords`].

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Simd, SimdBase, SimdMask};

use super::Scored;
use super::keys::{BLOCK, KeyReader, Score, with_score_type};
use crate::Result;
use crate::counts::{Key, PIECE, PURPOSE, Parts, Ranking, RowWords, Scale, SortedRows};
use crate::runtime::{Threads, Word, blocks, interruption, join_fronts, memory};

pub fn rank(scored: &Scored<'_>, threads: Threads) -> Result<Box<dyn Ranking>> {
    fn rank_as<T: Score>(scored: &Scored<'_>, threads: Threads) -> Result<Box<dyn Ranking>> {
        Ok(Box::new(SortedRows::new(read::<T>(scored, threads)?, T::SCALE, PIECE, threads)?))
    }
    with_score_type!(scored.scores.numeric_dtype()?, rank_as(scored, threads))
}

/// The complete rows.
pub fn read<T: Score>(scored: &Scored<'_>, threads: Threads) -> Result<RowWords<T::Key>> {
    // Memory that is used again would be zeroed on this thread alone.
    let mut words = memory::with_capacity::<T::Key>(scored.rows(), PURPOSE)?;
    let readers = scored.readers(threads);
    // Each thread claims a long stretch at a time, so that it has its pages to itself.
    let part_rows = if readers == Threads::ONE {
        scored.rows().max(1)
    } else {
        (scored.rows() / (16 * readers.count())).next_multiple_of(BLOCK).max(BLOCK)
    };
    let filled = readers.map(
        blocks(0..scored.rows(), part_rows)
            .zip(words.spare_capacity_mut()[..scored.rows()].chunks_mut(part_rows)),
        |(rows, words)| Ok((rows.clone(), fill(&mut KeyReader::<T>::new(scored)?, rows, words)?)),
    )?;
    // SAFETY: the parts cover these words, and `fill` has written all of each.
    unsafe { words.set_len(scored.rows()) };
    close_gaps(&mut words, &filled);
    let sides: Vec<_> = filled.into_iter().map(|part| part.1).collect();
    let middle = join_fronts(&mut words, &sides, threads)?;
    Ok(RowWords { words, middle })
}

/// The complete rows of each group, in a few parts.
pub fn read_by_group<T: Score>(
    scored: &Scored<'_>,
    of_row: &[u32],
    groups: usize,
    threads: Threads,
) -> Result<Vec<Parts<T::Key>>> {
    // Each stretch makes a part for every group, so it has to be long beside their number.
    let stretch = (1 << 20).max(groups.saturating_mul(1 << 10));
    let read = scored.readers(threads).map(blocks(0..scored.rows(), stretch), |rows| {
        // Single words written to so many buffers would each miss the cache. So a piece at a time
        // is ordered by group in one buffer that stays there, and then copied in runs.
        let sizes = |piece: Range<usize>| {
            let mut sizes = vec![0; groups];
            of_row[piece.clone()].iter().for_each(|&group| sizes[group as usize] += 1);
            (piece, sizes)
        };
        let pieces: Vec<_> = blocks(rows, stretch / 8).map(sizes).collect();
        let size = |group: usize| pieces.iter().map(|piece| piece.1[group]).sum();
        let mut all: Vec<_> = (0..groups).map(|own| vec![T::Key::default(); size(own)]).collect();
        let mut free: Vec<_> = all.iter_mut().map(|words| (0, &mut words[..])).collect();
        let mut reader = KeyReader::<T>::new(scored)?;
        let mut buffer = memory::zeros(pieces[0].0.len(), PURPOSE)?;
        for (piece, sizes) in pieces {
            let gaps = order_by_group(&mut reader, piece, of_row, &sizes, &mut buffer)?;
            let mut end = 0;
            for (((fronts, free), size), gap) in free.iter_mut().zip(sizes).zip(gaps) {
                let (front, back) = (&buffer[end..gap[0]], &buffer[gap[1]..end + size]);
                let [into_front, into_back] = take_ends(free, front.len(), back.len());
                into_front.copy_from_slice(front);
                into_back.copy_from_slice(back);
                (*fronts, end) = (*fronts + front.len(), end + size);
            }
        }
        let gaps: Vec<_> = free.iter().map(|(fronts, free)| *fronts..fronts + free.len()).collect();
        let closed = all.into_iter().zip(gaps).map(|(mut words, gap)| {
            words.drain(gap.clone());
            (!words.is_empty()).then(|| Arc::new(RowWords { words, middle: gap.start }))
        });
        Ok(closed.collect::<Vec<_>>())
    })?;
    let mut stretches: Vec<_> = read.into_iter().map(Vec::into_iter).collect();
    Ok((0..groups).map(|_| stretches.iter_mut().filter_map(|own| own.next()?).collect()).collect())
}

/// Gives each group a run of `words` as long as its size, and fills that from both ends. Returns
/// where the room that is left in each starts and ends.
fn order_by_group<T: Score>(
    reader: &mut KeyReader<'_, T>,
    rows: Range<usize>,
    of_row: &[u32],
    sizes: &[usize],
    words: &mut [T::Key],
) -> Result<Vec<[usize; 2]>> {
    let run = |end: &mut usize, size| Some([std::mem::replace(end, *end + size), *end]);
    let mut gaps: Vec<_> = sizes.iter().copied().scan(0, run).collect();
    for block in blocks(rows, BLOCK) {
        interruption::check_after(64 * block.len())?;
        reader.read(block.clone())?;
        let (positive, groups, mut start) = (reader.positive(), &of_row[block], 0);
        for &end in reader.incomplete.iter().chain([&groups.len()]) {
            let rows = reader.keys[start..end].iter().zip(&reader.classes.positions[start..end]);
            for ((&key, &class), &group) in rows.zip(&groups[start..end]) {
                let side = usize::from(key.is_at_back());
                let edge = &mut gaps[group as usize][side];
                words[*edge - side] = key.to_word(class == positive);
                *edge = *edge + 1 - 2 * side;
            }
            start = end + 1;
        }
    }
    Ok(gaps)
}

fn take_ends<'f, K>(free: &mut &'f mut [K], front: usize, back: usize) -> [&'f mut [K]; 2] {
    let front = free.split_off_mut(..front).unwrap_or_default();
    [front, free.split_off_mut(free.len() - back..).unwrap_or_default()]
}

/// Packs some rows into as many words. Returns how many lie at the front and how many at the back.
/// Those between are zeroed.
fn fill<T: Score>(
    reader: &mut KeyReader<'_, T>,
    rows: Range<usize>,
    mut free: &mut [MaybeUninit<T::Key>],
) -> Result<[usize; 2]> {
    let mut sides = [0; 2];
    for block in blocks(rows, BLOCK) {
        let mut upcoming = reader.scored.upcoming(block.end + BLOCK);
        let mut fetch_half = || (0..BLOCK / 16).for_each(|_| upcoming.fetch(8));
        reader.read_complete_rows(block)?;
        fetch_half();
        let positive = reader.positive();
        let (front, back) = pack(&reader.keys, &reader.classes.positions, positive, &mut free);
        fetch_half();
        sides = [sides[0] + front, sides[1] + back];
    }
    free.fill(MaybeUninit::zeroed());
    Ok(sides)
}

/// Moves a block into the two ends of `free`, and returns how many words went to each.
fn pack<K: Key>(
    keys: &[K],
    classes: &[u32],
    positive: u32,
    free: &mut &mut [MaybeUninit<K>],
) -> (usize, usize) {
    let word = move |key: K, class: u32| key.to_word(class == positive);
    let (len, classes) = (keys.len(), &classes[..keys.len()]);
    let is_back = |&key: &K| u32::from(key.is_at_back());
    let backs = vectorized!(_ => keys.iter().map(is_back).sum::<u32>()) as usize;
    let [front, back] = take_ends(free, len - backs, backs);
    if backs == 0 || backs == len {
        let out = if backs == 0 { front } else { back };
        vectorized!(_ => for ((out, &key), &class) in out.iter_mut().zip(keys).zip(classes) {
            out.write(word(key, class));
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
    front: &mut [MaybeUninit<K>],
    back: &mut [MaybeUninit<K>],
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
    front.write_copy_of_slice(&fronts[..at_front]);
    back.write_copy_of_slice(&backs[..at_back]);
}

/// Closes up over the room that incomplete rows left between the front and the back of a part.
fn close_gaps<K: Word>(words: &mut Vec<K>, parts: &[(Range<usize>, [usize; 2])]) {
    let mut end = 0;
    for (part, [fronts, backs]) in parts {
        if end + fronts + backs < part.end {
            words.copy_within(part.start..part.start + fronts, end);
            words.copy_within(part.end - backs..part.end, end + fronts);
        }
        end += fronts + backs;
    }
    words.truncate(end);
}

/// Ranks keys that are in memory already.
pub fn rank_keys(
    keys: &[u64],
    classes: &[u8],
    scale: Scale,
    threads: Threads,
) -> Result<impl Ranking + use<>> {
    let mut words = memory::with_capacity(keys.len(), PURPOSE)?;
    let (mut free, mut middle, mut widened) =
        (&mut words.spare_capacity_mut()[..keys.len()], 0, Vec::new());
    for (keys, classes) in keys.chunks(BLOCK).zip(classes.chunks(BLOCK)) {
        interruption::check_after(16 * keys.len())?;
        widened.clear();
        widened.extend(classes.iter().map(|&class| u32::from(class)));
        middle += pack(keys, &widened, 1, &mut free).0;
    }
    assert!(free.is_empty());
    // SAFETY: `pack` has written all that it took from the free room.
    unsafe { words.set_len(keys.len()) };
    SortedRows::new(RowWords { words, middle }, scale, PIECE, threads)
}
