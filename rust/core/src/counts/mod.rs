//! The values that a scan produces. They are matched by label, so any two of a kind add.

#[macro_use]
mod amounts;
mod multilabel;
mod pairs;
mod pile;
mod scores;
mod totals;

pub use amounts::{Amount, Amounts, Magnitude};
pub use multilabel::{Multilabel, Shapes};
pub use pairs::{Groups, Pairs};
pub use pile::Pile;
pub use scores::{MOST_STEPS, PIECE, Ranking, Scale, ScoreCounts, Steps};
pub use totals::{Cells, FN, FP, TN, TP, Tables, Totals};

use crate::Result;

pub trait Counts: Default + Send {
    fn plus(&self, other: &Self) -> Result<Self>;

    /// Roughly how much work it is to add this to something.
    fn size(&self) -> usize;
}
