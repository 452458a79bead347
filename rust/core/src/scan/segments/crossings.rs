//! The sets of features that are crossed, the limits on them, and the tables that cover them.

use super::codes::Feature;
use crate::Result;

const MOST_FEATURES: usize = 100;
const MOST_SETS: usize = 1000;
const MOST_VALUES: usize = 10_000;
const MOST_SEGMENTS: u128 = 1_000_000;
/// Any run of neighbouring ranges is a segment too. Those are searched, and not stored.
const MOST_WITH_JOINED_RANGES: u128 = 10_000_000;
/// They fill a small second-level cache.
const CELLS_IN_CACHE: usize = 1 << 17;

/// A bit for each feature.
type Set = u128;

fn members(set: Set) -> Vec<usize> {
    (0..Set::BITS as usize).filter(|at| set >> at & 1 == 1).collect()
}

/// How many values a feature has.
#[derive(Clone, Copy)]
pub struct Extent<'n> {
    /// As an argument.
    pub name: &'n str,
    pub values: usize,
    pub are_ranges: bool,
}

impl<'n> Extent<'n> {
    pub(super) fn of(feature: Feature<'n>, values: usize) -> Self {
        Self { name: feature.column.name, values, are_ranges: feature.edges.is_some() }
    }

    pub(super) fn check(self) -> Result<()> {
        if self.values > MOST_VALUES {
            refuse!(TooManyFeatureValues, argument: self.name, listed: MOST_VALUES);
        }
        Ok(())
    }
}

pub struct Crossings {
    pub(super) features: usize,
    /// The empty one first. Smaller sets come before larger ones, and those of a size are in the
    /// order of their members. Saved counts number them so.
    pub(super) sets: Vec<Vec<usize>>,
}

impl Crossings {
    pub fn new(features: usize, depth: usize) -> Result<Self> {
        if features > MOST_FEATURES {
            refuse!("There are {features} features, and the limit is {MOST_FEATURES}.");
        }
        let mut sets = vec![Vec::new()];
        let mut next = 0;
        while let Some(set) = sets.get(next).filter(|set| set.len() < depth).cloned() {
            let later = set.last().map_or(0, |last| last + 1)..features;
            sets.extend(later.map(|feature| [&set[..], &[feature]].concat()));
            if sets.len() - 1 > MOST_SETS {
                refuse!(TooManyFeatureSets, value: features, listed: MOST_SETS);
            }
            next += 1;
        }
        Ok(Self { features, sets })
    }

    /// Refuses features whose values could cross in too many ways.
    pub fn check(&self, extents: &[Extent<'_>]) -> Result<()> {
        extents.iter().try_for_each(|own| own.check())?;
        for (are_joined, most) in [(false, MOST_SEGMENTS), (true, MOST_WITH_JOINED_RANGES)] {
            let ways = |&feature: &usize| match extents[feature] {
                Extent { values, are_ranges: true, .. } if are_joined => values * (values + 1) / 2,
                Extent { values, .. } => values,
            };
            let of_set = |set: &Vec<usize>| {
                set.iter().map(|own| ways(own) as u128).fold(1, u128::saturating_mul)
            };
            let all = self.sets[1..].iter().map(of_set).fold(0, u128::saturating_add);
            let Some(widest) = (0..extents.len()).max_by_key(ways).filter(|_| all > most) else {
                continue;
            };
            let name = extents[widest].name;
            if are_joined {
                refuse!(TooManyJoinedRanges, argument: name, value: all, listed: most);
            }
            refuse!(TooManySegments, argument: name, value: all, listed: most);
        }
        Ok(())
    }

    /// Each set with the further keys that follow the features among `all` columns.
    pub(super) fn with_keys(&self, all: usize) -> impl ExactSizeIterator<Item = Vec<usize>> {
        self.sets.iter().map(move |set| set.iter().copied().chain(self.features..all).collect())
    }

    /// The features of a few tables, such that every set lies within one. `sizes` has the number of
    /// values of each feature and further key.
    pub(super) fn cover(&self, sizes: &[usize], outcomes: usize, rows: usize) -> Vec<Vec<usize>> {
        // Each cell has to be cleared and summed down, which few rows do not pay for.
        let most = CELLS_IN_CACHE.min(rows / 16);
        let bits = |set: Vec<usize>| set.iter().fold(0, |all: Set, feature| all | 1 << feature);
        let mut left: Vec<Set> = self.with_keys(sizes.len()).map(bits).collect();
        let mut tables = Vec::new();
        while let Some(mut table) = left.pop() {
            loop {
                left.retain(|set| set & !table != 0);
                let cells = members(table).into_iter().fold(outcomes, |all, at| all * sizes[at]);
                let gain = |feature: usize| {
                    left.iter().filter(|&set| set & !(table | 1 << feature) == 0).count()
                };
                let fitting = (0..self.features).filter(|&at| cells * sizes[at] <= most);
                match fitting.map(|feature| (gain(feature), feature)).max() {
                    Some((1.., feature)) => table |= 1 << feature,
                    _ => break,
                }
            }
            tables.push(members(table));
        }
        tables
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_tables_cover_every_set() {
        let crossings = Crossings::new(8, 2).unwrap();
        assert_eq!(crossings.sets.len(), 1 + 8 + 28);
        for (outcomes, most_tables) in [(6, 7), (102, 13), (1000, 28)] {
            let cover = crossings.cover(&[10; 8], outcomes, 1 << 30);
            assert!(cover.len() <= most_tables, "{cover:?}");
            let holds = |set: &[usize], table: &[usize]| set.iter().all(|own| table.contains(own));
            assert!(crossings.sets.iter().all(|set| cover.iter().any(|table| holds(set, table))));
        }
    }
}
