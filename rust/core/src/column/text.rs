//! The ways in which numpy and Arrow store text.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::pod_read_unaligned;
use fearless_simd::{Simd, SimdBase, SimdMask, SimdNarrow, u32x8};

use super::{Dtype, Numbers, Strided, TextKey, Value};
use crate::runtime::{CACHE_LINE, prefetch_beyond};

#[derive(Debug, Clone)]
pub enum Text<'a> {
    /// numpy's `S`: bytes, padded with zeros to one width.
    PaddedBytes(Strided<'a>),
    /// numpy's `U`: 32-bit code points, padded with zeros to one width.
    PaddedChars { items: Strided<'a>, swapped: bool },
    /// Arrow's `string`: row n lies between offsets n and n + 1.
    Offsets { offsets: &'a [i32], bytes: &'a [u8] },
    /// Arrow's `large_string`.
    LargeOffsets { offsets: &'a [i64], bytes: &'a [u8] },
    /// Arrow's `string_view`: 16 bytes a row, which hold short text and point to long text.
    /// The first of the buffers is the views themselves.
    Views { views: &'a [[u8; 16]], buffers: Vec<&'a [u8]> },
}

/// Which of the buffers has a view's text, and where.
#[inline(always)]
fn locate(view: &[u8; 16], row: usize) -> (usize, Range<usize>) {
    const LONGEST_INLINE: u32 = 12;
    let [len, _, buffer, start] = bytemuck::cast::<_, [u32; 4]>(*view);
    let buffer =
        select_unpredictable(len <= LONGEST_INLINE, 0, (buffer as usize).saturating_add(1));
    let start = select_unpredictable(len <= LONGEST_INLINE, 16 * row + 4, start as usize);
    (buffer, start..start.saturating_add(len as usize))
}

impl<'a> Text<'a> {
    pub const CORRUPT: Value<'static> = Value::Unsupported("text outside its Arrow buffer");

    pub fn of_views(views: &'a [[u8; 16]], buffers: impl Iterator<Item = &'a [u8]>) -> Self {
        Self::Views { views, buffers: [views.as_flattened()].into_iter().chain(buffers).collect() }
    }

    /// Bytes that are equal in two rows just when their text is. `None` if the array is corrupt.
    #[inline(always)]
    pub fn stored(&self, row: usize) -> Option<&'a [u8]> {
        match self {
            Self::PaddedBytes(items) | Self::PaddedChars { items, .. } => Some(items.item(row)),
            Self::Offsets { offsets, bytes } => {
                bytes.get(offsets[row] as usize..offsets[row + 1] as usize)
            }
            Self::LargeOffsets { offsets, bytes } => {
                bytes.get(offsets[row] as usize..offsets[row + 1] as usize)
            }
            Self::Views { views, buffers } => {
                let (buffer, place) = locate(&views[row], row);
                buffers.get(buffer)?.get(place)
            }
        }
    }

    /// Fills `out` from the rows at `first`. Rows with equal keys have equal text, and any may get
    /// [`TextKey::NONE`]. Only for text that is not padded are these the keys of its UTF-8.
    pub fn keys(&self, first: usize, out: &mut [TextKey]) {
        #[inline(always)]
        fn between<O: Copy>(
            offsets: &[O],
            bytes: &[u8],
            place: impl Fn(O) -> usize,
            out: &mut [TextKey],
        ) {
            for (out, &[start, end]) in out.iter_mut().zip(offsets.array_windows()) {
                out.read(bytes, place(start)..place(end));
            }
        }
        match self {
            Self::PaddedChars { items, swapped: false }
                if (TextKey::SIZE..4 * TextKey::SIZE).contains(&items.item_size()) =>
            {
                vectorized!(simd => narrowed_keys(simd, items, first, out))
            }
            Self::PaddedBytes(items) | Self::PaddedChars { items, .. } => {
                let (size, rows) = (items.item_size(), (first..).zip(out));
                match items.packed_bytes() {
                    Some(all) => {
                        rows.for_each(|(row, out)| out.read(all, row * size..(row + 1) * size))
                    }
                    None => rows.for_each(|(row, out)| *out = TextKey::new(items.item(row))),
                }
            }
            Self::Offsets { offsets, bytes } => {
                between(&offsets[first..], bytes, |at| at as usize, out)
            }
            Self::LargeOffsets { offsets, bytes } => {
                between(&offsets[first..], bytes, |at| at as usize, out)
            }
            Self::Views { views, buffers } => {
                let (views, buffers) = (&views[first..first + out.len()], &buffers[..]);
                for at in 0..views.len() {
                    let (buffer, place) = locate(&views[at], first + at);
                    match buffers.get(buffer) {
                        Some(bytes) => out[at].read(bytes, place),
                        None => out[at] = TextKey::NONE,
                    }
                }
            }
        }
    }

    /// Padded text as integers, if it is that short.
    pub fn as_words(&self) -> Option<Numbers<'a>> {
        let (Self::PaddedBytes(items) | Self::PaddedChars { items, .. }) = *self else {
            return None;
        };
        let words = [Dtype::U8, Dtype::U16, Dtype::U32, Dtype::U64];
        let dtype = words.into_iter().find(|dtype| dtype.size() == items.item_size())?;
        Some(Numbers { items, dtype, swapped: false })
    }

    /// Whether the stored bytes differ from the text's UTF-8.
    pub fn is_padded(&self) -> bool {
        matches!(self, Self::PaddedBytes(_) | Self::PaddedChars { .. })
    }

    pub fn value<'s>(&'s self, row: usize, decoded: &'s mut String) -> Value<'s> {
        let Some(stored) = self.stored(row) else {
            return Self::CORRUPT;
        };
        match *self {
            Self::PaddedBytes(_) => {
                let len = stored.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                Value::Text(&stored[..len])
            }
            Self::PaddedChars { swapped, .. } => {
                decoded.clear();
                for &bytes in stored.as_chunks().0 {
                    let point = u32::from_ne_bytes(bytes);
                    match char::from_u32(if swapped { point.swap_bytes() } else { point }) {
                        Some(character) => decoded.push(character),
                        None => return Value::Unsupported("text that is not valid Unicode"),
                    }
                }
                Value::Text(decoded.trim_end_matches('\0').as_bytes())
            }
            _ => Value::Text(stored),
        }
    }
}

