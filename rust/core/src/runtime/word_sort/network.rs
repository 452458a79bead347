//! Sorts a few vectors' worth of keys in registers, without a branch.
//!
//! Think of `R` vectors as the rows of a table whose columns are to be read one after another.
//! Comparing two rows sorts all columns at once and needs no shuffle, so the columns are sorted
//! first. Bitonic merges then join 2, 4, 8 and 16 columns, and a transposition gives the order.

use fearless_simd::{Select, Simd, SimdBase, SimdInt, SimdMask};

#[inline(always)]
pub fn sort_window<S: Simd, V: SimdInt<S>, const R: usize>(simd: S, keys: &mut [V::Element]) {
    let keys = &mut keys[..R * V::LEN];
    let mut rows = [V::from_slice(simd, &keys[..V::LEN]); R];
    for (row, keys) in rows.iter_mut().zip(keys.chunks_exact(V::LEN)) {
        *row = V::from_slice(simd, keys);
    }
    // The steps are spelled out so that every index is a constant and the rows stay in registers.
    macro_rules! steps {
        ($step:ident: $($($argument:literal)*),*) => { $($step(&mut rows, $($argument),*);)* };
    }
    steps!(odd_even_step: 1 1, 2 2, 2 1, 4 4, 4 2, 4 1, 8 8, 8 4, 8 2, 8 1);
    steps!(merge_columns: 2, 4, 8, 16);
    steps!(interleave: 2, 4, 8, 16);
    for (row, keys) in rows.iter().zip(keys.chunks_exact_mut(V::LEN)) {
        row.store_slice(keys);
    }
}

#[inline(always)]
fn order_rows<S: Simd, V: SimdInt<S>>(rows: &mut [V], low: usize, high: usize) {
    (rows[low], rows[high]) = (rows[low].min(rows[high]), rows[low].max(rows[high]));
}

/// One step of Batcher's odd-even merge of sorted runs of `run` rows.
#[inline(always)]
fn odd_even_step<S: Simd, V: SimdInt<S>, const R: usize>(
    rows: &mut [V; R],
    run: usize,
    distance: usize,
) {
    for row in 0..R {
        let takes_part = (row & distance == 0) == (distance == run);
        if takes_part && run < R && row / (2 * run) == (row + distance) / (2 * run) {
            order_rows(rows, row, row + distance);
        }
    }
}

/// Each lane gets the key of the lane whose number differs in the bits of `flip`.
#[inline(always)]
fn exchange<S: Simd, V: SimdInt<S>>(row: V, flip: usize) -> V {
    let flip = flip * size_of::<V::Element>();
    row.swizzle_dyn(V::ByteVector::from_fn(
        row.token(),
        #[inline(always)]
        |byte| (byte ^ flip) as u8,
    ))
}

/// The lanes whose number has this bit.
#[inline(always)]
fn lanes_with<S: Simd, V: SimdInt<S>>(row: V, bit: usize) -> V::Mask {
    V::Mask::from_bitmask(row.token(), [0xaaaa, 0xcccc, 0xf0f0, 0xff00][bit.ilog2() as usize])
}

/// Merges sorted runs of `columns / 2` columns in pairs.
#[inline(always)]
fn merge_columns<S: Simd, V: SimdInt<S>, const R: usize>(rows: &mut [V; R], columns: usize) {
    if columns > V::LEN {
        return;
    }
    let upper = lanes_with(rows[0], columns / 2);
    for row in 0..R / 2 {
        let (own, mirrored) = (rows[row], exchange(rows[R - 1 - row], columns - 1));
        let (low, high) = (own.min(mirrored), own.max(mirrored));
        rows[row] = upper.select(high, low);
        rows[R - 1 - row] = exchange(upper.select(low, high), columns - 1);
    }
    order_lanes(rows, columns / 4);
    order_lanes(rows, columns / 8);
    order_lanes(rows, columns / 16);
    order_rows_apart(rows, 8);
    order_rows_apart(rows, 4);
    order_rows_apart(rows, 2);
    order_rows_apart(rows, 1);
}

#[inline(always)]
fn order_lanes<S: Simd, V: SimdInt<S>, const R: usize>(rows: &mut [V; R], distance: usize) {
    if distance > 0 {
        let upper = lanes_with(rows[0], distance);
        for row in rows {
            let other = exchange(*row, distance);
            *row = upper.select(row.max(other), row.min(other));
        }
    }
}

#[inline(always)]
fn order_rows_apart<S: Simd, V: SimdInt<S>, const R: usize>(rows: &mut [V; R], distance: usize) {
    for row in 0..R {
        if distance < R && row & distance == 0 {
            order_rows(rows, row, row + distance);
        }
    }
}

/// A perfect shuffle. One for each doubling up to `R` transposes the table.
#[inline(always)]
fn interleave<S: Simd, V: SimdInt<S>, const R: usize>(rows: &mut [V; R], up_to: usize) {
    if up_to <= R {
        let before = *rows;
        for row in 0..R / 2 {
            (rows[2 * row], rows[2 * row + 1]) = before[row].interleave(before[row + R / 2]);
        }
    }
}
