//! Asks for memory before it is needed.

use crate::column::{Column, Values};

pub(super) const CACHE_LINE: usize = 64;
/// How many bytes ahead a loop that reads straight from memory does best to fetch.
const FETCH_DISTANCE: usize = 4096;

/// Starts to fetch the memory at `address`, which need not be valid.
#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and every x86-64 CPU has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// For a loop that reads straight from memory, and has got to `address`.
#[inline(always)]
pub(super) fn prefetch_beyond<T>(address: *const T) {
    prefetch(address.wrapping_byte_add(FETCH_DISTANCE));
}

/// Starts to fetch the block after next, so that memory stays busy while this one is counted.
#[inline(always)]
pub(super) fn prefetch_ahead<T>(block: &[T]) {
    let bytes = size_of_val(block);
    let ahead = block.as_ptr().cast::<u8>().wrapping_add(2 * bytes);
    for line in 0..bytes / CACHE_LINE {
        prefetch(ahead.wrapping_add(line * CACHE_LINE));
    }
}

/// Where the rows of a later block lie, so that they can be fetched a little at a time.
///
/// The CPU drops prefetches that come in a burst, and starts none of its own while a loop works on
/// what is in cache. Spread over that loop, they keep memory busy throughout.
#[derive(Debug, Clone, Copy)]
pub(super) struct Upcoming {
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
