//! The ordering engine under every curve and area.
//!
//! A score becomes an integer key, and keys are sorted by value: there is no argsort. Without
//! weights a row is a single word, its key and its class ([`packed`]). With weights the word also
//! says which row it is ([`weighted`]). Scores with few distinct values are counted instead
//! ([`few_scores`]). Each way, the result is a [`Ranking`]. The area under the ROC curve alone needs
//! none ([`pair_count`]).

mod batch;
mod few_scores;
mod keys;
mod model_rows;
mod packed;
mod pair_count;
mod points;
mod rows;
mod score_matrix;
mod weighted;

pub(super) use batch::count_by_group;
pub use batch::count_score_batch;
pub(super) use keys::{Score, not_finite};
pub use model_rows::{ModelRows, keep_model_rows};
pub use points::trapezoids;
pub use rows::Rows;
pub use score_matrix::{Formula, Positives, ScoreMatrix};

use crate::Result;
use crate::column::{Column, Upcoming};
use crate::counts::Ranking;
use crate::metrics::{self, Ratio};
use crate::runtime::Threads;
use crate::scan::encode::Missing;
use crate::scan::encode::classes::Truth;

/// One class against the rest.
#[derive(Clone, Copy)]
pub struct Scored<'c> {
    pub truth: Truth<'c>,
    /// Where the positive class is among the classes, if any row has it.
    pub positive: Option<usize>,
    /// Where the label is whose rows are left out, whatever their scores.
    pub ignored: Option<usize>,
    pub scores: &'c Column<'c>,
    pub weights: Option<&'c Column<'c>>,
    pub missing: Missing,
}

impl Scored<'_> {
    fn rows(&self) -> usize {
        self.truth.column.len()
    }

    fn check_lengths(&self) -> Result<()> {
        [self.scores]
            .into_iter()
            .chain(self.weights)
            .try_for_each(|column| column.check_len(self.truth.column.name, self.rows()))
    }

    fn columns(&self) -> impl Iterator<Item = &Column<'_>> {
        [self.truth.column, self.scores].into_iter().chain(self.weights)
    }

    fn upcoming(&self, row: usize) -> Upcoming {
        Upcoming::new(self.columns(), row)
    }

    /// The threads for reading the columns.
    fn readers(&self, threads: Threads) -> Threads {
        threads
            .only_if(self.columns().all(Column::is_shareable))
            .for_work(self.rows() * self.columns().map(Column::row_cost).sum::<usize>())
    }
}

/// Gives `apply` the ranking of the rows. Those of weight zero are left out.
pub fn rank<T>(
    scored: &Scored<'_>,
    threads: Threads,
    apply: impl FnOnce(&dyn Ranking) -> Result<T>,
) -> Result<T> {
    scored.check_lengths()?;
    match few_scores::count(scored, threads)? {
        Some(counts) => apply(&counts.ranking()),
        None => sort(scored, threads, apply),
    }
}

/// The area under the ROC curve, and the weight of the positives and of the negatives.
pub fn roc_auc(scored: &Scored<'_>, threads: Threads) -> Result<(Ratio, [f64; 2])> {
    let area = |ranking: &dyn Ranking| Ok((metrics::roc_auc(ranking, threads)?, ranking.totals()));
    scored.check_lengths()?;
    if let Some(counts) = few_scores::count(scored, threads)? {
        return area(&counts.ranking());
    }
    if pair_count::ROWS.contains(&scored.rows()) {
        return pair_count::roc_auc(scored, threads);
    }
    sort(scored, threads, area)
}

fn sort<T>(
    scored: &Scored<'_>,
    threads: Threads,
    apply: impl FnOnce(&dyn Ranking) -> Result<T>,
) -> Result<T> {
    if scored.weights.is_none() {
        return apply(&*packed::rank(scored, threads)?);
    }
    let rows = Rows::read(scored, threads)?;
    rows.magnitude.check_not_zero()?;
    rows.rank(threads, apply)
}
