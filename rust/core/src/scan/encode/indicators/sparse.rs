//! Lists the labels that are set in a block of sparse rows.
//!
//! Rows are short and of any length, so a loop over each would mispredict its end. A block's
//! entries are instead checked as one stretch, beside the row that each belongs to. Only a block
//! with unsorted, repeated or unusual entries is then taken a row at a time.

use std::ops::Range;

use super::{
    IndicatorReader, MINUS_ONE, ONE, ZERO, classify, earlier, not_an_indicator, read_flags,
};
use crate::column::{Dtype, Number, Numbers, Reading, Scratch, Slice, Sparse, Value};
use crate::runtime::memory;
use crate::scan::encode::Missing;
use crate::{Error, Result};

impl IndicatorReader<'_> {
    /// Fills `starts`, `tags` and `owners`.
    pub(super) fn read_sparse(&mut self, sparse: &Sparse<'_>, rows: Range<usize>) -> Result<()> {
        let entries = self.read_starts(sparse, rows.clone())?;
        if entries.len() > self.tags.capacity() {
            memory::check_room(64 * entries.len(), "a block of sparse rows")?;
        }
        self.has_zero |= entries.len() < rows.len() * sparse.width;

        self.tags.resize(entries.len(), 0);
        self.flags.resize(entries.len(), 0);
        let (tags, flags) = (&mut self.tags[..], &mut self.flags[..]);
        let positions = sparse.positions.read(entries.clone(), &mut self.scratch);
        let highest = vectorized!(_ => narrow(positions, 0, tags));
        let values = sparse.values.read(entries.clone(), &mut self.scratch);
        let found = read_flags(values, flags);
        self.list_owners();

        let (tags, owners) = (&self.tags[..], &self.owners[..]);
        let neighbours = tags.iter().zip(owners).zip(tags.iter().zip(owners).skip(1));
        let rises = vectorized!(_ => neighbours.fold(true, |all, ((tag, row), (next, next_row))| {
            all & ((tag < next) | (row != next_row))
        }));
        if entries.is_empty() || (rises && found == ONE && highest < sparse.width as u64) {
            return Ok(());
        }
        self.tidy(sparse, rows.start, entries)
    }

    /// Returns which entries the rows have.
    fn read_starts(&mut self, sparse: &Sparse<'_>, rows: Range<usize>) -> Result<Range<usize>> {
        self.starts.resize(rows.len() + 1, 0);
        let bounds = sparse.starts.read(rows.start..rows.end + 1, &mut self.scratch);
        let first = each_slice!(bounds, all => all[0].to_small_whole());
        let starts = &mut self.starts[..];
        let (highest, rises) = vectorized!(_ => {
            let highest = narrow(bounds, first, starts);
            (highest, starts.iter().zip(&starts[1..]).fold(true, |all, (a, b)| all & (a <= b)))
        });
        let stored = sparse.positions.items.rows().min(sparse.values.items.rows());
        let end = (first as u64).checked_add(highest).filter(|&end| end <= stored as u64);
        match end {
            Some(end) if rises && starts[0] == 0 && highest <= u32::MAX.into() => {
                Ok(first as usize..end as usize)
            }
            _ => Err(damaged(sparse)),
        }
    }

    /// Each row writes its place a whole vector at a time, and the next overwrites the excess.
    fn list_owners(&mut self) {
        const LANES: usize = 8;
        self.owners.resize(self.tags.len() + LANES, 0);
        let (owners, starts) = (&mut self.owners[..], &self.starts[..]);
        for (place, (&start, &end)) in (0u16..).zip(starts.iter().zip(&starts[1..])) {
            let mut at = start as usize;
            loop {
                owners[at..at + LANES].fill(place);
                at += LANES;
                if at >= end as usize {
                    break;
                }
            }
        }
    }

    /// Entries for one position add up, as they do in scipy.
    #[cold]
    fn tidy(&mut self, sparse: &Sparse<'_>, first_row: usize, entries: Range<usize>) -> Result<()> {
        let positions: Vec<i64> = read(&sparse.positions, entries.clone());
        let values: Vec<f64> = read(&sparse.values, entries);
        let mut entries: Vec<_> = positions.into_iter().zip(values).collect();
        let bounds = std::mem::replace(&mut self.starts, vec![0]);
        self.tags.clear();
        for (place, bounds) in bounds.windows(2).enumerate() {
            let (own, row) =
                (&mut entries[bounds[0] as usize..bounds[1] as usize], first_row + place);
            own.sort_unstable_by_key(|entry| entry.0);
            for repeats in own.chunk_by(|a, b| a.0 == b.0) {
                let (position, sum) =
                    (repeats[0].0, repeats.iter().map(|entry| entry.1).sum::<f64>());
                if position as u64 >= sparse.width as u64 && !sum.is_nan() {
                    return Err(damaged(sparse));
                }
                match classify(if sparse.values.dtype == Dtype::Bool { sum.min(1.0) } else { sum })
                {
                    ONE => self.tags.push(position as u32),
                    ZERO => self.has_zero = true,
                    MINUS_ONE => self.first_minus_one = earlier(self.first_minus_one, Some(row)),
                    _ if sum.is_nan() && self.missing == Missing::Drop => {
                        self.incomplete.push(place)
                    }
                    _ => return Err(not_an_indicator(sparse.name, row, Value::of_float(sum))),
                }
            }
            self.starts.push(self.tags.len() as u32);
        }
        self.list_owners();
        Ok(())
    }
}

/// Writes each number's distance above `start`, and returns the greatest before it was narrowed.
#[inline(always)]
fn narrow(numbers: Slice<'_>, start: i64, out: &mut [u32]) -> u64 {
    // scipy's usual indices keep to their own lanes, for which every CPU has a quick maximum.
    if let (Slice::I32(numbers), Ok(start @ 0..)) = (numbers, i32::try_from(start)) {
        let (mut lowest, mut highest) = (start, start);
        for (out, &number) in out.iter_mut().zip(numbers) {
            *out = number.wrapping_sub(start) as u32;
            (lowest, highest) = (lowest.min(number), highest.max(number));
        }
        return if lowest < start { u64::MAX } else { (highest - start) as u64 };
    }
    let mut highest = 0;
    each_slice!(numbers, all => for (out, number) in out.iter_mut().zip(all) {
        let distance = number.to_small_whole().wrapping_sub(start) as u64;
        (*out, highest) = (distance as u32, highest.max(distance));
    });
    highest
}

fn read<T: Reading>(numbers: &Numbers<'_>, range: Range<usize>) -> Vec<T> {
    each_slice!(numbers.read(range, &mut Scratch::default()), all => {
        all.iter().copied().map(T::of).collect()
    })
}

#[cold]
fn damaged(sparse: &Sparse<'_>) -> Error {
    Error::Value(format!("{} is a damaged sparse matrix: an index is out of range.", sparse.name))
}
