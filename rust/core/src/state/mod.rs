//! Counts that rows can be added to from any thread: one [`State`], generic over its [`Kind`].
//!
//! A state is a short list of parts that never change. The lock is held only to copy that list or
//! to swap it, so counting, merging and answering need no lock, and can stop at any point without
//! leaving a trace.

mod class_scores;
mod confusion;
mod curve;
mod kind;
mod life_cycle;
mod paired;
mod paired_counts;
mod paired_views;
mod saved;
mod scores;
mod second_counts;
mod view;

pub use class_scores::ClassScores;
pub use confusion::Confusion;
pub use curve::Curve;
pub use kind::{Answering, Asked, Kind, Line};
pub use life_cycle::{Extent, State};
pub use paired::Paired;
pub use paired_counts::{Held, PairedCounts};
pub use paired_views::{TestCells, TestRows};
pub use saved::{Fields, Saved, Stored};
pub use scores::Threshold;
pub use view::View;
