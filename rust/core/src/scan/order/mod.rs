//! The ordering engine under every curve and area.
//!
//! A score becomes an integer key, and keys are sorted by value: there is no argsort. Without
//! weights a row is a single word, its key and its class ([`packed`]). With weights the word also
//! says which row it is ([`weighted`]). Scores with few distinct values are counted instead
//! ([`few_scores`]). Each way, the result is a [`Ranking`].

mod few_scores;
mod keys;
mod network;
mod packed;
mod points;
mod rows;
mod score_matrix;
mod sort;
mod weighted;

pub(super) use keys::not_finite;
pub use points::trapezoids;
pub use rows::Rows;
pub use score_matrix::{Formula, Positives, ScoreMatrix};

use crate::Result;
use crate::column::{Column, Number};
use crate::counts::{Ranking, ScoreCounts, tabulate};
use crate::runtime::Threads;
use crate::scan::encode::Missing;
use crate::scan::encode::classes::Truth;

/// One class against the rest.
#[derive(Clone, Copy)]
pub struct Scored<'c> {
    pub truth: Truth<'c>,
    /// Where the positive class is among the classes, if any row has it.
    pub positive: Option<usize>,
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

    /// The threads for reading the columns.
    fn readers(&self, threads: Threads) -> Threads {
        let columns = || [self.truth.column, self.scores].into_iter().chain(self.weights);
        threads
            .only_if(columns().all(Column::is_shareable))
            .for_work(self.rows() * columns().map(Column::row_cost).sum::<usize>())
    }
}

/// Gives `apply` the ranking of the rows. Those of weight zero are left out.
pub fn rank<T>(
    scored: &Scored<'_>,
    threads: Threads,
    apply: impl FnOnce(&dyn Ranking) -> Result<T>,
) -> Result<T> {
    scored.check_lengths()?;
    if scored.weights.is_none() {
        return match few_scores::count(scored, threads)? {
            Some(counts) => apply(&counts.ranking()),
            None => apply(&*packed::rank(scored, threads)?),
        };
    }
    let rows = Rows::read(scored, threads)?;
    rows.magnitude.check_not_zero()?;
    rows.rank(threads, apply)
}

/// The counts behind a ranking of rows without weights.
pub(super) fn count_rows(ranking: &dyn Ranking, threads: Threads) -> Result<ScoreCounts> {
    let mut keys = Vec::new();
    let [amounts] = tabulate(ranking, 0, threads, Some(&mut keys), |steps, [amounts]| {
        let both = steps.tp.array_windows().zip(steps.fp.array_windows());
        let gain = |[before, after]: [f64; 2]| (after - before).to_small_whole();
        let entries = amounts.iter_mut().zip(both);
        vectorized!(_ => for (amounts, (&tp, &fp)) in entries {
            *amounts = [gain(tp), gain(fp)];
        });
    })?;
    Ok(ScoreCounts::new(ranking.scale(), keys, amounts))
}
