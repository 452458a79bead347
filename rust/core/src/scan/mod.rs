//! The only code that loops over rows: kernels, the choice of vector instructions, and threads.

#[macro_use]
mod cpu;
mod counter;
mod encode;
mod groups;
mod indicators;
mod multilabel;
mod numbers;
mod pairs;
mod settle;
mod tally;
mod threads;
mod two_labels;
mod weights;

pub use cpu::{cpu_levels, set_cpu_level};
pub use multilabel::{MultilabelBatch, count_multilabel, count_rowwise};
pub(crate) use numbers::read_numbers;
pub use pairs::{Batch, Rules, count_pairs, count_totals, find_labels};
pub use threads::Threads;

/// What to do with a row whose label, score or weight is missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Missing {
    #[default]
    Raise,
    Drop,
}
