//! The native classes behind the objects. The core has their life cycle; this converts.

#[macro_use]
mod shared;
mod class_scores;
mod confusion;
mod curve;
mod paired;
mod paired_tests;
mod sampling;
mod saved;
mod segments;

pub use class_scores::ClassScoreCounts;
pub use confusion::ConfusionCounts;
pub use curve::CurveCounts;
pub use paired::PairedCounts;
pub use paired_tests::{label_changes, label_influences, score_cells, score_draws};
pub use sampling::{buckets, squares};
pub use segments::{check_crossings, feature_numbers};
