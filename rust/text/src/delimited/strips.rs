//! Finds the ends of fields and rows 64 bytes at a time.
//!
//! A byte is within quotes if an odd number of them precede it. That holds while each quote opens a
//! field, closes one or is doubled, which the same bits can check. Any other row is left to
//! [`Dialect::split`], which has all the rules.

use fearless_simd::Simd;

use super::dialect::{Dialect, Quoting, Row};
use crate::Cut;
use crate::lines::{self, Strip};

/// A bit for each byte of a strip.
struct Ends {
    fields: u64,
    rows: u64,
    lines: u64,
}

/// Goes through the strips of some text, from the start of a row.
struct Scanner {
    dialect: Dialect,
    /// All ones if the last byte was within quotes.
    inside: u64,
    /// Whether the last byte ended a field or was a closing quote, as bit 0.
    after_field: u64,
    after_closing: u64,
}

impl Scanner {
    fn new(dialect: Dialect) -> Self {
        Self { dialect, inside: 0, after_field: 1, after_closing: 0 }
    }

    /// `None` if the strip has a quote that needs the full rules.
    #[inline(always)]
    fn next<S: Simd>(&mut self, strip: Strip<S>) -> Option<Ends> {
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

/// Where a row ends, as the number of fields and of lines up to there.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct RowEnd {
    pub fields: u32,
    pub lines: u32,
}

/// The fields of as many rows as stay in the first-level cache.
pub(super) struct Index {
    /// Field `n` lies between the bytes `bounds[n]` and `bounds[n + 1]`.
    bounds: Vec<u32>,
    row_ends: Vec<RowEnd>,
    rows: usize,
}

const FIELDS: usize = 2048;
/// From this field on, all are empty.
pub(super) const BLANK: u32 = 1 << 30;

impl Index {
    pub fn new(width: usize) -> Self {
        let room = FIELDS.max(4 * width) + 2 * 64;
        Self { bounds: vec![0; room], row_ends: vec![RowEnd::default(); room], rows: 0 }
    }

    pub fn rows(&self) -> &[RowEnd] {
        &self.row_ends[..self.rows]
    }

    #[inline(always)]
    pub fn start_of(&self, field: u32) -> usize {
        self.bounds[field as usize].wrapping_add(1) as usize
    }

    #[inline(always)]
    pub fn field(&self, field: usize) -> std::ops::Range<usize> {
        let Some(bounds) = self.bounds.get(field..field + 2) else { return 0..0 };
        bounds[0].wrapping_add(1) as usize..bounds[1] as usize
    }

    /// Holds one row, of no more fields than the width.
    pub fn hold(&mut self, row: &Row, lines: usize) {
        self.bounds[0] = (row.start as u32).wrapping_sub(1);
        self.bounds[1..][..row.ends.len()].copy_from_slice(&row.ends);
        (self.rows, self.row_ends[0]) =
            (1, RowEnd { fields: row.ends.len() as u32, lines: lines as u32 });
    }

    /// Holds some regular rows from `start` on. There may be none.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, dialect: Dialect, text: &[u8], start: usize) {
        let mut scanner = Scanner::new(dialect);
        let (bounds, row_ends) = (&mut self.bounds[..], &mut self.row_ends[..]);
        bounds[0] = (start as u32).wrapping_sub(1);
        let (mut at, mut fields, mut rows, mut lines) = (start, 0, 0, 0);
        while at < text.len()
            && let Some(room) = bounds[fields + 1..].first_chunk_mut::<64>()
            && let Some(row_room) = row_ends[rows..].first_chunk_mut::<64>()
            && let Some(ends) = scanner.next(Strip::at(simd, text, at))
        {
            write_each::<_, 12>(room, ends.fields, |rest| at as u32 + rest.trailing_zeros());
            write_each::<_, 2>(row_room, ends.rows, |rest| {
                let up_to = rest ^ rest.wrapping_sub(1);
                RowEnd {
                    fields: fields as u32 + (ends.fields & up_to).count_ones(),
                    lines: lines + (ends.lines & up_to).count_ones(),
                }
            });
            fields += ends.fields.count_ones() as usize;
            rows += ends.rows.count_ones() as usize;
            lines += ends.lines.count_ones();
            at += 64;
        }
        self.rows = rows;
    }
}

/// Writes an item for each bit, given the bits from that one on. It writes `STEP` at a time, needed
/// or not, because a branch on their exact number would often be mispredicted.
#[inline(always)]
fn write_each<T, const STEP: usize>(room: &mut [T; 64], mut bits: u64, item: impl Fn(u64) -> T) {
    for step in room.chunks_mut(STEP) {
        for place in step {
            *place = item(bits);
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
}
