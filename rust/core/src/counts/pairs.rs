//! The confusion matrix of each group, as a sorted list of the cells that some row fell in.

use std::cmp::Ordering;
use std::ops::Range;

use super::cells::used_labels;
use super::{Amount, Amounts, Counts, Grouped, Groups, KeptScores, Scale, Tables, Totals};
use crate::Result;
use crate::column::Value;
use crate::labels::{Labels, Union, footprint};
use crate::runtime::memory;

/// Stands in a cell for a prediction that is no class: a miss, and a false alarm for none.
pub const NO_ANSWER: u32 = u32::MAX;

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

    /// Some groups, with just the labels that they have, under the keys and sizes in `new`.
    pub fn slice(&self, groups: Range<usize>, new: Groups) -> Self {
        let span = self.span(groups.start).start..self.span(groups.end).start;
        let cells = self.cells[span.clone()].iter();
        let cells = cells.map(|&[group, t, p]| [group - groups.start as u32, t, p]).collect();
        Self::over_used_labels(&self.labels, new, cells, self.amounts.pick(span))
    }

    /// From sorted cells that may leave some of the sorted `labels` unused.
    pub(super) fn over_used_labels(
        labels: &Labels,
        groups: Groups,
        mut cells: Vec<[u32; 3]>,
        amounts: Amounts,
    ) -> Self {
        Self { labels: used_labels(labels, &mut cells, 1), groups, cells, amounts }
    }

    /// What flagging the scores for which `is_flagged` holds predicts. `classes` is the negative
    /// label and the positive one.
    pub fn at_threshold(
        scores: &Grouped<KeptScores>,
        classes: &Labels,
        threshold: Value<'_>,
    ) -> Self {
        let last_flagged = [Scale::Float, Scale::Signed, Scale::Unsigned]
            .map(|scale| scale.last_reaching(threshold));
        let positive = u32::from(classes.values[1] > classes.values[0]);
        let labels = classes.sorted();
        let (mut cells, mut amounts) = (Vec::new(), Amounts::default());
        for (group, part) in (0..).zip(&scores.parts) {
            let sums = part.split(last_flagged[part.scale() as usize]);
            for [truth, predicted] in [[0, 0], [0, 1], [1, 0], [1, 1]] {
                let (sum, class) =
                    (&sums[usize::from(predicted == positive)], usize::from(truth != positive));
                if sum.real(class) > 0.0 {
                    cells.push([group, truth, predicted]);
                    amounts.push_from(sum, class);
                }
            }
        }
        Self::over_used_labels(&labels, scores.groups.clone(), cells, amounts)
    }

    /// The off-diagonal cells of all groups together, heaviest first: `[true, predicted]` and
    /// amount.
    pub fn top_confusions(&self, most: usize) -> (Vec<[u32; 2]>, Amounts) {
        fn heaviest<A: Amount>(
            cells: &[[u32; 3]],
            amounts: &[A],
            most: usize,
        ) -> (Vec<[u32; 2]>, Amounts) {
            let mut wrong: Vec<_> = cells
                .iter()
                .zip(amounts)
                .filter(|(cell, _)| cell[1] != cell[2] && cell[2] != NO_ANSWER)
                .map(|(cell, &amount)| ([cell[1], cell[2]], amount))
                .collect();
            wrong.sort_by_key(|entry| entry.0);
            wrong.dedup_by(|later, first| {
                (later.0 == first.0).then(|| first.1 += later.1).is_some()
            });
            wrong.retain(|entry| entry.1 != A::default());
            wrong.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap_or(Ordering::Equal));
            let (cells, amounts) = wrong.into_iter().take(most).unzip();
            (cells, A::wrap(amounts))
        }
        each_amount!(&self.amounts, amounts => heaviest(&self.cells, amounts, most))
    }

    /// The totals of all groups together.
    pub fn totals(&self) -> Totals {
        let tables = each_amount!(&self.amounts, amounts => {
            let pairs = self.cells.iter().zip(amounts);
            let pairs = pairs.map(|(&[_, t, p], &amount)| (t as usize, p as usize, amount));
            Tables::of_pairs(self.labels.len(), pairs)
        });
        Totals { labels: self.labels.clone(), tables }
    }

    /// For each listed label, the weight of its true rows that got no answer.
    pub fn unanswered(&self, listed: &Labels) -> Result<Amounts> {
        let places = self.labels.positions(listed, "labels")?;
        each_amount!(&self.amounts, amounts => {
            let mut sums = vec![Default::default(); self.labels.len()];
            let cells = self.cells.iter().zip(amounts).filter(|(cell, _)| cell[2] == NO_ANSWER);
            add_cells(&mut sums, cells.map(|(cell, &amount)| (cell[1] as usize, amount)));
            let sum_at = |at: &Option<usize>| at.map(|at| sums[at]).unwrap_or_default();
            Ok(Amount::wrap(places.iter().map(sum_at).collect()))
        })
    }

    /// The labels that occur as true ones, and those that occur as predictions.
    pub fn sides(&self) -> [Labels; 2] {
        [1, 2].map(|side| {
            let mut occurs = vec![false; self.labels.len()];
            let named = self.cells.iter().filter(|cell| cell[side] != NO_ANSWER);
            named.for_each(|cell| occurs[cell[side] as usize] = true);
            let found = self.labels.values.iter().zip(occurs).filter(|entry| entry.1);
            Labels { values: found.map(|entry| entry.0.clone()).collect(), ..self.labels }
        })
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
            Some((places[t as usize]?, (*places.get(p as usize)?)?, at))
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
            let mut matrix = memory::blank_table(side.saturating_mul(side), purpose)?;
            let cells = self.placed(listed)?.map(|(t, p, at)| (t * side + p, amounts[at]));
            add_cells(&mut matrix, cells);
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
        let renumber = |cells: &[[u32; 3]], groups: &[u32], labels: &[u32]| {
            let mut renumbered = memory::with_capacity(cells.len(), "the sum of these counts")?;
            renumbered.extend(cells.iter().map(|&[g, t, p]| {
                let answer = labels.get(p as usize).copied().unwrap_or(NO_ANSWER);
                [groups[g as usize], labels[t as usize], answer]
            }));
            Result::Ok(renumbered)
        };
        let first = renumber(&self.cells, &by_group.first, &by_label.first)?;
        let second = renumber(&other.cells, &by_group.second, &by_label.second)?;
        let union = Union::new(first.len(), second.len(), |a, b| first[a].cmp(&second[b]))?;
        let cells = union.gather(&first, &second, 1, [0; 3])?;
        Ok(Self { labels, groups, cells, amounts: self.amounts.plus(&other.amounts, &union, 1)? })
    }

    fn footprint(&self) -> usize {
        // Each class gets a table as soon as anything is asked.
        footprint(&self.labels.values)
            + 32 * self.labels.len()
            + self.groups.footprint()
            + 20 * self.cells.len()
    }

    fn size(&self) -> usize {
        self.cells.len() + self.groups.len()
    }
}
