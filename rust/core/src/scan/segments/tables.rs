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
    Dense(Vec<C>),
    Sparse(HashMap<u64, C>),
}

/// A cell's index has the code of the first feature as its leading digit, and the outcome last.
pub(super) struct Table<C> {
    /// Rising.
    pub features: Vec<usize>,
    sizes: Vec<u64>,
    outcomes: u64,
    cells: Cells<C>,
}

impl<C: Cell> Table<C> {
    /// `sizes` has the number of values of every feature.
    pub fn new(
        features: Vec<usize>,
        sizes: &[usize],
        outcomes: usize,
        most_dense: usize,
    ) -> Result<Self> {
        let len = features.iter().fold(outcomes, |all, &feature| all * sizes[feature]);
        let cells = if len <= most_dense {
            Cells::Dense(memory::blank_table(len, PURPOSE)?)
        } else {
            Cells::Sparse(HashMap::new())
        };
        let sizes = features.iter().map(|&feature| sizes[feature] as u64).collect();
        Ok(Self { features, sizes, outcomes: outcomes as u64, cells })
    }

    /// How far one step in each feature moves the index.
    fn strides(&self) -> Vec<u64> {
        let later = |at: usize| self.sizes[at + 1..].iter().product::<u64>();
        (0..self.sizes.len()).map(|at| self.outcomes * later(at)).collect()
    }

    /// Counts the stretch of rows that was read last.
    pub fn add(&mut self, features: &[FeatureCodes<'_>], outcomes: &Outcomes<'_, C>) -> Result<()> {
        let codes = self.features.iter().map(|&feature| &features[feature].codes[..]);
        let columns: Vec<_> = codes.zip(self.strides()).collect();
        let mut indices = [0; BLOCK];
        for rows in blocks(0..outcomes.codes.len(), BLOCK) {
            interruption::check_after(32 * rows.len())?;
            let weights = outcomes.weights.weights.get(rows.clone()).unwrap_or_default();
            match &mut self.cells {
                Cells::Dense(cells) => {
                    let indices = &mut indices[..rows.len()];
                    indices.copy_from_slice(&outcomes.codes[rows.clone()]);
                    for (codes, stride) in &columns {
                        vectorized!(_ => add_steps(indices, &codes[rows.clone()], *stride as u32));
                    }
                    count(cells, indices, weights);
                }
                Cells::Sparse(cells) => {
                    memory::reserve(cells, rows.len(), PURPOSE)?;
                    for (at, row) in rows.enumerate() {
                        let steps = columns.iter().map(|(codes, by)| u64::from(codes[row]) * by);
                        let index = steps.sum::<u64>() + u64::from(outcomes.codes[row]);
                        cells.entry(index).or_default().add(C::of_row(weights, at));
                    }
                }
            }
        }
        Ok(())
    }

    /// The occupied cells with their indices, in order.
    pub fn entries(&self) -> Result<Vec<(u64, C)>> {
        match &self.cells {
            Cells::Dense(cells) => {
                let occupied = (0..).zip(cells.iter().copied()).filter(|own| own.1.rows() > 0);
                let mut entries = memory::with_capacity(occupied.clone().count(), PURPOSE)?;
                entries.extend(occupied);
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
        entries: &[(u64, C)],
        recoded: &[Vec<u32>],
    ) -> Result<()> {
        interruption::check_after(32 * entries.len())?;
        let strides = self.strides();
        if let Cells::Sparse(cells) = &mut self.cells {
            memory::reserve(cells, entries.len(), PURPOSE)?;
        }
        for (codes, first, run) in from.runs(entries) {
            let own = from.features.iter().zip(codes).filter_map(|(feature, code)| {
                let at = self.features.iter().position(|own| own == feature)?;
                Some(u64::from(recoded[*feature][code]) * strides[at])
            });
            let shift = own.sum::<u64>().wrapping_sub(first);
            for &(index, cell) in run {
                match &mut self.cells {
                    Cells::Dense(cells) => cells[index.wrapping_add(shift) as usize].add(cell),
                    Cells::Sparse(all) => {
                        all.entry(index.wrapping_add(shift)).or_default().add(cell)
                    }
                }
            }
        }
        Ok(())
    }

    /// Cuts its `entries` by segment. Each has the features' codes, and the index of outcome zero.
    pub fn runs<'e>(
        &self,
        mut entries: &'e [(u64, C)],
    ) -> impl Iterator<Item = (impl Iterator<Item = usize>, u64, &'e [(u64, C)])> {
        std::iter::from_fn(move || {
            let segment = entries.first()?.0 / self.outcomes;
            let first = segment * self.outcomes;
            let len = entries.iter().take_while(|own| own.0 < first + self.outcomes).count();
            let later = |at: usize| self.sizes[at + 1..].iter().product::<u64>();
            let code = move |at: usize| (segment / later(at) % self.sizes[at]) as usize;
            Some(((0..self.sizes.len()).map(code), first, entries.split_off(..len)?))
        })
    }
}

#[inline(always)]
fn add_steps(indices: &mut [u32], codes: &[u16], stride: u32) {
    indices.iter_mut().zip(codes).for_each(|(index, &code)| *index += u32::from(code) * stride);
}

#[inline(never)]
fn count<C: Cell>(cells: &mut [C], indices: &[u32], weights: &[C::Amount]) {
    for (row, &index) in indices.iter().enumerate() {
        cells[index as usize].add(C::of_row(weights, row));
    }
}
