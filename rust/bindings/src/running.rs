//! Runs the core as a good guest: small jobs stay on this thread, and large ones release the GIL.

use std::cell::Cell;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use fourfold_core::Result;
use fourfold_core::runtime::Threads;
use fourfold_core::runtime::interruption::{Poll, with_poll};
use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;

use crate::error::Outcome;
use crate::input::Input;

/// With fewer values than this, releasing the GIL costs more than the job.
const LARGE: usize = 1 << 14;

thread_local! {
    /// What a signal handler raised, on its way past the core.
    static RAISED: Cell<Option<Box<PyErr>>> = const { Cell::new(None) };
    /// The process in which this thread is known not to be the main one.
    static NOT_MAIN_IN: Cell<Option<u32>> = const { Cell::new(None) };
}

pub fn run<'a, 'py: 'a, T: Send>(
    py: Python<'py>,
    inputs: impl IntoIterator<Item = &'a Input<'py>>,
    work: impl FnOnce(Threads) -> Result<T> + Send,
) -> Outcome<T> {
    let (size, needs_gil) =
        inputs.into_iter().fold((0, false), |(size, needs_gil): (usize, bool), input| {
            (size.max(input.size()), needs_gil || input.holds_objects())
        });
    run_sized(py, size, needs_gil, work)
}

/// For a job on about `size` values, which reads Python objects only if `needs_gil`.
#[inline]
pub fn run_sized<T: Send>(
    py: Python<'_>,
    size: usize,
    needs_gil: bool,
    work: impl FnOnce(Threads) -> Result<T> + Send,
) -> Outcome<T> {
    let threads = if size < LARGE { Threads::ONE } else { thread_limit()? };
    let guarded =
        |poll: Poll| catch_unwind(AssertUnwindSafe(|| with_poll(Some(poll), || work(threads))));
    let result = if size < LARGE || needs_gil {
        guarded(poll_attached)
    } else {
        py.detach(|| guarded(poll_detached))
    };
    // Whatever became of the job, a handler's exception must not be lost.
    if let Some(raised) = take_raised() {
        return Err(raised.into());
    }
    // PyO3 would raise a `BaseException`, which `except Exception` does not catch.
    Ok(result.map_err(|_| {
        PyRuntimeError::new_err("fourfold met an internal error. Please report it.")
    })??)
}

/// For work that reads Python objects throughout.
pub fn interruptible<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let result = with_poll(Some(poll_attached), work);
    take_raised().map_or(result, |raised| Err(raised.into()))
}

/// Runs Python's signal handlers, and says whether one raised.
///
/// A handler can change a list that is being counted. The core checks only between blocks of rows,
/// when it has no item borrowed.
fn poll_attached() -> bool {
    has_raised(Python::attach(|py| py.check_signals()))
}

/// Handlers run only on the main thread, so others wait for the GIL just once, to learn that.
fn poll_detached() -> bool {
    // A fork makes its thread the main one of the new process.
    let process = Some(std::process::id());
    let ask = |py: Python<'_>| {
        py.check_signals()?;
        let threading = py.import("threading")?;
        let main = threading.call_method0("main_thread")?.getattr("ident")?;
        if main.ne(threading.call_method0("get_ident")?)? {
            NOT_MAIN_IN.set(process);
        }
        Ok(())
    };
    NOT_MAIN_IN.get() != process && Python::try_attach(ask).is_some_and(has_raised)
}

/// For an error from Python code that reads a value. Ctrl-C can land there too, and must not pass
/// for a fault of that value.
#[cold]
pub fn keep_if_interruption(py: Python<'_>, error: PyErr) {
    if !error.is_instance_of::<PyException>(py) {
        RAISED.set(Some(error.into()));
    }
}

#[inline]
pub fn take_raised() -> Option<PyErr> {
    RAISED.take().map(|raised| *raised)
}

fn has_raised(handled: PyResult<()>) -> bool {
    handled.map_err(|error| RAISED.set(Some(error.into()))).is_err()
}

/// The environment is read with the GIL held, because Python code may be changing it.
pub fn thread_limit() -> Outcome<Threads> {
    let setting = |name| std::env::var(name).ok().filter(|text| !text.trim().is_empty());
    if let Some(text) = setting("FOURFOLD_NUM_THREADS") {
        return match text.trim().parse() {
            Ok(threads @ 1..=1024) => Ok(Threads::new(threads)),
            _ => refuse!("FOURFOLD_NUM_THREADS is {text:?}. Set it to a number from 1 to 1024."),
        };
    }
    // OpenMP allows a list, whose first entry is for the outermost level.
    let openmp =
        setting("OMP_NUM_THREADS").and_then(|text| text.split(',').next()?.trim().parse().ok());
    Ok(Threads::new(usable_cpus().min(openmp.unwrap_or(usize::MAX))))
}

/// Follows CPU affinity and quota. Reading them takes several files, so an answer lasts a moment.
fn usable_cpus() -> usize {
    static LAST: Mutex<Option<(Instant, usize)>> = Mutex::new(None);
    let count = || std::thread::available_parallelism().map_or(1, NonZero::get);
    let Ok(mut last) = LAST.try_lock() else { return count() };
    last.take_if(|(time, _)| time.elapsed() > Duration::from_millis(100));
    last.get_or_insert_with(|| (Instant::now(), count())).1
}
