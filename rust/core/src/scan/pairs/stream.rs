//! Counts pairs of labels that arrive in batches.

use super::counter::{Counter, Readers};
use super::{Batch, Rules, run_counter};
use crate::Result;
use crate::counts::{Pairs, Profile, Snapshot};
use crate::runtime::Threads;

pub struct PairStream(Counter<Pairs>);

impl PairStream {
    /// A batch up to this size is one block, which is checked and then added in place.
    pub const SMALL_BATCH: usize = 4096;

    /// Batches have to fit the rows that came before, whose profile is `earlier`.
    pub fn after(earlier: Profile) -> Self {
        let mut counter = Counter::new(256);
        counter.sum.profile = earlier;
        Self(counter)
    }

    /// A failure leaves the counts as they were.
    #[inline]
    pub fn add_small(&mut self, batch: &Batch<'_>, rules: &Rules) -> Result<()> {
        batch.check_lengths()?;
        self.0.forget_stray_answers(rules)?;
        self.0.count_block(&mut Readers::new(batch)?, rules, 0..batch.truth.len())
    }

    /// Counts a batch on its own, so that no stream is locked meanwhile.
    pub fn count(batch: &Batch<'_>, rules: &Rules, threads: Threads) -> Result<Snapshot<Pairs>> {
        run_counter(batch, rules, threads)?.snapshot(rules)
    }

    /// The counts of its own batches, with a profile that covers the earlier rows too.
    pub fn snapshot(&mut self, rules: &Rules) -> Result<Snapshot<Pairs>> {
        self.0.snapshot(rules)
    }
}
