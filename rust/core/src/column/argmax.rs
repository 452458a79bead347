//! Finds each row's highest score while the rows are being counted.

use std::ops::Range;

use super::{Entry, MatrixRows, Numbers, Scratch, with_entries};
use crate::runtime::prefetch_ahead;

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
    let mut best = Scratch::default();
    for column in 0..width {
        let plane = Numbers { items: scores.items.column(column), ..*scores };
        with_entries!(plane.read(rows.clone(), &mut inner), widened, entries => {
            challenge(entries, column as i32, best.take(rows.len()), winners);
        });
    }
    winners
}

/// A number that is not equal to itself is NaN.
#[inline(always)]
fn is_nan<T: Entry>(score: T) -> bool {
    score.partial_cmp(&score).is_none()
}

/// Sets one column against the best of those before it.
fn challenge<T: Entry>(scores: &[T], column: i32, best: &mut [T], winners: &mut [i32]) {
    vectorized!(_ => {
        prefetch_ahead(scores);
        for ((&score, best), winner) in scores.iter().zip(best).zip(winners) {
            // Nothing beats a NaN, so it stays the best once it is.
            let wins = (column == 0) | (score > *best) | is_nan(score);
            *best = if wins { score } else { *best };
            *winner = if is_nan(score) { HAS_NAN } else if wins { column } else { *winner };
        }
    });
}
