//! Counts of rows that have a score for each class, or a list of classes from the best down.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use super::multilabel::add_each;
use super::{Amounts, Counts, Grouped, GroupedCounts, Groups, KeptScores, LabelCounts};
use crate::Result;
use crate::labels::{Keys, Labels};

pub const CALIBRATION_BINS: usize = 10;

/// The rows whose scores lie in one stretch of 0 to 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bin {
    pub weight: f64,
    pub positives: f64,
    /// The positives that the scores promise.
    pub expected: f64,
}

impl Bin {
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.positives += other.positives;
        self.expected += other.expected;
    }
}

/// What one group has beyond the counts of its top classes.
#[derive(Clone, Default)]
pub struct ClassSums {
    /// The weight of the rows whose true class has each rank, from 1. At 0, those where it has none.
    pub ranks: Amounts,
    /// The sum of the rows' losses, and of their squares. Infinite if a true class was ruled out.
    pub log_loss: [f64; 2],
    pub brier: [f64; 2],
    /// About the sum of the squared log losses, had the true class been any other than the top one.
    pub mistaken_squares: f64,
    /// By the top class's probability. A row is a positive if that class is right.
    pub bins: [Bin; CALIBRATION_BINS],
    /// Each class against the rest, in sorted order, and for single labels then the top class's
    /// probability against its being right. Empty if no curves are kept, and maybe without rows.
    pub curves: Vec<KeptScores>,
}

impl ClassSums {
    pub fn curve(&self, place: usize) -> &KeptScores {
        static EMPTY: LazyLock<KeptScores> = LazyLock::new(KeptScores::default);
        self.curves.get(place).unwrap_or_else(|| &EMPTY)
    }
}

impl Counts for ClassSums {
    fn plus(&self, other: &Self) -> Result<Self> {
        let mut bins = self.bins;
        bins.iter_mut().zip(other.bins).for_each(|(bin, other)| bin.add(other));
        let curves = match (&self.curves[..], &other.curves[..]) {
            ([], only) | (only, []) => only.to_vec(),
            (own, other) => own.iter().zip(other).map(|(a, b)| a.plus(b)).collect::<Result<_>>()?,
        };
        Ok(Self {
            ranks: add_each(&self.ranks, &other.ranks),
            log_loss: [0, 1].map(|at| self.log_loss[at] + other.log_loss[at]),
            brier: [0, 1].map(|at| self.brier[at] + other.brier[at]),
            mistaken_squares: self.mistaken_squares + other.mistaken_squares,
            bins,
            curves,
        })
    }

    fn size(&self) -> usize {
        self.ranks.len() + self.curves.iter().map(Counts::size).sum::<usize>()
    }

    fn footprint(&self) -> usize {
        size_of::<Self>()
            + 8 * self.ranks.len()
            + self.curves.iter().map(Counts::footprint).sum::<usize>()
    }
}

#[derive(Clone, Default)]
pub struct ClassCounts {
    /// Of the highest score or, for multilabel rows, of the scores from 0.5 up.
    pub top: Arc<LabelCounts>,
    /// It has the groups of `top`. Its labels are the classes that have scores: none, for lists.
    pub sums: Grouped<ClassSums>,
    /// The most classes that a row ranks.
    pub depth: usize,
}

impl ClassCounts {
    /// Rows that were all left out need not have shown whether they have scores, or for what.
    pub fn has_columns_or_lists(&self) -> bool {
        self.depth > 0 || !self.sums.labels.is_empty()
    }

    pub fn check_same_columns(&self, other: &Self) -> Result<()> {
        if !self.has_columns_or_lists() || !other.has_columns_or_lists() {
            return Ok(());
        }
        let [own, theirs] = [self, other].map(|counts| &counts.sums.labels);
        if own.is_empty() != theirs.is_empty() {
            refuse!("Some rows have scores and others ranked labels. Count them apart.");
        }
        if own.values != theirs.values {
            refuse!(
                "Some rows have scores for {} classes ({}), and others for {} ({}). Give every \
                 batch the same columns.",
                own.len(),
                own.describe_all(),
                theirs.len(),
                theirs.describe_all()
            );
        }
        Ok(())
    }
}

impl Counts for ClassCounts {
    fn plus(&self, other: &Self) -> Result<Self> {
        self.check_same_columns(other)?;
        Ok(Self {
            top: self.top.plus(&other.top)?.into(),
            sums: self.sums.plus(&other.sums)?,
            depth: self.depth.max(other.depth),
        })
    }

    fn size(&self) -> usize {
        self.top.size() + self.sums.size()
    }

    fn footprint(&self) -> usize {
        self.top.footprint() + self.sums.footprint()
    }
}

impl GroupedCounts for ClassCounts {
    fn labels(&self) -> &Labels {
        self.top.labels()
    }

    fn groups(&self) -> &Groups {
        self.top.groups()
    }

    fn slice(&self, groups: Range<usize>, new: Groups) -> Self {
        let top = self.top.slice(groups.clone(), new.clone()).into();
        Self { top, sums: self.sums.slice(groups, new), ..*self }
    }

    fn with_keys(&self, keys: &Keys) -> Result<Self> {
        Ok(Self {
            top: self.top.with_keys(keys)?.into(),
            sums: self.sums.with_keys(keys)?,
            ..*self
        })
    }
}
