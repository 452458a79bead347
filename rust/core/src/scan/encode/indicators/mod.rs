//! Reads and checks a block of multilabel rows, as bytes or as lists of the labels that are set.

mod sparse;

use std::ops::{BitAnd, BitOr, Range};

use crate::column::{self, Column, Grid, Indicators, Number, Scratch, Slice, Value, read_numbers};
use crate::runtime::{blocks, interruption, memory, prefetch_beyond};
use crate::scan::encode::Missing;
use crate::{Error, Result};

/// [`IndicatorReader::flags`] ends with this many zeros, so that a vector can start at any flag.
pub const STRIP: usize = 64;

/// What a block is read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// For each row, the labels that are set.
    Tags,
    /// Flags, one row after another.
    ByRow,
    /// Flags, one label after another.
    ByLabel,
}

const ZERO: u8 = 1;
const ONE: u8 = 2;
const MINUS_ONE: u8 = 4;
const OTHER: u8 = 8;

pub struct IndicatorReader<'c> {
    source: &'c Indicators<'c>,
    missing: Missing,
    scratch: Scratch,
    /// The columns of a dense source, once they are needed.
    columns: Vec<Column<'c>>,
    /// One byte, 0 or 1, for each row and label.
    pub flags: Vec<u8>,
    /// The labels that are set, in rising order within each row.
    tags: Vec<u32>,
    /// Where each row's tags start, and then where the last row's end.
    starts: Vec<u32>,
    /// For a sparse source, the place in the block of each tag's row.
    owners: Vec<u16>,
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
            owners: Vec::new(),
            columns: Vec::new(),
            incomplete: Vec::new(),
            has_zero: false,
            first_minus_one: None,
        }
    }

    /// A block has fewer than 2^16 rows.
    pub fn read(&mut self, rows: Range<usize>, form: Form) -> Result<()> {
        self.incomplete.clear();
        let (len, width) = (rows.len(), self.source.width());
        match (self.source, form) {
            (Indicators::Sparse(sparse), Form::Tags) => self.read_sparse(sparse, rows),
            (Indicators::Sparse(sparse), _) => {
                self.read_sparse(sparse, rows)?;
                self.flags.clear();
                self.size_flags(len)?;
                let (down, along) = if form == Form::ByRow { (width, 1) } else { (1, len) };
                // The places are worked out in vectors, so the loop that stores does nothing else.
                let places = self.scratch.take::<u32>(self.tags.len());
                let entries = places.iter_mut().zip(self.tags.iter().zip(&self.owners));
                vectorized!(_ => for (at, (&tag, &place)) in entries {
                    *at = u32::from(place) * down as u32 + tag * along as u32;
                });
                let (flags, (fours, rest)) = (&mut self.flags[..], places.as_chunks::<4>());
                fours.iter().for_each(|four| four.iter().for_each(|&at| flags[at as usize] = 1));
                rest.iter().for_each(|&at| flags[at as usize] = 1);
                Ok(())
            }
            (Indicators::Dense(grid), Form::Tags) => {
                self.read_dense(grid, rows, Form::ByRow).map(|()| self.list_tags(len))
            }
            (Indicators::Dense(grid), _) => self.read_dense(grid, rows, form),
        }
    }

    /// How many labels are set in a block of tags.
    pub fn count_tags(&self) -> usize {
        self.starts.last().map_or(0, |&end| end as usize)
    }

    #[inline]
    pub fn tags(&self, place: usize) -> &[u32] {
        &self.tags[self.starts[place] as usize..self.starts[place + 1] as usize]
    }

    /// The labels that are set in some rows of a sparse source, each with the place of its row.
    #[inline]
    pub fn entries(&self, places: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let span = self.starts[places.start] as usize..self.starts[places.end] as usize;
        let entries = self.tags[span.clone()].iter().zip(&self.owners[span]);
        entries.map(|(&tag, &place)| (tag as usize, place.into()))
    }

    fn size_flags(&mut self, rows: usize) -> Result<()> {
        let (width, len) = (self.source.width(), rows * self.source.width());
        let purpose = format_args!("rows of {width} labels");
        if u32::try_from(len).is_err() {
            return Err(memory::exhausted(purpose));
        }
        if self.flags.capacity() < len {
            // The flags, their tags or sums, and the numbers if they have to be gathered.
            memory::check_room(24 * len, purpose)?;
        }
        self.flags.resize(len + STRIP, 0);
        self.flags[len..].fill(0);
        Ok(())
    }

    fn list_tags(&mut self, rows: usize) {
        self.tags.resize(self.flags.len(), 0);
        self.starts.clear();
        let mut found = 0;
        for flags in self.flags.chunks_exact(self.source.width()).take(rows) {
            self.starts.push(found);
            for (label, &flag) in (0..).zip(flags) {
                self.tags[found as usize] = label;
                found += u32::from(flag);
            }
        }
        self.starts.push(found);
    }

    fn read_dense(&mut self, grid: &Grid<'c>, rows: Range<usize>, form: Form) -> Result<()> {
        self.size_flags(rows.len())?;
        let found = if form == Form::ByRow {
            read_flags(grid.read(rows.clone(), &mut self.scratch), &mut self.flags)
        } else {
            self.read_columns(grid, rows.clone())
        };
        self.has_zero |= found & ZERO != 0;
        let is_earlier = self.first_minus_one.is_none_or(|first| rows.start < first);
        if found & OTHER != 0 || (found & MINUS_ONE != 0 && is_earlier) {
            self.check_each(grid, rows)?;
        }
        Ok(())
    }

    /// Returns what [`to_flags`] does.
    fn read_columns(&mut self, grid: &Grid<'c>, rows: Range<usize>) -> u8 {
        self.columns.extend((self.columns.len()..grid.width()).map(|index| grid.column(index)));
        let mut found = 0;
        for (column, flags) in self.columns.iter().zip(self.flags.chunks_mut(rows.len())) {
            found |= match column.complete_slice(rows.clone(), &mut self.scratch) {
                Some(slice) => read_flags(slice, flags),
                None => {
                    let mut numbers = vec![0f64; rows.len()];
                    read_numbers(column, rows.clone(), &mut self.scratch, &mut numbers);
                    to_flags(&numbers, flags)
                }
            };
        }
        found
    }

    #[cold]
    fn check_each(&mut self, grid: &Grid<'_>, rows: Range<usize>) -> Result<()> {
        let (slice, width) = (grid.read(rows.clone(), &mut self.scratch), grid.width());
        for at in 0..rows.len() * width {
            let row = rows.start + at / width;
            match each_slice!(slice, numbers => classify(numbers[at])) {
                MINUS_ONE => self.first_minus_one = earlier(self.first_minus_one, Some(row)),
                OTHER if slice.value(at) == Value::Missing && self.missing == Missing::Drop => {
                    self.incomplete.push(at / width)
                }
                OTHER => return Err(not_an_indicator(grid.name(), row, slice.value(at))),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn absorb(&mut self, other: &Self) {
        self.has_zero |= other.has_zero;
        self.first_minus_one = earlier(self.first_minus_one, other.first_minus_one);
    }

    /// Beside zeros, -1 could mean absent or unknown.
    pub fn check_one_convention(&self) -> Result<()> {
        match self.first_minus_one.filter(|_| self.has_zero) {
            Some(row) => refuse!(MinusOneBesideZero, argument: self.source.name(), row: row),
            None => Ok(()),
        }
    }
}

/// Blocks do not come in order.
fn earlier(row: Option<usize>, other: Option<usize>) -> Option<usize> {
    row.into_iter().chain(other).min()
}

#[inline(always)]
fn classify(number: impl Number) -> u8 {
    let whole = number.to_small_whole();
    let known = (u8::from(whole == 0) * ZERO)
        | (u8::from(whole == 1) * ONE)
        | (u8::from(whole == -1) * MINUS_ONE);
    if known == 0 { OTHER } else { known }
}

/// As [`to_flags`]. Bytes that are all 0 or 1 are flags already, and only need to be checked.
fn read_flags(numbers: Slice<'_>, flags: &mut [u8]) -> u8 {
    #[inline(always)]
    fn copy(bytes: &[u8], flags: &mut [u8]) -> Option<u8> {
        let (mut any, mut all) = ([0; STRIP], [1; STRIP]);
        let (strips, rest) = bytes.as_chunks::<STRIP>();
        let (out, other_out) = flags[..bytes.len()].as_chunks_mut::<STRIP>();
        for (strip, out) in strips.iter().zip(out) {
            prefetch_beyond(strip);
            *out = *strip;
            for lane in 0..STRIP {
                (any[lane], all[lane]) = (any[lane] | strip[lane], all[lane] & strip[lane]);
            }
        }
        other_out.copy_from_slice(rest);
        let any = any.iter().fold(0, BitOr::bitor) | rest.iter().fold(0, BitOr::bitor);
        let all = all.iter().fold(1, BitAnd::bitand) & rest.iter().fold(1, BitAnd::bitand);
        (any <= 1).then(|| (any * ONE) | ((1 - all) * ZERO))
    }
    if let (bytes, 1) = numbers.bytes()
        && bytes.iter().take(8).all(|&byte| byte <= 1)
        && let Some(found) = vectorized!(_ => copy(bytes, flags))
    {
        return found;
    }
    vectorized!(_ => each_slice!(numbers, all => to_flags(all, flags)))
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
    fault!(NotAnIndicator, argument: name, row: row, value: value)
}

/// Visits each row's number and the columns that are set in it.
pub fn for_each_row(
    source: &Indicators<'_>,
    mut visit: impl FnMut(usize, &[u32]) -> Result<()>,
) -> Result<()> {
    let mut reader = IndicatorReader::new(source, Missing::Raise);
    for block in blocks(0..source.rows(), 64) {
        interruption::check_after(block.len() * source.width())?;
        reader.read(block.clone(), Form::Tags)?;
        block.enumerate().try_for_each(|(place, row)| visit(row, reader.tags(place)))?;
    }
    reader.check_one_convention()
}

/// The column that is set in each row.
pub fn one_hot_classes(source: &Indicators<'_>) -> Result<Vec<u32>> {
    let mut classes = memory::with_capacity(source.rows(), "so many labels")?;
    for_each_row(source, |row, tags| {
        if tags.len() != 1 {
            refuse!(SeveralTrueClasses, argument: source.name(), row: row, value: tags.len());
        }
        classes.push(tags[0]);
        Ok(())
    })?;
    Ok(classes)
}
