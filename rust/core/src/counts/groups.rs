//! Counts broken down by key columns.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use super::Counts;
use crate::Result;
use crate::labels::{Keys, Labels, Union, footprint};
use crate::runtime::memory;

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

    pub fn footprint(&self) -> usize {
        footprint(&self.keys.parts) + 16 * self.len()
    }

    /// One group on its own.
    pub fn part(&self, group: usize) -> Self {
        Self::single(self.rows[group], self.dropped[group])
    }

    pub fn slice(&self, groups: Range<usize>) -> Self {
        let parts = groups.clone().flat_map(|group| self.keys.key(group)).cloned().collect();
        let keys = Keys { len: groups.len(), parts, kinds: self.keys.kinds.clone() };
        Self { keys, rows: self.rows[groups.clone()].into(), dropped: self.dropped[groups].into() }
    }

    /// Leaves out the groups that have no row, dropped or not, and the `parts` that go with them.
    pub fn keep_occupied<C>(&mut self, parts: &mut Vec<C>) {
        fn keep<T>(items: &mut Vec<T>, is_kept: &[bool], width: usize) {
            let mut places = 0..;
            items.retain(|_| places.next().is_some_and(|at: usize| is_kept[at / width]));
        }
        let sizes = self.rows.iter().zip(&self.dropped);
        let is_kept: Vec<_> = sizes.map(|(rows, dropped)| rows + dropped > 0).collect();
        let width = self.keys.columns();
        keep(&mut self.keys.parts, &is_kept, width);
        keep(&mut self.rows, &is_kept, 1);
        keep(&mut self.dropped, &is_kept, 1);
        keep(parts, &is_kept, 1);
        self.keys.len = parts.len();
    }

    pub fn plus(&self, other: &Self) -> Result<(Self, Union)> {
        let (keys, union) = self.keys.union(&other.keys)?;
        let add = |a: &[u64], b: &[u64]| {
            union.combine([a, b], 1, 0, |to, from| *to = to.saturating_add(*from))
        };
        let (rows, dropped) = (add(&self.rows, &other.rows)?, add(&self.dropped, &other.dropped)?);
        Ok((Self { keys, rows, dropped }, union))
    }
}

/// Counts that know their labels, and can be taken apart by group.
pub trait GroupedCounts: Counts {
    /// Those that some row has, sorted.
    fn labels(&self) -> &Labels;

    fn groups(&self) -> &Groups;

    /// Some groups, under the keys and sizes in `new`.
    fn slice(&self, groups: Range<usize>, new: Groups) -> Self;

    /// One group on its own.
    fn part(&self, group: usize) -> Self {
        self.slice(group..group + 1, self.groups().part(group))
    }

    /// `keys` has a new key for each group. Groups that turn out to be one are joined.
    fn with_keys(&self, keys: &Keys) -> Result<Self>;
}

/// Counts that are kept apart for each group, and the labels that any group has.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Grouped<C> {
    pub labels: Labels,
    pub groups: Groups,
    pub parts: Vec<C>,
    size: usize,
    /// The sum of the parts, once it has been needed.
    whole: OnceLock<C>,
}

impl<C: Counts> Grouped<C> {
    pub fn new(labels: Labels, groups: Groups, parts: Vec<C>) -> Self {
        let size = parts.iter().map(|part| 1 + part.size()).sum();
        Self { labels, groups, parts, size, whole: OnceLock::new() }
    }

    /// One group, or all together.
    pub fn of(&self, group: Option<usize>) -> Result<&C> {
        group.map_or_else(|| self.whole(), |group| Ok(&self.parts[group]))
    }

    /// All groups together.
    pub fn whole(&self) -> Result<&C> {
        fn sum<C: Counts>(parts: &[C]) -> Result<Cow<'_, C>> {
            Ok(match parts {
                [] => Cow::Owned(C::default()),
                [only] => Cow::Borrowed(only),
                _ => {
                    let (first, second) = parts.split_at(parts.len() / 2);
                    Cow::Owned(sum(first)?.plus(&*sum(second)?)?)
                }
            })
        }
        if let Some(whole) = self.whole.get() {
            return Ok(whole);
        }
        memory::check_room(
            if self.parts.len() > 1 { 2 * self.footprint() } else { 0 },
            "the sum of all groups",
        )?;
        Ok(match sum(&self.parts)? {
            Cow::Borrowed(only) => only,
            Cow::Owned(sum) => self.whole.get_or_init(|| sum),
        })
    }
}

impl<C: Counts> GroupedCounts for Grouped<C> {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn groups(&self) -> &Groups {
        &self.groups
    }

    fn slice(&self, groups: Range<usize>, new: Groups) -> Self {
        Self::new(self.labels.clone(), new, self.parts[groups].to_vec())
    }

    fn with_keys(&self, keys: &Keys) -> Result<Self> {
        memory::check_room(2 * self.footprint(), "renaming so many groups")?;
        let (groups, places) = self.groups.renamed(keys);
        let mut parts: Vec<Option<C>> = vec![None; groups.len()];
        for (part, &place) in self.parts.iter().zip(&places) {
            let sum = &mut parts[place as usize];
            *sum = Some(sum.as_ref().map_or_else(|| Ok(part.clone()), |sum| sum.plus(part))?);
        }
        Ok(Self::new(self.labels.clone(), groups, parts.into_iter().flatten().collect()))
    }
}

impl<C: Counts> Counts for Grouped<C> {
    fn plus(&self, other: &Self) -> Result<Self> {
        memory::check_room(self.footprint() + other.footprint(), "the sum of these counts")?;
        let (labels, _) = self.labels.union(&other.labels)?;
        let (groups, union) = self.groups.plus(&other.groups)?;
        let mut sides = vec![[None; 2]; union.len];
        union
            .first
            .iter()
            .zip(&self.parts)
            .for_each(|(&place, part)| sides[place as usize][0] = Some(part));
        union
            .second
            .iter()
            .zip(&other.parts)
            .for_each(|(&place, part)| sides[place as usize][1] = Some(part));
        let mut parts = memory::with_capacity(union.len, "so many groups")?;
        for side in sides {
            parts.push(match side {
                [Some(first), Some(second)] => first.plus(second)?,
                [first, second] => first.or(second).cloned().unwrap_or_default(),
            });
        }
        Ok(Self::new(labels, groups, parts))
    }

    fn footprint(&self) -> usize {
        footprint(&self.labels.values)
            + self.groups.footprint()
            + self.parts.iter().map(C::footprint).sum::<usize>()
    }

    fn size(&self) -> usize {
        self.size
    }
}
