//! Sorts plain integers in place: a quicksort that works on whole vectors.
//!
//! Pivots come from the data, so no distribution of scores is slow. A partition compares a vector
//! with the pivot and packs its lanes to the two ends. Short ranges go to a sorting network.
//! Threads take ranges from a shared stack.

mod arranging;
mod network;

use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};

use bytemuck::Pod;
use fearless_simd::{Simd, SimdInt, SimdIntElement, SimdMask};

use self::arranging::arranged;
use self::network::sort_window;
use crate::Result;
use crate::runtime::{Threads, interruption, lock, prefetch, sort_by_number};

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
/// The vectors that a partition reads between two choices of which end to read from.
const UNROLLED: usize = 8;
/// Sorting a key takes about as long as reading this many bytes.
const KEY_COST: usize = 48;

/// Keys to sort, none of which is below `floor`.
struct Task<'k, K> {
    keys: &'k mut [K],
    floor: K,
    /// The partitions left before the pivots are taken to be hopeless.
    patience: u32,
}

/// Keys that differ only in their `loose_bits` lowest bits may be left in any order.
pub fn sort_words<'k, K: Word>(
    parts: impl IntoIterator<Item = &'k mut [K]>,
    loose_bits: u32,
    threads: Threads,
) -> Result<()> {
    let mut len = 0;
    sort_until_interrupted(
        parts.into_iter().inspect(|keys| len += keys.len()),
        loose_bits,
        threads,
    );
    // Only a sort that is long enough for this to check can have stopped early.
    interruption::check_after(len * KEY_COST)
}

fn sort_until_interrupted<'k, K: Word>(
    parts: impl Iterator<Item = &'k mut [K]>,
    loose_bits: u32,
    threads: Threads,
) {
    let tasks = parts.filter_map(|keys| (!take_as_sorted(keys, loose_bits)).then_some(keys));
    let tasks =
        tasks.map(|keys| Task { patience: 2 * keys.len().ilog2() + 8, floor: K::default(), keys });
    if threads == Threads::ONE {
        return tasks.for_each(sort_alone);
    }
    let tasks: Vec<_> = tasks.collect();
    let total: usize = tasks.iter().map(|task| task.keys.len()).sum();
    let threads = threads.for_work(total * KEY_COST);
    let grain = (total / (16 * threads.count())).max(4096);
    // The waiting tasks, and how many are being split and may yet add to them.
    let (queue, changed) = (Mutex::new((tasks, 0)), Condvar::new());
    threads.run(&|| {
        loop {
            let waiting = changed
                .wait_while(lock(&queue), |(tasks, splitting)| tasks.is_empty() && *splitting > 0);
            let mut waiting = waiting.unwrap_or_else(PoisonError::into_inner);
            let longest = (0..waiting.0.len()).max_by_key(|&at| waiting.0[at].keys.len());
            let Some(task) = longest.map(|at| waiting.0.swap_remove(at)) else { return };
            if task.keys.len() <= grain || task.patience == 0 {
                drop(waiting);
                sort_alone(task);
                continue;
            }
            waiting.1 += 1;
            drop(waiting);
            let halves = if is_interrupted(task.keys.len()) {
                None
            } else {
                vectorized!(simd => split(simd, task.keys, task.floor))
            };
            let mut waiting = lock(&queue);
            if let Some((middle, pivot)) = halves {
                let (low, high) = task.keys.split_at_mut(middle);
                let half = |keys, floor| Task { keys, floor, patience: task.patience - 1 };
                waiting
                    .0
                    .extend(has_several_values(task.floor, pivot).then(|| half(low, task.floor)));
                waiting.0.push(half(high, pivot));
            }
            waiting.1 -= 1;
            changed.notify_all();
        }
    });
}

/// Checks only before a step on `keys` keys that is long enough to hide the cost.
#[inline(always)]
fn is_interrupted(keys: usize) -> bool {
    keys >= 1 << 17 && interruption::check().is_err()
}

