//! Adds blocks of codes into a table.
//!
//! The plain idea is `table[truth][predicted] += weight`. The speed-ups:
//!
//! - Indices are worked out in vectors, so the loop that adds does nothing else.
//! - That loop also fetches the rows of a later block, so counting and reading overlap.
//! - Adding to one cell again and again stalls, so a small table is kept in several copies, which
//!   take turns.
//! - Where rows come in runs, as the pixels of a mask do, each run is added at once.
//! - With many classes a table of pairs outgrows the cache. Then hits and misses are counted by
//!   class if that is all that is needed, and otherwise the pairs go in a hash map.

use std::borrow::Cow;

use fearless_simd::{Simd, SimdBase, SimdMask};
use hashbrown::HashMap;

use super::cell::Cell;
use crate::Result;
use crate::column::Upcoming;
use crate::runtime::{CACHE_LINE, flags_as_bits, memory};

/// What a table has to hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Demand {
    pub label_bits: u32,
    pub group_bits: u32,
    pub needs_pairs: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Indexed by group, truth and prediction.
    Pairs,
    /// Three planes indexed by class: [`HITS`], [`MISSES`] and [`FALSE_ALARMS`].
    Classes,
    Hashed,
}

pub(super) const HITS: u32 = 0;
pub(super) const MISSES: u32 = 1;
pub(super) const FALSE_ALARMS: u32 = 2;

/// One block's codes, and room to work in. All are as long as the block, and `places` a little
/// more.
pub(super) struct Codes<'b> {
    pub truth: &'b mut [u32],
    pub predicted: &'b mut [u32],
    /// Unused without groups.
    pub groups: &'b mut [u32],
    pub indices: &'b mut [u32],
    pub places: &'b mut [u32],
    pub upcoming: Upcoming,
}

/// How much longer than a block [`Codes::places`] is.
const SLACK: usize = 32;

impl<'b> Codes<'b> {
    /// Cuts the codes of a block out of one buffer, each starting on a cache line.
    #[inline]
    pub fn carve(buffer: &'b mut Vec<u32>, rows: usize, upcoming: Upcoming) -> Self {
        const LINE: usize = CACHE_LINE / size_of::<u32>();
        let stride = (rows + SLACK).next_multiple_of(LINE);
        if buffer.len() < 5 * stride + LINE {
            *buffer = vec![0; 5 * stride + LINE];
        }
        let start = buffer.as_ptr().align_offset(CACHE_LINE).min(LINE);
        let mut rest = &mut buffer[start..];
        let [truth, predicted, groups, indices] = [(); 4].map(|()| {
            let (part, later) = std::mem::take(&mut rest).split_at_mut(stride);
            rest = later;
            &mut part[..rows]
        });
        Self { truth, predicted, groups, indices, places: rest, upcoming }
    }
}

pub(super) struct CodeTable<C> {
    pub demand: Demand,
    pub layout: Layout,
    pub copy_bits: u32,
    /// Its length is a power of two, so masking an index is all the bounds check it takes.
    pub table: Vec<C>,
    hashed: HashMap<[u32; 3], C>,
}

impl<C: Cell> CodeTable<C> {
    /// An empty one that suits about `rows` rows.
    pub fn new(demand: Demand, rows: usize) -> Result<Self> {
        const FIRST_LEVEL_CACHE_BITS: u32 = 15;
        let (row_bits, cell_bits) = (rows.max(1).ilog2(), size_of::<C>().ilog2());
        let pair_bits = 2 * demand.label_bits + demand.group_bits;
        // With few classes each group fills much of its matrix, however many groups there are.
        let for_groups =
            if demand.label_bits <= 4 { (row_bits + 3).min(28 - cell_bits) } else { 0 };
        let (layout, bits) = match demand.needs_pairs {
            true if pair_bits <= (row_bits + 4).clamp(8, 24 - cell_bits).max(for_groups) => {
                (Layout::Pairs, pair_bits)
            }
            true => (Layout::Hashed, 0),
            false if pair_bits <= row_bits.saturating_sub(2).clamp(8, 12) => {
                (Layout::Pairs, pair_bits)
            }
            false => (Layout::Classes, demand.label_bits + 2),
        };
        let room = FIRST_LEVEL_CACHE_BITS.saturating_sub(bits + cell_bits);
        let copy_bits = room.min(row_bits.saturating_sub(bits + 4)).min(3);
        let table = memory::blank_table(1 << (bits + copy_bits), "a table of so many classes")?;
        Ok(Self { demand, layout, copy_bits, table, hashed: HashMap::default() })
    }

