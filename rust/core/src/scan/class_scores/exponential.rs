//! The exponential behind softmax and sigmoid.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::column::{Dtype, Entry};
use crate::counts::Kept;
use crate::scan::order::Score;

/// A type that probabilities are worked out in.
pub trait Real:
    Entry
    + Score<Key: Kept>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const DTYPE: Dtype;
    /// Its square is still a normal number.
    const TINY: Self;

    /// e to a power from zero down, to a unit or two in the last place, or zero where that would be
    /// subnormal. Unlike the C library's, it becomes vector code and gives the same bits everywhere.
    ///
    /// One power is a long chain of dependent steps, so several take each stage together.
    fn exp_of_each<const N: usize>(powers: [Self; N]) -> [Self; N];

    #[inline(always)]
    fn exp_below_zero(self) -> Self {
        Self::exp_of_each([self])[0]
    }
}

macro_rules! reals {
    ($($real:ident $dtype:ident, tiny: $tiny:expr, lowest: $lowest:expr, terms: $terms:expr;)*) => {$(
        impl Real for $real {
            const DTYPE: Dtype = Dtype::$dtype;
            const TINY: Self = $tiny;

            #[inline(always)]
            fn exp_of_each<const N: usize>(powers: [Self; N]) -> [Self; N] {
                const FRACTION_BITS: u32 = $real::MANTISSA_DIGITS - 1;
                // Adding this rounds to a whole number, which then lies in the lowest bits.
                const SHIFTER: $real = (3u64 << (FRACTION_BITS - 1)) as $real;
                // ln 2 as a short part, whose multiples are exact, and the rest.
                const LN_2: [$real; 2] = [355.0 / 512.0, -2.121_944_400_546_905_8e-4_f64 as $real];
                const SERIES: [$real; $terms] = {
                    let (mut series, mut at) = ([1.0; $terms], 1);
                    let mut factorial = 1u64;
                    while at < $terms {
                        factorial *= at as u64;
                        series[at] = (1.0 / factorial as f64) as $real;
                        at += 1;
                    }
                    series
                };
                let [mut shifted, mut values] = [powers; 2];
                // Write each as 2^whole × e^rest, with the rest within half of ln 2.
                for at in 0..N {
                    shifted[at] = powers[at] * std::$real::consts::LOG2_E + SHIFTER;
                    let whole = shifted[at] - SHIFTER;
                    values[at] = powers[at] - whole * LN_2[0] - whole * LN_2[1];
                }
                for rest in &mut values {
                    // The even and the odd terms apart halve the chain.
                    let (square, mut halves) = (*rest * *rest, [SERIES[$terms - 1], SERIES[$terms - 2]]);
                    for pair in SERIES[1..$terms - 2].rchunks_exact(2) {
                        halves = [halves[0] * square + pair[1], halves[1] * square + pair[0]];
                    }
                    *rest = 1.0 + (halves[0] * square + halves[1] * *rest);
                }
                for at in 0..N {
                    let bits = values[at].to_bits().wrapping_add(shifted[at].to_bits() << FRACTION_BITS);
                    values[at] = if powers[at] > $lowest { Self::from_bits(bits) } else { 0.0 };
                }
                values
            }
        }
    )*};
}
reals! {
    f32 F32, tiny: 2e-19, lowest: -86.0, terms: 7;
    f64 F64, tiny: 2e-154, lowest: -707.0, terms: 15;
}

#[inline(always)]
pub fn sigmoid<T: Real>(logit: T) -> T {
    let (one, is_negative) = (T::of(1u8), logit < T::default());
    let small = if is_negative { logit } else { -logit }.exp_below_zero();
    (if is_negative { small } else { one }) / (one + small)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_c_library() {
        for power in (0..100_000).map(|step| f64::from(step) * -0.007) {
            assert!((power.exp_below_zero() / power.exp() - 1.0).abs() <= 2.0 * f64::EPSILON);
            let narrow = (power / 8.2) as f32;
            let error = f64::from(narrow.exp_below_zero()) / f64::from(narrow).exp() - 1.0;
            assert!(error.abs() <= 2.5 * f64::from(f32::EPSILON));
        }
        assert_eq!([0.0, f32::NEG_INFINITY].map(Real::exp_below_zero), [1.0, 0.0]);
    }
}
