//! Reads a block of multilabel rows on both sides, with their weights.

use std::cmp::Ordering;
use std::ops::Range;

use super::flag_sums::{Flags, Sums};
use super::{MultilabelBatch, row_cost};
use crate::Result;
use crate::column::{Grid, Indicators};
use crate::counts::{FN, FP, Magnitude, TP};
use crate::runtime::interruption;
use crate::scan::encode::Missing;
use crate::scan::encode::indicators::{Form, IndicatorReader};
use crate::scan::encode::weights::{Weight, WeightReader};

impl MultilabelBatch<'_> {
    /// The form that is quickest to read and sum, for a job that can use any.
    pub(super) fn best_form(&self) -> Form {
        const MOST_COLUMNS: usize = 1024;
        let (sides, width) = ([self.truth, self.predicted], self.truth.width());
        let lies_in_rows = |side: &&Indicators<'_>| match side {
            Indicators::Dense(Grid::Array { numbers, .. }) => !numbers.items.runs_down_columns(),
            _ => false,
        };
        if width == 0 || sides.iter().all(|side| row_cost(side) < width) {
            Form::Tags
        } else if self.weights.is_some() || width > MOST_COLUMNS || sides.iter().any(lies_in_rows) {
            Form::ByRow
        } else {
            Form::ByLabel
        }
    }

    pub(super) fn block_rows(&self, form: Form) -> usize {
        let width = self.truth.width().max(1);
        match (self.truth, self.predicted, form) {
            (Indicators::Sparse(_), Indicators::Sparse(_), Form::Tags) => 256,
            (.., Form::ByLabel) => (16384 / width).clamp(512, 2048).next_multiple_of(64),
            _ => (8192 / width).clamp(8, 2048),
        }
    }
}

pub struct Readers<'c, W> {
    pub batch: &'c MultilabelBatch<'c>,
    missing: Missing,
    pub sides: [IndicatorReader<'c>; 2],
    weights: WeightReader<W>,
    /// Of the block that was read.
    rows: usize,
    form: Form,
    pub magnitude: Magnitude,
}

impl<'c, W: Weight> Readers<'c, W> {
    pub fn new(batch: &'c MultilabelBatch<'c>, missing: Missing) -> Self {
        let sides = [batch.truth, batch.predicted].map(|side| IndicatorReader::new(side, missing));
        Self {
            batch,
            missing,
            sides,
            weights: WeightReader::default(),
            rows: 0,
            form: Form::Tags,
            magnitude: Magnitude::default(),
        }
    }

    /// Returns the form that the block was read in, which is tags if any row is incomplete.
    pub fn read(&mut self, rows: Range<usize>, form: Form) -> Result<Form> {
        interruption::check_after(rows.len() * row_cost(self.batch.truth))?;
        let added = match self.batch.weights {
            Some(column) => self.weights.read(column, rows.clone(), self.missing)?,
            None => Magnitude::whole(rows.len() as u128),
        };
        // A weight counts once for each label.
        self.magnitude = self.magnitude.plus(added.times(self.batch.truth.width()))?;
        (self.rows, self.form) = (rows.len(), form);
        self.sides.iter_mut().try_for_each(|side| side.read(rows.clone(), form))?;
        if form != Form::Tags && self.incomplete().next().is_some() {
            self.form = Form::Tags;
            self.sides.iter_mut().try_for_each(|side| side.read(rows.clone(), Form::Tags))?;
        }
        Ok(self.form)
    }

    pub fn flags(&self) -> Flags<'_> {
        let (rows, width) = (self.rows, self.batch.truth.width());
        let (lines, len) = if self.form == Form::ByRow { (rows, width) } else { (width, rows) };
        Flags { truth: &self.sides[0].flags, predicted: &self.sides[1].flags, lines, len }
    }

    pub fn sum_each_row(&self, sums: &mut Sums) {
        if self.form == Form::ByRow { sums.along(self.flags()) } else { sums.across(self.flags()) }
    }

    pub fn sum_each_label(&self, sums: &mut Sums) {
        if self.form == Form::ByRow { sums.across(self.flags()) } else { sums.along(self.flags()) }
    }

    pub fn weights(&self) -> Option<&[W]> {
        self.batch.weights.map(|_| &self.weights.weights[..])
    }

    pub fn weight(&self, place: usize) -> W {
        self.weights.weights.get(place).copied().unwrap_or(W::of_rows(1))
    }

    pub fn incomplete(&self) -> impl Iterator<Item = &usize> {
        self.sides.iter().flat_map(|side| &side.incomplete).chain(&self.weights.missing)
    }

    /// Visits each label that a row has on either side, with its corner of the table. Returns how
    /// many of the chosen labels are TP, FP and FN.
    #[inline(always)]
    pub fn walk(
        &self,
        place: usize,
        chosen: Option<&[bool]>,
        mut visit: impl FnMut(u32, usize),
    ) -> [u32; 3] {
        let (mut truth, mut predicted) = (self.sides[0].tags(place), self.sides[1].tags(place));
        let mut shape = [0; 4];
        while !truth.is_empty() || !predicted.is_empty() {
            let [next_true, next_predicted] =
                [truth, predicted].map(|tags| tags.first().copied().unwrap_or(u32::MAX));
            let order = next_true.cmp(&next_predicted);
            let corner = match order {
                Ordering::Less => FN,
                Ordering::Equal => TP,
                Ordering::Greater => FP,
            };
            let label = next_true.min(next_predicted);
            visit(label, corner);
            shape[corner] += u32::from(chosen.is_none_or(|chosen| chosen[label as usize]));
            (truth, predicted) =
                (&truth[usize::from(order.is_le())..], &predicted[usize::from(order.is_ge())..]);
        }
        [shape[TP], shape[FP], shape[FN]]
    }

    pub fn check(&self) -> Result<Magnitude> {
        self.sides.iter().try_for_each(IndicatorReader::check_one_convention)?;
        Ok(self.magnitude)
    }
}
