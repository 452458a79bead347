//! The points of the ROC, precision-recall and detection error curves.

use super::Cuts;
use crate::counts::{Ranking, tabulate};
use crate::runtime::{Threads, in_vectors, keep_marked, memory};
use crate::{Result, Warning};

/// The keys of the thresholds, from the highest down, and their TN, FP, FN and TP.
pub fn threshold_tables(
    ranking: &dyn Ranking,
    threads: Threads,
) -> Result<(Vec<u64>, [Vec<f64>; 4])> {
    let (totals, mut keys) = (ranking.totals(), Vec::new());
    let tables = tabulate(ranking, 0, threads, Some(&mut keys), |steps, [tn, fp, fn_, tp]| {
        let cuts = Cuts::of(steps, totals);
        cuts.fill(tn, |cells| cells.tn);
        cuts.fill(fn_, |cells| cells.fn_);
        fp.copy_from_slice(cuts.fp);
        tp.copy_from_slice(cuts.tp);
    })?;
    Ok((keys, tables))
}

/// Each threshold, from the highest down, with the weight of the rows at or above it. The first
/// lies above every score and flags nothing; its key stands for no score.
pub struct Thresholds {
    keys: Vec<u64>,
    tp: Vec<f64>,
    fp: Vec<f64>,
    totals: [f64; 2],
}

/// Two coordinates, and the keys of their thresholds.
pub struct Points {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub keys: Vec<u64>,
    /// Which of the keys, if any, is the threshold that flags nothing.
    pub flags_nothing: Option<usize>,
    pub warnings: Vec<Warning>,
}

impl Thresholds {
    pub fn new(ranking: &dyn Ranking, threads: Threads) -> Result<Self> {
        let mut keys = Vec::new();
        let [tp, fp] = tabulate(ranking, 1, threads, Some(&mut keys), |steps, [tp, fp]| {
            tp.copy_from_slice(&steps.tp[1..]);
            fp.copy_from_slice(&steps.fp[1..]);
        })?;
        Ok(Self { keys, tp, fp, totals: ranking.totals() })
    }

    /// Keeps the `first` few points, the last, and those for which `matters` holds given their
    /// neighbours.
    fn thin(&mut self, first: usize, matters: impl Fn([f64; 3], [f64; 3]) -> bool) -> Result<()> {
        let mut marks = memory::zeros(self.keys.len(), "so many thresholds")?;
        let neighbours = self.tp.array_windows().zip(self.fp.array_windows());
        let entries = marks[1..].iter_mut().zip(neighbours);
        in_vectors(
            #[inline(always)]
            || entries.for_each(|(mark, (&tp, &fp))| *mark = matters(tp, fp)),
        );
        marks.iter_mut().take(first).for_each(|mark| *mark = true);
        marks[self.keys.len() - 1] = true;
        keep_marked(&mut self.keys, &marks);
        keep_marked(&mut self.tp, &marks);
        keep_marked(&mut self.fp, &marks);
        Ok(())
    }

    /// Turns each `[tp, fp]` into a point, in place.
    fn points(self, point: impl Fn(f64, f64) -> (f64, f64)) -> Points {
        let Self { keys, tp: mut y, fp: mut x, .. } = self;
        let entries = x.iter_mut().zip(&mut y);
        in_vectors(
            #[inline(always)]
            || entries.for_each(|(x, y)| (*x, *y) = point(*y, *x)),
        );
        Points { x, y, keys, flags_nothing: None, warnings: Vec::new() }
    }

    /// Turns the order around, and keeps the `len` points from the one that was at `last` back.
    fn reverse(&mut self, last: usize, len: usize) {
        fn reverse<T>(values: &mut Vec<T>, last: usize, len: usize) {
            in_vectors(
                #[inline(always)]
                || values[..=last].reverse(),
            );
            values.truncate(len);
        }
        reverse(&mut self.keys, last, len);
        reverse(&mut self.tp, last, len);
        reverse(&mut self.fp, last, len);
    }

    /// False against true positive rate. The first point flags nothing.
    pub fn roc(mut self, drop_intermediate: bool) -> Result<Points> {
        if drop_intermediate {
            let bends = |[before, own, next]: [f64; 3]| next - own != own - before;
            self.thin(2, |tp, fp| bends(tp) | bends(fp))?;
        }
        let [positives, negatives] = self.totals;
        let lacking = [(negatives, "negative"), (positives, "positive")].into_iter();
        let warnings = lacking.filter(|entry| entry.0 == 0.0).map(|(_, class)| {
            Warning::Undefined(format!(
                "y_true has no {class} rows, so the rate at which they are flagged is NaN."
            ))
        });
        let points = self.points(|tp, fp| (fp / negatives, tp / positives));
        Ok(Points { flags_nothing: Some(0), warnings: warnings.collect(), ..points })
    }

    /// Precision and recall, from the lowest threshold up. The last point, (1, 0), has no key.
    pub fn precision_recall(mut self, drop_intermediate: bool) -> Result<Points> {
        if drop_intermediate {
            self.thin(2, |tp, _| tp[0] != tp[2])?;
        }
        let (last, positives) = (self.keys.len() - 1, self.totals[0]);
        self.reverse(last, last + 1);
        let recall = |tp: f64| if positives == 0.0 { 1.0 } else { tp / positives };
        let mut points = self.points(|tp, fp| (tp / (tp + fp), recall(tp)));
        (points.x[last], points.y[last]) = (1.0, 0.0);
        points.keys.pop();
        let warning =
            || Warning::Other("y_true has no positive rows, so recall counts as 1.".into());
        points.warnings.extend((positives == 0.0).then(warning));
        Ok(points)
    }

    /// False positive against false negative rate, from the lowest threshold up, over the stretch
    /// in which one is traded for the other.
    pub fn detection_error(mut self, drop_intermediate: bool) -> Result<Points> {
        let [positives, negatives] = self.totals;
        if positives == 0.0 || negatives == 0.0 {
            refuse!(
                "A detection error curve needs both positive and negative rows, and y_true \
                 lacks one kind."
            );
        }
        if drop_intermediate {
            self.thin(1, |tp, _| tp[0] != tp[2])?;
        }
        let last = self.tp.partition_point(|&tp| tp < positives);
        // A weight that is lost to rounding can complete the positives early.
        let first = last.min(self.fp.partition_point(|&fp| fp == 0.0) - 1);
        self.reverse(last, last + 1 - first);
        let points = self.points(|tp, fp| (fp / negatives, (positives - tp) / positives));
        Ok(Points { flags_nothing: (first == 0).then_some(last), ..points })
    }
}
