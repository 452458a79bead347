//! Finds the runs of rows in which neither label changes, as the pixels of a mask have them.
//!
//! Each stored value is compared with the next in vectors. Only the last row of a run is decoded.

use std::ops::Range;

use fearless_simd::Simd;

use crate::column::{Column, Number, Scratch, Slice, Upcoming};
use crate::runtime::{CACHE_LINE, flags_as_bits, prefetch_beyond};

const WORD: usize = 64;
const WORDS: usize = 128;

#[derive(Default)]
pub(super) struct Runs {
    scratch: [Scratch; 2],
    /// The place in the block of each run's last row.
    ends: Vec<u32>,
    labels: [Vec<i64>; 2],
}

impl Runs {
    /// Judges by the first rows. A wrong guess only costs time.
    pub fn are_likely(&mut self, columns: [&Column<'_>; 2], rows: Range<usize>) -> bool {
        let mut changes = [0];
        rows.len() > WORD
            && columns.iter().zip(&mut self.scratch).all(|(column, scratch)| {
                let probe = column.complete_slice(rows.start..rows.start + WORD + 1, scratch);
                probe.map(|probe| mark_changes(probe, &mut changes)).is_some()
                    && changes[0].count_ones() as usize <= WORD / 6
            })
    }

    /// The true label, the predicted one and the length of each run in a block at the start of
    /// `rows`, which lie in one chunk. A label is as [`Number::to_small_whole`] gives it.
    pub fn find(
        &mut self,
        columns: [&Column<'_>; 2],
        rows: Range<usize>,
    ) -> Option<impl Iterator<Item = (i64, i64, u32)>> {
        let mut changes = [0; WORDS];
        let changes = &mut changes[..WORDS.min((rows.len() - 1) / WORD)];
        let rows = rows.start..rows.start + changes.len() * WORD + 1;
        let upcoming = Upcoming::new(columns.into_iter(), rows.end);
        let [first, second] = &mut self.scratch;
        let sides = [
            columns[0].complete_slice(rows.clone(), first)?,
            columns[1].complete_slice(rows, second)?,
        ];
        sides.iter().for_each(|&side| mark_changes(side, changes));
        *changes.last_mut()? |= 1 << (WORD - 1);
        self.ends.resize(WORDS * WORD + WORD, 0);
        let ends = &mut self.ends[..];
        let found = vectorized!(_ => list_bits(changes, ends, upcoming));
        let ends = &self.ends[..found];
        for (labels, side) in self.labels.iter_mut().zip(sides) {
            labels.clear();
            each_slice!(side, all => {
                labels.extend(ends.iter().map(|&end| all[end as usize].to_small_whole()))
            });
        }
        let mut start = 0;
        let lengths = ends.iter().map(move |end| end + 1 - std::mem::replace(&mut start, end + 1));
        let labels = self.labels[0].iter().zip(&self.labels[1]);
        Some(labels.zip(lengths).map(|((&truth, &predicted), rows)| (truth, predicted, rows)))
    }
}

/// Sets the bit of each row that differs from the next.
fn mark_changes(values: Slice<'_>, changes: &mut [u64]) {
    #[inline(always)]
    fn run<S: Simd, B: PartialEq>(simd: S, values: &[B], changes: &mut [u64]) {
        let pairs = values.as_chunks::<WORD>().0.iter().zip(values[1..].as_chunks::<WORD>().0);
        for (changes, (values, next)) in changes.iter_mut().zip(pairs) {
            // A word's first line is fetched while the bits are listed.
            values
                .iter()
                .step_by(CACHE_LINE / size_of::<B>())
                .skip(1)
                .for_each(|at| prefetch_beyond(at));
            let mut flags = [0; WORD];
            for row in 0..WORD {
                flags[row] = u8::from(values[row] != next[row]);
            }
            *changes |= flags_as_bits(simd, &flags);
        }
    }
    with_bits!(values, all => vectorized!(simd => run(simd, all, changes)))
}

/// Writes the places of the set bits, and returns how many there are. It writes a few at a time,
/// needed or not, since a loop over each would mispredict its end.
#[inline(always)]
fn list_bits(words: &[u64], places: &mut [u32], mut upcoming: Upcoming) -> usize {
    const AT_ONCE: usize = 4;
    let mut found = 0;
    for (index, &word) in words.iter().enumerate() {
        upcoming.fetch(WORD as isize);
        let (mut left, mut at) = (word, found);
        loop {
            for place in &mut places[at..at + AT_ONCE] {
                *place = (index * WORD) as u32 + left.trailing_zeros();
                left &= left.wrapping_sub(1);
            }
            at += AT_ONCE;
            if left == 0 {
                break;
            }
        }
        found += word.count_ones() as usize;
    }
    found
}
