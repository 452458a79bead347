//! The keys of groups: one label from each key column.

use super::{Kinds, Label, Union};
use crate::Result;
use crate::column::Value;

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
        let columns = self.columns().max(other.columns());
        let kind = |keys: &Self, column| keys.kinds.get(column).copied().unwrap_or_default();
        let kinds: Vec<Kinds> =
            (0..columns).map(|at: usize| kind(self, at) | kind(other, at)).collect();
        if kinds.iter().any(|kinds| kinds.mixes_numbers_and_text()) {
            refuse!("A key in by= is a number in some rows and text in others. Give it one type.");
        }
        let union = Union::new(self.len, other.len, |a, b| self.key(a).cmp(other.key(b)))?;
        let parts = union.gather(&self.parts, &other.parts, columns, Label::Null)?;
        Ok((Self { len: union.len, parts, kinds }, union))
    }
}
