//! Lists of plain numbers, read without running any Python code.

use bytemuck::Zeroable;
use fourfold_core::column::{Axis, Strided};
use fourfold_core::runtime::{memory, prefetch};
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::{PyFloat, PyList};
use pyo3::{Borrowed, ffi};

use super::layout::integer;
use crate::output::{self, Object};

/// # Safety
///
/// The GIL or the list's critical section has to be held. The item has to be used up before any
/// Python code runs, since that can release either.
#[inline(always)]
pub unsafe fn borrow_item<'l, 'py>(
    list: &'l Bound<'py, PyList>,
    index: usize,
) -> Option<Borrowed<'l, 'py, PyAny>> {
    // SAFETY: the index is checked against the present length, which the caller keeps as it is.
    let item = || unsafe {
        Borrowed::from_ptr_or_opt(list.py(), ffi::PyList_GET_ITEM(list.as_ptr(), index as isize))
    };
    (index < list.len()).then(item)?
}

/// Fills `out` from the items at `first`, unless `read`, which runs no Python code, gives up on one.
#[inline(always)]
pub fn try_fill<'py, T>(
    list: &Bound<'py, PyList>,
    first: usize,
    out: &mut [T],
    read: impl Fn(&Object<'py>) -> Option<T>,
) -> bool {
    // SAFETY: the critical section keeps the list as it is, and it owns as many items as it is long.
    with_critical_section(list, || unsafe {
        let start = (*list.as_ptr().cast::<ffi::PyListObject>()).ob_item.cast();
        let rows = Axis { len: list.len(), stride: size_of::<usize>() as isize };
        let items = Strided::new(start, size_of::<usize>(), rows, Axis::SINGLE);
        try_fill_from(list.py(), items, first, out, read)
    })
}

/// As [`try_fill`], from any table of pointers.
///
/// # Safety
///
/// Each item has to be null, or an object that lives until Python code runs.
#[inline(always)]
pub unsafe fn try_fill_from<'py, T>(
    py: Python<'py>,
    items: Strided<'_>,
    first: usize,
    out: &mut [T],
    read: impl Fn(&Object<'py>) -> Option<T>,
) -> bool {
    // The objects lie anywhere in memory, so each is asked for this many rows before it is read.
    const AHEAD: usize = 32;
    if first + out.len() > items.rows() {
        return false;
    }
    let ahead = AHEAD.min(items.rows() - first - out.len());
    // SAFETY: the rows were just checked, and the caller vouches for what they point to.
    (first..).zip(out).all(|(row, out)| unsafe {
        let pointer = |row| items.address(row, 0).cast::<*mut ffi::PyObject>().read_unaligned();
        prefetch(pointer(row + ahead).wrapping_byte_add(32));
        let value = Borrowed::from_ptr_or_opt(py, pointer(row)).and_then(|item| read(&item));
        value.map(|value| *out = value).is_some()
    })
}

/// A list of plain integers, or of equally long lists of them, as an array.
pub fn pack_integers<'py>(list: &Bound<'py, PyList>) -> Option<Object<'py>> {
    pack(list, integer)
}

/// As [`pack_integers`], but with floats too. numpy's own conversion takes ten times as long.
pub fn pack_numbers<'py>(list: &Bound<'py, PyList>) -> Option<Object<'py>> {
    let float = |item: &Object<'py>| match item.cast_exact::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) => {
            integer(item).filter(|whole| whole.unsigned_abs() <= 1 << 53).map(|whole| whole as f64)
        }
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
    read(&first_row.unwrap_or(list).get_item(0).ok()?)?;
    // Another thread may have emptied the row by now.
    let width = first_row.map_or(1, |row| row.len().max(1));
    let mut numbers = memory::zeros(list.len().checked_mul(width)?, "a list").ok()?;
    if first_row.is_none() {
        return try_fill(list, 0, &mut numbers, read).then(|| output::array(list.py(), numbers));
    }
    for (index, out) in numbers.chunks_exact_mut(width).enumerate() {
        let row = list.get_item(index).ok()?;
        let row = row.cast_exact::<PyList>().ok().filter(|row| row.len() == width)?;
        try_fill(row, 0, out, read).then_some(())?;
    }
    let shape = [numbers.len() / width, width];
    output::reshaped(output::array(list.py(), numbers), &shape).ok()
}
