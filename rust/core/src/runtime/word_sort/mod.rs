//! Sorts plain integers in place: a quicksort that works on whole vectors.
//!
//! Pivots come from the data, so no distribution of scores is slow. A partition compares a vector
//! with the pivot and packs its lanes to the two ends. Short ranges go to a sorting network,
//! those of 64-bit keys after [`narrowing`].
//! Threads split the longest ranges together, and then take ranges from a shared stack.

mod arranging;
mod narrowing;
mod network;
mod partition;
mod tasks;
mod together;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;
use fearless_simd::{Simd, SimdInt, SimdIntElement};

use self::arranging::can_shuffle;
use self::narrowing::{NARROWED, Narrowing};
use self::network::sort_window;
use self::partition::partition;
use self::tasks::{Bounds, Task, share_out};
pub use self::together::join_fronts;
use crate::Result;
use crate::runtime::{Threads, interruption, lock, sort_by_number};

/// `u32` or `u64`.
pub trait Word:
    Pod + Ord + std::hash::Hash + Default + Into<u64> + SimdIntElement + Send + Sync
{
    type Vector<S: Simd>: SimdInt<S, Element = Self>;

    const TOP_BIT: u64;

    fn low_bits(of: u64) -> Self;
}

macro_rules! words {
    ($($word:ident $vector:ident),*) => {$(
        impl Word for $word {
            type Vector<S: Simd> = S::$vector;

            const TOP_BIT: u64 = 1 << ($word::BITS - 1);

            #[inline(always)]
            fn low_bits(of: u64) -> Self {
                of as $word
            }
        }
    )*};
}
words!(u32 u32s, u64 u64s);

/// The most vectors that the network sorts.
const NETWORK_ROWS: usize = 16;

/// Keys that differ only in their `loose_bits` lowest bits may be left in any order.
pub fn sort_words<'k, K: Word>(
    parts: impl IntoIterator<Item = &'k mut [K]>,
    loose_bits: u32,
    threads: Threads,
) -> Result<()> {
    let unsorted =
        parts.into_iter().filter_map(|keys| (!take_as_sorted(keys, loose_bits)).then_some(keys));
    share_out(unsorted.map(|keys| Task::new(keys, loose_bits)), threads, 4096, &|task| {
        let Task { keys, bounds, is_tied } = task;
        if !is_tied {
            let narrowing = &mut Narrowing::default();
            vectorized!(simd => sort_range(simd, keys, 0..keys.len(), bounds, narrowing));
        }
    })
}

/// Sorts only as far as ranges of at most about `len` keys, and visits each while it is in the
/// cache. Keys that differ only in their `loose_bits` stay together. `visit` is told if it has
/// nothing else, and then the range may be of any length. Returns its results in the keys' order.
pub fn visit_ranges<'k, K: Word, T: Send>(
    parts: impl IntoIterator<Item = &'k mut [K]>,
    (len, loose_bits): (usize, u32),
    threads: Threads,
    visit: impl Fn(&mut [K], bool) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let results = Mutex::new(Vec::new());
    let tasks = parts.into_iter().filter(|keys| !keys.is_empty());
    share_out(tasks.map(|keys| Task::new(keys, loose_bits)), threads, len, &|task| {
        let mut waiting = vec![task];
        while let Some(task) = waiting.pop().filter(|task| !is_interrupted(task.keys.len())) {
            if task.is_worth_splitting(len) {
                waiting.extend(task.split());
            } else {
                let result = visit(task.keys, task.is_tied);
                lock(&results).push((task.keys.as_ptr().addr(), result));
            }
        }
    })?;
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_unstable_by_key(|entry| entry.0);
    results.into_iter().map(|entry| entry.1).collect()
}

/// Moves the keys below `pivot` to the front, and returns how many they are.
pub fn partition_words<K: Word>(keys: &mut [K], pivot: K) -> usize {
    vectorized!(simd => partition(simd, keys, pivot))
}

/// Checks only before a step on `keys` keys that is long enough to hide the cost.
#[inline(always)]
fn is_interrupted(keys: usize) -> bool {
    keys >= 1 << 17 && interruption::check().is_err()
}

/// Whether the keys rise already, or fell and have been turned around.
pub fn take_as_sorted<K: Word>(keys: &mut [K], loose_bits: u32) -> bool {
    const STRETCH: usize = 64;
    let [first, .., last] = *keys else { return true };
    let coarse = move |key: K| key.into() >> loose_bits;
    let falls = coarse(first) > coarse(last);
    let (earlier, later) = if falls { (&keys[1..], &keys[..]) } else { (&keys[..], &keys[1..]) };
    let is_in_order = vectorized!(_ => 'all: {
        for (earlier, later) in earlier.chunks(STRETCH).zip(later.chunks(STRETCH)) {
            let pairs = earlier.iter().zip(later);
            if pairs.fold(false, |any, (&first, &next)| any | (coarse(first) > coarse(next))) {
                break 'all false;
            }
        }
        true
    });
    if is_in_order && falls {
        vectorized!(_ => keys.reverse());
    }
    is_in_order
}

