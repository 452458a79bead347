//! Finds the row whose label breaks a rule, and says so.

use std::ops::Range;

use crate::column::{Column, missing};
use crate::labels::{Codebook, Kinds, Label, Labels};
use crate::{Error, Fault, FaultKind, Result};

/// The true and the predicted codes of a block.
pub struct CodedBlock<'b> {
    pub names: [&'b str; 2],
    pub sides: [&'b [u32]; 2],
    pub book: &'b Codebook,
    /// No rule applies to this label, nor to the rows that have it as their true one.
    pub ignored: Option<u32>,
    pub first_row: usize,
    /// Whether the predictions come from a score for each class.
    pub is_scored: bool,
}

impl CodedBlock<'_> {
    /// The argument, row and code of each label that a rule applies to.
    fn labels(&self, truth_only: bool) -> impl Iterator<Item = (&str, usize, u32)> {
        let counted =
            (0..self.sides[0].len()).filter(|&at| Some(self.sides[0][at]) != self.ignored);
        let labels = counted.flat_map(move |at| {
            let sides = 0..if truth_only { 1 } else { 2 };
            sides.map(move |side| (self.names[side], self.first_row + at, self.sides[side][at]))
        });
        labels.filter(|label| Some(label.2) != self.ignored)
    }

    pub fn check_complete(&self, truth_only: bool) -> Result<()> {
        let Some(null) = self.book.find(&Label::Null) else { return Ok(()) };
        if truth_only && !self.sides[0].contains(&null) {
            return Ok(());
        }
        let found = self.labels(truth_only).find(|label| label.2 == null);
        found.map_or(Ok(()), |(name, row, _)| Err(missing(name, "label", row)))
    }

    /// `allowed` remembers which codes are known to be among the sorted `classes`.
    pub fn check_classes(
        &self,
        classes: &Labels,
        truth_only: bool,
        allowed: &mut Vec<bool>,
    ) -> Result<()> {
        allowed.resize(1 << self.book.bits(), false);
        // Classes usually fill the low codes, and then a vector maximum settles the matter.
        let filled = allowed.iter().take(1024).take_while(|&&allowed| allowed).count() as u32;
        let ignored = self.ignored.unwrap_or(u32::MAX);
        let pairs = self.sides[0].iter().zip(self.sides[usize::from(!truth_only)]);
        let end = |(&truth, &predicted): (&u32, &u32)| {
            let answer = if predicted == ignored { 0 } else { predicted };
            if truth == ignored { 0 } else { truth.max(answer) + 1 }
        };
        if vectorized!(_ => pairs.map(end).fold(0, u32::max)) <= filled {
            return Ok(());
        }
        for (name, row, code) in self.labels(truth_only) {
            if let Some(is_allowed @ false) = allowed.get_mut(code as usize) {
                let label = self.book.label(code);
                if label != Label::Null && classes.position(&label).is_none() {
                    let refusal = if self.is_scored { no_column } else { not_a_class };
                    return Err(refusal(name, row, &label, classes));
                }
                *is_allowed = true;
            }
        }
        Ok(())
    }
}

#[cold]
pub fn not_a_class(name: &str, row: usize, label: &Label, classes: &Labels) -> Error {
    fault!(NotAClass, argument: name, row: row, value: label.value(), listed: classes.describe_all())
}

#[cold]
fn no_column(name: &str, row: usize, label: &Label, classes: &Labels) -> Error {
    fault!(NoScoreColumn, argument: name, row: row, value: label.value(), listed: classes.describe_all())
}

/// Names a row with a number and a row with text, as far as these rows have them.
#[cold]
pub fn mixed_types(columns: [&Column<'_>; 2], rows: Range<usize>) -> Error {
    let clauses = [(Kinds::NUMBER, "number"), (Kinds::TEXT, "text")].map(|(kind, noun)| {
        let clause = || Fault::new(FaultKind::LabelOfType).listed(noun);
        let mut places =
            rows.clone().chain(0..1).flat_map(|row| columns.map(|column| (column, row)));
        let found = places.find_map(|(column, row)| {
            column.with_value(row, &mut |value| {
                Kinds::of(value)
                    .has(kind)
                    .then(|| clause().argument(column.name).row(row).value(value))
            })
        });
        found.unwrap_or_else(clause)
    });
    fault!(MixedTypes, parts: clauses)
}
