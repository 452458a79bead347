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

    /// The items along the first two axes.
    #[inline]
    pub fn items(&self) -> Strided<'_> {
        let empty = Axis { len: 0, stride: 0 };
        let rows =
            if self.shape().iter().skip(2).any(|&len| len == 0) { empty } else { self.axis(0) };
        // SAFETY: the pointer is to a live array object. numpy guarantees that its shape and
        // strides lead only to items in its buffer, and the reference held here keeps that buffer.
        unsafe {
            Strided::new(
                (*_PyArray_GET_ITEM_DATA(self.array.as_array_ptr())).data.cast(),
                self.item_size,
                rows,
                self.axis(1),
            )
        }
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
