//! Counts a batch of rows that have a score for each class.
//!
//! One pass over the matrix leaves a few numbers for each row, and each class's probabilities if
//! curves are kept. The top classes are then counted as any predicted labels are, and the rest is
//! summed in row order, so that neither threads nor containers change a sum.

mod blocks;
mod curves;
mod exponential;
mod one_class;
mod ranked;
mod rows;
mod tags;
mod tops;

pub use ranked::count_ranked;
pub use tags::{USUAL_THRESHOLD, count_tag_scores};

use std::f64::consts::LN_2;

use self::exponential::Real;
use self::one_class::{OneClass, Outcome};
use self::rows::{DROPPED, PURPOSE, Rows};
use crate::Result;
use crate::column::{
    Chunk, Column, Dtype, Grid, Numbers, Positions, Strided, Values, check_same_rows,
};
use crate::counts::{
    Amount, Bin, CALIBRATION_BINS, ClassCounts, ClassSums, Grouped, GroupedCounts, LabelCounts,
    Precision, Resolution, Snapshot,
};
use crate::labels::Labels;
use crate::runtime::{Threads, interruption, memory};
use crate::scan::encode::Missing;
use crate::scan::pairs::{Batch, PairStream, Rules};

/// The options of a state that decide what is counted.
#[derive(Clone, Copy)]
pub struct ClassJob<'c> {
    pub rules: &'c Rules,
    pub multilabel: bool,
    pub logits: bool,
    pub curves: bool,
    pub digits: Option<usize>,
}

/// What a batch has beside its truth and its scores.
#[derive(Clone, Copy)]
pub struct ClassBatch<'c> {
    pub job: ClassJob<'c>,
    pub weights: Option<&'c Column<'c>>,
    pub keys: &'c [Column<'c>],
}

