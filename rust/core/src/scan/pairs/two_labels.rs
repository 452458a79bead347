//! Counts columns that each hold at most two distinct numbers, without any table.
//!
//! The plain idea: count the rows that hold each column's first value, its second, and both second
//! ones. A column's two counts add up to its rows just if it holds nothing else. Each count is one
//! comparison and one subtraction for a vector of rows. Values are compared by their stored bits,
//! so one kernel serves 0/1, -1/+1, booleans and floats, and the two columns may differ.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};
use fearless_simd::{Select, Simd, SimdInt};

use super::decode::FromCodes;
use crate::column::{Column, Scratch, Slice, take_blocks, word};
use crate::counts::Snapshot;
use crate::labels::{Kinds, Label, Labels};
use crate::runtime::{CACHE_LINE, lanes_at, prefetch_beyond};

#[derive(Default)]
pub(super) struct TwoLabels {
    sides: [Side; 2],
    /// For each column, and for the narrower one in the width of the other.
    scratch: [Scratch; 3],
    rows: u64,
    /// The rows that hold the second value: in the truth, in the prediction, and in both.
    seconds: [u64; 3],
}

#[derive(Default, Clone, Copy)]
struct Side {
    /// How many of the values have been met. Until the second has, it repeats the first.
    known: usize,
    stored: [u64; 2],
    labels: [i128; 2],
    kind: Kinds,
}

/// The rows that hold each side's two values, and those that hold both second ones.
type Found = [u64; 5];

impl TwoLabels {
    /// Counts from the start of `rows` until a block holds anything else. Returns the rest.
    pub fn count(&mut self, columns: [&Column<'_>; 2], rows: Range<usize>) -> Range<usize> {
        let are_bytes = columns.iter().all(|column| column.row_cost() == 1);
        take_blocks(columns, rows, if are_bytes { 32768 } else { 4096 }, |block| {
            self.count_block(columns, block)
        })
    }

    #[inline]
    fn count_block(&mut self, columns: [&Column<'_>; 2], rows: Range<usize>) -> Option<()> {
        let ([first, second, widened], len) = (&mut self.scratch, rows.len());
        let truth = columns[0].complete_slice(rows.clone(), first)?;
        let is_mirrored = std::ptr::eq(columns[0], columns[1]);
        let slices =
            [truth, if is_mirrored { truth } else { columns[1].complete_slice(rows, second)? }];
        for (side, slice) in self.sides.iter_mut().zip(slices) {
            // Most columns show within a few rows both their values, or that they have more.
            if self.rows == 0 {
                side.learn(slice, len.min(16))?;
            }
        }
        let ((mut truth, truth_size), (mut predicted, predicted_size)) =
            (slices[0].bytes(), slices[1].bytes());
        if truth_size < predicted_size {
            truth = widen(truth, truth_size, predicted_size, widened);
        } else if predicted_size < truth_size {
            predicted = widen(predicted, predicted_size, truth_size, widened);
        }
        loop {
            let stored = [self.sides[0].stored, self.sides[1].stored];
            let mut found = find(truth, predicted, truth_size.max(predicted_size), stored);
            let mut is_complete = true;
            for (at, side) in self.sides.iter_mut().enumerate() {
                if side.known < 2 {
                    (found[2 * at + 1], found[4]) = (0, 0);
                }
                if found[2 * at] + found[2 * at + 1] < len as u64 {
                    is_complete = false;
                    (side.known < 2).then(|| side.learn(slices[at], len))??;
                }
            }
            if is_complete {
                let [truths, predictions, both] = self.seconds;
                self.seconds = [truths + found[1], predictions + found[3], both + found[4]];
                self.rows += len as u64;
                return Some(());
            }
        }
    }

    /// What has been counted, and the kinds of its labels. `None` if nothing has.
    #[inline]
    pub fn counts<S: FromCodes>(&self) -> Option<(S, Kinds)> {
        let ([truth, predicted], [truths, predictions, both]) = (&self.sides, self.seconds);
        // A value may have been met in a block that was not counted.
        let occurring = |side: &Side, seconds: u64| {
            [side.labels[usize::from(seconds == self.rows)], side.labels[usize::from(seconds > 0)]]
        };
        let labels = [occurring(truth, truths), occurring(predicted, predictions)];
        let (mut sorted, mut len) = ([0; 4], 0);
        for &label in labels.as_flattened() {
            if !sorted[..len].contains(&label) {
                (sorted[len], len) = (label, len + 1);
            }
        }
        let sorted = &mut sorted[..len];
        sorted.sort_unstable();
        let place = |label: i128| sorted.iter().filter(|&&other| other < label).count();
        let rows =
            [self.rows + both - truths - predictions, predictions - both, truths - both, both];
        let mut matrix = [0; 16];
        for (cell, rows) in rows.into_iter().enumerate() {
            matrix[place(labels[0][cell / 2]) * len + place(labels[1][cell % 2])] += rows as i64;
        }
        let label = |&whole: &i128| whole.try_into().map_or(Label::Large(whole as u64), Label::Int);
        let (values, kinds) = (sorted.iter().map(label).collect(), truth.kind | predicted.kind);
        (self.rows > 0)
            .then(|| (S::of_matrix(Labels { values, kinds }, &matrix[..len * len]), kinds))
    }

    pub fn snapshot<S: FromCodes>(&self) -> Option<Snapshot<S>> {
        self.counts().map(|(counts, kinds)| Snapshot::of_plain_rows(counts, kinds, self.rows))
    }
}

impl Side {
    /// Learns the values of the first `rows`, unless there is a third or a non-label.
    #[inline]
    fn learn(&mut self, slice: Slice<'_>, rows: usize) -> Option<()> {
        with_bits!(slice, all => all[..rows].iter().enumerate().try_for_each(|(at, &bits)| {
            let bits = word(bits);
            let is_known = (self.known > 0) & ((bits == self.stored[0]) | (bits == self.stored[1]));
            if is_known { Some(()) } else { self.admit(slice, at, bits) }
        }))
    }

    fn admit(&mut self, slice: Slice<'_>, at: usize, bits: u64) -> Option<()> {
        let value = (self.known < 2).then(|| slice.value(at))?;
        let label = match Label::new(value).ok()? {
            Label::Int(whole) => whole.into(),
            Label::Large(whole) => whole.into(),
            _ => return None,
        };
        (self.stored[self.known], self.labels[self.known]) = (bits, label);
        (self.stored[1], self.labels[1]) = (bits, label);
        (self.known, self.kind) = (self.known + 1, Kinds::of(value));
        Some(())
    }
}

/// Items of `size` bytes as items of `wider` bytes, with the same unsigned values.
fn widen<'s>(items: &[u8], size: usize, wider: usize, scratch: &'s mut Scratch) -> &'s [u8] {
    #[inline(always)]
    fn copy<N: Pod, W: Pod + From<N>>(items: &[u8], out: &mut [u8]) {
        let pairs = cast_slice_mut::<_, W>(out).iter_mut().zip(cast_slice::<_, N>(items));
        pairs.for_each(|(out, &item)| *out = item.into());
    }
    let out = scratch.take(items.len() / size * wider);
    vectorized!(_ => match (size, wider) {
        (1, 2) => copy::<u8, u16>(items, out),
        (1, 4) => copy::<u8, u32>(items, out),
        (1, _) => copy::<u8, u64>(items, out),
        (2, 4) => copy::<u16, u32>(items, out),
        (2, _) => copy::<u16, u64>(items, out),
        _ => copy::<u32, u64>(items, out),
    });
    out
}

