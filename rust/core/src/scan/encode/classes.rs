//! Reads true labels as positions among classes that are known beforehand.

use std::ops::Range;

use super::Missing;
use super::encoder::Encoder;
use super::label_checks::not_a_class;
use crate::Result;
use crate::column::{Column, missing};
use crate::labels::{Codebook, Label, Labels};
use crate::runtime::interruption;

/// A column of labels, and the classes that they have to be among.
#[derive(Clone, Copy)]
pub struct Truth<'c> {
    pub column: &'c Column<'c>,
    pub classes: &'c Labels,
}

pub struct ClassReader<'c> {
    classes: &'c Labels,
    encoder: Encoder<'c>,
    book: Codebook,
    /// The position of each row's class. A missing label has one past the last.
    pub positions: Vec<u32>,
}

impl<'c> ClassReader<'c> {
    pub fn new(Truth { column, classes }: Truth<'c>) -> Result<Self> {
        Ok(Self {
            classes,
            encoder: Encoder::new(column),
            book: Codebook::of(classes)?,
            positions: Vec::new(),
        })
    }

    /// Returns whether every row has a label.
    #[inline]
    pub fn read(&mut self, rows: Range<usize>, on_missing: Missing) -> Result<bool> {
        interruption::check_after(32 * rows.len())?;
        self.positions.resize(rows.len(), 0);
        while self.encoder.encode(rows.clone(), &mut self.book, &mut self.positions)?.is_none() {
            self.book = Codebook::listing(self.classes)?;
            self.encoder.forget_codes();
        }
        let (positions, classes) = (&self.positions[..], self.classes.len() as u32);
        if vectorized!(_ => positions.iter().fold(0, |end, &position| end.max(position + 1)))
            <= classes
        {
            return Ok(true);
        }
        let name = self.encoder.column.name;
        for (row, &position) in rows.zip(positions).filter(|entry| *entry.1 >= classes) {
            match self.book.label(position) {
                Label::Null if on_missing == Missing::Drop => {}
                Label::Null => return Err(missing(name, "label", row)),
                label => return Err(not_a_class(name, row, &label, self.classes)),
            }
        }
        Ok(false)
    }
}
