//! Items at a fixed distance from each other, which is how numpy lays out everything.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::{Dtype, Slice};

#[derive(Debug, Clone, Copy)]
pub struct Axis {
    pub len: usize,
    /// In bytes. It may be zero, negative or no multiple of the item size.
    pub stride: isize,
}

impl Axis {
    pub const SINGLE: Self = Self { len: 1, stride: 0 };
}

/// A table of fixed-size items in borrowed memory. A plain column has one item a row.
#[derive(Debug, Clone, Copy)]
pub struct Strided<'a> {
    start: *const u8,
    size: usize,
    rows: Axis,
    columns: Axis,
    memory: PhantomData<&'a [u8]>,
}

// SAFETY: this is a shared borrow of plain bytes, which it never writes.
unsafe impl Send for Strided<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Strided<'_> {}

impl<'a> Strided<'a> {
    /// # Safety
    ///
    /// For every row and column, the `size` bytes that the strides lead to from `start` must stay
    /// readable for `'a`.
    pub unsafe fn new(start: *const u8, size: usize, rows: Axis, columns: Axis) -> Self {
        Self { start, size, rows, columns, memory: PhantomData }
    }

    /// The items of `size` bytes that fill `bytes`.
    pub fn packed(bytes: &'a [u8], size: usize) -> Self {
        let rows = Axis { len: bytes.len() / size, stride: size as isize };
        // SAFETY: the last item ends at or before the end of `bytes`.
        unsafe { Self::new(bytes.as_ptr(), size, rows, Axis::SINGLE) }
    }

    /// Rows of `width` items of `size` bytes each, which fill `bytes`.
    pub fn table(bytes: &'a [u8], size: usize, width: usize) -> Self {
        let rows = Axis { len: bytes.len() / (size * width), stride: (size * width) as isize };
        // SAFETY: the last item of the last row ends at or before the end of `bytes`.
        unsafe { Self::new(bytes.as_ptr(), size, rows, Axis { len: width, stride: size as isize }) }
    }

    /// The first item of each row, `width` times over.
    pub fn repeated(self, width: usize) -> Self {
        Self { columns: Axis { len: width, stride: 0 }, ..self.column(0) }
    }

    pub fn rows(&self) -> usize {
        self.rows.len
    }

    pub fn columns(&self) -> usize {
        self.columns.len
    }

    pub fn item_size(&self) -> usize {
        self.size
    }

    pub fn row_stride(&self) -> isize {
        self.rows.stride
    }

    pub fn column(self, index: usize) -> Self {
        assert!(index < self.columns.len);
        Self { start: self.address(0, index), columns: Axis::SINGLE, ..self }
    }

    #[inline(always)]
    pub fn address(&self, row: usize, column: usize) -> *const u8 {
        let down = self.rows.stride.wrapping_mul(row as isize);
        self.start.wrapping_offset(down).wrapping_offset(self.columns.stride * column as isize)
    }

    /// The bytes of the first item in a row.
    #[inline(always)]
    pub fn item(&self, row: usize) -> &'a [u8] {
        assert!(row < self.rows.len && self.columns.len > 0);
        // SAFETY: the row was just checked, and `new` promises that its item is readable.
        unsafe { std::slice::from_raw_parts(self.address(row, 0), self.size) }
    }

    /// Whether the items follow each other in row order with no gaps.
    #[inline(always)]
    pub fn is_packed(&self) -> bool {
        (self.columns.len == 1 || self.columns.stride == self.size as isize)
            && self.rows.stride == (self.columns.len * self.size) as isize
    }

    /// All the items, if they are packed.
    #[inline(always)]
    pub fn packed_bytes(&self) -> Option<&'a [u8]> {
        let len = self.rows.len * self.columns.len * self.size;
        // SAFETY: being packed, the items cover exactly `len` bytes.
        (len > 0 && self.is_packed())
            .then(|| unsafe { std::slice::from_raw_parts(self.start, len) })
    }

    /// Whether a column's items lie closer together than a row's.
    pub fn runs_down_columns(&self) -> bool {
        self.rows.stride.unsigned_abs() < self.columns.stride.unsigned_abs()
    }

    /// The bytes of some rows where they lie, if they are packed and aligned.
    #[inline(always)]
    fn in_place(&self, rows: Range<usize>) -> Option<&'a [u8]> {
        assert!(rows.start <= rows.end && rows.end <= self.rows.len);
        let len = rows.len() * self.columns.len * self.size;
        let usable = len > 0 && self.is_packed() && self.start.addr() & (self.size - 1) == 0;
        // SAFETY: the rows were just checked, and being packed they cover exactly `len` bytes.
        usable.then(|| unsafe { std::slice::from_raw_parts(self.address(rows.start, 0), len) })
    }

    /// Copies some rows into `out`, in row order.
    fn gather<T: Pod>(&self, rows: Range<usize>, out: &mut [T]) {
        assert!(rows.end <= self.rows.len && size_of::<T>() == self.size);
        let width = self.columns.len;
        assert_eq!(out.len(), rows.len() * width);
        // SAFETY: both loops stay within the rows checked above and the table's columns, each item
        // is as large as a `T`, and any bits are a valid `T`.
        let read = |row, column| unsafe { self.address(row, column).cast::<T>().read_unaligned() };
        // The inner loop runs along the axis whose items lie closer together.
        if width == 1 {
            out.iter_mut().zip(rows).for_each(|(item, row)| *item = read(row, 0));
        } else if self.runs_down_columns() {
            for column in 0..width {
                let lines = out.chunks_exact_mut(width).zip(rows.clone());
                lines.for_each(|(line, row)| line[column] = read(row, column));
            }
        } else {
            for (line, row) in out.chunks_exact_mut(width.max(1)).zip(rows) {
                line.iter_mut().enumerate().for_each(|(column, item)| *item = read(row, column));
            }
        }
    }
}

