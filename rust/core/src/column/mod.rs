//! Borrowed views of input. Whatever container the rows came in, a scan sees a [`Column`].

#[macro_use]
mod number;
mod argmax;
mod bits;
mod blocks;
mod grid;
mod matrix_rows;
mod reading;
mod strided;
mod text;
mod text_key;
mod value;

use std::ops::Range;
use std::sync::Arc;

pub use bits::Bits;
pub(crate) use blocks::{Upcoming, take_blocks};
pub use grid::{Grid, Indicators, Sparse};
pub(crate) use matrix_rows::{Entry, MatrixRows, with_entries};
pub(crate) use number::word;
pub use number::{Dtype, Flag, Number, Slice};
pub use reading::{Reading, read_numbers};
pub use strided::{Axis, Numbers, Scratch, Strided};
pub use text::Text;
pub use text_key::TextKey;
pub use value::Value;

use crate::{Error, Result};

/// Values that only their owner can read, such as Python objects. No other thread gets them.
pub trait Objects: Sync {
    /// The result is used up before the next call.
    fn value(&self, row: usize) -> Value<'_>;

    /// Fills `out` from the rows at `first`, unless one of them is not a plain integer.
    fn try_integers(&self, first: usize, out: &mut [i64]) -> bool;

    /// Fills `out` from the rows at `first`. Any row may get [`TextKey::NONE`].
    fn text_keys(&self, first: usize, out: &mut [TextKey]);
}

