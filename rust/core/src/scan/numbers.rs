//! Reads a block of any numeric column as one type.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdMask, u8x64};

use crate::column::{Column, Number, Piece, Scratch, Value};
use crate::counts::Steps;

pub trait Reading: Copy + Default {
    /// What a missing row reads as.
    const MISSING: Self;

    fn of(number: impl Number) -> Self;
}

impl Reading for f64 {
    const MISSING: Self = Self::NAN;

    #[inline(always)]
    fn of(number: impl Number) -> Self {
        number.to_f64()
    }
}

/// For columns that it holds exactly.
impl Reading for f32 {
    const MISSING: Self = Self::NAN;

    #[inline(always)]
    fn of(number: impl Number) -> Self {
        number.to_f64() as Self
    }
}

/// For unsigned columns.
impl Reading for u64 {
    const MISSING: Self = 0;

    #[inline(always)]
    fn of(number: impl Number) -> Self {
        match number.value() {
            Value::Int(whole) => whole as Self,
            Value::Large(whole) => whole,
            _ => Self::MISSING,
        }
    }
}

/// For integer columns. One that does not fit reads as `MISSING`.
impl Reading for i64 {
    const MISSING: Self = Self::MIN;

    #[inline(always)]
    fn of(number: impl Number) -> Self {
        match number.value() {
            Value::Int(whole) => whole,
            Value::Bool(flag) => flag.into(),
            _ => Self::MISSING,
        }
    }
}

/// Fills `out` from some rows. Returns false if one of them is marked as null; a NaN is not.
pub fn read_numbers<T: Reading>(
    column: &Column<'_>,
    rows: Range<usize>,
    scratch: &mut Scratch,
    out: &mut [T],
) -> bool {
    let mut complete = true;
    let mut missing = || {
        complete = false;
        T::MISSING
    };
    for Piece { chunk, within, place } in column.pieces(rows) {
        let out = &mut out[place];
        if let Some(slice) = chunk.slice(within.clone(), scratch) {
            vectorized!(_ => each_slice!(slice, numbers => convert(numbers, out)));
            if chunk.may_have_nulls(within.clone(), scratch) {
                let nulls = within.zip(out).filter(|&(row, _)| chunk.is_null(row));
                nulls.for_each(|(_, item)| *item = missing());
            }
            continue;
        }
        for (row, item) in within.zip(out) {
            *item = chunk.with_value(row, &mut |value| match value {
                Value::Bool(flag) => T::of(u8::from(flag)),
                Value::Int(whole) => T::of(whole),
                Value::Large(whole) => T::of(whole),
                Value::Float(float) => T::of(float),
                _ => missing(),
            });
        }
    }
    complete
}

#[inline(always)]
fn convert<T: Reading>(numbers: &[impl Number], out: &mut [T]) {
    for (item, &number) in out.iter_mut().zip(numbers) {
        *item = T::of(number);
    }
}

/// A bit for each of the first 64 flags, which are 0 or 1.
#[inline(always)]
pub(super) fn flags_as_bits<S: Simd>(simd: S, flags: &[u8]) -> u64 {
    u8x64::from_slice(simd, &flags[..64]).simd_eq(1).to_bitmask()
}

/// Float sums use this many partial sums on every CPU, so they round alike on all.
pub(super) const LANES: usize = 16;

/// The sum of `term` over the items, in an order that vector code can follow.
#[inline(always)]
pub(super) fn lane_sum<T: Copy>(items: &[T], term: impl Fn(T) -> f64) -> f64 {
    let mut sums = [0.0; LANES];
    let (full, rest) = items.as_chunks::<LANES>();
    for chunk in full {
        for lane in 0..LANES {
            sums[lane] += term(chunk[lane]);
        }
    }
    rest.iter().fold(sum_lanes(sums), |sum, &item| sum + term(item))
}

/// The sum of `term([tp before, tp], [fp before, fp])` over some steps.
pub fn lane_sum_of_steps(
    &Steps { tp, fp, .. }: &Steps<'_>,
    term: impl Fn([f64; 2], [f64; 2]) -> f64,
) -> f64 {
    vectorized!(_ => {
        let (len, mut sums) = (tp.len() - 1, [0.0; LANES]);
        for first in (0..len / LANES).map(|chunk| chunk * LANES) {
            let (tp, fp) = (&tp[first..][..=LANES], &fp[first..][..=LANES]);
            for lane in 0..LANES {
                sums[lane] += term([tp[lane], tp[lane + 1]], [fp[lane], fp[lane + 1]]);
            }
        }
        let rest = len / LANES * LANES..len;
        rest.fold(sum_lanes(sums), |sum, at| sum + term([tp[at], tp[at + 1]], [fp[at], fp[at + 1]]))
    })
}

/// Out of line, because the compiler would otherwise shape the whole loop around this last step.
#[inline(never)]
pub(super) fn sum_lanes(mut sums: [f64; LANES]) -> f64 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
    }
    sums[0]
}
