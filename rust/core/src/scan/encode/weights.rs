//! Reads and checks `sample_weight`, a block at a time.

use std::ops::Range;

use super::Missing;
use crate::Result;
use crate::column::{self, Column, Reading, Scratch, Value, read_numbers};
use crate::counts::{Amount, Magnitude};
use crate::runtime::lane_sum;

/// `i64` for integer and boolean weights, and `f64` for the others.
pub trait Weight: Amount + Reading {
    const IS_REAL: bool;

    /// `None` if some weight is missing or infinite, or too large to be sure.
    fn magnitude(weights: &[Self]) -> Option<Magnitude>;

    fn size(self) -> Magnitude;
}

impl Weight for i64 {
    const IS_REAL: bool = false;

    fn magnitude(weights: &[Self]) -> Option<Magnitude> {
        let (sum, bits) = vectorized!(_ => weights.iter().fold((0u64, 0), |(sum, bits), weight| {
            (sum.wrapping_add(weight.unsigned_abs()), bits | weight.unsigned_abs())
        }));
        bits.checked_mul(weights.len() as u64)
            .filter(|_| bits < 1 << 63)
            .map(|_| Magnitude::whole(sum.into()))
    }

    fn size(self) -> Magnitude {
        Magnitude::whole(self.unsigned_abs().into())
    }
}

impl Weight for f64 {
    const IS_REAL: bool = true;

    fn magnitude(weights: &[Self]) -> Option<Magnitude> {
        let sum = vectorized!(_ => lane_sum(weights, f64::abs));
        sum.is_finite().then(|| Magnitude::real(sum))
    }

    fn size(self) -> Magnitude {
        Magnitude::real(self.abs())
    }
}

#[derive(Default)]
pub struct WeightReader<W> {
    scratch: Scratch,
    pub weights: Vec<W>,
    /// The places in the block whose weight is missing, and reads as zero.
    pub missing: Vec<usize>,
}

impl<W: Weight> WeightReader<W> {
    /// Reads a block, and returns what it adds to the magnitude of the counts.
    pub fn read(
        &mut self,
        column: &Column<'_>,
        rows: Range<usize>,
        missing: Missing,
    ) -> Result<Magnitude> {
        self.weights.resize(rows.len(), W::default());
        self.missing.clear();
        read_numbers(column, rows.clone(), &mut self.scratch, &mut self.weights);
        match W::magnitude(&self.weights) {
            Some(magnitude) => Ok(magnitude),
            None => self.check_each(column, rows, missing),
        }
    }

    #[cold]
    fn check_each(
        &mut self,
        column: &Column<'_>,
        rows: Range<usize>,
        missing: Missing,
    ) -> Result<Magnitude> {
        let mut magnitude = Magnitude::default();
        for ((place, weight), row) in self.weights.iter_mut().enumerate().zip(rows) {
            if weight.to_f64().is_infinite() {
                refuse!(InfiniteWeight, argument: column.name, row: row);
            }
            let may_be_missing = weight.to_f64().is_nan() || *weight == W::MISSING;
            if may_be_missing
                && (weight.to_f64().is_nan()
                    || column.with_value(row, &mut |value| value == Value::Missing))
            {
                if missing == Missing::Raise {
                    return Err(column::missing(column.name, "weight", row));
                }
                *weight = W::default();
                self.missing.push(place);
            }
            magnitude = magnitude.plus(weight.size())?;
        }
        Ok(magnitude)
    }
}

/// Whether a scan with these weights sums floats.
pub fn are_real(weights: Option<&Column<'_>>) -> Result<bool> {
    weights.map_or(Ok(false), |weights| Ok(weights.numeric_dtype()?.is_float()))
}
