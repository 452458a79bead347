//! What one row of scores costs, given its true class.
//!
//! A row is taken 16 entries at a time on every CPU, so that sums round alike on all. Its last,
//! partial stretch reads on into the next row and masks that off, which needs no loop of its own.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::order::Score;
use crate::column::Number;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Loss {
    /// Minus the logarithm of the true class's probability, kept this far from 0 and 1.
    Log {
        margin: f64,
    },
    /// The squared distance from the truth, summed over the classes.
    Brier,
    Hinge,
    /// One if the true class is among the `k` highest, so a gain and not a loss. Of equal scores
    /// the later column ranks higher. One column alone picks its class above `threshold`.
    TopK {
        k: usize,
        threshold: f64,
    },
    /// Only the checks.
    None,
}

impl Loss {
    pub fn needs_probabilities(self) -> bool {
        matches!(self, Self::Log { .. } | Self::Brier)
    }
}

pub trait Entry: Score + Number + PartialOrd {
    const LOWEST: Self;

    fn is_in_unit(self) -> bool;
}

macro_rules! entries {
    ($($entry:ident)*) => {$(
        impl Entry for $entry {
            const LOWEST: Self = Self::MIN;

            #[inline(always)]
            fn is_in_unit(self) -> bool {
                (self >= Self::default()) & (self <= 1 as Self)
            }
        }
    )*};
}
entries!(f32 f64 i64 u64);

/// Evaluates `$body` with a slice of an [`Entry`] type. Narrow integers are widened first.
macro_rules! with_entries {
    ($slice:expr, $widened:expr, $entries:ident => $body:expr) => {
        match $slice {
            $crate::column::Slice::F32($entries) => $body,
            $crate::column::Slice::F64($entries) => $body,
            $crate::column::Slice::I64($entries) => $body,
            $crate::column::Slice::U64($entries) => $body,
            narrow => {
                $widened.clear();
                each_slice!(narrow, numbers => $widened.extend(numbers.iter().map(|&number| $crate::column::Number::to_f64(number))));
                let $entries = &$widened[..];
                $body
            }
        }
    };
}
pub(super) use with_entries;

const LANES: usize = 16;