/// Everything before `range` is at most its keys, and everything after it at least.
fn sort_range<S: Simd, K: Word>(
    simd: S,
    keys: &mut [K],
    mut range: Range<usize>,
    mut bounds: Bounds<K>,
    narrowing: &mut Narrowing,
) {
    let lanes = <K::Vector<S> as fearless_simd::SimdBase<S>>::LEN;
    // AVX-512 alone has the minimum and maximum of 64-bit integers, which the network is made of.
    let is_narrowed = |range: &Range<usize>| {
        size_of::<K>() == 8 && lanes < 8 && can_shuffle(simd) && NARROWED.contains(&range.len())
    };
    let has_network = lanes >= 4 && can_shuffle(simd);
    while !(is_narrowed(&range) || has_network && range.len() <= NETWORK_ROWS * lanes) {
        if is_interrupted(range.len()) {
            return;
        }
        if bounds.patience == 0 || range.len() < *NARROWED.start() || !can_shuffle(simd) {
            return drop(sort_by_number(&mut keys[range], |&key| key));
        }
        let Some((middle, pivot)) = split(simd, &mut keys[range.clone()], bounds) else { return };
        if !bounds.are_tied_below(pivot) {
            let low = range.start..range.start + middle;
            sort_range(simd, keys, low, bounds.from(bounds.floor), narrowing);
        }
        (range.start, bounds) = (range.start + middle, bounds.from(pivot));
    }
    match range.len().div_ceil(lanes) {
        _ if range.len() < 2 => {}
        _ if is_narrowed(&range) => {
            narrowing.sort(simd, bytemuck::cast_slice_mut(&mut keys[range]), bounds.loose.into())
        }
        ..=4 => sort_short::<S, K, 4>(simd, keys, range.start),
        5..=8 => sort_short::<S, K, 8>(simd, keys, range.start),
        _ => sort_short::<S, K, NETWORK_ROWS>(simd, keys, range.start),
    }
}

/// Sorts `R` vectors from `start`. The neighbours that come along are in order with the range
/// already, so they serve as padding, and stay in their own ranges.
#[inline(never)]
fn sort_short<S: Simd, K: Word, const R: usize>(simd: S, keys: &mut [K], start: usize) {
    let window = R * <K::Vector<S> as fearless_simd::SimdBase<S>>::LEN;
    if keys.len() < window {
        let mut padded = [[K::low_bits(u64::MAX); 16]; R];
        let padded = padded.as_flattened_mut();
        padded[..keys.len()].copy_from_slice(keys);
        sort_short::<S, K, R>(simd, padded, 0);
        return keys.copy_from_slice(&padded[..keys.len()]);
    }
    let start = start.min(keys.len() - window);
    simd.vectorize(
        #[inline(always)]
        || sort_window::<S, K::Vector<S>, R>(simd, &mut keys[start..]),
    );
}

/// Moves the keys below a pivot to the front. Returns how many they are and the pivot, which is
/// above the floor, or `None` if all keys are tied.
#[inline(never)]
fn split<S: Simd, K: Word>(simd: S, keys: &mut [K], bounds: Bounds<K>) -> Option<(usize, K)> {
    simd.vectorize(
        #[inline(always)]
        || {
            let pivot = choose_pivot(simd, keys, bounds)?;
            Some((partition(simd, keys, pivot), pivot))
        },
    )
}

#[inline(always)]
fn choose_pivot<S: Simd, K: Word>(simd: S, keys: &[K], bounds: Bounds<K>) -> Option<K> {
    let coarse = move |key: K| K::low_bits(key.into() & !bounds.loose.into());
    let median = coarse(estimate_median(simd, keys));
    let is_median = |keys: &[K]| keys.iter().fold(true, |all, &key| all & (coarse(key) == median));
    if coarse(keys[0]) == median && keys.chunks(256).all(is_median) {
        return None;
    }
    Some(if median == bounds.floor {
        K::low_bits(median.into() + bounds.loose.into() + 1)
    } else {
        median
    })
}

#[inline(always)]
fn estimate_median<S: Simd, K: Word>(simd: S, keys: &[K]) -> K {
    const SAMPLES: usize = 64;
    if keys.len() >= 64 * SAMPLES {
        // An odd step does not keep hitting the same phase of a pattern that repeats.
        let step = (keys.len() / SAMPLES - 1) | 1;
        let mut sample: [K; SAMPLES] = std::array::from_fn(|index| keys[index * step + step / 2]);
        sort_range(
            simd,
            &mut sample,
            0..SAMPLES,
            Bounds::new(SAMPLES, 0),
            &mut Narrowing::default(),
        );
        return sample[SAMPLES / 2];
    }
    let middle = |a: K, b: K, c: K| Ord::max(Ord::min(a, b), Ord::min(Ord::max(a, b), c));
    let step = keys.len() / 9;
    let third = |first: usize| {
        middle(keys[first * step], keys[(first + 3) * step], keys[(first + 6) * step])
    };
    middle(third(0), third(1), third(2))
}

#[cfg(test)]
mod tests;
