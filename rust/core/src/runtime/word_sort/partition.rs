//! Moves the keys below a pivot to the front, a vector at a time and in place.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::{Simd, SimdBase, SimdInt, SimdMask};

use super::Word;
use super::arranging::{arranged, can_shuffle};
use crate::runtime::prefetch;

/// The vectors that a partition reads between two choices of which end to read from.
const UNROLLED: usize = 8;

/// Returns how many keys are below the pivot.
#[inline(always)]
pub fn partition<S: Simd, K: Word>(simd: S, keys: &mut [K], pivot: K) -> usize {
    let lanes = K::Vector::<S>::LEN;
    if lanes >= 4 && can_shuffle(simd) && keys.len() >= 2 * UNROLLED * lanes {
        return by_vectors::<S, K::Vector<S>>(simd, keys, pivot);
    }
    let mut lows = 0;
    for at in 0..keys.len() {
        let is_low = keys[at] < pivot;
        keys.swap(lows, at);
        lows += usize::from(is_low);
    }
    lows
}

/// There are at least `2 × UNROLLED` vectors of keys.
#[inline(always)]
fn by_vectors<S: Simd, V: SimdInt<S, Element: Pod>>(
    simd: S,
    keys: &mut [V::Element],
    pivot: V::Element,
) -> usize {
    let (len, lanes, batch) = (keys.len(), V::LEN, UNROLLED * V::LEN);
    assert!(len >= 2 * batch);
    let mut ends = Ends { simd, pivot: V::splat(simd, pivot), low: 0, high: len, keys };
    // SAFETY: `low..unread.start` and `unread.end..high` are free, and together `2 × batch` long
    // once the first reads are done. Each later read is from the end with less room, which leaves
    // room at both ends for all that it read, so stores overwrite only what is free and no access
    // leaves `keys`. At the last, the free room is one stretch as long as the vectors set aside.
    unsafe {
        let set_aside: [[V; UNROLLED]; 2] = [ends.load(0), ends.load(len - batch)];
        let mut unread = batch + len % lanes..len - batch;
        let [partial] = ends.load(batch);
        ends.store_some(partial, V::Mask::from_bitmask(simd, (1 << (len % lanes)) - 1));
        while unread.len() % batch != 0 {
            ends.advance::<1>(&mut unread);
        }
        while !unread.is_empty() {
            ends.advance::<UNROLLED>(&mut unread);
        }
        for vectors in set_aside {
            for vector in vectors {
                ends.store(vector);
            }
        }
    }
    ends.low
}

/// Keys below the pivot fill `..low`, and the others `high..`.
struct Ends<'k, S: Simd, V: SimdInt<S>> {
    simd: S,
    keys: &'k mut [V::Element],
    pivot: V,
    low: usize,
    high: usize,
}

impl<S: Simd, V: SimdInt<S, Element: Pod>> Ends<'_, S, V> {
    /// # Safety
    ///
    /// `N` vectors from `start` lie within the keys.
    #[inline(always)]
    unsafe fn load<const N: usize>(&self, start: usize) -> [V; N] {
        let mut vectors = [self.pivot; N];
        for (index, vector) in vectors.iter_mut().enumerate() {
            let start = start + index * V::LEN;
            // SAFETY: as the caller promises.
            *vector =
                V::from_slice(self.simd, unsafe { self.keys.get_unchecked(start..start + V::LEN) });
        }
        vectors
    }

    /// # Safety
    ///
    /// `unread` holds `N` vectors, and lies between `low` and `high` with `2 N` vectors of room.
    #[inline(always)]
    unsafe fn advance<const N: usize>(&mut self, unread: &mut Range<usize>) {
        let from_low = unread.start - self.low <= self.high - unread.end;
        let taken = std::hint::select_unpredictable(from_low, N * V::LEN, 0);
        *unread = unread.start + taken..unread.end - (N * V::LEN - taken);
        let start = std::hint::select_unpredictable(from_low, unread.start - taken, unread.end);
        // Reading from two ends in no pattern defeats the CPU's own prefetching.
        let ahead = std::hint::select_unpredictable(from_low, 4, -4) * (N * V::LEN) as isize;
        let mut upcoming = self.keys.as_ptr().wrapping_add(start).wrapping_offset(ahead);
        // SAFETY: these vectors were unread, and now each end has room for them all.
        unsafe {
            for vector in self.load::<N>(start) {
                prefetch(upcoming);
                upcoming = upcoming.wrapping_add(V::LEN);
                self.store(vector);
            }
        }
    }

    /// # Safety
    ///
    /// A vector fits from `low` and one up to `high`.
    #[inline(always)]
    unsafe fn store(&mut self, vector: V) {
        let below = vector.simd_lt(self.pivot);
        let count = below.to_bitmask().count_ones() as usize;
        // SAFETY: as the caller promises.
        unsafe { self.put(vector, [below, !below], [count, V::LEN - count]) }
    }

    /// # Safety
    ///
    /// As for `store`.
    #[inline(always)]
    unsafe fn store_some(&mut self, vector: V, lanes: V::Mask) {
        let below = vector.simd_lt(self.pivot);
        let sides = [below & lanes, !below & lanes];
        // SAFETY: as the caller promises.
        unsafe {
            self.put(
                vector,
                sides,
                [
                    sides[0].to_bitmask().count_ones() as usize,
                    sides[1].to_bitmask().count_ones() as usize,
                ],
            )
        }
    }

    /// One vector, with its low keys first and its high keys last, serves both ends.
    #[inline(always)]
    unsafe fn put(&mut self, vector: V, [below, above]: [V::Mask; 2], counts: [usize; 2]) {
        let arranged = arranged(self.simd, vector, below, above);
        // SAFETY: the callers promise room for a vector at both ends.
        unsafe {
            arranged.store_slice(self.keys.get_unchecked_mut(self.low..self.low + V::LEN));
            arranged.store_slice(self.keys.get_unchecked_mut(self.high - V::LEN..self.high));
        }
        (self.low, self.high) = (self.low + counts[0], self.high - counts[1]);
    }
}
