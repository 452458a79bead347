//! A column of labels or keys: a code for each row, and the distinct values.
//!
//! The plain idea is to unquote, check and tidy each field, and look the result up. But the same
//! few spellings come again and again, so short ones are remembered as written, in whole words. A
//! field then costs one load, a mask and a comparison, with no branch on its length.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::{Refusal, Role, Spelling, Values, tidy_key, tidy_label};
use crate::Kind;
use crate::lines::padded;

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
            seen: Seen { slots: Box::new([0; SLOTS]), spellings: Vec::new() },
        }
    }

    pub fn distinct(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn value(&self, code: usize) -> &[u8] {
        &self.bytes[self.offsets[code] as usize..self.offsets[code + 1] as usize]
    }

    #[inline(always)]
    pub(super) fn extend<'a>(
        &mut self,
        text: &'a [u8],
        fields: impl ExactSizeIterator<Item = Range<usize>>,
        spelling: &impl Spelling,
        values: &Values,
    ) -> Result<(), Refusal<'a>> {
        let mut codes = std::mem::take(&mut self.codes);
        let first = codes.len();
        codes.resize(first + fields.len(), MISSING);
        for (index, (field, code)) in fields.zip(&mut codes[first..]).enumerate() {
            let known = Short::of(text, field.clone()).and_then(|short| self.seen.get(short).ok());
            *code = match known {
                Some(code) => code,
                None => {
                    let written = &text[field];
                    let refusal = |kind| Refusal { kind, index, written };
                    self.learn(written, spelling, values).map_err(refusal)?
                }
            };
        }
        self.codes = codes;
        Ok(())
    }

    #[inline(never)]
    fn learn(
        &mut self,
        written: &[u8],
        spelling: &impl Spelling,
        values: &Values,
    ) -> Result<i32, Kind> {
        let code = match (values.present(&spelling.text(written)?)?, self.role) {
            (id, Role::Id) => {
                self.has_missing |= id.is_none();
                self.bytes.extend_from_slice(id.unwrap_or_default().as_bytes());
                self.offsets.push(self.bytes.len() as i32);
                return Ok(id.map_or(MISSING, |_| self.distinct() as i32 - 1));
            }
            (None, _) => MISSING,
            (Some(key), Role::Key) => self.code_of(tidy_key(key)),
            (Some(label), role) => self.code_of(&tidy_label(label, role == Role::FoldedLabel)),
        };
        self.has_missing |= code == MISSING;
        self.seen.insert(written, code);
        Ok(code)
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

const SHORT: usize = 32;

/// Fewer than [`SHORT`] bytes, then zeros, and their number in the last byte.
#[derive(Debug, Clone, Copy)]
struct Short([u64; SHORT / 8]);

/// For each length, the bits that a text of that length fills.
static FILLED: [[u64; SHORT / 8]; SHORT] = {
    let (mut masks, mut length) = ([[0; SHORT / 8]; SHORT], 1);
    while length < SHORT {
        masks[length] = masks[length - 1];
        masks[length][(length - 1) / 8] |= 0xff << ((length - 1) % 8 * 8);
        length += 1;
    }
    masks
};

impl Short {
    #[inline(always)]
    fn of(text: &[u8], field: Range<usize>) -> Option<Self> {
        let length = field.end - field.start;
        let filled = FILLED.get(length)?;
        let spare;
        let bytes = match text.get(field.start..field.start + SHORT) {
            Some(bytes) => bytes,
            None => {
                spare = padded::<SHORT>(&text[field]);
                &spare
            }
        };
        let word = |at: usize| u64::from_le_bytes(bytes.as_chunks().0[at]) & filled[at];
        Some(Self([word(0), word(1), word(2), word(3) | (length as u64) << 56]))
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let [a, b, c, d] = self.0;
        let product = u128::from(a ^ c.rotate_left(29) ^ 0x9e37_79b9_7f4a_7c15)
            * u128::from(b ^ d.rotate_left(29) ^ 0xd1b5_4a32_d192_ed03);
        ((product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48)
            as usize
            % SLOTS
    }

    #[inline(always)]
    fn is(self, Self([a, b, c, d]): Self) -> bool {
        (self.0[0] ^ a) | (self.0[1] ^ b) | (self.0[2] ^ c) | (self.0[3] ^ d) == 0
    }
}

const SLOTS: usize = 8192;
const PROBES: usize = 4;

/// The codes of some spellings. Where it is crowded it takes no more, so no input makes it slow.
#[derive(Debug)]
struct Seen {
    /// One more than a place in `spellings`, or 0.
    slots: Box<[u16; SLOTS]>,
    spellings: Vec<(Short, i32)>,
}

impl Seen {
    /// The code, or else any free slot for it.
    #[inline(always)]
    fn get(&self, short: Short) -> Result<i32, Option<usize>> {
        let first = short.slot();
        for slot in first..first + PROBES {
            match self.spellings.get(usize::from(self.slots[slot % SLOTS]).wrapping_sub(1)) {
                Some(&(own, code)) if short.is(own) => return Ok(code),
                Some(_) => {}
                None => return Err(Some(slot % SLOTS)),
            }
        }
        Err(None)
    }

    fn insert(&mut self, written: &[u8], code: i32) {
        if self.spellings.len() < SLOTS / 4
            && let Some(short) = Short::of(written, 0..written.len())
            && let Err(Some(slot)) = self.get(short)
        {
            self.spellings.push((short, code));
            self.slots[slot] = self.spellings.len() as u16;
        }
    }
}
