//! Labels that are Python objects, read one at a time on the calling thread.

use std::cell::RefCell;

use fourfold_core::column::{Objects, Value};
use numpy::PyArrayDescrMethods;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString};
use pyo3::{Borrowed, ffi};

use super::array::{Array, Content};
use super::layout::{integer, utf8};
use super::lists::{borrow_item, try_fill};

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
    Other(Bound<'py, PyAny>),
}

// SAFETY: the core reads `Objects` only on the calling thread, as that trait says, and `run` keeps
// that thread attached to Python for any job that has them.
unsafe impl Sync for Sequence<'_> {}

impl<'py> Sequence<'py> {
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let pointers =
            || Array::new(object.cast().ok()?).filter(|array| array.content == Content::Objects);
        let source = match object.cast_exact() {
            Ok(list) => Source::List(list.clone()),
            Err(_) => pointers().map_or_else(|| Source::Other(object.clone()), Source::Pointers),
        };
        #[cfg(Py_GIL_DISABLED)]
        let source = match source {
            Source::Pointers(array) => Source::List(super::snapshot::to_list(&array)?),
            other => other,
        };
        Ok(Self { source, len: object.len()?, held: RefCell::new(None) })
    }

    #[inline(never)]
    fn unusual(&self, item: PyResult<Bound<'py, PyAny>>) -> Value<'_> {
        let (value, owner) = unusual(item);
        self.held.replace(owner);
        value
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
            Source::Other(_) => None,
        }
    }

    pub fn item(&self, row: usize) -> PyResult<Bound<'py, PyAny>> {
        match &self.source {
            Source::List(list) => list.get_item(row),
            Source::Pointers(array) => array.array.get_item(row),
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
        usual.unwrap_or_else(|| self.unusual(self.item(row)))
    }

    fn try_integers(&self, first: usize, out: &mut [i64]) -> bool {
        match &self.source {
            Source::List(list) => try_fill(list, first, out, integer),
            _ => (first..).zip(out).all(|(row, out)| {
                let whole = self.borrow(row).and_then(|item| integer(&item));
                whole.map(|whole| *out = whole).is_some()
            }),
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
