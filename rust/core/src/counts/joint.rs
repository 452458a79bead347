//! How often each true label met each prediction of a baseline together with that of a model.

use std::ops::Range;

use super::cells::{summed, used_labels};
use super::renaming::{PURPOSE, Renaming};
use super::{Amounts, Counts, GroupedCounts, Groups, NO_ANSWER, Pairs};
use crate::Result;
use crate::labels::{Keys, Label, Labels, footprint};
use crate::runtime::memory;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Joint {
    pub labels: Labels,
    pub groups: Groups,
    /// `[group, slot, true label, baseline's, model's]`, sorted. Each model after the baseline has a
    /// slot, which holds all the rows. A lone model has the first, as its own baseline.
    pub cells: Vec<[u32; 5]>,
    pub amounts: Amounts,
}

impl Joint {
    /// From cells in any order, which may repeat and leave some of the sorted `labels` unused.
    pub fn tidied(
        labels: &Labels,
        groups: Groups,
        cells: impl Iterator<Item = [u32; 5]>,
        amounts: &Amounts,
    ) -> Self {
        let (mut cells, amounts) = summed(cells, amounts);
        let mut labels = used_labels(labels, &mut cells, 2);
        // The type of what was no answer does not matter.
        labels.kinds = labels.kinds.among(&labels.values);
        Self { labels, groups, cells, amounts }
    }

    /// The cells that a model has, where 0 is the baseline.
    pub fn cells_of(&self, model: usize) -> impl Iterator<Item = usize> + Clone {
        let slot = model.saturating_sub(1) as u32;
        (0..self.cells.len()).filter(move |&at| self.cells[at][1] == slot)
    }

    /// The counts of one model, where 0 is the baseline.
    pub fn pairs(&self, model: usize) -> Result<Pairs> {
        memory::check_room(2 * self.footprint(), "reading so many counts")?;
        let (own, side) = (self.cells_of(model), 3 + model.min(1));
        let cells = own.clone().map(|at| [0, 2, side].map(|field| self.cells[at][field]));
        let (cells, amounts) = summed(cells, &self.amounts.pick(own));
        Ok(Pairs::over_used_labels(&self.labels, self.groups.clone(), cells, amounts))
    }

    /// See [`Renaming::new`].
    pub fn with_labels(&self, names: &Labels, is_answer: impl Fn(&Label) -> bool) -> Result<Self> {
        memory::check_room(2 * self.footprint(), PURPOSE)?;
        let new = Renaming::new(names, is_answer);
        let cells = self.cells.iter();
        let cells = cells.map(|&[group, slot, t, b, p]| {
            [group, slot, new.truth(t), new.answer(b), new.answer(p)]
        });
        Ok(Self::tidied(&new.labels, self.groups.clone(), cells, &self.amounts))
    }

    /// The cells, with new places for their groups and labels.
    pub fn renumbered(&self, groups: &[u32], labels: &[u32]) -> impl Iterator<Item = [u32; 5]> {
        let label = |at: u32| labels.get(at as usize).copied().unwrap_or(NO_ANSWER);
        let cells = self.cells.iter();
        cells.map(move |&[g, slot, t, b, p]| {
            [groups[g as usize], slot, label(t), label(b), label(p)]
        })
    }
}

impl GroupedCounts for Joint {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn groups(&self) -> &Groups {
        &self.groups
    }

    fn slice(&self, groups: Range<usize>, new: Groups) -> Self {
        let start = |group| self.cells.partition_point(|cell| (cell[0] as usize) < group);
        let (span, first) = (start(groups.start)..start(groups.end), groups.start as u32);
        let cells = self.cells[span.clone()].iter();
        let cells = cells.map(|&[group, slot, t, b, p]| [group - first, slot, t, b, p]);
        Self::tidied(&self.labels, new, cells, &self.amounts.pick(span))
    }

    fn with_keys(&self, keys: &Keys) -> Result<Self> {
        memory::check_room(2 * self.footprint(), PURPOSE)?;
        let (groups, places) = self.groups.renamed(keys);
        let cells = self.cells.iter();
        let cells = cells.map(|&[group, slot, t, b, p]| [places[group as usize], slot, t, b, p]);
        let (cells, amounts) = summed(cells, &self.amounts);
        Ok(Self { labels: self.labels.clone(), groups, cells, amounts })
    }
}

impl Counts for Joint {
    fn plus(&self, other: &Self) -> Result<Self> {
        memory::check_room(3 * (self.footprint() + other.footprint()), "the sum of these counts")?;
        let (labels, by_label) = self.labels.union(&other.labels)?;
        let (groups, by_group) = self.groups.plus(&other.groups)?;
        let mut amounts = self.amounts.clone();
        amounts.extend(&other.amounts);
        // Both unions keep the order, so the sort only has two runs to merge.
        let first = self.renumbered(&by_group.first, &by_label.first);
        let second = other.renumbered(&by_group.second, &by_label.second);
        let (cells, amounts) = summed(first.chain(second), &amounts);
        Ok(Self { labels, groups, cells, amounts })
    }

    fn footprint(&self) -> usize {
        footprint(&self.labels.values) + self.groups.footprint() + 28 * self.cells.len()
    }

    fn size(&self) -> usize {
        self.cells.len() + self.groups.len()
    }
}
