//! Shares work among threads. They live for one call, so a forked child has no pool to miss.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};

use super::{fork_safe, interruption, memory};
use crate::Result;

/// The bytes of plain numbers that a thread has to read to be worth starting.
pub const WORTH_A_THREAD: usize = 2 << 20;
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
        let count = room.map_or(self.0, |room| self.0.min(1 + room / ROOM_FOR_A_THREAD));
        if count == 1 {
            return work();
        }
        let work = || memory::as_one_of(count, work);
        let (stop, is_in_section) = (interruption::flag(), fork_safe::is_in_section());
        let enter = || {
            fork_safe::inherit_section(is_in_section);
            interruption::follow(stop.clone());
        };
        thread::scope(|scope| {
            let (running, all_done) = mpsc::channel();
            start_helpers(scope, count, running, &enter, &work);
            work();
            // Only this thread can poll, so it keeps doing that for the others.
            while interruption::check().is_ok()
                && all_done.recv_timeout(interruption::INTERVAL) == Err(RecvTimeoutError::Timeout)
            {
            }
        });
    }

    /// The result of `work` for each of `0..len`, where one alone is too little to hand out.
    pub fn map_in_batches<T: Send>(
        self,
        len: usize,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let batches = self.map(blocks(0..len, len.div_ceil(64 * self.0).max(1)), |batch| {
            batch
                .map(|index| interruption::check_after(4 << 10).and_then(|()| work(index)))
                .collect::<Result<Vec<_>>>()
        })?;
        Ok(batches.into_iter().flatten().collect())
    }

    /// The result of `work` for each item, in order, or the first item's error.
    pub fn map<I: Send, T: Send>(
        self,
        items: impl ExactSizeIterator<Item = I> + Send,
        work: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        // Long items check for themselves, and this is for many short ones.
        let work = |item| interruption::check_after(32 << 10).and_then(|()| work(item));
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

/// Makes `count` threads of this one. Each new one starts half of those that are still to come,
/// since one alone would take as long over 64 of them as they take over most jobs.
fn start_helpers<'s>(
    scope: &'s Scope<'s, '_>,
    mut count: usize,
    running: Sender<()>,
    enter: &'s (dyn Fn() + Sync),
    work: &'s (dyn Fn() + Sync),
) {
    while count > 1 {
        let (handed_on, running) = (count / 2, running.clone());
        count -= handed_on;
        let help = move || {
            enter();
            start_helpers(scope, handed_on, running.clone(), enter, work);
            work();
        };
        // If the system has no thread to give, the others take its share.
        drop(thread::Builder::new().spawn_scoped(scope, help));
    }
}

/// A panic on another thread is raised when the scope ends, so a poisoned lock adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Cuts `rows` into consecutive ranges of `step`.
pub fn blocks(
    rows: Range<usize>,
    step: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let end = rows.end;
    rows.step_by(step).map(move |start| start..end.min(start + step))
}
