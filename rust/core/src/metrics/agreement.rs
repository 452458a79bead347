//! Cohen's kappa over chosen or ordered labels, in time that grows with the occupied cells.

use super::{Ratio, cohen_kappa, unit_scale};
use crate::Result;
use crate::counts::{Pairs, Tables};
use crate::labels::Labels;

/// How a disagreement counts, by the distance between the two labels' positions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KappaWeights {
    Linear,
    Quadratic,
}

/// Rows with a label that is not listed are left out.
pub fn kappa_of_pairs(
    pairs: &Pairs,
    listed: Option<&Labels>,
    weights: Option<KappaWeights>,
) -> Result<Ratio> {
    let classes = listed.unwrap_or(&pairs.labels).len();
    let cells =
        pairs.placed(listed)?.map(|(first, second, at)| (first, second, pairs.amounts.real(at)));
    let Some(weights) = weights else {
        return Ok(cohen_kappa(&Tables::of_pairs(classes, cells)));
    };
    let scale = unit_scale(cells.clone().map(|cell| cell.2).sum());
    let (mut firsts, mut seconds, mut observed) = (vec![0.0; classes], vec![0.0; classes], 0.0);
    for (first, second, amount) in cells {
        let (amount, distance) = (amount * scale, first.abs_diff(second) as f64);
        firsts[first] += amount;
        seconds[second] += amount;
        observed +=
            amount * if weights == KappaWeights::Linear { distance } else { distance * distance };
    }
    let by_chance =
        distance_below(&firsts, &seconds, weights) + distance_below(&seconds, &firsts, weights);
    Ok(Ratio::new(by_chance - observed * firsts.iter().sum::<f64>(), by_chance))
}

/// The sum over i < j of `lower[i] × upper[j] × weight(j − i)`.
fn distance_below(lower: &[f64], upper: &[f64], weights: KappaWeights) -> f64 {
    // What lies below the current position: its weight, and that times the distance and its square.
    let (mut mass, mut linear, mut quadratic, mut sum) = (0.0, 0.0, 0.0, 0.0);
    for (lower, upper) in lower.iter().zip(upper) {
        sum += upper * if weights == KappaWeights::Linear { linear } else { quadratic };
        mass += lower;
        quadratic += 2.0 * linear + mass;
        linear += mass;
    }
    sum
}
