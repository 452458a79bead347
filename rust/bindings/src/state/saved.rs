//! Saved counts as dicts, lists and arrays.

use fourfold_core::Result;
use fourfold_core::column::Column;
use fourfold_core::labels::{Keys, footprint};
use fourfold_core::runtime::memory::check_room;
use fourfold_core::state::{Saved, Stored};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::error::{Failure, Outcome};
use crate::input::Input;
use crate::output::{self, Object, object};

/// Fewer numbers than this are quicker to pickle and to compare as a list than as an array.
const SHORT: usize = 64;

pub fn to_python(py: Python<'_>, saved: Saved) -> Outcome<Object<'_>> {
    match saved {
        Saved::Null => object(py, py.None()),
        Saved::Flag(flag) => object(py, flag),
        Saved::Text(text) => object(py, text),
        Saved::Labels(labels) => object(py, output::labels(py, &labels)?),
        Saved::Keys(keys) => object(py, key_columns(py, &keys)?),
        Saved::Places(places) if places.len() < SHORT => object(py, places),
        Saved::Amounts(amounts) if amounts.len() < SHORT => {
            each_amount!(amounts, values => object(py, values))
        }
        Saved::Scores(scale, keys) if keys.len() < SHORT => {
            object(py, output::list(py, keys.len(), |at| output::value(py, scale.score(keys[at])))?)
        }
        Saved::Places(places) => Ok(output::array(py, places)),
        Saved::Amounts(amounts) => Ok(output::amounts(py, amounts)),
        Saved::Scores(scale, keys) => Ok(output::scores(py, scale, keys)),
        Saved::List(items) => object(
            py,
            items.into_iter().map(|item| to_python(py, item)).collect::<Outcome<Vec<_>>>()?,
        ),
        Saved::Record(fields) => {
            let record = PyDict::new(py);
            for (name, value) in fields {
                record.set_item(PyString::intern(py, name), to_python(py, value)?)?;
            }
            Ok(record.into_any())
        }
    }
}

pub fn key_columns<'py>(py: Python<'py>, keys: &Keys) -> Outcome<Vec<Vec<Object<'py>>>> {
    check_room(4 * footprint(&keys.parts), "so many keys")?;
    let column =
        |column| (0..keys.len).map(|group| output::value(py, keys.shown(group, column))).collect();
    (0..keys.columns()).map(column).collect()
}

pub struct Document<'py>(pub Object<'py>);

impl Stored for Document<'_> {
    type Error = Failure;

    fn field(&self, name: &str) -> Outcome<Self> {
        Ok(Self(self.0.get_item(name)?))
    }

    fn items(&self) -> Outcome<Vec<Self>> {
        Ok(self.0.extract::<Vec<Object<'_>>>()?.into_iter().map(Self).collect())
    }

    fn is_null(&self) -> bool {
        self.0.is_none()
    }

    fn flag(&self) -> Outcome<bool> {
        Ok(self.0.extract()?)
    }

    fn text(&self) -> Outcome<String> {
        Ok(self.0.extract()?)
    }

    fn with_column<T>(
        &self,
        name: &'static str,
        numeric: bool,
        read: impl FnOnce(&Column<'_>) -> Result<T>,
    ) -> Outcome<T> {
        Ok(read(&Input::new(name.into(), &self.0, numeric)?.column()?)?)
    }
}
