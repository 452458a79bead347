//! Carries the second counts through all that is done to a state, and gives intervals their sample.

use std::ops::Range;
use std::sync::Arc;

use super::{Answering, Asked, Kind, View};
use crate::Result;
use crate::counts::{Counts, GroupedCounts, Part, Profile, Sampled, Sampling, Snapshot};
use crate::labels::{Keys, Kinds, Label};
use crate::metrics::ZeroDivision;
use crate::metrics::variation::{Found, Reason, Second};
use crate::runtime::Threads;

/// For each of the `buckets`, a new key, or none, and after that the bucket.
fn bucket_keys<'k>(buckets: &Keys, kinds: &[Kinds], key: impl Fn(usize) -> &'k [Label]) -> Keys {
    let whole = |at| key(at).iter().chain(buckets.key(at).last()).cloned().collect::<Vec<_>>();
    let kinds = kinds.iter().chain(buckets.kinds.last()).copied().collect();
    Keys { len: buckets.len, parts: (0..buckets.len).flat_map(whole).collect(), kinds }
}

/// The first of some sorted keys that fails a test.
fn first_failing(keys: &Keys, test: impl Fn(&[Label]) -> bool) -> usize {
    let (mut low, mut high) = (0, keys.len);
    while low < high {
        let middle = low + (high - low) / 2;
        (low, high) = if test(keys.key(middle)) { (middle + 1, high) } else { (low, middle) };
    }
    low
}

impl<K: Kind> View<K> {
    /// The second counts, as if they were a state of their own.
    pub(super) fn second_view(&self) -> Option<Self> {
        let counts = self.second.clone()?;
        let key_kinds = counts.groups().keys.kinds.clone();
        let snapshot =
            Snapshot { counts, profile: Profile { key_kinds, ..self.snapshot.profile.clone() } };
        let (kind, key_names) = (self.kind.clone(), self.key_names.clone());
        Some(Self {
            kind,
            key_names,
            snapshot,
            sampling: Sampling::Rows,
            second: None,
            extent: self.extent,
        })
    }

    /// Other counts of the same rows, which `make` works out.
    pub fn derive<C>(&self, make: impl Fn(&Self) -> Result<Snapshot<C>>) -> Result<Sampled<C>> {
        let second = self.second_view().map(|own| make(&own)).transpose()?.map(|own| own.counts);
        Ok(Sampled { snapshot: make(self)?, sampling: self.sampling, second })
    }

    /// These counts, with `second` ones of the same rows.
    pub fn sampled(
        &self,
        sampling: Sampling,
        second: Option<Arc<K::Counts>>,
    ) -> Result<Sampled<K::Counts>> {
        let fits = |second: &K::Counts| {
            let (own, theirs) = (self.counts().groups(), second.groups());
            let width = own.keys.columns();
            let mut keys: Vec<_> =
                (0..theirs.len()).filter_map(|at| theirs.keys.key(at).get(..width)).collect();
            keys.dedup();
            (own.is_empty()
                || theirs.keys.columns() == width + usize::from(sampling == Sampling::Clusters))
                && keys.into_iter().eq((0..own.len()).map(|at| own.keys.key(at)))
                && own.rows.iter().sum::<u64>() == theirs.rows.iter().sum()
                && self.counts().labels().values == second.labels().values
        };
        if second.is_some() != sampling.has_second_counts() || !second.as_deref().is_none_or(fits) {
            refuse!("the second counts are not of the same rows");
        }
        Ok(Sampled { snapshot: self.snapshot.clone(), sampling, second })
    }

    /// Where a group's buckets lie among the groups of the second counts.
    fn buckets_of(&self, group: usize, buckets: &Keys) -> Range<usize> {
        let key = self.counts().groups().keys.key(group);
        let end = |test: fn(&[Label], &[Label]) -> bool| {
            first_failing(buckets, |own| test(&own[..key.len()], key))
        };
        end(|own, key| own < key)..end(|own, key| own <= key)
    }

    /// For each group of the second counts of clusters: the group that it is part of, and its bucket.
    pub(super) fn buckets(&self) -> Option<Vec<[u32; 2]>> {
        let keys =
            &self.second.as_ref().filter(|_| self.sampling == Sampling::Clusters)?.groups().keys;
        let bucket = |at| match keys.key(at).last() {
            Some(&Label::Int(bucket)) => bucket as u32,
            _ => 0,
        };
        let of_group =
            |group| self.buckets_of(group, keys).map(move |at| [group as u32, bucket(at)]);
        Some((0..self.counts().groups().len()).flat_map(of_group).collect())
    }

