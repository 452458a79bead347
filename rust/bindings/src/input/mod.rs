//! Whatever a caller passes, held so that the core can borrow it as a column or a grid.
//!
//! Arrays and flat lists are taken here. Everything else first goes to `fourfold._inputs.adapters`, which
//! knows the libraries and hands back one of a few plain forms.

mod array;
mod arrow;
mod dask;
mod form;
mod layout;
mod lists;
mod objects;
#[cfg(Py_GIL_DISABLED)]
mod snapshot;
mod strings;

use std::borrow::Cow;

use fourfold_core::Error;
use fourfold_core::column::{Column, Grid, Indicators, Numbers, Sparse};
use fourfold_core::labels::Labels;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyList;

use crate::error::Outcome;
use crate::output::Object;
pub use dask::retry_computed;
use form::{Form, numbers};
pub use objects::with_scalar;

fn adapters(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE
        .get_or_try_init(py, || py.import("fourfold._inputs.adapters").map(Bound::unbind))?
        .bind(py))
}

/// Where it is decided which class a named column stands for.
pub fn score_columns(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let import = || py.import("fourfold._inputs.score_columns").map(Bound::unbind);
    Ok(MODULE.get_or_try_init(py, import)?.bind(py))
}

pub struct Input<'py> {
    pub name: Cow<'static, str>,
    form: Form<'py>,
    /// Rows, and columns if there are several.
    rows: usize,
    width: Option<usize>,
}

impl<'py> Input<'py> {
    #[inline]
    pub fn labels(name: &'static str, object: &Object<'py>) -> Outcome<Self> {
        Self::new(name.into(), object, false)
    }

    /// Labels that will be read more than once, for which a list of integers is worth copying.
    #[inline]
    pub fn labels_to_reread(name: &'static str, object: &Object<'py>) -> Outcome<Self> {
        let packed = object.cast_exact().ok().and_then(lists::pack_integers);
        Self::labels(name, packed.as_ref().unwrap_or(object))
    }

    /// Scores or weights. Python objects are converted to numbers first.
    #[inline]
    pub fn numbers(name: &'static str, object: &Object<'py>) -> Outcome<Self> {
        Self::new(name.into(), object, true)
    }

    pub fn weights(object: Option<&Object<'py>>) -> Outcome<Option<Self>> {
        object.map(|object| Self::numbers("sample_weight", object)).transpose()
    }

    pub fn new(name: Cow<'static, str>, object: &Object<'py>, numeric: bool) -> Outcome<Self> {
        let form = match Form::direct(object, numeric) {
            Some(form) => form,
            None => Form::adapted(
                &name,
                &adapters(object.py())?.call_method1("adapt", (object, &*name, numeric))?,
            )?,
        };
        let (rows, width) = form.shape();
        if width == 0 {
            refuse!(BadArgument, argument: &name, value: "has no columns, so there is nothing to score.");
        }
        Ok(Self { name, form, rows, width: (width != 1).then_some(width) })
    }

    /// `None` for one value a row.
    pub fn width(&self) -> Option<usize> {
        self.width
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Roughly how many values it holds.
    pub fn size(&self) -> usize {
        let width = match &self.form {
            Form::Argmax { scores, .. } => scores.axis(2).len,
            _ => self.width.unwrap_or(1),
        };
        self.rows.saturating_mul(width)
    }

    pub fn holds_objects(&self) -> bool {
        self.form.holds_objects()
    }

    /// The key columns of `by=`, from their names and the data of each. One more has the buckets.
    pub fn keys(names: &[String], columns: &[Object<'py>]) -> Outcome<Vec<Self>> {
        let names = names.iter().map(|name| fourfold_core::key_argument(name).into());
        let named = names.chain(["cluster".into()]).zip(columns);
        named.map(|(name, data)| Self::new(name, data, false)).collect()
    }

    pub fn columns(inputs: &[Self]) -> Outcome<Vec<Column<'_>>> {
        inputs.iter().map(Self::column).collect()
    }

    #[inline]
    pub fn column(&self) -> Outcome<Column<'_>> {
        if let Some(width) = self.width {
            refuse!(BadArgument, argument: &self.name, value: format!("has {width} columns, but here it has to hold one value for each row."));
        }
        self.form.column(&self.name)
    }

