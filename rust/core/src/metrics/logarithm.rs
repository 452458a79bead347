//! The logarithm behind the log loss.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

/// Minus the logarithm of a probability that is kept `margin` away from 0 and 1.
///
/// It is as accurate as the C library's, to a unit or two in the last place. Unlike that, it
/// becomes vector code and gives the same bits on every platform.
#[inline(always)]
pub fn clipped_neg_log(probability: f64, margin: f64) -> f64 {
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
    fn agrees_with_the_c_library() {
        let near_zero = (1..5000).map(|step| 0.993f64.powi(step));
        for probability in near_zero.flat_map(|p| [p, 1.0 - p]) {
            let exact = -probability.ln();
            assert!(
                (clipped_neg_log(probability, f64::EPSILON) - exact).abs()
                    <= 2.0 * f64::EPSILON * exact
            );
        }
    }
}
