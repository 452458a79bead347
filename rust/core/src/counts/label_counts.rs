//! Counts of true against predicted labels, whether a row has one label or any number.

use std::ops::Range;

use super::{Counts, Grouped, GroupedCounts, Groups, Multilabel, Pairs, Shapes, Totals};
use crate::Result;
use crate::labels::{Keys, Labels};

#[derive(Debug, Clone)]
pub enum LabelCounts {
    Single(Pairs),
    Multilabel(Grouped<Multilabel>),
}

macro_rules! either {
    ($counts:expr, $own:ident => $body:expr) => {
        match $counts {
            LabelCounts::Single($own) => $body,
            LabelCounts::Multilabel($own) => $body,
        }
    };
}

impl Default for LabelCounts {
    fn default() -> Self {
        Self::Single(Pairs::default())
    }
}

impl LabelCounts {
    pub fn pairs(&self) -> Result<&Pairs> {
        match self {
            Self::Single(pairs) => Ok(pairs),
            Self::Multilabel(_) => refuse!(
                "Multilabel rows have no matrix of pairs. Use per_class(), which has each \
                 label's table."
            ),
        }
    }

    /// What formulas need, for one group or for all together.
    pub fn totals(&self, group: Option<usize>) -> Result<(Totals, Option<&Shapes>)> {
        Ok(match (self, group) {
            (Self::Single(pairs), None) => (pairs.totals(), None),
            (Self::Single(_), Some(group)) => (self.part(group).totals(None)?.0, None),
            (Self::Multilabel(counts), _) => {
                let own = counts.of(group)?;
                (own.totals_over(&counts.labels), Some(&own.shapes))
            }
        })
    }
}

impl Counts for LabelCounts {
    fn plus(&self, other: &Self) -> Result<Self> {
        match (self, other) {
            (Self::Single(own), Self::Single(other)) => own.plus(other).map(Self::Single),
            (Self::Multilabel(own), Self::Multilabel(other)) => {
                own.plus(other).map(Self::Multilabel)
            }
            _ => refuse!("Multilabel counts and single-label counts cannot be added."),
        }
    }

    fn size(&self) -> usize {
        either!(self, own => own.size())
    }

    fn footprint(&self) -> usize {
        either!(self, own => own.footprint())
    }
}

impl GroupedCounts for LabelCounts {
    fn labels(&self) -> &Labels {
        either!(self, own => &own.labels)
    }

    fn groups(&self) -> &Groups {
        either!(self, own => &own.groups)
    }

    fn slice(&self, groups: Range<usize>, new: Groups) -> Self {
        match self {
            Self::Single(own) => Self::Single(own.slice(groups, new)),
            Self::Multilabel(own) => Self::Multilabel(own.slice(groups, new)),
        }
    }

    fn with_keys(&self, keys: &Keys) -> Result<Self> {
        match self {
            Self::Single(own) => own.with_keys(keys).map(Self::Single),
            Self::Multilabel(own) => own.with_keys(keys).map(Self::Multilabel),
        }
    }
}
