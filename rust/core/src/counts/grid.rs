//! How finely scores are told apart: by the type that they came in, and by `score_digits`.
//!
//! `score_digits` rounds scores down to a few significant digits, so that a stream of any length
//! fits in memory. The grid does not depend on the data, so parts still add. Rounding down keeps
//! the counts exact at every threshold on the grid.

use half::{bf16, f16};

use super::{Amount, Scale, ScoreCounts};
use crate::Result;
use crate::column::Dtype;

/// The floating-point type that scores came in. Integers count as float64.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Precision {
    Float16,
    BFloat16,
    Float32,
    #[default]
    Float64,
}

impl Precision {
    pub fn of(dtype: Dtype) -> Self {
        match dtype {
            Dtype::F16 => Self::Float16,
            Dtype::BF16 => Self::BFloat16,
            Dtype::F32 => Self::Float32,
            _ => Self::Float64,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Float16 => "float16",
            Self::BFloat16 => "bfloat16",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
        }
    }

    pub fn named(name: &str) -> Result<Self> {
        let mut all = [Self::Float16, Self::BFloat16, Self::Float32, Self::Float64].into_iter();
        all.find(|own| own.name() == name).map_or_else(|| refuse!("{name:?} is no precision"), Ok)
    }

    /// The type that numpy would join arrays of both in.
    pub fn common(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Float64, _) | (_, Self::Float64) => Self::Float64,
            _ => Self::Float32,
        }
    }

    /// The nearest number of this type.
    pub fn round(self, number: f64) -> f64 {
        match self {
            Self::Float16 => f16::from_f64(number).into(),
            Self::BFloat16 => bf16::from_f64(number).into(),
            Self::Float32 => (number as f32).into(),
            Self::Float64 => number,
        }
    }

    /// How far log loss keeps a probability from 0 and 1. The epsilon of a 16-bit float would be
    /// larger than everyday probabilities of many classes.
    pub fn log_loss_margin(self) -> f64 {
        if self == Self::Float64 { f64::EPSILON } else { f32::EPSILON.into() }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Resolution {
    pub precision: Precision,
    pub digits: Option<usize>,
}

impl Resolution {
    /// What a score is kept as. The float32 nearest to 0.7 lies below 0.7, but stands for it.
    fn kept(self, score: f64) -> f64 {
        let Some(digits) = self.digits.filter(|_| score.is_finite()) else { return score };
        let (below, stands_for) = (round_down(score, digits), |n| self.precision.round(n) == score);
        if self.precision == Precision::Float64 || stands_for(below) {
            return below;
        }
        Some(-round_down(-score, digits)).filter(|&above| stands_for(above)).unwrap_or(below)
    }

    /// The lower edges of `bins` equal stretches of 0 to 1, as scores are kept.
    pub fn even_edges(self, bins: usize) -> Vec<f64> {
        (0..bins).map(|at| self.cutoff(at as f64 / bins as f64)).collect()
    }

    /// The least that a score is kept as, if numpy finds it to be at least `threshold`.
    pub fn cutoff(self, threshold: f64) -> f64 {
        let is_on_grid = |digits| round_down(threshold, digits) == threshold;
        if threshold.is_finite() && self.digits.is_none_or(is_on_grid) {
            self.kept(self.precision.round(threshold))
        } else {
            threshold
        }
    }
}

/// The greatest number with `digits` significant digits that is at most `score`.
pub fn round_down(score: f64, digits: usize) -> f64 {
    // Decimal text is exact where multiplying by a power of ten is not.
    let nearest = format!("{score:.*e}", digits - 1);
    let (significand, exponent) = nearest.split_once('e').unwrap_or_default();
    let significand: i64 = significand.replace('.', "").parse().unwrap_or_default();
    let exponent = exponent.parse::<i32>().unwrap_or_default() - (digits as i32 - 1);
    let number = |significand: i64, exponent: i32| {
        format!("{significand}e{exponent}").parse().unwrap_or(score)
    };
    match number(significand, exponent) {
        rounded if rounded <= score => rounded,
        _ if significand == 10i64.pow(digits as u32 - 1) => {
            number(10 * significand - 1, exponent - 1)
        }
        _ => number(significand - 1, exponent),
    }
    .max(f64::MIN)
}

impl ScoreCounts {
    pub fn on_grid(&self, grid: Resolution) -> Self {
        fn merge<A: Amount>(
            counts: &ScoreCounts,
            pairs: &[[A; 2]],
            grid: Resolution,
        ) -> ScoreCounts {
            let (mut keys, mut sums, mut floor) = (Vec::new(), Vec::<[A; 2]>::new(), f64::INFINITY);
            for (&key, pair) in counts.keys.iter().zip(pairs) {
                let score = counts.scale.float(key);
                let kept = if score >= floor { floor } else { grid.kept(score) };
                match sums.last_mut().filter(|_| kept == floor) {
                    Some(sum) => *sum = [sum[0] + pair[0], sum[1] + pair[1]],
                    None => {
                        floor = kept;
                        keys.push(Scale::float_key(floor));
                        sums.push(*pair);
                    }
                }
            }
            ScoreCounts::new(Scale::Float, keys, sums)
        }
        each_amount!(&self.amounts, all => merge(self, all.as_chunks().0, grid))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_down_across_decades_and_signs() {
        let cases = [
            (0.4996, 0.499),
            (0.5, 0.5),
            (0.09999, 0.0999),
            (0.99996, 0.999),
            (-0.1234, -0.124),
            (-0.9994, -1.0),
            (0.0, 0.0),
            (f64::MAX, 1.79e308),
            (f64::MIN, f64::MIN),
        ];
        for (score, rounded) in cases {
            assert_eq!(round_down(score, 3), rounded);
        }
    }
}
