//! Lines as an editor counts them: each ends with LF, CR LF or CR.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, u8x64};
use fourfold_core::runtime::cpu_level;

/// 64 bytes of text, about which each answer is a bit for each byte.
#[derive(Clone, Copy)]
pub(crate) struct Strip<S: Simd> {
    bytes: u8x64<S>,
    precedes_feed: bool,
}

impl<S: Simd> Strip<S> {
    /// Past the end of the text, it holds zeros.
    #[inline(always)]
    pub fn at(simd: S, text: &[u8], start: usize) -> Self {
        let rest = &text[start..];
        if let Some(ahead) = rest.first_chunk::<65>() {
            let bytes = u8x64::from_slice(simd, &ahead[..64]);
            return Self { bytes, precedes_feed: ahead[64] == b'\n' };
        }
        Self { bytes: u8x64::from_slice(simd, &padded(rest)), precedes_feed: false }
    }

    #[inline(always)]
    pub fn places_of(self, byte: u8) -> u64 {
        self.bytes.simd_eq(byte).to_bitmask()
    }

    /// The last byte of each line end.
    #[inline(always)]
    pub fn line_ends(self) -> u64 {
        let feeds = self.places_of(b'\n');
        feeds | self.places_of(b'\r') & !(feeds >> 1 | u64::from(self.precedes_feed) << 63)
    }
}

#[cold]
fn padded(text: &[u8]) -> [u8; 64] {
    let mut bytes = [0; 64];
    bytes[..text.len()].copy_from_slice(text);
    bytes
}

pub fn count(text: &[u8]) -> usize {
    #[inline(always)]
    fn run<S: Simd>(simd: S, text: &[u8]) -> usize {
        let mut lines = 0;
        for start in (0..text.len()).step_by(64) {
            lines += Strip::at(simd, text, start).line_ends().count_ones() as usize;
        }
        lines
    }
    dispatch!(cpu_level(), simd => run(simd, text))
}

/// The last byte of the first line end from `start` on.
#[inline]
pub(crate) fn end(text: &[u8], start: usize) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', &text[start..]).map(|length| last_byte(text, start + length))
}

/// Of the line end that starts at `at`.
#[inline]
pub(crate) fn last_byte(text: &[u8], at: usize) -> usize {
    at + usize::from(text[at..].starts_with(b"\r\n"))
}

/// The whole lines of text that goes on, where a CR at the very end may be half of a line end.
pub(crate) fn whole(text: &[u8]) -> &[u8] {
    let certain = text.strip_suffix(b"\r").unwrap_or(text);
    &text[..memchr::memrchr2(b'\n', b'\r', certain).map_or(0, |at| at + 1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_line_end_counts_once_at_any_offset() {
        for offset in 0..140 {
            let text = "x".repeat(offset) + "\r\n\n\ra\r\r\nb";
            assert_eq!(count(text.as_bytes()), 5);
        }
    }

    #[test]
    fn a_last_carriage_return_waits() {
        assert_eq!(whole(b"a\rb\r"), b"a\r");
        assert_eq!(whole(b"a\r\nb"), b"a\r\n");
        assert_eq!(whole(b"a"), b"");
    }
}