/// Whether the keys rise already, or fell and have been turned around.
fn take_as_sorted<K: Word>(keys: &mut [K], loose_bits: u32) -> bool {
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

/// Whether keys from `floor` up to, but without, `pivot` can differ.
#[inline(always)]
fn has_several_values<K: Word>(floor: K, pivot: K) -> bool {
    pivot.into() - floor.into() > 1
}

fn sort_alone<K: Word>(Task { keys, floor, patience }: Task<'_, K>) {
    vectorized!(simd => sort_range(simd, keys, 0..keys.len(), floor, patience));
}

/// Everything before `range` is at most its keys, and everything after it at least.
fn sort_range<S: Simd, K: Word>(
    simd: S,
    keys: &mut [K],
    mut range: Range<usize>,
    mut floor: K,
    mut patience: u32,
) {
    let lanes = <K::Vector<S> as fearless_simd::SimdBase<S>>::LEN;
    while range.len() > NETWORK_ROWS * lanes || lanes < 4 {
        if is_interrupted(range.len()) {
            return;
        }
        if patience == 0 || lanes < 4 {
            return drop(sort_by_number(&mut keys[range], |&key| key));
        }
        let Some((middle, pivot)) = split(simd, &mut keys[range.clone()], floor) else { return };
        patience -= 1;
        if has_several_values(floor, pivot) {
            sort_range(simd, keys, range.start..range.start + middle, floor, patience);
        }
        (range.start, floor) = (range.start + middle, pivot);
    }
    match range.len().div_ceil(lanes) {
        _ if range.len() < 2 => {}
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
/// above `floor`, or `None` if all keys are equal.
#[inline(never)]
fn split<S: Simd, K: Word>(simd: S, keys: &mut [K], floor: K) -> Option<(usize, K)> {
    simd.vectorize(
        #[inline(always)]
        || {
            let median = estimate_median(simd, keys);
            let is_median = |keys: &[K]| keys.iter().fold(true, |all, &key| all & (key == median));
            if keys[0] == median && keys.chunks(256).all(is_median) {
                return None;
            }
            let pivot = if median == floor { K::low_bits(floor.into() + 1) } else { median };
            Some((partition::<S, K::Vector<S>>(simd, keys, pivot), pivot))
        },
    )
}

#[inline(always)]
fn estimate_median<S: Simd, K: Word>(simd: S, keys: &[K]) -> K {
    const SAMPLES: usize = 64;
    if keys.len() >= 64 * SAMPLES {
        // An odd step does not keep hitting the same phase of a pattern that repeats.
        let step = (keys.len() / SAMPLES - 1) | 1;
        let mut sample: [K; SAMPLES] = std::array::from_fn(|index| keys[index * step + step / 2]);
        sort_range(simd, &mut sample, 0..SAMPLES, K::default(), 8);
        return sample[SAMPLES / 2];
    }
    let middle = |a: K, b: K, c: K| Ord::max(Ord::min(a, b), Ord::min(Ord::max(a, b), c));
    let step = keys.len() / 9;
    let third = |first: usize| {
        middle(keys[first * step], keys[(first + 3) * step], keys[(first + 6) * step])
    };
    middle(third(0), third(1), third(2))
}

/// Returns how many keys are below the pivot. There are at least `2 × UNROLLED` vectors of keys.
#[inline(always)]
fn partition<S: Simd, V: SimdInt<S, Element: Pod>>(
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::{cpu_levels, set_cpu_level};

    fn check<K: Word + std::fmt::Debug>(len: usize, distinct: u64, threads: usize) {
        let scrambled = |index: u64| {
            index
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29)
                .wrapping_mul(0xff51_afd7_ed55_8ccd)
                >> 7
        };
        let mut keys: Vec<K> =
            (0..len as u64).map(|index| K::low_bits(!(scrambled(index) % distinct))).collect();
        let mut expected = keys.clone();
        expected.sort_unstable();
        for order in ["scrambled", "falling", "nearly falling"] {
            sort_words([&mut keys[..]], 0, Threads::new(threads)).unwrap();
            assert!(keys == expected, "{len} {order} keys of {distinct} values");
            keys.reverse();
            if order == "falling" && len > 2 {
                keys.swap(len * 2 / 3 - 1, len * 2 / 3);
            }
        }
    }

    #[test]
    fn sorts_every_length_at_every_level() {
        for level in cpu_levels() {
            set_cpu_level(level).unwrap();
            for len in (0..700).chain([4095, 4096, 150_001]) {
                for distinct in [1, 2, 17, u64::MAX] {
                    check::<u32>(len, distinct, 3);
                    check::<u64>(len, distinct, 3);
                }
            }
        }
    }

    #[test]
    fn an_interrupted_sort_stops_early() {
        for threads in [1, 3] {
            let mut keys: Vec<u64> = (0..1 << 20).map(|index| index * 7919 % (1 << 20)).collect();
            let result = interruption::with_poll(Some(|| true), || {
                assert!(interruption::check_now().is_err());
                sort_words([&mut keys[..]], 0, Threads::new(threads))
            });
            assert!(result.is_err() && !keys.is_sorted());
        }
    }
}
