//! A sum of counts that arrive one after another.
//!
//! Adding takes as long as the larger operand. So a part is added only to parts of about its own
//! size, as digits carry in a binary counter, and n small parts cost n log n instead of n².

use super::Counts;
use crate::Result;

#[derive(Debug, Default)]
pub struct Pile<C> {
    /// Each is more than twice the size of the next.
    parts: Vec<C>,
}

impl<C: Counts> Pile<C> {
    pub fn push(&mut self, part: C) -> Result<()> {
        self.add_to_top(part, |below, top| below.size() <= 2 * top.size())
    }

    /// A failure leaves the pile as it was.
    fn add_to_top(&mut self, mut top: C, joins: impl Fn(&C, &C) -> bool) -> Result<()> {
        let mut kept = self.parts.len();
        while kept > 0 && joins(&self.parts[kept - 1], &top) {
            top = self.parts[kept - 1].plus(&top)?;
            kept -= 1;
        }
        self.parts.truncate(kept);
        self.parts.push(top);
        Ok(())
    }

    pub fn total(&mut self) -> Result<&C> {
        if self.parts.is_empty() {
            self.parts.push(C::default());
        }
        while let [.., below, top] = &self.parts[..] {
            let sum = below.plus(top)?;
            self.parts.truncate(self.parts.len() - 2);
            self.parts.push(sum);
        }
        Ok(&self.parts[0])
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn into_total(mut self) -> Result<C> {
        self.total()?;
        Ok(self.parts.swap_remove(0))
    }
}
