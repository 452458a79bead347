//! Adding to a state, copying it and reading it.

use std::sync::Arc;

use super::{Kind, View};
use crate::Result;
use crate::counts::{
    Counts, GroupedCounts, Part, PartialSums, Profile, Sampled, Sampling, Snapshot,
};
use crate::labels::{Keys, Labels};
use crate::runtime::{ForkSafeMutex, interruption};

pub struct State<K: Kind> {
    pub kind: Arc<K>,
    shared: ForkSafeMutex<Shared<K>>,
}

struct Shared<K: Kind> {
    contents: Contents<K::Counts>,
    /// Its rows are not among the contents yet.
    open: Option<K::Open>,
}

#[derive(Clone, Default)]
struct Contents<C> {
    /// The first rows settle the names of the key columns.
    key_names: Option<Arc<[String]>>,
    parts: Vec<Arc<Part<C>>>,
    profile: Profile,
    sampling: Sampling,
    extent: Extent,
    /// How often parts have been added, other than from the open table.
    additions: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Extent {
    pub rows: u64,
    pub dropped: u64,
    pub weighted: bool,
    /// Rises whenever the counts change.
    pub version: u64,
}

impl<C: GroupedCounts> Contents<C> {
    fn of(key_names: &[String], Sampled { snapshot, sampling, second }: Sampled<C>) -> Self {
        let mut contents = Self { key_names: Some(key_names.into()), sampling, ..Self::default() };
        contents.push(Part { counts: snapshot.counts, second }, snapshot.profile);
        contents
    }

    fn counts(&self) -> Vec<Arc<C>> {
        self.parts.iter().map(|part| part.counts.clone()).collect()
    }

    /// `profile` covers the earlier parts too.
    fn push(&mut self, part: Part<C>, profile: Profile) {
        self.extent.rows += part.counts.groups().rows.iter().sum::<u64>();
        self.extent.dropped += part.counts.groups().dropped.iter().sum::<u64>();
        (self.extent.weighted, self.profile) = (profile.weighted, profile);
        self.extent.version += 1;
        self.parts.push(part.into());
    }

    #[inline]
    fn check_keys(&self, names: &[String]) -> Result<()> {
        if let Some(own) = self.key_names.as_deref().filter(|own| *own != names) {
            refuse!(
                "These counts are grouped by {own:?}, but the new ones by {names:?}. Pass the \
                 same by= every time."
            );
        }
        Ok(())
    }

    fn plus(&self, other: &Self, names: &Arc<[String]>) -> Result<Self> {
        self.check_keys(names)?;
        let sampling = self
            .key_names
            .as_ref()
            .map_or(Ok(other.sampling), |_| self.sampling.plus(other.sampling))?;
        let (profile, (own, theirs)) =
            (self.profile.plus(&other.profile)?, (self.extent, other.extent));
        let extent = Extent {
            rows: own.rows.saturating_add(theirs.rows),
            dropped: own.dropped.saturating_add(theirs.dropped),
            weighted: profile.weighted,
            version: own.version + 1,
        };
        let parts = [&self.parts[..], &other.parts[..]].concat();
        Ok(Self {
            key_names: Some(names.clone()),
            parts,
            profile,
            sampling,
            extent,
            additions: self.additions + 1,
        })
    }
}

impl<K: Kind> State<K> {
    pub fn new(kind: impl Into<Arc<K>>) -> Self {
        Self::holding(kind.into(), Contents::default())
    }

    fn holding(kind: Arc<K>, contents: Contents<K::Counts>) -> Self {
        Self { kind, shared: ForkSafeMutex::new(Shared { contents, open: None }) }
    }

    /// Holds the lock for `work`, once the open table is among the contents.
    fn locked<T>(&self, work: impl FnOnce(&mut Contents<K::Counts>) -> Result<T>) -> Result<T> {
        self.shared.with(|Shared { contents, open }| {
            if let Some(table) = open {
                // A new table starts with no labels or keys, so reading costs only what was added.
                if let Some(Snapshot { counts, profile }) = self.kind.close(table)? {
                    contents.push(Part { counts, second: None }, profile);
                }
                *open = None;
            }
            work(contents)
        })
    }

    /// Counts a small batch in place. `count` has to leave the table as it was if it fails.
    #[inline]
    pub(super) fn count_in_place(
        &self,
        key_names: &[String],
        start: impl FnOnce(Profile) -> K::Open,
        count: impl FnOnce(&mut K::Open) -> Result<()>,
    ) -> Result<()> {
        self.shared.with(|Shared { contents, open }| {
            contents.check_keys(key_names)?;
            contents.sampling.plus(Sampling::Rows)?;
            count(open.get_or_insert_with(|| start(contents.profile.clone())))?;
            contents.key_names.get_or_insert_with(|| key_names.into());
            Ok(())
        })
    }

    /// The contents, with parts of about the same size merged, or with `wholly` all of them. That
    /// changes no count, so the state keeps the result unless another thread got there first.
    fn merged(&self, wholly: bool) -> Result<Contents<K::Counts>> {
        let mut contents = self.locked(|contents| Ok(contents.clone()))?;
        let (before, mut sums) = (std::mem::take(&mut contents.parts), PartialSums::default());
        before.iter().try_for_each(|part| sums.push(part.clone()))?;
        if wholly {
            sums.total()?;
        }
        contents.parts = sums.parts().to_vec();
        if contents.parts.len() < before.len() {
            self.shared.with(|Shared { contents: Contents { parts, .. }, .. }| {
                if parts.len() >= before.len()
                    && before.iter().zip(&*parts).all(|(a, b)| Arc::ptr_eq(a, b))
                {
                    parts.splice(..before.len(), contents.parts.iter().cloned());
                }
            });
        }
        Ok(contents)
    }

