//! Turns a block of labels, from any column, into codes.
//!
//! Numbers within the codebook's window take one vector subtraction, and OR-ing the results checks
//! the whole block. A few others are recognised by their bits. The rest are looked up a row at a
//! time: categories once for each category, and text by a key of fixed size, undecoded.

use std::ops::Range;

use super::look_up::{Block, Encoded, Shortcuts, UNSET};
use crate::Result;
use crate::column::{Chunk, Column, Number, Piece, Scratch, Slice, Text, Value, Values};
use crate::labels::{Codebook, Kinds, Label, Refusal, not_a_label};

pub struct Encoder<'c> {
    pub column: &'c Column<'c>,
    scratch: Scratch,
    /// Codes by where a label is stored. They hold only for the codebook that gave them.
    shortcuts: Option<Box<Shortcuts>>,
}

impl<'c> Encoder<'c> {
    pub fn new(column: &'c Column<'c>) -> Self {
        Self { column, scratch: Scratch::default(), shortcuts: None }
    }

    /// To be called when the codebook is replaced.
    pub fn forget_codes(&mut self) {
        self.shortcuts = None;
    }

    /// Writes the codes of some rows to `out` and returns the kinds of value that they held, or
    /// `None` if the codebook's window is too narrow for them.
    #[inline]
    pub fn encode(
        &mut self,
        rows: Range<usize>,
        book: &mut Codebook,
        out: &mut [u32],
    ) -> Result<Option<Kinds>> {
        let mut kinds = Kinds::default();
        for Piece { chunk, within, place } in self.column.pieces(rows.clone()) {
            let first_row = rows.start + place.start;
            match self.encode_piece(chunk, within, book, &mut out[place]) {
                Ok(found) => kinds |= found,
                Err((at, refusal)) => {
                    return match *refusal {
                        Refusal::OutsideWindow => Ok(None),
                        Refusal::NotALabel(found) => {
                            Err(not_a_label(self.column.name, first_row + at, &found))
                        }
                        Refusal::Failed(error) => Err(error),
                    };
                }
            }
        }
        Ok(Some(kinds))
    }

    #[inline]
    fn encode_piece(
        &mut self,
        chunk: &Chunk<'_>,
        rows: Range<usize>,
        book: &mut Codebook,
        out: &mut [u32],
    ) -> Encoded {
        let nulls = chunk.may_have_nulls(rows.clone(), &mut self.scratch);
        if !nulls
            && let Codebook::Window { start, bits } = *book
            && let Some(slice) = chunk.slice(rows.clone(), &mut self.scratch)
            && vectorized!(_ => each_slice!(slice, numbers => subtract(numbers, start, out)))
                >> bits
                == 0
        {
            return Ok(match slice {
                Slice::Bool(_) => Kinds::BOOL,
                Slice::F32(_) | Slice::F64(_) => Kinds::FLOAT,
                _ => Kinds::INT,
            });
        }
        self.look_up(chunk, rows, nulls, book, out)
    }