    pub fn add(&mut self, codes: &mut Codes<'_>, weights: &[C::Weight]) -> Result<()> {
        if self.layout != Layout::Hashed {
            vectorized!(simd => self.add_dense(simd, codes, weights));
            return Ok(());
        }
        memory::reserve(&mut self.hashed, weights.len(), "so many pairs of classes")?;
        for (at, &weight) in weights.iter().enumerate() {
            let group = if self.demand.group_bits == 0 { 0 } else { codes.groups[at] };
            self.hashed
                .entry([group, codes.truth[at], codes.predicted[at]])
                .or_default()
                .add(weight);
        }
        Ok(())
    }

    #[inline(always)]
    fn add_dense<S: Simd>(&mut self, simd: S, codes: &mut Codes<'_>, weights: &[C::Weight]) {
        let (bits, copy_bits) = (self.demand.label_bits, self.copy_bits);
        let len = weights.len();
        let (truth, predicted, indices) =
            (&codes.truth[..len], &codes.predicted[..len], &mut codes.indices[..len]);
        let in_copy = |cell: u32, at: usize| cell << copy_bits | at as u32 & ((1 << copy_bits) - 1);
        if self.layout == Layout::Classes {
            for at in 0..len {
                indices[at] =
                    in_copy(u32::from(truth[at] != predicted[at]) << bits | truth[at], at);
            }
            let wrong = places_that_differ(simd, truth, predicted, 0, codes.places);
            let last = self.table.len() - 1;
            for &at in wrong {
                let index = in_copy(FALSE_ALARMS << bits | predicted[at as usize], at as usize);
                self.table[index as usize & last].add(weights[at as usize]);
            }
        } else if self.demand.group_bits == 0 {
            for at in 0..len {
                indices[at] = in_copy(truth[at] << bits | predicted[at], at);
            }
        } else {
            let groups = &codes.groups[..len];
            for at in 0..len {
                indices[at] = in_copy((groups[at] << bits | truth[at]) << bits | predicted[at], at);
            }
        }
        if C::of_rows(1).is_some() && comes_in_runs(indices, copy_bits) {
            let ends = places_that_differ(
                simd,
                &indices[..len - 1],
                &indices[1..],
                copy_bits,
                codes.places,
            );
            add_runs(&mut self.table, indices, ends);
        } else {
            add_block(&mut self.table, indices, weights, codes.upcoming);
        }
    }

    /// Adds a table over the same codes, if it is laid out in the same way.
    pub fn try_merge(&mut self, other: &Self) -> bool {
        let alike = self.layout != Layout::Hashed
            && (self.demand, self.layout, self.copy_bits)
                == (other.demand, other.layout, other.copy_bits);
        if alike {
            // Empty stretches are skipped, so that their pages are never touched.
            for (ours, theirs) in self.table.chunks_mut(1024).zip(other.table.chunks(1024)) {
                if is_occupied(theirs) {
                    ours.iter_mut().zip(theirs).for_each(|(cell, &other)| cell.merge(other));
                }
            }
        }
        alike
    }

    /// A cell of a dense table, summed over its copies.
    #[inline(always)]
    fn cell(&self, index: u32) -> C {
        let first = (index as usize) << self.copy_bits;
        let mut sum = self.table[first];
        (1..1 << self.copy_bits).for_each(|copy| sum.merge(self.table[first + copy]));
        sum
    }

    /// Adds to one pair of a dense table without groups.
    #[inline(always)]
    pub fn add_pair(&mut self, truth: u32, predicted: u32, cell: C) {
        let (bits, copy_bits) = (self.demand.label_bits, self.copy_bits);
        let mut add = |high: u32, low: u32| {
            self.table[((high << bits | low) << copy_bits) as usize].merge(cell)
        };
        match self.layout {
            Layout::Classes if truth == predicted => add(HITS, truth),
            Layout::Classes => {
                add(MISSES, truth);
                add(FALSE_ALARMS, predicted);
            }
            _ => add(truth, predicted),
        }
    }

    /// The planes of [`Layout::Classes`], whatever the layout is. Not for a table with groups.
    pub fn by_class(&self) -> Cow<'_, [C]> {
        let bits = self.demand.label_bits;
        match (self.layout, self.copy_bits) {
            (Layout::Classes, 0) => Cow::Borrowed(&self.table),
            (Layout::Classes, _) => (0..3 << bits).map(|index| self.cell(index)).collect(),
            _ => {
                let table = vec![C::default(); 3 << bits];
                let (layout, hashed) = (Layout::Classes, HashMap::default());
                let mut planes = Self { demand: self.demand, layout, copy_bits: 0, table, hashed };
                self.for_each_pair(|[_, t, p], cell| planes.add_pair(t, p, cell));
                Cow::Owned(planes.table)
            }
        }
    }

    /// Visits each occupied `[group, truth, prediction]`. Not for [`Layout::Classes`].
    #[inline]
    pub fn for_each_pair(&self, mut visit: impl FnMut([u32; 3], C)) {
        if self.layout == Layout::Hashed {
            return self.hashed.iter().for_each(|(&codes, &cell)| visit(codes, cell));
        }
        let (bits, copy_bits) = (self.demand.label_bits, self.copy_bits);
        let label = |index: u32| index & ((1 << bits) - 1);
        // Going by a word of bits, a sparse table costs one wrong guess of a branch for each word.
        for (first, cells) in (0..).step_by(64).zip(self.table.chunks(64)) {
            let mut occupied = vectorized!(simd => occupied_cells(simd, cells));
            while occupied != 0 {
                let place = occupied.trailing_zeros() >> copy_bits << copy_bits;
                occupied &= !(((1 << (1 << copy_bits)) - 1) << place);
                let index = (first + place) >> copy_bits;
                visit([index >> (2 * bits), label(index >> bits), label(index)], self.cell(index));
            }
        }
    }
}

