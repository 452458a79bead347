//! A map from text to codes.
//!
//! Most labels are short. Up to 16 bytes fit in two words, so a look-up hashes and compares
//! integers, with no loop and no branch on the exact length.

use hashbrown::HashMap;

use super::codebook::PURPOSE;
use crate::Result;
use crate::runtime::memory;

#[derive(Debug, Clone, Default)]
pub struct TextMap {
    short: HashMap<Short, u32>,
    long: HashMap<Box<[u8]>, u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Short {
    words: [u64; 2],
    len: u8,
}

impl Short {
    #[inline(always)]
    fn new(bytes: &[u8]) -> Option<Self> {
        let len = bytes.len();
        let words = match len {
            0 => [0, 0],
            1..4 => {
                [u64::from_le_bytes([bytes[0], bytes[len / 2], bytes[len - 1], 0, 0, 0, 0, 0]), 0]
            }
            4..=16 => {
                // Four reads of four bytes overlap as much as they must to cover the text.
                let four =
                    |at: usize| u64::from(bytemuck::pod_read_unaligned::<u32>(&bytes[at..at + 4]));
                let step = len / 8 * 4;
                [
                    four(0) << 32 | four(step.min(len - 4)),
                    four(len - 4) << 32 | four(len - 4 - step.min(len - 4)),
                ]
            }
            _ => return None,
        };
        Some(Self { words, len: len as u8 })
    }
}

impl std::hash::Hash for Short {
    #[inline(always)]
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.words[0]);
        hasher.write_u64(self.words[1]);
    }
}

impl TextMap {
    #[inline(always)]
    pub fn get(&self, text: &[u8]) -> Option<u32> {
        match Short::new(text) {
            Some(short) => self.short.get(&short).copied(),
            None => self.long.get(text).copied(),
        }
    }

    pub fn insert(&mut self, text: &[u8], code: u32) -> Result<()> {
        if let Some(short) = Short::new(text) {
            memory::reserve(&mut self.short, 1, PURPOSE)?;
            self.short.insert(short, code);
        } else {
            memory::reserve(&mut self.long, 1, PURPOSE)?;
            self.long.insert(text.into(), code);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_in_one_byte_or_in_length_stay_apart() {
        let mut texts = Vec::new();
        for len in 0..40 {
            texts.push(vec![b'a'; len]);
            texts.extend((0..len).map(|at| (0..len).map(|i| b'a' + u8::from(i == at)).collect()));
        }
        let mut map = TextMap::default();
        for (code, text) in (0..).zip(&texts) {
            assert_eq!(map.get(text), None);
            map.insert(text, code).unwrap();
        }
        assert!((0..).zip(&texts).all(|(code, text)| map.get(text) == Some(code)));
    }
}
