//! Finds each row's highest score while the rows are being counted.

use std::ops::Range;

use super::{Entry, MatrixRows, Numbers, Scratch, with_entries};
use crate::runtime::{CACHE_LINE, prefetch};

const HAS_NAN: i32 = -1;

/// The column of the first maximum in each of some rows, or a negative number if it has a NaN.
pub fn argmax<'s>(scores: &Numbers<'_>, rows: Range<usize>, scratch: &'s mut Scratch) -> &'s [i32] {
    let winners = scratch.take::<i32>(rows.len());
    let (width, mut inner, mut widened) = (scores.items.columns(), Scratch::default(), Vec::new());
    if !scores.items.runs_down_columns() {
        with_entries!(scores.read(rows, &mut inner), widened, entries => {
            MatrixRows { scores: entries, width }.argmax(HAS_NAN, winners);
        });
        return winners;
    }
    let (mut best, mut new_best) = (Scratch::default(), Scratch::default());
    winners.fill(0);
    for column in 0..width {
        let plane = Numbers { items: scores.items.column(column), ..*scores };
        // Planes often lie a power of two apart, and then more than a few would evict each other.
        let next = match column + 1 {
            next if next < width => scores.items.address(rows.start, next),
            _ => scores.items.address(rows.end, 0),
        };
        let next = (next, scores.items.row_stride());
        with_entries!(plane.read(rows.clone(), &mut inner), widened, entries => {
            let best = if column == 0 { entries } else { best.take(rows.len()) };
            challenge(entries, column as i32, best, new_best.take(rows.len()), winners, next);
        });
        std::mem::swap(&mut best, &mut new_best);
    }
    winners
}

/// A number that is not equal to itself is NaN.
#[inline(always)]
fn is_nan<T: Entry>(score: T) -> bool {
    score.partial_cmp(&score).is_none()
}

/// Sets one column against the best of those before it, and fetches the `next`: its address, and
/// the bytes from row to row. Changing `best` in place would become a masked store, which is slow.
fn challenge<T: Entry>(
    scores: &[T],
    column: i32,
    best: &[T],
    new_best: &mut [T],
    winners: &mut [i32],
    (next, stride): (*const u8, isize),
) {
    const STRIP: usize = 64;
    vectorized!(_ => {
        let (scores, other_scores) = scores.as_chunks::<STRIP>();
        let (best, other_best) = best.as_chunks::<STRIP>();
        let (new_best, other_new_best) = new_best.as_chunks_mut::<STRIP>();
        let (winners, other_winners) = winners.as_chunks_mut::<STRIP>();
        let (mut next, step) = (next, stride.wrapping_mul((CACHE_LINE / size_of::<T>()) as isize));
        for ((scores, best), (new_best, winners)) in scores.iter().zip(best).zip(new_best.iter_mut().zip(winners)) {
            for _ in 0..STRIP * size_of::<T>() / CACHE_LINE {
                prefetch(next);
                next = next.wrapping_offset(step);
            }
            challenge_rows(scores, column, best, new_best, winners);
        }
        challenge_rows(other_scores, column, other_best, other_new_best, other_winners);
    });
}

#[inline(always)]
fn challenge_rows<T: Entry>(
    scores: &[T],
    column: i32,
    best: &[T],
    new_best: &mut [T],
    winners: &mut [i32],
) {
    for ((&score, &best), (new_best, winner)) in
        scores.iter().zip(best).zip(new_best.iter_mut().zip(winners))
    {
        *new_best = if score > best { score } else { best };
        // Columns come in rising order, and without its sign `HAS_NAN` is above them all.
        let claim = (i32::from(score > best) * column) | (i32::from(is_nan(score)) * HAS_NAN);
        *winner = (*winner as u32).max(claim as u32) as i32;
    }
}
