//! Scans true labels against predicted ones.

use std::ops::Range;

use super::Missing;
use super::counter::{Counter, Readers};
use super::settle::Settled;
use super::threads::{Deal, Threads, Worker, blocks};
use super::two_labels::TwoLabels;
use super::weights::are_real;
use crate::Result;
use crate::column::{Column, check_not_empty};
use crate::counts::{Pairs, Totals};
use crate::labels::{Label, Labels};

#[derive(Clone, Copy)]
pub struct Batch<'c> {
    pub truth: &'c Column<'c>,
    pub predicted: &'c Column<'c>,
    pub weights: Option<&'c Column<'c>>,
    pub keys: &'c [Column<'c>],
}

impl<'c> Batch<'c> {
    fn columns(&self) -> impl Iterator<Item = &'c Column<'c>> {
        [self.truth, self.predicted].into_iter().chain(self.weights).chain(self.keys)
    }

    pub fn check_lengths(&self) -> Result<()> {
        self.columns().try_for_each(|column| column.check_len(self.truth.name, self.truth.len()))
    }

    /// A block is small enough that the next is on its way from memory while it is counted.
    fn block_rows(&self) -> usize {
        let widest = self.columns().map(Column::row_cost).max().unwrap_or(1);
        (2048 / widest.max(1)).clamp(256, 2048)
    }
}

/// Which rows count.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    /// Sorted. Any other label is an error.
    pub classes: Option<Labels>,
    /// Rows with this true label are left out.
    pub ignore: Option<Label>,
    pub missing: Missing,
}

pub fn count_totals(batch: &Batch<'_>, threads: Threads) -> Result<Totals> {
    count_all(batch, threads)
}

pub fn count_pairs(batch: &Batch<'_>, threads: Threads) -> Result<Pairs> {
    count_all(batch, threads)
}

/// The labels that a column holds.
pub fn find_labels(column: &Column<'_>, missing: Missing, threads: Threads) -> Result<Labels> {
    let batch = Batch { truth: column, predicted: column, weights: None, keys: &[] };
    let rules = Rules { missing, ..Rules::default() };
    let mut labels = scan::<Totals>(&batch, &rules, threads)?.finish(&rules)?.labels;
    labels.values.pop_if(|last| *last == Label::Null);
    Ok(labels)
}

fn count_all<S: Settled>(batch: &Batch<'_>, threads: Threads) -> Result<S> {
    let rules = Rules::default();
    let counter = scan::<S>(batch, &rules, threads)?;
    check_not_empty(batch.truth.name, batch.truth.len())?;
    counter.ledger.profile.magnitude.check_not_zero()?;
    counter.finish(&rules)
}

pub(super) fn scan<S: Settled>(
    batch: &Batch<'_>,
    rules: &Rules,
    threads: Threads,
) -> Result<Counter<S>> {
    batch.check_lengths()?;
    let threads = threads.only_if(batch.columns().all(Column::is_shareable));
    let row_cost = batch.columns().map(|column| column.row_cost().max(2)).sum();
    let deal = Deal { rows: batch.truth.len(), row_cost, in_order: are_real(batch.weights)? };
    let plain = batch.weights.is_none()
        && batch.keys.is_empty()
        && rules.classes.is_none()
        && rules.ignore.is_none();
    let mut worker = deal.run(threads, || {
        Ok(PairWorker {
            batch,
            rules,
            two_labels: plain.then(TwoLabels::default),
            readers: Readers::new(batch)?,
            counter: Counter::new(deal.share(threads)),
        })
    })?;
    worker.leave_two_labels()?;
    Ok(worker.counter)
}

struct PairWorker<'c, S> {
    batch: &'c Batch<'c>,
    rules: &'c Rules,
    /// Until a column turns out to hold more.
    two_labels: Option<TwoLabels>,
    readers: Readers<'c>,
    counter: Counter<S>,
}

impl<S: Settled> PairWorker<'_, S> {
    fn leave_two_labels(&mut self) -> Result<()> {
        for (values, rows) in self.two_labels.iter().flat_map(TwoLabels::pairs) {
            self.counter.add_counted(values, rows, self.rules)?;
        }
        self.two_labels = None;
        Ok(())
    }
}

impl<S: Settled> Worker for PairWorker<'_, S> {
    fn scan(&mut self, mut rows: Range<usize>) -> Result<()> {
        if let Some(two_labels) = &mut self.two_labels {
            rows = two_labels.count([self.batch.truth, self.batch.predicted], rows);
            if rows.is_empty() {
                return Ok(());
            }
            self.leave_two_labels()?;
        }
        blocks(rows, self.batch.block_rows())
            .try_for_each(|block| self.counter.count_block(&mut self.readers, self.rules, block))
    }

    fn absorb(&mut self, mut other: Self) -> Result<()> {
        self.leave_two_labels()?;
        other.leave_two_labels()?;
        self.counter.absorb(other.counter, self.rules)
    }
}
