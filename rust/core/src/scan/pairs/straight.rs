//! Counts rows whose labels a counter has codes for already, without encoding them first.
//!
//! It stops at any row that is new or unusual. The counter then takes a block in its plain way,
//! which learns the label or names the fault.

use std::ops::Range;

use super::code_table::Layout;
use super::counter::{AnyCodeTable, Counter};
use super::decode::FromCodes;
use super::runs::Runs;
use super::strips::{BLOCK, Block, STRIP, Stored, add_strips};
use super::{Batch, Rules};
use crate::Result;
use crate::column::{Column, Dtype, Scratch, Slice, Upcoming};
use crate::counts::Magnitude;
use crate::labels::Codebook;
use crate::runtime::interruption;

#[derive(Default)]
pub(super) struct Straight {
    pub runs: Runs,
    scratch: [Scratch; 3],
    room: Vec<u32>,
}

impl Straight {
    /// Counts from the start of `rows` for as long as it can, and returns the rest. The counter has
    /// just taken a block of this batch, so it has a table and knows the kinds of the labels.
    pub fn count<S: FromCodes>(
        &mut self,
        counter: &mut Counter<S>,
        batch: &Batch<'_>,
        rules: &Rules,
        mut rows: Range<usize>,
    ) -> Result<Range<usize>> {
        let columns = || [batch.truth, batch.predicted].into_iter().chain(batch.keys);
        let is_dense = counter.layout().is_some_and(|layout| layout != Layout::Hashed);
        if !is_dense
            || !matches!(counter.book, Codebook::Window { .. })
            || columns().any(|column| column.dtype().is_none())
        {
            return Ok(rows);
        }
        let may_run = batch.weights.is_none() && batch.keys.is_empty();
        let is_wide =
            rules.classes.is_none() && columns().all(|column| column.dtype() == Some(Dtype::I64));
        let row_cost = batch.row_cost();
        while rows.len() > STRIP {
            let ends = columns().map(|column| column.chunk_at(rows.start).1.end);
            let most = rows.start..ends.fold(rows.end.min(rows.start + counter.room()), usize::min);
            let sides = [batch.truth, batch.predicted];
            let done = if may_run && self.runs.are_likely(sides, most.clone()) {
                self.count_runs(counter, sides, rules, most)?
            } else if is_wide {
                self.count_strips(counter, batch, rules, most)?
            } else {
                0
            };
            if done == 0 {
                break;
            }
            rows.start += done;
            interruption::check_after(done * row_cost)?;
        }
        Ok(rows)
    }

    fn count_runs<S: FromCodes>(
        &mut self,
        counter: &mut Counter<S>,
        sides: [&Column<'_>; 2],
        rules: &Rules,
        rows: Range<usize>,
    ) -> Result<usize> {
        let (&Codebook::Window { start, bits }, Some(AnyCodeTable::Rows(table)), Some(runs)) =
            (&counter.book, &mut counter.table, self.runs.find(sides, rows))
        else {
            return Ok(0);
        };
        let ignored = rules.ignore.as_ref().and_then(|label| counter.book.find(label));
        let is_allowed =
            |code: u32| Some(code) == ignored || counter.allowed.get(code as usize) == Some(&true);
        let mut done = 0;
        for (truth, predicted, rows) in runs {
            let [truth, predicted] = [truth.wrapping_sub(start), predicted.wrapping_sub(start)];
            if (truth | predicted) as u64 >> bits != 0 {
                break;
            }
            let (truth, predicted) = (truth as u32, predicted as u32);
            let is_refused = || {
                let is_answer = rules.unknown_is_wrong || is_allowed(predicted);
                Some(truth) != ignored && !(is_allowed(truth) && is_answer)
            };
            if rules.classes.is_some() && is_refused() {
                break;
            }
            table.add_pair(truth, predicted, rows);
            done += rows as usize;
        }
        counter.note_added(done, Magnitude::whole(done as u128))
    }

    fn count_strips<S: FromCodes>(
        &mut self,
        counter: &mut Counter<S>,
        batch: &Batch<'_>,
        rules: &Rules,
        rows: Range<usize>,
    ) -> Result<usize> {
        let rows = rows.start..rows.start + rows.len().min(BLOCK) / STRIP * STRIP;
        let Some(block) = read_block(counter, batch, rows.clone(), &mut self.scratch) else {
            return Ok(0);
        };
        let mut added = counter.read_weights(batch.weights, rows.clone(), rules)?;
        // Whole weights must be known not to overflow before they are added.
        counter.sum.profile.magnitude.plus(added)?;
        let Counter { table, whole_weights: whole, real_weights: real, .. } = counter;
        let done = match table {
            Some(AnyCodeTable::Rows(table)) => {
                add_strips(table, &block, &[(); BLOCK][..rows.len()], &mut self.room)
            }
            Some(AnyCodeTable::Whole(table)) if whole.missing.is_empty() => {
                add_strips(table, &block, &whole.weights, &mut self.room)
            }
            Some(AnyCodeTable::Real(table)) if real.missing.is_empty() => {
                add_strips(table, &block, &real.weights, &mut self.room)
            }
            _ => 0,
        };
        if done < rows.len() {
            added = counter.read_weights(batch.weights, rows.start..rows.start + done, rules)?;
        }
        counter.note_added(done, added)
    }
}

#[inline]
fn read_block<'s, S>(
    counter: &Counter<S>,
    batch: &Batch<'s>,
    rows: Range<usize>,
    [first, second, third]: &'s mut [Scratch; 3],
) -> Option<Block<'s>> {
    let read = |column: &'s Column<'s>, book: &Codebook, scratch| {
        let (&Codebook::Window { start, .. }, false) = (book, rows.is_empty()) else { return None };
        let Slice::I64(labels) = column.complete_slice(rows.clone(), scratch)? else { return None };
        Some(Stored { strips: bytemuck::cast_slice(labels).as_chunks().0, start: start as u64 })
    };
    let groups = match batch.keys {
        [] => None,
        [keys] => Some(read(keys, counter.groups.lone_book()?, third)?),
        _ => return None,
    };
    Some(Block {
        truth: read(batch.truth, &counter.book, first)?,
        predicted: read(batch.predicted, &counter.book, second)?,
        groups,
        upcoming: Upcoming::new(batch.columns(), rows.end),
    })
}