#[derive(Clone)]
pub enum Values<'a> {
    Numbers(Numbers<'a>),
    Bits(Bits<'a>),
    Text(Text<'a>),
    /// Each row is a position among the entries. A negative position is a missing value.
    Dictionary {
        positions: Positions<'a>,
        entries: Arc<Column<'a>>,
    },
    Objects(&'a dyn Objects),
    Missing,
}

#[derive(Clone, Copy)]
pub enum Positions<'a> {
    Stored(Numbers<'a>),
    /// The column with each row's highest score. A row with a NaN is missing.
    Argmax(Numbers<'a>),
}

impl Positions<'_> {
    pub fn read<'s>(&'s self, rows: Range<usize>, scratch: &'s mut Scratch) -> Slice<'s> {
        match self {
            Self::Stored(numbers) => numbers.read(rows, scratch),
            Self::Argmax(scores) => Slice::I32(argmax::argmax(scores, rows, scratch)),
        }
    }
}

/// Which rows of a chunk are missing, whatever value is stored for them.
#[derive(Clone, Copy)]
pub enum Nulls<'a> {
    /// A clear bit is a missing row.
    Validity(Bits<'a>),
    /// A byte other than zero is a missing row.
    Mask(Numbers<'a>),
}

/// Consecutive rows that are stored in one way.
#[derive(Clone)]
pub struct Chunk<'a> {
    pub len: usize,
    pub values: Values<'a>,
    pub nulls: Option<Nulls<'a>>,
}

impl<'a> Chunk<'a> {
    pub fn numbers(numbers: Numbers<'a>) -> Self {
        Self { len: numbers.items.rows(), values: Values::Numbers(numbers), nulls: None }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        match &self.nulls {
            None => false,
            Some(Nulls::Validity(bits)) => !bits.get(row),
            Some(Nulls::Mask(mask)) => mask.items.item(row)[0] != 0,
        }
    }

    /// False only if none of these rows is marked as missing.
    #[inline]
    pub fn may_have_nulls(&self, rows: Range<usize>, scratch: &mut Scratch) -> bool {
        match &self.nulls {
            None => false,
            Some(Nulls::Validity(bits)) => !bits.are_surely_set(rows),
            Some(Nulls::Mask(mask)) => match mask.read(rows, scratch) {
                Slice::Bool(flags) => flags.iter().fold(0, |any, flag| any | flag.0) != 0,
                _ => true,
            },
        }
    }

    /// The stored numbers of some rows, nulls included, or `None` if they hold something else.
    #[inline]
    pub fn slice<'s>(&'s self, rows: Range<usize>, scratch: &'s mut Scratch) -> Option<Slice<'s>> {
        match &self.values {
            Values::Numbers(numbers) => Some(numbers.read(rows, scratch)),
            Values::Bits(bits) => Some(Slice::Bool(bits.read(rows, scratch))),
            Values::Objects(objects) => {
                let out = scratch.take(rows.len());
                objects.try_integers(rows.start, out).then_some(Slice::I64(out))
            }
            _ => None,
        }
    }

    /// Calls `take` with the value of one row. Scans read whole blocks where they can.
    pub fn with_value<T>(&self, row: usize, take: &mut dyn FnMut(Value<'_>) -> T) -> T {
        if self.is_null(row) {
            return take(Value::Missing);
        }
        let (rows, scratch) = (row..row + 1, &mut Scratch::default());
        match &self.values {
            Values::Numbers(numbers) => take(numbers.read(rows, scratch).value(0)),
            Values::Bits(bits) => take(Value::Bool(bits.get(row))),
            Values::Text(text) => take(text.value(row, &mut String::new())),
            Values::Objects(objects) => take(objects.value(row)),
            Values::Missing => take(Value::Missing),
            Values::Dictionary { positions, entries } => {
                match positions.read(rows, scratch).value(0) {
                    Value::Int(..0) => take(Value::Missing),
                    Value::Int(at) if (at as usize) < entries.len => {
                        entries.with_value(at as usize, take)
                    }
                    _ => take(Value::Unsupported("a code that is none of its categories")),
                }
            }
        }
    }
}

#[derive(Clone)]
pub struct Column<'a> {
    /// The argument that this came from, for messages.
    pub name: &'a str,
    len: usize,
    /// Each chunk, after the row at which it starts. None is empty.
    chunks: Vec<(usize, Chunk<'a>)>,
}

impl<'a> Column<'a> {
    pub fn new(name: &'a str, chunks: impl IntoIterator<Item = Chunk<'a>>) -> Self {
        let mut column = Self { name, len: 0, chunks: Vec::new() };
        for chunk in chunks.into_iter().filter(|chunk| chunk.len > 0) {
            let start = column.len;
            column.len += chunk.len;
            column.chunks.push((start, chunk));
        }
        column
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The chunk that holds a row, and the rows that it holds.
    #[inline]
    pub fn chunk_at(&self, row: usize) -> (&Chunk<'a>, Range<usize>) {
        let (start, chunk) = &self.chunks[self.chunks.partition_point(|chunk| chunk.0 <= row) - 1];
        (chunk, *start..start + chunk.len)
    }

    /// Cuts `rows` where the chunks meet.
    #[inline]
    pub fn pieces(&self, mut rows: Range<usize>) -> impl Iterator<Item = Piece<'_, 'a>> {
        let first = rows.start;
        std::iter::from_fn(move || {
            let (chunk, held) = (!rows.is_empty()).then(|| self.chunk_at(rows.start))?;
            let (start, end) = (rows.start, rows.end.min(held.end));
            rows.start = end;
            let within = start - held.start..end - held.start;
            Some(Piece { chunk, within, place: start - first..end - first })
        })
    }

    /// The numbers of some rows, unless they span chunks, hold something else or may have a null.
    #[inline]
    pub fn complete_slice<'s>(
        &'s self,
        rows: Range<usize>,
        scratch: &'s mut Scratch,
    ) -> Option<Slice<'s>> {
        let (chunk, held) = self.chunk_at(rows.start);
        let within = rows.start - held.start..rows.end - held.start;
        let is_complete = rows.end <= held.end && !chunk.may_have_nulls(within.clone(), scratch);
        is_complete.then(|| chunk.slice(within, scratch))?
    }

    pub fn with_value<T>(&self, row: usize, take: &mut dyn FnMut(Value<'_>) -> T) -> T {
        let (chunk, held) = self.chunk_at(row);
        chunk.with_value(row - held.start, take)
    }

    /// The classes that its scores stand for, if each value is the class with the highest score.
    pub fn scored_classes(&self) -> Option<&Column<'a>> {
        match &self.chunks.first()?.1.values {
            Values::Dictionary { positions: Positions::Argmax(_), entries } => Some(entries),
            _ => None,
        }
    }

    /// Whether it comes from scores that lie one class after another.
    pub fn is_scored_in_planes(&self) -> bool {
        matches!(
            self.chunks.first().map(|chunk| &chunk.1.values),
            Some(Values::Dictionary { positions: Positions::Argmax(scores), .. })
                if scores.items.runs_down_columns()
        )
    }

    /// The type of the values, if they are stored as numbers.
    pub fn dtype(&self) -> Option<Dtype> {
        self.chunks.first().and_then(|(_, chunk)| match &chunk.values {
            Values::Numbers(numbers) => Some(numbers.dtype),
            Values::Bits(_) => Some(Dtype::Bool),
            Values::Dictionary { entries, .. } => {
                entries.dtype().or(entries.is_empty().then_some(Dtype::F64))
            }
            Values::Missing => Some(Dtype::F64),
            Values::Text(_) | Values::Objects(_) => None,
        })
    }

    /// The type of the values, which have to be numbers.
    pub fn numeric_dtype(&self) -> Result<Dtype> {
        match self.dtype() {
            Some(dtype) => Ok(dtype),
            None if self.is_empty() => Ok(Dtype::F64),
            None => {
                refuse!(BadArgument, argument: self.name, value: "has to hold numbers, but it holds text.")
            }
        }
    }

    /// Roughly what it takes to read a row, in bytes of plain numbers.
    pub fn row_cost(&self) -> usize {
        const TEXT: usize = 128;
        self.chunks.first().map_or(0, |(_, chunk)| match &chunk.values {
            Values::Numbers(numbers) => numbers.dtype.size(),
            Values::Bits(_) | Values::Missing => 1,
            Values::Dictionary { positions: Positions::Argmax(scores), .. } => {
                scores.items.columns() * scores.dtype.size()
            }
            Values::Dictionary { .. } => 8,
            Values::Text(_) | Values::Objects(_) => TEXT,
        })
    }

    /// Whether other threads may read it: not if it holds [`Objects`].
    pub fn is_shareable(&self) -> bool {
        self.chunks.iter().all(|(_, chunk)| match &chunk.values {
            Values::Objects(_) => false,
            Values::Dictionary { entries, .. } => entries.is_shareable(),
            _ => true,
        })
    }

    /// Refuses this column unless it is as long as the argument `other`.
    pub fn check_len(&self, other: &str, rows: usize) -> Result<()> {
        check_same_rows((other, rows), (self.name, self.len))
    }
}

/// The part of a range of rows that lies in one chunk.
pub struct Piece<'c, 'a> {
    pub chunk: &'c Chunk<'a>,
    /// The rows, counted from the start of the chunk.
    pub within: Range<usize>,
    /// The rows, counted from the start of the range.
    pub place: Range<usize>,
}

pub fn check_same_rows(first: (&str, usize), second: (&str, usize)) -> Result<()> {
    let ((first, first_rows), (second, second_rows)) = (first, second);
    if first_rows != second_rows {
        refuse!(
            "{first} and {second} differ in length: {first_rows} rows against {second_rows}. \
             Pass one entry for each row in both."
        );
    }
    Ok(())
}

pub fn check_not_empty(name: &str, rows: usize) -> Result<()> {
    if rows == 0 {
        refuse!(BadArgument, argument: name, value: "is empty, so there is nothing to score. Pass at least one row.");
    }
    Ok(())
}

/// The error for a row of the argument `name` that lacks its `thing`: a label, score or weight.
#[cold]
pub fn missing(name: &str, thing: &str, row: usize) -> Error {
    fault!(MissingValue, argument: name, row: row, value: thing)
}
