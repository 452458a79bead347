//! Reads a matrix of scores on several threads, in checked blocks that stay in the nearest cache.

use std::ops::Range;

use super::ClassJob;
use super::exponential::Real;
use super::rows::{DROPPED, PURPOSE};
use crate::Result;
use crate::column::{Grid, MatrixRows, Scratch};
use crate::runtime::{Threads, blocks, interruption, memory};
use crate::scan::encode::Missing;
use crate::scan::order::not_finite;

/// Turns a block of scores into what is kept of each row.
pub trait Kernel<T>: Default {
    type Out: Send;

    /// Returns the block's probabilities, if the job keeps curves.
    fn run<'s>(
        &'s mut self,
        job: &ClassJob<'_>,
        block: Block<'s, T>,
        out: &mut [Self::Out],
    ) -> Result<&'s [T]>;
}

pub struct Block<'b, T> {
    pub rows: MatrixRows<'b, T>,
    pub name: &'b str,
    pub first_row: usize,
    /// Each row's true column, or any column if the row is left out.
    pub classes: &'b [u32],
    /// The same, but with the marks of the rows that are left out.
    pub marked: &'b [u32],
}

/// One thread's share of the rows, and of all that is written for them.
struct Stretch<'s, T, O> {
    rows: Range<usize>,
    classes: &'s mut [u32],
    out: &'s mut [O],
    columns: Vec<&'s mut [T]>,
}

/// Runs a kernel over the `parts` of a matrix, which lie one under another. It writes equally many
/// of `out` for each row. Rows with a missing score get the class [`DROPPED`]. With curves, this
/// returns each column's probabilities.
pub fn read<T: Real, K: Kernel<T>>(
    parts: &[Grid<'_>],
    job: &ClassJob<'_>,
    classes: &mut [u32],
    out: &mut [K::Out],
    threads: Threads,
) -> Result<Vec<Vec<T>>> {
    let (rows, width) = (classes.len(), parts[0].width());
    let kept = if job.curves { width } else { 0 };
    memory::check_size(rows.saturating_mul(kept * size_of::<T>()), PURPOSE)?;
    let mut columns =
        (0..kept).map(|_| memory::zeros(rows, PURPOSE)).collect::<Result<Vec<_>>>()?;
    let threads =
        threads.only_if(parts.iter().all(Grid::is_shareable)).for_work(rows * (256 + 16 * width));
    let step = rows.div_ceil(if threads == Threads::ONE { 1 } else { 32 * threads.count() });
    let mut pieces: Vec<_> = columns.iter_mut().map(|column| column.chunks_mut(step)).collect();
    let outs = out.chunks_mut(step * (out.len() / rows));
    let stretches = blocks(0..rows, step).zip(classes.chunks_mut(step)).zip(outs);
    let stretches = stretches.map(|((rows, classes), out)| Stretch {
        rows,
        classes,
        out,
        columns: pieces.iter_mut().filter_map(Iterator::next).collect(),
    });
    threads.map(stretches, |stretch| read_stretch::<T, K>(parts, job, stretch))?;
    Ok(columns)
}

fn read_stretch<T: Real, K: Kernel<T>>(
    parts: &[Grid<'_>],
    job: &ClassJob<'_>,
    Stretch { rows: all, classes, out, mut columns }: Stretch<'_, T, K::Out>,
) -> Result<()> {
    let (name, width, outs) = (parts[0].name(), parts[0].width(), out.len() / all.len());
    let (mut kernel, mut scratch) = (K::default(), <[Scratch; 2]>::default());
    let (mut mended, mut known) = (Vec::new(), Vec::new());
    // A column is written a cache line at a time.
    let step = (2048 / width).clamp(if job.curves { 16 } else { 1 }, 256);
    let mut start = 0;
    for part in parts {
        let own = all.start.max(start)..all.end.min(start + part.rows());
        // Where columns lie apart, each costs a call and a cache line for every read.
        let lie_apart = !matches!(part, Grid::Array { numbers, mask: None, .. } if !numbers.items.runs_down_columns());
        let read_rows = if lie_apart { step.max(((1 << 18) / width).min(256)) } else { step };
        for read in blocks(own.start..own.end.max(own.start), read_rows) {
            interruption::check_after(16 * read.len() * width)?;
            let scores = part.read_as::<T>(read.start - start..read.end - start, &mut scratch);
            for (rows, mut scores) in blocks(read, step).zip(scores.chunks(step * width)) {
                let place = rows.start - all.start..rows.end - all.start;
                let marked = &mut classes[place.clone()];
                if !(if job.logits { T::all_finite(scores) } else { T::all_in_unit(scores) }) {
                    scores.clone_into(&mut mended);
                    for ((row, scores), class) in
                        rows.clone().zip(mended.chunks_mut(width)).zip(&mut *marked)
                    {
                        mend(job, name, row, scores, class)?;
                    }
                    scores = &mended;
                }
                known.clear();
                known.extend(marked.iter().map(|&class| if class < DROPPED { class } else { 0 }));
                let (first_row, rows) = (rows.start, MatrixRows { scores, width });
                let block = Block { rows, name, first_row, classes: &known, marked };
                let probabilities =
                    kernel.run(job, block, &mut out[outs * place.start..outs * place.end])?;
                for (index, column) in columns.iter_mut().enumerate() {
                    let lines = probabilities.chunks_exact(width);
                    column[place.clone()]
                        .iter_mut()
                        .zip(lines)
                        .for_each(|(out, line)| *out = line[index]);
                }
            }
        }
        start += part.rows();
    }
    Ok(())
}

/// Refuses a row with a bad score, unless it can be left out. Its scores are then made harmless.
fn mend<T: Real>(
    job: &ClassJob<'_>,
    name: &str,
    row: usize,
    scores: &mut [T],
    class: &mut u32,
) -> Result<()> {
    let count = |test: fn(T) -> bool| {
        vectorized!(_ => scores.iter().map(|&score| u32::from(test(score))).sum::<u32>()) as usize
    };
    if *class < DROPPED && count(|score| score.partial_cmp(&score).is_none()) > 0 {
        if job.rules.missing == Missing::Raise {
            return Err(not_finite(name, row, true));
        }
        *class = DROPPED;
    }
    if *class >= DROPPED {
        scores.fill(T::default());
    } else if !job.logits {
        if let Some(score) = scores.iter().find(|score| !score.is_in_unit()) {
            refuse!(NotProbabilities, argument: name, row: row, value: format!("has {}", score.value()));
        }
    } else if !job.multilabel {
        // Minus infinity is how a class is ruled out.
        if count(|score| score > -T::LOWEST) > 0 {
            return Err(not_finite(name, row, false));
        }
        if count(|score| score < T::LOWEST) == scores.len() {
            refuse!(NoFiniteLogit, argument: name, row: row);
        }
    }
    Ok(())
}
