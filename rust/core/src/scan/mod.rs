//! The kernels that turn rows into counts, by job. Each folder uses only those before it:
//! `encode`, `pairs`, `multilabel`, `order`, `losses`.

mod batches;
mod encode;
mod losses;
mod multilabel;
mod order;
mod pairs;

pub use batches::{TagLists, count_indicator_batch, count_score_batch, count_tag_batch};
pub use encode::Missing;
pub use encode::classes::Truth;
pub use encode::indicators::one_hot_classes;
pub use losses::{Loss, LossJob, LossSums, sum_losses};
pub use multilabel::{MultilabelBatch, count_multilabel, count_rowwise};
pub use order::{Formula, Positives, Rows, ScoreMatrix, Scored, rank, trapezoids};
pub use pairs::{
    Batch, Joint, PairStream, Rules, count_joint, count_pairs, count_totals, find_labels,
};
