//! Reads a block of multilabel rows on both sides, with their weights.

use std::cmp::Ordering;
use std::ops::Range;

use super::MultilabelBatch;
use crate::Result;
use crate::column::Indicators;
use crate::counts::{FN, FP, Magnitude, TP};
use crate::scan::Missing;
use crate::scan::indicators::IndicatorReader;
use crate::scan::weights::{Weight, WeightReader};

/// At most 255, which is what a byte-sized counter holds.
pub fn block_rows(batch: &MultilabelBatch<'_>) -> usize {
    let dense =
        [batch.truth, batch.predicted].iter().any(|side| matches!(side, Indicators::Dense(_)));
    if dense { (8192 / batch.truth.width().max(1)).clamp(8, 255) } else { 255 }
}

pub struct Readers<'c, W> {
    pub batch: &'c MultilabelBatch<'c>,
    missing: Missing,
    pub sides: [IndicatorReader<'c>; 2],
    weights: WeightReader<W>,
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
            magnitude: Magnitude::default(),
        }
    }

    pub fn read(&mut self, rows: Range<usize>) -> Result<()> {
        let added = match self.batch.weights {
            Some(column) => self.weights.read(column, rows.clone(), self.missing)?,
            None => Magnitude::whole(rows.len() as u128),
        };
        // A weight counts once for each label.
        self.magnitude = self.magnitude.plus(added.times(self.batch.truth.width()))?;
        self.sides.iter_mut().try_for_each(|side| side.read(rows.clone()))
    }

    pub fn weight(&self, place: usize) -> W {
        self.weights.weights.get(place).copied().unwrap_or(W::of_rows(1))
    }

    pub fn incomplete(&self) -> impl Iterator<Item = &usize> {
        self.sides.iter().flat_map(|side| &side.incomplete).chain(&self.weights.missing)
    }

    /// Visits each label that a row has on either side, with its corner of the table. Returns how
    /// many of the chosen labels fell in each corner, apart from TN.
    #[inline(always)]
    pub fn walk(
        &self,
        place: usize,
        chosen: Option<&[bool]>,
        mut visit: impl FnMut(u32, usize),
    ) -> [u32; 4] {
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
        shape
    }

    pub fn check(&self) -> Result<Magnitude> {
        self.sides.iter().try_for_each(IndicatorReader::check_one_convention)?;
        Ok(self.magnitude)
    }
}
