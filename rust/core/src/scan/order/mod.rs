//! The ordering engine under every curve and area.
//!
//! A score becomes an integer key, and keys are sorted by value: there is no argsort. Without
//! weights a row is a single word, its key and its class ([`packed`]). With weights the word also
//! says which row it is ([`weighted`]). Scores with few distinct values are counted instead
//! ([`few_scores`]). Each way, the result is a [`Ranking`].

mod few_scores;
mod keys;
mod packed;
mod points;
mod rows;
mod score_matrix;
mod weighted;

pub(super) use keys::not_finite;
pub use points::trapezoids;
pub use rows::Rows;
pub use score_matrix::{Formula, Positives, ScoreMatrix};

use std::sync::Arc;

use self::keys::{Score, with_score_type};
use crate::Result;
use crate::column::Column;
use crate::counts::{Kept, KeptScores, Ranking, RowWords};
use crate::runtime::{Threads, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::classes::Truth;
use crate::scan::encode::groups::RowGroups;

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

/// Float scores without weights: for each group its scores, not yet in order, and its rows.
pub(super) fn keep(
    scored: &Scored<'_>,
    groups: Option<&RowGroups>,
    threads: Threads,
) -> Result<Vec<(KeptScores, usize)>> {
    fn keep_as<T: Score<Key: Kept>>(
        scored: &Scored<'_>,
        groups: Option<&RowGroups>,
        threads: Threads,
    ) -> Result<Vec<(KeptScores, usize)>> {
        let with_rows = |parts: &Vec<Arc<RowWords<T::Key>>>, threads| {
            let rows = parts.iter().map(|part| part.words.len()).sum();
            Ok((KeptScores::of_rows(parts.clone(), threads)?, rows))
        };
        let Some(RowGroups { keys, of_row }) = groups else {
            return Ok(vec![with_rows(
                &vec![packed::read::<T>(scored, threads)?.into()],
                threads,
            )?]);
        };
        memory::check_room(16 * scored.rows() + 512 * keys.len, "the scores of so many groups")?;
        let all = packed::read_by_group::<T>(scored, of_row, keys.len, threads)?;
        let threads = threads.for_work(4 * scored.rows());
        threads.map_in_batches(all.len(), |group| with_rows(&all[group], Threads::ONE))
    }
    scored.check_lengths()?;
    if groups.is_none()
        && let Some(counts) = few_scores::count(scored, threads)?
    {
        let rows = counts.ranking().totals().iter().sum::<f64>() as usize;
        return Ok(vec![(counts.into(), rows)]);
    }
    with_score_type!(scored.scores.numeric_dtype()?, keep_as(scored, groups, threads))
}
