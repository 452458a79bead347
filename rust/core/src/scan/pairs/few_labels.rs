//! Counts two columns of numbers whose labels lie from 0 to 15, straight from memory.
//!
//! The plain idea is `matrix[truth][predicted] += 1`, with the two labels packed into one byte.
//! Most rows are right, so only the wrong ones are added one at a time. The diagonal is what they
//! leave of each true label's rows, and those are counted in vectors: a byte shuffle turns each
//! label into a one in its own half of a byte. The order of the rows does not matter, so wide
//! integers become bytes by shifting one vector into the gaps of another.

use std::ops::Range;

use bytemuck::{Pod, pod_read_unaligned};
use fearless_simd::{Simd, SimdBase, SimdInt, SimdMask};

use super::decode::FromCodes;
use crate::column::{Column, Number, Scratch, Slice, take_blocks};
use crate::counts::Snapshot;
use crate::labels::{Kinds, Label, Labels};
use crate::runtime::{CACHE_LINE, blocks, lanes_at, prefetch_beyond};

const LABELS: usize = 16;
/// The vectors that half a byte can count.
const ROUND: usize = 15;
/// The rows between two checks. No byte-sized counter can overflow within them.
const BLOCK: usize = 2 * ROUND * WIDEST_VECTOR;
const WIDEST_VECTOR: usize = 64;

pub(super) struct FewLabels {
    counted: Counters,
    kinds: Kinds,
    /// For each column as it is, and as bytes.
    scratch: [Scratch; 4],
}

struct Counters {
    /// By true label, then predicted label. The diagonal means nothing.
    mistakes: [i64; LABELS * LABELS],
    truths: [i64; LABELS],
}

impl FewLabels {
    pub fn new() -> Self {
        let counted = Counters { mistakes: [0; _], truths: [0; _] };
        Self { counted, kinds: Kinds::default(), scratch: Default::default() }
    }

