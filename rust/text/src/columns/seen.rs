//! Remembers the codes of short values, by their bytes as written.
//!
//! A value is loaded as one vector, with the byte that ends it and zeros after that. So a look-up
//! has no loop and no branch on the length.

use fearless_simd::{Simd, SimdBase, SimdMask, u8x32};

use super::Span;

const WIDTH: usize = 32;
const SLOTS: usize = 1 << 13;
const PROBES: usize = 4;

/// Any [`WIDTH`] bytes of this are ones, and then zeros.
static MASKS: [[u8; WIDTH]; 2] = [[0xff; WIDTH], [0; WIDTH]];

/// Where it is crowded it takes no more, so no input makes it slow.
#[derive(Debug)]
pub(super) struct Seen {
    /// One more than a place in `entries`, or 0.
    slots: Box<[u16; SLOTS]>,
    entries: Vec<([u8; WIDTH], i32)>,
}

#[derive(Clone, Copy)]
pub(super) struct Short<'a> {
    bytes: &'a [u8; WIDTH],
    mask: &'static [u8; WIDTH],
}

impl<'a> Short<'a> {
    #[inline(always)]
    pub fn at(text: &'a [u8], span: Span) -> Option<Self> {
        let spare = (WIDTH - 1).checked_sub(span.end.wrapping_sub(span.start) as usize)?;
        let bytes = text.get(span.start as usize..span.start as usize + WIDTH)?.first_chunk()?;
        Some(Self { bytes, mask: MASKS.as_flattened()[spare..].first_chunk()? })
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let word = |at: usize| {
            u64::from_le_bytes(self.bytes.as_chunks().0[at])
                & u64::from_le_bytes(self.mask.as_chunks().0[at])
        };
        let rest = word(1).rotate_left(23) ^ word(2).rotate_left(43) ^ word(3).rotate_left(11);
        let folded = word(0) ^ rest;
        ((folded ^ folded >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2()))
            as usize
    }

    fn masked(self) -> [u8; WIDTH] {
        std::array::from_fn(|at| self.bytes[at] & self.mask[at])
    }
}

impl Seen {
    pub fn new() -> Self {
        Self { slots: Box::new([0; SLOTS]), entries: Vec::new() }
    }

    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, short: Short<'_>) -> Option<i32> {
        let vector = |bytes: &[u8; WIDTH]| u8x32::from_slice(simd, bytes);
        let (wanted, first) = (vector(short.bytes) & vector(short.mask), short.slot());
        for slot in first..first + PROBES {
            let (own, code) =
                self.entries.get(usize::from(self.slots[slot % SLOTS]).wrapping_sub(1))?;
            if wanted.simd_eq(vector(own)).all_true() {
                return Some(*code);
            }
        }
        None
    }

    pub fn insert(&mut self, short: Short<'_>, code: i32) {
        let mut slots = (short.slot()..).take(PROBES).map(|slot| slot % SLOTS);
        if self.entries.len() < SLOTS / 4
            && let Some(free) = slots.find(|&slot| self.slots[slot] == 0)
        {
            self.entries.push((short.masked(), code));
            self.slots[free] = self.entries.len() as u16;
        }
    }
}
