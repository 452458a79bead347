//! What one row of scores costs, given its true class.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::matrix_rows::{Entry, MatrixRows};
use crate::column::Scratch;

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

/// The first row whose sum is not one. `sums` is room for one number a row.
pub fn rows_add_up<T: Entry>(
    scores: MatrixRows<'_, T>,
    tolerance: f64,
    sums: &mut [f64],
) -> Option<usize> {
    scores.sums(sums);
    let is_even = |sum: &f64| (sum - 1.0).abs() <= tolerance;
    if vectorized!(_ => sums.iter().fold(true, |all, sum| all & is_even(sum))) {
        None
    } else {
        sums.iter().position(|sum| !is_even(sum))
    }
}

/// With a single column, the scores are for the class at `positive`.
pub fn row_losses<T: Entry>(
    loss: Loss,
    rows: MatrixRows<'_, T>,
    classes: &[u32],
    positive: u32,
    scratch: &mut Scratch,
    out: &mut [f64],
) {
    let MatrixRows { scores, width } = rows;
    macro_rules! each_single {
        (|$score:ident, $is_positive:ident| $loss:expr) => {
            vectorized!(_ => for ((out, score), &class) in out.iter_mut().zip(scores).zip(classes) {
                let ($score, $is_positive) = (score.to_f64(), class == positive);
                *out = $loss;
            })
        };
    }
    let own_places =
        || classes.iter().enumerate().map(|(row, &class)| row * width + class as usize);
    let hinge = |margin: f64| if margin < 1.0 { 1.0 - margin } else { 0.0 };
    match (loss, width) {
        (Loss::None, _) => {}
        (Loss::Log { .. }, 1) => {
            each_single!(|score, is_positive| if is_positive { score } else { 1.0 - score })
        }
        (Loss::Log { .. }, _) => {
            out.iter_mut().zip(own_places()).for_each(|(out, own)| *out = scores[own].to_f64())
        }
        (Loss::Brier, 1) => {
            each_single!(|score, is_positive| 2.0 * (score - f64::from(is_positive)).powi(2))
        }
        (Loss::Brier, _) => {
            let squares = scratch.take::<f64>(scores.len());
            vectorized!(_ => for (square, score) in squares.iter_mut().zip(scores) {
                *square = score.to_f64().powi(2);
            });
            own_places().for_each(|own| squares[own] = (1.0 - scores[own].to_f64()).powi(2));
            MatrixRows { scores: squares, width }.sums(out);
        }
        (Loss::Hinge, 1) => {
            each_single!(|score, is_positive| hinge(if is_positive { score } else { -score }))
        }
        (Loss::Hinge, _) => {
            let rivals = scratch.take::<T>(scores.len());
            rivals.copy_from_slice(scores);
            own_places().for_each(|own| rivals[own] = T::LOWEST);
            MatrixRows { scores: rivals, width }.maxima(out);
            out.iter_mut()
                .zip(own_places())
                .for_each(|(out, own)| *out = hinge(scores[own].to_f64() - *out));
        }
        (Loss::TopK { k, threshold }, 1) => each_single!(|score, is_positive| f64::from(
            (k > 1) | ((score > threshold) == is_positive)
        )),
        (Loss::TopK { k, .. }, _) => rows.are_in_top(k, classes, out),
    }
    if let Loss::Log { margin } = loss {
        vectorized!(_ => out.iter_mut().for_each(|out| *out = surprise(*out, margin)));
    }
}

/// Minus the logarithm of a probability that is kept `margin` away from 0 and 1.
///
/// It is as accurate as the C library's, to a unit or two in the last place. Unlike that, it
/// becomes vector code and gives the same bits on every platform.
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
