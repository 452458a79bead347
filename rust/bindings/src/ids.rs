//! Finds the rows of one source among those of another.

use fourfold_core::labels::{self, TextIds};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::error::Outcome;
use crate::output::{self, Object};
use crate::running::run_sized;

fn slice<'a, T: numpy::Element>(array: &'a PyReadonlyArray1<'_, T>) -> Outcome<&'a [T]> {
    Ok(array.as_slice().map_err(PyErr::from)?)
}

/// The ids are these numbers or, with the bytes of both sides, the texts at these offsets.
#[pyfunction]
pub fn places_among<'py>(
    ids: PyReadonlyArray1<'py, i64>,
    among: PyReadonlyArray1<'py, i64>,
    texts: Option<[PyReadonlyArray1<'py, u8>; 2]>,
) -> Outcome<Object<'py>> {
    let (py, ids, among) = (ids.py(), slice(&ids)?, slice(&among)?);
    let texts = match &texts {
        Some([own, theirs]) => Some([
            TextIds { offsets: ids, bytes: slice(own)? },
            TextIds { offsets: among, bytes: slice(theirs)? },
        ]),
        None => None,
    };
    let places = run_sized(py, ids.len() + among.len(), false, |threads| match &texts {
        Some([ids, among]) => labels::places_among(ids, among, threads),
        None => labels::places_among(ids, among, threads),
    })?;
    Ok(output::array(py, places))
}
