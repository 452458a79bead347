//! Counts columns that each hold at most two distinct numbers, without any table.
//!
//! The plain idea: note for each row whether it holds its column's second value, and count how
//! often that is so for the truth, the prediction and both. The notes are bits, 64 to a word, from
//! vector comparisons, and the counts are population counts. Values are compared by their stored
//! bits, so one kernel serves 0/1, -1/+1, booleans and floats, and the two columns may differ.

use std::ops::Range;

use bytemuck::{Pod, bytes_of_mut, cast_slice};
use fearless_simd::{Select, Simd, SimdInt, SimdMask, u8x64, u16x32, u32x16, u64x8};

use super::decode::FromCodes;
use crate::column::{Column, Scratch, Slice, take_blocks};
use crate::counts::Snapshot;
use crate::labels::{Kinds, Label, Labels};
use crate::runtime::prefetch_beyond;

const WORD: usize = 64;
const WORDS: usize = 32;

#[derive(Default)]
pub(super) struct TwoLabels {
    sides: [Side; 2],
    /// Whether both sides are one column, which is then read once.
    mirrored: bool,
    rows: u64,
    /// The rows that hold the second value: in the truth, in the prediction, and in both.
    seconds: [u64; 3],
}

#[derive(Default)]
struct Side {
    values: [Option<Seen>; 2],
    scratch: Scratch,
}

struct Seen {
    stored: u64,
    label: Label,
    kind: Kinds,
}

