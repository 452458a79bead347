//! Counts scores that take few distinct values, such as rounded ones, without sorting the rows.

use std::ops::Range;

use hashbrown::HashMap;

use super::Scored;
use super::keys::{BLOCK, KeyReader, Score, with_score_type};
use crate::Result;
use crate::column::Upcoming;
use crate::counts::{Key, ScoreCounts};
use crate::runtime::{RowSplit, Threads, Worker, blocks};

/// Below this many rows a failed attempt would cost a noticeable part of the sort.
const FEWEST_ROWS: usize = 1 << 18;
const MOST_SCORES: usize = 1 << 14;
/// If hardly any of this many first rows repeat a score, there are too many.
const PROBED_ROWS: usize = 2 * BLOCK;

/// `None` if the rows have weights, or too many distinct scores.
pub fn count(scored: &Scored<'_>, threads: Threads) -> Result<Option<ScoreCounts>> {
    if scored.rows() < FEWEST_ROWS || scored.weights.is_some() {
        return Ok(None);
    }
    with_score_type!(scored.scores.numeric_dtype()?, count_as(scored, threads))
}

fn count_as<T: Score>(scored: &Scored<'_>, threads: Threads) -> Result<Option<ScoreCounts>> {
    let new_worker =
        || Ok(ScoreCounter::<T> { reader: KeyReader::new(scored)?, table: Some(Table::new()) });
    let mut probe = new_worker()?;
    probe.add_rows(0..PROBED_ROWS)?;
    if probe.table.is_none_or(|table| table.keys.len() > PROBED_ROWS - PROBED_ROWS / 32) {
        return Ok(None);
    }
    let split = RowSplit { rows: scored.rows(), row_cost: 32, in_order: false };
    // A thread that has given up skips rows, so it is left to the sort to name the first bad one.
    let counter = split.run(scored.readers(threads), new_worker).ok();
    Ok(counter.and_then(|counter| counter.table).map(|Table { keys, amounts, .. }| {
        let mut counts: Vec<_> = keys.into_iter().zip(amounts).collect();
        counts.sort_unstable_by_key(|entry| entry.0);
        let (keys, amounts) =
            counts.into_iter().map(|(key, amounts)| (key.widened(), amounts)).unzip();
        ScoreCounts::new(T::SCALE, keys, amounts)
    }))
}

/// The positives and negatives at each key.
///
/// A slot remembers where one key is kept, and is right nearly always. So a row costs a
/// multiplication and a comparison, where a hash map's search takes three times as long.
struct Table<K> {
    slots: Vec<u16>,
    /// Asked only when a slot is wrong.
    places: HashMap<K, u16>,
    keys: Vec<K>,
    amounts: Vec<[i64; 2]>,
}

const SLOTS: usize = 1 << 16;

impl<K: Key> Table<K> {
    fn new() -> Self {
        let slots = vec![0; SLOTS];
        Self { slots, places: HashMap::with_capacity(PROBED_ROWS), keys: vec![], amounts: vec![] }
    }

    #[inline(always)]
    fn slot(key: K) -> usize {
        let key = key.into();
        ((key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
    }

    /// Where a key is kept. It is added if it is new.
    fn place(&mut self, key: K) -> usize {
        let place = *self.places.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.amounts.push([0; 2]);
            self.keys.len() as u16 - 1
        });
        self.slots[Self::slot(key)] = place;
        place.into()
    }

    fn add(&mut self, keys: &[K], classes: &[u32], positive: u32, mut upcoming: Upcoming) {
        let (mut missed, mut misses) = ([0u16; BLOCK], 0);
        let (slots, known) = (&self.slots[..SLOTS], &self.keys[..]);
        let amounts = &mut self.amounts[..known.len()];
        let mut add = |at: usize, key: K, class: u32| {
            let place = usize::from(slots[Self::slot(key)]);
            if known.get(place) == Some(&key) {
                amounts[place][usize::from(class != positive)] += 1;
            } else {
                std::hint::cold_path();
                (missed[misses], misses) = (at as u16, misses + 1);
            }
        };
        let eights = keys.as_chunks::<8>().0.iter().zip(classes.as_chunks::<8>().0);
        for (index, (keys, classes)) in eights.enumerate() {
            upcoming.fetch(8);
            (0..8).for_each(|at| add(8 * index + at, keys[at], classes[at]));
        }
        (keys.len() / 8 * 8..keys.len()).for_each(|at| add(at, keys[at], classes[at]));
        for at in missed[..misses].iter().map(|&at| usize::from(at)) {
            let place = self.place(keys[at]);
            self.amounts[place][usize::from(classes[at] != positive)] += 1;
        }
    }
}

struct ScoreCounter<'c, T: Score> {
    reader: KeyReader<'c, T>,
    /// Until there are too many keys.
    table: Option<Table<T::Key>>,
}

impl<T: Score> Worker for ScoreCounter<'_, T> {
    fn add_rows(&mut self, rows: Range<usize>) -> Result<()> {
        let reader = &mut self.reader;
        for block in blocks(rows, BLOCK) {
            let Some(table) = &mut self.table else { break };
            let upcoming = reader.scored.upcoming(block.end + BLOCK);
            reader.read_complete_rows(block)?;
            table.add(&reader.keys, &reader.classes.positions, reader.positive(), upcoming);
            self.table.take_if(|table| table.keys.len() > MOST_SCORES);
        }
        Ok(())
    }

    fn absorb(&mut self, other: Self) -> Result<()> {
        self.table = self.table.take().zip(other.table).and_then(|(mut ours, theirs)| {
            for (key, [positives, negatives]) in theirs.keys.into_iter().zip(theirs.amounts) {
                let place = ours.place(key);
                let sums = &mut ours.amounts[place];
                *sums = [sums[0] + positives, sums[1] + negatives];
            }
            // The same limit as within a thread keeps the choice of path the same for any number.
            Some(ours).filter(|ours| ours.keys.len() <= MOST_SCORES)
        });
        Ok(())
    }
}
