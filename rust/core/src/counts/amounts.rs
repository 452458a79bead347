//! Sums of weights: exact integers for as long as every weight is one, and floats otherwise.

use std::borrow::Cow;
use std::ops::{Add, AddAssign, Mul, Sub};

use bytemuck::Pod;

use crate::labels::Union;
use crate::{Error, Result};

/// `i64` or `f64`. A [`Magnitude`] has been checked first, so no sum of these overflows.
pub trait Amount:
    Pod
    + Default
    + PartialOrd
    + Add<Output = Self>
    + AddAssign
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Send
    + Sync
{
    fn of_rows(rows: u64) -> Self;
    fn to_f64(self) -> f64;
    fn wrap(amounts: Vec<Self>) -> Amounts;

    fn total(amounts: impl IntoIterator<Item = Self>) -> Self {
        amounts.into_iter().fold(Self::default(), Add::add)
    }
}

impl Amount for i64 {
    #[inline(always)]
    fn of_rows(rows: u64) -> Self {
        rows as i64
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self as f64
    }

    fn wrap(amounts: Vec<Self>) -> Amounts {
        Amounts::Whole(amounts)
    }
}

impl Amount for f64 {
    #[inline(always)]
    fn of_rows(rows: u64) -> Self {
        rows as f64
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }

    fn wrap(amounts: Vec<Self>) -> Amounts {
        Amounts::Real(amounts)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Amounts {
    Whole(Vec<i64>),
    Real(Vec<f64>),
}

/// Evaluates `$body` with `$values` as the vector that some [`Amounts`] hold.
#[macro_export]
macro_rules! each_amount {
    ($amounts:expr, $values:ident => $body:expr) => {
        match $amounts {
            $crate::counts::Amounts::Whole($values) => $body,
            $crate::counts::Amounts::Real($values) => $body,
        }
    };
}

/// Evaluates `$body` with two [`Amounts`] as slices of one type: floats, unless both are whole.
macro_rules! both_amounts {
    ($first:expr, $second:expr, |$a:ident, $b:ident| $body:expr) => {
        match ($first, $second) {
            ($crate::counts::Amounts::Whole($a), $crate::counts::Amounts::Whole($b)) => {
                let ($a, $b) = (&$a[..], &$b[..]);
                $body
            }
            (first, second) => {
                let ($a, $b) = (&first.to_reals()[..], &second.to_reals()[..]);
                $body
            }
        }
    };
}

impl Default for Amounts {
    fn default() -> Self {
        Self::Whole(Vec::new())
    }
}

impl Amounts {
    pub fn len(&self) -> usize {
        each_amount!(self, values => values.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn real(&self, index: usize) -> f64 {
        each_amount!(self, values => values[index].to_f64())
    }

    pub fn to_reals(&self) -> Cow<'_, [f64]> {
        match self {
            Self::Whole(wholes) => wholes.iter().map(|&whole| whole as f64).collect(),
            Self::Real(reals) => reals.into(),
        }
    }

    pub fn pick(&self, indices: impl Iterator<Item = usize>) -> Self {
        each_amount!(self, values => Amount::wrap(indices.map(|index| values[index]).collect()))
    }

    /// Appends one of `other`'s amounts.
    pub fn push_from(&mut self, other: &Self, index: usize) {
        match (&mut *self, other) {
            (Self::Whole(wholes), Self::Whole(other)) => wholes.push(other[index]),
            (Self::Real(reals), _) => reals.push(other.real(index)),
            _ => {
                *self =
                    Self::Real(self.to_reals().iter().copied().chain([other.real(index)]).collect())
            }
        }
    }

    /// Appends all of `other`'s.
    pub fn extend(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Whole(wholes), Self::Whole(other)) => wholes.extend(other),
            (Self::Real(reals), _) => reals.extend(&*other.to_reals()),
            _ => *self = Self::Real([self.to_reals(), other.to_reals()].concat()),
        }
    }

    /// The sum of two sequences of `width` amounts an item, whose items `union` has matched.
    pub fn plus(&self, other: &Self, union: &Union, width: usize) -> Result<Self> {
        both_amounts!(self, other, |a, b| {
            union
                .combine([a, b], width, Default::default(), |to, from| *to += *from)
                .map(Amount::wrap)
        })
    }

    pub fn magnitude(&self) -> Magnitude {
        match self {
            Self::Whole(wholes) => {
                Magnitude::whole(wholes.iter().map(|whole| u128::from(whole.unsigned_abs())).sum())
            }
            Self::Real(reals) => Magnitude::real(reals.iter().map(|real| real.abs()).sum()),
        }
    }
}

/// The sum of the sizes of all the weights so far. While it fits, every smaller sum does too.
#[derive(Debug, Clone, Copy, Default)]
pub struct Magnitude {
    whole: u128,
    real: f64,
}

impl Magnitude {
    pub fn whole(whole: u128) -> Self {
        Self { whole, real: 0.0 }
    }

    pub fn real(real: f64) -> Self {
        Self { whole: 0, real }
    }

    pub fn times(self, factor: usize) -> Self {
        Self { whole: self.whole * factor as u128, real: self.real * factor as f64 }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Result<Self> {
        let sum = Self { whole: self.whole + other.whole, real: self.real + other.real };
        if sum.whole > i64::MAX as u128 {
            return Err(overflow("a 64-bit integer. Pass sample_weight as floats"));
        }
        // The margin leaves room for formulas, which add a few multiples of the total.
        if sum.real > f64::MAX / 16.0 {
            return Err(overflow("a 64-bit float. Scale sample_weight down"));
        }
        Ok(sum)
    }

    pub fn check_not_zero(self) -> Result<()> {
        if self.whole == 0 && self.real == 0.0 {
            refuse!(BadArgument, argument: "sample_weight", value: "is zero in every row, so there is nothing to score.");
        }
        Ok(())
    }
}

#[cold]
fn overflow(limit: &str) -> Error {
    Error::Overflow(format!("The sum of the counts overflows {limit}."))
}
