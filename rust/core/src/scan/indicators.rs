//! Reads and checks a block of multilabel rows, as bytes or as lists of the labels that are set.

use std::ops::Range;

use super::Missing;
use super::numbers::read_numbers;
use super::threads::blocks;
use crate::column::{
    self, Chunk, Column, Grid, Indicators, Number, Numbers, Scratch, Sparse, Value,
};
use crate::{Error, Result, memory};

/// [`IndicatorReader::flags`] has this many spare bytes, so that a vector can start at any flag.
pub(super) const STRIP: usize = 64;

const ZERO: u8 = 1;
const ONE: u8 = 2;
const MINUS_ONE: u8 = 4;
const OTHER: u8 = 8;

pub(super) struct IndicatorReader<'c> {
    source: &'c Indicators<'c>,
    missing: Missing,
    scratch: Scratch,
    /// One byte, 0 or 1, for each row and label of a dense block.
    pub flags: Vec<u8>,
    /// The labels that are set, in rising order within each row.
    tags: Vec<u32>,
    /// Where each row's tags start, and then where the last row's end.
    starts: Vec<usize>,
    /// The places in the block of the rows with a missing entry.
    pub incomplete: Vec<usize>,
    has_zero: bool,
    first_minus_one: Option<usize>,
}

impl<'c> IndicatorReader<'c> {
    pub fn new(source: &'c Indicators<'c>, missing: Missing) -> Self {
        Self {
            source,
            missing,
            scratch: Scratch::default(),
            flags: Vec::new(),
            tags: Vec::new(),
            starts: Vec::new(),
            incomplete: Vec::new(),
            has_zero: false,
            first_minus_one: None,
        }
    }

    /// Fills `flags` if the source is dense, and the lists of tags if it is sparse.
    pub fn read(&mut self, rows: Range<usize>) -> Result<()> {
        self.incomplete.clear();
        match self.source {
            Indicators::Dense(grid) => self.read_dense(grid, rows),
            Indicators::Sparse(sparse) => self.read_sparse(sparse, rows),
        }
    }

    /// Makes [`Self::tags`] work for the block that was read, whichever its form.
    pub fn list_tags(&mut self, rows: usize) {
        let Indicators::Dense(grid) = self.source else { return };
        self.tags.resize(self.flags.len(), 0);
        self.starts.clear();
        let mut found = 0;
        for flags in self.flags.chunks_exact(grid.width()).take(rows) {
            self.starts.push(found);
            for (label, &flag) in (0..).zip(flags) {
                self.tags[found] = label;
                found += usize::from(flag);
            }
        }
        self.starts.push(found);
    }

    /// At least the number of labels that are set in the block.
    pub fn most_tags(&self) -> usize {
        self.tags.len().max(self.flags.len())
    }

    #[inline]
    pub fn tags(&self, place: usize) -> &[u32] {
        &self.tags[self.starts[place]..self.starts[place + 1]]
    }

