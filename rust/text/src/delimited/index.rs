//! Where the rows and fields of some kilobytes of text end.
//!
//! Only the ends of rows are listed. Those of fields stay bits, which are counted to check a row's
//! width and to pass over the fields that are not wanted.

use fearless_simd::{Simd, dispatch};
use fourfold_core::runtime::cpu_level;

use super::dialect::Dialect;
use super::strips::Scanner;
use crate::columns::Span;
use crate::lines::Strip;

/// It holds 16 KB, to stay in the first-level cache, unless one row is longer.
const STRIPS: usize = 256;

/// A bit for each byte of a strip, and the number of such bits before it.
#[derive(Debug, Clone, Copy, Default)]
struct Counted {
    fields: u64,
    lines: u64,
    earlier_fields: u32,
    earlier_lines: u32,
}

/// Places are counted from where the index starts.
#[derive(Debug)]
pub(super) struct Index {
    /// One more than are filled, so that any 64 bits can be read.
    strips: Vec<Counted>,
    row_ends: Vec<u32>,
    rows: usize,
}

impl Index {
    pub fn new() -> Self {
        Self {
            strips: vec![Counted::default(); STRIPS + 1],
            row_ends: vec![0; 4 * STRIPS],
            rows: 0,
        }
    }

    /// Holds regular rows from the start of `text`. There may be none.
    pub fn fill(&mut self, dialect: Dialect, text: &[u8]) {
        while dispatch!(cpu_level(), simd => self.fill_with(simd, dialect, text)) && self.rows == 0
        {
            self.strips.resize(2 * self.strips.len(), Counted::default());
        }
    }

    /// Says whether it is full.
    #[inline(always)]
    fn fill_with<S: Simd>(&mut self, simd: S, dialect: Dialect, text: &[u8]) -> bool {
        let (mut scanner, room) = (Scanner::new(dialect), self.strips.len() - 1);
        let (mut at, mut rows, mut earlier_fields, mut earlier_lines) = (0, 0, 0, 0);
        let row_ends = &mut self.row_ends[..];
        for strip in &mut self.strips[..room.min(text.len().div_ceil(64))] {
            let Some(places) = row_ends.get_mut(rows..rows + 64) else { break };
            let Some(ends) = scanner.next(Strip::at(simd, text, at)) else { break };
            *strip =
                Counted { fields: ends.fields, lines: ends.lines, earlier_fields, earlier_lines };
            // Two at a time, needed or not, as a branch on the exact number is often mispredicted.
            let mut rest = ends.rows;
            for pair in places.as_chunks_mut::<2>().0 {
                for place in pair {
                    *place = at as u32 + rest.trailing_zeros();
                    rest &= rest.wrapping_sub(1);
                }
                if rest == 0 {
                    break;
                }
            }
            rows += ends.rows.count_ones() as usize;
            earlier_fields += ends.fields.count_ones();
            earlier_lines += ends.lines.count_ones();
            at += 64;
        }
        self.rows = rows;
        at == 64 * room
    }

    /// The last byte of each row.
    pub fn row_ends(&self) -> &[u32] {
        &self.row_ends[..self.rows]
    }

    /// How many fields and lines end up to this byte.
    #[inline(always)]
    pub fn counts(&self, end: u32) -> (u32, u32) {
        let (strip, later) = (&self.strips[end as usize / 64], 63 - end % 64);
        (
            strip.earlier_fields + (strip.fields << later).count_ones(),
            strip.earlier_lines + (strip.lines << later).count_ones(),
        )
    }

    #[inline(always)]
    pub fn fields_from(&self, start: u32) -> Fields<'_> {
        let mut fields = Fields { strips: &self.strips, start, window: start, ends: 0 };
        fields.load();
        fields
    }
}

/// Walks along a row, which must have the fields that are asked for.
pub(super) struct Fields<'a> {
    strips: &'a [Counted],
    /// Of the next field.
    start: u32,
    /// The byte that the first bit of `ends` stands for. It moves in steps of 64 from the row's
    /// start, so that the branches go the same way in rows that are alike.
    window: u32,
    ends: u64,
}

impl Fields<'_> {
    #[inline(always)]
    fn load(&mut self) {
        let pair = &self.strips[self.window as usize / 64..][..2];
        let bits = u128::from(pair[1].fields) << 64 | u128::from(pair[0].fields);
        self.ends = (bits >> (self.window % 64)) as u64;
    }

    /// The field that follows `skipped` others.
    #[inline(always)]
    pub fn after(&mut self, mut skipped: u32) -> Span {
        if skipped > 0 {
            while self.ends.count_ones() < skipped {
                skipped -= self.ends.count_ones();
                self.window += 64;
                self.load();
            }
            while skipped > 1 {
                (self.ends, skipped) = (self.ends & self.ends.wrapping_sub(1), skipped - 1);
            }
            self.pass();
        }
        while self.ends == 0 {
            self.window += 64;
            self.load();
        }
        let start = self.start;
        self.pass();
        Span { start, end: self.start - 1 }
    }

    #[inline(always)]
    fn pass(&mut self) {
        self.start = self.window + self.ends.trailing_zeros() + 1;
        self.ends &= self.ends.wrapping_sub(1);
    }
}
