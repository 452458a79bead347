//! Counts of rows that each have any number of labels.

use super::{Amount, Amounts, Cells, Counts, TN, Tables, Totals};
use crate::Result;
use crate::labels::{Labels, Union};

/// How much weight the rows with each `[tp, fp, fn]` have: all that a per-row metric needs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shapes {
    /// Sorted.
    pub shapes: Vec<[u32; 3]>,
    pub amounts: Amounts,
}

impl Shapes {
    /// Stands for rows whose labels were counted apart from each other.
    pub const UNKNOWN: [u32; 3] = [u32::MAX; 3];

    pub fn are_known(&self) -> bool {
        self.shapes.last() != Some(&Self::UNKNOWN)
    }

    /// The table of each kind of row among `labels` labels, and its weight.
    pub fn iter(&self, labels: usize) -> impl Iterator<Item = (Cells, f64)> + Clone {
        self.shapes.iter().enumerate().map(move |(index, shape)| {
            let [tp, fp, fn_] = shape.map(f64::from);
            (Cells { tn: labels as f64 - tp - fp - fn_, fp, fn_, tp }, self.amounts.real(index))
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Multilabel {
    pub totals: Totals,
    /// Empty if the scan was told that they are not needed.
    pub shapes: Shapes,
    /// The weight of all the rows, as a single amount.
    pub weight: Amounts,
}

impl Multilabel {
    /// The totals of sorted labels that include these counts' own.
    pub fn totals_over(&self, labels: &Labels) -> Totals {
        let places: Vec<u32> = self
            .totals
            .labels
            .values
            .iter()
            .filter_map(|label| Some(labels.position(label)? as u32))
            .collect();
        Totals { labels: labels.clone(), tables: Tables::new(self.spread(&places, labels.len())) }
    }

    /// The tables of `len` labels, where those that are not among `places` have only negatives.
    fn spread(&self, places: &[u32], len: usize) -> Amounts {
        both_amounts!(&self.totals.tables.amounts, &self.weight, |tables, weight| {
            let mut absent = [Default::default(); 4];
            absent[TN] = Amount::total(weight.iter().copied());
            let mut spread = vec![absent; len];
            places
                .iter()
                .zip(tables.as_chunks().0)
                .for_each(|(&at, table)| spread[at as usize] = *table);
            Amount::wrap(spread.into_flattened())
        })
    }
}

impl Counts for Multilabel {
    fn plus(&self, other: &Self) -> Result<Self> {
        let (labels, union) = self.totals.labels.union(&other.totals.labels)?;
        let (first, second) =
            (self.spread(&union.first, union.len), other.spread(&union.second, union.len));
        let (tables, weight) = (add_each(&first, &second), add_each(&self.weight, &other.weight));

        let (first, second) = (&self.shapes.shapes, &other.shapes.shapes);
        let union = Union::new(first.len(), second.len(), |a, b| first[a].cmp(&second[b]))?;
        let shapes = Shapes {
            shapes: union.gather(first, second, 1, [0; 3])?,
            amounts: self.shapes.amounts.plus(&other.shapes.amounts, &union, 1)?,
        };
        Ok(Self { totals: Totals { labels, tables: Tables::new(tables) }, shapes, weight })
    }

    fn footprint(&self) -> usize {
        size_of::<Self>() + self.totals.footprint() + 20 * self.shapes.shapes.len()
    }

    fn size(&self) -> usize {
        self.totals.labels.len() + self.shapes.shapes.len()
    }
}

/// Amounts that one side lacks count as zero.
pub(super) fn add_each(first: &Amounts, second: &Amounts) -> Amounts {
    both_amounts!(first, second, |a, b| {
        let sum_at =
            |index| Amount::total([a.get(index), b.get(index)].into_iter().flatten().copied());
        Amount::wrap((0..a.len().max(b.len())).map(sum_at).collect())
    })
}