/// A bit for each of up to 64 cells.
#[inline(always)]
fn occupied_cells<S: Simd, C: Cell>(simd: S, cells: &[C]) -> u64 {
    let mut flags = [0; 64];
    let mut mark = |cells: &[C]| {
        flags.iter_mut().zip(cells).for_each(|(flag, cell)| *flag = u8::from(cell.rows() > 0))
    };
    match cells.first_chunk::<64>() {
        Some(all) => mark(all),
        None => mark(cells),
    }
    flags_as_bits(simd, &flags)
}

#[inline(always)]
fn is_occupied<C: Cell>(cells: &[C]) -> bool {
    cells.iter().fold(false, |any, cell| any | (cell.rows() > 0))
}

/// Out of line, where the loop has the registers to itself.
#[inline(never)]
fn add_block<C: Cell>(table: &mut [C], indices: &[u32], weights: &[C::Weight], mut next: Upcoming) {
    add_rows(table, indices, weights, &mut next);
}

#[inline(always)]
pub(super) fn add_rows<C: Cell>(
    table: &mut [C],
    indices: &[u32],
    weights: &[C::Weight],
    upcoming: &mut Upcoming,
) {
    const UNROLLED: usize = 8;
    let last = table.len() - 1;
    let table = &mut table[..=last];
    let mut add = |indices: &[u32], weights: &[C::Weight]| {
        indices
            .iter()
            .zip(weights)
            .for_each(|(&index, &weight)| table[index as usize & last].add(weight));
    };
    let (indices, other_indices) = indices.as_chunks::<UNROLLED>();
    let (weights, other_weights) = weights.as_chunks::<UNROLLED>();
    for (indices, weights) in indices.iter().zip(weights) {
        upcoming.fetch(UNROLLED as isize);
        add(indices, weights);
    }
    add(other_indices, other_weights);
}

/// `ends` is the last place of every run but the final one.
#[inline(always)]
fn add_runs<C: Cell>(table: &mut [C], indices: &[u32], ends: &[u32]) {
    let last = table.len() - 1;
    let mut start = 0;
    let mut add = |end: u32| {
        table[indices[end as usize] as usize & last]
            .merge(C::of_rows(end + 1 - start).unwrap_or_default());
        start = end + 1;
    };
    ends.iter().copied().for_each(&mut add);
    add(indices.len() as u32 - 1);
}

/// Judges a block by its first rows. A wrong guess only costs time.
#[inline(always)]
fn comes_in_runs(indices: &[u32], copy_bits: u32) -> bool {
    const PROBED: usize = 32;
    indices.first_chunk::<{ PROBED + 1 }>().is_some_and(|probe| {
        (0..PROBED).map(|at| u32::from((probe[at] ^ probe[at + 1]) >> copy_bits != 0)).sum::<u32>()
            <= PROBED as u32 / 4
    })
}

/// The places at which `a` and `b` differ above their `ignored` low bits.
#[inline(always)]
fn places_that_differ<'p, S: Simd>(
    simd: S,
    a: &[u32],
    b: &[u32],
    ignored: u32,
    places: &'p mut [u32],
) -> &'p [u32] {
    let lanes = S::u32s::LEN;
    let mut at = S::u32s::from_fn(simd, |lane| lane as u32);
    let mut found = 0;
    for (a, b) in a.chunks_exact(lanes).zip(b.chunks_exact(lanes)) {
        let differ =
            (S::u32s::from_slice(simd, a) ^ S::u32s::from_slice(simd, b)).simd_ge(1u32 << ignored);
        at.compress(differ).store_slice(&mut places[found..found + lanes]);
        found += differ.to_bitmask().count_ones() as usize;
        at += lanes as u32;
    }
    for at in a.len() / lanes * lanes..a.len() {
        places[found] = at as u32;
        found += usize::from((a[at] ^ b[at]) >> ignored != 0);
    }
    &places[..found]
}
