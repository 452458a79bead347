//! Recognises a few labels by their stored bits, in vectors, where hashing would go row by row.
//!
//! It serves whatever fits in a word and no window holds: integers that lie far apart, floats, and
//! short padded text. The labels are learned from blocks that were looked up the slow way.

use bytemuck::Pod;

use crate::column::{Slice, word};

/// Comparing with more than this many labels takes as long as hashing.
const MOST: usize = 24;
const UNKNOWN: u32 = u32::MAX;

#[derive(Default)]
pub struct KnownBits {
    /// Stored bits, and their code. One too many means that it has given up.
    known: Vec<(u64, u32)>,
}

impl KnownBits {
    /// Writes the codes of some items, and returns whether it knew them all.
    pub fn translate(&self, items: Slice<'_>, out: &mut [u32]) -> bool {
        let known = &self.known[..];
        (1..=MOST).contains(&known.len())
            && with_bits!(items, bits => vectorized!(_ => translate(known, bits, out)))
    }

    pub fn learn(&mut self, items: Slice<'_>, codes: &[u32]) {
        with_bits!(items, bits => for (&bits, &code) in bits.iter().zip(codes) {
            let entry = (word(bits), code);
            if self.known.len() > MOST {
                break;
            } else if !self.known.iter().fold(false, |any, known| any | (known.0 == entry.0)) {
                self.known.push(entry);
            }
        })
    }
}

/// Each stretch of items stays in registers while it meets all the labels.
#[inline(always)]
fn translate<B: Pod + Into<u64>>(known: &[(u64, u32)], items: &[B], out: &mut [u32]) -> bool {
    const STRETCH: usize = 32;
    let mut highest = 0;
    let (stretches, rest) = items.as_chunks::<STRETCH>();
    let mut padded = [items[0]; STRETCH];
    padded[..rest.len()].copy_from_slice(rest);
    for (items, out) in stretches.iter().chain([&padded]).zip(out.chunks_mut(STRETCH)) {
        let mut codes = [u64::from(UNKNOWN); STRETCH];
        for &(bits, code) in known {
            for lane in 0..STRETCH {
                codes[lane] = if items[lane].into() == bits { code.into() } else { codes[lane] };
            }
        }
        for (out, &code) in out.iter_mut().zip(&codes) {
            (*out, highest) = (code as u32, highest.max(code as u32));
        }
    }
    highest != UNKNOWN
}
