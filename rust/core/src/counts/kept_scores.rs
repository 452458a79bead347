//! The scores of one group of a curve, held in whichever form is smaller.
//!
//! A row without a weight takes 4 or 8 bytes, and a distinct score with its counts takes 24. So rows
//! stay as they came until their scores repeat enough, and are sorted only when they are asked for.

use std::sync::Arc;

use super::even_steps::{EvenSteps, INNER_PIECE};
use super::row_words::would_shrink;
use super::scores::Summed;
use super::{
    Amount, Amounts, Counts, DistinctScores, Key, PIECE, PartialSums, RowWords, Scale, ScoreCounts,
    SortedRows,
};
use crate::Result;
use crate::runtime::{ForkSafeMutex, Threads};

pub type Parts<K> = Vec<Arc<RowWords<K>>>;

#[derive(Default)]
pub struct KeptScores {
    /// Ranking swaps these for others with the same scores, so that no row is held twice.
    forms: ForkSafeMutex<Forms>,
    /// At least the number of distinct scores.
    size: usize,
    footprint: usize,
    scale: Scale,
}

/// There are rows only if the counts are absent or of floats.
#[derive(Clone, Default)]
pub struct Forms {
    counts: Option<Arc<ScoreCounts>>,
    narrow: Parts<u32>,
    wide: Parts<u64>,
    /// Of all the scores, which are then in one form and one part.
    ranking: Option<Arc<dyn DistinctScores>>,
}

/// A width that rows are kept in.
pub trait Kept: Key {
    fn parts(forms: &mut Forms) -> &mut Parts<Self>;
}

impl Kept for u32 {
    fn parts(forms: &mut Forms) -> &mut Parts<Self> {
        &mut forms.narrow
    }
}

impl Kept for u64 {
    fn parts(forms: &mut Forms) -> &mut Parts<Self> {
        &mut forms.wide
    }
}

fn rows<K>(parts: &Parts<K>) -> usize {
    parts.iter().map(|part| part.words.len()).sum()
}

impl Forms {
    fn add_counts(&mut self, more: Arc<ScoreCounts>) -> Result<()> {
        let sum = self.counts.as_ref().map(|own| own.plus(&more)).transpose()?;
        self.counts = Some(sum.map_or(more, Arc::new));
        Ok(())
    }

    /// Long parts are shared. Short ones are joined, so that their number follows the rows.
    /// Rows that `are_fresh` have never been searched for repeats.
    fn add_rows<K: Kept>(
        &mut self,
        more: Parts<K>,
        are_fresh: bool,
        threads: Threads,
    ) -> Result<()> {
        const SHORT: usize = 1 << 12;
        let parts = K::parts(self);
        // Looking for repeats each time that the rows have quadrupled costs next to nothing.
        let level = |rows: usize| (rows / SHORT).checked_ilog(4);
        let [own, theirs] = [rows(parts), rows(&more)];
        let is_due = level(own + theirs) > level(if are_fresh { own } else { own.max(theirs) });
        parts.extend(more.into_iter().filter(|part| !part.words.is_empty()));
        if parts.iter().filter(|part| part.words.len() < SHORT).nth(1).is_some() {
            let short: Vec<_> = parts.extract_if(.., |part| part.words.len() < SHORT).collect();
            parts.push(RowWords::joined(&short, Threads::ONE)?.into());
        }
        if is_due && would_shrink(parts) { self.count::<K>(threads) } else { Ok(()) }
    }

    /// Turns the rows of one width into counts.
    fn count<K: Kept>(&mut self, threads: Threads) -> Result<()> {
        let parts = std::mem::take(K::parts(self));
        if parts.is_empty() {
            return Ok(());
        }
        let rows =
            SortedRows::new(RowWords::joined(&parts, threads)?, Scale::Float, PIECE, threads);
        self.add_counts(ScoreCounts::of_rows(&rows?, threads)?.into())
    }

    /// `Main` is the width that has more rows.
    fn rank<Main: Kept, Other: Kept>(
        &mut self,
        threads: Threads,
    ) -> Result<Arc<dyn DistinctScores>> {
        self.count::<Other>(threads)?;
        // One batch of repeated scores should not make counts of very many rows.
        let own = rows(Main::parts(self));
        if let Some(counts) = self.counts.as_ref().filter(|_| own > 0)
            && let Some(rows) = RowWords::<Main>::of_counts(counts, 2 * own)?
        {
            Main::parts(self).push(rows.into());
            self.counts = None;
        }
        if self.counts.is_some() {
            self.count::<Main>(threads)?;
        }
        if let Some(counts) = &self.counts {
            return Ok(Arc::new(Summed::new(counts.clone())));
        }
        let rows = RowWords::joined(Main::parts(self), threads)?;
        let sorted = SortedRows::new(rows, Scale::Float, INNER_PIECE, threads)?;
        *Main::parts(self) = vec![sorted.rows.clone()];
        Ok(Arc::new(EvenSteps::new(sorted, threads)?))
    }
}

