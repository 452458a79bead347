//! The first rows of a file, and its header when that comes again.

use hashbrown::HashSet;

use super::dialect::{Dialect, Row};
use crate::columns::{Mark, Spelling, tidy_label};
use crate::lines;

/// A row that was read before the layout of its file was known.
#[derive(Debug, PartialEq, Eq)]
pub struct FirstRow {
    pub fields: Vec<String>,
    /// Where the next row starts.
    pub next: usize,
}

impl Dialect {
    /// The row at `start` in the first bytes of a file, if it is whole and well formed.
    pub fn row_at(self, text: &[u8], start: usize) -> Option<FirstRow> {
        let mut row = Row::default();
        self.split(text, start.min(text.len()), true, None, &mut row).ok()?;
        let shown = |written| {
            String::from_utf8_lossy(&self.text(written).unwrap_or(written.into())).into_owned()
        };
        let is_held = row.fields == row.ends.len();
        is_held.then(|| FirstRow { fields: row.written(text).map(shown).collect(), next: row.next })
    }

    /// The decimal mark that the first telling number in these columns has.
    pub fn mark_in(self, text: &[u8], width: usize, places: &[usize]) -> Option<Mark> {
        let (text, mut row) = (lines::whole(text), Row::default());
        while self.split(text, row.next, true, Some(width), &mut row).is_ok() {
            let numbers = row.written(text).enumerate().filter(|(at, _)| places.contains(at));
            let mut marks = numbers
                .filter_map(|(_, written)| Mark::shown_by(self.text(written).ok()?.trim_ascii()));
            if let Some(mark) = marks.next() {
                return Some(mark);
            }
        }
        None
    }
}

/// The names in a header, whatever their order, case and quoting.
#[derive(Debug, Default)]
pub(super) struct Names {
    names: HashSet<String>,
    /// A bit for the first byte of each, which rules out most other text at once.
    initials: u128,
}

fn loose(name: &str) -> String {
    tidy_label(name.trim_start_matches('\u{feff}').trim().trim_matches('"'), true).into_owned()
}

impl Names {
    pub fn new(header: &[String]) -> Self {
        let mut names: HashSet<_> = header.iter().map(|name| loose(name)).collect();
        names.remove("");
        let initials = names.iter().fold(0, |bits, name| bits | 1 << (name.as_bytes()[0] % 128));
        Self { names, initials }
    }

    pub fn has(&self, text: &[u8]) -> bool {
        let Some(&first) = text.first() else { return false };
        let is_ruled_out =
            first.is_ascii_alphanumeric() && self.initials >> first.to_ascii_lowercase() & 1 == 0;
        !is_ruled_out && self.names.contains(&loose(&String::from_utf8_lossy(text)))
    }

    /// Whether a row, with its line end, has all the names.
    pub fn are_in(&self, dialect: Dialect, row: &[u8]) -> bool {
        // A class may be called like a column, so most rows have to fail at little cost.
        let fields = row.split(|&byte| byte == dialect.separator).map(<[u8]>::trim_ascii);
        let is_stranger =
            |field: &[u8]| field.iter().all(u8::is_ascii_alphanumeric) && !self.has(field);
        if self.names.is_empty()
            || !row.contains(&b'"') && fields.filter(|own| !own.is_empty()).any(is_stranger)
        {
            return false;
        }
        let fields = dialect.row_at(row, 0).map_or_default(|row| row.fields);
        self.names.is_subset(&fields.iter().map(|field| loose(field)).collect())
    }
}
