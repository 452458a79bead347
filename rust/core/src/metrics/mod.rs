//! Formulas. They see counts and never rows.

mod agreement;
mod areas;
mod at_thresholds;
mod average;
mod baselines;
mod best;
mod class_scores;
mod curves;
mod logarithm;
mod matrix;
mod named;
mod overall;
mod per_class;
mod table;
pub mod variation;

pub use agreement::*;
pub use areas::*;
pub use at_thresholds::*;
pub use average::*;
pub use baselines::*;
pub use best::*;
pub use curves::*;
pub(crate) use logarithm::{LOG_STRIP, clipped, clipped_neg_log, clipped_neg_logs};
pub use matrix::*;
pub use named::*;
pub use overall::*;
pub use per_class::*;
pub use table::*;

/// A quotient that is kept as a pair, because a zero denominator means undefined and not NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ratio {
    pub numerator: f64,
    pub denominator: f64,
}

impl Ratio {
    #[inline(always)]
    pub fn new(numerator: f64, denominator: f64) -> Self {
        Self { numerator, denominator }
    }

    #[inline(always)]
    pub fn value(self) -> Option<f64> {
        (self.denominator != 0.0).then(|| self.numerator / self.denominator)
    }
}

/// A power of two that brings `total` near 1. Scaling by it is exact, and keeps products in range.
fn unit_scale(total: f64) -> f64 {
    let power = f64::from_bits(total.to_bits() & f64::INFINITY.to_bits());
    if power == 0.0 { 1.0 / f64::MIN_POSITIVE } else { 1.0 / power }
}
