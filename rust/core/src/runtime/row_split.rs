//! Splits the rows of a scan among workers, and adds up what they counted.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::threads::{Threads, WORTH_A_THREAD, lock};
use crate::{Error, Result};

/// Something that takes in ranges of rows, on one thread.
pub trait Worker: Sized + Send {
    fn add_rows(&mut self, rows: Range<usize>) -> Result<()>;

    /// Does, on the worker's own thread, whatever part of adding up needs no other worker.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    fn absorb(&mut self, other: Self) -> Result<()>;
}

/// How rows are split among workers.
#[derive(Debug, Clone, Copy)]
pub struct RowSplit {
    pub rows: usize,
    /// In bytes of plain numbers.
    pub row_cost: usize,
    /// For sums of floats. The rows are then cut in a way that depends only on their number, and
    /// the parts are added in a fixed tree, so the result is the same for any number of threads.
    pub in_order: bool,
}

impl RowSplit {
    /// For workers whose tables are so large that each should get at least `least_rows`.
    pub fn plan(self, threads: Threads, least_rows: usize) -> Plan {
        const MOST_ORDERED_PARTS: usize = 32;
        let threads = threads.for_work(self.rows.saturating_mul(self.row_cost));
        let threads = Threads::new(threads.count().min(self.rows / least_rows.max(1)));
        let least = (WORTH_A_THREAD / 8).div_ceil(self.row_cost.max(1));
        let step = if self.in_order {
            self.rows.div_ceil(MOST_ORDERED_PARTS).max(4 * least).max(least_rows)
        } else if threads == Threads::ONE {
            self.rows
        } else {
            // Small parts let a thread that started late, or shares its core, do less.
            self.rows.div_ceil(64 * threads.count()).max(least)
        };
        // Whole blocks keep vector loads as aligned as the input is.
        let step = step.max(1).next_multiple_of(if least >= 4096 { 4096 } else { 1 });
        Plan { split: self, threads, step }
    }

