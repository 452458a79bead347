//! Lets the caller stop a long job.
//!
//! The thread that made the call asks a *poll* now and then, from inside [`check`]. Once that says
//! to stop, a flag makes every later check of the job fail, on its other threads too.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::{Error, Result};

pub(super) const INTERVAL: Duration = Duration::from_millis(50);
/// A poll can have to wait for a lock. Slow ones are spaced out to take this share of the time.
const WORK_PER_POLL: u32 = 50;
const LONGEST_INTERVAL: Duration = Duration::from_millis(400);

/// Reading this many bytes takes about a thousand times as long as a look at the clock.
const WORTH_A_CHECK: usize = 1 << 20;
/// The items between two checks, in a loop that takes one at a time.
pub(super) const STRIDE: usize = 1 << 16;

/// Says whether to stop.
pub type Poll = fn() -> bool;

pub(super) type Flag = Arc<AtomicBool>;

/// What one thread knows of its job. A short job reads no clock twice and allocates nothing.
#[derive(Default)]
struct Watch {
    poll: Option<Poll>,
    next_poll: Option<Instant>,
    stop: Option<Flag>,
}

thread_local! {
    static UNCHECKED_BYTES: Cell<usize> = const { Cell::new(0) };
    static WATCH: RefCell<Watch> = const { RefCell::new(Watch { poll: None, next_poll: None, stop: None }) };
}

/// Runs `work`, whose checks ask `poll`. With `None` they never fail.
#[inline]
pub fn with_poll<T>(poll: Option<Poll>, work: impl FnOnce() -> T) -> T {
    struct Restore(Cell<Watch>);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            WATCH.set(self.0.take());
        }
    }
    let _restore = Restore(WATCH.replace(Watch { poll, ..Watch::default() }).into());
    work()
}

/// Fails if the job is to stop. It costs one look at the clock, so call it once for many rows.
#[cold]
pub fn check() -> Result<()> {
    poll_if(|next_poll| {
        let now = Instant::now();
        now >= *next_poll.get_or_insert(now + INTERVAL)
    })
}

/// As [`check`], but only once enough work has added up. A step is like reading `bytes` bytes.
#[inline]
pub fn check_after(bytes: usize) -> Result<()> {
    let is_due = UNCHECKED_BYTES.with(|unchecked| {
        let total = unchecked.get().saturating_add(bytes);
        unchecked.set(if total < WORTH_A_CHECK { total } else { 0 });
        total >= WORTH_A_CHECK
    });
    if is_due { check() } else { Ok(()) }
}

/// As [`check`], but only now and then in a loop that has got to `index`.
#[inline(always)]
pub fn check_at(index: usize) -> Result<()> {
    if index % STRIDE == STRIDE - 1 { check() } else { Ok(()) }
}

/// For items that take a while to make, such as copies of labels.
pub fn extend<T>(all: &mut Vec<T>, items: impl Iterator<Item = T>) -> Result<()> {
    items.enumerate().try_for_each(|(index, item)| {
        all.push(item);
        check_at(index)
    })
}

/// Polls whatever the time: for the last moment at which a change can be left unmade.
pub fn check_now() -> Result<()> {
    poll_if(|_| true)
}

fn poll_if(is_due: impl FnOnce(&mut Option<Instant>) -> bool) -> Result<()> {
    let due = WATCH.with_borrow_mut(|watch| match &watch.stop {
        Some(stop) if stop.load(Relaxed) => Err(Error::Interrupted),
        _ => Ok(watch.poll.filter(|_| is_due(&mut watch.next_poll))),
    });
    let Some(poll) = due? else { return Ok(()) };
    let start = Instant::now();
    // The poll can run any code, even another job.
    let is_stopped = with_poll(None, poll);
    WATCH.with_borrow_mut(|watch| {
        if is_stopped {
            watch.stop.get_or_insert_default().store(true, Relaxed);
            return Err(Error::Interrupted);
        }
        let end = Instant::now();
        let interval = ((end - start) * WORK_PER_POLL).clamp(INTERVAL, LONGEST_INTERVAL);
        watch.next_poll = Some(end + interval);
        Ok(())
    })
}

/// This job's flag, for the threads that it starts.
pub(super) fn flag() -> Flag {
    WATCH.with_borrow_mut(|watch| watch.stop.get_or_insert_default().clone())
}

/// Makes the checks of a new thread fail along with those of the thread that started it.
pub(super) fn follow(stop: Flag) {
    WATCH.set(Watch { stop: Some(stop), ..Watch::default() });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Threads;

    #[test]
    fn checks_fail_only_under_a_poll_that_says_to_stop() {
        assert_eq!(with_poll(Some(|| false), check_now), Ok(()));
        with_poll(Some(|| true), || {
            assert_eq!(with_poll(None, check_now), Ok(()));
            assert_eq!(check_now(), Err(Error::Interrupted));
            assert_eq!(check(), Err(Error::Interrupted));
        });
        assert_eq!(check_now(), Ok(()));
    }

    #[test]
    fn a_caller_that_is_done_still_polls_for_its_threads() {
        let caller = std::thread::current().id();
        let work = || while std::thread::current().id() != caller && check().is_ok() {};
        with_poll(Some(|| true), || Threads::new(3).run(&work));
    }
}