#[inline(never)]
fn find(truth: &[u8], predicted: &[u8], size: usize, stored: [[u64; 2]; 2]) -> Found {
    #[inline(always)]
    fn run<S: Simd>(simd: S, sides: [&[u8]; 2], size: usize, stored: [[u64; 2]; 2]) -> Found {
        match size {
            1 => find_in::<S, S::u8s>(simd, sides, stored),
            2 => find_in::<S, S::u16s>(simd, sides, stored),
            4 => find_in::<S, S::u32s>(simd, sides, stored),
            _ => find_in::<S, S::u64s>(simd, sides, stored),
        }
    }
    vectorized!(simd => run(simd, [truth, predicted], size, stored))
}

#[inline(always)]
fn find_in<S: Simd, V: SimdInt<S, Element: Pod + Into<u64> + TryFrom<u64>>>(
    simd: S,
    [truth, predicted]: [&[u8]; 2],
    stored: [[u64; 2]; 2],
) -> Found {
    // With the narrowest vectors, a lane of one byte can count this many lines.
    const ROUND: usize = 63;
    let splat = |bits: u64| V::splat(simd, bits.try_into().unwrap_or(bytemuck::Zeroable::zeroed()));
    let (zeros, ones) = (splat(0), splat(1));
    let values =
        [splat(stored[0][0]), splat(stored[0][1]), splat(stored[1][0]), splat(stored[1][1])];
    let (truth, other_truth) = truth.as_chunks::<CACHE_LINE>();
    let (predicted, other_predicted) = predicted.as_chunks::<CACHE_LINE>();
    let (size, mut found) = (size_of::<V::Element>(), [0; 5]);
    let round = if size == 1 { ROUND * size_of::<V::Array>() / 16 } else { 256 * ROUND };
    for (truth, predicted) in truth.chunks(round).zip(predicted.chunks(round)) {
        let mut counters = [zeros; 5];
        for (truth, predicted) in truth.iter().zip(predicted) {
            prefetch_beyond(truth.as_ptr());
            prefetch_beyond(predicted.as_ptr());
            for at in (0..CACHE_LINE).step_by(size * V::LEN) {
                let truth = lanes_at::<S, V>(simd, truth, at);
                let predicted = lanes_at::<S, V>(simd, predicted, at);
                let seconds = [truth.simd_eq(values[1]), predicted.simd_eq(values[3])];
                counters[0] += truth.simd_eq(values[0]).select(ones, zeros);
                counters[1] += seconds[0].select(ones, zeros);
                counters[2] += predicted.simd_eq(values[2]).select(ones, zeros);
                counters[3] += seconds[1].select(ones, zeros);
                counters[4] += (seconds[0] & seconds[1]).select(ones, zeros);
            }
        }
        for (found, counter) in found.iter_mut().zip(counters) {
            let lanes = counter.as_slice().iter().map(|&rows| rows.into() as u32);
            *found += u64::from(lanes.sum::<u32>());
        }
    }
    let word = |bytes: &[u8]| pod_read_unaligned::<V::Element>(bytes).into();
    for (truth, predicted) in other_truth.chunks_exact(size).zip(other_predicted.chunks_exact(size))
    {
        let (truth, predicted) = (word(truth), word(predicted));
        let seconds = [truth == stored[0][1], predicted == stored[1][1]];
        found[0] += u64::from(truth == stored[0][0]);
        found[1] += u64::from(seconds[0]);
        found[2] += u64::from(predicted == stored[1][0]);
        found[3] += u64::from(seconds[1]);
        found[4] += u64::from(seconds[0] & seconds[1]);
    }
    found
}
