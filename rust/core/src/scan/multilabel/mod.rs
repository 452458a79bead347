//! Counts rows that each have any number of labels.

mod batch;
mod flag_sums;
mod marks;
mod readers;
mod shapes;
mod worker;

pub use batch::{TagLists, count_indicator_batch, count_tag_batch};

use crate::Result;
use crate::column::{Column, Indicators, check_not_empty, check_same_rows};
use crate::counts::{Amounts, Groups, Magnitude, Multilabel, Tables};
use crate::labels::Labels;
use crate::runtime::{RowSplit, Threads, blocks, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::groups::RowGroups;
use crate::scan::encode::indicators::Form;
use crate::scan::encode::weights::{Weight, are_real};
use flag_sums::Sums;
use readers::Readers;
use worker::MultilabelWorker;

#[derive(Clone, Copy)]
pub struct MultilabelBatch<'c> {
    pub truth: &'c Indicators<'c>,
    pub predicted: &'c Indicators<'c>,
    pub weights: Option<&'c Column<'c>>,
}

impl MultilabelBatch<'_> {
    pub(super) fn check_shapes(&self) -> Result<()> {
        let (truth, predicted) = (self.truth, self.predicted);
        check_same_rows((truth.name(), truth.rows()), (predicted.name(), predicted.rows()))?;
        if truth.width() != predicted.width() {
            refuse!(
                "{} has {} columns and {} has {}. Give both one column for each label.",
                truth.name(),
                truth.width(),
                predicted.name(),
                predicted.width()
            );
        }
        if truth.width() > i32::MAX as usize {
            return Err(memory::exhausted(format_args!("{} labels", truth.width())));
        }
        self.weights.map_or(Ok(()), |weights| weights.check_len(truth.name(), truth.rows()))
    }

    /// Which columns some listed labels are.
    fn columns(&self, listed: &Labels) -> Result<Vec<Option<usize>>> {
        let width = self.truth.width();
        let columns = Labels::numbered(width)?.positions(listed, "labels")?;
        if let Some(at) = columns.iter().position(Option::is_none) {
            refuse!(
                "labels has {}, but for multilabel data it lists columns, from 0 to {}.",
                listed.shown(at),
                width - 1
            );
        }
        Ok(columns)
    }

    fn chosen(&self, listed: Option<&Labels>) -> Result<Option<Vec<bool>>> {
        let Some(listed) = listed else { return Ok(None) };
        let mut chosen = memory::zeros(self.truth.width(), "so many labels")?;
        self.columns(listed)?.into_iter().flatten().for_each(|column| chosen[column] = true);
        Ok(Some(chosen))
    }
}

/// What a scan is to count.
#[derive(Clone, Copy, Default)]
pub(super) struct Job<'j> {
    pub needs_shapes: bool,
    /// The columns that shapes are taken over, if not all.
    pub chosen: Option<&'j [bool]>,
    pub groups: Option<&'j RowGroups>,
    pub missing: Missing,
}

/// The counts of all columns or the listed ones. Per-row metrics need the shapes.
pub fn count_multilabel(
    batch: &MultilabelBatch<'_>,
    listed: Option<&Labels>,
    needs_shapes: bool,
    threads: Threads,
) -> Result<Multilabel> {
    batch.check_shapes()?;
    check_not_empty(batch.truth.name(), batch.truth.rows())?;
    let chosen = batch.chosen(listed)?;
    let job = Job { needs_shapes, chosen: chosen.as_deref(), ..Job::default() };
    let (_, mut parts, magnitude) =
        count_by_group(batch, &Labels::numbered(batch.truth.width())?, job, threads)?;
    magnitude.check_not_zero()?;
    let mut counts = parts.swap_remove(0);
    if let Some(listed) = listed {
        counts.totals = counts.totals.pick(listed)?;
    }
    Ok(counts)
}

/// The counts of each group. `labels` names the columns, in any order.
pub(super) fn count_by_group(
    batch: &MultilabelBatch<'_>,
    labels: &Labels,
    job: Job<'_>,
    threads: Threads,
) -> Result<(Groups, Vec<Multilabel>, Magnitude)> {
    fn run<W: Weight>(
        batch: &MultilabelBatch<'_>,
        labels: &Labels,
        job: Job<'_>,
        threads: Threads,
    ) -> Result<(Groups, Vec<Multilabel>, Magnitude)> {
        let shareable = batch.truth.is_shareable()
            && batch.predicted.is_shareable()
            && batch.weights.is_none_or(Column::is_shareable);
        let split = RowSplit {
            rows: batch.truth.rows(),
            row_cost: row_cost(batch.truth) + row_cost(batch.predicted),
            in_order: W::IS_REAL,
        };
        split
            .run(threads.only_if(shareable), || MultilabelWorker::<W>::new(batch, job))?
            .finish(labels)
    }
    if are_real(batch.weights)? {
        run::<f64>(batch, labels, job, threads)
    } else {
        run::<i64>(batch, labels, job, threads)
    }
}

/// One table for each row, over all columns or the listed ones.
pub fn count_rowwise(batch: &MultilabelBatch<'_>, listed: Option<&Labels>) -> Result<Tables> {
    fn run<W: Weight>(
        batch: &MultilabelBatch<'_>,
        chosen: Option<&[bool]>,
        width: usize,
    ) -> Result<Amounts> {
        let mut tables = memory::with_capacity(batch.truth.rows(), "a table for each row")?;
        let mut readers = Readers::<W>::new(batch, Missing::Raise);
        let form = if chosen.is_some() { Form::Tags } else { batch.best_form() };
        let mut sums = Sums::default();
        for block in blocks(0..batch.truth.rows(), batch.block_rows(form)) {
            readers.read(block.clone(), form)?;
            let table = |(place, shape): (usize, [u32; 3])| {
                let [tp, fp, fn_] = shape.map(u64::from);
                let table = [width as u64 - tp - fp - fn_, fp, fn_, tp];
                table.map(|labels| readers.weight(place) * W::of_rows(labels))
            };
            if form == Form::Tags {
                let shapes = (0..block.len()).map(|place| readers.walk(place, chosen, |_, _| {}));
                tables.extend(shapes.enumerate().map(table));
            } else {
                readers.sum_each_row(&mut sums);
                tables.extend(sums.iter().enumerate().map(table));
            }
        }
        readers.check()?.check_not_zero()?;
        Ok(W::wrap(tables.into_flattened()))
    }
    batch.check_shapes()?;
    check_not_empty(batch.truth.name(), batch.truth.rows())?;
    let (chosen, width) = (batch.chosen(listed)?, listed.map_or(batch.truth.width(), Labels::len));
    let run = if are_real(batch.weights)? { run::<f64> } else { run::<i64> };
    run(batch, chosen.as_deref(), width).map(Tables::new)
}

/// What it takes to read a row, in flags.
fn row_cost(indicators: &Indicators<'_>) -> usize {
    match indicators {
        Indicators::Dense(grid) => grid.width().max(8),
        Indicators::Sparse(sparse) => {
            64 * (1 + sparse.positions.items.rows() / indicators.rows().max(1))
        }
    }
}
