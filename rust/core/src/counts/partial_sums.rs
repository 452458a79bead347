//! A sum of counts that arrive one after another.
//!
//! Adding takes as long as the larger operand. So a part is added only to parts of about its own
//! size, as digits carry in a binary counter, and n small parts cost n log n instead of n².

use std::sync::Arc;

use super::Counts;
use crate::Result;

#[derive(Debug, Clone, Default)]
pub struct PartialSums<C> {
    /// Each is more than twice the size of the next.
    parts: Vec<Arc<C>>,
}

impl<C: Counts> PartialSums<C> {
    /// A failure leaves the sums as they were.
    pub fn push(&mut self, mut top: Arc<C>) -> Result<()> {
        let mut kept = self.parts.len();
        while kept > 0 && self.parts[kept - 1].size() <= 2 * top.size() {
            top = self.parts[kept - 1].plus(&top)?.into();
            kept -= 1;
        }
        self.parts.truncate(kept);
        self.parts.push(top);
        Ok(())
    }

    pub fn total(&mut self) -> Result<Arc<C>> {
        while let [.., below, top] = &self.parts[..] {
            let sum = below.plus(top)?;
            self.parts.truncate(self.parts.len() - 2);
            self.parts.push(sum.into());
        }
        Ok(self.parts.first().cloned().unwrap_or_default())
    }

    pub fn parts(&self) -> &[Arc<C>] {
        &self.parts
    }
}
