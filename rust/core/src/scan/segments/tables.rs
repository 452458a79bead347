//! A table of counts over the values of some features and the outcomes.

use bytemuck::Zeroable;
use hashbrown::HashMap;

use super::PURPOSE;
use super::codes::{BLOCK, FeatureCodes};
use super::outcomes::Outcomes;
use crate::Result;
use crate::runtime::{blocks, interruption, memory, sort_by_number};
use crate::scan::encode::weights::Weight;

/// Of all tables together.
const MOST_DENSE_CELLS: usize = 1 << 25;

/// The most cells that each of some tables may have before it holds only the occupied ones.
pub(super) fn most_dense_cells(rows: usize, tables: usize) -> usize {
    rows.saturating_mul(8).min(MOST_DENSE_CELLS / tables)
}

pub(super) trait Cell: Copy + Default + Zeroable + Send + Sync {
    type Amount: Weight;

    fn of_row(weights: &[Self::Amount], row: usize) -> Self;
    fn add(&mut self, other: Self);
    fn rows(self) -> u32;
    fn amount(self) -> Self::Amount;
}

impl Cell for u32 {
    type Amount = i64;

    #[inline(always)]
    fn of_row(_: &[i64], _: usize) -> Self {
        1
    }

    #[inline(always)]
    fn add(&mut self, other: Self) {
        *self += other;
    }

    fn rows(self) -> u32 {
        self
    }

    fn amount(self) -> i64 {
        self.into()
    }
}

#[derive(Clone, Copy, Default, Zeroable)]
pub(super) struct Weighted<W> {
    rows: u32,
    weight: W,
}

impl<W: Weight> Cell for Weighted<W> {
    type Amount = W;

    #[inline(always)]
    fn of_row(weights: &[W], row: usize) -> Self {
        Self { rows: 1, weight: weights[row] }
    }

    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.weight += other.weight;
    }

    fn rows(self) -> u32 {
        self.rows
    }

    fn amount(self) -> W {
        self.weight
    }
}

enum Cells<C> {
    /// One outcome after another. Most rows have one of a few, which then stay in the cache.
    Dense(Vec<C>),
    /// By the index of an [`Entry`].
    Sparse(HashMap<u64, C>),
}

/// An occupied cell, after its index: its segment times the number of outcomes, plus its outcome.
pub(super) type Entry<C> = (u64, C);

/// A segment's number has a digit for each feature, of which the first leads.
pub(super) struct Table<C> {
    /// Rising.
    pub features: Vec<usize>,
    /// The number of each one's values, and how far one step in them moves the segment.
    digits: Vec<[u32; 2]>,
    segments: u64,
    outcomes: u64,
    cells: Cells<C>,
}

/// The entries of one segment.
pub(super) struct Run<'e, C> {
    pub segment: u32,
    first: u64,
    entries: &'e [Entry<C>],
}

impl<C: Cell> Run<'_, C> {
    /// Each with its outcome.
    pub fn cells(&self) -> impl Iterator<Item = (u64, C)> {
        self.entries.iter().map(|&(index, cell)| (index - self.first, cell))
    }
}

impl<C: Cell> Table<C> {
    /// `sizes` has the number of values of every feature. The limits keep segments within 32 bits.
    pub fn new(
        features: Vec<usize>,
        sizes: &[usize],
        outcomes: usize,
        most_dense: usize,
    ) -> Result<Self> {
        let from = |at: usize| features[at..].iter().map(|&own| sizes[own]).product::<usize>();
        let digits =
            (0..features.len()).map(|at| [sizes[features[at]] as u32, from(at + 1) as u32]);
        let (digits, segments) = (digits.collect(), from(0));
        let cells = if segments * outcomes <= most_dense {
            Cells::Dense(memory::blank_table(segments * outcomes, PURPOSE)?)
        } else {
            Cells::Sparse(HashMap::new())
        };
        Ok(Self { features, digits, segments: segments as u64, outcomes: outcomes as u64, cells })
    }

    /// The code that a segment has for the feature at this place.
    pub fn code(&self, segment: u32, at: usize) -> usize {
        let [size, stride] = self.digits[at];
        (segment / stride % size) as usize
    }

