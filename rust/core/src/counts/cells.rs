//! Sorted lists of the cells that some row fell in. A cell ends with the places of its labels.

use super::{Amount, Amounts, NO_ANSWER};
use crate::labels::Labels;

/// Sorts cells, one for each of the `amounts`, and adds those that are equal.
pub fn summed<const N: usize>(
    cells: impl Iterator<Item = [u32; N]>,
    amounts: &Amounts,
) -> (Vec<[u32; N]>, Amounts) {
    each_amount!(amounts, amounts => {
        let mut all: Vec<_> = cells.zip(amounts.iter().copied()).collect();
        // A stable sort fixes the order in which floats are added.
        all.sort_by_key(|cell| cell.0);
        all.dedup_by(|next, first| (next.0 == first.0).then(|| first.1 += next.1).is_some());
        let (cells, amounts) = all.into_iter().unzip();
        (cells, Amount::wrap(amounts))
    })
}

/// Those of the sorted `labels` that the cells have from the field `first` on. The cells get their
/// new places.
pub fn used_labels<const N: usize>(
    labels: &Labels,
    cells: &mut [[u32; N]],
    first: usize,
) -> Labels {
    let named = cells.iter().flat_map(|cell| &cell[first..]).filter(|&&label| label != NO_ANSWER);
    let mut used: Vec<u32>;
    if labels.len() <= 8 * cells.len() {
        let mut is_used = vec![false; labels.len()];
        named.for_each(|&label| is_used[label as usize] = true);
        used = (0..labels.len() as u32).filter(|&label| is_used[label as usize]).collect();
    } else {
        // A small group must not pay for the labels of all the others.
        used = named.copied().collect();
        used.sort_unstable();
        used.dedup();
    }
    if used.len() < labels.len() {
        let named = cells.iter_mut().flat_map(|cell| &mut cell[first..]);
        for label in named.filter(|label| **label != NO_ANSWER) {
            *label = used.partition_point(|other| other < label) as u32;
        }
    }
    let values = used.iter().map(|&label| labels.values[label as usize].clone()).collect();
    Labels { values, kinds: labels.kinds }
}
