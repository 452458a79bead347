//! The columns that rows are read into, whatever their format.

mod numbers;
mod texts;
mod tidy;

use std::borrow::Cow;
use std::ops::Range;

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
}

/// How a format writes a value.
pub(crate) trait Spelling {
    /// The text without its quotes and escapes. It is empty for a missing value.
    fn text<'a>(&self, written: &'a [u8]) -> Result<Cow<'a, [u8]>, Kind>;

    /// The number that a value is in this format, whatever the decimal mark.
    fn literal(&self, _written: &[u8]) -> Option<f64> {
        None
    }
}

#[derive(Debug)]
pub enum Column {
    Texts(Texts),
    Numbers(Numbers),
}

#[derive(Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Each row that does not start one line after the row before it, with its line.
    pub jumps: Vec<[u32; 2]>,
    pub blank_rows: Vec<u32>,
    next_line: usize,
}

impl Table {
    pub(crate) fn new(roles: impl Iterator<Item = Role>) -> Self {
        let column = |role| match role {
            Role::Number => Column::Numbers(Numbers::default()),
            _ => Column::Texts(Texts::new(role)),
        };
        Self {
            columns: roles.map(column).collect(),
            rows: 0,
            jumps: Vec::new(),
            blank_rows: Vec::new(),
            next_line: 0,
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

    /// Adds the values at these places in `text` to a column.
    #[inline(always)]
    pub(crate) fn extend(
        &mut self,
        column: usize,
        text: &[u8],
        fields: impl ExactSizeIterator<Item = Range<usize>>,
        spelling: &impl Spelling,
        values: &Values,
    ) -> Result<(), Fault> {
        let first_row = self.rows - fields.len();
        let outcome = match &mut self.columns[column] {
            Column::Texts(own) => own.extend(text, fields, spelling, values),
            Column::Numbers(own) => own.extend(text, fields, spelling, values),
        };
        outcome.map_err(|Refusal { kind, index, written }| {
            let fault = Fault::new(kind, self.line_of(first_row + index));
            let shown = spelling.text(written).unwrap_or(written.into());
            Fault { column: Some(column), ..fault.showing(shown.trim_ascii()) }
        })
    }
}

/// A value that a column does not take, with its index among those that were offered.
struct Refusal<'a> {
    kind: Kind,
    index: usize,
    written: &'a [u8],
}
