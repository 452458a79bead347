//! Reads small integers and ASCII text from CPython's own structs, as its inline C functions do.
//!
//! PyO3 would make a call for each. It still does on a Python whose structs are not known here.

use fourfold_core::column::TextKey;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString};

const IS_KNOWN: bool = cfg!(not(any(Py_3_15, PyPy, GraalPy)));

/// `PyLongObject`. The tag is the count of digits, above a flag and two bits that hold 1 - sign.
#[repr(C)]
struct Long {
    head: ffi::PyObject,
    tag: usize,
    digit: u32,
}

/// An `int` that fits 64 bits. This runs no Python code.
#[inline(always)]
pub fn integer(item: &Bound<'_, PyAny>) -> Option<i64> {
    let long = item.cast_exact::<PyInt>().ok()?.as_ptr().cast::<Long>();
    let mut overflow = 0;
    // SAFETY: this is a live `int`, which never changes and always has room for one digit.
    let whole = unsafe {
        if IS_KNOWN && (*long).tag < 2 << 3 {
            return Some((1 - ((*long).tag & 3) as i64) * i64::from((*long).digit));
        }
        ffi::PyLong_AsLongLongAndOverflow(item.as_ptr(), &mut overflow)
    };
    (overflow == 0).then_some(whole)
}

/// The text of a `str` that is ASCII, and lies right after its header.
#[inline(always)]
fn compact_ascii(string: &Bound<'_, PyString>) -> Option<(*const u8, usize)> {
    // Other builds put these two flags elsewhere.
    const HAS_FLAGS: bool = IS_KNOWN && cfg!(all(target_endian = "little", not(Py_GIL_DISABLED)));
    const COMPACT_ASCII: u32 = 0b11 << 5;
    let head = string.as_ptr().cast::<ffi::PyASCIIObject>();
    // SAFETY: every `str` starts with this struct, and a compact ASCII one has its text right after.
    unsafe {
        (HAS_FLAGS && (*head).state & COMPACT_ASCII == COMPACT_ASCII)
            .then(|| (head.add(1).cast_const().cast(), (*head).length as usize))
    }
}

/// `None` if it is not valid Unicode. This runs no Python code.
#[inline(always)]
pub fn utf8<'s>(string: &'s Bound<'_, PyString>) -> Option<&'s [u8]> {
    match compact_ascii(string) {
        // SAFETY: the string owns these bytes, and never changes them.
        Some((text, len)) => Some(unsafe { std::slice::from_raw_parts(text, len) }),
        None => string.to_str().ok().map(str::as_bytes),
    }
}

/// The key of a `str` that is plain ASCII, in one read.
#[inline(always)]
pub fn ascii_key(item: &Bound<'_, PyAny>) -> Option<TextKey> {
    const HEADER_FILLS_A_KEY: bool = size_of::<ffi::PyASCIIObject>() >= TextKey::SIZE;
    let (text, len) = compact_ascii(item.cast_exact().ok()?).filter(|_| HEADER_FILLS_A_KEY)?;
    // SAFETY: the bytes before the text's end lie within the text or its header, which only a holder
    // of the GIL writes.
    Some(TextKey::ending(unsafe { &*text.add(len).sub(TextKey::SIZE).cast() }, len))
}

/// This runs no Python code.
pub fn text_key(item: &Bound<'_, PyAny>) -> TextKey {
    item.cast().ok().and_then(utf8).map_or(TextKey::NONE, TextKey::new)
}
