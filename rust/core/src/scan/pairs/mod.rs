//! Scans true labels against predicted ones.

mod cell;
mod code_table;
mod counter;
mod decode;
mod few_labels;
mod joint;
mod runs;
mod straight;
mod stream;
mod strips;
mod two_labels;

use std::ops::Range;

pub use joint::count_joint;
pub use stream::PairStream;

use crate::Result;
use crate::column::{Column, check_not_empty};
use crate::counts::{Magnitude, Pairs, Totals};
use crate::labels::{Codebook, Label, Labels};
use crate::runtime::{RowSplit, Threads, Worker, interruption};
use crate::scan::encode::Missing;
use crate::scan::encode::encoder::Encoder;
use crate::scan::encode::weights::are_real;
use counter::{Counter, Readers};
use decode::FromCodes;
use few_labels::FewLabels;
use straight::Straight;
use two_labels::TwoLabels;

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

    /// Whether every row counts once, in the one table.
    fn is_plain(&self, rules: &Rules) -> bool {
        self.weights.is_none()
            && self.keys.is_empty()
            && rules.classes.is_none()
            && rules.ignore.is_none()
    }

    fn row_cost(&self) -> usize {
        self.columns().map(|column| column.row_cost().max(2)).sum()
    }

    /// A block is small enough that the next is on its way from memory while it is counted.
    fn block_rows(&self) -> usize {
        if self.predicted.is_scored_in_planes() {
            // Each plane is read in turn, and fetched while the one before it is.
            return 2048;
        }
        let widest = self.columns().map(Column::row_cost).max().unwrap_or(1);
        (4096 / widest.max(1)).clamp(512, 2048)
    }

    /// About how many classes a worker's table will have room for, if the first rows show that.
    /// With fewer rows than that, a worker would spend longer on its table than on counting.
    fn table_width(&self) -> usize {
        const PROBED: usize = 64;
        let rows = self.truth.len();
        if rows < 1 << 16 || self.truth.dtype().is_none() {
            return 0;
        }
        match Encoder::new(self.truth).widen(0..PROBED, &Codebook::default(), rows) {
            Codebook::Window { bits, .. } => 1 << bits,
            Codebook::Listed(_) => 0,
        }
    }
}

/// Which rows count, and which predictions are no answer.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    /// Sorted. Any other label is an error, unless it is a prediction and `unknown_is_wrong`.
    pub classes: Option<Labels>,
    /// Rows with this true label are left out. As a prediction, it is no answer.
    pub ignore: Option<Label>,
    pub missing: Missing,
    /// Whether a missing prediction is no answer, whatever `missing` says.
    pub missing_is_wrong: bool,
    pub unknown_is_wrong: bool,
}

impl Rules {
    /// For a prediction that has not been refused or dropped.
    pub fn is_answer(&self, label: &Label) -> bool {
        let is_unknown = |classes: &Labels| classes.position(label).is_none();
        *label != Label::Null
            && Some(label) != self.ignore.as_ref()
            && !(self.unknown_is_wrong && self.classes.as_ref().is_some_and(is_unknown))
    }

    pub fn allow_no_answer(&self) -> bool {
        self.missing_is_wrong || self.unknown_is_wrong || self.ignore.is_some()
    }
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
    let mut labels =
        count::<Totals>(&batch, &Rules { missing, ..Rules::default() }, threads)?.0.labels;
    labels.values.pop_if(|last| *last == Label::Null);
    Ok(labels)
}

#[inline]
fn count_all<S: FromCodes>(batch: &Batch<'_>, threads: Threads) -> Result<S> {
    let (counts, magnitude) = count(batch, &Rules::default(), threads)?;
    check_not_empty(batch.truth.name, batch.truth.len())?;
    magnitude.check_not_zero().map(|()| counts)
}

#[inline]
fn count<S: FromCodes>(
    batch: &Batch<'_>,
    rules: &Rules,
    threads: Threads,
) -> Result<(S, Magnitude)> {
    let rows = batch.truth.len();
    // On so few rows, setting up a counter would take longer than counting a few labels.
    if rows <= 4096
        && batch.is_plain(rules)
        && batch.predicted.len() == rows
        && let Some(counts) = count_few([batch.truth, batch.predicted], rows)
    {
        return Ok((counts, Magnitude::whole(rows as u128)));
    }
    let counter = run_counter::<S>(batch, rules, threads)?;
    let magnitude = counter.sum.profile.magnitude;
    Ok((counter.finish(rules)?, magnitude))
}