/// Folds `term(column, entry)` over one row with `join`, for which `neutral` changes nothing.
#[inline(always)]
pub fn fold_row<T: Entry, A: Copy>(
    scores: &[T],
    start: usize,
    width: usize,
    neutral: A,
    term: impl Fn(u32, T) -> A,
    join: impl Fn(A, A) -> A,
) -> A {
    let mut lanes = [neutral; LANES];
    let (full, rest) = scores[start..start + width].as_chunks::<LANES>();
    for (first, entries) in (0..).step_by(LANES).zip(full) {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], term(first + lane as u32, entries[lane]));
        }
    }
    let first = width - rest.len();
    let mut padded = [T::default(); LANES];
    let entries = scores[start + first..].first_chunk().unwrap_or_else(|| {
        padded[..rest.len()].copy_from_slice(rest);
        &padded
    });
    for lane in 0..LANES {
        let term = term((first + lane) as u32, entries[lane]);
        lanes[lane] =
            join(lanes[lane], if (lane as u32) < rest.len() as u32 { term } else { neutral });
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = join(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

/// The first row whose sum is not one. `sums` is room for one number a row.
pub fn rows_add_up<T: Entry>(
    scores: &[T],
    width: usize,
    tolerance: f64,
    sums: &mut [f64],
) -> Option<usize> {
    let is_even = |sum: &f64| (sum - 1.0).abs() <= tolerance;
    let all_even = vectorized!(_ => {
        for (place, sum) in sums.iter_mut().enumerate() {
            *sum = fold_row(scores, place * width, width, 0.0, |_, score| score.to_f64(), |a, b| a + b);
        }
        sums.iter().fold(true, |all, sum| all & is_even(sum))
    });
    if all_even { None } else { sums.iter().position(|sum| !is_even(sum)) }
}

/// With a single column, the scores are for the class at `positive`.
pub fn row_losses<T: Entry>(
    loss: Loss,
    scores: &[T],
    width: usize,
    classes: &[u32],
    positive: u32,
    out: &mut [f64],
) {
    macro_rules! each_single {
        (|$score:ident, $is_positive:ident| $loss:expr) => {
            vectorized!(_ => for ((out, score), &class) in out.iter_mut().zip(scores).zip(classes) {
                let ($score, $is_positive) = (score.to_f64(), class == positive);
                *out = $loss;
            })
        };
    }
    macro_rules! each_row {
        (|$start:ident, $class:ident, $own:ident| $loss:expr) => {
            vectorized!(_ => for (place, (out, &$class)) in out.iter_mut().zip(classes).enumerate() {
                let $start = place * width;
                let $own = scores[$start + $class as usize];
                *out = $loss;
            })
        };
    }
    let hinge = |margin: f64| if margin < 1.0 { 1.0 - margin } else { 0.0 };
    match (loss, width) {
        (Loss::None, _) => {}
        (Loss::Log { .. }, 1) => {
            each_single!(|score, is_positive| if is_positive { score } else { 1.0 - score })
        }
        (Loss::Log { .. }, _) => each_row!(|start, class, own| own.to_f64()),
        (Loss::Brier, 1) => {
            each_single!(|score, is_positive| 2.0 * (score - f64::from(is_positive)).powi(2))
        }
        (Loss::Brier, _) => each_row!(|start, class, _own| {
            let squared = |column, score: T| (score.to_f64() - f64::from(column == class)).powi(2);
            fold_row(scores, start, width, 0.0, squared, |a, b| a + b)
        }),
        (Loss::Hinge, 1) => {
            each_single!(|score, is_positive| hinge(if is_positive { score } else { -score }))
        }
        (Loss::Hinge, _) => {
            each_row!(|start, class, own| {
                let other = |column, score| if column == class { T::LOWEST } else { score };
                hinge(
                    own.to_f64()
                        - fold_row(scores, start, width, T::LOWEST, other, |a, b| {
                            if a > b { a } else { b }
                        })
                        .to_f64(),
                )
            })
        }
        (Loss::TopK { k, threshold }, 1) => each_single!(|score, is_positive| f64::from(
            (k > 1) | ((score > threshold) == is_positive)
        )),
        (Loss::TopK { k, .. }, _) => each_row!(|start, class, own| {
            let is_ahead =
                |column, score| u32::from((score > own) | ((score == own) & (column > class)));
            f64::from((fold_row(scores, start, width, 0, is_ahead, |a, b| a + b) as usize) < k)
        }),
    }
    if let Loss::Log { margin } = loss {
        vectorized!(_ => out.iter_mut().for_each(|out| *out = surprise(*out, margin)));
    }
}

/// Minus the logarithm of a probability that is kept `margin` away from 0 and 1.
///
/// It is as accurate as the C library's, to a unit or two in the last place. Unlike that, it becomes
/// vector code and gives the same bits on every platform.
#[inline(always)]
pub fn surprise(probability: f64, margin: f64) -> f64 {
    let low = if probability > margin { probability } else { margin };
    let clipped = if low < 1.0 - margin { low } else { 1.0 - margin };
    // Write it as 2^exponent × m, with m from √½ to √2. Then ln m = 2 atanh((m − 1) / (m + 1)).
    let exponent = (clipped.to_bits() as i64 - FRAC_1_SQRT_2.to_bits() as i64) >> 52;
    let m = f64::from_bits((clipped.to_bits() as i64 - (exponent << 52)) as u64);
    let ratio = (m - 1.0) / (m + 1.0);
    let square = ratio * ratio;
    // The square is below 0.03, so the terms past these are too small to change a float.
    let mut series = 0.0;
    for odd in [21.0, 19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0] {
        series = (series + 2.0 / odd) * square;
    }
    -(f64::from(exponent as i32) * LN_2 + (2.0 * ratio + ratio * series))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surprise_is_the_negative_logarithm() {
        let near_zero = (1..5000).map(|step| 0.993f64.powi(step));
        for probability in near_zero.flat_map(|p| [p, 1.0 - p]) {
            let exact = -probability.ln();
            assert!(
                (surprise(probability, f64::EPSILON) - exact).abs() <= 2.0 * f64::EPSILON * exact
            );
        }
    }
}
