//! The losses of always predicting each class's share of the rows, which D² scores are set against.

use super::clipped_neg_log;

/// `weights` is the weight of each class.
pub fn baseline_log_loss(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    weights
        .iter()
        .map(|weight| weight / total)
        .filter(|&share| share != 1.0)
        .map(|share| share * clipped_neg_log(share, f64::EPSILON))
        .sum()
}

pub fn baseline_brier(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total * ((total - weight) / total)).sum()
}
