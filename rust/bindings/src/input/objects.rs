//! Labels that are Python objects, read one at a time with the GIL held and never copied.

use std::cell::RefCell;

use bytemuck::Zeroable;
use fourfold_core::column::{Objects, Value};
use fourfold_core::memory;
use numpy::PyArrayDescrMethods;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString};
use pyo3::{Borrowed, ffi};

use super::array::{Array, Content};
use crate::output::{self, Object};

pub struct Sequence<'py> {
    source: Source<'py>,
    pub len: usize,
    /// Keeps alive the object that the last value borrows its text from.
    held: RefCell<Option<Bound<'py, PyAny>>>,
}

enum Source<'py> {
    List(Bound<'py, PyList>),
    /// One dimension, of dtype `object`.
    Pointers(Array<'py>),
    Other(Bound<'py, PyAny>),
}

// SAFETY: the core reads `Objects` only on the calling thread, as that trait says, and `run` keeps
// the GIL for any job that has them.
unsafe impl Sync for Sequence<'_> {}

impl<'py> Sequence<'py> {
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let pointers =
            || Array::new(object.cast().ok()?).filter(|array| array.content == Content::Objects);
        let source = match object.cast_exact() {
            Ok(list) => Source::List(list.clone()),
            Err(_) => pointers().map_or_else(|| Source::Other(object.clone()), Source::Pointers),
        };
        Ok(Self::of(source, object.len()?))
    }

    fn of(source: Source<'py>, len: usize) -> Self {
        Self { source, len, held: RefCell::new(None) }
    }

    #[inline(never)]
    fn unusual(&self, item: PyResult<Bound<'py, PyAny>>) -> Value<'_> {
        let (value, owner) = unusual(item);
        self.held.replace(owner);
        value
    }
}

impl<'py> Sequence<'py> {
    /// The item itself, if the container holds one. It is only borrowed, so it has to be used up or
    /// given a reference of its own before any Python code runs.
    #[inline(always)]
    fn borrow(&self, row: usize) -> Option<Borrowed<'_, 'py, PyAny>> {
        // SAFETY: the GIL is held. Python checks an index into a list, `item` checks one into an
        // array, and an item of an object array is a pointer that the array owns, or null.
        unsafe {
            match &self.source {
                Source::List(list) => {
                    let item = ffi::PyList_GetItem(list.as_ptr(), row as ffi::Py_ssize_t);
                    if item.is_null() {
                        ffi::PyErr_Clear();
                    }
                    Borrowed::from_ptr_or_opt(list.py(), item)
                }
                Source::Pointers(array) => {
                    let item = array.items().item(row).as_ptr().cast::<*mut ffi::PyObject>();
                    Borrowed::from_ptr_or_opt(array.array.py(), item.read_unaligned())
                }
                Source::Other(_) => None,
            }
        }
    }

    fn object(&self) -> &Bound<'py, PyAny> {
        match &self.source {
            Source::List(list) => list.as_any(),
            Source::Pointers(array) => array.array.as_any(),
            Source::Other(sequence) => sequence,
        }
    }

    /// Fills `out` from the rows at `first`, unless `read` gives up on one.
    #[inline(always)]
    fn try_fill<T>(
        &self,
        first: usize,
        out: &mut [T],
        read: impl Fn(&Bound<'py, PyAny>) -> Option<T>,
    ) -> bool {
        (first..).zip(out).all(|(row, out)| {
            self.borrow(row).and_then(|item| read(&item)).map(|number| *out = number).is_some()
        })
    }
}

impl Objects for Sequence<'_> {
    #[inline]
    fn value(&self, row: usize) -> Value<'_> {
        // SAFETY: the container keeps the item alive until the next call, since no Python code
        // runs.
        let usual = self.borrow(row).and_then(|item| unsafe { usual(&item) });
        usual.unwrap_or_else(|| self.unusual(self.object().get_item(row)))
    }

    fn try_integers(&self, first: usize, out: &mut [i64]) -> bool {
        self.try_fill(first, out, plain_integer)
    }
}

#[inline(always)]
fn plain_integer(item: &Bound<'_, PyAny>) -> Option<i64> {
    let mut overflow = 0;
    // SAFETY: the item is a live `int`, for which this call runs no Python code and cannot fail.
    let whole = item
        .is_exact_instance_of::<PyInt>()
        .then(|| unsafe { ffi::PyLong_AsLongLongAndOverflow(item.as_ptr(), &mut overflow) });
    whole.filter(|_| overflow == 0)
}

#[inline(always)]
fn plain_float(item: &Bound<'_, PyAny>) -> Option<f64> {
    match item.cast_exact::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) => plain_integer(item)
            .filter(|whole| whole.unsigned_abs() <= 1 << 53)
            .map(|whole| whole as f64),
    }
}

