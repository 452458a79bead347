//! Lists of plain numbers, read without running any Python code.
//!
//! The stable ABI hides the layout of a list and of a number, so each takes a call into Python.

use bytemuck::Zeroable;
use fourfold_core::runtime::memory;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyList};
use pyo3::{Borrowed, ffi};

use crate::output::{self, Object};

/// The item has to be used up, or given a reference of its own, before any Python code runs.
#[inline(always)]
pub fn borrow_item<'l, 'py>(
    list: &'l Bound<'py, PyList>,
    index: usize,
) -> Option<Borrowed<'l, 'py, PyAny>> {
    // SAFETY: the GIL is held, and Python checks the index.
    unsafe {
        let item = ffi::PyList_GetItem(list.as_ptr(), index as ffi::Py_ssize_t);
        if item.is_null() {
            ffi::PyErr_Clear();
        }
        Borrowed::from_ptr_or_opt(list.py(), item)
    }
}

/// Fills `out` from the items at `first`, unless `read` gives up on one.
#[inline(always)]
pub fn try_fill<'py, T>(
    list: &Bound<'py, PyList>,
    first: usize,
    out: &mut [T],
    read: impl Fn(&Object<'py>) -> Option<T>,
) -> bool {
    for (index, out) in (first..).zip(out) {
        let Some(number) = borrow_item(list, index).and_then(|item| read(&item)) else {
            return false;
        };
        *out = number;
    }
    true
}

/// Python keeps one object for each small integer, so those are known by their address. That saves
/// a call, and the branch on zero within it, which labels mispredict.
pub struct Integers([Py<PyInt>; 256]);

impl Integers {
    pub fn get(py: Python<'_>) -> &'static Self {
        static SMALL: PyOnceLock<Integers> = PyOnceLock::new();
        SMALL.get_or_init(py, || Self(std::array::from_fn(|whole| PyInt::new(py, whole).unbind())))
    }

    #[inline(always)]
    pub fn read(&self, item: &Object<'_>) -> Option<i64> {
        // Only a guess depends on their lying 32 bytes apart.
        let guess = (item.as_ptr().addr().wrapping_sub(self.0[0].as_ptr().addr()) / 32) as u8;
        if self.0[usize::from(guess)].is(item) {
            return Some(guess.into());
        }
        let mut overflow = 0;
        // SAFETY: the item is a live `int`, for which this runs no Python code and cannot fail.
        let whole = item
            .is_exact_instance_of::<PyInt>()
            .then(|| unsafe { ffi::PyLong_AsLongLongAndOverflow(item.as_ptr(), &mut overflow) });
        whole.filter(|_| overflow == 0)
    }
}

/// A list of plain integers, or of equally long lists of them, as an array.
pub fn pack_integers<'py>(list: &Bound<'py, PyList>) -> Option<Object<'py>> {
    let integers = Integers::get(list.py());
    pack(list, |item| integers.read(item))
}

/// As [`pack_integers`], but with floats too. numpy's own conversion takes ten times as long.
pub fn pack_numbers<'py>(list: &Bound<'py, PyList>) -> Option<Object<'py>> {
    let integers = Integers::get(list.py());
    let float = |item: &Object<'py>| match item.cast_exact::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) => integers
            .read(item)
            .filter(|whole| whole.unsigned_abs() <= 1 << 53)
            .map(|whole| whole as f64),
    };
    pack_integers(list).or_else(|| pack(list, float))
}

fn pack<'py, T: numpy::Element + Zeroable>(
    list: &Bound<'py, PyList>,
    read: impl Fn(&Object<'py>) -> Option<T> + Copy,
) -> Option<Object<'py>> {
    let first = list.get_item(0).ok()?;
    let first_row = first.cast_exact::<PyList>().ok();
    // Most other lists show themselves at once, and cost no allocation.
    read(&*borrow_item(first_row.unwrap_or(list), 0)?)?;
    let width = first_row.map_or(1, |row| row.len());
    let mut numbers = memory::zeros(list.len().checked_mul(width)?, "a list").ok()?;
    if first_row.is_none() {
        return try_fill(list, 0, &mut numbers, read).then(|| output::array(list.py(), numbers));
    }
    for (index, out) in numbers.chunks_exact_mut(width).enumerate() {
        let row = borrow_item(list, index)?;
        let row = row.cast_exact::<PyList>().ok().filter(|row| row.len() == width)?;
        try_fill(&row, 0, out, read).then_some(())?;
    }
    let shape = [numbers.len() / width, width];
    output::reshaped(output::array(list.py(), numbers), &shape).ok()
}
