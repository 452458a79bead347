//! Reads a line that differs only in its values from one that jiter has read.
//!
//! Most of a parser's time goes into keys, which a file repeats in each line. Comparing the bytes
//! between values with those of the earlier line checks them as well, several times as fast.

use fearless_simd::{Simd, SimdBase, SimdMask, u8x32};
use jiter::Jiter;

use crate::columns::Span;
use crate::lines;

/// A record as the values in it, which were not looked into.
#[derive(Debug, Default)]
pub(super) struct Shape {
    /// Empty unless the record is fit to be compared with.
    pub record: Span,
    pub values: Vec<(Span, Slot)>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Slot {
    Unwanted,
    /// With its place among the starts of the wanted paths.
    Wanted(usize),
    /// A wanted path would lead into an object or a list here.
    OnAPath,
}

impl Shape {
    /// If the line at `at` has this shape, gives `found` its values, and returns its last byte.
    #[inline(always)]
    pub fn read<S: Simd>(
        &self,
        simd: S,
        text: &[u8],
        mut at: usize,
        mut found: impl FnMut(usize, Span),
    ) -> Option<usize> {
        let mut gap = Some(self.record.start).filter(|&start| start != self.record.end)?;
        for &(value, slot) in &self.values {
            let start = after_same(simd, text, Span { start: gap, end: value.start }, at)?;
            at = match after_plain_value(simd, text, start) {
                Some(end) => end,
                None if matches!((slot, text.get(start)), (Slot::OnAPath, Some(b'{' | b'['))) => {
                    return None;
                }
                None => after_value(text, start)?,
            };
            if let Slot::Wanted(place) = slot {
                found(place, Span::new(start, at));
            }
            gap = value.end;
        }
        at = after_same(simd, text, Span { start: gap, end: self.record.end }, at)?;
        matches!(text.get(at)?, b'\n' | b'\r').then(|| lines::last_byte(text, at))
    }
}

#[inline(always)]
fn vector<S: Simd>(simd: S, text: &[u8], at: usize) -> Option<u8x32<S>> {
    Some(u8x32::from_slice(simd, text.get(at..at + 32)?))
}

/// The end of the bytes from `at` on, if they are those of `earlier`.
#[inline(always)]
fn after_same<S: Simd>(simd: S, text: &[u8], earlier: Span, at: usize) -> Option<usize> {
    let length = (earlier.end - earlier.start) as usize;
    let same = vector(simd, text, at)?.simd_eq(vector(simd, text, earlier.start as usize)?);
    let is_same = same.to_bitmask().trailing_ones() as usize >= length
        || length > 32 && text[at..].starts_with(earlier.of(text));
    is_same.then_some(at + length)
}

/// The end of a string without escapes, or of a short number without an exponent.
#[inline(always)]
fn after_plain_value<S: Simd>(simd: S, text: &[u8], start: usize) -> Option<usize> {
    let first = *text.get(start)?;
    if first == b'"' {
        let mut at = start + 1;
        loop {
            let bytes = vector(simd, text, at)?;
            let stops =
                (bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_lt(b' ')).to_bitmask();
            if stops != 0 {
                at += stops.trailing_zeros() as usize;
                return (text[at] == b'"').then_some(at + 1);
            }
            at += 32;
        }
    }
    let start = start + usize::from(first == b'-');
    let bytes = vector(simd, text, start)?;
    let (digits, points) =
        ((bytes - b'0').simd_lt(10).to_bitmask(), bytes.simd_eq(b'.').to_bitmask());
    let (whole, length) = (digits.trailing_ones(), (digits | points).trailing_ones());
    let is_plain = (1..32).contains(&length)
        && (whole == 1 || whole > 1 && text[start] != b'0')
        && (points << (64 - length)).count_ones() <= u32::from(whole + 1 < length)
        && !matches!(text[start + length as usize], b'e' | b'E');
    is_plain.then_some(start + length as usize)
}

/// The end of any value that stays within its line.
#[inline(never)]
fn after_value(text: &[u8], start: usize) -> Option<usize> {
    let rest =
        text.get(start..).filter(|rest| !rest.first().is_some_and(u8::is_ascii_whitespace))?;
    let mut json = Jiter::new(rest).with_allow_inf_nan();
    json.next_skip().ok()?;
    let value = &rest[..json.current_index()];
    lines::end(value, 0).is_none().then_some(start + value.len())
}