/// `parts` lie one under another, and `columns` has the class of each of their columns.
pub fn count_class_scores(
    truth: &Column<'_>,
    parts: &[Grid<'_>],
    columns: &Column<'_>,
    batch: &ClassBatch<'_>,
    threads: Threads,
) -> Result<Snapshot<ClassCounts>> {
    let classes = Labels::listed(columns)?;
    let precision = check_parts((truth.name, truth.len()), parts, &classes)?;
    let mut rows = Rows::of_labels(truth, &classes, batch)?;
    let score = if precision == Precision::Float64 { score_rows::<f64> } else { score_rows::<f32> };
    let (outcomes, sums) = score(parts, &classes, &mut rows, &batch.job, threads)?;
    let table = Strided::table(bytemuck::cast_slice(&outcomes), 4, size_of::<Outcome>() / 4);
    let tops = Numbers { items: table.column(0), dtype: Dtype::I32, swapped: false };
    let values =
        Values::Dictionary { positions: Positions::Stored(tops), entries: columns.clone().into() };
    let predicted = Column::new(parts[0].name(), [Chunk { len: truth.len(), values, nulls: None }]);
    let top = count_top(truth, &predicted, batch, threads)?;
    Ok(joined(top, sums, &rows, classes.sorted(), classes.len(), Some(precision)))
}

/// Returns the precision that probabilities are worked out in.
fn check_parts(truth: (&str, usize), parts: &[Grid<'_>], classes: &Labels) -> Result<Precision> {
    check_same_rows(truth, (parts[0].name(), parts.iter().map(Grid::rows).sum()))?;
    if let Some(part) = parts.iter().find(|part| part.width() != classes.len()) {
        refuse!("{} has {} columns, for {} classes.", part.name(), part.width(), classes.len());
    }
    parts
        .iter()
        .try_fold(Precision::Float32, |all, part| Ok(all.common(Precision::of(part.dtype()?))))
}

fn score_rows<T: Real>(
    parts: &[Grid<'_>],
    classes: &Labels,
    rows: &mut Rows,
    job: &ClassJob<'_>,
    threads: Threads,
) -> Result<(Vec<Outcome>, Vec<ClassSums>)> {
    let mut outcomes = memory::zeros::<Outcome>(rows.classes.len(), PURPOSE)?;
    let columns =
        blocks::read::<T, OneClass<T>>(parts, job, &mut rows.classes, &mut outcomes, threads)?;
    if job.rules.missing == Missing::Drop {
        let dropped = outcomes.iter_mut().zip(&rows.classes).filter(|row| *row.1 == DROPPED);
        dropped.for_each(|(outcome, _)| outcome.top = -1);
    }
    let edges = Resolution { precision: Precision::of(T::DTYPE), digits: None }
        .even_edges(CALIBRATION_BINS);
    let mut sums = sum_rows(&outcomes, rows, Some((&edges, classes.len())))?;
    if job.curves {
        let mut columns = in_sorted_order(columns, classes);
        columns.push((classes.len(), outcomes.iter().map(|own| T::of(own.confidence)).collect()));
        let mark = |place: usize, flags: &mut [u8]| {
            let flags = flags.iter_mut().zip(&rows.classes);
            if place < classes.len() {
                vectorized!(_ => flags.for_each(|(flag, &class)| *flag = u8::from(class == place as u32)));
            } else {
                flags
                    .zip(&outcomes)
                    .for_each(|((flag, &class), own)| *flag = u8::from(class == own.top as u32));
            }
        };
        curves::add_curves(columns, mark, (rows, job), &mut sums, threads)?;
    }
    Ok((outcomes, sums))
}

/// Each column after its place, in the order of their classes.
fn in_sorted_order<C>(columns: Vec<C>, classes: &Labels) -> Vec<(usize, C)> {
    let mut columns: Vec<_> = columns.into_iter().enumerate().collect();
    columns.sort_by_key(|column| &classes.values[column.0]);
    columns
}

fn blank_sums(rows: &Rows) -> Result<Vec<ClassSums>> {
    memory::check_room(2 * size_of::<ClassSums>() * rows.group_count(), "so many groups")?;
    Ok(vec![ClassSums::default(); rows.group_count()])
}

/// To within 0.06, from the number's bits, which rise almost as its logarithm does.
#[inline(always)]
fn rough_neg_log(number: f64) -> f64 {
    (1f64.to_bits() as i64 - number.to_bits() as i64) as f64 * (LN_2 / (1u64 << 52) as f64)
}

/// `scored` has the edges of the bins and the number of classes. Without it, only ranks are summed.
fn sum_rows(
    outcomes: &[Outcome],
    rows: &Rows,
    scored: Option<(&[f64], usize)>,
) -> Result<Vec<ClassSums>> {
    fn sum<W: Amount>(
        outcomes: &[Outcome],
        rows: &Rows,
        scored: Option<(&[f64], usize)>,
        weight_of: impl Fn(usize) -> W,
    ) -> Result<Vec<ClassSums>> {
        let (mut all, mut ranks) = (blank_sums(rows)?, vec![Vec::new(); rows.group_count()]);
        let per_rival = scored.map_or(1.0, |(_, classes)| 1.0 / (classes.max(2) - 1) as f64);
        for (row, (outcome, &class)) in outcomes.iter().zip(&rows.classes).enumerate() {
            interruption::check_at(row)?;
            if class >= DROPPED {
                continue;
            }
            let (group, weight, rank) = (rows.group(row), weight_of(row), outcome.rank as usize);
            if ranks[group].len() <= rank {
                ranks[group].resize(rank + 1, W::default());
            }
            ranks[group][rank] += weight;
            let (sums, weight) = (&mut all[group], weight.to_f64());
            // No weight makes nothing even of an infinite loss.
            if let Some((edges, _)) = scored.filter(|_| weight > 0.0) {
                for (sums, loss) in
                    [(&mut sums.log_loss, outcome.log_loss), (&mut sums.brier, outcome.brier)]
                {
                    *sums = [sums[0] + weight * loss, sums[1] + weight * loss * loss];
                }
                let mistaken =
                    rough_neg_log((1.0 - outcome.confidence).max(f64::EPSILON) * per_rival);
                sums.mistaken_squares += weight * mistaken * mistaken;
                let near = ((outcome.confidence * CALIBRATION_BINS as f64 + 0.5) as usize)
                    .min(CALIBRATION_BINS - 1);
                sums.bins[near - usize::from(outcome.confidence < edges[near])].add(Bin {
                    weight,
                    positives: weight * f64::from(class == outcome.top as u32),
                    expected: weight * outcome.confidence,
                });
            }
        }
        all.iter_mut().zip(ranks).for_each(|(sums, ranks)| sums.ranks = W::wrap(ranks));
        Ok(all)
    }
    match &rows.weights {
        Some(weights) => {
            each_amount!(weights, weights => sum(outcomes, rows, scored, |row| weights[row]))
        }
        None => sum(outcomes, rows, scored, |_| 1i64),
    }
}

fn count_top(
    truth: &Column<'_>,
    predicted: &Column<'_>,
    &ClassBatch { job, weights, keys }: &ClassBatch<'_>,
    threads: Threads,
) -> Result<Snapshot<LabelCounts>> {
    let batch = Batch { truth, predicted, weights, keys };
    Ok(PairStream::count(&batch, job.rules, threads)?.map(LabelCounts::Single))
}

fn joined(
    Snapshot { counts: top, mut profile }: Snapshot<LabelCounts>,
    mut sums: Vec<ClassSums>,
    rows: &Rows,
    columns: Labels,
    depth: usize,
    precision: Option<Precision>,
) -> Snapshot<ClassCounts> {
    rows.keep_occupied(&mut sums);
    assert_eq!(sums.len(), top.groups().len());
    profile.precision = precision.filter(|_| top.groups().rows.iter().any(|&rows| rows > 0));
    let sums = Grouped::new(columns, top.groups().clone(), sums);
    Snapshot { counts: ClassCounts { top, sums, depth }.into(), profile }
}