impl From<Forms> for KeptScores {
    fn from(forms: Forms) -> Self {
        let (counts, narrow, wide) =
            (forms.counts.as_deref(), rows(&forms.narrow), rows(&forms.wide));
        Self {
            size: counts.map_or(0, Counts::size) + narrow + wide,
            footprint: 3 * size_of::<Self>()
                + counts.map_or(0, Counts::footprint)
                + 4 * narrow
                + 8 * wide,
            scale: counts.map_or(Scale::Float, |counts| counts.scale),
            forms: ForkSafeMutex::new(forms),
        }
    }
}

impl From<ScoreCounts> for KeptScores {
    fn from(counts: ScoreCounts) -> Self {
        Forms { counts: Some(counts.into()), ..Forms::default() }.into()
    }
}

impl Clone for KeptScores {
    fn clone(&self) -> Self {
        Self { forms: ForkSafeMutex::new(self.forms()), ..*self }
    }
}

impl KeptScores {
    /// Their keys are those of floats.
    pub fn of_rows<K: Kept>(parts: Parts<K>, threads: Threads) -> Result<Self> {
        let mut forms = Forms::default();
        forms.add_rows(parts, true, threads)?;
        Ok(forms.into())
    }

    pub fn pooled<'c>(curves: impl IntoIterator<Item = &'c Self>) -> Result<Self> {
        let mut sums = PartialSums::default();
        curves.into_iter().try_for_each(|curve| sums.push(curve.clone().into()))?;
        Ok(Self::clone(&*sums.total()?))
    }

    fn forms(&self) -> Forms {
        self.forms.with(|forms| forms.clone())
    }

    pub fn scale(&self) -> Scale {
        self.scale
    }

    /// Whether float64 is sure to hold all the scores, as far as their ends show.
    pub fn fits_a_float(&self) -> bool {
        self.scale == Scale::Float
            || self.forms().counts.is_none_or(|counts| {
                let mut ends = counts.keys.first().into_iter().chain(counts.keys.last());
                ends.all(|&key| self.scale.float(key).abs() < (1u64 << 53) as f64)
            })
    }

    /// Sorts the rows, the first time that it is called.
    pub fn ranking(&self, threads: Threads) -> Result<Arc<dyn DistinctScores>> {
        let mut forms = self.forms();
        if let Some(ranking) = forms.ranking {
            return Ok(ranking);
        }
        let ranking = if rows(&forms.narrow) > rows(&forms.wide) {
            forms.rank::<u32, u64>(threads)?
        } else {
            forms.rank::<u64, u32>(threads)?
        };
        forms.ranking = Some(ranking.clone());
        // The old parts are freed once the lock is.
        self.forms.with(|own| std::mem::swap(own, &mut forms));
        Ok(ranking)
    }

    /// The weight of the positives and negatives after the `last_flagged` key, and of those up to it.
    pub fn split(&self, last_flagged: Option<u64>) -> [Amounts; 2] {
        fn add<A: Amount>(sums: &mut [A], rows: [u64; 2]) {
            sums.iter_mut().zip(rows).for_each(|(sum, rows)| *sum += A::of_rows(rows));
        }
        let Forms { counts, narrow, wide, .. } = self.forms();
        let counts = counts.unwrap_or_default();
        let flagged = counts.keys.partition_point(|&key| Some(key) <= last_flagged);
        let mut sums = [counts.sum(flagged..counts.keys.len()), counts.sum(0..flagged)];
        // No finite float has the key zero.
        let last = last_flagged.unwrap_or(0);
        let narrow = narrow.iter().map(|part| part.split(last));
        for split in narrow.chain(wide.iter().map(|part| part.split(last))) {
            for (sums, rows) in sums.iter_mut().zip(split) {
                each_amount!(sums, sums => add(sums, rows));
            }
        }
        sums
    }
}

impl Counts for KeptScores {
    fn plus(&self, other: &Self) -> Result<Self> {
        let (mut sum, theirs) = (Forms { ranking: None, ..self.forms() }, other.forms());
        theirs.counts.into_iter().try_for_each(|counts| sum.add_counts(counts))?;
        sum.add_rows(theirs.narrow, false, Threads::ONE)?;
        sum.add_rows(theirs.wide, false, Threads::ONE)?;
        if sum.counts.as_ref().is_some_and(|counts| counts.scale != Scale::Float) {
            sum.count::<u32>(Threads::ONE)?;
            sum.count::<u64>(Threads::ONE)?;
        }
        Ok(sum.into())
    }

    fn size(&self) -> usize {
        self.size
    }

    fn footprint(&self) -> usize {
        self.footprint
    }
}
