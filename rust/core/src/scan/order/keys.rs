//! Reads a block of scores as keys, beside each row's class.

use std::ops::Range;

use super::Scored;
use crate::column::{self, Column, Reading, Scratch, Value, read_numbers};
use crate::counts::{Key, Scale, narrow_key};
use crate::scan::encode::Missing;
use crate::scan::encode::classes::ClassReader;
use crate::{Error, Result};

/// A type that scores are read as, which holds those of its dtypes exactly.
pub trait Score: Reading + bytemuck::Pod + Send + Sync {
    type Key: Key;

    const SCALE: Scale;

    fn key(self) -> Self::Key;

    #[inline(always)]
    fn is_finite(self) -> bool {
        true
    }
}

/// Narrow keys sort twice as fast, in half the memory.
impl Score for f32 {
    type Key = u32;

    const SCALE: Scale = Scale::Float;

    #[inline(always)]
    fn key(self) -> u32 {
        narrow_key(self)
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        self.abs() < Self::INFINITY
    }
}

impl Score for f64 {
    type Key = u64;

    const SCALE: Scale = Scale::Float;

    #[inline(always)]
    fn key(self) -> u64 {
        Scale::float_key(self)
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        self.abs() < Self::INFINITY
    }
}

impl Score for i64 {
    type Key = u64;

    const SCALE: Scale = Scale::Signed;

    #[inline(always)]
    fn key(self) -> u64 {
        Scale::signed_key(self)
    }
}

impl Score for u64 {
    type Key = u64;

    const SCALE: Scale = Scale::Unsigned;

    #[inline(always)]
    fn key(self) -> u64 {
        !self
    }
}

/// Calls `$function::<T>(..)` with the narrowest [`Score`] type that holds a dtype.
macro_rules! with_score_type {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {
        match $dtype {
            $crate::column::Dtype::I64 => $function::<i64>($($argument),*),
            $crate::column::Dtype::U64 => $function::<u64>($($argument),*),
            $crate::column::Dtype::I32
            | $crate::column::Dtype::U32
            | $crate::column::Dtype::F64 => $function::<f64>($($argument),*),
            _ => $function::<f32>($($argument),*),
        }
    };
}
pub(crate) use with_score_type;

pub const BLOCK: usize = 512;

pub struct KeyReader<'c, T: Score> {
    pub scored: &'c Scored<'c>,
    pub classes: ClassReader<'c>,
    scratch: Scratch,
    scores: Vec<T>,
    pub keys: Vec<T::Key>,
    /// The places in the block of the rows that are ignored, or lack a label or a score.
    pub incomplete: Vec<usize>,
}

impl<'c, T: Score> KeyReader<'c, T> {
    pub fn new(scored: &'c Scored<'c>) -> Result<Self> {
        let classes = ClassReader::new(scored.truth)?;
        Ok(Self {
            scored,
            classes,
            scratch: Scratch::default(),
            scores: Vec::new(),
            keys: Vec::new(),
            incomplete: Vec::new(),
        })
    }

    /// The position that marks a row as positive.
    pub fn positive(&self) -> u32 {
        self.scored.positive.map_or(u32::MAX, |position| position as u32)
    }

    /// Reads a block and leaves out its incomplete rows, which changes the order of the others.
    pub fn read_complete_rows(&mut self, rows: Range<usize>) -> Result<()> {
        self.read(rows)?;
        for &place in self.incomplete.iter().rev() {
            self.keys.swap_remove(place);
            self.classes.positions.swap_remove(place);
        }
        Ok(())
    }

    pub fn read(&mut self, rows: Range<usize>) -> Result<()> {
        let Scored { scores: column, missing, truth, ignored, .. } = *self.scored;
        self.scores.resize(rows.len(), T::default());
        self.keys.resize(rows.len(), T::Key::default());
        self.incomplete.clear();
        let labelled = self.classes.read(rows.clone(), missing)?;
        let complete = read_numbers(column, rows.clone(), &mut self.scratch, &mut self.scores);
        let pairs = self.keys.iter_mut().zip(&self.scores);
        let finite = vectorized!(_ => pairs.fold(true, |finite, (key, score)| {
            *key = score.key();
            finite & score.is_finite()
        }));
        let ignored = ignored.map(|at| at as u32).filter(|at| self.classes.positions.contains(at));
        if labelled && complete && finite && ignored.is_none() {
            return Ok(());
        }
        for (place, row) in rows.enumerate() {
            if Some(self.classes.positions[place]) == ignored {
                self.incomplete.push(place);
                continue;
            }
            let score = self.scores[place];
            let is_usable = score.is_finite()
                && (complete || T::SCALE == Scale::Float || !is_missing(column, row));
            if !is_usable && (missing == Missing::Raise || !is_missing(column, row)) {
                return Err(not_finite(column.name, row, is_missing(column, row)));
            }
            if !is_usable || self.classes.positions[place] as usize >= truth.classes.len() {
                self.incomplete.push(place);
            }
        }
        Ok(())
    }
}

fn is_missing(column: &Column<'_>, row: usize) -> bool {
    column.with_value(row, &mut |value| value == Value::Missing)
}

#[cold]
pub fn not_finite(name: &str, row: usize, is_missing: bool) -> Error {
    if is_missing {
        return column::missing(name, "score", row);
    }
    fault!(InfiniteScore, argument: name, row: row)
}