/// Keys with a byte for each code point, for rows whose code points are all below 255.
#[inline(always)]
fn narrowed_keys<S: Simd>(simd: S, items: &Strided<'_>, first: usize, out: &mut [TextKey]) {
    const WINDOW: usize = 4 * TextKey::SIZE;
    let (size, all) = (items.item_size(), items.packed_bytes().unwrap_or_default());
    let mut copy = [0; WINDOW];
    for (row, out) in (first..).zip(out) {
        let window = match all.get(..(row + 1) * size).and_then(<[u8]>::last_chunk::<WINDOW>) {
            Some(window) => window,
            None => {
                copy[WINDOW - size..].copy_from_slice(items.item(row));
                &copy
            }
        };
        prefetch_beyond(window.as_ptr());
        prefetch_beyond(&raw const window[CACHE_LINE]);
        let points = |at: usize| u32x8::load_array(simd, pod_read_unaligned(&window[at..at + 32]));
        let low = points(0).saturating_narrow(points(32));
        let bytes = low.saturating_narrow(points(64).saturating_narrow(points(96)));
        let too_high = bytes.simd_eq(u8::MAX).to_bitmask() >> (TextKey::SIZE - size / 4);
        *out = TextKey::ending(&bytes, size / 4);
        if too_high != 0 {
            std::hint::cold_path();
            *out = TextKey::NONE;
        }
    }
}
