//! Counts two columns of one numeric type whose labels lie from 0 to 15, straight from memory.
//!
//! The plain idea is `matrix[truth][predicted] += 1`, with the two labels packed into one byte.
//! Most rows are right, so only the wrong ones are added one at a time. The diagonal is what they
//! leave of each true label's rows, and those are counted in vectors: a byte shuffle turns each
//! label into a one in its own half of a byte.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdMask};

use super::decode::FromCodes;
use crate::column::{Column, Number, Scratch, Slice, take_blocks};
use crate::counts::Snapshot;
use crate::labels::{Kinds, Label, Labels};
use crate::runtime::{CACHE_LINE, blocks, prefetch_beyond};

const LABELS: usize = 16;
/// The vectors that half a byte can count.
const ROUND: usize = 15;
/// The rows between two checks. No byte-sized counter can overflow within them.
const BLOCK: usize = 2 * ROUND * WIDEST_VECTOR;
const WIDEST_VECTOR: usize = 64;

pub(super) struct FewLabels {
    counted: Counters,
    kinds: Kinds,
    scratch: [Scratch; 2],
}

struct Counters {
    /// By true label, then predicted label. The diagonal means nothing.
    mistakes: [i64; LABELS * LABELS],
    truths: [i64; LABELS],
}

impl FewLabels {
    pub fn new() -> Box<Self> {
        let counted = Counters { mistakes: [0; _], truths: [0; _] };
        Box::new(Self { counted, kinds: Kinds::default(), scratch: Default::default() })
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
        let counted = &mut self.counted;
        macro_rules! if_alike {
            ($($variant:ident)*) => {
                match (truth, predicted) {
                    $((Slice::$variant(truth), Slice::$variant(predicted)) => {
                        vectorized!(simd => add(simd, truth, predicted, counted))
                    })*
                    _ => false,
                }
            };
        }
        if_alike!(I8 I16 I32 I64 U8 F32 F64).then(|| self.kinds |= Kinds::of(truth.value(0)))
    }

    pub fn snapshot<S: FromCodes>(&self) -> Option<Snapshot<S>> {
        let mut matrix = self.counted.mistakes;
        for (label, row) in matrix.as_chunks_mut::<LABELS>().0.iter_mut().enumerate() {
            row[label] += self.counted.truths[label] - row.iter().sum::<i64>();
        }
        let occupied = (0..matrix.len()).filter(|&cell| matrix[cell] > 0);
        let cells = occupied.map(|cell| (cell / LABELS, cell % LABELS, matrix[cell]));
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
        (rows > 0).then(|| Snapshot::of_plain_rows(counts, self.kinds, rows as u64))
    }
}

/// Adds nothing, and returns false, if a label is out of range.
#[inline(always)]
fn add<S: Simd, N: Number>(simd: S, truth: &[N], predicted: &[N], counted: &mut Counters) -> bool {
    let line = CACHE_LINE / size_of::<N>();
    let fetch = |row: usize| {
        for column in [truth, predicted] {
            prefetch_beyond(column.as_ptr().wrapping_add(row));
        }
    };
    let (lanes, len, zeros) = (S::u8s::LEN, truth.len().min(BLOCK), S::u8s::splat(simd, 0));
    let (mut truths, mut packer) = ([zeros; LABELS], Packer::default());
    let (mut wrong, mut found) = ([0u8; BLOCK + WIDEST_VECTOR], 0);
    let rest = len / lanes * lanes..len;
    for round in blocks(0..rest.start, ROUND * lanes) {
        let mut halves = [zeros; LABELS / 2];
        for first in round.step_by(lanes) {
            (0..lanes).step_by(line).for_each(|lane| fetch(first + lane));
            let mut cells = zeros;
            packer.pack(
                &truth[first..][..lanes],
                &predicted[first..][..lanes],
                cells.as_mut_slice(),
            );
            for (halves, ones) in halves.iter_mut().zip(&ONES) {
                let ones = S::u8s::from_slice(simd, &ones[..lanes]);
                *halves += ones.swizzle_dyn_within_blocks(cells >> 4);
            }
            let is_wrong = (cells >> 4).simd_ne(cells & 15);
            cells.compress(is_wrong).store_slice(&mut wrong[found..found + lanes]);
            found += is_wrong.to_bitmask().count_ones() as usize;
        }
        for (pair, &halves) in truths.as_chunks_mut::<2>().0.iter_mut().zip(&halves) {
            *pair = [pair[0] + (halves & 15), pair[1] + (halves >> 4)];
        }
    }
    let last = &mut wrong[found..found + rest.len()];
    packer.pack(&truth[rest.clone()], &predicted[rest.clone()], last);
    if !packer.all_fit() {
        return false;
    }
    last.iter().for_each(|&cell| counted.truths[usize::from(cell >> 4)] += 1);
    for (total, counters) in counted.truths.iter_mut().zip(truths) {
        *total += i64::from(counters.as_slice().iter().map(|&rows| u16::from(rows)).sum::<u16>());
    }
    let (fours, odd) = wrong[..found + rest.len()].as_chunks::<4>();
    for (index, four) in fours.iter().enumerate() {
        // Memory would otherwise be idle during this loop.
        fetch(len + BLOCK.min(index * line));
        four.iter().for_each(|&cell| counted.mistakes[usize::from(cell)] += 1);
    }
    odd.iter().for_each(|&cell| counted.mistakes[usize::from(cell)] += 1);
    true
}

/// For each two labels, a table from a label to a one in the low half, the high half or neither.
static ONES: [[u8; WIDEST_VECTOR]; LABELS / 2] = {
    let (mut tables, mut lane) = ([[0; _]; _], 0);
    while lane < WIDEST_VECTOR {
        tables[lane % LABELS / 2][lane] = 1 << (lane % 2 * 4);
        lane += 1;
    }
    tables
};

/// Packs pairs of labels into bytes, and gathers their bits for one check at the end.
#[derive(Default)]
struct Packer {
    bits: i64,
    /// Narrow integers keep to narrow lanes.
    narrow_bits: u16,
}

impl Packer {
    #[inline(always)]
    fn pack<N: Number>(&mut self, truth: &[N], predicted: &[N], cells: &mut [u8]) {
        for ((cell, truth), predicted) in cells.iter_mut().zip(truth).zip(predicted) {
            let (truth, predicted) = (truth.to_small_whole(), predicted.to_small_whole());
            if size_of::<N>() <= 2 {
                self.narrow_bits |= (truth | predicted) as u16;
            } else {
                self.bits |= truth | predicted;
            }
            *cell = (truth << 4 | predicted) as u8;
        }
    }

    #[inline(always)]
    fn all_fit(&self) -> bool {
        (self.bits as u64 | u64::from(self.narrow_bits)) < LABELS as u64
    }
}
