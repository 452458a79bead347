//! Turns a block of labels, from any column, into codes.
//!
//! Numbers within the codebook's window take one vector subtraction, and OR-ing the results checks
//! the whole block. A few others are recognised by their bits. The rest are looked up a row at a
//! time: categories once for each category, and padded text by its stored bytes, undecoded.

use std::ops::Range;

use super::known_bits::KnownBits;
use crate::Result;
use crate::column::{Chunk, Column, Number, Piece, Scratch, Slice, Text, Value, Values};
use crate::labels::{Codebook, Kinds, Label, Refusal, TextMap, not_a_label};

type Coded = std::result::Result<u32, Box<Refusal>>;
/// The kinds of value in a block, or else the place in it that got no code, and why.
type Encoded = std::result::Result<Kinds, (usize, Box<Refusal>)>;

const UNSET: u32 = u32::MAX;

pub struct Encoder<'c> {
    pub column: &'c Column<'c>,
    scratch: Scratch,
    /// Codes by where a label is stored. They hold only for the codebook that gave them.
    shortcuts: Option<Box<Shortcuts>>,
}

#[derive(Default)]
struct Shortcuts {
    /// The address of the chunk that they are for.
    chunk: usize,
    by_position: Vec<u32>,
    by_padded_text: TextMap,
    by_bits: KnownBits,
    /// Of the categories that have been looked up.
    kinds: Kinds,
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
                block.by_value(|at| text.stored(first + at).map_or(Text::CORRUPT, Value::Text))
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
        book.successor((wholes.len() == rows.len()).then_some(&mut wholes), all_rows)
    }
}

impl Shortcuts {
    fn of<'s>(kept: &'s mut Option<Box<Self>>, chunk: &Chunk<'_>) -> &'s mut Self {
        let chunk = std::ptr::from_ref(chunk).addr();
        kept.take_if(|kept| kept.chunk != chunk);
        kept.get_or_insert_with(|| Box::new(Self { chunk, ..Self::default() }))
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

/// Rows of one chunk that are looked up one at a time.
struct Block<'b> {
    chunk: &'b Chunk<'b>,
    first: usize,
    nulls: bool,
    book: &'b mut Codebook,
    out: &'b mut [u32],
}

impl Block<'_> {
    #[inline(always)]
    fn each(&mut self, mut code: impl FnMut(usize, &mut Codebook, &mut Kinds) -> Coded) -> Encoded {
        let mut kinds = Kinds::default();
        for (at, out) in self.out.iter_mut().enumerate() {
            let found = if self.nulls && self.chunk.is_null(self.first + at) {
                kinds |= Kinds::MISSING;
                self.book.code(Value::Missing)
            } else {
                code(at, self.book, &mut kinds)
            };
            *out = found.map_err(|refusal| (at, refusal))?;
        }
        Ok(kinds)
    }

    /// Leaves to `look_up` only the blocks with an item that `known` has not met.
    fn by_bits(
        &mut self,
        known: &mut KnownBits,
        items: Slice<'_>,
        kinds: Kinds,
        look_up: impl FnOnce(&mut Self) -> Encoded,
    ) -> Encoded {
        if !self.nulls && known.translate(items, self.out) {
            return Ok(kinds);
        }
        let found = look_up(self)?;
        if !self.nulls && !found.has(Kinds::MISSING) {
            known.learn(items, self.out);
        }
        Ok(found)
    }

    #[inline(never)]
    fn by_value<'v>(&mut self, value: impl Fn(usize) -> Value<'v>) -> Encoded {
        self.each(
            #[inline(always)]
            |at, book, kinds| {
                let value = value(at);
                *kinds |= Kinds::of(value);
                book.code(value)
            },
        )
    }

    #[inline(never)]
    fn numbers(&mut self, numbers: &[impl Number]) -> Encoded {
        if self.nulls || !self.book.try_listed(numbers, self.out) {
            return self.by_value(|at| numbers[at].value());
        }
        Ok(Kinds::of(numbers[0].value()))
    }

    #[inline(never)]
    fn padded_text(&mut self, text: &Text<'_>, known: &mut TextMap) -> Encoded {
        let (first, mut decoded) = (self.first, String::new());
        self.each(|at, book, kinds| {
            *kinds |= Kinds::TEXT;
            let stored = text.stored(first + at).unwrap_or_default();
            if let Some(code) = known.get(stored) {
                return Ok(code);
            }
            let code = book.code(text.value(first + at, &mut decoded))?;
            known.insert(stored, code).map_err(Refusal::Failed)?;
            Ok(code)
        })
    }

    #[inline(never)]
    fn categories(&mut self, positions: &[impl Number], known: &mut Shortcuts) -> Encoded {
        let (chunk, first) = (self.chunk, self.first);
        let mut highest = 0;
        for (out, position) in self.out.iter_mut().zip(positions) {
            *out =
                known.by_position.get(position.to_small_whole() as usize).copied().unwrap_or(UNSET);
            highest = highest.max(*out);
        }
        if highest != UNSET && !self.nulls {
            return Ok(known.kinds);
        }
        let kinds = self.each(|at, book, kinds| {
            let slot = known.by_position.get_mut(positions[at].to_small_whole() as usize);
            if let Some(&mut code) = slot
                && code != UNSET
            {
                return Ok(code);
            }
            let (code, kind) =
                chunk.with_value(first + at, &mut |value| (book.code(value), Kinds::of(value)));
            // A missing value gets no shortcut, so that each block reports just its own.
            if kind == Kinds::MISSING {
                *kinds |= kind;
            } else if let Ok(&code) = code.as_ref() {
                known.kinds |= kind;
                slot.into_iter().for_each(|slot| *slot = code);
            }
            code
        })?;
        Ok(kinds | known.kinds)
    }
}
