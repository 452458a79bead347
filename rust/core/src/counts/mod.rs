//! The values that a scan produces. They are matched by label, so any two of a kind add.

#[macro_use]
mod amounts;
mod cells;
mod class_counts;
mod even_steps;
mod grid;
mod groups;
mod joint;
mod kept_scores;
mod label_counts;
mod multilabel;
mod pairs;
mod partial_sums;
mod renaming;
mod restore;
mod row_words;
mod running_sum;
mod sampling;
mod scores;
mod sorted_rows;
mod thresholds;
mod totals;

pub use amounts::{Amount, Amounts, Magnitude};
pub use class_counts::{Bin, CALIBRATION_BINS, ClassCounts, ClassSums};
pub use grid::{Precision, Resolution, round_down};
pub use groups::{Grouped, GroupedCounts, Groups};
pub use joint::Joint;
pub use kept_scores::KeptScores;
pub(crate) use kept_scores::{Kept, Parts};
pub use label_counts::LabelCounts;
pub use multilabel::{Multilabel, Shapes};
pub use pairs::{NO_ANSWER, Pairs};
pub use partial_sums::PartialSums;
pub(crate) use restore::{magnitude, profile, require};
pub(crate) use row_words::{Key, PURPOSE, RowWords, narrow_key, positives_among};
pub use running_sum::{Profile, RunningSum, Snapshot};
pub use sampling::{Part, Sampled, Sampling};
pub use scores::{DistinctScores, MOST_STEPS, PIECE, Ranking, Scale, ScoreCounts, Steps};
pub(crate) use sorted_rows::{SortedRows, pieces};
pub(crate) use thresholds::{lane_sum_of_steps, tabulate};
pub use totals::{Cells, FN, FP, TN, TP, Tables, Totals};

use crate::Result;

pub trait Counts: Clone + Default + Send + Sync {
    fn plus(&self, other: &Self) -> Result<Self>;

    /// Roughly how much work it is to add this to something.
    fn size(&self) -> usize;

    /// About how many bytes a copy takes.
    fn footprint(&self) -> usize;
}
