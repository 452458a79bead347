//! Looks up the codes of labels that no window holds, a row at a time.

use super::known_bits::KnownBits;
use crate::column::{Chunk, Number, Slice, Text, TextKey, Value};
use crate::labels::{Codebook, Kinds, Refusal, TextMap};
use crate::runtime::blocks;

type Coded = Result<u32, Box<Refusal>>;
/// The kinds of value in a block, or else the place in it that got no code, and why.
pub type Encoded = Result<Kinds, (usize, Box<Refusal>)>;

pub const UNSET: u32 = u32::MAX;

#[derive(Default)]
pub struct Shortcuts {
    /// The address of the chunk that they are for.
    chunk: usize,
    pub by_position: Vec<u32>,
    pub by_padded_text: TextMap,
    pub by_bits: KnownBits,
    /// Of the categories that have been looked up.
    kinds: Kinds,
}

impl Shortcuts {
    pub fn of<'s>(kept: &'s mut Option<Box<Self>>, chunk: &Chunk<'_>) -> &'s mut Self {
        let chunk = std::ptr::from_ref(chunk).addr();
        kept.take_if(|kept| kept.chunk != chunk);
        kept.get_or_insert_with(|| Box::new(Self { chunk, ..Self::default() }))
    }
}

/// Rows of one chunk that are looked up one at a time.
pub struct Block<'b> {
    pub chunk: &'b Chunk<'b>,
    pub first: usize,
    pub nulls: bool,
    pub book: &'b mut Codebook,
    pub out: &'b mut [u32],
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
    pub fn by_bits(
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
    pub fn by_value<'v>(&mut self, value: impl Fn(usize) -> Value<'v>) -> Encoded {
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
    pub fn numbers(&mut self, numbers: &[impl Number]) -> Encoded {
        if self.nulls || !self.book.try_listed(numbers, self.out) {
            return self.by_value(|at| numbers[at].value());
        }
        Ok(Kinds::of(numbers[0].value()))
    }

    #[inline(never)]
    pub fn texts<'v>(
        &mut self,
        read_keys: impl Fn(usize, &mut [TextKey]),
        value: impl Fn(usize) -> Value<'v>,
    ) -> Encoded {
        self.by_keys(
            &mut (),
            read_keys,
            |(), book| book.texts(),
            |(), book, row, _| {
                let value = value(row);
                (book.code(value), Kinds::of(value))
            },
        )
    }

    /// Padded text has keys of its own, which `known` holds.
    #[inline(never)]
    pub fn padded_text(&mut self, text: &Text<'_>, known: &mut TextMap) -> Encoded {
        let mut decoded = String::new();
        let mut code = |known: &mut TextMap, book: &mut Codebook, row, key: TextKey| {
            let stored = text.stored(row).unwrap_or_default();
            if !key.is_some()
                && let Some(code) = known.get(stored)
            {
                return Ok(code);
            }
            let code = book.code(text.value(row, &mut decoded))?;
            known.insert_as(key, stored, code).map_err(Refusal::Failed)?;
            Ok(code)
        };
        self.by_keys(
            known,
            |row, keys| text.keys(row, keys),
            |known, _| Some(known),
            |known, book, row, key| (code(known, book, row, key), Kinds::TEXT),
        )
    }

    /// Finds rows by their keys in `map`, and leaves to `code` those that are not in it.
    #[inline(always)]
    fn by_keys<K>(
        &mut self,
        known: &mut K,
        read_keys: impl Fn(usize, &mut [TextKey]),
        map: impl for<'m> Fn(&'m K, &'m Codebook) -> Option<&'m TextMap>,
        mut code: impl FnMut(&mut K, &mut Codebook, usize, TextKey) -> (Coded, Kinds),
    ) -> Encoded {
        const STRIP: usize = 64;
        let (mut keys, mut kinds) = ([TextKey::NONE; STRIP], Kinds::default());
        for strip in blocks(0..self.out.len(), STRIP) {
            let first = self.first + strip.start;
            let (keys, out) = (&mut keys[..strip.len()], &mut self.out[strip.clone()]);
            let is_null = |at: usize| self.nulls && self.chunk.is_null(first + at);
            read_keys(first, keys);
            if self.nulls {
                (0..keys.len()).filter(|&at| is_null(at)).for_each(|at| keys[at] = TextKey::NONE);
            }
            let mut at = 0;
            while at < keys.len() {
                if keys[at].is_some()
                    && let Some(map) = map(known, self.book)
                    && let found @ 1.. = map.translate(&keys[at..], &mut out[at..])
                {
                    (at, kinds) = (at + found, kinds | Kinds::TEXT);
                    continue;
                }
                let (coded, kind) = if is_null(at) {
                    (self.book.code(Value::Missing), Kinds::MISSING)
                } else {
                    code(known, self.book, first + at, keys[at])
                };
                out[at] = coded.map_err(|refusal| (strip.start + at, refusal))?;
                (at, kinds) = (at + 1, kinds | kind);
            }
        }
        Ok(kinds)
    }

    #[inline(never)]
    pub fn categories(&mut self, positions: &[impl Number], known: &mut Shortcuts) -> Encoded {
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
