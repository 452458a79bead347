//! The logarithm behind the log loss.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

/// Minus the logarithm of a probability that is kept `margin` away from 0 and 1.
///
/// It is as accurate as the C library's, to a unit or two in the last place. Unlike that, it
/// becomes vector code and gives the same bits on every platform.
#[inline(always)]
pub fn clipped_neg_log(probability: f64, margin: f64) -> f64 {
    let [exponent, ratio] = reduced(probability, margin);
    neg_log_of_reduced(exponent, ratio)
}

/// [`clipped_neg_log`] of each. One is a long chain of dependent steps, so they take each half of it
/// together.
#[inline(always)]
pub fn clipped_neg_logs(strip: &mut [f64], margin: f64) {
    let mut exponents = [0.0; LOG_STRIP];
    for (value, exponent) in strip.iter_mut().zip(&mut exponents) {
        [*exponent, *value] = reduced(*value, margin);
    }
    for (value, exponent) in strip.iter_mut().zip(exponents) {
        *value = neg_log_of_reduced(exponent, *value);
    }
}

/// The most that [`clipped_neg_logs`] takes.
pub const LOG_STRIP: usize = 32;

#[inline(always)]
pub fn clipped(probability: f64, margin: f64) -> f64 {
    let low = if probability > margin { probability } else { margin };
    if low < 1.0 - margin { low } else { 1.0 - margin }
}

#[inline(always)]
fn reduced(probability: f64, margin: f64) -> [f64; 2] {
    let clipped = clipped(probability, margin);
    // Write it as 2^exponent × m, with m from √½ to √2. Then ln m = 2 atanh((m − 1) / (m + 1)).
    // The exponent is kept above zero, since AVX2 neither shifts nor converts signed 64-bit lanes.
    let biased = (clipped.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let m = f64::from_bits((clipped.to_bits() + 1f64.to_bits()).wrapping_sub(biased << 52));
    const WHOLE: f64 = (1u64 << 52) as f64;
    let exponent = f64::from_bits(WHOLE.to_bits() | biased) - (WHOLE + 1023.0);
    [exponent, (m - 1.0) / (m + 1.0)]
}

#[inline(always)]
fn neg_log_of_reduced(exponent: f64, ratio: f64) -> f64 {
    let square = ratio * ratio;
    // The square is below 0.03, so the terms past these are too small to change a float. Summed in
    // pairs, they do not have to wait for one another.
    let (pair, fourth) = (|odd: f64| 2.0 / odd + 2.0 / (odd + 2.0) * square, square * square);
    let eighth = fourth * fourth;
    let later = pair(11.0) + pair(15.0) * fourth + pair(19.0) * eighth;
    let series = (pair(3.0) + pair(7.0) * fourth + later * eighth) * square;
    -(exponent * LN_2 + (2.0 * ratio + ratio * series))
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
