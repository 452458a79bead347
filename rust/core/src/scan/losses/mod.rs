//! Sums a loss over the rows of a score matrix, in one pass and without a copy of the matrix.
//!
//! A block is checked as one flat stretch, and then each of its rows gives one number.

mod row_kernels;

use std::ops::Range;

pub use row_kernels::Loss;

use crate::Result;
use crate::column::{
    Column, Entry, Grid, MatrixRows, Scratch, Upcoming, Value, check_not_empty, check_same_rows,
    with_entries,
};
use crate::counts::Magnitude;
use crate::runtime::{RowSplit, Threads, Worker, blocks, interruption, lane_sum};
use crate::scan::encode::Missing;
use crate::scan::encode::classes::{ClassReader, Truth};
use crate::scan::encode::weights::WeightReader;
use crate::scan::order::not_finite;
pub(super) use row_kernels::row_losses;
use row_kernels::{paired_log_losses, rows_add_up};

#[derive(Debug, Clone, Copy, Default)]
pub struct LossSums {
    pub loss: f64,
    pub weight: f64,
    /// Whether some score lies outside 0 to 1. For a loss of probabilities that is an error.
    pub outside_unit: bool,
    /// The first row whose scores do not add up to one, if that was to be checked.
    pub uneven_row: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct LossJob<'c> {
    /// With one column of scores, they are for the class at `positive`.
    pub truth: Truth<'c>,
    pub positive: Option<usize>,
    pub scores: &'c Grid<'c>,
    pub weights: Option<&'c Column<'c>>,
    pub loss: Loss,
    /// How far from one a row's sum may be, if it is to be checked.
    pub tolerance: Option<f64>,
}

pub fn sum_losses(job: &LossJob<'_>, threads: Threads) -> Result<LossSums> {
    let (name, rows) = (job.truth.column.name, job.truth.column.len());
    check_same_rows((name, rows), (job.scores.name(), job.scores.rows()))?;
    job.weights.map_or(Ok(()), |weights| weights.check_len(name, rows))?;
    check_not_empty(name, rows)?;
    let shareable = job.truth.column.is_shareable()
        && job.scores.is_shareable()
        && job.weights.is_none_or(Column::is_shareable);
    // The cost is the same for every container, so that they all sum in the same order.
    let split = RowSplit { rows, row_cost: 64 + 4 * job.scores.width(), in_order: true };
    let worker = split.run(threads.only_if(shareable), || {
        Ok(LossWorker {
            job,
            classes: ClassReader::new(job.truth)?,
            weights: WeightReader::default(),
            scratch: Scratch::default(),
            kernel_scratch: Scratch::default(),
            widened: Vec::new(),
            losses: Vec::new(),
            sums: LossSums::default(),
            magnitude: Magnitude::default(),
        })
    })?;
    worker.magnitude.check_not_zero()?;
    Ok(worker.sums)
}

const BLOCK: usize = 256;

struct LossWorker<'c> {
    job: &'c LossJob<'c>,
    classes: ClassReader<'c>,
    weights: WeightReader<f64>,
    scratch: Scratch,
    kernel_scratch: Scratch,
    widened: Vec<f64>,
    losses: Vec<f64>,
    sums: LossSums,
    magnitude: Magnitude,
}

impl LossWorker<'_> {
    fn add_block(&mut self, rows: Range<usize>) -> Result<()> {
        self.classes.read(rows.clone(), Missing::Raise)?;
        let mut upcoming = Upcoming::new(std::iter::once(self.job.truth.column), rows.end);
        (0..BLOCK / 8).for_each(|_| upcoming.fetch(8));
        self.losses.resize(rows.len(), 0.0);
        // The scores are read twice, so no more are taken at once than stay in the nearest cache.
        let step = (2560 / self.job.scores.width()).clamp(2, BLOCK);
        let stretches = self.classes.positions.chunks(step).zip(self.losses.chunks_mut(step));
        for (rows, (classes, losses)) in blocks(rows.clone(), step).zip(stretches) {
            interruption::check_after(8 * rows.len() * self.job.scores.width())?;
            let (scratch, sums) = (&mut self.kernel_scratch, &mut self.sums);
            let mut block =
                Block { job: self.job, first_row: rows.start, classes, losses, scratch, sums };
            let slice = self.job.scores.read(rows, &mut self.scratch);
            with_entries!(slice, self.widened, scores => block.score(scores))?;
        }
        let (mut weight, mut added) = (rows.len() as f64, Magnitude::whole(rows.len() as u128));
        if let Some(column) = self.job.weights {
            added = self.weights.read(column, rows, Missing::Raise)?;
            weight = vectorized!(_ => {
                for (loss, weight) in self.losses.iter_mut().zip(&self.weights.weights) {
                    *loss *= weight;
                }
                lane_sum(&self.weights.weights, |weight| weight)
            });
        }
        self.magnitude = self.magnitude.plus(added)?;
        self.sums.weight += weight;
        self.sums.loss += vectorized!(_ => lane_sum(&self.losses, |loss| loss));
        Ok(())
    }
}

impl Worker for LossWorker<'_> {
    fn add_rows(&mut self, rows: Range<usize>) -> Result<()> {
        blocks(rows, BLOCK).try_for_each(|block| self.add_block(block))
    }

    fn absorb(&mut self, later: Self) -> Result<()> {
        self.magnitude = self.magnitude.plus(later.magnitude)?;
        self.sums = LossSums {
            loss: self.sums.loss + later.sums.loss,
            weight: self.sums.weight + later.sums.weight,
            outside_unit: self.sums.outside_unit || later.sums.outside_unit,
            uneven_row: self.sums.uneven_row.or(later.sums.uneven_row),
        };
        Ok(())
    }
}

struct Block<'b> {
    job: &'b LossJob<'b>,
    first_row: usize,
    classes: &'b [u32],
    losses: &'b mut [f64],
    scratch: &'b mut Scratch,
    sums: &'b mut LossSums,
}

impl Block<'_> {
    fn score<T: Entry>(&mut self, scores: &[T]) -> Result<()> {
        let LossJob { loss, tolerance, positive, .. } = *self.job;
        let (name, width) = (self.job.scores.name(), self.job.scores.width());
        let holds = |test: fn(T) -> bool| scores.iter().position(|&score| !test(score));
        if self.sums.outside_unit || !T::all_in_unit(scores) {
            self.sums.outside_unit = true;
            if !T::all_finite(scores)
                && let Some(at) = holds(|score: T| score.to_f64().is_finite())
            {
                return Err(not_finite(
                    name,
                    self.first_row + at / width,
                    scores[at].value() == Value::Missing,
                ));
            }
            if loss.needs_probabilities()
                && let Some(at) = holds(T::is_in_unit)
            {
                let (value, row) = (scores[at].value(), self.first_row + at / width);
                refuse!(NotAProbability, argument: name, row: row, value: value);
            }
        }
        if let Some(tolerance) = tolerance.filter(|_| width > 1 && self.sums.uneven_row.is_none()) {
            self.sums.uneven_row =
                rows_add_up(MatrixRows { scores, width }, tolerance, self.losses)
                    .map(|place| self.first_row + place);
        }
        if let Loss::Log { margin } = loss
            && size_of::<T>() == size_of::<f32>()
            && width > 1
            && self.job.weights.is_none()
        {
            paired_log_losses(MatrixRows { scores, width }, self.classes, margin, self.losses);
            return Ok(());
        }
        row_losses(
            loss,
            MatrixRows { scores, width },
            self.classes,
            positive.map_or(u32::MAX, |at| at as u32),
            self.scratch,
            self.losses,
        );
        Ok(())
    }
}