    /// One group on its own.
    pub(super) fn group(&self, group: usize) -> Result<Sampled<K::Counts>> {
        if group >= self.counts().groups().len() {
            refuse!("There is no group number {group}.");
        }
        let second = self.second.as_ref().map(|second| {
            if self.sampling != Sampling::Clusters {
                return second.part(group).into();
            }
            let span = self.buckets_of(group, &second.groups().keys);
            let mut buckets = second.groups().slice(span.clone());
            buckets.keys = bucket_keys(&buckets.keys, &[], |_| &[]);
            second.slice(span, buckets).into()
        });
        let profile = Profile { key_kinds: Vec::new(), ..self.snapshot.profile.clone() };
        let snapshot = Snapshot { counts: self.counts().part(group).into(), profile };
        Ok(Sampled { snapshot, sampling: self.sampling, second })
    }

    /// `keys` has a new key for each group.
    pub(super) fn with_keys(&self, keys: &Keys) -> Result<Part<K::Counts>> {
        let own = &self.counts().groups().keys;
        if keys.len != own.len {
            refuse!("There are {} groups to rename, not {}.", own.len, keys.len);
        }
        let second = self.second.as_ref().map(|second| {
            let buckets = &second.groups().keys;
            let group = |at| first_failing(own, |key| key < &buckets.key(at)[..key.len()]);
            match self.sampling {
                Sampling::Clusters => {
                    second.with_keys(&bucket_keys(buckets, &keys.kinds, |at| keys.key(group(at))))
                }
                _ => second.with_keys(keys),
            }
        });
        Ok(Part {
            counts: self.counts().with_keys(keys)?.into(),
            second: second.transpose()?.map(Arc::new),
        })
    }
}

impl<K: Answering> View<K> {
    /// For each group or, unless `by_group`, for all together: how each metric varies.
    pub fn variations(
        &self,
        names: &[String],
        asked: Asked,
        by_group: bool,
        threads: Threads,
    ) -> Result<Vec<Vec<Found>>> {
        let asked = Asked { zero_division: ZeroDivision::Undefined, ..asked };
        let questions = names.iter().map(|name| self.kind.question(self.counts(), name, &asked));
        let questions = questions.collect::<Result<Vec<_>>>()?;
        let of_sample = |Sampled { snapshot, sampling, second }: &Sampled<K::Counts>, threads| {
            let second = match (sampling, second.as_deref()) {
                (Sampling::Pixels, _) => Err(Reason::Pixels),
                (Sampling::WeightsAlone, _) => Err(Reason::WeightsAlone),
                (_, Some(own)) if own.labels().values != snapshot.counts.labels().values => {
                    Err(Reason::WeightsAlone)
                }
                (Sampling::Weights, Some(squares)) => Ok(Second::Weights(squares)),
                (Sampling::Clusters, Some(buckets)) => Ok(Second::Clusters(buckets)),
                _ => Ok(Second::Rows),
            };
            let found = |question| {
                let second = match second {
                    Ok(second) => second,
                    Err(reason) => return Ok(Err(reason)),
                };
                let found = self.kind.variation(snapshot, second, question, threads)?;
                Ok(found.map(|found| match second {
                    Second::Rows => found,
                    Second::Weights(own) => found.with_heavy_rows(own.groups().rows.iter().sum()),
                    Second::Clusters(buckets) => found.with_single_rows(&buckets.groups().rows),
                }))
            };
            questions.iter().map(found).collect::<Result<Vec<_>>>()
        };
        if by_group {
            let threads = threads.for_work(2048 * self.counts().size());
            return threads.map_in_batches(self.counts().groups().len(), |at| {
                of_sample(&self.group(at)?, Threads::ONE)
            });
        }
        let mut second = self.second.clone();
        if let Some(buckets) = second
            .as_mut()
            .filter(|own| self.sampling == Sampling::Clusters && own.groups().keys.columns() > 1)
        {
            *buckets =
                buckets.with_keys(&bucket_keys(&buckets.groups().keys, &[], |_| &[]))?.into();
        }
        Ok(vec![of_sample(
            &Sampled { snapshot: self.snapshot.clone(), sampling: self.sampling, second },
            threads,
        )?])
    }
}