    #[inline(never)]
    fn look_up(
        &mut self,
        chunk: &Chunk<'_>,
        rows: Range<usize>,
        nulls: bool,
        book: &mut Codebook,
        out: &mut [u32],
    ) -> Encoded {
        let first = rows.start;
        let mut block = Block { chunk, first, nulls, book, out };
        if let Some(slice) = chunk.slice(rows.clone(), &mut self.scratch) {
            let known = &mut Shortcuts::of(&mut self.shortcuts, chunk).by_bits;
            let look_up = |block: &mut Block<'_>| each_slice!(slice, all => block.numbers(all));
            return block.by_bits(known, slice, Kinds::of(slice.value(0)), look_up);
        }
        match &chunk.values {
            Values::Objects(objects) if block.book.texts().is_some() => {
                block.texts(|row, keys| objects.text_keys(row, keys), |row| objects.value(row))
            }
            Values::Objects(objects) => block.by_value(|at| objects.value(first + at)),
            Values::Text(text) if text.is_padded() => {
                let Shortcuts { by_padded_text, by_bits, .. } =
                    Shortcuts::of(&mut self.shortcuts, chunk);
                let mut look_up = |block: &mut Block<'_>| block.padded_text(text, by_padded_text);
                match text.as_words() {
                    Some(words) => block.by_bits(
                        by_bits,
                        words.read(rows, &mut self.scratch),
                        Kinds::TEXT,
                        look_up,
                    ),
                    None => look_up(&mut block),
                }
            }
            Values::Text(text) => {
                let value = |row| text.stored(row).map_or(Text::CORRUPT, Value::Text);
                if block.book.texts().is_some() {
                    block.texts(|row, keys| text.keys(row, keys), value)
                } else {
                    block.by_value(|at| value(first + at))
                }
            }
            Values::Dictionary { positions, entries } => {
                let shortcuts = Shortcuts::of(&mut self.shortcuts, chunk);
                // Many short chunks may share one long dictionary, and must not each pay for it.
                shortcuts.by_position.resize(entries.len().min(16 * chunk.len), UNSET);
                let positions = positions.read(rows, &mut self.scratch);
                each_slice!(positions, positions => block.categories(positions, shortcuts))
            }
            _ => block.by_value(|_| Value::Missing),
        }
    }

    /// The codebook that takes over when some rows of a scan of `all_rows` did not fit `book`.
    #[cold]
    pub fn widen(&mut self, rows: Range<usize>, book: &Codebook, all_rows: usize) -> Codebook {
        let Some(mut wholes) = self.wholes(rows.clone()) else { return Codebook::listed() };
        let wider = book.successor(&mut wholes, all_rows);
        let sample = rows.start..rows.start + Codebook::LONG_SAMPLE.max(rows.len());
        let deserves_a_sample = all_rows > 16 * sample.len() && sample.end <= self.column.len();
        if matches!(wider, Codebook::Listed(_))
            && deserves_a_sample
            && let Some(mut wholes) = self.wholes(sample)
        {
            return book.successor(&mut wholes, all_rows);
        }
        wider
    }

    /// `None` if the rows hold anything but integers.
    fn wholes(&mut self, rows: Range<usize>) -> Option<Vec<i64>> {
        let whole = |value: Value<'_>| match Label::new(value) {
            Ok(Label::Int(whole)) => Some(whole),
            _ => None,
        };
        let mut wholes = Vec::with_capacity(rows.len());
        for Piece { chunk, within, .. } in self.column.pieces(rows.clone()) {
            let nulls = chunk.may_have_nulls(within.clone(), &mut self.scratch);
            match chunk.slice(within.clone(), &mut self.scratch).filter(|_| !nulls) {
                Some(slice) => {
                    each_slice!(slice, numbers => {
                        wholes.extend(numbers.iter().map(|number| number.to_small_whole()));
                    })
                }
                None => {
                    wholes.extend(within.map_while(|row| chunk.with_value(row, &mut { whole })))
                }
            }
        }
        (wholes.len() == rows.len()).then_some(wholes)
    }
}

/// Returns the OR of the distances from `start`, of which `out` gets the low halves.
#[inline(always)]
fn subtract<N: Number>(numbers: &[N], start: i64, out: &mut [u32]) -> u64 {
    if size_of::<N>() <= 2 {
        // Narrow integers cannot overflow 32-bit lanes, which are twice as many.
        let mut all = 0;
        for (code, number) in out.iter_mut().zip(numbers) {
            *code = (number.to_small_whole() as u32).wrapping_sub(start as u32);
            all |= *code;
        }
        return all.into();
    }
    let mut all = 0;
    for (code, number) in out.iter_mut().zip(numbers) {
        let distance = number.to_small_whole().wrapping_sub(start) as u64;
        *code = distance as u32;
        all |= distance;
    }
    all
}
