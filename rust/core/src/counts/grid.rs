//! Rounds scores down to a few significant digits, so that a stream of any length fits in memory.
//!
//! The grid does not depend on the data, so parts still add. Rounding down keeps the counts exact
//! at every threshold on the grid.

use super::{Amount, Scale, ScoreCounts};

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
    pub fn on_grid(&self, digits: usize) -> Self {
        fn merge<A: Amount>(counts: &ScoreCounts, pairs: &[[A; 2]], digits: usize) -> ScoreCounts {
            let (mut keys, mut sums, mut floor) = (Vec::new(), Vec::<[A; 2]>::new(), f64::INFINITY);
            for (&key, pair) in counts.keys.iter().zip(pairs) {
                let score = counts.scale.float(key);
                match sums.last_mut().filter(|_| score >= floor) {
                    Some(sum) => *sum = [sum[0] + pair[0], sum[1] + pair[1]],
                    None => {
                        floor = round_down(score, digits);
                        keys.push(Scale::float_key(floor));
                        sums.push(*pair);
                    }
                }
            }
            ScoreCounts::new(Scale::Float, keys, sums)
        }
        each_amount!(&self.amounts, all => merge(self, all.as_chunks().0, digits))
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
