//! Counts pairs of labels that arrive in batches.

use super::counter::{Counter, Readers};
use super::{Batch, Rules, run_counter};
use crate::Result;
use crate::counts::{Pairs, Snapshot};
use crate::runtime::Threads;

pub struct PairStream(Counter<Pairs>);

impl Default for PairStream {
    fn default() -> Self {
        Self(Counter::new(256))
    }
}

impl PairStream {
    /// A batch up to this size is one block, which is checked and then added in place.
    pub const SMALL_BATCH: usize = 4096;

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

    pub fn add(&mut self, part: Snapshot<Pairs>) -> Result<()> {
        self.0.sum.add(part)
    }

    pub fn snapshot(&mut self, rules: &Rules) -> Result<Snapshot<Pairs>> {
        self.0.snapshot(rules)
    }
}