    /// As [`Plan::run`], for workers with small tables.
    pub fn run<W: Worker>(
        self,
        threads: Threads,
        new_worker: impl Fn() -> Result<W> + Sync,
    ) -> Result<W> {
        self.plan(threads, 0).run(new_worker)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Plan {
    split: RowSplit,
    threads: Threads,
    /// The rows in a part.
    step: usize,
}

impl Plan {
    /// About how many rows one worker will get.
    pub fn share(self) -> usize {
        let RowSplit { rows, in_order, .. } = self.split;
        rows.min(if in_order { self.step } else { rows / self.threads.count() })
    }

    /// One worker that has taken in all the rows, or else the error of the earliest bad row.
    pub fn run<W: Worker>(self, new_worker: impl Fn() -> Result<W> + Sync) -> Result<W> {
        match self.run_once(&new_worker) {
            // Each worker has its own tables, so one alone may fit where several do not.
            Err(Error::Memory(_)) if self.threads != Threads::ONE => {
                Self { threads: Threads::ONE, ..self }.run_once(&new_worker)
            }
            result => result,
        }
    }

    #[inline]
    fn run_once<W: Worker>(self, new_worker: &(impl Fn() -> Result<W> + Sync)) -> Result<W> {
        let Self { split: RowSplit { rows, in_order, .. }, threads, step } = self;
        if step >= rows {
            let mut worker = new_worker()?;
            return worker.add_rows(0..rows).map(|()| worker);
        }
        let parts = rows.div_ceil(step);
        let taken: Vec<_> = (0..parts).map(|_| AtomicBool::new(false)).collect();
        let (started, end) = (AtomicUsize::new(0), AtomicUsize::new(parts));
        let sum = Sum::new(if in_order { parts } else { 1 });
        // An error in adding up counts as coming after all rows, whichever thread meets it.
        let work = || {
            // A thread that starts in its own stretch reads one long stream, and then helps others.
            let home =
                if in_order { 0 } else { started.fetch_add(1, Relaxed) * parts / threads.count() };
            let (mut kept, mut added) = (None, Ok(()));
            for part in (home..parts).chain(0..home) {
                // Looking first leaves the flags' cache lines shared among the cores.
                if part >= end.load(Relaxed)
                    || taken[part].load(Relaxed)
                    || taken[part].swap(true, Relaxed)
                {
                    continue;
                }
                let at_part = |error| (part, error);
                let mut worker = kept.take().map_or_else(new_worker, Ok).map_err(at_part)?;
                worker.add_rows(part * step..rows.min((part + 1) * step)).map_err(at_part)?;
                if in_order {
                    added = added.and_then(|()| sum.add_part(part, worker));
                } else {
                    kept = Some(worker);
                }
            }
            kept.map_or(added, |worker| sum.add(worker)).map_err(|error| (parts, error))
        };
        let first_error = Mutex::new(None);
        threads.run(&|| {
            if let Err((part, error)) = work() {
                // The first thread goes through the parts in order, so it finds any earlier error.
                end.fetch_min(part, Relaxed);
                let mut first = lock(&first_error);
                if first.as_ref().is_none_or(|&(earliest, _)| part < earliest) {
                    *first = Some((part, error));
                }
            }
        });
        match first_error.into_inner().unwrap_or_else(PoisonError::into_inner) {
            Some((_, error)) => Err(error),
            None => lock(&sum.waiting[0]).take().map_or_else(new_worker, Ok),
        }
    }
}

/// Adds workers in pairs. Whichever of two comes later does that, with no lock held, so many
/// threads add at once.
struct Sum<W> {
    /// For each part, one of the two sums that meet at its start. The first place gets the total.
    waiting: Vec<Mutex<Option<W>>>,
}

impl<W: Worker> Sum<W> {
    fn new(parts: usize) -> Self {
        Self { waiting: (0..parts).map(|_| Mutex::new(None)).collect() }
    }

    /// Returns the worker with its partner, or else leaves it to wait for that.
    fn meet(&self, place: usize, worker: W) -> Option<[W; 2]> {
        let mut waiting = lock(&self.waiting[place]);
        match waiting.take() {
            Some(partner) => Some([worker, partner]),
            None => {
                *waiting = Some(worker);
                None
            }
        }
    }

    /// In any order.
    fn add(&self, mut worker: W) -> Result<()> {
        worker.settle()?;
        while let Some([later, earlier]) = self.meet(0, worker) {
            worker = earlier;
            worker.absorb(later)?;
        }
        Ok(())
    }

    /// Neighbours are added, then neighbouring pairs, and so on.
    fn add_part(&self, part: usize, mut worker: W) -> Result<()> {
        worker.settle()?;
        for level in 0..self.waiting.len().next_power_of_two().ilog2() {
            let middle = (part >> level | 1) << level;
            if middle < self.waiting.len() {
                let Some(mut pair) = self.meet(middle, worker) else { return Ok(()) };
                if part >= middle {
                    pair.reverse();
                }
                let [left, right] = pair;
                worker = left;
                worker.absorb(right)?;
            }
        }
        *lock(&self.waiting[0]) = Some(worker);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes down how its rows were added.
    struct Brackets(String);

    impl Worker for Brackets {
        fn add_rows(&mut self, rows: Range<usize>) -> Result<()> {
            self.0 += &format!("{rows:?}");
            Ok(())
        }

        fn absorb(&mut self, other: Self) -> Result<()> {
            self.0 = format!("({} {})", self.0, other.0);
            Ok(())
        }
    }

    fn added(rows: usize, threads: usize, in_order: bool) -> String {
        let split = RowSplit { rows, row_cost: WORTH_A_THREAD, in_order };
        split.run(Threads::new(threads), || Ok(Brackets(String::new()))).unwrap().0
    }

    #[test]
    fn ordered_parts_add_in_one_way_on_any_number_of_threads() {
        assert_eq!(added(18, 1, true), "(((0..4 4..8) (8..12 12..16)) 16..18)");
        for rows in 1..140 {
            assert!([2, 7, 64].iter().all(|&many| added(rows, many, true) == added(rows, 1, true)));
        }
    }

    #[test]
    fn every_part_is_added_once() {
        for threads in [2, 7, 64] {
            assert_eq!(added(100, threads, false).matches("..").count(), 100);
        }
    }
}
