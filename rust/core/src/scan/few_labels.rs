//! Counts two columns of one numeric type whose labels lie from 0 to 15, straight from memory.
//!
//! The plain idea is `matrix[truth][predicted] += 1`, with the two labels packed into one byte.
//! Most rows are right, and those are counted in vectors, by comparing the bytes with each diagonal
//! cell. Only the wrong ones are added one at a time, so the loop keeps up with memory.

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase, SimdMask};

use super::prefetch::{CACHE_LINE, FETCH_DISTANCE, prefetch};
use super::settle::Settled;
use super::threads::take_blocks;
use crate::column::{Column, Number, Scratch, Slice};
use crate::counts::{Magnitude, Profile, Snapshot};
use crate::labels::{Kinds, Label, Labels};

const LABELS: usize = 16;
/// The rows between two checks. No byte-sized counter can overflow within them.
const BLOCK: usize = 1024;
const WIDEST_VECTOR: usize = 64;

pub(super) struct FewLabels {
    /// By true label, then predicted label.
    matrix: [i64; LABELS * LABELS],
    kinds: Kinds,
    scratch: [Scratch; 2],
}

impl FewLabels {
    pub fn new() -> Box<Self> {
        Box::new(Self { matrix: [0; _], kinds: Kinds::default(), scratch: Default::default() })
    }

    /// Counts from the start of `rows` until a block holds anything else. Returns the rest.
    pub fn count(&mut self, columns: [&Column<'_>; 2], rows: Range<usize>) -> Range<usize> {
        take_blocks(columns, rows, BLOCK, |block| self.count_block(columns, block))
    }

    #[inline]
    fn count_block(&mut self, columns: [&Column<'_>; 2], rows: Range<usize>) -> Option<()> {
        let [first, second] = &mut self.scratch;
        let truth = columns[0].complete_slice(rows.clone(), first)?;
        let predicted = columns[1].complete_slice(rows, second)?;
        let matrix = &mut self.matrix;
        macro_rules! if_alike {
            ($($variant:ident)*) => {
                match (truth, predicted) {
                    $((Slice::$variant(truth), Slice::$variant(predicted)) => {
                        vectorized!(simd => add(simd, truth, predicted, matrix))
                    })*
                    _ => false,
                }
            };
        }
        if_alike!(I8 I16 I32 I64 U8 F32 F64).then(|| self.kinds |= Kinds::of(truth.value(0)))
    }

    pub fn snapshot<S: Settled>(&self) -> Option<Snapshot<S>> {
        let occupied = (0..self.matrix.len()).filter(|&cell| self.matrix[cell] > 0);
        let cells = occupied.map(|cell| (cell / LABELS, cell % LABELS, self.matrix[cell]));
        let (present, rows) =
            cells.clone().fold((0u32, 0), |(present, all), (truth, predicted, rows)| {
                (present | 1 << truth | 1 << predicted, all + rows)
            });
        let place = |label: usize| (present & ((1 << label) - 1)).count_ones() as usize;
        let values =
            (0..LABELS as i64).filter(|label| present >> label & 1 == 1).map(Label::Int).collect();
        let counts = S::of_cells(
            Labels { values, kinds: self.kinds },
            cells.map(|(t, p, rows)| (place(t), place(p), rows)),
        );
        let profile = Profile {
            kinds: self.kinds,
            magnitude: Magnitude::whole(rows as u128),
            ..Profile::default()
        };
        (rows > 0).then(|| Snapshot { counts: counts.into(), profile })
    }
}

/// Adds nothing, and returns false, if a label is out of range.
#[inline(always)]
fn add<S: Simd, N: Number>(
    simd: S,
    truth: &[N],
    predicted: &[N],
    matrix: &mut [i64; LABELS * LABELS],
) -> bool {
    let line = CACHE_LINE / size_of::<N>();
    let fetch = |row: usize| {
        for column in [truth, predicted] {
            prefetch(column.as_ptr().wrapping_add(row).wrapping_byte_add(FETCH_DISTANCE));
        }
    };
    let (lanes, len) = (S::u8s::LEN, truth.len().min(BLOCK));
    let (mut hits, mut bits, mut narrow_bits) = ([S::u8s::splat(simd, 0); LABELS], 0, 0);
    let (mut others, mut found) = ([0u8; BLOCK + WIDEST_VECTOR], 0);
    let mut pack = |truth: &[N], predicted: &[N], cells: &mut [u8]| {
        for ((cell, truth), predicted) in cells.iter_mut().zip(truth).zip(predicted) {
            let (truth, predicted) = (truth.to_small_whole(), predicted.to_small_whole());
            // Narrow integers keep to narrow lanes.
            if size_of::<N>() <= 2 {
                narrow_bits |= (truth | predicted) as u16;
            } else {
                bits |= truth | predicted;
            }
            *cell = (truth << 4 | predicted) as u8;
        }
    };
    for (index, (truth, predicted)) in
        truth.chunks_exact(lanes).zip(predicted.chunks_exact(lanes)).enumerate()
    {
        (0..lanes).step_by(line).for_each(|lane| fetch(index * lanes + lane));
        let mut cells = S::u8s::splat(simd, 0);
        pack(truth, predicted, cells.as_mut_slice());
        for (label, hits) in (0u8..).zip(&mut hits) {
            *hits = cells.simd_eq(label << 4 | label).select(*hits + 1, *hits);
        }
        let is_wrong = (cells >> 4).simd_ne(cells & 15);
        cells.compress(is_wrong).store_slice(&mut others[found..found + lanes]);
        found += is_wrong.to_bitmask().count_ones() as usize;
    }
    let rest = len / lanes * lanes..len;
    pack(&truth[rest.clone()], &predicted[rest.clone()], &mut others[found..]);
    if bits as u64 | u64::from(narrow_bits) >= LABELS as u64 {
        return false;
    }
    let (pairs, odd) = others[..found + rest.len()].as_chunks::<2>();
    for (index, pair) in pairs.iter().enumerate() {
        // Memory would otherwise be idle during this loop.
        fetch(len + BLOCK.min(index * line));
        pair.iter().for_each(|&cell| matrix[usize::from(cell)] += 1);
    }
    odd.iter().for_each(|&cell| matrix[usize::from(cell)] += 1);
    for (label, hits) in hits.iter().enumerate() {
        matrix[label * (LABELS + 1)] +=
            i64::from(hits.as_slice().iter().map(|&hits| u16::from(hits)).sum::<u16>());
    }
    true
}
