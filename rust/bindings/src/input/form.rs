//! The few plain forms that any input is reduced to, and the column that each lends.

use std::sync::Arc;

use fourfold_core::Error;
use fourfold_core::column::{Chunk, Column, Dtype, Nulls, Numbers, Positions, Values};
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::array::{Array, Content};
use super::arrow::Chunks;
use super::lists;
use super::objects::Sequence;
use crate::error::Outcome;
use crate::output::Object;

pub enum Form<'py> {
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

pub fn numbers<'a>(name: &str, array: &'a Array<'_>) -> Outcome<Numbers<'a>> {
    Ok(array
        .numbers()
        .ok_or_else(|| fault!(BadArgument, argument: name, value: "has to hold numbers."))?)
}

impl<'py> Form<'py> {
    /// The common cases, which need no Python code.
    #[inline]
    pub fn direct(object: &Object<'py>, numeric: bool) -> Option<Self> {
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
        let sequence = Sequence::new(object).ok()?;
        let first = sequence.item(0).ok()?;
        let is_plain = first.is_instance_of::<PyString>()
            || first.is_instance_of::<PyInt>()
            || first.is_instance_of::<PyFloat>()
            || first.is_instance_of::<PyBytes>();
        is_plain.then_some(Self::Objects(sequence))
    }

    /// From what `adapt` returns: a tuple that starts with the name of a form.
    pub fn adapted(name: &str, adapted: &Object<'py>) -> Outcome<Self> {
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
    pub fn shape(&self) -> (usize, usize) {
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

    pub fn holds_objects(&self) -> bool {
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
    pub fn column<'a>(&'a self, name: &'a str) -> Outcome<Column<'a>> {
        match self {
            Self::Arrow(chunks) => chunks.column(name),
            Self::Frame { columns, .. } => columns[0].column(name),
            Self::Argmax { scores, classes } => {
                let entries = Arc::new(classes.column(name)?);
                let Some(tables) = scores.tables() else {
                    refuse!(BadArgument, argument: name, value: "has to hold numbers.")
                };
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
