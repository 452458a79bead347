//! The keys of groups: one label from each key column.

use super::{Kinds, Label, Union, footprint};
use crate::Result;
use crate::column::Value;
use crate::runtime::memory;

/// Distinct keys in sorted order. With no key columns there is one group, with an empty key.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Keys {
    pub len: usize,
    /// One key after another.
    pub parts: Vec<Label>,
    /// For each key column.
    pub kinds: Vec<Kinds>,
}

impl Keys {
    pub fn ungrouped() -> Self {
        Self { len: 1, ..Self::default() }
    }

    pub fn columns(&self) -> usize {
        self.kinds.len()
    }

    pub fn key(&self, group: usize) -> &[Label] {
        &self.parts[group * self.columns()..][..self.columns()]
    }

    pub fn shown(&self, group: usize, column: usize) -> Value<'_> {
        self.kinds[column].show(&self.key(group)[column])
    }

    /// All the keys of both, and where those of each went.
    pub fn union(&self, other: &Self) -> Result<(Self, Union)> {
        let kinds = Kinds::of_keys(&self.kinds, &other.kinds)?;
        let union = Union::new(self.len, other.len, |a, b| self.key(a).cmp(other.key(b)))?;
        memory::check_room(footprint(&self.parts) + footprint(&other.parts), "so many groups")?;
        let parts = union.gather(&self.parts, &other.parts, kinds.len(), Label::Null)?;
        Ok((Self { len: union.len, parts, kinds }, union))
    }
}
