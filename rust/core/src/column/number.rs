//! The numeric types that a column can hold.

use bytemuck::{Pod, Zeroable};

use super::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dtype {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
}

impl Dtype {
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The gap between one and the next float. Integers are read as float64.
    pub fn epsilon(self) -> f64 {
        match self {
            Self::F16 => half::f16::EPSILON.into(),
            Self::BF16 => half::bf16::EPSILON.into(),
            Self::F32 => f32::EPSILON.into(),
            _ => f64::EPSILON,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }
}

/// A boolean as numpy stores it: any byte but zero is true.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Flag(pub u8);

/// Contiguous numbers in the machine's byte order. The 16-bit floats arrive widened to `F32`.
#[derive(Debug, Clone, Copy)]
pub enum Slice<'a> {
    Bool(&'a [Flag]),
    I8(&'a [i8]),
    I16(&'a [i16]),
    I32(&'a [i32]),
    I64(&'a [i64]),
    U8(&'a [u8]),
    U16(&'a [u16]),
    U32(&'a [u32]),
    U64(&'a [u64]),
    F32(&'a [f32]),
    F64(&'a [f64]),
}

/// Evaluates `$body` with `$values` as a slice of whichever [`Number`] the [`Slice`] holds.
macro_rules! each_slice {
    ($slice:expr, $values:ident => $body:expr) => {
        each_slice!(@ $slice, $values, $body, Bool I8 I16 I32 I64 U8 U16 U32 U64 F32 F64)
    };
    (@ $slice:expr, $values:ident, $body:expr, $($variant:ident)*) => {
        match $slice {
            $($crate::column::Slice::$variant($values) => $body,)*
        }
    };
}

/// Evaluates `$body` with a slice's items as unsigned integers of their size.
macro_rules! with_bits {
    ($slice:expr, $bits:ident => $body:expr) => {
        with_bits!(@ $slice, $bits, $body, 1 u8, 2 u16, 4 u32, 8 u64)
    };
    (@ $slice:expr, $bits:ident, $body:expr, $($size:literal $word:ty),*) => {
        match $slice.bytes() {
            $((bytes, $size) => {
                let $bits: &[$word] = bytemuck::cast_slice(bytes);
                $body
            })*
            _ => Default::default(),
        }
    };
}

/// Stored bits of any size, as one type.
#[inline(always)]
pub fn word(bits: impl Into<u64>) -> u64 {
    bits.into()
}

impl<'a> Slice<'a> {
    /// The stored bytes, and how many of them make an item.
    #[inline(always)]
    pub fn bytes(self) -> (&'a [u8], usize) {
        fn of<N: Pod>(numbers: &[N]) -> (&[u8], usize) {
            (bytemuck::cast_slice(numbers), size_of::<N>())
        }
        each_slice!(self, numbers => of(numbers))
    }

    pub fn value(self, index: usize) -> Value<'static> {
        each_slice!(self, values => values[index].value())
    }
}

/// The conversions are free of branches, so that loops over them become vector code.
pub trait Number: Pod + Send + Sync {
    fn value(self) -> Value<'static>;

    fn to_f64(self) -> f64;

    /// The number itself if it is whole and below 2^51 in size, and otherwise something as large.
    fn to_small_whole(self) -> i64;
}

impl Number for Flag {
    #[inline(always)]
    fn value(self) -> Value<'static> {
        Value::Bool(self.0 != 0)
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        f64::from(self.0.min(1))
    }

    #[inline(always)]
    fn to_small_whole(self) -> i64 {
        i64::from(self.0.min(1))
    }
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Number for $integer {
            #[inline(always)]
            fn value(self) -> Value<'static> {
                i64::try_from(self).map_or(Value::Large(self as u64), Value::Int)
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn to_small_whole(self) -> i64 {
                i64::try_from(self).unwrap_or(i64::MAX)
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 u8 u16 u32 u64);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Number for $float {
            #[inline(always)]
            fn value(self) -> Value<'static> {
                Value::of_float(self.into())
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn to_small_whole(self) -> i64 {
                // Adding 1.5 × 2^52 leaves the nearest integer in the low bits of the sum.
                const SHIFT: f64 = (3u64 << 51) as f64;
                let shifted = self.to_f64() + SHIFT;
                let whole = (shifted.to_bits() as i64).wrapping_sub(SHIFT.to_bits() as i64);
                if shifted - SHIFT == self.to_f64() { whole } else { i64::MAX }
            }
        }
    )*};
}
floats!(f32 f64);
