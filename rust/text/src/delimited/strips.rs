//! Finds the ends of fields and rows 64 bytes at a time.
//!
//! A byte is within quotes if an odd number of them precede it. That holds while each quote opens a
//! field, closes one or is doubled, which the same bits can check. Any other row is left to
//! [`Dialect::split`], which has all the rules.

use fearless_simd::Simd;

use super::dialect::{Dialect, Quoting};
use crate::Cut;
use crate::lines::{self, Strip};

/// A bit for each byte of a strip.
pub(super) struct Ends {
    pub fields: u64,
    pub rows: u64,
    pub lines: u64,
}

/// Goes through the strips of some text, from the start of a row.
pub(super) struct Scanner {
    dialect: Dialect,
    /// All ones if the last byte was within quotes.
    inside: u64,
    /// Whether the last byte ended a field or was a closing quote, as bit 0.
    after_field: u64,
    after_closing: u64,
}

impl Scanner {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, inside: 0, after_field: 1, after_closing: 0 }
    }

    /// `None` if the strip has a quote that needs the full rules.
    #[inline(always)]
    pub fn next<S: Simd>(&mut self, strip: Strip<S>) -> Option<Ends> {
        let (lines, quotes) = (strip.line_ends(), strip.places_of(b'"'));
        let breaks = lines | strip.places_of(self.dialect.separator);
        let may_open = std::mem::replace(&mut self.after_field, breaks >> 63);
        if quotes | self.inside | self.after_closing == 0 || self.dialect.quoting == Quoting::Never
        {
            return Some(Ends { fields: breaks, rows: lines, lines });
        }
        let inside = running_parity(quotes) ^ self.inside;
        let (opening, closing) = (quotes & inside, quotes & !inside);
        let after_closing = closing << 1 | self.after_closing;
        let doubtful_inside = match self.dialect.quoting {
            Quoting::Always(b'"') => 0,
            Quoting::Always(escape) => strip.places_of(escape),
            _ => breaks,
        };
        let irregular = opening & !(breaks << 1 | may_open | after_closing)
            | after_closing & !(breaks | quotes | strip.places_of(b'\r'))
            | inside & doubtful_inside;
        (self.inside, self.after_closing) = ((inside as i64 >> 63) as u64, closing >> 63);
        (irregular == 0).then_some(Ends { fields: breaks & !inside, rows: lines & !inside, lines })
    }
}

/// Each bit becomes the parity of the bits up to it.
#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

/// The regular rows at the start of `text`.
#[inline(always)]
pub(super) fn regular_rows<S: Simd>(simd: S, dialect: Dialect, text: &[u8]) -> Cut {
    let mut scanner = Scanner::new(dialect);
    let (mut scanned, mut line_count, mut bytes) = (0, 0, 0);
    while scanned < text.len()
        && let Some(ends) = scanner.next(Strip::at(simd, text, scanned))
    {
        scanned += 64;
        line_count += ends.lines.count_ones() as usize;
        bytes = if ends.rows == 0 { bytes } else { scanned - ends.rows.leading_zeros() as usize };
    }
    // Strips are counted as they were scanned, since the last may end within a line end.
    let beyond = &text[bytes..text.len().min(scanned)];
    let is_split = beyond.ends_with(b"\r") && text.get(scanned) == Some(&b'\n');
    Cut { bytes, lines: line_count + usize::from(is_split) - lines::count(beyond) }
}
