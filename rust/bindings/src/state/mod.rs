//! The counts behind `Confusion` and `Curve`.
//!
//! A batch is counted without a lock, and the lock is taken only to add it. Reading takes a
//! snapshot, which shares the counts and is worked on without the lock.

mod confusion;
mod curve;
mod draws;
mod saved;
mod summary;

use std::sync::{Mutex, MutexGuard, PoisonError};

use fourfold_core::counts::Groups;
use fourfold_core::labels::{Keys, footprint};
use fourfold_core::runtime::memory::check_room;
use fourfold_core::{Result, Warning};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::error::{Outcome, warn};
use crate::output::{self, Object, object};
pub use confusion::ConfusionCounts;
pub use curve::CurveCounts;
pub use draws::{count_together, label_draws, score_cells, score_draws};

/// Counts, and the names of their key columns, which the first rows settle.
#[derive(Default)]
struct Keyed<S> {
    names: Option<Vec<String>>,
    counts: S,
}

impl<S> Keyed<S> {
    /// Changes the counts with rows that are grouped by `names`.
    #[inline]
    fn change(
        &mut self,
        names: &[String],
        change: impl FnOnce(&mut S) -> Result<()>,
    ) -> Result<()> {
        if let Some(own) = self.names.as_ref().filter(|own| *own != names) {
            refuse!(
                "These counts are grouped by {own:?}, but the new ones by {names:?}. Pass the \
                 same by= every time."
            );
        }
        change(&mut self.counts)?;
        self.names.get_or_insert_with(|| names.to_vec());
        Ok(())
    }
}

/// Waits without the GIL, since the thread that has the lock may need it.
#[inline]
fn lock<'m, T>(py: Python<'_>, mutex: &'m Mutex<T>) -> MutexGuard<'m, T> {
    mutex.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
}

fn key_columns<'py>(py: Python<'py>, keys: &Keys) -> Outcome<Vec<Vec<Object<'py>>>> {
    check_room(4 * footprint(&keys.parts), "so many keys")?;
    let column =
        |column| (0..keys.len).map(|group| output::value(py, keys.shown(group, column))).collect();
    (0..keys.columns()).map(column).collect()
}

/// The key columns, and each group's counted and dropped rows.
fn group_columns<'py>(py: Python<'py>, groups: &Groups) -> Outcome<Object<'py>> {
    let [rows, dropped] = [&groups.rows, &groups.dropped]
        .map(|rows| output::array(py, rows.iter().map(|&rows| rows as i64).collect()));
    object(py, (key_columns(py, &groups.keys)?, rows, dropped))
}

/// One group's line in a table.
struct Line {
    classes: usize,
    true_classes: usize,
    /// Each metric, with whether to warn that it is undefined.
    figures: Vec<(f64, bool)>,
}

/// The groups, their numbers of classes and of true classes, and a column for each metric.
fn table<'py>(
    py: Python<'py>,
    groups: &Groups,
    names: &[String],
    lines: &[Line],
) -> Outcome<Object<'py>> {
    let mut columns = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let undefined = lines.iter().filter(|line| line.figures[index].1).count();
        let message = || {
            Warning::Undefined(format!(
                "{name} is wholly or partly undefined in {undefined} of {} groups.",
                lines.len()
            ))
        };
        warn(py, (undefined > 0).then(message))?;
        columns.push(output::array(py, lines.iter().map(|line| line.figures[index].0).collect()));
    }
    let classes = output::array(py, lines.iter().map(|line| line.classes as i64).collect());
    let true_ones = output::array(py, lines.iter().map(|line| line.true_classes as i64).collect());
    object(py, (group_columns(py, groups)?, classes, true_ones, columns))
}

fn check_group(groups: &Groups, group: usize) -> Result<()> {
    if group >= groups.len() {
        refuse!("There is no group number {group}.");
    }
    Ok(())
}
