//! Finds the records in JSON Lines, or in a JSON array after its `[`.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};

use crate::{Fault, Kind, lines};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Lines,
    Array,
}

pub(super) trait Visitor {
    /// Reads the record that `json` is at. It may be asked again, after failing on a record.
    fn read(&mut self, json: &mut Jiter<'_>, start: usize) -> Result<(), JiterError>;

    /// Reads the line at `start` if it can do so more quickly, and returns its last byte.
    fn read_familiar_line(&mut self, _start: usize) -> Option<usize> {
        None
    }

    /// Takes the record that was read, and says whether to go on.
    fn accept(&mut self, line: usize) -> Result<bool, Fault>;

    fn blank_line(&mut self, _line: usize) -> Result<(), Fault> {
        Ok(())
    }
}

/// How far the records were read.
#[derive(Debug, Default)]
pub(super) struct Progress {
    pub bytes: usize,
    pub lines: usize,
    /// Whether the text ended within a record.
    pub needs_more: bool,
}

impl Layout {
    #[inline(always)]
    pub(super) fn visit(
        self,
        text: &[u8],
        is_last: bool,
        visitor: &mut impl Visitor,
        done: &mut Progress,
    ) -> Result<(), Fault> {
        match self {
            Self::Lines => visit_lines(text, visitor, done),
            Self::Array => visit_array(text, is_last, visitor, done),
        }
    }
}

#[inline(always)]
fn visit_lines(text: &[u8], visitor: &mut impl Visitor, done: &mut Progress) -> Result<(), Fault> {
    loop {
        let (end, is_record) = match visitor.read_familiar_line(done.bytes) {
            Some(end) => (end, true),
            None => match lines::end(text, done.bytes) {
                Some(end) => (end, read_line(&text[..end], done, visitor)?),
                None => return Ok(()),
            },
        };
        if !is_record {
            visitor.blank_line(done.lines)?;
        } else if !visitor.accept(done.lines)? {
            return Ok(());
        }
        (done.bytes, done.lines) = (end + 1, done.lines + 1);
    }
}

/// Reads the last line of `text`, and says whether it holds a record.
fn read_line(text: &[u8], done: &Progress, visitor: &mut impl Visitor) -> Result<bool, Fault> {
    let line = text[done.bytes..].trim_ascii_end();
    // Files that were joined keep their byte-order marks.
    let record = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    if record.is_empty() {
        return Ok(false);
    }
    match read(record, done.bytes + line.len() - record.len(), visitor) {
        Ok(length) if length == record.len() => Ok(true),
        Ok(_) => Err(not_an_object(&"more follows it", record, done.lines)),
        Err(_) if !is_utf8(record) => Err(Fault::new(Kind::NotUtf8, done.lines)),
        Err(error) => Err(not_an_object(&error.error_type, record, done.lines)),
    }
}

/// A record counts as read once the comma after it is, or else the array's end and the file's.
fn visit_array(
    text: &[u8],
    is_last: bool,
    visitor: &mut impl Visitor,
    done: &mut Progress,
) -> Result<(), Fault> {
    let after_spaces = |at: usize| text.len() - text[at..].trim_ascii_start().len();
    loop {
        let start = after_spaces(done.bytes);
        let line = done.lines + lines::count(&text[done.bytes..start]);
        let is_record = text.get(start).is_some_and(|&byte| byte != b']');
        let length = if is_record { read(&text[start..], start, visitor) } else { Ok(0) };
        let end = after_spaces(
            start
                + length.map_err(|error| {
                    done.needs_more = text[start..].trim_ascii_end().len() <= error.index + 16;
                    match is_last && done.needs_more && !text.trim_ascii_end().ends_with(b"]") {
                        true => Fault::new(Kind::UnclosedArray, line),
                        false => not_an_object(&error.error_type, &text[start..], line),
                    }
                })?,
        );
        let end_line = line + lines::count(&text[start..end]);
        match text.get(end) {
            Some(b',') => {}
            Some(b']') if after_spaces(end + 1) < text.len() => {
                return Err(not_an_object(&"more follows the array", &text[end..], end_line));
            }
            Some(b']') if is_last => {}
            None if is_last => return Err(Fault::new(Kind::UnclosedArray, line)),
            Some(b']') | None => {
                done.needs_more = true;
                return Ok(());
            }
            Some(_) => return Err(not_an_object(&"expected a comma", &text[end..], end_line)),
        }
        if is_record && !visitor.accept(line)? || text[end] == b']' {
            return Ok(());
        }
        (done.bytes, done.lines) = (end + 1, end_line);
    }
}

/// Reads the record that `text` starts with, and returns its length.
#[inline(always)]
fn read(text: &[u8], start: usize, visitor: &mut impl Visitor) -> Result<usize, JiterError> {
    let mut json = Jiter::new(text).with_allow_inf_nan();
    match visitor.read(&mut json, start) {
        Ok(()) => Ok(json.current_index()),
        Err(error) => read_past_surrogates(text, start, visitor, error),
    }
}

/// Text that was cut within an emoji has half of a surrogate pair, which jiter refuses even in a
/// field that it skips. So a copy without surrogates, and of the same length, finds the fields.
#[cold]
fn read_past_surrogates(
    text: &[u8],
    start: usize,
    visitor: &mut impl Visitor,
    error: JiterError,
) -> Result<usize, JiterError> {
    use JsonErrorType::{LoneLeadingSurrogateInHexEscape, UnexpectedEndOfHexEscape};
    let JiterErrorType::JsonError(LoneLeadingSurrogateInHexEscape | UnexpectedEndOfHexEscape) =
        error.error_type
    else {
        return Err(error);
    };
    // In an array, the record's end is not known, and copying all the rest each time is quadratic.
    let mut length = error.index.max(1);
    loop {
        length = text.len().min(4 * length);
        let mut copy = text[..length].to_vec();
        for at in memchr::memmem::find_iter(&text[..length], b"\\u") {
            if let [digit @ (b'd' | b'D'), ..] = &mut copy[at + 2..] {
                *digit = b'e';
            }
        }
        let mut json = Jiter::new(&copy).with_allow_inf_nan();
        match visitor.read(&mut json, start) {
            Err(_) if length < text.len() => {}
            outcome => return outcome.map(|()| json.current_index()),
        }
    }
}

fn is_utf8(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok() && !text.contains(&0)
}

#[cold]
fn not_an_object(cause: &dyn ToString, text: &[u8], line: usize) -> Fault {
    let fault = Fault::new(Kind::NotAnObject, line).showing(text);
    Fault { value: format!("{}\n{}", cause.to_string(), fault.value), ..fault }
}