    fn read_dense(&mut self, grid: &Grid<'_>, rows: Range<usize>) -> Result<()> {
        let width = grid.width();
        if self.flags.len() < rows.len() * width {
            // The flags, their tags, and the numbers if they have to be gathered.
            memory::check_room(16 * rows.len() * width, format_args!("rows of {width} labels"))?;
        }
        self.flags.resize(rows.len() * width + STRIP, 0);
        let slice = grid.read(rows.clone(), &mut self.scratch);
        let flags = &mut self.flags[..];
        let found = vectorized!(_ => each_slice!(slice, numbers => to_flags(numbers, flags)));
        self.has_zero |= found & ZERO != 0;
        if found & OTHER != 0 || (found & MINUS_ONE != 0 && self.first_minus_one.is_none()) {
            for at in 0..rows.len() * width {
                let row = rows.start + at / width;
                match each_slice!(slice, numbers => classify(numbers[at])) {
                    MINUS_ONE => _ = self.first_minus_one.get_or_insert(row),
                    OTHER if slice.value(at) == Value::Missing && self.missing == Missing::Drop => {
                        self.incomplete.push(at / width)
                    }
                    OTHER => return Err(not_an_indicator(grid.name(), row, slice.value(at))),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn read_sparse(&mut self, sparse: &Sparse<'_>, rows: Range<usize>) -> Result<()> {
        let corrupt = || {
            Error::Value(format!(
                "{} is a damaged sparse matrix: an index is out of range.",
                sparse.name
            ))
        };
        let bounds: Vec<i64> = self.numbers(sparse.starts, rows.start..rows.end + 1)?;
        let stored = sparse.positions.items.rows().min(sparse.values.items.rows());
        if !bounds.is_sorted() || bounds[0] < 0 || bounds[rows.len()] as usize > stored {
            return Err(corrupt());
        }
        let entries = bounds[0] as usize..bounds[rows.len()] as usize;
        let positions: Vec<i64> = self.numbers(sparse.positions, entries.clone())?;
        let values: Vec<f64> = self.numbers(sparse.values, entries.clone())?;
        if positions
            .iter()
            .zip(&values)
            .any(|(&position, value)| position as u64 >= sparse.width as u64 && !value.is_nan())
        {
            return Err(corrupt());
        }
        let all_ones = values.iter().fold(true, |all, &value| all & (value == 1.0));
        self.has_zero |= entries.len() < rows.len() * sparse.width;
        self.tags.clear();
        self.starts.clear();
        for (place, bounds) in bounds.windows(2).enumerate() {
            self.starts.push(self.tags.len());
            let own = bounds[0] as usize - entries.start..bounds[1] as usize - entries.start;
            let (positions, values) = (&positions[own.clone()], &values[own]);
            if all_ones && positions.is_sorted_by(|earlier, later| earlier < later) {
                self.tags.extend(positions.iter().map(|&position| position as u32));
            } else {
                self.add_untidy_row(sparse, rows.start, place, positions, values)?;
            }
        }
        self.starts.push(self.tags.len());
        Ok(())
    }

    /// Entries for one position add up, as they do in scipy.
    fn add_untidy_row(
        &mut self,
        sparse: &Sparse<'_>,
        first_row: usize,
        place: usize,
        positions: &[i64],
        values: &[f64],
    ) -> Result<()> {
        let mut entries: Vec<(i64, f64)> =
            positions.iter().copied().zip(values.iter().copied()).collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
            let sum: f64 = repeats.iter().map(|entry| entry.1).sum();
            match classify(if sparse.values.dtype == column::Dtype::Bool {
                sum.min(1.0)
            } else {
                sum
            }) {
                ONE => self.tags.push(repeats[0].0 as u32),
                ZERO => self.has_zero = true,
                MINUS_ONE => _ = self.first_minus_one.get_or_insert(first_row + place),
                _ if sum.is_nan() && self.missing == Missing::Drop => self.incomplete.push(place),
                _ => {
                    return Err(not_an_indicator(
                        sparse.name,
                        first_row + place,
                        Value::of_float(sum),
                    ));
                }
            }
        }
        Ok(())
    }

    fn numbers<T: super::numbers::Reading + bytemuck::Zeroable>(
        &mut self,
        numbers: Numbers<'_>,
        range: Range<usize>,
    ) -> Result<Vec<T>> {
        let mut out = memory::zeros(range.len(), "a block of sparse rows")?;
        read_numbers(
            &Column::new("", [Chunk::numbers(numbers)]),
            range,
            &mut self.scratch,
            &mut out,
        );
        Ok(out)
    }

    pub fn absorb(&mut self, other: &Self) {
        self.has_zero |= other.has_zero;
        self.first_minus_one = self.first_minus_one.into_iter().chain(other.first_minus_one).min();
    }

    /// Beside zeros, -1 could mean absent or unknown.
    pub fn check_one_convention(&self) -> Result<()> {
        match self.first_minus_one.filter(|_| self.has_zero) {
            Some(row) => refuse!(
                "{} has -1 at row {row} and also zeros. Mark absent labels with just one of them.",
                self.source.name()
            ),
            None => Ok(()),
        }
    }
}

#[inline(always)]
fn classify(number: impl Number) -> u8 {
    let whole = number.to_small_whole();
    let known = (u8::from(whole == 0) * ZERO)
        | (u8::from(whole == 1) * ONE)
        | (u8::from(whole == -1) * MINUS_ONE);
    if known == 0 { OTHER } else { known }
}

/// Returns which of [`ZERO`], [`ONE`], [`MINUS_ONE`] and [`OTHER`] occur.
#[inline(always)]
fn to_flags(numbers: &[impl Number], flags: &mut [u8]) -> u8 {
    let mut found = 0;
    for (flag, &number) in flags.iter_mut().zip(numbers) {
        let class = classify(number);
        *flag = u8::from(class == ONE);
        found |= class;
    }
    found
}

#[cold]
fn not_an_indicator(name: &str, row: usize, value: Value<'_>) -> Error {
    if value == Value::Missing {
        return column::missing(name, "label", row);
    }
    Error::Value(format!(
        "{name} has {value} at row {row}. Two-dimensional labels are multilabel indicators, which \
         hold 0 and 1, or -1 and 1. If these are scores, apply a threshold or take the argmax \
         first."
    ))
}

/// Visits each row's number and the columns that are set in it.
pub(super) fn for_each_row(
    source: &Indicators<'_>,
    mut visit: impl FnMut(usize, &[u32]) -> Result<()>,
) -> Result<()> {
    let mut reader = IndicatorReader::new(source, Missing::Raise);
    for block in blocks(0..source.rows(), 64) {
        reader.read(block.clone())?;
        reader.list_tags(block.len());
        block.enumerate().try_for_each(|(place, row)| visit(row, reader.tags(place)))?;
    }
    reader.check_one_convention()
}

/// The column that is set in each row.
pub fn one_hot_classes(source: &Indicators<'_>) -> Result<Vec<u32>> {
    let mut classes = memory::with_capacity(source.rows(), "so many labels")?;
    for_each_row(source, |row, tags| {
        if tags.len() != 1 {
            refuse!(
                "{} has {} labels at row {row}. This metric needs one true class a row.",
                source.name(),
                tags.len()
            );
        }
        classes.push(tags[0]);
        Ok(())
    })?;
    Ok(classes)
}
