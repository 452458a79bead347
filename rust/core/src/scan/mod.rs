//! The kernels that turn rows into counts, by job. Each folder uses only those before it:
//! `encode`, `pairs`, `multilabel`, `order`, `losses`, `class_scores`, `segments`.

mod class_scores;
mod encode;
mod losses;
mod multilabel;
mod order;
mod pairs;
mod segments;

pub use class_scores::{
    ClassBatch, ClassJob, USUAL_THRESHOLD, count_class_scores, count_ranked, count_tag_scores,
};
pub use encode::Missing;
pub use encode::buckets::buckets;
pub use encode::classes::Truth;
pub use encode::indicators::one_hot_classes;
pub use losses::{Loss, LossJob, LossSums, sum_losses};
pub use multilabel::{
    MultilabelBatch, TagLists, count_indicator_batch, count_multilabel, count_rowwise,
    count_tag_batch,
};
pub use order::{
    Formula, ModelRows, Positives, Rows, ScoreMatrix, Scored, count_score_batch, keep_model_rows,
    rank, roc_auc, trapezoids,
};
pub use pairs::{Batch, PairStream, Rules, count_joint, count_pairs, count_totals, find_labels};
pub use segments::{Crossings, Extent, Feature, count_segments};