#[inline]
fn count_few<S: FromCodes>(columns: [&Column<'_>; 2], rows: usize) -> Option<S> {
    let mut two_labels = TwoLabels::default();
    if two_labels.count(columns, 0..rows).is_empty() {
        return Some(two_labels.counts()?.0);
    }
    let mut few_labels = FewLabels::new();
    few_labels.count(columns, 0..rows).is_empty().then(|| Some(few_labels.counts()?.0))?
}

fn run_counter<S: FromCodes>(
    batch: &Batch<'_>,
    rules: &Rules,
    threads: Threads,
) -> Result<Counter<S>> {
    batch.check_lengths()?;
    let threads = threads.only_if(batch.columns().all(Column::is_shareable));
    let row_cost = batch.row_cost();
    let split = RowSplit { rows: batch.truth.len(), row_cost, in_order: are_real(batch.weights)? };
    let plan = split.plan(threads, batch.table_width() / 2);
    let mut worker = plan.run(|| {
        Ok(PairWorker {
            batch,
            rules,
            shortcut: if batch.is_plain(rules) {
                Shortcut::Two(TwoLabels::default())
            } else {
                Shortcut::None
            },
            readers: Readers::new(batch)?,
            counter: Counter::new(plan.share()),
            straight: Straight::default(),
        })
    })?;
    worker.switch_to(Shortcut::None)?;
    Ok(worker.counter)
}

/// The kernels that need no codebook. Each lasts until a block does not suit it.
#[expect(clippy::large_enum_variant, reason = "there is one for each thread")]
enum Shortcut {
    Two(TwoLabels),
    Few(Box<FewLabels>),
    None,
}

struct PairWorker<'c, S> {
    batch: &'c Batch<'c>,
    rules: &'c Rules,
    shortcut: Shortcut,
    readers: Readers<'c>,
    counter: Counter<S>,
    straight: Straight,
}

impl<S: FromCodes> PairWorker<'_, S> {
    fn switch_to(&mut self, next: Shortcut) -> Result<()> {
        let counted = match std::mem::replace(&mut self.shortcut, next) {
            Shortcut::Two(kernel) => kernel.snapshot(),
            Shortcut::Few(kernel) => kernel.snapshot(),
            Shortcut::None => None,
        };
        counted.map_or(Ok(()), |counted| self.counter.sum.add(counted))
    }
}

impl<S: FromCodes> Worker for PairWorker<'_, S> {
    fn add_rows(&mut self, mut rows: Range<usize>) -> Result<()> {
        let columns = [self.batch.truth, self.batch.predicted];
        if let Shortcut::Two(kernel) = &mut self.shortcut {
            rows = kernel.count(columns, rows);
            if !rows.is_empty() {
                // Wider labels are counted as fast as they are read, in runs or not.
                let is_mask = self.batch.row_cost() <= 4
                    && self.straight.runs.are_likely(columns, rows.clone());
                let few = || Shortcut::Few(FewLabels::new().into());
                self.switch_to(if is_mask { Shortcut::None } else { few() })?;
            }
        }
        if let Shortcut::Few(kernel) = &mut self.shortcut {
            rows = kernel.count(columns, rows);
            if !rows.is_empty() {
                self.switch_to(Shortcut::None)?;
            }
        }
        let (row_cost, block_rows) = (self.batch.row_cost(), self.batch.block_rows());
        while !rows.is_empty() {
            let block = rows.start..rows.end.min(rows.start + block_rows);
            interruption::check_after(block.len() * row_cost)?;
            self.counter.count_block(&mut self.readers, self.rules, block.clone())?;
            rows = self.straight.count(
                &mut self.counter,
                self.batch,
                self.rules,
                block.end..rows.end,
            )?;
        }
        Ok(())
    }

    fn settle(&mut self) -> Result<()> {
        self.switch_to(Shortcut::None)?;
        self.counter.settle(self.rules)
    }

    fn absorb(&mut self, other: Self) -> Result<()> {
        self.counter.absorb(other.counter, self.rules)
    }
}