impl TwoLabels {
    /// Counts from the start of `rows` until a block holds anything else. Returns the rest.
    pub fn count(&mut self, columns: [&Column<'_>; 2], rows: Range<usize>) -> Range<usize> {
        let mut words = [[0; WORDS]; 2];
        self.mirrored = std::ptr::eq(columns[0], columns[1]);
        let second = usize::from(!self.mirrored);
        take_blocks(columns, rows, WORDS * WORD, |block| {
            for ((side, column), words) in
                self.sides[..=second].iter_mut().zip(columns).zip(&mut words)
            {
                side.mark(column, block.clone(), words)?;
            }
            let used = block.len().div_ceil(WORD);
            let found = vectorized!(_ => count_bits(&words[0][..used], &words[second][..used]));
            self.seconds = [0, 1, 2].map(|at| self.seconds[at] + found[at]);
            self.rows += block.len() as u64;
            Some(())
        })
    }

    /// What has been counted, and the kinds of its labels.
    #[inline]
    pub fn counts<S: FromCodes>(&self) -> (S, Kinds) {
        let [truth, predicted, both] = self.seconds;
        let rows = [self.rows + both - truth - predicted, predicted - both, truth - both, both];
        let mut labels = Labels { values: Vec::with_capacity(4), kinds: Kinds::default() };
        let seen = |side: usize, second: usize| {
            self.sides[if self.mirrored { 0 } else { side }].values[second].as_ref()
        };
        let occupied = (0..4)
            .filter(|&cell| rows[cell] > 0)
            .filter_map(|cell| Some(([seen(0, cell / 2)?, seen(1, cell % 2)?], rows[cell])));
        for seen in occupied.clone().flat_map(|cell| cell.0) {
            labels.kinds |= seen.kind;
            if let Err(place) = labels.values.binary_search(&seen.label) {
                labels.values.insert(place, seen.label.clone());
            }
        }
        let (mut matrix, kinds) = ([[0; 4]; 4], labels.kinds);
        for (pair, rows) in occupied {
            let [truth, predicted] = pair.map(|seen| labels.position(&seen.label).unwrap_or(0));
            matrix[truth][predicted] += rows as i64;
        }
        let len = labels.len();
        let cells = (0..len).flat_map(|t| (0..len).map(move |p| (t, p, matrix[t][p])));
        (S::of_cells(labels, cells.filter(|cell| cell.2 > 0)), kinds)
    }

    pub fn snapshot<S: FromCodes>(&self) -> Option<Snapshot<S>> {
        let (counts, kinds) = (self.rows > 0).then(|| self.counts::<S>())?;
        Some(Snapshot::of_plain_rows(counts, kinds, self.rows))
    }
}

#[inline(always)]
fn count_bits(truth: &[u64], predicted: &[u64]) -> [u64; 3] {
    let mut counts = [0; 3];
    for (&truth, &predicted) in truth.iter().zip(predicted) {
        counts[0] += u64::from(truth.count_ones());
        counts[1] += u64::from(predicted.count_ones());
        counts[2] += u64::from((truth & predicted).count_ones());
    }
    counts
}

impl Side {
    /// Sets the bits of the rows that hold the second value, unless there is a third or a
    /// non-label.
    #[inline]
    fn mark(&mut self, column: &Column<'_>, rows: Range<usize>, words: &mut [u64]) -> Option<()> {
        let slice = column.complete_slice(rows, &mut self.scratch)?;
        let (bytes, size) = slice.bytes();
        let values = &mut self.values;
        macro_rules! mark_as {
            ($vector:ident) => {{
                #[inline(always)]
                fn run<S: Simd>(simd: S, bytes: &[u8], two: [u64; 2], words: &mut [u64]) -> bool {
                    let two = two.map(|bits| bits as _);
                    mark_second::<S, $vector<S>>(simd, cast_slice(bytes), two, words)
                }
                let mark = |two, out: &mut [u64]| vectorized!(simd => run(simd, bytes, two, out));
                learn_and_mark(values, slice, bytes, size, words, mark)
            }};
        }
        match size {
            1 => mark_as!(u8x64),
            2 => mark_as!(u16x32),
            4 => mark_as!(u32x16),
            _ => mark_as!(u64x8),
        }
    }
}

#[inline(always)]
fn learn_and_mark(
    values: &mut [Option<Seen>; 2],
    slice: Slice<'_>,
    bytes: &[u8],
    size: usize,
    words: &mut [u64],
    mark: impl Fn([u64; 2], &mut [u64]) -> bool,
) -> Option<()> {
    let stored = |at: usize| match size {
        1 => bytes[at].into(),
        2 => cast_slice::<_, u16>(bytes)[at].into(),
        4 => cast_slice::<_, u32>(bytes)[at].into(),
        _ => cast_slice::<_, u64>(bytes)[at],
    };
    let learn = |at: usize| {
        let value = slice.value(at);
        let label = Label::new(value).ok().filter(|label| *label != Label::Null)?;
        Some(Seen { stored: stored(at), label, kind: Kinds::of(value) })
    };
    if values[0].is_none() {
        values[0] = learn(0);
    }
    let first = values[0].as_ref()?.stored;
    if values[1].is_none() {
        let find_other =
            |rows: usize| (0..rows.min(bytes.len() / size)).find(|&at| stored(at) != first);
        let nearby = find_other(WORD);
        if nearby.is_none() && mark([first; 2], words) {
            words.fill(0);
            return Some(());
        }
        values[1] = learn(nearby.or_else(|| find_other(usize::MAX))?);
    }
    mark([first, values[1].as_ref()?.stored], words).then_some(())
}

/// Returns whether every value is one of the two. A vector is a cache line on every CPU, so its
/// marks are whole bytes, which are stored as they come.
#[inline(always)]
fn mark_second<S: Simd, V: SimdInt<S, Element: Pod + PartialEq>>(
    simd: S,
    values: &[V::Element],
    [first, second]: [V::Element; 2],
    words: &mut [u64],
) -> bool {
    let (firsts, seconds) = (V::splat(simd, first), V::splat(simd, second));
    let zeros = V::splat(simd, bytemuck::Zeroable::zeroed());
    let (full, rest) = values.as_chunks::<WORD>();
    let mut padded = [first; WORD];
    padded[..rest.len()].copy_from_slice(rest);
    for (values, word) in full.iter().chain((!rest.is_empty()).then_some(&padded)).zip(words) {
        let mut strays = zeros;
        let marks = bytes_of_mut(word).chunks_exact_mut(V::LEN / 8);
        for (lanes, marks) in values.chunks_exact(V::LEN).zip(marks) {
            prefetch_beyond(lanes.as_ptr());
            let lanes = V::from_slice(simd, lanes);
            let is_second = lanes.simd_eq(seconds);
            strays |= lanes ^ is_second.select(seconds, firsts);
            marks.copy_from_slice(&is_second.to_bitmask().to_le_bytes()[..V::LEN / 8]);
        }
        if !strays.simd_eq(zeros).all_true() {
            return false;
        }
    }
    true
}
