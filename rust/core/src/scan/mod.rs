//! The only code that loops over rows: kernels, the choice of vector instructions, and threads.

#[macro_use]
mod cpu;
mod argmax;
mod batches;
mod classes;
mod counter;
mod encode;
mod few_labels;
mod groups;
mod indicators;
mod joint;
mod known_bits;
mod label_checks;
mod losses;
mod matrix_rows;
mod multilabel;
mod numbers;
mod order;
mod pairs;
mod points;
mod prefetch;
mod row_kernels;
mod score_matrix;
mod settle;
mod stream;
mod tally;
mod threads;
mod thresholds;
mod two_labels;
mod weights;

pub(crate) use argmax::argmax;
pub use batches::{TagLists, count_indicator_batch, count_score_batch, count_tag_batch};
pub use classes::Truth;
pub use cpu::{cpu_levels, in_vectors, set_cpu_level};
pub use indicators::one_hot_classes;
pub use joint::{Joint, count_joint};
pub use losses::{LossJob, LossSums, sum_losses};
pub use multilabel::{MultilabelBatch, count_multilabel, count_rowwise};
pub(crate) use numbers::lane_sum_of_steps;
pub use numbers::{Reading, read_numbers};
pub use order::{Rows, Scored, rank};
pub use pairs::{Batch, Rules, count_pairs, count_totals, find_labels};
pub use points::trapezoids;
pub use row_kernels::Loss;
pub(crate) use row_kernels::surprise;
pub use score_matrix::{Formula, Positives, ScoreMatrix};
pub use stream::PairStream;
pub use threads::Threads;
pub(crate) use thresholds::{keep_marked, tabulate};

/// What to do with a row whose label, score or weight is missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Missing {
    #[default]
    Raise,
    Drop,
}
