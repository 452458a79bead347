//! Checks the rows of a block, and reads their wanted fields.

use std::ops::Range;

use fourfold_core::runtime::in_vectors;

use super::Delimited;
use super::dialect::{Row, Stop};
use super::index::Index;
use crate::columns::{BATCH, Column, Span, Spans, Table};
use crate::{Fault, Kind, lines};

/// A wanted column, in the order of the fields.
struct Step {
    column: usize,
    /// The fields between the one before and this one. `None` if they are the same field.
    skipped: Option<u32>,
}

pub(super) struct Parser<'a> {
    format: &'a Delimited,
    text: &'a [u8],
    /// Of the next row.
    start: usize,
    line: usize,
    /// The pending rows, and their wanted fields.
    rows: Spans,
    spans: Vec<Spans>,
    table: Table,
    /// For the values of the first text column, whether the header has them too. It ends with the
    /// last that it has, of the `distinct` values so far.
    is_name: Vec<bool>,
    distinct: usize,
}

impl<'a> Parser<'a> {
    pub fn new(format: &'a Delimited, text: &'a [u8]) -> Self {
        let table = Table::new(format.wanted.iter().map(|own| own.1));
        let rows = [Span::default(); BATCH];
        let spans = vec![rows; format.wanted.len()];
        Self {
            format,
            text,
            start: 0,
            line: 0,
            rows,
            spans,
            table,
            is_name: Vec::new(),
            distinct: 0,
        }
    }

    pub fn table(mut self) -> Result<Table, Fault> {
        let (steps, mut index, mut row) = (self.steps(), Index::new(), Row::default());
        while self.start < self.text.len() {
            index.fill(self.format.dialect, &self.text[self.start..]);
            match index.row_ends() {
                [] => self.add_by_the_rules(&mut row),
                _ => in_vectors(
                    #[inline(always)]
                    || self.add_indexed(&index, &steps),
                ),
            }?;
        }
        self.read_pending()?;
        Ok(self.table)
    }

    fn steps(&self) -> Vec<Step> {
        let mut places: Vec<_> =
            self.format.wanted.iter().map(|own| own.0 as u32).zip(0..).collect();
        places.sort_unstable();
        let steps = places.into_iter().scan(0, |next, (place, column)| {
            Some(Step { column, skipped: place.checked_sub(std::mem::replace(next, place + 1)) })
        });
        steps.collect()
    }

    #[inline(always)]
    fn add_indexed(&mut self, index: &Index, steps: &[Step]) -> Result<(), Fault> {
        let (offset, first_line) = (self.start, self.line);
        let (mut start, mut earlier_fields, mut line) = (0, 0, first_line);
        for &end in index.row_ends() {
            let (fields, lines) = index.counts(end);
            let bytes = offset + start as usize..offset + end as usize;
            if let Some(place) = self.add_row(bytes, (fields - earlier_fields) as usize, line)? {
                let (mut fields, mut span) = (index.fields_from(start), Span::default());
                for step in steps {
                    if let Some(skipped) = step.skipped {
                        span = fields.after(skipped);
                    }
                    self.spans[step.column][place] =
                        Span { start: offset as u32 + span.start, end: offset as u32 + span.end };
                }
            }
            (start, earlier_fields, line) = (end + 1, fields, first_line + lines as usize);
        }
        (self.start, self.line) = (offset + start as usize, line);
        Ok(())
    }

    fn add_by_the_rules(&mut self, row: &mut Row) -> Result<(), Fault> {
        let Delimited { dialect, width, ref wanted, .. } = *self.format;
        dialect.split(self.text, self.start, true, Some(width), row).map_err(|stop| {
            let kind = if let Stop::Fault(kind) = stop { kind } else { Kind::UnclosedQuote };
            Fault::new(kind, self.line)
        })?;
        if let Some(place) = self.add_row(self.start..row.next - 1, row.fields, self.line)? {
            for (spans, &(field, _)) in self.spans.iter_mut().zip(wanted) {
                spans[place] = row.span(field);
            }
        }
        self.line += lines::count(&self.text[self.start..row.next]);
        self.start = row.next;
        Ok(())
    }

    /// Returns its place among the pending rows, unless it is blank.
    #[inline(always)]
    fn add_row(
        &mut self,
        bytes: Range<usize>,
        fields: usize,
        line: usize,
    ) -> Result<Option<usize>, Fault> {
        if self.table.pending() == BATCH {
            self.read_pending()?;
        }
        let (format, place) = (self.format, self.table.pending() % BATCH);
        self.rows[place] = Span::new(bytes.start, bytes.end);
        if format.dialect.is_blank(&self.text[bytes.clone()]) {
            if format.values.keeps_blank_rows {
                self.spans.iter_mut().for_each(|spans| spans[place] = Span::default());
                self.table.add_blank_row(line);
            }
            return Ok(None);
        }
        if fields != format.width {
            self.read_pending()?; // A fault there comes first.
            return Err(self.misfit(bytes, fields, line));
        }
        self.table.add_row(line);
        Ok(Some(place))
    }

    #[cold]
    fn misfit(&self, bytes: Range<usize>, fields: usize, line: usize) -> Fault {
        let Delimited { dialect, header, .. } = self.format;
        if header.are_in(*dialect, &self.text[bytes.start..=bytes.end]) {
            Fault::new(Kind::RepeatedHeader, line)
        } else if dialect.has_escaped_quote(&self.text[bytes]) {
            Fault::new(Kind::EscapedQuote, line)
        } else {
            Fault { value: fields.to_string(), ..Fault::new(Kind::FieldCount, line) }
        }
    }

    #[inline(never)]
    fn read_pending(&mut self) -> Result<(), Fault> {
        let (format, rows) = (self.format, self.table.pending());
        match self.table.read(self.text, &self.spans, &format.dialect, &format.values) {
            Ok(()) => self.check_no_header(rows),
            Err(fault) => Err((0..rows).find_map(|at| self.header_at(at, rows)).unwrap_or(fault)),
        }
    }

    /// Of the last `rows`, only one whose first text is a name in the header needs a closer look.
    fn check_no_header(&mut self, rows: usize) -> Result<(), Fault> {
        let mut columns = self.table.columns.iter().filter_map(|column| match column {
            Column::Texts(texts) => Some(texts),
            Column::Numbers(_) | Column::Lists(_) => None,
        });
        let Some(texts) = columns.next() else { return Ok(()) };
        for code in self.distinct..texts.distinct() {
            if self.format.header.has(texts.value(code)) {
                self.is_name.resize(code, false);
                self.is_name.push(true);
            }
        }
        self.distinct = texts.distinct();
        if self.is_name.is_empty() {
            return Ok(());
        }
        let codes = &texts.codes[texts.codes.len() - rows..];
        let mut suspects =
            (0..rows).filter(|&at| self.is_name.get(codes[at] as usize) == Some(&true));
        suspects.find_map(|at| self.header_at(at, rows)).map_or(Ok(()), Err)
    }

    fn header_at(&self, place: usize, rows: usize) -> Option<Fault> {
        let Span { start, end } = self.rows[place];
        let Delimited { dialect, header, .. } = self.format;
        let is_header = header.are_in(*dialect, &self.text[start as usize..=end as usize]);
        let row = self.table.rows - rows + place;
        is_header.then(|| Fault::new(Kind::RepeatedHeader, self.table.line_of(row)))
    }
}
