//! What one row of scores costs, given its true class.

use fearless_simd::{Select, Simd, SimdBase, SimdMask, SimdSplit, f32x4, f32x16, mask32x16};

use crate::column::{Entry, MatrixRows, Scratch};
use crate::metrics::{LOG_STRIP, clipped, clipped_neg_logs};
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
    let (MatrixRows { scores, width }, mut done) = (scores, 0);
    if size_of::<T>() == size_of::<f32>() && width <= 16 {
        done = vectorized!(simd => short_sums(simd, bytemuck::cast_slice(scores), width, sums));
    }
    MatrixRows { scores: &scores[done * width..], width }.sums(&mut sums[done..]);
    let is_even = |sum: &f64| (sum - 1.0).abs() <= tolerance;
    if vectorized!(_ => sums.iter().fold(true, |all, sum| all & is_even(sum))) {
        None
    } else {
        sums.iter().position(|sum| !is_even(sum))
    }
}

/// [`MatrixRows::sums`] of rows that fit one vector, with the last steps taken for four at once.
/// Returns how many it did, which is all but the last few.
#[inline(always)]
fn short_sums<S: Simd>(simd: S, scores: &[f32], width: usize, sums: &mut [f64]) -> usize {
    let (inside, zero) =
        (mask32x16::from_bitmask(simd, (1 << width) - 1), f32x16::splat(simd, 0.0));
    let (mut rest, mut done) = (scores, 0);
    for sums in sums.as_chunks_mut::<4>().0 {
        let Some(rows) = rest.get(..3 * width + 16) else { break };
        let mut quarters = [f32x4::splat(simd, 0.0); 4];
        for (row, quarter) in quarters.iter_mut().enumerate() {
            let entries = &rows[row * width..][..16];
            prefetch_beyond(entries.as_ptr().wrapping_add(scores.len()));
            let (low, high) = inside.select(f32x16::from_slice(simd, entries), zero).split();
            let (low, high) = (low + high).split();
            *quarter = low + high;
        }
        let [first, second, third, fourth] = quarters;
        let totals = add_neighbours(add_neighbours(first, second), add_neighbours(third, fourth));
        *sums = totals.to_array().map(f64::from);
        (rest, done) = (&rest[4 * width..], done + 4);
    }
    done
}

#[inline(always)]
fn add_neighbours<S: Simd>(first: f32x4<S>, second: f32x4<S>) -> f32x4<S> {
    first.unzip_low(second) + first.unzip_high(second)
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
        (Loss::Log { .. }, _) => pick_own(rows, classes, out),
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

/// Writes numbers whose sum is the log loss of rows of float32 probabilities. The product of two of
/// those is exact in float64, so one logarithm serves two rows.
pub fn paired_log_losses<T: Entry>(
    rows: MatrixRows<'_, T>,
    classes: &[u32],
    margin: f64,
    out: &mut [f64],
) {
    pick_own(rows, classes, out);
    let (products, others) = out.split_at_mut(out.len().div_ceil(2));
    vectorized!(_ => {
        products.iter_mut().for_each(|own| *own = clipped(*own, margin));
        for (product, other) in products.iter_mut().zip(others) {
            *product *= clipped(std::mem::take(other), margin);
        }
    });
    take_logs(products, f64::MIN_POSITIVE, rows);
}

/// Each row's score for its true class.
fn pick_own<T: Entry>(rows: MatrixRows<'_, T>, classes: &[u32], out: &mut [f64]) {
    let own =
        rows.scores.chunks_exact(rows.width).zip(classes).map(|(row, &class)| row[class as usize]);
    out.iter_mut().zip(own).for_each(|(out, own)| *out = own.to_f64());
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
