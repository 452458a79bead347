//! Shares work among threads. They live for one call, so a forked child has no pool to miss.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::column::Column;
use crate::{Error, Result, memory};

/// The bytes of plain numbers that a thread has to read to be worth starting.
const WORTH_A_THREAD: usize = 2 << 20;
/// Twice the address space that glibc reserves for a thread's heap.
const ROOM_FOR_A_THREAD: usize = 128 << 20;

/// The most threads that a call may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Threads(usize);

impl Threads {
    pub const ONE: Self = Self(1);

    pub fn new(most: usize) -> Self {
        Self(most.max(1))
    }

    pub fn count(self) -> usize {
        self.0
    }

    /// As many as pay off for a job that is like reading `bytes` bytes.
    pub fn for_work(self, bytes: usize) -> Self {
        Self::new(self.0.min(bytes / WORTH_A_THREAD))
    }

    pub fn only_if(self, shareable: bool) -> Self {
        if shareable { self } else { Self::ONE }
    }

    /// Runs `work` on each thread, this one included. Near a cap on memory there are fewer.
    pub fn run(self, work: &(dyn Fn() + Sync)) {
        let room = if self.0 == 1 { None } else { memory::room_under_cap() };
        let crew = room.map_or(self.0, |room| self.0.min(1 + room / ROOM_FOR_A_THREAD));
        if crew == 1 {
            return work();
        }
        let work = || memory::as_one_of(crew, work);
        thread::scope(|scope| {
            for _ in 1..crew {
                // If the system has no thread to give, the others take its share.
                drop(thread::Builder::new().spawn_scoped(scope, work));
            }
            work();
        });
    }

    /// The result of `work` for each of `0..len`, where one alone is too little to hand out.
    pub fn map_in_batches<T: Send>(
        self,
        len: usize,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let batches = self.map(blocks(0..len, len.div_ceil(64 * self.0).max(1)), |batch| {
            batch.map(&work).collect::<Result<Vec<_>>>()
        })?;
        Ok(batches.into_iter().flatten().collect())
    }

    /// The result of `work` for each item, in order, or the first item's error.
    pub fn map<I: Send, T: Send>(
        self,
        items: impl ExactSizeIterator<Item = I> + Send,
        work: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        if self.0 == 1 || items.len() < 2 {
            return items.map(work).collect();
        }
        let threads = Self(self.0.min(items.len()));
        let done = Mutex::new(Vec::with_capacity(items.len()));
        let waiting = Mutex::new(Some(items.enumerate()));
        let next = || lock(&waiting).as_mut()?.next();
        threads.run(&|| {
            while let Some((index, item)) = next() {
                let result = work(item);
                if result.is_err() {
                    *lock(&waiting) = None;
                }
                lock(&done).push((index, result));
            }
        });
        let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
        done.sort_unstable_by_key(|entry| entry.0);
        done.into_iter().map(|entry| entry.1).collect()
    }
}

/// A panic on another thread is raised when the scope ends, so a poisoned lock adds nothing.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Cuts `rows` into consecutive ranges of `step`.
pub(super) fn blocks(
    rows: Range<usize>,
    step: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let end = rows.end;
    rows.step_by(step).map(move |start| start..end.min(start + step))
}

/// Offers `take` blocks that each lie within one chunk of both columns, until it declines one.
/// Returns the rows from there on.
#[inline]
pub(super) fn take_blocks(
    columns: [&Column<'_>; 2],
    mut rows: Range<usize>,
    step: usize,
    mut take: impl FnMut(Range<usize>) -> Option<()>,
) -> Range<usize> {
    while !rows.is_empty() {
        let chunk_ends = columns.map(|column| column.chunk_at(rows.start).1.end);
        let end = chunk_ends.into_iter().fold(rows.end.min(rows.start + step), usize::min);
        if take(rows.start..end).is_none() {
            break;
        }
        rows.start = end;
    }
    rows
}

/// Something that takes in ranges of rows, on one thread.
pub(super) trait Worker: Sized + Send {
    fn scan(&mut self, rows: Range<usize>) -> Result<()>;

    fn absorb(&mut self, other: Self) -> Result<()>;
}

/// How rows are dealt to workers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Deal {
    pub rows: usize,
    /// In bytes of plain numbers.
    pub row_cost: usize,
    /// For sums of floats. The rows are then cut in a way that depends only on their number, and
    /// the parts are added in order, so the result is the same for any number of threads.
    pub in_order: bool,
}

impl Deal {
    const MOST_ORDERED_PARTS: usize = 32;

    fn step(self, threads: Threads) -> usize {
        let least = (WORTH_A_THREAD / 8).div_ceil(self.row_cost.max(1));
        let step = if self.in_order {
            self.rows.div_ceil(Self::MOST_ORDERED_PARTS).max(4 * least)
        } else if threads == Threads::ONE {
            self.rows
        } else {
            // Small parts let a thread that started late, or shares its core, do less.
            self.rows.div_ceil(64 * threads.0).max(least)
        };
        // Whole blocks keep vector loads as aligned as the input is.
        step.max(1).next_multiple_of(if least >= 4096 { 4096 } else { 1 })
    }

    /// About how many rows one worker will get.
    pub fn share(self, threads: Threads) -> usize {
        let threads = threads.for_work(self.rows.saturating_mul(self.row_cost));
        self.rows.min(if self.in_order { self.step(threads) } else { self.rows / threads.0 })
    }

    /// One worker that has taken in all the rows, or else the error of the earliest bad row.
    pub fn run<W: Worker>(
        self,
        threads: Threads,
        hire: impl Fn() -> Result<W> + Sync,
    ) -> Result<W> {
        let threads = threads.for_work(self.rows.saturating_mul(self.row_cost));
        match self.run_on(threads, &hire) {
            // Each worker has its own tables, so one alone may fit where several do not.
            Err(Error::Memory(_)) if threads != Threads::ONE => self.run_on(Threads::ONE, &hire),
            result => result,
        }
    }

    #[inline]
    fn run_on<W: Worker>(
        self,
        threads: Threads,
        hire: &(impl Fn() -> Result<W> + Sync),
    ) -> Result<W> {
        let step = self.step(threads);
        if step >= self.rows {
            let mut worker = hire()?;
            return worker.scan(0..self.rows).map(|()| worker);
        }
        let parts = self.rows.div_ceil(step);
        let taken: Vec<_> = (0..parts).map(|_| AtomicBool::new(false)).collect();
        let (started, end) = (AtomicUsize::new(0), AtomicUsize::new(parts));
        let sum =
            Mutex::new(Sum { total: None, next_turn: 0, early: BTreeMap::new(), error: None });
        let work = |part: &mut usize| {
            // A thread that starts in its own stretch reads one long stream, and then helps others.
            let home =
                if self.in_order { 0 } else { started.fetch_add(1, Relaxed) * parts / threads.0 };
            let mut kept = None;
            for next in (home..parts).chain(0..home) {
                if next >= end.load(Relaxed) || taken[next].swap(true, Relaxed) {
                    continue;
                }
                *part = next;
                let mut worker = kept.take().map_or_else(hire, Ok)?;
                worker.scan(next * step..self.rows.min((next + 1) * step))?;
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
            None => sum.total.map_or_else(hire, Ok),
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
