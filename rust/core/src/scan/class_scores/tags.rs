//! Counts multilabel rows that have a score for each label.

use super::blocks::{self, Block, Kernel};
use super::exponential::{Real, sigmoid};
use super::rows::{DROPPED, PURPOSE, Rows};
use super::{ClassBatch, ClassJob, blank_sums, check_parts, curves, in_sorted_order, joined};
use crate::Result;
use crate::column::{Dtype, Grid, Indicators, Numbers, Strided};
use crate::counts::{ClassCounts, ClassSums, LabelCounts, Precision, Snapshot};
use crate::labels::Labels;
use crate::runtime::{self, Threads, interruption, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::indicators::{Form, IndicatorReader};
use crate::scan::multilabel::{MultilabelBatch, count_indicator_batch};

/// A label is predicted from this probability up.
pub const USUAL_THRESHOLD: f64 = 0.5;

/// `labels` has the label of each column, in `truth` and in the `parts` alike.
pub fn count_tag_scores(
    truth: &Indicators<'_>,
    parts: &[Grid<'_>],
    labels: &Labels,
    batch: &ClassBatch<'_>,
    threads: Threads,
) -> Result<Snapshot<ClassCounts>> {
    let (name, len, width) = (parts[0].name(), truth.rows(), labels.len());
    let precision = check_parts((truth.name(), len), parts, labels)?;
    if truth.width() != width {
        refuse!("{} has {} columns, and {name} has {width}.", truth.name(), truth.width());
    }
    let (classes, positives) = read_truth(truth, &batch.job)?;
    let mut rows = Rows::new(classes, truth.name(), batch)?;
    let mut flags = memory::zeros(len.saturating_mul(width), PURPOSE)?;
    let score = if precision == Precision::Float64 { score_rows::<f64> } else { score_rows::<f32> };
    let sums = score(parts, (labels, &positives), &mut rows, &mut flags, &batch.job, threads)?;
    let is_dropped: Vec<_> = rows.classes.iter().map(|&class| u8::from(class == DROPPED)).collect();
    let as_flags = |items| Numbers { items, dtype: Dtype::Bool, swapped: false };
    let mask =
        is_dropped.contains(&1).then(|| as_flags(Strided::packed(&is_dropped, 1).repeated(width)));
    let mask = mask.filter(|_| batch.job.rules.missing == Missing::Drop);
    let predicted = Indicators::Dense(Grid::Array {
        name,
        numbers: as_flags(Strided::table(&flags, 1, width)),
        mask,
    });
    let flagged = MultilabelBatch { truth, predicted: &predicted, weights: batch.weights };
    let top =
        count_indicator_batch(&flagged, labels, batch.keys, batch.job.rules.missing, threads)?;
    Ok(joined(top.map(LabelCounts::Multilabel), sums, &rows, labels.sorted(), 0, Some(precision)))
}

/// Which rows are dropped and, for curves, the rows that have each label.
fn read_truth(truth: &Indicators<'_>, job: &ClassJob<'_>) -> Result<(Vec<u32>, Vec<Vec<usize>>)> {
    let (mut classes, mut positives) =
        (memory::zeros(truth.rows(), PURPOSE)?, vec![Vec::new(); truth.width()]);
    let mut reader = IndicatorReader::new(truth, job.rules.missing);
    for block in runtime::blocks(0..truth.rows(), 64) {
        interruption::check_after(block.len() * truth.width())?;
        reader.read(block.clone(), Form::Tags)?;
        reader.incomplete.iter().for_each(|place| classes[block.start + place] = DROPPED);
        for (place, row) in block.enumerate().filter(|_| job.curves) {
            for &column in reader.tags(place) {
                let own: &mut Vec<usize> = &mut positives[column as usize];
                own.try_reserve(1).map_err(|_| memory::exhausted(PURPOSE))?;
                own.push(row);
            }
        }
    }
    Ok((classes, positives))
}

fn score_rows<T: Real>(
    parts: &[Grid<'_>],
    (labels, positives): (&Labels, &[Vec<usize>]),
    rows: &mut Rows,
    flags: &mut [u8],
    job: &ClassJob<'_>,
    threads: Threads,
) -> Result<Vec<ClassSums>> {
    let columns = blocks::read::<T, Flagging<T>>(parts, job, &mut rows.classes, flags, threads)?;
    let mark =
        |place: usize, flags: &mut [u8]| positives[place].iter().for_each(|&row| flags[row] = 1);
    let mut sums = blank_sums(rows)?;
    curves::add_curves(in_sorted_order(columns, labels), mark, (rows, job), &mut sums, threads)?;
    Ok(sums)
}

#[derive(Default)]
struct Flagging<T>(Vec<T>);

impl<T: Real> Kernel<T> for Flagging<T> {
    type Out = u8;

    fn run<'s>(
        &'s mut self,
        job: &ClassJob<'_>,
        block: Block<'s, T>,
        flags: &mut [u8],
    ) -> Result<&'s [T]> {
        let mut probabilities = block.rows.scores;
        if job.logits {
            self.0.resize(probabilities.len(), T::default());
            let pairs = self.0.iter_mut().zip(probabilities);
            vectorized!(_ => for (probability, &logit) in pairs {
                *probability = sigmoid(logit);
            });
            probabilities = &self.0;
        }
        vectorized!(_ => for (flag, &probability) in flags.iter_mut().zip(probabilities) {
            *flag = u8::from(probability >= T::of(USUAL_THRESHOLD));
        });
        Ok(probabilities)
    }
}
