//! Counts rows that list their best classes, with no scores.

use super::one_class::Outcome;
use super::rows::{DROPPED, PURPOSE, Rows};
use super::{ClassBatch, count_top, joined, sum_rows};
use crate::Result;
use crate::column::Column;
use crate::counts::{ClassCounts, Snapshot};
use crate::labels::Labels;
use crate::runtime::{Threads, blocks, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::classes::{ClassReader, Truth};
use crate::scan::pairs::find_labels;

/// `places` has a column for each place in the lists, from the best on. A short list ends in
/// missing values.
pub fn count_ranked(
    truth: &Column<'_>,
    places: &[Column<'_>],
    batch: &ClassBatch<'_>,
    threads: Threads,
) -> Result<Snapshot<ClassCounts>> {
    places.iter().try_for_each(|column| column.check_len(truth.name, truth.len()))?;
    let top = count_top(truth, &places[0], batch, threads)?;
    let mut labels = Labels::default();
    for column in places.iter().chain([truth]) {
        labels = labels.union(&find_labels(column, Missing::Drop, threads)?)?.0;
    }
    let mut rows = Rows::of_labels(truth, &labels, batch)?;
    let mut outcomes = memory::zeros::<Outcome>(truth.len(), PURPOSE)?;
    // From the last place up, so that a label that is listed twice gets its better one.
    for (place, column) in places.iter().enumerate().rev() {
        let mut reader = ClassReader::new(Truth { column, classes: &labels })?;
        for block in blocks(0..truth.len(), 1024) {
            reader.read(block.clone(), Missing::Drop)?;
            let own = outcomes[block.clone()].iter_mut().zip(&mut rows.classes[block]);
            for ((outcome, class), &listed) in own.zip(&reader.positions) {
                outcome.rank = if listed == *class { place as u32 + 1 } else { outcome.rank };
                if place == 0
                    && listed as usize >= labels.len()
                    && !batch.job.rules.missing_is_wrong
                {
                    *class = DROPPED.max(*class);
                }
            }
        }
    }
    let sums = sum_rows(&outcomes, &rows, None)?;
    let depth = if rows.classes.iter().any(|&class| class < DROPPED) { places.len() } else { 0 };
    Ok(joined(top, sums, &rows, Labels::default(), depth, None))
}
