//! A column with a list in each row: a score for each class, or ranked labels.

use super::{Column, Role, Span, Spelling, Values};
use crate::Kind;

#[derive(Debug)]
pub struct Lists {
    /// The items of a row lie between two of these.
    pub offsets: Vec<i64>,
    pub is_missing: Vec<bool>,
    pub items: Box<Column>,
}

impl Lists {
    pub(super) fn new(of_items: Role) -> Self {
        Self { offsets: vec![0], is_missing: Vec::new(), items: Box::new(Column::new(of_items)) }
    }

    pub(super) fn extend(
        &mut self,
        text: &[u8],
        spans: &[Span],
        spelling: &dyn Spelling,
        values: &Values,
    ) -> Result<(), (Kind, usize, Span)> {
        let (mut items, mut end) = (Vec::new(), self.offsets[self.is_missing.len()]);
        for (index, &span) in spans.iter().enumerate() {
            items.clear();
            let is_list =
                spelling.items(text, span, &mut items).map_err(|kind| (kind, index, span))?;
            let is_null = || spelling.text(span.of(text)).is_ok_and(|own| values.is_missing(&own));
            if !is_list && !is_null() {
                return Err((Kind::NoList, index, span));
            }
            let outcome = self.items.extend(text, &items, spelling, values);
            outcome.map_err(|(kind, _, item)| (kind, index, item))?;
            end += items.len() as i64;
            self.offsets.push(end);
            self.is_missing.push(!is_list);
        }
        Ok(())
    }
}
