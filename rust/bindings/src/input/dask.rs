//! Dask collections, whose rows pair up only if they are computed together.
//!
//! Reading one alone fails, and that failure leads here, so no other input pays for a check.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{Failure, Outcome};
use crate::output::Object;

pyo3::import_exception!(fourfold._inputs.adapters, UncomputedError);

/// Calls `read` again with the arguments computed, if it failed because one is a Dask collection.
#[cold]
pub fn retry_computed<'py, T>(
    failure: Failure,
    [first, second]: [(&str, &Object<'py>); 2],
    weights: Option<&Object<'py>>,
    read: impl FnOnce(&Object<'py>, &Object<'py>, Option<&Object<'py>>) -> Outcome<T>,
) -> Outcome<T> {
    let (py, error) = (first.1.py(), PyErr::from(failure));
    if !error.is_instance_of::<UncomputedError>(py) {
        return Err(error.into());
    }
    let arguments = PyDict::new(py);
    arguments.set_item(first.0, first.1)?;
    arguments.set_item(second.0, second.1)?;
    arguments.set_item("sample_weight", weights)?;
    let (first, second, weights): (Object<'py>, Object<'py>, Option<Object<'py>>) = py
        .import("fourfold._inputs.dask_rows")?
        .call_method1("computed_together", (arguments,))?
        .extract()?;
    read(&first, &second, weights.as_ref())
}
