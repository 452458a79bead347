//! A column of labels or keys: a code for each row, and the distinct values.
//!
//! The plain idea is to unquote, check and tidy each field, and look the result up. But the same
//! few spellings come again and again, so short ones are remembered as written.

use std::hash::BuildHasher;

use fearless_simd::{Simd, dispatch};
use fourfold_core::runtime::cpu_level;
use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::seen::{Seen, Short};
use super::{Refusal, Role, Span, Spelling, Values, tidy_key, tidy_label};
use crate::Kind;

pub const MISSING: i32 = -1;

#[derive(Debug)]
pub struct Texts {
    /// For each row, the place of its value, or [`MISSING`].
    pub codes: Vec<i32>,
    /// The values lie one after the other in `bytes`, between these offsets.
    pub offsets: Vec<i32>,
    pub bytes: Vec<u8>,
    pub has_missing: bool,
    role: Role,
    hasher: DefaultHashBuilder,
    /// Each code with its value's hash, so that the table grows without reading the values.
    places: HashTable<(i32, u32)>,
    seen: Seen,
}

impl Texts {
    pub(super) fn new(role: Role) -> Self {
        Self {
            codes: Vec::new(),
            offsets: vec![0],
            bytes: Vec::new(),
            has_missing: false,
            role,
            hasher: DefaultHashBuilder::default(),
            places: HashTable::new(),
            seen: Seen::new(),
        }
    }

    pub fn distinct(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn value(&self, code: usize) -> &[u8] {
        &self.bytes[self.offsets[code] as usize..self.offsets[code + 1] as usize]
    }

    pub(super) fn extend(
        &mut self,
        text: &[u8],
        spans: &[Span],
        spelling: &dyn Spelling,
        values: &Values,
    ) -> Result<(), Refusal> {
        if self.role == Role::Id {
            return spans.iter().enumerate().try_for_each(|(index, span)| {
                self.push_id(span.of(text), spelling, values).map_err(|kind| (kind, index))
            });
        }
        let mut codes = std::mem::take(&mut self.codes);
        let first = codes.len();
        codes.resize(first + spans.len(), MISSING);
        let (room, mut index) = (&mut codes[first..], 0);
        loop {
            let (spans, room) = (&spans[index..], &mut room[index..]);
            let known =
                dispatch!(cpu_level(), simd => known_codes(simd, &self.seen, text, spans, room));
            let Some(&span) = spans.get(known) else { break };
            let code = self.code_of_written(span.of(text), spelling, values);
            room[known] = code.map_err(|kind| (kind, index + known))?;
            self.has_missing |= room[known] == MISSING;
            if let Some(short) = Short::at(text, span) {
                self.seen.insert(short, room[known]);
            }
            index += known + 1;
        }
        self.codes = codes;
        Ok(())
    }

    fn push_id(
        &mut self,
        written: &[u8],
        spelling: &dyn Spelling,
        values: &Values,
    ) -> Result<(), Kind> {
        let length = self.bytes.len();
        if values.nulls.is_empty() && written.iter().all(u8::is_ascii_digit) {
            self.bytes.extend_from_slice(written);
        } else if let Some(id) = values.present(&spelling.text(written)?)? {
            self.bytes.extend_from_slice(id.as_bytes());
        }
        let is_missing = self.bytes.len() == length;
        self.has_missing |= is_missing;
        self.codes.push(if is_missing { MISSING } else { self.codes.len() as i32 });
        self.offsets.push(self.bytes.len() as i32);
        Ok(())
    }

    fn code_of_written(
        &mut self,
        written: &[u8],
        spelling: &dyn Spelling,
        values: &Values,
    ) -> Result<i32, Kind> {
        let text = spelling.text(written)?;
        let Some(text) = values.present(&text)? else { return Ok(MISSING) };
        Ok(match self.role {
            Role::Label => self.code_of(&tidy_label(text, false)),
            Role::FoldedLabel => {
                let label = tidy_label(text, true);
                let is_null = values.nulls.iter().any(|null| tidy_label(null, true) == label);
                if is_null { MISSING } else { self.code_of(&label) }
            }
            _ => self.code_of(tidy_key(text)),
        })
    }

    fn code_of(&mut self, value: &str) -> i32 {
        let Self { offsets, bytes, places, .. } = self;
        let hash = self.hasher.hash_one(value) as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_it = |&(code, own): &(i32, u32)| {
            let offset = |at: i32| offsets[at as usize] as usize;
            own == hash && bytes[offset(code)..offset(code + 1)] == *value.as_bytes()
        };
        match places.entry(spread(hash), is_it, |&(_, own)| spread(own)) {
            Entry::Occupied(entry) => entry.get().0,
            Entry::Vacant(entry) => {
                let code = offsets.len() as i32 - 1;
                bytes.extend_from_slice(value.as_bytes());
                offsets.push(bytes.len() as i32);
                entry.insert((code, hash));
                code
            }
        }
    }
}

/// Writes codes up to the first value that has not been seen, and returns their number.
#[inline(always)]
fn known_codes<S: Simd>(
    simd: S,
    seen: &Seen,
    text: &[u8],
    spans: &[Span],
    room: &mut [i32],
) -> usize {
    for (index, (&span, place)) in spans.iter().zip(room).enumerate() {
        let Some(short) = Short::at(text, span) else { return index };
        let Some(code) = seen.get(simd, short) else { return index };
        *place = code;
    }
    spans.len()
}
