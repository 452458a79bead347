//! CSV, TSV and their kin.
//!
//! The simd-csv crate is no basis for this: it takes any quote, such as that of `5" disk`, to open
//! a field, and knows neither an escape character nor a lone CR.

mod dialect;
mod header;
mod strips;
#[cfg(test)]
mod tests;

use fearless_simd::{Simd, dispatch};
use fourfold_core::runtime::cpu_level;

pub use dialect::{Dialect, MOST_FIELDS, Quoting};
use dialect::{Row, Stop};
pub use header::FirstRow;
use header::Names;
use strips::{BLANK, Index, RowEnd, regular_rows};

use crate::columns::{Column, Role, Table, Values};
use crate::{Cut, Fault, Format, Kind, lines};

#[derive(Debug)]
pub struct Delimited {
    dialect: Dialect,
    width: usize,
    header: Names,
    wanted: Vec<(usize, Role)>,
    values: Values,
}

impl Delimited {
    /// For rows of `width` fields. `None` unless that is possible and holds each wanted place.
    pub fn new(
        dialect: Dialect,
        width: usize,
        header: &[String],
        wanted: Vec<(usize, Role)>,
        values: Values,
    ) -> Option<Self> {
        let fits = (1..=MOST_FIELDS).contains(&width) && wanted.iter().all(|own| own.0 < width);
        fits.then(|| Self { dialect, width, header: Names::new(header), wanted, values })
    }

    #[inline(always)]
    fn cut_with<S: Simd>(&self, simd: S, text: &[u8]) -> Cut {
        let (mut cut, mut row) = (Cut { bytes: 0, lines: 0 }, Row::default());
        let whole = lines::whole(text);
        loop {
            let regular = regular_rows(simd, self.dialect, &whole[cut.bytes..]);
            cut = Cut { bytes: cut.bytes + regular.bytes, lines: cut.lines + regular.lines };
            let split = self.dialect.split(text, cut.bytes, false, Some(self.width), &mut row);
            if split.is_err() || row.next > whole.len() {
                return cut;
            }
            cut = Cut {
                bytes: row.next,
                lines: cut.lines + lines::count(&text[cut.bytes..row.next]),
            };
        }
    }
}

impl Format for Delimited {
    fn cut(&self, text: &[u8]) -> Cut {
        dispatch!(cpu_level(), simd => self.cut_with(simd, text))
    }

    fn obstacle(&self, text: &[u8]) -> Fault {
        let has_lines = lines::end(text, 0).is_some();
        match has_lines
            .then(|| self.dialect.split(text, 0, true, Some(self.width), &mut Row::default()))
        {
            Some(Err(Stop::Fault(kind))) => Fault::new(kind, 0),
            _ => Fault::new(Kind::LongRow, 0),
        }
    }

    fn parse(&self, text: &[u8], _is_last: bool) -> Result<Table, Fault> {
        let mut parser = Parser {
            format: self,
            text,
            start: 0,
            line: 0,
            index: Index::new(self.width),
            kept: Vec::new(),
            table: Table::new(self.wanted.iter().map(|own| own.1)),
            is_name: Vec::new(),
            has_name: false,
        };
        dispatch!(cpu_level(), simd => parser.run(simd))?;
        Ok(parser.table)
    }
}

/// Indexes some rows, checks them, and then reads them a column at a time.
struct Parser<'a> {
    format: &'a Delimited,
    text: &'a [u8],
    /// Of the first indexed row.
    start: usize,
    line: usize,
    index: Index,
    /// The first field of each indexed row that is not skipped.
    kept: Vec<u32>,
    table: Table,
    /// For each value of the first text column, whether the header has it too.
    is_name: Vec<bool>,
    has_name: bool,
}

