//! The columns that rows are read into, whatever their format.

mod lists;
mod numbers;
mod seen;
mod texts;
mod tidy;

use std::borrow::Cow;

pub use lists::Lists;
pub use numbers::{Mark, Numbers};
pub use texts::{MISSING, Texts};
pub use tidy::{tidy_key, tidy_label};

use crate::{Fault, Kind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Label,
    /// A label that is put in lower case.
    FoldedLabel,
    Key,
    /// A key that differs from row to row, so each row gets a value of its own.
    Id,
    Number,
    ListOf(&'static Role),
}

/// How the values of a file are understood.
#[derive(Debug, Clone)]
pub struct Values {
    /// The texts that stand for a missing value, besides the empty one.
    pub nulls: Vec<String>,
    pub mark: Mark,
    /// Whether a blank row is read, with every value missing, and not skipped.
    pub keeps_blank_rows: bool,
}

impl Values {
    /// A field's trimmed text, unless it is missing.
    #[inline]
    fn present<'a>(&self, text: &'a [u8]) -> Result<Option<&'a str>, Kind> {
        let text = str::from_utf8(text).map_err(|_| Kind::NotUtf8)?.trim();
        Ok(Some(text).filter(|text| !text.is_empty() && !self.nulls.iter().any(|own| own == text)))
    }

    fn is_missing(&self, text: &[u8]) -> bool {
        self.present(text) == Ok(None)
    }
}

/// How a format writes a value.
pub(crate) trait Spelling {
    /// The text without its quotes and escapes. It is empty for a missing value.
    fn text<'a>(&self, written: &'a [u8]) -> Result<Cow<'a, [u8]>, Kind>;

    /// The number that a value is in this format, whatever the decimal mark.
    fn literal(&self, _written: &[u8]) -> Option<f64> {
        None
    }

    /// Whether a value is a list. If so, the places of its items are added to `items`.
    fn items(&self, _text: &[u8], _value: Span, _items: &mut Vec<Span>) -> Result<bool, Kind> {
        Ok(false)
    }
}

/// The place of a value in the text. The byte after one that is not empty is never zero.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..self.end as usize]
    }
}

/// Rows are found this many at a time, and then read a column at a time.
pub(crate) const BATCH: usize = 256;

/// The spans of one column, for the rows of a batch.
pub(crate) type Spans = [Span; BATCH];

#[derive(Debug)]
pub enum Column {
    Texts(Texts),
    Numbers(Numbers),
    Lists(Lists),
}

impl Column {
    fn new(role: Role) -> Self {
        match role {
            Role::Number => Self::Numbers(Numbers::default()),
            Role::ListOf(&of_items) => Self::Lists(Lists::new(of_items)),
            _ => Self::Texts(Texts::new(role)),
        }
    }

    /// A refusal comes with the place of what was refused.
    fn extend(
        &mut self,
        text: &[u8],
        spans: &[Span],
        spelling: &dyn Spelling,
        values: &Values,
    ) -> Result<(), (Kind, usize, Span)> {
        let placed = |(kind, index): Refusal| (kind, index, spans[index]);
        match self {
            Self::Texts(own) => own.extend(text, spans, spelling, values).map_err(placed),
            Self::Numbers(own) => own.extend(text, spans, spelling, values).map_err(placed),
            Self::Lists(own) => own.extend(text, spans, spelling, values),
        }
    }
}

#[derive(Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Each row that does not start one line after the row before it, with its line.
    pub jumps: Vec<[u32; 2]>,
    pub blank_rows: Vec<u32>,
    next_line: usize,
    read_rows: usize,
}

impl Table {
    pub(crate) fn new(roles: impl Iterator<Item = Role>) -> Self {
        Self {
            columns: roles.map(Column::new).collect(),
            rows: 0,
            jumps: Vec::new(),
            blank_rows: Vec::new(),
            next_line: 0,
            read_rows: 0,
        }
    }

    /// Notes a row, before its values are added.
    #[inline]
    pub(crate) fn add_row(&mut self, line: usize) {
        if line != self.next_line {
            self.jumps.push([self.rows as u32, line as u32]);
        }
        (self.rows, self.next_line) = (self.rows + 1, line + 1);
    }

    pub(crate) fn add_blank_row(&mut self, line: usize) {
        self.blank_rows.push(self.rows as u32);
        self.add_row(line);
    }

    pub fn line_of(&self, row: usize) -> usize {
        let earlier = &self.jumps[..self.jumps.partition_point(|jump| jump[0] as usize <= row)];
        earlier.last().map_or(row, |&[first, line]| line as usize + row - first as usize)
    }

    /// The rows whose values have not been added yet.
    #[inline(always)]
    pub(crate) fn pending(&self) -> usize {
        self.rows - self.read_rows
    }

    /// Adds the values of the pending rows, given their spans for each column.
    pub(crate) fn read(
        &mut self,
        text: &[u8],
        spans: &[Spans],
        spelling: &dyn Spelling,
        values: &Values,
    ) -> Result<(), Fault> {
        for (column, spans) in spans.iter().enumerate() {
            let spans = &spans[..self.pending()];
            let outcome = self.columns[column].extend(text, spans, spelling, values);
            outcome.map_err(|(kind, index, refused)| {
                let fault = Fault::new(kind, self.line_of(self.read_rows + index));
                let written = refused.of(text);
                let shown = spelling.text(written).unwrap_or(written.into());
                Fault { column: Some(column), ..fault.showing(shown.trim_ascii()) }
            })?;
        }
        self.read_rows = self.rows;
        Ok(())
    }
}

/// Why a column does not take a value, and its index among those that were offered.
type Refusal = (Kind, usize);
