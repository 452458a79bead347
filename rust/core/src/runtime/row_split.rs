//! Splits the rows of a scan among workers, and adds up what they counted.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::threads::{Threads, WORTH_A_THREAD, lock};
use crate::{Error, Result};

/// Something that takes in ranges of rows, on one thread.
pub trait Worker: Sized + Send {
    fn add_rows(&mut self, rows: Range<usize>) -> Result<()>;

    fn absorb(&mut self, other: Self) -> Result<()>;
}

/// How rows are split among workers.
#[derive(Debug, Clone, Copy)]
pub struct RowSplit {
    pub rows: usize,
    /// In bytes of plain numbers.
    pub row_cost: usize,
    /// For sums of floats. The rows are then cut in a way that depends only on their number, and
    /// the parts are added in order, so the result is the same for any number of threads.
    pub in_order: bool,
}

impl RowSplit {
    const MOST_ORDERED_PARTS: usize = 32;

    fn step(self, threads: Threads) -> usize {
        let least = (WORTH_A_THREAD / 8).div_ceil(self.row_cost.max(1));
        let step = if self.in_order {
            self.rows.div_ceil(Self::MOST_ORDERED_PARTS).max(4 * least)
        } else if threads == Threads::ONE {
            self.rows
        } else {
            // Small parts let a thread that started late, or shares its core, do less.
            self.rows.div_ceil(64 * threads.count()).max(least)
        };
        // Whole blocks keep vector loads as aligned as the input is.
        step.max(1).next_multiple_of(if least >= 4096 { 4096 } else { 1 })
    }

    /// About how many rows one worker will get.
    pub fn share(self, threads: Threads) -> usize {
        let threads = threads.for_work(self.rows.saturating_mul(self.row_cost));
        self.rows.min(if self.in_order { self.step(threads) } else { self.rows / threads.count() })
    }

    /// One worker that has taken in all the rows, or else the error of the earliest bad row.
    pub fn run<W: Worker>(
        self,
        threads: Threads,
        new_worker: impl Fn() -> Result<W> + Sync,
    ) -> Result<W> {
        let threads = threads.for_work(self.rows.saturating_mul(self.row_cost));
        match self.run_on(threads, &new_worker) {
            // Each worker has its own tables, so one alone may fit where several do not.
            Err(Error::Memory(_)) if threads != Threads::ONE => {
                self.run_on(Threads::ONE, &new_worker)
            }
            result => result,
        }
    }

    #[inline]
    fn run_on<W: Worker>(
        self,
        threads: Threads,
        new_worker: &(impl Fn() -> Result<W> + Sync),
    ) -> Result<W> {
        let step = self.step(threads);
        if step >= self.rows {
            let mut worker = new_worker()?;
            return worker.add_rows(0..self.rows).map(|()| worker);
        }
        let parts = self.rows.div_ceil(step);
        let taken: Vec<_> = (0..parts).map(|_| AtomicBool::new(false)).collect();
        let (started, end) = (AtomicUsize::new(0), AtomicUsize::new(parts));
        let sum =
            Mutex::new(Sum { total: None, next_turn: 0, early: BTreeMap::new(), error: None });
        let work = |part: &mut usize| {
            // A thread that starts in its own stretch reads one long stream, and then helps others.
            let home = if self.in_order {
                0
            } else {
                started.fetch_add(1, Relaxed) * parts / threads.count()
            };
            let mut kept = None;
            for next in (home..parts).chain(0..home) {
                if next >= end.load(Relaxed) || taken[next].swap(true, Relaxed) {
                    continue;
                }
                *part = next;
                let mut worker = kept.take().map_or_else(new_worker, Ok)?;
                worker.add_rows(next * step..self.rows.min((next + 1) * step))?;
                if self.in_order {
                    lock(&sum).add_in_turn(next, worker)?;
                } else {
                    kept = Some(worker);
                }
            }
            *part = parts;
            kept.map_or(Ok(()), |worker| lock(&sum).add(worker))
        };
        threads.run(&|| {
            let mut part = 0;
            if let Err(error) = work(&mut part) {
                // The first thread goes through the parts in order, so it finds any earlier error.
                end.fetch_min(part, Relaxed);
                let first = &mut lock(&sum).error;
                if first.as_ref().is_none_or(|first| part < first.0) {
                    *first = Some((part, error));
                }
            }
        });
        let sum = sum.into_inner().unwrap_or_else(PoisonError::into_inner);
        match sum.error {
            Some((_, error)) => Err(error),
            None => sum.total.map_or_else(new_worker, Ok),
        }
    }
}

struct Sum<W> {
    total: Option<W>,
    next_turn: usize,
    early: BTreeMap<usize, W>,
    error: Option<(usize, Error)>,
}

impl<W: Worker> Sum<W> {
    fn add(&mut self, worker: W) -> Result<()> {
        match &mut self.total {
            Some(total) => total.absorb(worker)?,
            None => self.total = Some(worker),
        }
        Ok(())
    }

    fn add_in_turn(&mut self, part: usize, worker: W) -> Result<()> {
        self.early.insert(part, worker);
        while let Some(worker) = self.early.remove(&self.next_turn) {
            self.next_turn += 1;
            self.add(worker)?;
        }
        Ok(())
    }
}
