//! The rules by which a row falls into fields, followed one field at a time.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr2, memchr3, memmem};

use crate::columns::{Span, Spelling};
use crate::{Kind, LONGEST_ROW, lines};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// A quote at the start of a field opens it. Within, a quote is doubled or follows this byte.
    Always(u8),
    /// As in TSV, where some writers quote fields and others take a quote for plain text.
    WhereClear,
    Never,
}

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    pub quoting: Quoting,
}

/// Why a row has no end.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Stop {
    NeedsMore,
    Fault(Kind),
}

/// Where a row's fields end. The last one ends at the last byte of its line end.
#[derive(Debug, Default)]
pub(super) struct Row {
    pub start: usize,
    /// Of the first [`MOST_FIELDS`].
    pub ends: Vec<u32>,
    pub fields: usize,
    pub next: usize,
    /// The first quoted field that holds a separator or a line end, if quotes may be text.
    spanning: Option<Range<usize>>,
}

pub const MOST_FIELDS: usize = 1 << 18;

impl Row {
    pub fn span(&self, field: usize) -> Span {
        let start = field.checked_sub(1).map_or(self.start as u32, |before| self.ends[before] + 1);
        Span { start, end: self.ends[field] }
    }

    pub fn written<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        (0..self.ends.len()).map(|field| self.span(field).of(text))
    }
}

impl Dialect {
    pub(super) fn escape(self) -> u8 {
        if let Quoting::Always(escape) = self.quoting { escape } else { b'"' }
    }

    /// Splits the row at `start`. `width` is the number of fields that rows have, if it is known.
    pub(super) fn split(
        self,
        text: &[u8],
        start: usize,
        is_last: bool,
        width: Option<usize>,
        row: &mut Row,
    ) -> Result<(), Stop> {
        let is_last = is_last || text.len() - start >= LONGEST_ROW;
        self.split_as_quoted(text, start, is_last, width, row)?;
        let Some(quoted) = row.spanning.clone() else { return Ok(()) };
        let is_token = self.ends_field(text[quoted.start + 1]);
        let is_text = match width {
            None => is_token,
            Some(width) if row.fields != width => true,
            Some(width) if !self.are_rows(&text[start..row.next], width) => false,
            Some(_) if is_token && self.ends_field(text[quoted.end - 1]) => true,
            Some(_) => return Err(Stop::Fault(Kind::DoubtfulQuote)),
        };
        let plain = Self { quoting: Quoting::Never, ..self };
        if is_text { plain.split_as_quoted(text, start, is_last, width, row) } else { Ok(()) }
    }

    fn split_as_quoted(
        self,
        text: &[u8],
        start: usize,
        is_last: bool,
        width: Option<usize>,
        row: &mut Row,
    ) -> Result<(), Stop> {
        row.ends.clear();
        (row.start, row.next, row.fields, row.spanning) = (start, start, 0, None);
        loop {
            let mut at = row.next;
            if let Some(quoted) = self.quoted(text, at, is_last)? {
                at = quoted.end;
                if self.quoting == Quoting::WhereClear
                    && row.spanning.is_none()
                    && memchr3(self.separator, b'\n', b'\r', &text[quoted.clone()]).is_some()
                {
                    row.spanning = Some(quoted);
                }
            }
            at += text[at..].iter().position(|&own| self.ends_field(own)).ok_or(Stop::NeedsMore)?;
            let end = lines::last_byte(text, at);
            if row.fields < MOST_FIELDS {
                row.ends.push(end as u32);
            }
            (row.fields, row.next) = (row.fields + 1, end + 1);
            // Stray quotes could otherwise lead through the whole text, from each of its rows.
            let is_astray = row.spanning.is_some() && width.is_some_and(|own| row.fields > own);
            if text[end] != self.separator || is_astray {
                return Ok(());
            }
        }
    }

