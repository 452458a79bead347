//! The confusion matrix of each group, as a sorted list of the cells that some row fell in.

use std::ops::Range;

use super::{Amount, Amounts, Counts, Tables, Totals};
use crate::labels::{Keys, Labels, Union};
use crate::{Result, memory};

/// The groups that rows fell in, and how many fell in each.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Groups {
    pub keys: Keys,
    /// The rows that were counted, whatever their weights.
    pub rows: Vec<u64>,
    /// The rows that were left out because something in them was missing.
    pub dropped: Vec<u64>,
}

impl Groups {
    pub fn single(rows: u64, dropped: u64) -> Self {
        Self { keys: Keys::ungrouped(), rows: vec![rows], dropped: vec![dropped] }
    }

    pub fn len(&self) -> usize {
        self.keys.len
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One group on its own, or with `None` all of them as one.
    pub fn part(&self, group: Option<usize>) -> Self {
        match group {
            Some(group) => Self::single(self.rows[group], self.dropped[group]),
            None => Self::single(self.rows.iter().sum(), self.dropped.iter().sum()),
        }
    }

    pub fn plus(&self, other: &Self) -> Result<(Self, Union)> {
        let (keys, union) = self.keys.union(&other.keys)?;
        let add = |a: &[u64], b: &[u64]| union.combine([a, b], 1, 0, |to, from| *to += from);
        let (rows, dropped) = (add(&self.rows, &other.rows)?, add(&self.dropped, &other.dropped)?);
        Ok((Self { keys, rows, dropped }, union))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pairs {
    pub labels: Labels,
    pub groups: Groups,
    /// `[group, true label, predicted label]`, sorted. A cell stays even if its weight is zero.
    pub cells: Vec<[u32; 3]>,
    pub amounts: Amounts,
}

impl Pairs {
    /// Where the cells of a group lie.
    pub fn span(&self, group: usize) -> Range<usize> {
        let start = |group| self.cells.partition_point(|cell| (cell[0] as usize) < group);
        start(group)..start(group + 1)
    }

    /// The totals of all groups together.
    pub fn totals(&self) -> Totals {
        let tables = each_amount!(&self.amounts, amounts => {
            let pairs = self.cells.iter().zip(amounts);
            Tables::of_pairs(self.labels.len(), pairs.map(|(&[_, t, p], &amount)| (t as usize, p as usize, amount)))
        });
        Totals { labels: self.labels.clone(), tables }
    }

    /// Each cell whose labels are both listed, as `(row, column, index of the cell)`.
    pub fn placed(
        &self,
        listed: Option<&Labels>,
    ) -> Result<impl Iterator<Item = (usize, usize, usize)> + Clone> {
        let mut places: Vec<_> =
            (0..self.labels.len()).map(|at| listed.is_none().then_some(at)).collect();
        if let Some(listed) = listed {
            let found = self.labels.positions(listed, "labels")?.into_iter().enumerate();
            found.for_each(|(place, at)| at.into_iter().for_each(|at| places[at] = Some(place)));
        }
        let cells = self.cells.iter().enumerate();
        Ok(cells.filter_map(move |(at, &[_, t, p])| {
            Some((places[t as usize]?, places[p as usize]?, at))
        }))
    }

    /// Refuses listed labels none of which is a true label in the data, the argument `truth`.
    pub fn check_overlap(&self, listed: &Labels, truth: &str) -> Result<()> {
        let mut is_true = vec![false; self.labels.len()];
        self.cells.iter().for_each(|cell| is_true[cell[1] as usize] = true);
        if !self.labels.positions(listed, "labels")?.into_iter().flatten().any(|at| is_true[at]) {
            refuse!(
                "None of labels ({}) occurs in {truth}. List at least one that does.",
                listed.describe_all()
            );
        }
        Ok(())
    }

    /// The dense matrix of all groups together, row by row, over all labels or the listed ones.
    pub fn matrix(&self, listed: Option<&Labels>) -> Result<Amounts> {
        let side = listed.unwrap_or(&self.labels).len();
        let purpose = format_args!(
            "a matrix of {side} × {side} classes. Choose some with labels=, or use \
             multilabel_confusion_matrix or Confusion.top_confusions, which never build it"
        );
        each_amount!(&self.amounts, amounts => {
            let mut matrix = memory::zeros(side.saturating_mul(side), purpose)?;
            add_cells(&mut matrix, self.placed(listed)?.map(|(t, p, at)| (t * side + p, amounts[at])));
            Ok(Amount::wrap(matrix))
        })
    }
}

fn add_cells<A: Amount>(matrix: &mut [A], cells: impl Iterator<Item = (usize, A)>) {
    cells.for_each(|(place, amount)| matrix[place] += amount);
}

impl Counts for Pairs {
    fn plus(&self, other: &Self) -> Result<Self> {
        let (labels, by_label) = self.labels.union(&other.labels)?;
        let (groups, by_group) = self.groups.plus(&other.groups)?;
        // Both unions keep the order, so the renumbered cells are still sorted.
        let renumber =
            |cells: &[[u32; 3]], groups: &[u32], labels: &[u32]| {
                let mut renumbered = memory::with_capacity(cells.len(), "the sum of these counts")?;
                renumbered.extend(cells.iter().map(|&[g, t, p]| {
                    [groups[g as usize], labels[t as usize], labels[p as usize]]
                }));
                Result::Ok(renumbered)
            };
        let first = renumber(&self.cells, &by_group.first, &by_label.first)?;
        let second = renumber(&other.cells, &by_group.second, &by_label.second)?;
        let union = Union::new(first.len(), second.len(), |a, b| first[a].cmp(&second[b]))?;
        let cells = union.gather(&first, &second, 1, [0; 3])?;
        Ok(Self { labels, groups, cells, amounts: self.amounts.plus(&other.amounts, &union, 1)? })
    }

    fn size(&self) -> usize {
        self.cells.len() + self.groups.len()
    }
}
