//! What one row of scores costs, given its true class.

use crate::column::{Entry, MatrixRows, Scratch};
use crate::metrics::{LOG_STRIP, clipped_neg_logs};
use crate::runtime::{CACHE_LINE, prefetch_beyond};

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
            for ((out, row), &class) in out.iter_mut().zip(scores.chunks_exact(width)).zip(classes)
            {
                *out = row[class as usize].to_f64();
            }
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
        take_logs(out, margin, rows);
    }
}

/// This reads no memory, so meanwhile it fetches rows beyond those that the checks have asked for.
fn take_logs<T>(probabilities: &mut [f64], margin: f64, rows: MatrixRows<'_, T>) {
    let lines = (LOG_STRIP * rows.width * size_of::<T>()).div_ceil(CACHE_LINE).min(LOG_STRIP);
    let later = rows.scores.as_ptr().wrapping_add(2 * rows.scores.len());
    let (strips, rest) = probabilities.as_chunks_mut::<LOG_STRIP>();
    vectorized!(_ => {
        let (mut later, margin) = (later, margin);
        for strip in strips {
            for _ in 0..lines {
                prefetch_beyond(later);
                later = later.wrapping_byte_add(CACHE_LINE);
            }
            clipped_neg_logs(strip, margin);
        }
        clipped_neg_logs(rest, margin);
    });
}
