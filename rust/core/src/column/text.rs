//! The ways in which numpy and Arrow store text.

use super::{Dtype, Numbers, Strided, Value};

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
    Views { views: &'a [[u8; 16]], buffers: Vec<&'a [u8]> },
}

const LONGEST_INLINE_VIEW: usize = 12;

impl<'a> Text<'a> {
    pub const CORRUPT: Value<'static> = Value::Unsupported("text outside its Arrow buffer");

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
                let view = &views[row];
                let [len, _, buffer, start] = bytemuck::cast::<_, [u32; 4]>(*view);
                if len as usize <= LONGEST_INLINE_VIEW {
                    return Some(&view[4..][..len as usize]);
                }
                buffers.get(buffer as usize)?.get(start as usize..)?.get(..len as usize)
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
