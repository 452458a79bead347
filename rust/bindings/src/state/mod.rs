//! The native classes behind the objects. The core has their life cycle; this converts.

#[macro_use]
mod shared;
mod class_scores;
mod confusion;
mod curve;
mod paired;
mod sampling;
mod saved;

pub use class_scores::ClassScoreCounts;
pub use confusion::ConfusionCounts;
pub use curve::CurveCounts;
pub use paired::{count_together, label_influences, score_cells, score_draws, score_influences};
pub use sampling::{buckets, squares};