    /// From the opening quote to the closing one, if the field at `start` is quoted.
    #[inline]
    fn quoted(
        self,
        text: &[u8],
        start: usize,
        is_last: bool,
    ) -> Result<Option<Range<usize>>, Stop> {
        let opening = self.after_spaces(text, start);
        if self.quoting == Quoting::Never || text.get(opening) != Some(&b'"') {
            return Ok(None);
        }
        let closing = self.closing_quote(text, opening);
        match closing.and_then(|at| Some((at, *text.get(self.after_spaces(text, at + 1))?))) {
            Some((at, next)) if self.ends_field(next) => return Ok(Some(opening..at)),
            None if !is_last => return Err(Stop::NeedsMore),
            _ if self.quoting == Quoting::WhereClear => return Ok(None),
            _ => {}
        }
        let field = &text[opening..closing.map_or(text.len(), |at| at + 1)];
        match closing {
            _ if self.has_escaped_quote(field) => Err(Stop::Fault(Kind::EscapedQuote)),
            // Text may follow within a line. Across lines, two stray quotes would swallow rows.
            Some(at) if lines::end(field, 0).is_none() => Ok(Some(opening..at)),
            _ => Err(Stop::Fault(Kind::UnclosedQuote)),
        }
    }

    fn closing_quote(self, text: &[u8], opening: usize) -> Option<usize> {
        let (escape, mut at) = (self.escape(), opening + 1);
        loop {
            at += memchr2(b'"', escape, &text[at..])?;
            match text[at] {
                _ if self.starts_with_escape(&text[at..]) => at += 2,
                b'"' => return Some(at),
                _ => at += 1,
            }
        }
    }

    fn starts_with_escape(self, text: &[u8]) -> bool {
        let [first, second, ..] = *text else { return false };
        [first, second] == *b"\"\"" || first == self.escape() && (second == b'"' || second == first)
    }

    pub(super) fn has_escaped_quote(self, text: &[u8]) -> bool {
        self.quoting != Quoting::Never
            && self.escape() == b'"'
            && memmem::find(text, b"\\\"").is_some()
    }

    #[inline]
    fn after_spaces(self, text: &[u8], start: usize) -> usize {
        start
            + text[start..].iter().take_while(|&&own| own == b' ' && own != self.separator).count()
    }

    #[inline]
    fn ends_field(self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || byte == b'\r'
    }

    /// Whether each line is blank or has `width` fields, with quotes as text.
    fn are_rows(self, text: &[u8], width: usize) -> bool {
        text.split(|&byte| byte == b'\n' || byte == b'\r').all(|line| {
            line.trim_ascii().is_empty()
                || line.split(|&own| own == self.separator).count() == width
        })
    }

    /// Whether a row holds nothing but spaces, separators and `""`.
    #[inline]
    pub(super) fn is_blank(self, row: &[u8]) -> bool {
        let is_text = |byte: &u8| *byte > b'"' && *byte != self.separator;
        if row.iter().take(2).any(is_text) {
            return false;
        }
        let mut rest = row;
        loop {
            rest = match rest {
                [] => return true,
                [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] => rest,
                [b'"', b'"', rest @ ..] if !rest.starts_with(b"\"") => rest,
                [first, rest @ ..] if *first == self.separator => rest,
                _ => return false,
            };
        }
    }
}

impl Spelling for Dialect {
    fn text<'a>(&self, written: &'a [u8]) -> Result<Cow<'a, [u8]>, Kind> {
        let field = written.trim_ascii();
        let [b'"', inner @ .., b'"'] = field else { return Ok(field.into()) };
        if self.quoting == Quoting::Never {
            return Ok(field.into());
        }
        if memchr2(b'"', self.escape(), inner).is_none() {
            return Ok(inner.into());
        }
        if self.closing_quote(field, 0) != Some(field.len() - 1) {
            let is_escaped = self.has_escaped_quote(field);
            return if is_escaped { Err(Kind::EscapedQuote) } else { Ok(field.into()) };
        }
        let (mut text, mut at) = (Vec::with_capacity(inner.len()), 0);
        while at < inner.len() {
            at += usize::from(self.starts_with_escape(&inner[at..]));
            text.push(inner[at]);
            at += 1;
        }
        Ok(text.into())
    }
}
