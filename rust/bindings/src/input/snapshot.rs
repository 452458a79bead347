//! Without the GIL, an object array is copied before it is read.
//!
//! numpy takes no lock to replace an item, so another thread could free one between the read of its
//! address and the taking of a reference. Only pausing the other threads rules that out.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::array::Array;

// Exported for Python's own modules. On Windows, where PyO3 links only the names that it declares,
// the copy is made without a pause, as numpy makes its own.
#[cfg(unix)]
unsafe extern "C" {
    fn _PyEval_StopTheWorld(interpreter: *mut ffi::PyInterpreterState);
    fn _PyEval_StartTheWorld(interpreter: *mut ffi::PyInterpreterState);
}

pub fn to_list<'py>(array: &Array<'py>) -> PyResult<Bound<'py, PyList>> {
    let (py, items) = (array.array.py(), array.items());
    // SAFETY: each item is null or an object that the array owns while no other thread runs, and
    // each slot of the new list is set once. Nothing in the pause waits, allocates or panics.
    unsafe {
        let list = Bound::from_owned_ptr_or_err(py, ffi::PyList_New(items.rows() as isize))?;
        #[cfg(unix)]
        _PyEval_StopTheWorld(ffi::PyInterpreterState_Get());
        for row in 0..items.rows() {
            let item = items.item(row).as_ptr().cast::<*mut ffi::PyObject>().read_unaligned();
            let item = if item.is_null() { ffi::Py_None() } else { item };
            ffi::PyList_SET_ITEM(list.as_ptr(), row as isize, ffi::Py_NewRef(item));
        }
        #[cfg(unix)]
        _PyEval_StartTheWorld(ffi::PyInterpreterState_Get());
        Ok(list.cast_into_unchecked())
    }
}
