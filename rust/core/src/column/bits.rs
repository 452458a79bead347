//! Booleans packed eight to a byte, as Arrow holds them and marks its nulls.

use std::ops::Range;

use super::{Flag, Scratch};

#[derive(Debug, Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    /// The bit that holds the first row.
    pub offset: usize,
}

impl Bits<'_> {
    /// One byte a row.
    pub fn read<'s>(&self, rows: Range<usize>, scratch: &'s mut Scratch) -> &'s [Flag] {
        let (first, end) = (rows.start + self.offset, rows.end + self.offset);
        let bytes = &self.bytes[first / 8..end.div_ceil(8)];
        let words = scratch.take::<u64>(bytes.len());
        for (word, &byte) in words.iter_mut().zip(bytes) {
            // Copy the byte eight times, keep bit n of copy n, and carry each into its top bit.
            let picked = (u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
            *word = ((picked + 0x7f7f_7f7f_7f7f_7f7f) >> 7 & 0x0101_0101_0101_0101).to_le();
        }
        &bytemuck::cast_slice(words)[first % 8..][..rows.len()]
    }

    #[inline]
    pub fn get(&self, row: usize) -> bool {
        let bit = row + self.offset;
        self.bytes[bit / 8] >> (bit % 8) & 1 == 1
    }

    /// True only if all these bits are set. A clear bit right beside them can also make it false.
    pub fn are_surely_set(&self, rows: Range<usize>) -> bool {
        let bytes = (rows.start + self.offset) / 8..(rows.end + self.offset).div_ceil(8);
        self.bytes[bytes].iter().fold(u8::MAX, |all, byte| all & byte) == u8::MAX
    }
}