    /// Counts the stretch of rows that was read last.
    pub fn add(&mut self, features: &[FeatureCodes<'_>], outcomes: &Outcomes<'_, C>) -> Result<()> {
        let (mut places, mut columns) = ([0; BLOCK], Vec::new());
        for rows in blocks(0..outcomes.codes.len(), BLOCK) {
            interruption::check_after(32 * rows.len())?;
            let weights = outcomes.weights.weights.get(rows.clone()).unwrap_or_default();
            let (places, own) = (&mut places[..rows.len()], &outcomes.codes[rows.clone()]);
            let codes = self.features.iter().map(|&at| &features[at].codes[rows.clone()]);
            columns.clear();
            columns.extend(codes.zip(self.digits.iter().map(|digit| digit[1])));
            match &mut self.cells {
                Cells::Dense(cells) => {
                    vectorized!(_ => locate(places, own, self.segments as u32, &columns));
                    count(cells, places, weights);
                }
                Cells::Sparse(cells) => {
                    memory::reserve(cells, rows.len(), PURPOSE)?;
                    vectorized!(_ => locate(places, own, 0, &columns));
                    for (row, (&segment, &outcome)) in places.iter().zip(own).enumerate() {
                        let index = u64::from(segment) * self.outcomes + u64::from(outcome);
                        cells.entry(index).or_default().add(C::of_row(weights, row));
                    }
                }
            }
        }
        Ok(())
    }

    /// In order.
    pub fn entries(&self) -> Result<Vec<Entry<C>>> {
        match &self.cells {
            Cells::Dense(cells) => {
                let occupied = cells.iter().filter(|cell| cell.rows() > 0).count();
                let mut entries = memory::with_capacity(occupied, PURPOSE)?;
                for segment in 0..self.segments {
                    let own = cells[segment as usize..].iter().step_by(self.segments as usize);
                    let own = (segment * self.outcomes..).zip(own.copied());
                    entries.extend(own.filter(|entry| entry.1.rows() > 0));
                }
                Ok(entries)
            }
            Cells::Sparse(cells) => {
                let mut entries = memory::with_capacity(cells.len(), PURPOSE)?;
                entries.extend(cells.iter().map(|(&index, &cell)| (index, cell)));
                sort_by_number(&mut entries, |own| own.0).map(|()| entries)
            }
        }
    }

    /// Adds the `entries` of a table that has these features among its own. `recoded` has the new
    /// code for each of that one's, by feature.
    pub fn sum_down(
        &mut self,
        from: &Self,
        entries: &[Entry<C>],
        recoded: &[Vec<u32>],
    ) -> Result<()> {
        interruption::check_after(32 * entries.len())?;
        let place = |feature: &usize| from.features.partition_point(|own| own < feature);
        let digits = self.features.iter().zip(&self.digits);
        let digits: Vec<_> = digits.map(|(own, it)| (place(own), &recoded[*own], it[1])).collect();
        for run in from.runs(entries) {
            let steps = digits.iter().map(|&(at, new, by)| new[from.code(run.segment, at)] * by);
            let segment = u64::from(steps.sum::<u32>());
            match &mut self.cells {
                Cells::Dense(cells) => run.cells().for_each(|(outcome, cell)| {
                    cells[(outcome * self.segments + segment) as usize].add(cell);
                }),
                Cells::Sparse(cells) => {
                    memory::reserve(cells, run.entries.len(), PURPOSE)?;
                    run.cells().for_each(|(outcome, cell)| {
                        cells.entry(segment * self.outcomes + outcome).or_default().add(cell);
                    });
                }
            }
        }
        Ok(())
    }

    /// Cuts its `entries` by segment.
    pub fn runs<'e>(&self, mut entries: &'e [Entry<C>]) -> impl Iterator<Item = Run<'e, C>> {
        std::iter::from_fn(move || {
            let segment = entries.first()?.0 / self.outcomes;
            let first = segment * self.outcomes;
            let len = entries.iter().take_while(|own| own.0 < first + self.outcomes).count();
            Some(Run { segment: segment as u32, first, entries: entries.split_off(..len)? })
        })
    }
}

/// The codes of a feature, and their stride.
type Digit<'c> = (&'c [u16], u32);

/// Writes each row's segment, plus its outcome times `plane`. Up to four features take one pass.
#[inline(always)]
fn locate(places: &mut [u32], outcomes: &[u32], plane: u32, digits: &[Digit<'_>]) {
    #[inline(always)]
    fn fused<const N: usize>(
        places: &mut [u32],
        outcomes: &[u32],
        plane: u32,
        all: [Digit<'_>; N],
    ) {
        let (len, outcomes) = (places.len(), &outcomes[..places.len()]);
        let all = all.map(|(codes, stride)| (&codes[..len], stride));
        for row in 0..len {
            let steps = all.iter().map(|(codes, stride)| u32::from(codes[row]) * stride);
            places[row] = outcomes[row] * plane + steps.sum::<u32>();
        }
    }
    match *digits {
        [] => fused(places, outcomes, plane, []),
        [a] => fused(places, outcomes, plane, [a]),
        [a, b] => fused(places, outcomes, plane, [a, b]),
        [a, b, c] => fused(places, outcomes, plane, [a, b, c]),
        [a, b, c, d, ..] => fused(places, outcomes, plane, [a, b, c, d]),
    }
    for (codes, stride) in digits.iter().skip(4) {
        places.iter_mut().zip(*codes).for_each(|(place, &code)| *place += u32::from(code) * stride);
    }
}

/// Eight rows a turn take a third less time than one.
#[inline(never)]
fn count<C: Cell>(cells: &mut [C], places: &[u32], weights: &[C::Amount]) {
    let (groups, rest) = places.as_chunks::<8>();
    let mut add = |first: usize, places: &[u32]| {
        for (at, &place) in places.iter().enumerate() {
            cells[place as usize].add(C::of_row(weights, first + at));
        }
    };
    groups.iter().enumerate().for_each(|(group, places)| add(8 * group, places));
    add(8 * groups.len(), rest);
}