    /// Counts from the start of `rows` until a block holds anything else. Returns the rest.
    pub fn count(&mut self, columns: [&Column<'_>; 2], rows: Range<usize>) -> Range<usize> {
        take_blocks(columns, rows, BLOCK, |block| self.count_block(columns, block))
    }

    #[inline]
    fn count_block(&mut self, columns: [&Column<'_>; 2], rows: Range<usize>) -> Option<()> {
        let [first, second, true_bytes, predicted_bytes] = &mut self.scratch;
        let truth = columns[0].complete_slice(rows.clone(), first)?;
        let predicted = columns[1].complete_slice(rows, second)?;
        let kinds = Kinds::of(truth.value(0)) | Kinds::of(predicted.value(0));
        let (sides, size) = match (truth.bytes(), predicted.bytes()) {
            (truth, predicted) if kinds == Kinds::INT && truth.1 == predicted.1 => {
                ([truth.0, predicted.0], truth.1)
            }
            _ => ([as_bytes(truth, true_bytes)?, as_bytes(predicted, predicted_bytes)?], 1),
        };
        let counted = &mut self.counted;
        vectorized!(simd => add_of_size(simd, sides, size, counted)).then(|| self.kinds |= kinds)
    }

    /// What has been counted, and its rows. `None` if nothing has.
    #[inline]
    pub fn counts<S: FromCodes>(&self) -> Option<(S, u64)> {
        let Counters { mistakes, truths } = &self.counted;
        let (mistakes, mut occurs) = (mistakes.as_chunks::<LABELS>().0, *truths);
        for (line, _) in mistakes.iter().zip(truths).filter(|line| *line.1 > 0) {
            occurs.iter_mut().zip(line).for_each(|(occurs, rows)| *occurs |= rows);
        }
        let (mut labels, mut len) = ([0; LABELS], 0);
        for label in (0..LABELS).filter(|&label| occurs[label] > 0) {
            (labels[len], len) = (label, len + 1);
        }
        let (labels, mut matrix) = (&labels[..len], [0; LABELS * LABELS]);
        for (place, &truth) in labels.iter().enumerate() {
            let line = &mut matrix[place * len..][..len];
            line.iter_mut().zip(labels).for_each(|(rows, &label)| *rows = mistakes[truth][label]);
            line[place] += truths[truth] - mistakes[truth].iter().sum::<i64>();
        }
        let values = labels.iter().map(|&label| Label::Int(label as i64)).collect();
        let (labels, rows) = (Labels { values, kinds: self.kinds }, truths.iter().sum::<i64>());
        (rows > 0).then(|| (S::of_matrix(labels, &matrix[..len * len]), rows as u64))
    }

    pub fn snapshot<S: FromCodes>(&self) -> Option<Snapshot<S>> {
        self.counts().map(|(counts, rows)| Snapshot::of_plain_rows(counts, self.kinds, rows))
    }
}

/// `None` if a label does not fit one.
fn as_bytes<'s>(labels: Slice<'_>, scratch: &'s mut Scratch) -> Option<&'s [u8]> {
    #[inline(always)]
    fn narrow<N: Number>(labels: &[N], out: &mut [u8]) -> bool {
        let mut bits = 0;
        for (labels, out) in labels.chunks(128).zip(out.chunks_mut(128)) {
            labels.iter().step_by(CACHE_LINE / size_of::<N>()).for_each(|at| prefetch_beyond(at));
            for (out, label) in out.iter_mut().zip(labels) {
                (*out, bits) = (label.to_small_whole() as u8, bits | label.to_small_whole());
            }
        }
        u8::try_from(bits).is_ok()
    }
    let (bytes, size) = labels.bytes();
    let out = scratch.take(bytes.len() / size);
    vectorized!(_ => each_slice!(labels, all => narrow(all, out))).then_some(out)
}

#[inline(always)]
fn add_of_size<S: Simd>(simd: S, sides: [&[u8]; 2], size: usize, counted: &mut Counters) -> bool {
    match size {
        1 => add::<S, S::u8s>(simd, sides, counted),
        2 => add::<S, S::u16s>(simd, sides, counted),
        4 => add::<S, S::u32s>(simd, sides, counted),
        _ => add::<S, S::u64s>(simd, sides, counted),
    }
}

/// Adds nothing, and returns false, if a label is out of range.
#[inline(always)]
fn add<S: Simd, V: SimdInt<S, ByteVector = S::u8s, Element: Pod + Into<u64>>>(
    simd: S,
    [truth, predicted]: [&[u8]; 2],
    counted: &mut Counters,
) -> bool {
    let (size, lanes, zeros) = (size_of::<V::Element>(), S::u8s::LEN, S::u8s::splat(simd, 0));
    let len = (truth.len() / size).min(BLOCK);
    let (mut truths, mut bits) = ([zeros; LABELS], V::from_bytes(zeros));
    let (mut wrong, mut found) = ([0u8; BLOCK + WIDEST_VECTOR], 0);
    let rest = len / lanes * lanes..len;
    for round in blocks(0..rest.start, ROUND * lanes) {
        let mut halves = [zeros; LABELS / 2];
        let bytes = round.start * size..round.end * size;
        let truth = truth[bytes.clone()].chunks_exact(lanes * size);
        for (truth, predicted) in truth.zip(predicted[bytes].chunks_exact(lanes * size)) {
            let (truth, predicted) =
                (pack(simd, truth, &mut bits), pack(simd, predicted, &mut bits));
            let cells = (truth << 4 | predicted).to_bytes();
            for (halves, ones) in halves.iter_mut().zip(&ONES) {
                let ones = S::u8s::from_slice(simd, &ones[..lanes]);
                *halves += ones.swizzle_dyn_within_blocks(truth.to_bytes());
            }
            let is_wrong = truth.to_bytes().simd_ne(predicted.to_bytes());
            cells.compress(is_wrong).store_slice(&mut wrong[found..found + lanes]);
            found += is_wrong.to_bitmask().count_ones() as usize;
        }
        for (pair, &halves) in truths.as_chunks_mut::<2>().0.iter_mut().zip(&halves) {
            *pair = [pair[0] + (halves & 15), pair[1] + (halves >> 4)];
        }
    }
    let mut bits = bits.reduce_max().into();
    let label = |side: &[u8], row: usize| -> u64 {
        pod_read_unaligned::<V::Element>(&side[row * size..][..size]).into()
    };
    let last = &mut wrong[found..found + rest.len()];
    for (cell, row) in last.iter_mut().zip(rest.clone()) {
        let (truth, predicted) = (label(truth, row), label(predicted, row));
        (*cell, bits) = ((truth << 4 | predicted) as u8, bits | truth | predicted);
    }
    if bits >= LABELS as u64 {
        return false;
    }
    last.iter().for_each(|&cell| counted.truths[usize::from(cell >> 4)] += 1);
    for (total, counters) in counted.truths.iter_mut().zip(truths) {
        *total += i64::from(counters.as_slice().iter().map(|&rows| u16::from(rows)).sum::<u16>());
    }
    let (fours, odd) = wrong[..found + rest.len()].as_chunks::<4>();
    for (index, four) in fours.iter().enumerate() {
        // Memory would otherwise be idle during this loop.
        for side in [truth, predicted] {
            prefetch_beyond(
                side.as_ptr().wrapping_add(len * size + (BLOCK * size).min(index * CACHE_LINE)),
            );
        }
        four.iter().for_each(|&cell| counted.mistakes[usize::from(cell)] += 1);
    }
    odd.iter().for_each(|&cell| counted.mistakes[usize::from(cell)] += 1);
    true
}

/// One vector with a label in each byte. `bits` gathers the labels' bits, for one check at the end.
#[inline(always)]
fn pack<S: Simd, V: SimdInt<S>>(simd: S, labels: &[u8], bits: &mut V) -> V {
    let (size, bytes) = (size_of::<V::Element>(), V::ByteVector::LEN);
    for at in (0..size * bytes).step_by(CACHE_LINE) {
        prefetch_beyond(labels.as_ptr().wrapping_add(at));
    }
    let mut packed: V = lanes_at(simd, labels, 0);
    *bits |= packed;
    for place in 1..size {
        let more: V = lanes_at(simd, labels, place * bytes);
        *bits |= more;
        packed |= more << (8 * place as u32);
    }
    packed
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
