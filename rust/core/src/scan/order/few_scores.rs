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

/// `None` if there are too many distinct scores. The rows have no weights.
pub fn count(scored: &Scored<'_>, threads: Threads) -> Result<Option<ScoreCounts>> {
    if scored.rows() < FEWEST_ROWS {
        return Ok(None);
    }
    with_score_type!(scored.scores.numeric_dtype()?, count_as(scored, threads))
}

fn count_as<T: Score>(scored: &Scored<'_>, threads: Threads) -> Result<Option<ScoreCounts>> {
    let new_worker = || {
        Ok(ScoreCounter::<T> {
            reader: KeyReader::new(scored)?,
            counts: Some(HashMap::with_capacity(4 * PROBED_ROWS)),
        })
    };
    let mut probe = new_worker()?;
    probe.add_rows(0..PROBED_ROWS)?;
    if probe.counts.is_none_or(|counts| counts.len() > PROBED_ROWS - PROBED_ROWS / 32) {
        return Ok(None);
    }
    let split = RowSplit { rows: scored.rows(), row_cost: 32, in_order: false };
    // A thread that has given up skips rows, so it is left to the sort to name the first bad one.
    let counts =
        split.run(scored.readers(threads), new_worker).ok().and_then(|counter| counter.counts);
    Ok(counts.map(|counts| {
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_unstable_by_key(|entry| entry.0);
        let (keys, amounts) =
            counts.into_iter().map(|(key, amounts)| (key.widened(), amounts)).unzip();
        ScoreCounts::new(T::SCALE, keys, amounts)
    }))
}

struct ScoreCounter<'c, T: Score> {
    reader: KeyReader<'c, T>,
    /// The positives and negatives at each key, until there are too many keys.
    counts: Option<HashMap<T::Key, [i64; 2]>>,
}

impl<T: Score> Worker for ScoreCounter<'_, T> {
    fn add_rows(&mut self, rows: Range<usize>) -> Result<()> {
        for block in blocks(rows, BLOCK) {
            let Some(counts) = &mut self.counts else { break };
            let Scored { truth, scores, .. } = self.reader.scored;
            let mut upcoming = Upcoming::new([truth.column, scores].into_iter(), block.end + BLOCK);
            self.reader.read_complete_rows(block)?;
            let positive = self.reader.positive();
            for (keys, classes) in
                self.reader.keys.chunks(8).zip(self.reader.classes.positions.chunks(8))
            {
                upcoming.fetch(8);
                for (key, &class) in keys.iter().zip(classes) {
                    let side = usize::from(class != positive);
                    match counts.get_mut(key) {
                        Some(amounts) => amounts[side] += 1,
                        None => counts.entry(*key).or_default()[side] += 1,
                    }
                }
            }
            self.counts.take_if(|counts| counts.len() > MOST_SCORES);
        }
        Ok(())
    }

    fn absorb(&mut self, other: Self) -> Result<()> {
        self.counts = self.counts.take().zip(other.counts).and_then(|(mut ours, theirs)| {
            for (key, [positives, negatives]) in theirs {
                let sums = ours.entry(key).or_default();
                *sums = [sums[0] + positives, sums[1] + negatives];
            }
            // The same limit as within a thread keeps the choice of path the same for any number.
            Some(ours).filter(|ours| ours.len() <= MOST_SCORES)
        });
        Ok(())
    }
}
