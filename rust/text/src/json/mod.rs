//! JSON Lines, and a JSON array of records.

mod fields;
mod records;
mod shape;
mod survey;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use fields::{Found, Paths};
use jiter::{Jiter, JiterError, Peek};
pub use records::Layout;
use records::{Progress, Visitor};

use crate::columns::{BATCH, Role, Span, Spans, Spelling, Table, Values};
use crate::{Cut, Fault, Format, Kind, lines};

/// The most dots in a path, which bounds the depth of recursion.
pub const MOST_DOTS: usize = 100;

#[derive(Debug)]
pub struct Json {
    layout: Layout,
    paths: Paths,
    wanted: Vec<(usize, Role)>,
    values: Values,
}

impl Json {
    /// `None` if a path has more than [`MOST_DOTS`].
    pub fn new(layout: Layout, wanted: &[(String, Role)], values: Values) -> Option<Self> {
        if wanted.iter().any(|own| own.0.matches('.').count() > MOST_DOTS) {
            return None;
        }
        let paths = Paths::new(wanted.iter().map(|own| own.0.as_str()));
        let places = wanted.iter().map(|(path, role)| Some((paths.place(path)?, *role)));
        Some(Self { layout, wanted: places.collect::<Option<_>>()?, paths, values })
    }
}

impl Format for Json {
    fn cut(&self, text: &[u8]) -> Cut {
        if self.layout == Layout::Lines {
            let whole = lines::whole(text);
            return Cut { bytes: whole.len(), lines: lines::count(whole) };
        }
        // What is faulty stays uncut, and is reported once nothing comes before it.
        let mut done = Progress::default();
        let _ = self.layout.visit(text, false, &mut Skipper, &mut done);
        Cut { bytes: done.bytes, lines: done.lines }
    }

    fn obstacle(&self, text: &[u8]) -> Fault {
        let mut done = Progress::default();
        let fault = self.layout.visit(text, false, &mut Skipper, &mut done).err();
        fault.filter(|_| !done.needs_more).unwrap_or(Fault::new(Kind::LongRow, 0))
    }

    fn parse(&self, text: &[u8], is_last: bool) -> Result<Table, Fault> {
        let mut parser = Parser {
            format: self,
            text,
            found: Found::default(),
            spans: vec![[Span::default(); BATCH]; self.wanted.len()],
            table: Table::new(self.wanted.iter().map(|own| own.1)),
        };
        self.layout.visit(text, is_last, &mut parser, &mut Progress::default())?;
        parser.read_pending()?;
        Ok(parser.table)
    }
}

struct Skipper;

impl Visitor for Skipper {
    fn read(&mut self, json: &mut Jiter<'_>, _start: usize) -> Result<(), JiterError> {
        json.next_skip()
    }

    fn accept(&mut self, _line: usize) -> Result<bool, Fault> {
        Ok(true)
    }
}

struct Parser<'a> {
    format: &'a Json,
    text: &'a [u8],
    found: Found,
    spans: Vec<Spans>,
    table: Table,
}

impl Parser<'_> {
    fn read_pending(&mut self) -> Result<(), Fault> {
        self.table.read(self.text, &self.spans, &Value, &self.format.values)
    }

    /// For another pending row.
    #[inline]
    fn place(&mut self) -> Result<usize, Fault> {
        if self.table.pending() == BATCH {
            self.read_pending()?;
        }
        Ok(self.table.pending())
    }
}

impl Visitor for Parser<'_> {
    #[inline]
    fn read_familiar_line(&mut self, start: usize) -> Option<usize> {
        self.found.find_alike(self.text, start)
    }

    #[inline]
    fn read(&mut self, json: &mut Jiter<'_>, start: usize) -> Result<(), JiterError> {
        self.format.paths.find(json, start, &mut self.found)
    }

    #[inline]
    fn accept(&mut self, line: usize) -> Result<bool, Fault> {
        let wanted = &self.format.wanted;
        if let Some(place) = self.found.conflict(self.text) {
            let column = wanted.iter().position(|own| own.0 == place);
            return Err(Fault { column, ..Fault::new(Kind::FieldTwice, line) });
        }
        let row = self.place()?;
        for (spans, &(place, _)) in self.spans.iter_mut().zip(wanted) {
            spans[row] = self.found.value(place);
        }
        self.table.add_row(line);
        Ok(true)
    }

    fn blank_line(&mut self, line: usize) -> Result<(), Fault> {
        if self.format.values.keeps_blank_rows {
            let row = self.place()?;
            self.spans.iter_mut().for_each(|spans| spans[row] = Span::default());
            self.table.add_blank_row(line);
        }
        Ok(())
    }
}

/// A well-formed value. Numbers stay as written, and a list of one value is that value.
struct Value;

impl Value {
    fn unlisted(written: &[u8]) -> Result<&[u8], Kind> {
        let [b'[', items @ .., b']'] = written else { return Ok(written) };
        let items = items.trim_ascii();
        let mut json = Jiter::new(items).with_allow_inf_nan();
        let is_one = items.is_empty() || json.next_skip().and_then(|()| json.finish()).is_ok();
        if is_one { Ok(items) } else { Err(Kind::NotOneValue) }
    }
}

impl Spelling for Value {
    fn text<'a>(&self, written: &'a [u8]) -> Result<Cow<'a, [u8]>, Kind> {
        match Self::unlisted(written)? {
            b"null" | b"NaN" => Ok(Cow::Borrowed(b"")),
            [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => Ok(inner.into()),
            string @ [b'"', ..] => match Jiter::new(string).next_str() {
                Ok(text) => Ok(text.as_bytes().to_vec().into()),
                Err(_) => Err(Kind::NotUtf8),
            },
            [b'[' | b'{', ..] => Err(Kind::NotOneValue),
            other => Ok(other.into()),
        }
    }

    fn literal(&self, written: &[u8]) -> Option<f64> {
        match Self::unlisted(written).ok()? {
            b"true" => Some(1.0),
            b"false" => Some(0.0),
            other => fast_float2::parse(other).ok(),
        }
    }

    fn items(&self, text: &[u8], value: Span, items: &mut Vec<Span>) -> Result<bool, Kind> {
        let list @ [b'[', ..] = value.of(text) else { return Ok(false) };
        let mut json = Jiter::new(list).with_allow_inf_nan();
        // The list has been parsed before, so only half of a surrogate pair can fail here.
        let broken = |_| Kind::NotUtf8;
        let mut next = json.next_array().map_err(broken)?;
        while let Some(peek) = next {
            if peek == Peek::Array || peek == Peek::Object {
                return Err(Kind::NestedList);
            }
            let start = value.start as usize + json.current_index();
            json.known_skip(peek).map_err(broken)?;
            items.push(Span::new(start, value.start as usize + json.current_index()));
            next = json.array_step().map_err(broken)?;
        }
        Ok(true)
    }
}
