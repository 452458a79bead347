//! The core's results as Python objects.

use fourfold_core::column::Value;
use fourfold_core::counts::{Amounts, Scale};
use fourfold_core::labels::{Labels, footprint};
use fourfold_core::runtime::in_vectors;
use fourfold_core::runtime::memory::check_room;
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::Outcome;

pub type Object<'py> = Bound<'py, PyAny>;

pub fn object<'py>(py: Python<'py>, value: impl IntoPyObject<'py>) -> Outcome<Object<'py>> {
    Ok(value.into_bound_py_any(py)?)
}

pub fn value<'py>(py: Python<'py>, value: Value<'_>) -> Outcome<Object<'py>> {
    match value {
        Value::Bool(flag) => object(py, flag),
        Value::Int(whole) => object(py, whole),
        Value::Large(whole) => object(py, whole),
        Value::Float(float) => object(py, float),
        Value::Text(text) => object(py, String::from_utf8_lossy(text)),
        Value::Missing | Value::Unsupported(_) => object(py, py.None()),
    }
}

pub fn labels<'py>(py: Python<'py>, labels: &Labels) -> Outcome<Bound<'py, PyList>> {
    check_room(3 * footprint(&labels.values), "so many labels")?;
    list(py, labels.len(), |index| value(py, labels.shown(index)))
}

/// Ctrl-C stops a long one.
pub fn list<'py>(
    py: Python<'py>,
    len: usize,
    item: impl Fn(usize) -> Outcome<Object<'py>>,
) -> Outcome<Bound<'py, PyList>> {
    let checked = |index: usize| {
        if (index + 1).is_multiple_of(1 << 16) {
            py.check_signals()?;
        }
        item(index)
    };
    Ok(PyList::new(py, (0..len).map(checked).collect::<Outcome<Vec<_>>>()?)?)
}

pub fn array<T: numpy::Element>(py: Python<'_>, mut values: Vec<T>) -> Object<'_> {
    // The array keeps the whole allocation for as long as it lives.
    values.shrink_to_fit();
    values.into_pyarray(py).into_any()
}

pub fn amounts(py: Python<'_>, amounts: Amounts) -> Object<'_> {
    each_amount!(amounts, values => array(py, values))
}

/// Scores as the nearest floats, in the memory of their keys.
pub fn floats(scale: Scale, mut keys: Vec<u64>) -> Vec<f64> {
    in_vectors(
        #[inline(always)]
        || keys.iter_mut().for_each(|key| *key = scale.float(*key).to_bits()),
    );
    bytemuck::cast_vec(keys)
}

/// Scores in the type that their scale stands for.
pub fn scores(py: Python<'_>, scale: Scale, keys: Vec<u64>) -> Object<'_> {
    fn convert<T: numpy::Element>(
        py: Python<'_>,
        keys: Vec<u64>,
        score: impl Fn(u64) -> T,
    ) -> Object<'_> {
        array(py, keys.into_iter().map(score).collect())
    }
    match scale {
        Scale::Float => array(py, floats(scale, keys)),
        Scale::Signed => convert(py, keys, |key| Scale::signed_key(key as i64) as i64),
        Scale::Unsigned => convert(py, keys, |key| !key),
    }
}

pub fn reshaped<'py>(array: Object<'py>, shape: &[usize]) -> Outcome<Object<'py>> {
    Ok(array.call_method1(pyo3::intern!(array.py(), "reshape"), (shape,))?)
}
