//! Reads a block of any numeric column as one type.

use std::ops::Range;

use super::{Column, Number, Piece, Scratch, Value};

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
pub(super) fn convert<T: Reading>(numbers: &[impl Number], out: &mut [T]) {
    for (item, &number) in out.iter_mut().zip(numbers) {
        *item = T::of(number);
    }
}