/// Room for a block of numbers that cannot be used where they lie.
#[derive(Default)]
pub struct Scratch {
    gathered: Vec<u64>,
    widened: Vec<f32>,
}

impl Scratch {
    pub fn take<T: Pod>(&mut self, len: usize) -> &mut [T] {
        take(&mut self.gathered, len)
    }
}

fn take<T: Pod>(words: &mut Vec<u64>, len: usize) -> &mut [T] {
    words.resize(words.len().max((len * size_of::<T>()).div_ceil(8)), 0);
    &mut cast_slice_mut(words)[..len]
}

#[derive(Debug, Clone, Copy)]
pub struct Numbers<'a> {
    pub items: Strided<'a>,
    pub dtype: Dtype,
    /// Whether the bytes are in the opposite order to the machine's.
    pub swapped: bool,
}

impl<'a> Numbers<'a> {
    pub fn packed<T: Pod>(values: &'a [T], dtype: Dtype) -> Self {
        Self { items: Strided::packed(cast_slice(values), dtype.size()), dtype, swapped: false }
    }

    /// The numbers of some rows, in row order: in place if possible, and otherwise in `scratch`.
    #[inline]
    pub fn read<'s>(&'s self, rows: Range<usize>, scratch: &'s mut Scratch) -> Slice<'s> {
        let Scratch { gathered, widened } = scratch;
        let bytes = match self.items.in_place(rows.clone()) {
            Some(bytes) if !self.swapped => bytes,
            _ => self.gather(rows, gathered),
        };
        match self.dtype {
            Dtype::Bool => Slice::Bool(cast_slice(bytes)),
            Dtype::I8 => Slice::I8(cast_slice(bytes)),
            Dtype::I16 => Slice::I16(cast_slice(bytes)),
            Dtype::I32 => Slice::I32(cast_slice(bytes)),
            Dtype::I64 => Slice::I64(cast_slice(bytes)),
            Dtype::U8 => Slice::U8(bytes),
            Dtype::U16 => Slice::U16(cast_slice(bytes)),
            Dtype::U32 => Slice::U32(cast_slice(bytes)),
            Dtype::U64 => Slice::U64(cast_slice(bytes)),
            Dtype::F32 => Slice::F32(cast_slice(bytes)),
            Dtype::F64 => Slice::F64(cast_slice(bytes)),
            Dtype::F16 => widen::<f16>(bytes, widened),
            Dtype::BF16 => widen::<bf16>(bytes, widened),
        }
    }

    fn gather<'s>(&self, rows: Range<usize>, words: &'s mut Vec<u64>) -> &'s [u8] {
        macro_rules! gather_as {
            ($bits:ty) => {{
                let out = take::<$bits>(words, rows.len() * self.items.columns());
                self.items.gather(rows, out);
                if self.swapped {
                    out.iter_mut().for_each(|bits| *bits = bits.swap_bytes());
                }
                cast_slice(out)
            }};
        }
        match self.dtype.size() {
            1 => gather_as!(u8),
            2 => gather_as!(u16),
            4 => gather_as!(u32),
            _ => gather_as!(u64),
        }
    }
}

fn widen<'s, H: Pod>(bytes: &[u8], widened: &'s mut Vec<f32>) -> Slice<'s>
where
    [H]: HalfFloatSliceExt,
{
    let halves: &[H] = cast_slice(bytes);
    widened.resize(halves.len(), 0.0);
    halves.convert_to_f32_slice(widened);
    Slice::F32(widened)
}
