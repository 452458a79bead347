//! Counts each label in two sparse matrices whose rows all weigh the same.
//!
//! Walking a row's true and predicted labels together waits for each comparison. Here a few rows
//! mark their true labels, a bit for each row, and their predictions look for the marks. No step
//! waits for another, and a label's mark lies beside its counts, so both come in one fetch.

use bytemuck::Zeroable;

use crate::Result;
use crate::runtime::{blocks, memory};
use crate::scan::encode::indicators::IndicatorReader;

#[derive(Default)]
pub struct Marks {
    labels: Vec<Marked>,
    rows: usize,
}

#[derive(Clone, Copy, Zeroable)]
struct Marked {
    /// Clear between blocks.
    marks: u32,
    truths: u32,
    predictions: u32,
    hits: u32,
}

impl Marks {
    /// Whether so many more rows could overflow a count.
    pub fn is_full(&self, rows: usize) -> bool {
        self.rows + rows > u32::MAX as usize
    }

    /// Adds a block of tags from sparse sources with `width` columns.
    pub fn add(
        &mut self,
        [truth, predicted]: &[IndicatorReader<'_>; 2],
        rows: usize,
        width: usize,
    ) -> Result<()> {
        if self.labels.is_empty() {
            self.labels = memory::zeros(width, format_args!("{width} labels"))?;
        }
        let labels = &mut self.labels[..];
        for places in blocks(0..rows, u32::BITS as usize) {
            for (label, place) in truth.entries(places.clone()) {
                labels[label].marks |= 1 << (place % 32);
                labels[label].truths += 1;
            }
            for (label, place) in predicted.entries(places.clone()) {
                labels[label].hits += labels[label].marks >> (place % 32) & 1;
                labels[label].predictions += 1;
            }
            truth.entries(places).for_each(|(label, _)| labels[label].marks = 0);
        }
        self.rows += rows;
        Ok(())
    }

    /// Each label's `[tp, fp, fn]`.
    pub fn into_counts(self) -> impl Iterator<Item = [u32; 3]> {
        self.labels.into_iter().map(|Marked { truths, predictions, hits, .. }| {
            [hits, predictions - hits, truths - hits]
        })
    }
}
