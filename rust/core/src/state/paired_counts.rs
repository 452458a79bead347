//! What is kept of several models on the same rows: joint counts of labels, or rows of scores.

use std::ops::Range;

use crate::Result;
use crate::counts::{Counts, Grouped, GroupedCounts, Groups, Joint, Precision};
use crate::labels::{Keys, Labels};
use crate::scan::ModelRows;

#[derive(Debug, Clone, Default)]
pub struct PairedCounts {
    /// Their names, with the baseline first. The first rows settle them.
    pub models: Vec<String>,
    pub held: Held,
}

#[derive(Debug, Clone)]
pub enum Held {
    Labels(Joint),
    /// With the type that each model's scores came in, once there are any.
    Scores(Grouped<ModelRows>, Vec<Precision>),
}

impl Default for Held {
    fn default() -> Self {
        Self::Labels(Joint::default())
    }
}

/// Evaluates `$body` with either kind of counts.
macro_rules! either {
    ($all:expr, $counts:ident => $body:expr) => {
        match &$all.held {
            Held::Labels($counts) => $body,
            Held::Scores($counts, _) => $body,
        }
    };
}

/// As `either`, for a body that makes new counts of the same kind.
macro_rules! changed {
    ($all:expr, $counts:ident => $body:expr) => {
        $all.holding(match &$all.held {
            Held::Labels($counts) => Held::Labels($body),
            Held::Scores($counts, precisions) => Held::Scores($body, precisions.clone()),
        })
    };
}

impl PairedCounts {
    pub fn holding(&self, held: Held) -> Self {
        Self { models: self.models.clone(), held }
    }

    pub fn are_scores(&self) -> bool {
        matches!(self.held, Held::Scores(..))
    }

    pub(super) fn check_same_models(&self, other: &Self) -> Result<()> {
        if self.are_scores() != other.are_scores() {
            refuse!("Some of these counts are of predicted labels, and others of scores.");
        }
        if self.models != other.models {
            refuse!(
                "These counts are of the models {:?}, but the new ones of {:?}. Pass the same \
                 models, in the same order, every time.",
                self.models,
                other.models
            );
        }
        Ok(())
    }
}

impl Counts for PairedCounts {
    fn plus(&self, other: &Self) -> Result<Self> {
        self.check_same_models(other)?;
        Ok(self.holding(match (&self.held, &other.held) {
            (Held::Labels(own), Held::Labels(theirs)) => Held::Labels(own.plus(theirs)?),
            (Held::Scores(own, first), Held::Scores(theirs, second)) => {
                let common = |at| {
                    first
                        .get(at)
                        .into_iter()
                        .chain(second.get(at))
                        .copied()
                        .reduce(Precision::common)
                };
                Held::Scores(own.plus(theirs)?, (0..self.models.len()).map_while(common).collect())
            }
            _ => unreachable!("they are of one kind"),
        }))
    }

    fn size(&self) -> usize {
        either!(self, counts => counts.size())
    }

    fn footprint(&self) -> usize {
        either!(self, counts => counts.footprint())
    }
}

impl GroupedCounts for PairedCounts {
    fn labels(&self) -> &Labels {
        either!(self, counts => counts.labels())
    }

    fn groups(&self) -> &Groups {
        either!(self, counts => counts.groups())
    }

    fn slice(&self, groups: Range<usize>, new: Groups) -> Self {
        changed!(self, counts => counts.slice(groups, new))
    }

    fn with_keys(&self, keys: &Keys) -> Result<Self> {
        Ok(changed!(self, counts => counts.with_keys(keys)?))
    }
}
