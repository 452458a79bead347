//! CSV, TSV and their kin.
//!
//! The simd-csv crate is no basis for this: it takes any quote, such as that of `5" disk`, to open
//! a field, and knows neither an escape character nor a lone CR.

mod dialect;
mod header;
mod index;
mod parser;
mod strips;
#[cfg(test)]
mod tests;

use fearless_simd::{Simd, dispatch};
use fourfold_core::runtime::cpu_level;

pub use dialect::{Dialect, MOST_FIELDS, Quoting};
use dialect::{Row, Stop};
pub use header::FirstRow;
use header::Names;
use parser::Parser;
use strips::regular_rows;

use crate::columns::{Role, Table, Values};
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
            if cut.bytes == whole.len()
                || self.dialect.split(text, cut.bytes, false, Some(self.width), &mut row).is_err()
                || row.next > whole.len()
            {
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
        Parser::new(self, text).table()
    }
}
