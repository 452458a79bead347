//! Short text as a value of fixed size, which is hashed and compared with no branch on its length.
//!
//! Labels differ in length from row to row, so any such branch would be guessed wrong often. A key
//! is instead one read of the bytes that end where the text does, with the others masked out.

use std::hash::{Hash, Hasher};
use std::ops::Range;

/// The text fills the last bytes, and its length the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TextKey([u64; 4]);

impl TextKey {
    /// Text has a key if it is shorter than this.
    pub const SIZE: usize = 32;
    /// For longer text, and for what is no text.
    pub const NONE: Self = Self([Self::SIZE as u64, 0, 0, 0]);
    /// Equal to no row's key.
    pub const UNUSED: Self = Self([u64::MAX; 4]);

    #[inline(always)]
    pub fn is_some(&self) -> bool {
        self.0[0] != Self::NONE.0[0]
    }

    /// A hash whose high bits are good. It has no secret, so it only suits a cache.
    #[inline(always)]
    pub fn quick_hash(&self) -> u64 {
        let [a, b, c, d] = self.0;
        (a ^ c)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(32)
            .wrapping_add(b ^ d.swap_bytes())
            .wrapping_mul(0xd1b5_4a32_d192_ed03)
    }

    /// For the text in the last `len` bytes of `window`.
    #[inline(always)]
    pub fn ending(window: &[u8; Self::SIZE], len: usize) -> Self {
        let [kept, tag] = &SHAPES[len.min(Self::SIZE)];
        let masked = |at: usize| word(window, 8 * at) & kept[at] | tag[at];
        Self([masked(0), masked(1), masked(2), masked(3)])
    }

    /// Becomes the key of the text at `place`, if that lies within `bytes`. A returned key would
    /// pass through the stack in pieces, which stalls the CPU.
    #[inline(always)]
    pub fn read(&mut self, bytes: &[u8], place: Range<usize>) {
        #[cold]
        #[inline(never)]
        fn near_the_start(key: &mut TextKey, bytes: &[u8], place: Range<usize>) {
            *key = bytes.get(place).map_or(TextKey::NONE, TextKey::new);
        }
        if (Self::SIZE.max(place.start)..=bytes.len()).contains(&place.end) {
            *self = Self::ending(&chunk(bytes, place.end - Self::SIZE), place.end - place.start);
        } else {
            near_the_start(self, bytes, place);
        }
    }

    /// For text with nothing readable before it.
    #[inline]
    pub fn new(text: &[u8]) -> Self {
        let len = text.len();
        let half = |at: usize| u64::from(u32::from_le_bytes(chunk(text, at))) << (8 * at);
        let byte = |at: usize| u64::from(text[at]) << (8 * at);
        let last = match len {
            0 => 0,
            1..4 => byte(0) | byte(len / 2) | byte(len - 1),
            4..8 => half(0) | half(len - 4),
            8..Self::SIZE => {
                // A word that would start before the text is read from its start, and shifted.
                let back = |bytes: usize| {
                    let lacking = 8 * bytes.saturating_sub(len) as u32;
                    word(text, len.saturating_sub(bytes)).unbounded_shl(lacking)
                };
                return Self([back(32) | len as u64, back(24), back(16), back(8)]);
            }
            _ => return Self::NONE,
        };
        Self([len as u64, 0, 0, last.unbounded_shl(64 - 8 * len as u32)])
    }
}

/// For each length, the bits of a window that a key keeps, and those that it sets.
static SHAPES: [[[u64; 4]; 2]; TextKey::SIZE + 1] = {
    let (mut shapes, mut len) = ([[[0; 4], TextKey::NONE.0]; _], 0);
    while len < TextKey::SIZE {
        let mut byte = TextKey::SIZE - len;
        while byte < TextKey::SIZE {
            shapes[len][0][byte / 8] |= 0xff << (byte % 8 * 8);
            byte += 1;
        }
        shapes[len][1][0] = len as u64;
        len += 1;
    }
    shapes
};

#[inline(always)]
fn chunk<const LEN: usize>(bytes: &[u8], at: usize) -> [u8; LEN] {
    bytes[at..at + LEN].as_chunks().0[0]
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(chunk(bytes, at))
}

impl Hash for TextKey {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|&word| hasher.write_u64(word));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_the_same_wherever_the_text_lies() {
        let bytes: Vec<u8> = (130..=255).collect();
        let mut key = TextKey::UNUSED;
        for start in 0..70 {
            for len in 0..40 {
                key.read(&bytes, start..start + len);
                assert_eq!(key, TextKey::new(&bytes[start..start + len]));
                assert_eq!(key.is_some(), len < TextKey::SIZE);
            }
        }
        key.read(&bytes, 120..130);
        assert!(!key.is_some());
    }
}
