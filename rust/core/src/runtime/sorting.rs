//! The standard library's unstable sort, made to stop on an interruption.
//!
//! The items are then all there, in no particular order.

use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::interruption::{self, STRIDE};
use crate::{Error, Result};

/// For comparisons that follow pointers, as those of labels do, beside which counting is free.
/// One cannot return an error, so it leaves the sort by unwinding.
pub fn sort_by_labels<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) -> Result<()> {
    let mut comparisons = 0..;
    let checking = |first: &T, second: &T| {
        if let Some(Err(error)) = comparisons.next().map(interruption::check_at) {
            // Unlike a panic, this prints nothing.
            resume_unwind(Box::new(error));
        }
        compare(first, second)
    };
    catch_unwind(AssertUnwindSafe(|| items.sort_unstable_by(checking)))
        .map_err(|cause| *cause.downcast::<Error>().unwrap_or_else(|panic| resume_unwind(panic)))
}

/// For cheap keys, which counting would slow by a sixth. A long sort is cut at its median instead.
pub fn sort_by_number<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K + Copy) -> Result<()> {
    const QUICK_TO_SORT: usize = 128 * STRIDE;
    if items.len() <= QUICK_TO_SORT {
        items.sort_unstable_by_key(key);
    } else if !items.is_sorted_by_key(key) {
        let (low, _, high) = items.select_nth_unstable_by_key(items.len() / 2, key);
        for half in [low, high] {
            interruption::check()?;
            sort_by_number(half, key)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stops_and_loses_nothing(len: u32, sort: fn(&mut [u32]) -> Result<()>) {
        let mut items: Vec<_> = (1..len).rev().chain([0]).collect();
        items.swap(len as usize / 2, len as usize - 1);
        interruption::with_poll(Some(|| true), || {
            assert!(interruption::check_now().is_err());
            assert_eq!(sort(&mut items), Err(Error::Interrupted));
        });
        assert!(!items.is_sorted());
        assert_eq!(sort(&mut items), Ok(()));
        assert!(items.into_iter().eq(0..len));
    }

    #[test]
    fn an_interrupted_sort_stops_early_and_loses_nothing() {
        stops_and_loses_nothing(200_000, |items| sort_by_labels(items, Ord::cmp));
        stops_and_loses_nothing(9_000_000, |items| sort_by_number(items, |&item| item));
    }
}
