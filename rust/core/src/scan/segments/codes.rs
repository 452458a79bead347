//! Gives the values of a column codes from zero up, without gaps, so that tables can be small.

use std::ops::Range;

use hashbrown::HashMap;

use super::Reader;
use super::crossings::Extent;
use crate::column::{Column, Dtype, Scratch, read_numbers};
use crate::labels::{Codebook, Kinds, Label};
use crate::runtime::{blocks, interruption};
use crate::scan::encode::encoder::Encoder;
use crate::{Error, FaultKind, Result};

pub(super) const BLOCK: usize = 2048;
const UNSET: u32 = u32::MAX;
/// A codebook's window is held to what suits so many rows, which keeps a [`Translation`] small.
const ROWS_OF_A_WINDOW: usize = 1 << 14;
/// With more edges, a binary search is faster than comparing with each.
const FEW_EDGES: usize = 32;

#[derive(Clone, Copy)]
pub struct Feature<'c> {
    pub column: &'c Column<'c>,
    /// They rise. A row's value is then the number of edges that it reaches.
    pub edges: Option<&'c [f64]>,
}

/// From some numbering with gaps to codes.
#[derive(Default)]
struct Translation {
    codes: Vec<u32>,
    /// These numbers have the codes from zero up, so a subtraction translates them.
    run: Range<u32>,
}

impl Translation {
    /// `code_of` is asked once for each number, and for those of a block in rising order.
    fn apply(
        &mut self,
        numbers: &mut [u32],
        mut code_of: impl FnMut(u32) -> Result<u32>,
    ) -> Result<()> {
        let start = self.run.start;
        let farthest = vectorized!(_ => {
            numbers.iter().map(|number| number.wrapping_sub(start)).fold(0, u32::max)
        });
        if farthest < self.run.end - start {
            if start > 0 {
                vectorized!(_ => numbers.iter_mut().for_each(|number| *number -= start));
            }
            return Ok(());
        }
        let known = |codes: &[u32], number: u32| *codes.get(number as usize).unwrap_or(&UNSET);
        let mut new: Vec<_> =
            numbers.iter().copied().filter(|&own| known(&self.codes, own) == UNSET).collect();
        new.sort_unstable();
        new.dedup();
        for number in new {
            self.codes.resize(self.codes.len().max(number as usize + 1), UNSET);
            let code = code_of(number)?;
            self.codes[number as usize] = code;
            if code == 0 && self.run.is_empty() {
                self.run = number..number;
            }
            if number == self.run.end && code == self.run.end - self.run.start {
                self.run.end += 1;
            }
        }
        numbers.iter_mut().for_each(|number| *number = known(&self.codes, *number));
        Ok(())
    }
}

/// Reads labels, or keys, as the codes that its caller chooses.
pub(super) struct Coder<'c> {
    encoder: Encoder<'c>,
    book: Codebook,
    translation: Translation,
}

impl<'c> Coder<'c> {
    pub fn new(column: &'c Column<'c>) -> Self {
        let (book, translation) = Default::default();
        Self { encoder: Encoder::new(column), book, translation }
    }

    pub fn encode(
        &mut self,
        rows: Range<usize>,
        out: &mut [u32],
        mut code_of: impl FnMut(Label) -> Result<u32>,
    ) -> Result<Kinds> {
        interruption::check_after(rows.len() * self.encoder.column.row_cost().max(8))?;
        loop {
            if let Some(kinds) = self.encoder.encode(rows.clone(), &mut self.book, out)? {
                self.translation.apply(out, |number| code_of(self.book.label(number)))?;
                return Ok(kinds);
            }
            self.book = self.encoder.widen(rows.clone(), &self.book, ROWS_OF_A_WINDOW);
            self.encoder.forget_codes();
            self.translation = Translation::default();
        }
    }
}

struct Ranges {
    edges: Vec<f64>,
    scratch: Scratch,
    numbers: Vec<f64>,
    translation: Translation,
}

impl Ranges {
    fn new(column: &Column<'_>, edges: &[f64]) -> Self {
        // The float32 that was written as 0.7 lies below the float64, and still has to reach it.
        let rounded = |&edge: &f64| match column.dtype() {
            Some(Dtype::F32) => f64::from(edge as f32),
            _ => edge,
        };
        let (scratch, translation) = Default::default();
        Self { edges: edges.iter().map(rounded).collect(), scratch, numbers: vec![], translation }
    }

