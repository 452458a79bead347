//! Labels that are Python objects, read one at a time on the calling thread.

use std::cell::RefCell;

use fourfold_core::column::{Objects, Strided, TextKey, Value};
use numpy::PyArrayDescrMethods;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{Borrowed, ffi};

use super::array::{Array, Content};
use super::layout::{ascii_key, integer, text_key, utf8};
use super::lists::{borrow_item, try_fill, try_fill_from};
use super::strings::Strings;

pub struct Sequence<'py> {
    source: Source<'py>,
    pub len: usize,
    /// Keeps alive the object that the last value borrows its text from.
    held: RefCell<Option<Bound<'py, PyAny>>>,
}

enum Source<'py> {
    List(Bound<'py, PyList>),
    /// One dimension, of dtype `object`. Only with the GIL.
    Pointers(Array<'py>),
    Tuple(Bound<'py, PyTuple>),
    /// With a copy of the last value's text.
    Strings(Strings<'py>, RefCell<Vec<u8>>),
    Other(Bound<'py, PyAny>),
}

// SAFETY: the core reads `Objects` only on the calling thread, as that trait says, and `run` keeps
// that thread attached to Python for any job that has them.
unsafe impl Sync for Sequence<'_> {}

impl<'py> Sequence<'py> {
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let array = || Array::new(object.cast().ok()?).filter(|array| array.shape().len() == 1);
        let source = if let Ok(list) = object.cast_exact() {
            Source::List(list.clone())
        } else if let Ok(tuple) = object.cast_exact() {
            Source::Tuple(tuple.clone())
        } else {
            match array() {
                Some(array) if array.content == Content::Objects => Source::Pointers(array),
                Some(array) if array.content == Content::Strings => {
                    Source::Strings(Strings::new(array)?, RefCell::default())
                }
                _ => Source::Other(object.clone()),
            }
        };
        #[cfg(Py_GIL_DISABLED)]
        let source = match source {
            Source::Pointers(array) => Source::List(super::snapshot::to_list(&array)?),
            other => other,
        };
        Ok(Self { source, len: object.len()?, held: RefCell::new(None) })
    }

    /// The item itself, if the container holds one and the GIL guards it. It is only borrowed, so it
    /// has to be used up before any Python code runs, a signal handler included.
    #[inline(always)]
    fn borrow(&self, row: usize) -> Option<Borrowed<'_, 'py, PyAny>> {
        match &self.source {
            _ if cfg!(Py_GIL_DISABLED) => None,
            // SAFETY: the GIL is held.
            Source::List(list) => unsafe { borrow_item(list, row) },
            // SAFETY: the GIL is held, `item` checks the index, and an item of an object array is a
            // pointer that the array owns, or null.
            Source::Pointers(array) => unsafe {
                let item = array.items().item(row).as_ptr().cast::<*mut ffi::PyObject>();
                Borrowed::from_ptr_or_opt(array.array.py(), item.read_unaligned())
            },
            Source::Tuple(tuple) => tuple.as_slice().get(row).map(Bound::as_borrowed),
            Source::Strings(..) | Source::Other(_) => None,
        }
    }

    /// Fills `out` from the items at `first`, unless `read`, which runs no Python code, gives up.
    #[inline(always)]
    fn try_read<T>(
        &self,
        first: usize,
        out: &mut [T],
        read: impl Fn(&Bound<'py, PyAny>) -> Option<T>,
    ) -> bool {
        let (py, items) = match &self.source {
            Source::List(list) => return try_fill(list, first, out, read),
            Source::Pointers(array) => (array.array.py(), array.items()),
            Source::Tuple(tuple) => {
                let items = tuple.as_slice();
                // SAFETY: a `Bound` is one pointer, all of whose bytes are set.
                let bytes = unsafe {
                    std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items))
                };
                (tuple.py(), Strided::packed(bytes, size_of::<usize>()))
            }
            Source::Strings(..) | Source::Other(_) => return false,
        };
        // SAFETY: a tuple never lets go of its items, and the GIL guards those of an array.
        unsafe { try_fill_from(py, items, first, out, read) }
    }

    #[inline(never)]
    fn unborrowed(&self, row: usize) -> Value<'_> {
        if let Source::Strings(strings, copy) = &self.source {
            let (mut copy, mut is_text) = (copy.borrow_mut(), false);
            copy.clear();
            strings.read(row..row + 1, |_, text| {
                is_text = copy.try_reserve(text.len()).map(|()| copy.extend(text)).is_ok();
            });
            if is_text {
                // SAFETY: the copy stays as it is until the next call.
                return Value::Text(unsafe { &*std::ptr::from_ref(&copy[..]) });
            }
        }
        let (value, owner) = unusual(self.item(row));
        self.held.replace(owner);
        value
    }

    pub fn item(&self, row: usize) -> PyResult<Bound<'py, PyAny>> {
        match &self.source {
            Source::List(list) => list.get_item(row),
            Source::Pointers(array) => array.array.get_item(row),
            Source::Tuple(tuple) => tuple.get_item(row),
            Source::Strings(strings, _) => strings.array.array.get_item(row),
            Source::Other(sequence) => sequence.get_item(row),
        }
    }
}