impl Parser<'_> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S) -> Result<(), Fault> {
        let (format, mut row) = (self.format, Row::default());
        while self.start < self.text.len() {
            self.index.fill(simd, format.dialect, self.text, self.start);
            if self.index.rows().is_empty() {
                self.index_by_the_rules(&mut row)?;
            }
            self.keep_rows()?;
            for (column, &(place, _)) in format.wanted.iter().enumerate() {
                let fields =
                    self.kept.iter().map(|&first| self.index.field(first as usize + place));
                self.table
                    .extend(column, self.text, fields, &format.dialect, &format.values)
                    .map_err(|fault| self.unless_header(fault))?;
            }
            self.check_no_header()?;
            let last = self.index.rows()[self.index.rows().len() - 1];
            self.start = self.index.start_of(last.fields);
            self.line += last.lines as usize;
        }
        Ok(())
    }

    fn index_by_the_rules(&mut self, row: &mut Row) -> Result<(), Fault> {
        let Delimited { dialect, width, .. } = *self.format;
        dialect.split(self.text, self.start, true, Some(width), row).map_err(|stop| {
            let kind = if let Stop::Fault(kind) = stop { kind } else { Kind::UnclosedQuote };
            Fault::new(kind, self.line)
        })?;
        let bytes = self.start..row.next;
        if row.fields != width {
            if !dialect.is_blank(&self.text[bytes.clone()]) {
                return Err(self.misfit(bytes, row.fields, self.line));
            }
            // It may have more fields than the index has room for.
            row.ends.clear();
            row.ends.push(row.next as u32 - 1);
        }
        self.index.hold(row, lines::count(&self.text[bytes]));
        Ok(())
    }

    #[inline(always)]
    fn keep_rows(&mut self) -> Result<(), Fault> {
        let Delimited { dialect, width, ref values, .. } = *self.format;
        self.kept.clear();
        let mut before = RowEnd::default();
        for &end in self.index.rows() {
            let bytes = self.index.start_of(before.fields)..self.index.start_of(end.fields);
            let fields = (end.fields - before.fields) as usize;
            let line = self.line + before.lines as usize;
            if !dialect.is_blank(&self.text[bytes.clone()]) {
                if fields != width {
                    return Err(self.misfit(bytes, fields, line));
                }
                self.kept.push(before.fields);
                self.table.add_row(line);
            } else if values.keeps_blank_rows {
                self.kept.push(BLANK);
                self.table.add_blank_row(line);
            }
            before = end;
        }
        Ok(())
    }

    #[cold]
    fn misfit(&self, bytes: std::ops::Range<usize>, fields: usize, line: usize) -> Fault {
        let Delimited { dialect, header, .. } = self.format;
        if header.are_at(*dialect, self.text, bytes.start) {
            Fault::new(Kind::RepeatedHeader, line)
        } else if dialect.has_escaped_quote(&self.text[bytes]) {
            Fault::new(Kind::EscapedQuote, line)
        } else {
            Fault { value: fields.to_string(), ..Fault::new(Kind::FieldCount, line) }
        }
    }

    /// The line of the kept row at `index`, if that row repeats the header.
    fn header_at(&self, index: usize) -> Option<usize> {
        let start = self.index.start_of(Some(self.kept[index]).filter(|&own| own != BLANK)?);
        let is_header = self.format.header.are_at(self.format.dialect, self.text, start);
        is_header.then(|| self.table.line_of(self.table.rows - self.kept.len() + index))
    }

    #[cold]
    fn unless_header(&self, fault: Fault) -> Fault {
        let header = (0..self.kept.len()).find_map(|index| self.header_at(index));
        header.map_or(fault, |line| Fault::new(Kind::RepeatedHeader, line))
    }

    /// Only a row whose every text is one of the header's names needs a closer look.
    fn check_no_header(&mut self) -> Result<(), Fault> {
        let mut columns = self.table.columns.iter().filter_map(|column| match column {
            Column::Texts(texts) => Some(texts),
            Column::Numbers(_) => None,
        });
        let (header, Some(texts)) = (&self.format.header, columns.next()) else { return Ok(()) };
        for code in self.is_name.len()..texts.distinct() {
            self.is_name.push(header.has(texts.value(code)));
            self.has_name |= self.is_name[code];
        }
        if !self.has_name {
            return Ok(());
        }
        let codes = &texts.codes[texts.codes.len() - self.kept.len()..];
        let suspects =
            (0..codes.len()).filter(|&at| self.is_name.get(codes[at] as usize) == Some(&true));
        let mut rows = suspects.filter(|&at| {
            let fields =
                (0..self.format.width).map(|own| self.index.field(self.kept[at] as usize + own));
            fields
                .map(|own| self.text[own].trim_ascii())
                .all(|own| own.len() < 3 || header.has(own))
        });
        rows.find_map(|at| self.header_at(at))
            .map_or(Ok(()), |line| Err(Fault::new(Kind::RepeatedHeader, line)))
    }
}
