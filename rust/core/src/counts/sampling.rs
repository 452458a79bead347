//! How rows were sampled, and the second set of counts that an interval then needs.

use std::sync::Arc;

use super::{Counts, Snapshot};
use crate::Result;

/// In the order in which one prevails over another in a sum.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sampling {
    /// Independent rows. Any weights say how often each occurred.
    #[default]
    Rows,
    /// Independent rows with weights. The second counts have the squares of those.
    Weights,
    /// As `Weights`, but the squares are not known.
    WeightsAlone,
    /// The entries of arrays such as masks, which are no sample.
    Pixels,
    /// The second counts have one more key: a bucket of whole clusters.
    Clusters,
}

impl Sampling {
    const NAMES: [(&str, Self); 5] = [
        ("rows", Self::Rows),
        ("weights", Self::Weights),
        ("weights alone", Self::WeightsAlone),
        ("pixels", Self::Pixels),
        ("clusters", Self::Clusters),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::NAMES.iter().find(|own| own.0 == name);
        found.map_or_else(|| refuse!("{name:?} is no kind of sample"), |own| Ok(own.1))
    }

    pub fn has_second_counts(self) -> bool {
        matches!(self, Self::Weights | Self::Clusters)
    }

    #[inline]
    pub fn plus(self, other: Self) -> Result<Self> {
        if (self == Self::Clusters) != (other == Self::Clusters) {
            refuse!(SomeRowsLackClusters);
        }
        Ok(self.max(other))
    }
}

/// Some counts, and any second counts of the same rows.
#[derive(Debug, Clone, Default)]
pub struct Part<C> {
    pub counts: Arc<C>,
    pub second: Option<Arc<C>>,
}

impl<C: Counts> Counts for Part<C> {
    fn plus(&self, other: &Self) -> Result<Self> {
        // Rows without weights are their own squares.
        let [own, theirs] = [self, other].map(|part| part.second.as_ref().unwrap_or(&part.counts));
        let second = self.second.as_ref().or(other.second.as_ref()).map(|_| own.plus(theirs));
        let second = second.transpose()?.map(Arc::new);
        Ok(Self { counts: self.counts.plus(&other.counts)?.into(), second })
    }

    fn size(&self) -> usize {
        self.counts.size() + self.second.as_ref().map_or(0, |second| second.size())
    }

    fn footprint(&self) -> usize {
        self.counts.footprint() + self.second.as_ref().map_or(0, |second| second.footprint())
    }
}

pub struct Sampled<C> {
    pub snapshot: Snapshot<C>,
    pub sampling: Sampling,
    pub second: Option<Arc<C>>,
}

impl<C> From<Snapshot<C>> for Sampled<C> {
    fn from(snapshot: Snapshot<C>) -> Self {
        Self { snapshot, sampling: Sampling::Rows, second: None }
    }
}