    fn append(&self, new: &Contents<K::Counts>) -> Result<()> {
        let Some(names) = &new.key_names else { return Ok(()) };
        loop {
            let seen = self.merged(false)?;
            seen.check_keys(names)?;
            self.kind.admit(&seen.counts(), &new.counts())?;
            interruption::check_now()?;
            // If other parts came meanwhile, these have to be admitted beside those too.
            let is_added = self.locked(|contents| {
                let is_current = contents.additions == seen.additions;
                if is_current {
                    *contents = contents.plus(new, names)?;
                }
                Ok(is_current)
            })?;
            if is_added {
                return Ok(());
            }
        }
    }

    /// Adds the counts of a batch. A failure or an interruption leaves the state as it was.
    pub fn include(&self, key_names: &[String], part: impl Into<Sampled<K::Counts>>) -> Result<()> {
        self.append(&Contents::of(key_names, part.into()))
    }

    pub fn add(&self, other: &Self) -> Result<()> {
        self.append(&other.merged(false)?)
    }

    /// Adds `other` under a new label for each of those that it has.
    pub fn add_renamed(&self, other: &View<K>, names: &Labels) -> Result<()> {
        let Some(key_names) = &other.key_names else { return Ok(()) };
        let renamed = other.derive(|View { snapshot, .. }| {
            let counts = self.kind.renamed(&snapshot.counts, names)?;
            counts.labels().check("The labels")?;
            let profile = Profile { kinds: counts.labels().kinds, ..snapshot.profile.clone() };
            Ok(Snapshot { counts: counts.into(), profile })
        });
        self.include(key_names, renamed?)
    }

    /// Gives each group a new key, of any type. Does nothing and returns false if the counts
    /// have changed since they had this `version`.
    pub fn rename_keys(&self, version: u64, keys: &Keys) -> Result<bool> {
        let seen = self.view()?;
        if seen.key_names.is_none() || seen.extent.version != version {
            return Ok(seen.key_names.is_none());
        }
        let renamed = Arc::new(seen.with_keys(keys)?);
        self.locked(|contents| {
            let is_current = contents.extent.version == version;
            if is_current {
                (contents.parts, contents.extent.version) = (vec![renamed], version + 1);
                contents.profile.key_kinds.clone_from(&keys.kinds);
            }
            Ok(is_current)
        })
    }

    /// Another state with the same options and counts, which it shares.
    pub fn copy(&self) -> Result<Self> {
        Ok(Self::holding(self.kind.clone(), self.merged(false)?))
    }

    /// A copy whose groups will each have all its classes.
    pub fn copy_for_groups(&self) -> Result<Self> {
        let contents = self.merged(true)?;
        let fixed = contents.parts.first().map(|part| self.kind.for_groups(&part.counts).into());
        Ok(Self::holding(fixed.unwrap_or_else(|| self.kind.clone()), contents))
    }

    /// One group on its own.
    pub fn part(&self, group: usize) -> Result<Self> {
        Ok(Self::holding(self.kind.clone(), Contents::of(&[], self.view()?.group(group)?)))
    }

    pub fn key_names(&self) -> Option<Arc<[String]>> {
        self.shared.with(|shared| shared.contents.key_names.clone())
    }

    /// For what all the parts have in common.
    pub fn first_part(&self) -> Result<Option<Arc<K::Counts>>> {
        self.locked(|contents| Ok(contents.parts.first().map(|part| part.counts.clone())))
    }

    pub fn extent(&self) -> Result<Extent> {
        Ok(self.merged(false)?.extent)
    }

    /// Roughly how much work the next step takes: any at all, or one that needs the counts `wholly`.
    pub fn merging_due(&self, wholly: bool) -> usize {
        self.shared.with(|shared| {
            let parts = &shared.contents.parts;
            let is_due =
                |pair: &[Arc<Part<K::Counts>>]| wholly || pair[0].size() <= 2 * pair[1].size();
            let Some(first) = parts.windows(2).position(is_due) else { return 0 };
            let later = parts[first..].iter().map(|part| part.size()).sum();
            let carry = |sum: usize, part: &Arc<Part<K::Counts>>| {
                if part.size() <= 2 * sum { sum + part.size() } else { sum }
            };
            parts[..first].iter().rfold(later, carry)
        })
    }

    /// All the counts so far, which later rows do not change.
    pub fn view(&self) -> Result<View<K>> {
        let Contents { key_names, mut parts, profile, sampling, extent, .. } = self.merged(true)?;
        let blank = || Part { counts: self.kind.no_counts().into(), second: None };
        let Part { counts, second } = parts.pop().map_or_else(blank, Arc::unwrap_or_clone);
        let (kind, second) = (self.kind.clone(), second.filter(|_| sampling.has_second_counts()));
        Ok(View {
            kind,
            key_names,
            extent,
            snapshot: Snapshot { counts, profile },
            sampling,
            second,
        })
    }
}
