//! Input with several values a row: a matrix of scores, or multilabel indicators.

use std::any::TypeId;
use std::ops::Range;

use bytemuck::{Pod, cast_slice};

use super::reading::convert;
use super::{Chunk, Column, Dtype, Nulls, Numbers, Reading, Scratch, Slice, Values, read_numbers};
use crate::Result;

#[derive(Clone)]
pub enum Grid<'a> {
    /// One two-dimensional array, with a mask of the same shape if some entries are missing.
    Array { name: &'a str, numbers: Numbers<'a>, mask: Option<Numbers<'a>> },
    /// The columns of a dataframe: at least one, all of one length.
    Frame(Vec<Column<'a>>),
}

impl<'a> Grid<'a> {
    pub fn name(&self) -> &'a str {
        match self {
            Self::Array { name, .. } => name,
            Self::Frame(columns) => columns[0].name,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Array { numbers, .. } => numbers.items.rows(),
            Self::Frame(columns) => columns[0].len(),
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Array { numbers, .. } => numbers.items.columns(),
            Self::Frame(columns) => columns.len(),
        }
    }

    /// The type that the columns share, or else `F64`.
    pub fn dtype(&self) -> Result<Dtype> {
        match self {
            Self::Array { numbers, .. } => Ok(numbers.dtype),
            Self::Frame(columns) => {
                columns.iter().try_fold(columns[0].numeric_dtype()?, |shared, column| {
                    Ok(if column.numeric_dtype()? == shared { shared } else { Dtype::F64 })
                })
            }
        }
    }

    pub fn is_shareable(&self) -> bool {
        match self {
            Self::Array { .. } => true,
            Self::Frame(columns) => columns.iter().all(Column::is_shareable),
        }
    }

    pub fn column(&self, index: usize) -> Column<'a> {
        match self {
            Self::Array { name, numbers, mask } => {
                let pick = |all: &Numbers<'a>| Numbers { items: all.items.column(index), ..*all };
                let (values, nulls) = (Values::Numbers(pick(numbers)), mask.as_ref().map(pick));
                Column::new(
                    name,
                    [Chunk { len: self.rows(), values, nulls: nulls.map(Nulls::Mask) }],
                )
            }
            Self::Frame(columns) => columns[index].clone(),
        }
    }

    /// The values of some rows, in row order. A missing value comes as NaN.
    pub fn read<'s>(&'s self, rows: Range<usize>, scratch: &'s mut Scratch) -> Slice<'s> {
        if let Self::Array { numbers, mask: None, .. } = self {
            return numbers.read(rows, scratch);
        }
        // Large integers stay exact, unless one is missing.
        let dtype = self.dtype().ok();
        let len = rows.len() * self.width();
        if dtype == Some(Dtype::I64) && self.gather::<i64>(rows.clone(), scratch.take(len)) {
            return Slice::I64(scratch.take(len));
        }
        if dtype == Some(Dtype::U64) && self.gather::<u64>(rows.clone(), scratch.take(len)) {
            return Slice::U64(scratch.take(len));
        }
        self.gather::<f64>(rows, scratch.take(len));
        Slice::F64(scratch.take(len))
    }

    /// As [`Self::read`], in a type that holds the values.
    pub fn read_as<'s, T: Reading + Pod>(
        &'s self,
        rows: Range<usize>,
        [scratch, converted]: &'s mut [Scratch; 2],
    ) -> &'s [T] {
        let len = rows.len() * self.width();
        let Self::Array { numbers, mask: None, .. } = self else {
            self.gather::<T>(rows, converted.take(len));
            return converted.take(len);
        };
        match numbers.read(rows, scratch) {
            Slice::F32(floats) if TypeId::of::<T>() == TypeId::of::<f32>() => cast_slice(floats),
            Slice::F64(floats) if TypeId::of::<T>() == TypeId::of::<f64>() => cast_slice(floats),
            other => {
                let out = converted.take(len);
                each_slice!(other, numbers => convert(numbers, out));
                out
            }
        }
    }

    /// Returns false if an entry is marked as null.
    fn gather<T: Reading>(&self, rows: Range<usize>, out: &mut [T]) -> bool {
        let (mut numbers, mut scratch, mut complete) =
            (vec![T::default(); rows.len()], Scratch::default(), true);
        for index in 0..self.width() {
            let mut read = |column: &Column<'_>| {
                read_numbers(column, rows.clone(), &mut scratch, &mut numbers)
            };
            complete &= match self {
                Self::Frame(columns) => read(&columns[index]),
                Self::Array { .. } => read(&self.column(index)),
            };
            out.chunks_exact_mut(self.width())
                .zip(&numbers)
                .for_each(|(line, &number)| line[index] = number);
        }
        complete
    }
}

/// A matrix in compressed sparse rows. A row's entries may be unsorted, repeated or zero.
#[derive(Clone, Copy)]
pub struct Sparse<'a> {
    pub name: &'a str,
    pub width: usize,
    /// Where each row's entries start, and at the end where the last row's stop.
    pub starts: Numbers<'a>,
    pub positions: Numbers<'a>,
    pub values: Numbers<'a>,
}

/// Multilabel data: one column for each label, and a 1 where a row has it.
#[derive(Clone)]
pub enum Indicators<'a> {
    Dense(Grid<'a>),
    Sparse(Sparse<'a>),
}

impl<'a> Indicators<'a> {
    pub fn name(&self) -> &'a str {
        match self {
            Self::Dense(grid) => grid.name(),
            Self::Sparse(sparse) => sparse.name,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(grid) => grid.rows(),
            Self::Sparse(sparse) => sparse.starts.items.rows().saturating_sub(1),
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Dense(grid) => grid.width(),
            Self::Sparse(sparse) => sparse.width,
        }
    }

    pub fn is_shareable(&self) -> bool {
        match self {
            Self::Dense(grid) => grid.is_shareable(),
            Self::Sparse(_) => true,
        }
    }
}