    pub fn grid(&self) -> Outcome<Grid<'_>> {
        let name = &*self.name;
        let (array, mask) = match &self.form {
            Form::Masked { values, mask } => (&**values, mask.numbers()),
            other => (other, None),
        };
        let grid = match array {
            Form::Array(array) if let Some(numbers) = array.numbers() => {
                Grid::Array { name, numbers, mask }
            }
            Form::Frame { columns, .. } => {
                Grid::Frame(columns.iter().map(|form| form.column(name)).collect::<Outcome<_>>()?)
            }
            Form::Sparse { .. } => {
                return Err(Error::Type(format!(
                    "{name} cannot be sparse here. Pass {name}.toarray()."
                ))
                .into());
            }
            _ if self.width.is_none() => Grid::Frame(vec![self.column()?]),
            _ => {
                refuse!(BadArgument, argument: name, value: "has several columns, so it has to hold numbers, but it holds text.")
            }
        };
        grid.dtype()?;
        Ok(grid)
    }

    pub fn indicators(&self) -> Outcome<Indicators<'_>> {
        let Form::Sparse { width, parts } = &self.form else {
            return Ok(Indicators::Dense(self.grid()?));
        };
        let [starts, positions, values] = parts.each_ref().map(|part| numbers(&self.name, part));
        Ok(Indicators::Sparse(Sparse {
            name: &self.name,
            width: *width,
            starts: starts?,
            positions: positions?,
            values: values?,
        }))
    }

    /// If both are dataframes, puts these columns in the order of `other`'s, by name.
    pub fn match_columns(&mut self, other: &Self) -> Outcome<()> {
        if let (Form::Frame { names, columns }, Form::Frame { names: wanted, .. }) =
            (&mut self.form, &other.form)
            && self.width.is_some()
            && other.width.is_some()
        {
            let arguments = (&*other.name, wanted, &*self.name, &*names);
            let order: Vec<usize> =
                score_columns(names.py())?.call_method1("column_order", arguments)?.extract()?;
            let mut unplaced: Vec<_> = columns.drain(..).map(Some).collect();
            columns.extend(order.into_iter().filter_map(|index| unplaced[index].take()));
        }
        Ok(())
    }

    /// The names of the columns, if this is a dataframe.
    pub fn column_names(&self) -> Option<&Bound<'py, PyList>> {
        if let Form::Frame { names, .. } = &self.form { Some(names) } else { None }
    }

    /// A plain array of numbers.
    pub fn plain_numbers(&self) -> Outcome<Numbers<'_>> {
        let Form::Array(array) = &self.form else {
            refuse!("{} has to be a numpy array.", self.name)
        };
        numbers(&self.name, array)
    }

    /// The categories of an ordered categorical, in their order.
    pub fn order(&self) -> Outcome<Option<Labels>> {
        let form = if let Form::Frame { columns, .. } = &self.form
            && let [only] = &columns[..]
        {
            only
        } else {
            &self.form
        };
        let dictionaries = match form {
            Form::Categorical { entries, ordered: true, .. } => vec![entries.column(&self.name)?],
            Form::Arrow(chunks) if chunks.ordered => chunks.dictionaries(&self.name)?,
            _ => return Ok(None),
        };
        let orders = dictionaries.iter().filter(|entries| !entries.is_empty()).map(Labels::listed);
        let mut orders = orders.collect::<Result<Vec<_>, _>>()?;
        orders.dedup();
        if orders.len() > 1 {
            refuse!(
                "The chunks of {} have different ordered categories. Pass the order as labels.",
                self.name
            );
        }
        Ok(orders.pop())
    }
}
