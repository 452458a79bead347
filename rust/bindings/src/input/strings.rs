//! Arrays of numpy's `StringDType`, read through its C API, which the numpy crate leaves out.

use std::ffi::{c_int, c_void};
use std::ops::Range;

use numpy::npyffi::npy_static_string;
use numpy::{PyArrayDescr, PyUntypedArrayMethods};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;

use super::array::Array;

/// `NpyString_load`, `NpyString_acquire_allocator` and `NpyString_release_allocator`.
struct Api {
    load: unsafe extern "C" fn(*mut c_void, *const u8, *mut npy_static_string) -> c_int,
    acquire: unsafe extern "C" fn(*mut ffi::PyObject) -> *mut c_void,
    release: unsafe extern "C" fn(*mut c_void),
}

impl Api {
    fn import(py: Python<'_>) -> PyResult<Self> {
        #[inline]
        unsafe fn entry<F>(table: *const *const c_void, index: usize) -> F {
            // SAFETY: the caller names an entry of this type.
            unsafe { table.add(index).cast::<F>().read() }
        }
        let capsule = py.import("numpy._core.multiarray")?.getattr("_ARRAY_API")?;
        let table = capsule.cast::<PyCapsule>()?.pointer_checked(None)?.as_ptr().cast();
        // SAFETY: these places are fixed in numpy 2's ABI, which the numpy crate has checked.
        unsafe {
            Ok(Self {
                load: entry(table, 313),
                acquire: entry(table, 316),
                release: entry(table, 318),
            })
        }
    }
}

pub struct Strings<'py> {
    pub array: Array<'py>,
    dtype: Bound<'py, PyArrayDescr>,
    api: &'static Api,
}

impl<'py> Strings<'py> {
    /// The array has to be of this dtype, with one dimension.
    pub fn new(array: Array<'py>) -> PyResult<Self> {
        static API: PyOnceLock<Api> = PyOnceLock::new();
        let py = array.array.py();
        Ok(Self {
            api: API.get_or_try_init(py, || Api::import(py))?,
            dtype: array.array.dtype(),
            array,
        })
    }

    /// Gives `take` the place and the UTF-8 of each of some rows that holds text. The array is
    /// locked meanwhile, so `take` must not run Python code or panic.
    #[inline(always)]
    pub fn read(&self, rows: Range<usize>, mut take: impl FnMut(usize, &[u8])) {
        // SAFETY: the dtype is the array's and owns the allocator, whose lock keeps each text as it
        // is. Only rows that the array has are loaded.
        unsafe {
            let allocator = (self.api.acquire)(self.dtype.as_ptr());
            let items = self.array.items();
            for (place, row) in (rows.start..rows.end.min(items.rows())).enumerate() {
                let mut text = npy_static_string { size: 0, buf: std::ptr::null() };
                match (self.api.load)(allocator, items.address(row, 0), &mut text) {
                    0 if text.size == 0 => take(place, &[]),
                    0 => take(place, std::slice::from_raw_parts(text.buf.cast(), text.size)),
                    _ => {}
                }
            }
            (self.api.release)(allocator);
        }
    }
}
