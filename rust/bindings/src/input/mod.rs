//! Whatever a caller passes, held so that the core can borrow it as a column or a grid.
//!
//! Arrays and flat lists are taken here. Everything else first goes to `fourfold._adapters`, which
//! knows the libraries and hands back one of a few plain forms.

mod array;
mod arrow;
mod lists;
mod objects;

use std::borrow::Cow;
use std::sync::Arc;

use fourfold_core::Error;
use fourfold_core::column::{
    Chunk, Column, Dtype, Grid, Indicators, Nulls, Numbers, Positions, Sparse, Values,
};
use fourfold_core::labels::Labels;
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::error::Outcome;
use crate::output::Object;
use array::{Array, Content};
use arrow::Chunks;
use objects::Sequence;
pub use objects::with_scalar;

fn adapters(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("fourfold._adapters").map(Bound::unbind))?.bind(py))
}

pub struct Input<'py> {
    pub name: Cow<'static, str>,
    form: Form<'py>,
    /// Rows, and columns if there are several.
    rows: usize,
    width: Option<usize>,
}

enum Form<'py> {
    Array(Array<'py>),
    Objects(Sequence<'py>),
    Masked {
        values: Box<Self>,
        mask: Array<'py>,
    },
    Categorical {
        positions: Array<'py>,
        entries: Box<Self>,
        ordered: bool,
    },
    Arrow(Chunks),
    /// The class with the highest score. The scores have three axes: two of rows, then the classes.
    Argmax {
        scores: Array<'py>,
        classes: Box<Self>,
    },
    Frame {
        names: Bound<'py, PyList>,
        columns: Vec<Self>,
    },
    Sparse {
        width: usize,
        parts: Box<[Array<'py>; 3]>,
    },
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
            refuse!("{name} has no columns, so there is nothing to score.");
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
        self.rows.saturating_mul(self.width.unwrap_or(1))
    }

    pub fn holds_objects(&self) -> bool {
        self.form.holds_objects()
    }

    /// The key columns of `by=`, from their names and the data of each.
    pub fn keys(names: &[String], columns: &[Object<'py>]) -> Outcome<Vec<Self>> {
        names
            .iter()
            .zip(columns)
            .map(|(name, data)| Self::new(format!("by[{name:?}]").into(), data, false))
            .collect()
    }

    pub fn columns(inputs: &[Self]) -> Outcome<Vec<Column<'_>>> {
        inputs.iter().map(Self::column).collect()
    }

    #[inline]
    pub fn column(&self) -> Outcome<Column<'_>> {
        if let Some(width) = self.width {
            refuse!(
                "{} has {width} columns, but here it has to hold one value for each row.",
                self.name
            );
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
                refuse!("{name} has several columns, so it has to hold numbers, but it holds text.")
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
        {
            let arguments = (&*other.name, wanted, &*self.name, &*names);
            let order: Vec<usize> =
                adapters(names.py())?.call_method1("column_order", arguments)?.extract()?;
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

fn numbers<'a>(name: &str, array: &'a Array<'_>) -> Outcome<Numbers<'a>> {
    Ok(array.numbers().ok_or_else(|| Error::Value(format!("{name} has to hold numbers.")))?)
}

impl<'py> Form<'py> {
    /// The common cases, which need no Python code.
    #[inline]
    fn direct(object: &Object<'py>, numeric: bool) -> Option<Self> {
        if let Ok(array) = object.cast_exact::<PyUntypedArray>() {
            let array = Array::new(array)?;
            return match (array.content, array.shape().len()) {
                (Content::Numbers(_), 1 | 2) | (Content::Bytes | Content::Chars, 1) => {
                    Some(Self::Array(array))
                }
                (_, 1) if !numeric => Self::flat(object),
                _ => None,
            };
        }
        let is_sequence =
            object.is_exact_instance_of::<PyList>() || object.is_exact_instance_of::<PyTuple>();
        let flat = (is_sequence && !numeric).then(|| Self::flat(object)).flatten();
        flat.or_else(|| Self::direct(&lists::pack_numbers(object.cast_exact().ok()?)?, numeric))
    }

    /// A sequence whose first item shows that it is not nested.
    fn flat(object: &Object<'py>) -> Option<Self> {
        let first = object.get_item(0).ok()?;
        let is_plain = first.is_instance_of::<PyString>()
            || first.is_instance_of::<PyInt>()
            || first.is_instance_of::<PyFloat>()
            || first.is_instance_of::<PyBytes>();
        is_plain.then(|| Sequence::new(object).ok().map(Self::Objects))?
    }

    /// From what `adapt` returns: a tuple that starts with the name of a form.
    fn adapted(name: &str, adapted: &Object<'py>) -> Outcome<Self> {
        let part = |index: usize| adapted.get_item(index);
        let inner = |index: usize| Self::adapted(name, &part(index)?).map(Box::new);
        Ok(match part(0)?.extract::<&str>()? {
            "array" => Self::Array(Array::of(&part(1)?)?),
            "bfloat16" => {
                let mut bits = Array::of(&part(1)?)?;
                if bits.content == Content::Numbers(Dtype::I16) {
                    bits.content = Content::Numbers(Dtype::BF16);
                }
                Self::Array(bits)
            }
            "objects" => Self::Objects(Sequence::new(&part(1)?)?),
            "masked" => Self::Masked { values: inner(1)?, mask: Array::of(&part(2)?)? },
            "categorical" => Self::Categorical {
                positions: Array::of(&part(1)?)?,
                entries: inner(2)?,
                ordered: part(3)?.extract()?,
            },
            "argmax" if let Self::Array(scores) = *inner(1)? => {
                Self::Argmax { scores, classes: inner(2)? }
            }
            "frame" => {
                let columns = part(2)?.try_iter()?.map(|column| Self::adapted(name, &column?));
                Self::Frame {
                    names: part(1)?.cast_into().map_err(PyErr::from)?,
                    columns: columns.collect::<Outcome<_>>()?,
                }
            }
            "sparse" => {
                let array = |index| Array::of(&part(index)?);
                Self::Sparse {
                    width: part(1)?.extract()?,
                    parts: Box::new([array(2)?, array(3)?, array(4)?]),
                }
            }
            _ => {
                let chunks = Chunks::import(name, &part(1)?)?;
                let Some(fields) = chunks.fields(name)? else { return Ok(Self::Arrow(chunks)) };
                let names = PyList::new(adapted.py(), fields.iter().map(|field| field.0))?;
                Self::Frame {
                    names,
                    columns: fields.into_iter().map(|field| Self::Arrow(field.1)).collect(),
                }
            }
        })
    }

    /// Rows and columns.
    #[inline]
    fn shape(&self) -> (usize, usize) {
        match self {
            Self::Array(array) | Self::Categorical { positions: array, .. } => {
                (array.axis(0).len, array.axis(1).len)
            }
            Self::Objects(sequence) => (sequence.len, 1),
            Self::Masked { values, .. } => values.shape(),
            Self::Arrow(chunks) => (chunks.len(), 1),
            Self::Argmax { scores, .. } => (scores.axis(0).len * scores.axis(1).len, 1),
            Self::Frame { columns, .. } => {
                (columns.first().map_or(0, |first| first.shape().0), columns.len())
            }
            Self::Sparse { width, parts } => (parts[0].axis(0).len.saturating_sub(1), *width),
        }
    }

    fn holds_objects(&self) -> bool {
        match self {
            Self::Objects(_) => true,
            Self::Masked { values: inner, .. }
            | Self::Argmax { classes: inner, .. }
            | Self::Categorical { entries: inner, .. } => inner.holds_objects(),
            Self::Frame { columns, .. } => columns.iter().any(Self::holds_objects),
            Self::Array(_) | Self::Arrow(_) | Self::Sparse { .. } => false,
        }
    }

    #[inline]
    fn column<'a>(&'a self, name: &'a str) -> Outcome<Column<'a>> {
        match self {
            Self::Arrow(chunks) => chunks.column(name),
            Self::Frame { columns, .. } => columns[0].column(name),
            Self::Argmax { scores, classes } => {
                let entries = Arc::new(classes.column(name)?);
                let Some(tables) = scores.tables() else { refuse!("{name} has to hold numbers.") };
                Ok(Column::new(
                    name,
                    tables.map(|table| {
                        let values = Values::Dictionary {
                            positions: Positions::Argmax(table),
                            entries: entries.clone(),
                        };
                        Chunk { len: table.items.rows(), values, nulls: None }
                    }),
                ))
            }
            _ => Ok(Column::new(name, [self.chunk(name)?])),
        }
    }

    #[inline]
    fn chunk<'a>(&'a self, name: &'a str) -> Outcome<Chunk<'a>> {
        let values = match self {
            Self::Array(array) if let Some(values) = array.values() => values,
            Self::Objects(sequence) => Values::Objects(sequence),
            Self::Masked { values, mask } => {
                return Ok(Chunk {
                    nulls: Some(Nulls::Mask(numbers(name, mask)?)),
                    ..values.chunk(name)?
                });
            }
            Self::Categorical { positions, entries, .. } => Values::Dictionary {
                positions: Positions::Stored(numbers(name, positions)?),
                entries: entries.column(name)?.into(),
            },
            _ => {
                let message = format!(
                    "{name} is sparse, which is for multilabel data with two or more columns. \
                     Pass {name}.toarray()."
                );
                return Err(Error::Type(message).into());
            }
        };
        Ok(Chunk { len: self.shape().0, values, nulls: None })
    }
}