impl Objects for Sequence<'_> {
    #[inline]
    fn value(&self, row: usize) -> Value<'_> {
        // SAFETY: the container keeps the item alive until the next call, since no Python code
        // runs.
        let usual = self.borrow(row).and_then(|item| unsafe { usual(&item) });
        usual.unwrap_or_else(|| self.unborrowed(row))
    }

    fn try_integers(&self, first: usize, out: &mut [i64]) -> bool {
        self.try_read(first, out, integer)
    }

    fn text_keys(&self, first: usize, out: &mut [TextKey]) {
        // Without the GIL, asking a string for its UTF-8 can suspend the list's critical section.
        let is_read = cfg!(not(Py_GIL_DISABLED))
            && (self.try_read(first, out, ascii_key)
                || self.try_read(first, out, |item| Some(text_key(item))));
        if !is_read {
            out.fill(TextKey::NONE);
        }
        if let Source::Strings(strings, _) = &self.source {
            strings.read(first..first + out.len(), |place, text| out[place] = TextKey::new(text));
        }
    }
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
        return utf8(string).map(text);
    }
    if let Ok(whole) = item.cast_exact::<PyInt>() {
        return integer(whole).map(Value::Int).or_else(|| whole.extract().map(Value::Large).ok());
    }
    if let Ok(flag) = item.cast_exact::<pyo3::types::PyBool>() {
        return Some(Value::Bool(flag.is_true()));
    }
    if let Ok(float) = item.cast::<PyFloat>() {
        return Some(Value::of_float(float.value()));
    }
    if let Ok(string) = item.cast::<PyString>() {
        return utf8(string).map(text);
    }
    if let Ok(bytes) = item.cast::<PyBytes>() {
        return Some(text(bytes.as_bytes()));
    }
    item.is_none().then_some(Value::Missing)
}

/// The value of anything, and the object that must be kept for as long as the value is.
fn unusual<'v, 'py>(item: PyResult<Bound<'py, PyAny>>) -> (Value<'v>, Option<Bound<'py, PyAny>>) {
    static SIMPLIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    const UNREADABLE: Value<'static> = Value::Unsupported("a value that cannot be read");
    let unreadable = |error| {
        Python::attach(|py| crate::running::keep_if_interruption(py, error));
        (UNREADABLE, None)
    };
    let item = match item {
        Ok(item) => item,
        Err(error) => return unreadable(error),
    };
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
        let simplified = SIMPLIFY
            .import(item.py(), "fourfold._inputs.scalars", "simplify")
            .and_then(|simplify| simplify.call1((item,)));
        let (plain, is_label): (Bound<'py, PyAny>, bool) =
            match simplified.and_then(|pair| pair.extract()) {
                Ok(pair) => pair,
                Err(error) => return unreadable(error),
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
