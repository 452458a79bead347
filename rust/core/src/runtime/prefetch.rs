//! Asks for memory before it is needed.

pub const CACHE_LINE: usize = 64;
/// How many bytes ahead a loop that reads straight from memory does best to fetch.
const FETCH_DISTANCE: usize = 8192;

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
