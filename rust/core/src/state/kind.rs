//! What a kind of state has to say for itself. All else is shared.

use std::sync::Arc;

use super::{Fields, Stored};
use crate::Result;
use crate::counts::{GroupedCounts, Groups, Snapshot};
use crate::labels::{Label, Labels};
use crate::metrics::variation::{Found, Second};
use crate::metrics::{Answer, Question, ZeroDivision};
use crate::runtime::Threads;

/// The options that come with the name of a metric.
pub struct Asked {
    /// [`Label::Null`] for the default.
    pub positive: Label,
    pub labels: Option<Labels>,
    pub zero_division: ZeroDivision,
}

/// The figures of one group, or of all together.
pub struct Line {
    /// Of all its rows.
    pub weight: f64,
    pub classes: usize,
    pub true_classes: usize,
    pub answers: Vec<Answer>,
}

/// The options of a state, which decide what it counts.
pub trait Kind: Clone + Send + Sync {
    type Counts: GroupedCounts;
    /// A table that small batches go straight into, or `()` if there is none.
    type Open: Send;

    fn no_counts(&self) -> Self::Counts {
        Default::default()
    }

    /// The counts in an open table, with the profile of the whole state.
    fn close(&self, _open: &mut Self::Open) -> Result<Option<Snapshot<Self::Counts>>> {
        Ok(None)
    }

    /// Refuses new parts that break an option, alone or beside the earlier ones.
    fn admit(&self, earlier: &[Arc<Self::Counts>], new: &[Arc<Self::Counts>]) -> Result<()>;

    /// The classes, in the order of every result.
    fn classes(&self, counts: &Self::Counts) -> Result<Labels>;

    /// The options under which each group has the classes of the whole.
    fn for_groups(&self, _counts: &Self::Counts) -> Self {
        self.clone()
    }

    /// `names` has a new label for each of those in the counts.
    fn renamed(&self, counts: &Self::Counts, names: &Labels) -> Result<Self::Counts>;

    /// The fields beyond those that every kind has.
    fn save(&self, snapshot: &Snapshot<Self::Counts>, threads: Threads) -> Result<Fields>;

    /// Checks all that it reads, since the rest of the core relies on the counts' shape.
    fn restore<S: Stored>(
        &self,
        saved: &S,
        labels: Labels,
        groups: Groups,
        weighted: bool,
    ) -> std::result::Result<Snapshot<Self::Counts>, S::Error>;
}

/// A kind whose counts are of one model, and so have metrics.
pub trait Answering: Kind {
    fn question(&self, counts: &Self::Counts, name: &str, asked: &Asked) -> Result<Question>;

    /// For one group, or for all together.
    fn line(
        &self,
        snapshot: &Snapshot<Self::Counts>,
        group: Option<usize>,
        questions: &[Question],
        threads: Threads,
    ) -> Result<Line>;

    /// For all groups together.
    fn variation(
        &self,
        snapshot: &Snapshot<Self::Counts>,
        second: Second<'_, Self::Counts>,
        question: &Question,
        threads: Threads,
    ) -> Result<Found>;
}
