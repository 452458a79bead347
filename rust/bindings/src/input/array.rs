//! numpy arrays, read where they lie through their strides.

use fourfold_core::Error;
use fourfold_core::column::{Axis, Dtype, Numbers, Strided, Text, Values};
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Numbers(Dtype),
    Bytes,
    Chars,
    Objects,
    /// numpy's `StringDType`, whose items only numpy can read.
    Strings,
}

pub struct Array<'py> {
    pub array: Bound<'py, PyUntypedArray>,
    pub content: Content,
    item_size: usize,
    swapped: bool,
}

impl<'py> Array<'py> {
    /// `None` for a dtype that the core has no reader for.
    #[inline]
    pub fn new(array: &Bound<'py, PyUntypedArray>) -> Option<Self> {
        let dtype = array.dtype();
        let item_size = dtype.itemsize();
        let content = match (dtype.kind(), item_size) {
            (b'b', 1) => Content::Numbers(Dtype::Bool),
            (b'i', 1) => Content::Numbers(Dtype::I8),
            (b'i', 2) => Content::Numbers(Dtype::I16),
            (b'i', 4) => Content::Numbers(Dtype::I32),
            (b'i', 8) => Content::Numbers(Dtype::I64),
            (b'u', 1) => Content::Numbers(Dtype::U8),
            (b'u', 2) => Content::Numbers(Dtype::U16),
            (b'u', 4) => Content::Numbers(Dtype::U32),
            (b'u', 8) => Content::Numbers(Dtype::U64),
            (b'f', 2) => Content::Numbers(Dtype::F16),
            (b'f', 4) => Content::Numbers(Dtype::F32),
            (b'f', 8) => Content::Numbers(Dtype::F64),
            (b'S', _) => Content::Bytes,
            (b'U', _) => Content::Chars,
            (b'O', _) => Content::Objects,
            (b'T', _) => Content::Strings,
            _ => return None,
        };
        Some(Self {
            array: array.clone(),
            content,
            item_size,
            swapped: dtype.is_native_byteorder() == Some(false),
        })
    }

    pub fn of(object: &Bound<'py, PyAny>) -> Outcome<Self> {
        let array = object.cast().ok().and_then(Self::new);
        Ok(array.ok_or_else(|| {
            Error::Type("A part of this input is not a plain numpy array.".into())
        })?)
    }

    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// An axis that the array lacks has length one.
    #[inline]
    pub fn axis(&self, index: usize) -> Axis {
        let lens_and_strides = self.shape().get(index).zip(self.array.strides().get(index));
        lens_and_strides.map_or(Axis::SINGLE, |(&len, &stride)| Axis { len, stride })
    }

    /// The items along the last two axes.
    #[inline]
    pub fn items(&self) -> Strided<'_> {
        self.items_at(0)
    }

    /// As [`Self::items`], at one index of the first of three axes.
    #[inline]
    fn items_at(&self, index: usize) -> Strided<'_> {
        let (outer, rows, columns) = match self.shape().len() {
            ..=2 => (Axis::SINGLE, self.axis(0), self.axis(1)),
            _ => (self.axis(0), self.axis(1), self.axis(2)),
        };
        assert!(self.shape().len() <= 3 && index < outer.len);
        // SAFETY: the pointer is to a live array object. numpy guarantees that its shape and
        // strides lead only to items in its buffer, and the reference held here keeps that buffer.
        unsafe {
            let start = (*_PyArray_GET_ITEM_DATA(self.array.as_array_ptr())).data.cast::<u8>();
            Strided::new(
                start.wrapping_offset(index as isize * outer.stride),
                self.item_size,
                rows,
                columns,
            )
        }
    }

    /// The tables of numbers in an array with three axes.
    pub fn tables(&self) -> Option<impl Iterator<Item = Numbers<'_>>> {
        let Content::Numbers(dtype) = self.content else { return None };
        Some((0..self.axis(0).len).map(move |index| Numbers {
            items: self.items_at(index),
            dtype,
            swapped: self.swapped,
        }))
    }

    #[inline]
    pub fn numbers(&self) -> Option<Numbers<'_>> {
        let Content::Numbers(dtype) = self.content else { return None };
        Some(Numbers { items: self.items(), dtype, swapped: self.swapped })
    }

    /// `None` if the items are Python's to read.
    #[inline]
    pub fn values(&self) -> Option<Values<'_>> {
        match self.content {
            Content::Bytes => Some(Values::Text(Text::PaddedBytes(self.items()))),
            Content::Chars => {
                Some(Values::Text(Text::PaddedChars { items: self.items(), swapped: self.swapped }))
            }
            _ => self.numbers().map(Values::Numbers),
        }
    }
}
