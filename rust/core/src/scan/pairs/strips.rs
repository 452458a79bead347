//! Adds 64-bit integer labels into a table, straight from memory.
//!
//! Such rows take about as long to read as to count. Encoding a whole block and then adding it
//! would leave memory idle half the time, so here the two take turns every few cache lines.

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdMask, SimdNarrow, u32x8, u64x4};

use super::cell::Cell;
use super::code_table::{CodeTable, FALSE_ALARMS, Layout, MISSES, add_rows};
use crate::column::Upcoming;

/// The most rows in a block.
pub(super) const BLOCK: usize = 1024;
pub(super) const STRIP: usize = 32;
const LANES: usize = 8;

/// Stored labels, whose codes are their distances from `start`.
#[derive(Clone, Copy)]
pub(super) struct Stored<'s> {
    pub strips: &'s [[u64; STRIP]],
    pub start: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Block<'s> {
    pub truth: Stored<'s>,
    pub predicted: Stored<'s>,
    pub groups: Option<Stored<'s>>,
    pub upcoming: Upcoming,
}

/// Adds strips of rows to a dense table until one has a label outside its window, and returns the
/// rows that it added. `room` is for its own use.
pub(super) fn add_strips<C: Cell>(
    table: &mut CodeTable<C>,
    block: &Block<'_>,
    weights: &[C::Weight],
    room: &mut Vec<u32>,
) -> usize {
    room.resize(room.len().max(2 * (BLOCK + LANES)), 0);
    match (table.layout, block.groups) {
        (Layout::Classes, _) => {
            vectorized!(simd => run::<_, C, true, false>(simd, table, block, weights, room))
        }
        (_, Some(_)) => {
            vectorized!(simd => run::<_, C, false, true>(simd, table, block, weights, room))
        }
        (_, None) => {
            vectorized!(simd => run::<_, C, false, false>(simd, table, block, weights, room))
        }
    }
}

#[inline(always)]
fn run<S: Simd, C: Cell, const BY_CLASS: bool, const GROUPED: bool>(
    simd: S,
    table: &mut CodeTable<C>,
    block: &Block<'_>,
    weights: &[C::Weight],
    room: &mut [u32],
) -> usize {
    let Block { truth, predicted, groups, mut upcoming } = *block;
    let (groups, weights) = (groups.unwrap_or(truth), weights.as_chunks::<STRIP>().0);
    let (bits, group_bits, copy_bits) =
        (table.demand.label_bits, table.demand.group_bits, table.copy_bits);
    let table = &mut table.table[..];
    let (alarms, places) = room[..2 * (BLOCK + LANES)].split_at_mut(BLOCK + LANES);
    let lanes = u32x8::from_fn(simd, |lane| lane as u32);
    let copies = lanes & ((1 << copy_bits) - 1);
    let (misses, zeros) = (u32x8::splat(simd, MISSES << bits), u64x4::splat(simd, 0));
    let has_weights = size_of::<C::Weight>() > 0;
    let (mut done, mut wrong) = (0, 0);
    for (strip, weights) in weights.iter().enumerate() {
        let (mut indices, mut found) = ([0; STRIP], wrong);
        let (mut label_distances, mut group_distances) = (zeros, zeros);
        for at in (0..STRIP).step_by(LANES) {
            let truth = truth.codes::<S, C>(simd, strip, at, &mut label_distances);
            let predicted = predicted.codes::<S, C>(simd, strip, at, &mut label_distances);
            let cells = if BY_CLASS {
                let is_wrong = truth.simd_ne(predicted);
                let alarm = (predicted | FALSE_ALARMS << bits) << copy_bits | copies;
                alarm.compress(is_wrong).store_slice(&mut alarms[found..found + LANES]);
                if has_weights {
                    let rows = (lanes + (done + at) as u32).compress(is_wrong);
                    rows.store_slice(&mut places[found..found + LANES]);
                }
                found += is_wrong.to_bitmask().count_ones() as usize;
                is_wrong.select(truth | misses, truth)
            } else if GROUPED {
                (groups.codes::<S, C>(simd, strip, at, &mut group_distances) << bits | truth)
                    << bits
                    | predicted
            } else {
                truth << bits | predicted
            };
            (cells << copy_bits | copies).store_slice(&mut indices[at..at + LANES]);
        }
        if !(label_distances >> bits | group_distances >> group_bits).simd_eq(zeros).all_true() {
            break;
        }
        // The compiler would otherwise take the indices out of their vectors one by one.
        add_rows(table, std::hint::black_box(&indices), weights, &mut upcoming);
        (done, wrong) = (done + STRIP, found);
    }
    let (last, weights) = (table.len() - 1, weights.as_flattened());
    for (&alarm, &place) in alarms[..wrong].iter().zip(&places[..wrong]) {
        table[alarm as usize & last].add(weights[if has_weights { place as usize } else { 0 }]);
    }
    done
}

impl Stored<'_> {
    /// `distances` gathers their bits in full, for one check at the end of a strip.
    #[inline(always)]
    fn codes<S: Simd, C: Cell>(
        self,
        simd: S,
        strip: usize,
        at: usize,
        distances: &mut u64x4<S>,
    ) -> u32x8<S> {
        let (low, high) = self.strips[strip][at..at + LANES].split_at(LANES / 2);
        let low = u64x4::from_slice(simd, low) - self.start;
        let high = u64x4::from_slice(simd, high) - self.start;
        *distances |= low | high;
        // Without weights the order of the rows does not matter, and a shift is the quicker.
        if size_of::<C::Weight>() > 0 { low.narrow(high) } else { (low | high << 32).bitcast() }
    }
}
