//! Walks several columns together, a block of rows at a time.

use std::ops::Range;

use super::{Column, Values};
use crate::runtime::{interruption, prefetch};

/// Offers `take` blocks that each lie within one chunk of both columns, until it declines one.
/// Returns the rows from there on. So does an interruption, for the caller's next check to report.
#[inline]
pub fn take_blocks(
    columns: [&Column<'_>; 2],
    mut rows: Range<usize>,
    step: usize,
    mut take: impl FnMut(Range<usize>) -> Option<()>,
) -> Range<usize> {
    let block_cost = step.min(rows.len()) * (columns[0].row_cost() + columns[1].row_cost());
    while !rows.is_empty() && interruption::check_after(block_cost).is_ok() {
        let chunk_ends = columns.map(|column| column.chunk_at(rows.start).1.end);
        let end = chunk_ends.into_iter().fold(rows.end.min(rows.start + step), usize::min);
        if take(rows.start..end).is_none() {
            break;
        }
        rows.start = end;
    }
    rows
}

/// Where the rows of a later block lie, so that they can be fetched a little at a time.
///
/// The CPU drops prefetches that come in a burst, and starts none of its own while a loop works on
/// what is in cache. Spread over that loop, they keep memory busy throughout.
#[derive(Debug, Clone, Copy)]
pub struct Upcoming {
    /// For each column, the address of the block's first row and the bytes from row to row.
    columns: [(usize, isize); 3],
}

impl Upcoming {
    #[inline]
    pub fn new<'c>(columns: impl Iterator<Item = &'c Column<'c>>, row: usize) -> Self {
        static IDLE: u8 = 0;
        // An unused slot keeps pointing at valid memory, since a bad address is slow to look up.
        let mut upcoming = Self { columns: [(std::ptr::from_ref(&IDLE).addr(), 0); 3] };
        for (slot, column) in
            upcoming.columns.iter_mut().zip(columns.filter(|column| row < column.len()))
        {
            let (chunk, held) = column.chunk_at(row);
            if let Values::Numbers(numbers) = &chunk.values {
                *slot =
                    (numbers.items.address(row - held.start, 0).addr(), numbers.items.row_stride());
            }
        }
        upcoming
    }

    /// Fetches the next row, and moves on by `rows`.
    #[inline(always)]
    pub fn fetch(&mut self, rows: isize) {
        for (address, stride) in &mut self.columns {
            prefetch(std::ptr::without_provenance::<u8>(*address));
            *address = address.wrapping_add_signed(rows * *stride);
        }
    }
}
