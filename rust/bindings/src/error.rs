//! The one mapping from the core's errors and warnings to Python's.

use fourfold_core::{Error, Fault, Warning};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOverflowError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(fourfold._errors, ArgumentError);

/// An error from either side, so that `?` works on both.
pub struct Failure(Box<PyErr>);

pub type Outcome<T> = Result<T, Failure>;

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        Self::from(match error {
            Error::Fault(fault) => {
                Python::attach(|py| worded(py, &fault).unwrap_or_else(|error| error))
            }
            Error::Value(message) => PyValueError::new_err(message),
            Error::Type(message) => ArgumentError::new_err(message),
            Error::Overflow(message) => PyOverflowError::new_err(message),
            Error::Memory(message) => PyMemoryError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        })
    }
}

fn worded(py: Python<'_>, fault: &Fault) -> PyResult<PyErr> {
    fn convert<'py>(class: &Bound<'py, PyAny>, fault: &Fault) -> PyResult<Bound<'py, PyAny>> {
        let Fault { kind, argument, is_key, row, value, listed, parts } = fault;
        let parts: Vec<_> =
            parts.iter().map(|part| convert(class, part)).collect::<PyResult<_>>()?;
        class.call1((format!("{kind:?}"), argument, is_key, row, value, listed, parts))
    }
    let class = py.import("fourfold._faults")?.getattr("Fault")?;
    Ok(PyErr::from_value(convert(&class, fault)?.call_method0("exception")?))
}

impl From<PyErr> for Failure {
    #[cold]
    fn from(error: PyErr) -> Self {
        Self(Box::new(error))
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        crate::running::take_raised().unwrap_or(*failure.0)
    }
}

pub fn warn(py: Python<'_>, warnings: impl IntoIterator<Item = Warning>) -> Outcome<()> {
    for warning in warnings {
        let (function, message) = match warning {
            Warning::Undefined(message) => ("warn_undefined", message),
            Warning::Other(message) => ("warn", message),
        };
        py.import("fourfold._errors")?.call_method1(function, (message,))?;
    }
    Ok(())
}

pub const WEIGHTLESS: &str = "The weights add up to zero.";

/// The value of a metric, or else `stand_in` and a warning that says why there is none.
pub fn or_warn(py: Python<'_>, value: Option<f64>, stand_in: f64, reason: &str) -> Outcome<f64> {
    if value.is_none() {
        warn(py, [Warning::Undefined(format!("{reason} The result is {stand_in:?}."))])?;
    }
    Ok(value.unwrap_or(stand_in))
}
