//! Counts that keep growing, and what has to agree for more to be added.

use std::sync::Arc;

use super::{Counts, Grouped, Magnitude, PartialSums, Precision};
use crate::Result;
use crate::labels::Kinds;

/// What decides whether counts can be added, so that this is known without adding them.
#[derive(Debug, Clone, Default)]
pub struct Profile {
    pub kinds: Kinds,
    /// For each key column.
    pub key_kinds: Vec<Kinds>,
    pub magnitude: Magnitude,
    /// Whether any row came with a weight.
    pub weighted: bool,
    /// Of the scores, once there are any.
    pub precision: Option<Precision>,
}

impl Profile {
    pub fn plus(&self, other: &Self) -> Result<Self> {
        let kinds = self.kinds | other.kinds;
        if kinds.mixes_numbers_and_text() {
            refuse!(
                "Some labels are numbers and others text, which never are equal. Give all \
                 labels the same type."
            );
        }
        Ok(Self {
            kinds,
            key_kinds: Kinds::of_keys(&self.key_kinds, &other.key_kinds)?,
            magnitude: self.magnitude.plus(other.magnitude)?,
            weighted: self.weighted || other.weighted,
            precision: self.precision.into_iter().chain(other.precision).reduce(Precision::common),
        })
    }
}

/// Counts that no longer change, and so can be shared.
#[derive(Debug, Clone, Default)]
pub struct Snapshot<C> {
    pub counts: Arc<C>,
    pub profile: Profile,
}

#[derive(Debug, Clone, Default)]
pub struct RunningSum<C> {
    pub partial_sums: PartialSums<C>,
    pub profile: Profile,
}

impl<C: Counts> RunningSum<C> {
    /// A failure leaves the sum as it was.
    pub fn add(&mut self, part: Snapshot<C>) -> Result<()> {
        let profile = self.profile.plus(&part.profile)?;
        self.partial_sums.push(part.counts)?;
        self.profile = profile;
        Ok(())
    }

    pub fn snapshot(&mut self) -> Result<Snapshot<C>> {
        Ok(Snapshot { counts: self.partial_sums.total()?, profile: self.profile.clone() })
    }
}

impl<C> Snapshot<C> {
    /// The same counts in another form. They are copied only if they are still shared.
    pub fn map<D>(self, wrap: impl FnOnce(C) -> D) -> Snapshot<D>
    where
        C: Clone,
    {
        Snapshot { counts: wrap(Arc::unwrap_or_clone(self.counts)).into(), profile: self.profile }
    }

    /// For rows without weights or groups.
    pub fn of_plain_rows(counts: C, kinds: Kinds, rows: u64) -> Self {
        let magnitude = Magnitude::whole(rows.into());
        Self { counts: counts.into(), profile: Profile { kinds, magnitude, ..Profile::default() } }
    }
}

impl<C> Snapshot<Grouped<C>> {
    pub fn of_groups(counts: Grouped<C>, magnitude: Magnitude, weighted: bool) -> Self {
        let (kinds, key_kinds) = (counts.labels.kinds, counts.groups.keys.kinds.clone());
        let profile = Profile { kinds, key_kinds, magnitude, weighted, precision: None };
        Self { counts: counts.into(), profile }
    }
}
