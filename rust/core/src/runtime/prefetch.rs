//! Asks for memory before it is needed.

pub const CACHE_LINE: usize = 64;
/// How many bytes ahead a loop that reads straight from memory does best to fetch.
const FETCH_DISTANCE: usize = 4096;

/// Starts to fetch the memory at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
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
pub fn prefetch_beyond<T>(address: *const T) {
    prefetch(address.wrapping_byte_add(FETCH_DISTANCE));
}

/// Starts to fetch the block after next, so that memory stays busy while this one is counted.
#[inline(always)]
pub fn prefetch_ahead<T>(block: &[T]) {
    let bytes = size_of_val(block);
    let ahead = block.as_ptr().cast::<u8>().wrapping_add(2 * bytes);
    for line in 0..bytes / CACHE_LINE {
        prefetch(ahead.wrapping_add(line * CACHE_LINE));
    }
}