/// A list of plain numbers, or of equally long lists of them, as an array. numpy's own conversion
/// takes ten times as long.
pub fn pack_numbers<'py>(list: &Bound<'py, PyList>) -> Option<Object<'py>> {
    fn pack<'py, T: numpy::Element + Zeroable>(
        list: &Bound<'py, PyList>,
        read: impl Fn(&Bound<'py, PyAny>) -> Option<T> + Copy,
    ) -> Option<Object<'py>> {
        let first = list.get_item(0).ok()?;
        let width = first.cast_exact::<PyList>().ok().map(|row| row.len());
        let mut numbers =
            memory::zeros(list.len().checked_mul(width.unwrap_or(1))?, "a list").ok()?;
        let fill = |row: &Bound<'py, PyAny>, out: &mut [T]| {
            let row = row.cast_exact::<PyList>().ok().filter(|row| row.len() == out.len())?;
            Sequence::of(Source::List(row.clone()), out.len()).try_fill(0, out, read).then_some(())
        };
        let Some(width) = width else {
            return fill(list, &mut numbers).map(|()| output::array(list.py(), numbers));
        };
        list.iter()
            .zip(numbers.chunks_exact_mut(width.max(1)))
            .try_for_each(|(row, out)| fill(&row, out))?;
        output::reshaped(output::array(list.py(), numbers), &[list.len(), width]).ok()
    }
    pack(list, plain_integer).or_else(|| pack(list, plain_float))
}

/// Calls `take` with the value of one object.
pub fn with_scalar<T>(object: &Bound<'_, PyAny>, take: impl FnOnce(Value<'_>) -> T) -> T {
    let (value, _owner) = unusual(Ok(object.clone()));
    take(value)
}

/// The built-in types, which are read without running any Python code.
///
/// # Safety
///
/// `item` has to outlive the result, whose text it owns.
#[inline(always)]
unsafe fn usual<'v>(item: &Bound<'_, PyAny>) -> Option<Value<'v>> {
    // SAFETY: the caller keeps the owner of these bytes alive.
    let text = |bytes: &[u8]| Value::Text(unsafe { &*std::ptr::from_ref(bytes) });
    if let Ok(string) = item.cast_exact::<PyString>() {
        return string.to_str().ok().map(|string| text(string.as_bytes()));
    }
    if let Ok(whole) = item.cast_exact::<PyInt>() {
        return whole.extract().map(Value::Int).or_else(|_| whole.extract().map(Value::Large)).ok();
    }
    if let Ok(flag) = item.cast_exact::<pyo3::types::PyBool>() {
        return Some(Value::Bool(flag.is_true()));
    }
    if let Ok(float) = item.cast::<PyFloat>() {
        return Some(Value::of_float(float.value()));
    }
    if let Ok(string) = item.cast::<PyString>() {
        return string.to_str().ok().map(|string| text(string.as_bytes()));
    }
    if let Ok(bytes) = item.cast::<PyBytes>() {
        return Some(text(bytes.as_bytes()));
    }
    item.is_none().then_some(Value::Missing)
}

/// The value of anything, and the object that must be kept for as long as the value is.
fn unusual<'v, 'py>(item: PyResult<Bound<'py, PyAny>>) -> (Value<'v>, Option<Bound<'py, PyAny>>) {
    const UNREADABLE: Value<'static> = Value::Unsupported("a value that cannot be read");
    let Ok(item) = item else { return (UNREADABLE, None) };
    // SAFETY: in each case, the object that owns the text is returned beside the value.
    unsafe {
        if let Some(value) = usual(&item) {
            return (value, Some(item));
        }
        // A list that was made from an array is full of numpy's scalars.
        if item.is_exact_instance(&numpy::dtype::<bool>(item.py()).typeobj()) {
            return (item.is_truthy().map_or(UNREADABLE, Value::Bool), None);
        }
        if item.is_exact_instance(&numpy::dtype::<f32>(item.py()).typeobj()) {
            return (item.extract().map_or(UNREADABLE, Value::of_float), None);
        }
        if ffi::PyIndex_Check(item.as_ptr()) != 0
            && let Ok(whole) = item.extract()
        {
            return (Value::Int(whole), None);
        }
        let simplified =
            super::adapters(item.py()).and_then(|module| module.call_method1("simplify", (item,)));
        let Ok((plain, is_label)) =
            simplified.and_then(|pair| pair.extract::<(Bound<'py, PyAny>, bool)>())
        else {
            return (UNREADABLE, None);
        };
        let value = match usual(&plain) {
            Some(Value::Text(description)) if !is_label => {
                str::from_utf8(description).map_or(UNREADABLE, Value::Unsupported)
            }
            value => value.unwrap_or(UNREADABLE),
        };
        (value, Some(plain))
    }
}
