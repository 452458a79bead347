//! A map from text to codes. Most labels are short, and are found by their [`TextKey`].
//!
//! The first few hundred are also kept in a cache with one place for each hash, in which a look-up
//! takes half as many steps.

use hashbrown::HashMap;

use super::codebook::PURPOSE;
use crate::Result;
use crate::column::TextKey;
use crate::runtime::memory;

#[derive(Debug, Clone, Default)]
pub struct TextMap {
    short: HashMap<TextKey, u32>,
    long: HashMap<Box<[u8]>, u32>,
    /// By the high bits of a key's quick hash, where it is among the `cached`, which start with one
    /// that no row has.
    slots: Vec<u8>,
    cached: Vec<(TextKey, u32)>,
}

const SLOT_BITS: u32 = 13;

#[inline(always)]
fn slot(key: &TextKey) -> usize {
    (key.quick_hash() >> (u64::BITS - SLOT_BITS)) as usize
}

impl TextMap {
    /// Whether most of its texts have a key.
    pub fn is_mostly_short(&self) -> bool {
        self.short.len() > self.long.len()
    }

    #[inline(always)]
    pub fn get(&self, text: &[u8]) -> Option<u32> {
        if text.len() < TextKey::SIZE {
            self.short.get(&TextKey::new(text)).copied()
        } else {
            self.long.get(text).copied()
        }
    }

    /// Writes the codes of the keys up to the first unknown one, and returns how many those are.
    #[inline(never)]
    pub fn translate(&self, keys: &[TextKey], out: &mut [u32]) -> usize {
        let Some(slots) = self.slots.first_chunk::<{ 1 << SLOT_BITS }>() else { return 0 };
        let (cached, out) = (&self.cached[..], &mut out[..keys.len()]);
        // With many labels most miss the cache, and it is guessed wrong which.
        if self.short.len() > 2 * cached.len() {
            let pairs = keys.iter().zip(out);
            return pairs
                .map_while(|(key, out)| self.short.get(key).map(|&code| *out = code))
                .count();
        }
        for (at, key) in keys.iter().enumerate() {
            out[at] = match &cached[usize::from(slots[slot(key)])] {
                (known, code) if known == key => *code,
                _ => match self.get_short(key) {
                    Some(code) => code,
                    None => return at,
                },
            };
        }
        keys.len()
    }

    #[inline(never)]
    fn get_short(&self, key: &TextKey) -> Option<u32> {
        self.short.get(key).copied()
    }

    pub fn insert(&mut self, text: &[u8], code: u32) -> Result<()> {
        self.insert_as(TextKey::new(text), text, code)
    }

    /// Under `key`, if there is one.
    pub fn insert_as(&mut self, key: TextKey, text: &[u8], code: u32) -> Result<()> {
        if key.is_some() {
            memory::reserve(&mut self.short, 1, PURPOSE)?;
            self.short.insert(key, code);
            if self.slots.is_empty() {
                (self.slots, self.cached) = (vec![0; 1 << SLOT_BITS], vec![(TextKey::UNUSED, 0)]);
            }
            if let (slot @ 0, Ok(place)) =
                (&mut self.slots[slot(&key)], self.cached.len().try_into())
            {
                *slot = place;
                self.cached.push((key, code));
            }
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
