//! Sorts a short range of 64-bit keys as 32-bit words, of which a vector holds twice as many.
//!
//! A word is the leading bits of a key's distance from the least, above the key's place. The few
//! keys that agree in those bits, and come out in the wrong order, are sorted again among themselves.

use std::ops::RangeInclusive;

use fearless_simd::Simd;

use super::{Bounds, sort_range};

/// Longer ranges would leave too few bits for the keys.
pub const NARROWED: RangeInclusive<usize> = 17..=1 << PLACE_BITS;
const PLACE_BITS: u32 = 12;

#[derive(Default)]
pub struct Narrowing {
    words: Vec<u32>,
    unsorted: Vec<u64>,
}

impl Narrowing {
    /// Keys that differ only in the bits of `loose` may be left in any order.
    #[inline(never)]
    pub fn sort<S: Simd>(&mut self, simd: S, keys: &mut [u64], loose: u64) {
        let (leading, wrong) = simd.vectorize(
            #[inline(always)]
            || self.sort_roughly(simd, keys, loose),
        );
        let mut end = 0;
        for at in wrong {
            if at >= end {
                let own = leading.of(keys[at]);
                let agrees = |key: &&u64| leading.of(**key) == own;
                let start = at - keys[..at].iter().rev().take_while(agrees).count();
                end = at + keys[at..].iter().take_while(agrees).count();
                match &mut keys[start..end] {
                    tied if NARROWED.contains(&tied.len()) => self.sort(simd, tied, loose),
                    tied => tied.sort_unstable(),
                }
            }
        }
    }

    /// Returns the bits that the keys are now in order by, and where one is below the one before.
    #[inline(always)]
    fn sort_roughly<S: Simd>(
        &mut self,
        simd: S,
        keys: &mut [u64],
        loose: u64,
    ) -> (Leading, Vec<usize>) {
        let (least, most) =
            keys.iter().fold((u64::MAX, 0), |(least, most), &key| (key.min(least), key.max(most)));
        let shift = (most - least).bit_width().saturating_sub(u32::BITS - PLACE_BITS);
        let leading = Leading { least, shift };
        self.unsorted.clear();
        self.unsorted.extend_from_slice(keys);
        self.words.resize(keys.len(), 0);
        let (words, unsorted) = (&mut self.words[..], &self.unsorted[..]);
        for ((word, &key), place) in words.iter_mut().zip(unsorted).zip(0..keys.len() as u32) {
            *word = leading.of(key) << PLACE_BITS | place;
        }
        sort_range(simd, words, 0..keys.len(), Bounds::new(keys.len(), 0), &mut Self::default());
        let (mut before, mut wrong) = (0, Vec::new());
        for (at, (key, word)) in keys.iter_mut().zip(words).enumerate() {
            *key = unsorted[*word as usize % (1 << PLACE_BITS)];
            if *key | loose < before {
                std::hint::cold_path();
                wrong.push(at);
            }
            before = *key;
        }
        (leading, wrong)
    }
}

#[derive(Clone, Copy)]
struct Leading {
    least: u64,
    shift: u32,
}

impl Leading {
    #[inline(always)]
    fn of(self, key: u64) -> u32 {
        ((key - self.least) >> self.shift) as u32
    }
}
