//! A mutex that a forked child never finds held.
//!
//! A child has only the thread that forked, so nothing there would release another thread's lock.
//! A fork therefore closes a gate, and waits for the threads that are past it to leave.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::{interruption, lock};

/// The threads that hold or await a mutex, plus [`FORK`] for each fork under way.
static GATE: AtomicU64 = AtomicU64::new(0);
const FORK: u64 = 1 << 32;

thread_local! {
    static IS_IN_SECTION: Cell<bool> = const { Cell::new(false) };
}

/// For short sections that neither fork nor need Python, whose lock a forking thread holds.
#[derive(Debug)]
pub struct ForkSafeMutex<T>(Mutex<T>);

impl<T: Default> Default for ForkSafeMutex<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> ForkSafeMutex<T> {
    pub fn new(value: T) -> Self {
        #[cfg(unix)]
        watch_forks();
        Self(Mutex::new(value))
    }

    /// Runs `section` uninterrupted. If it panics, the value stays as it left it.
    ///
    /// Sections of different mutexes may nest, in one order throughout, as with any locks.
    #[inline]
    pub fn with<R>(&self, section: impl FnOnce(&mut T) -> R) -> R {
        // A fork waits for the outer section, so an inner one must not wait for the fork.
        let _pass = (!is_in_section()).then(Pass::take);
        interruption::with_poll(None, || section(&mut lock(&self.0)))
    }
}

/// Holds off forks while it lives.
struct Pass;

impl Pass {
    #[inline]
    fn take() -> Self {
        let enter = |gate| (gate < FORK).then_some(gate + 1);
        wait_until(|| GATE.try_update(Acquire, Relaxed, enter).is_ok());
        IS_IN_SECTION.set(true);
        Self
    }
}

impl Drop for Pass {
    #[inline]
    fn drop(&mut self) {
        IS_IN_SECTION.set(false);
        GATE.fetch_sub(1, Release);
    }
}

#[inline]
pub(super) fn is_in_section() -> bool {
    IS_IN_SECTION.get()
}

/// A section waits for the threads that it starts, so they go by its pass.
pub(super) fn inherit_section(is_in_section: bool) {
    IS_IN_SECTION.set(is_in_section);
}

/// Sleeping needs no lock, which a child could find held in turn.
#[inline]
fn wait_until(is_done: impl Fn() -> bool) {
    while !is_done() {
        std::thread::sleep(Duration::from_micros(50));
    }
}

#[cfg(unix)]
fn watch_forks() {
    extern "C" fn close() {
        GATE.fetch_add(FORK, Relaxed);
        wait_until(|| GATE.load(Acquire).is_multiple_of(FORK));
    }
    extern "C" fn reopen() {
        GATE.fetch_sub(FORK, Release);
    }
    extern "C" fn reset() {
        GATE.store(0, Release);
    }
    // A `Once` could itself be held during a fork. Registering twice in a race does no harm.
    static IS_WATCHING: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    if !IS_WATCHING.load(Acquire) {
        // SAFETY: the handlers only touch an atomic and sleep, and Python never unloads a module.
        let status = unsafe { libc::pthread_atfork(Some(close), Some(reopen), Some(reset)) };
        IS_WATCHING.store(status == 0, Release);
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::sync::atomic::AtomicBool;
    use std::thread;

    use super::*;
    use crate::runtime::Threads;

    /// Whether `test` holds in a forked child, which is killed if it hangs.
    fn holds_in_child(test: impl Fn() -> bool) -> bool {
        let mut status = 0;
        // SAFETY: the child only takes the locks under test and exits, and `status` is live.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(10);
                libc::_exit(i32::from(!test()));
            }
            libc::waitpid(child, &mut status, 0) == child && status == 0
        }
    }

    #[test]
    fn a_fork_waits_for_sections_that_nest_and_start_threads() {
        let (outer, inner) = (ForkSafeMutex::new(0), ForkSafeMutex::new(0));
        let is_done = AtomicBool::new(false);
        let step = |count: &mut u64| {
            *count += 1;
            thread::sleep(Duration::from_micros(200));
            Threads::new(2).run(&|| inner.with(|count| *count += 1));
            *count += 1;
        };
        let is_whole = || outer.with(|outer| inner.with(|inner| outer == inner));
        let all_hold = thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    while !is_done.load(Relaxed) {
                        outer.with(step);
                    }
                });
            }
            let forks = [(); 2].map(|()| scope.spawn(|| (0..50).all(|_| holds_in_child(is_whole))));
            let results = forks.map(|forks| forks.join().is_ok_and(|holds| holds));
            is_done.store(true, Relaxed);
            results
        });
        assert_eq!(all_hold, [true; 2]);
    }

    #[test]
    fn a_panic_leaves_the_mutex_and_the_gate_open() {
        let mutex = ForkSafeMutex::new(1);
        assert!(std::panic::catch_unwind(|| mutex.with(|_| panic!())).is_err());
        assert!(holds_in_child(|| mutex.with(|value| *value == 1)));
    }

    #[test]
    fn a_section_is_not_interrupted() {
        let section = || ForkSafeMutex::new(()).with(|()| interruption::check_now());
        assert_eq!(interruption::with_poll(Some(|| true), section), Ok(()));
    }
}