    fn encode(
        &mut self,
        column: &Column<'_>,
        rows: Range<usize>,
        out: &mut [u32],
        mut code_of: impl FnMut(Label) -> Result<u32>,
    ) -> Result<Kinds> {
        interruption::check_after(32 * rows.len())?;
        column.numeric_dtype()?;
        self.numbers.resize(rows.len(), 0.0);
        read_numbers(column, rows, &mut self.scratch, &mut self.numbers);
        let (edges, numbers) = (&self.edges[..], &self.numbers[..]);
        let missing = edges.len() as u32 + 1;
        vectorized!(_ => reached(edges, numbers, missing, out));
        self.translation.apply(out, |range| {
            code_of(if range == missing { Label::Null } else { Label::Int(range.into()) })
        })?;
        Ok(Kinds::INT)
    }
}

/// Writes how many of the edges each number reaches.
#[inline(always)]
fn reached(edges: &[f64], numbers: &[f64], missing: u32, out: &mut [u32]) {
    const GROUP: usize = 16;
    let grouped = if edges.len() <= FEW_EDGES { numbers.len() / GROUP * GROUP } else { 0 };
    let groups = numbers[..grouped].as_chunks::<GROUP>().0;
    for (numbers, out) in groups.iter().zip(out.as_chunks_mut::<GROUP>().0) {
        let mut counts = numbers.map(|number| if number.is_nan() { u64::from(missing) } else { 0 });
        for &edge in edges {
            (0..GROUP).for_each(|at| counts[at] += u64::from(numbers[at] >= edge));
        }
        *out = counts.map(|count| count as u32);
    }
    for (number, out) in numbers[grouped..].iter().zip(&mut out[grouped..]) {
        let count = edges.partition_point(|edge| edge <= number) as u32;
        *out = if number.is_nan() { missing } else { count };
    }
}

enum Reading<'c> {
    Values(Coder<'c>),
    Ranges(Ranges),
}

pub(super) struct FeatureCodes<'c> {
    feature: Feature<'c>,
    reading: Reading<'c>,
    /// What each code stands for.
    pub values: Vec<Label>,
    known: HashMap<Label, u32>,
    pub kinds: Kinds,
    /// Of the stretch that was read last.
    pub codes: Vec<u16>,
}

impl<'c> FeatureCodes<'c> {
    pub fn new(feature: Feature<'c>) -> Self {
        let reading = match feature.edges {
            Some(edges) => Reading::Ranges(Ranges::new(feature.column, edges)),
            None => Reading::Values(Coder::new(feature.column)),
        };
        let (values, known, kinds, codes) = Default::default();
        Self { feature, reading, values, known, kinds, codes }
    }

    pub fn extent(&self) -> Extent<'c> {
        Extent::of(self.feature, self.values.len())
    }
}

impl Reader for FeatureCodes<'_> {
    fn read(&mut self, rows: Range<usize>) -> Result<()> {
        let Self { feature, reading, values, known, kinds, codes } = self;
        let mut code_of = |value: Label| {
            let code = *known.entry(value).or_insert_with_key(|value| {
                values.push(value.clone());
                values.len() as u32 - 1
            });
            Extent::of(*feature, values.len()).check().map(|()| code)
        };
        codes.resize(rows.len(), 0);
        let mut wide = [0; BLOCK];
        for (block, narrow) in blocks(rows, BLOCK).zip(codes.chunks_mut(BLOCK)) {
            let wide = &mut wide[..block.len()];
            *kinds |= match reading {
                Reading::Values(coder) => coder.encode(block, wide, &mut code_of).map_err(of_value),
                Reading::Ranges(own) => own.encode(feature.column, block, wide, &mut code_of),
            }?;
            vectorized!(_ => narrow.iter_mut().zip(wide).for_each(|(to, from)| *to = *from as u16));
        }
        if kinds.mixes_numbers_and_text() {
            refuse!(BadArgument, argument: feature.column.name, value: "is a number in some rows and text in others. Give it one type.");
        }
        Ok(())
    }
}

/// What is no label has another remedy in a feature.
fn of_value(mut error: Error) -> Error {
    if let Error::Fault(fault) = &mut error
        && fault.kind == FaultKind::NotALabel
    {
        fault.kind = FaultKind::NotAFeatureValue;
    }
    error
}
