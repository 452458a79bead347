//! A snapshot of either kind of label counts, and what can be read from both.

use fourfold_core::Result;
use fourfold_core::counts::{Counts, Grouped, Groups, Multilabel, Pairs, Profile, Snapshot};
use fourfold_core::labels::{Keys, Labels};
use fourfold_core::runtime::memory::check_room;
use fourfold_core::scan::Rules;

use crate::targets::Counted;

#[derive(Clone)]
pub enum Summary {
    Pairs(Snapshot<Pairs>),
    Multilabel(Snapshot<Grouped<Multilabel>>),
}

macro_rules! either {
    ($summary:expr, $snapshot:ident => $body:expr) => {
        match $summary {
            Summary::Pairs($snapshot) => $body,
            Summary::Multilabel($snapshot) => $body,
        }
    };
}

impl Summary {
    /// The labels that some row has, sorted.
    pub fn labels(&self) -> &Labels {
        either!(self, snapshot => &snapshot.counts.labels)
    }

    pub fn groups(&self) -> &Groups {
        either!(self, snapshot => &snapshot.counts.groups)
    }

    pub fn profile(&self) -> &Profile {
        either!(self, snapshot => &snapshot.profile)
    }

    pub fn size(&self) -> usize {
        either!(self, snapshot => snapshot.counts.size())
    }

    /// Refuses to read counts if the copies and results that this takes would not fit.
    pub fn checked(self) -> Result<Self> {
        check_room(
            4 * either!(&self, snapshot => snapshot.counts.footprint()),
            "reading so many counts",
        )
        .map(|()| self)
    }

    pub fn pairs(&self) -> Result<&Pairs> {
        match self {
            Self::Pairs(snapshot) => Ok(&snapshot.counts),
            Self::Multilabel(_) => refuse!(
                "Multilabel rows have no matrix of pairs. Use per_class(), which has each \
                 label's table."
            ),
        }
    }

    pub fn part(&self, group: usize) -> Self {
        let profile = Profile { key_kinds: Vec::new(), ..self.profile().clone() };
        match self {
            Self::Pairs(whole) => {
                Self::Pairs(Snapshot { counts: whole.counts.part(group).into(), profile })
            }
            Self::Multilabel(whole) => {
                Self::Multilabel(Snapshot { counts: whole.counts.part(group).into(), profile })
            }
        }
    }

    /// `names` has a new label for each.
    pub fn with_labels(&self, names: &Labels, rules: &Rules) -> Result<Self> {
        if names.len() != self.labels().len() {
            refuse!("There are {} labels to rename, not {}.", self.labels().len(), names.len());
        }
        let mut counts = self.pairs()?.with_labels(names, |label| rules.is_answer(label))?;
        // The type of what was no answer does not matter.
        counts.labels.kinds = names.kinds.among(&counts.labels.values);
        counts.labels.check("The labels")?;
        let profile = Profile { kinds: counts.labels.kinds, ..self.profile().clone() };
        Ok(Self::Pairs(Snapshot { counts: counts.into(), profile }))
    }

    /// `keys` has a new key for each group.
    pub fn with_keys(&self, keys: &Keys) -> Result<Self> {
        let profile = Profile { key_kinds: keys.kinds.clone(), ..self.profile().clone() };
        Ok(match self {
            Self::Pairs(own) => {
                Self::Pairs(Snapshot { counts: own.counts.with_keys(keys)?.into(), profile })
            }
            Self::Multilabel(own) => {
                Self::Multilabel(Snapshot { counts: own.counts.with_keys(keys)?.into(), profile })
            }
        })
    }

    /// What formulas need, for one group or for all together.
    pub fn counted(&self, group: Option<usize>) -> Result<Counted> {
        match (self, group) {
            (Self::Pairs(whole), None) => {
                Ok(Counted { totals: whole.counts.totals(), shapes: None })
            }
            (Self::Pairs(whole), Some(group)) => {
                Ok(Counted { totals: whole.counts.part(group).totals(), shapes: None })
            }
            (Self::Multilabel(Snapshot { counts, .. }), _) => {
                let own = |part: &Multilabel| Counted {
                    totals: part.totals_over(&counts.labels),
                    shapes: Some(part.shapes.clone()),
                };
                Ok(match group {
                    Some(group) => own(&counts.parts[group]),
                    None => own(counts.whole()?),
                })
            }
        }
    }
}
