//! Finds each row's top class, and the rank of its true one.
//!
//! A long row is read once for both. Unlike [`MatrixRows`], this fetches no memory ahead: it is over
//! so soon that it would only wait, where the slower steps after it hide that time.

use fearless_simd::{Simd, SimdBase, SimdMask};

use crate::column::{Entry, MatrixRows};

/// For each row, the column of its first maximum, and how many columns rank above its class. Of
/// equal scores, the later column does. No score is NaN.
pub fn tops_and_ranks<T: Entry>(rows: MatrixRows<'_, T>, classes: &[u32], out: &mut [[u32; 2]]) {
    const SHORT: usize = 64;
    if rows.width <= SHORT {
        return rows.tops_and_ranks(classes, out);
    }
    let lines = rows.scores.chunks_exact(rows.width).zip(classes);
    vectorized!(simd => for (out, (line, &class)) in out.iter_mut().zip(lines) {
        *out = of_long_row(simd, line, class as usize);
    });
}

#[inline(always)]
fn of_long_row<S: Simd, T: Entry>(simd: S, line: &[T], class: usize) -> [u32; 2] {
    let (lanes, own) = (T::Vector::<S>::LEN, line[class]);
    // The last vector overlaps the one before it, and the class's own is split lane by lane.
    let (last, around) = (line.len() - lanes, class / lanes * lanes);
    let beyond = (around + lanes).min(line.len());
    let ending = T::Vector::<S>::from_slice(simd, &line[last..]);
    let near = T::Vector::<S>::from_slice(simd, &line[around.min(last)..][..lanes]);
    let (mut best, mut ahead) = (ending.max(near), 0);
    for entries in line[..around].chunks_exact(lanes) {
        let entries = T::Vector::<S>::from_slice(simd, entries);
        best = best.max(entries);
        ahead += entries.simd_gt(own).to_bitmask().count_ones();
    }
    let later = line[beyond..].chunks_exact(lanes);
    let unread = later.remainder().len();
    for entries in later {
        let entries = T::Vector::<S>::from_slice(simd, entries);
        best = best.max(entries);
        ahead += entries.simd_ge(own).to_bitmask().count_ones();
    }
    let ties_after = near.simd_eq(own).to_bitmask() & (!1 << (class - around.min(last)));
    ahead +=
        ((near.simd_gt(own).to_bitmask() | ties_after) >> around.saturating_sub(last)).count_ones();
    ahead += (ending.simd_ge(own).to_bitmask() >> (lanes - unread)).count_ones();
    let best = best.reduce_max();
    for (index, entries) in line.chunks_exact(lanes).enumerate() {
        let is_best = T::Vector::<S>::from_slice(simd, entries).simd_eq(best);
        if is_best.any_true() {
            return [(index * lanes) as u32 + is_best.to_bitmask().trailing_zeros(), ahead];
        }
    }
    [last as u32 + ending.simd_eq(best).to_bitmask().trailing_zeros(), ahead]
}
