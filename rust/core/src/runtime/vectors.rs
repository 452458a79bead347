//! Vector loops that give the same result at every CPU level.

use bytemuck::Pod;
use fearless_simd::{Simd, SimdBase, SimdMask, u8x64};

/// A bit for each of the first 64 flags, which are 0 or 1.
#[inline(always)]
pub fn flags_as_bits<S: Simd>(simd: S, flags: &[u8]) -> u64 {
    u8x64::from_slice(simd, &flags[..64]).simd_eq(1).to_bitmask()
}

/// The vector that starts `at` bytes in, aligned or not.
#[inline(always)]
pub fn lanes_at<S: Simd, V: SimdBase<S>>(simd: S, bytes: &[u8], at: usize) -> V {
    V::from_bytes(V::ByteVector::from_slice(simd, &bytes[at..at + V::ByteVector::LEN]))
}

/// Float sums use this many partial sums on every CPU, so they round alike on all.
pub const LANES: usize = 16;

/// The sum of `term` over the items, in an order that vector code can follow.
#[inline(always)]
pub fn lane_sum<T: Copy>(items: &[T], term: impl Fn(T) -> f64) -> f64 {
    let mut sums = [0.0; LANES];
    let (full, rest) = items.as_chunks::<LANES>();
    for chunk in full {
        for lane in 0..LANES {
            sums[lane] += term(chunk[lane]);
        }
    }
    rest.iter().fold(sum_lanes(sums), |sum, &item| sum + term(item))
}

/// Out of line, because the compiler would otherwise shape the whole loop around this last step.
#[inline(never)]
pub fn sum_lanes(mut sums: [f64; LANES]) -> f64 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
    }
    sums[0]
}

/// Closes up a column of 64-bit values over those whose mark is false.
pub fn keep_marked<T: Pod>(values: &mut Vec<T>, marks: &[bool]) {
    #[inline(always)]
    fn run<S: Simd>(simd: S, values: &mut [u64], marks: &[bool]) -> usize {
        let (lanes, mut kept) = (S::u64s::LEN, 0);
        let (strips, rest) = bytemuck::cast_slice::<_, u8>(marks).as_chunks::<64>();
        for (strip, marks) in strips.iter().enumerate() {
            let marks = flags_as_bits(simd, marks);
            for first in (0..64).step_by(lanes) {
                let bits = marks >> first & ((1 << lanes) - 1);
                let vector = S::u64s::from_slice(simd, &values[64 * strip + first..][..lanes]);
                let packed = vector.compress(S::mask64s::from_bitmask(simd, bits));
                packed.store_slice(&mut values[kept..][..lanes]);
                kept += bits.count_ones() as usize;
            }
        }
        for (at, &mark) in (64 * strips.len()..).zip(rest) {
            values[kept] = values[at];
            kept += usize::from(mark);
        }
        kept
    }
    let bits = bytemuck::cast_slice_mut(values);
    let kept = vectorized!(simd => run(simd, bits, marks));
    values.truncate(kept);
}
