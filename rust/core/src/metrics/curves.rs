//! The points of the ROC, precision-recall and detection error curves.

use crate::counts::{Cells, Ranking, Scale};
use crate::{Result, Warning, memory};

/// Each threshold, from the highest down, with the weight of the rows at or above it.
pub struct Thresholds {
    pub scale: Scale,
    pub keys: Vec<u64>,
    pub tp: Vec<f64>,
    pub fp: Vec<f64>,
    totals: [f64; 2],
}

/// Two coordinates, and the keys of their thresholds.
pub struct Points {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub keys: Vec<u64>,
    pub warnings: Vec<Warning>,
}

/// The key of the threshold above every score, at which nothing is flagged.
pub const FLAGS_NOTHING: u64 = 0;

impl Thresholds {
    pub fn new(ranking: &dyn Ranking) -> Result<Self> {
        // A curve may add one point.
        let room = || memory::with_capacity(ranking.most_thresholds() + 1, "so many thresholds");
        let (mut tp, mut fp) = (room()?, room()?);
        let mut keys = memory::with_capacity(ranking.most_thresholds() + 1, "so many thresholds")?;
        ranking.sweep(true, &mut |steps| {
            keys.extend_from_slice(steps.keys);
            tp.extend_from_slice(&steps.tp[1..]);
            fp.extend_from_slice(&steps.fp[1..]);
        });
        Ok(Self { scale: ranking.scale(), keys, tp, fp, totals: ranking.totals() })
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cells> {
        self.tp.iter().zip(&self.fp).map(|(&tp, &fp)| cells_at(tp, fp, self.totals))
    }

    /// Keeps the ends, and the points for which `matters` holds given their neighbours.
    fn thin(&mut self, matters: impl Fn([f64; 3], [f64; 3]) -> bool) {
        let len = self.keys.len();
        if len <= 2 {
            return;
        }
        let (mut kept, mut before) = (1, (self.tp[0], self.fp[0]));
        for at in 1..len {
            let (own, next) = ((self.tp[at], self.fp[at]), (at + 1).min(len - 1));
            let keep = matters([before.0, own.0, self.tp[next]], [before.1, own.1, self.fp[next]]);
            (self.keys[kept], self.tp[kept], self.fp[kept]) = (self.keys[at], own.0, own.1);
            kept += usize::from(keep | (at == len - 1));
            before = own;
        }
        self.keep(0..kept);
    }

    fn keep(&mut self, range: std::ops::Range<usize>) {
        fn keep<T>(values: &mut Vec<T>, range: &std::ops::Range<usize>) {
            values.truncate(range.end);
            values.drain(..range.start);
        }
        keep(&mut self.keys, &range);
        keep(&mut self.tp, &range);
        keep(&mut self.fp, &range);
    }

    fn start_from_nothing(&mut self) {
        self.keys.insert(0, FLAGS_NOTHING);
        self.tp.insert(0, 0.0);
        self.fp.insert(0, 0.0);
    }

    fn reverse(&mut self) {
        self.keys.reverse();
        self.tp.reverse();
        self.fp.reverse();
    }

    /// False against true positive rate. The first point flags nothing.
    pub fn roc(mut self, drop_intermediate: bool) -> Points {
        if drop_intermediate {
            let bends = |[before, own, next]: [f64; 3]| next - own != own - before;
            self.thin(|tp, fp| bends(tp) | bends(fp));
        }
        self.start_from_nothing();
        let mut warnings = Vec::new();
        for (counts, total, class) in
            [(&mut self.fp, self.totals[1], "negative"), (&mut self.tp, self.totals[0], "positive")]
        {
            counts.iter_mut().for_each(|count| *count /= total);
            if total == 0.0 {
                warnings.push(Warning::Undefined(format!(
                    "y_true has no {class} rows, so the rate at which they are flagged is NaN."
                )));
            }
        }
        Points { x: self.fp, y: self.tp, keys: self.keys, warnings }
    }

    /// Precision and recall, from the lowest threshold up. The last point, (1, 0), has no key.
    pub fn precision_recall(mut self, drop_intermediate: bool) -> Points {
        if drop_intermediate {
            self.thin(|tp, _| tp[0] != tp[2]);
        }
        self.reverse();
        let positives = self.totals[0];
        for (tp, fp) in self.tp.iter_mut().zip(&mut self.fp) {
            (*fp, *tp) = (*tp / (*tp + *fp), if positives == 0.0 { 1.0 } else { *tp / positives });
        }
        self.fp.push(1.0);
        self.tp.push(0.0);
        let warning = (positives == 0.0)
            .then(|| Warning::Other("y_true has no positive rows, so recall counts as 1.".into()));
        Points { x: self.fp, y: self.tp, keys: self.keys, warnings: warning.into_iter().collect() }
    }

    /// False positive against false negative rate, from the lowest threshold up, over the stretch
    /// in which one is traded for the other. Also returns whether the last point flags nothing.
    pub fn detection_error(mut self, drop_intermediate: bool) -> Result<(Points, bool)> {
        let [positives, negatives] = self.totals;
        if positives == 0.0 || negatives == 0.0 {
            refuse!(
                "A detection error curve needs both positive and negative rows, and y_true \
                 lacks one kind."
            );
        }
        self.start_from_nothing();
        if drop_intermediate {
            self.thin(|tp, _| tp[0] != tp[2]);
        }
        let first = self.fp.partition_point(|&fp| fp == 0.0) - 1;
        self.keep(first..self.tp.partition_point(|&tp| tp < positives) + 1);
        self.reverse();
        self.fp.iter_mut().for_each(|fp| *fp /= negatives);
        self.tp.iter_mut().for_each(|tp| *tp = (positives - *tp) / positives);
        Ok((Points { x: self.fp, y: self.tp, keys: self.keys, warnings: Vec::new() }, first == 0))
    }
}

/// The fourfold table at a threshold, given the weight of all positives and negatives.
#[inline(always)]
pub fn cells_at(tp: f64, fp: f64, [positives, negatives]: [f64; 2]) -> Cells {
    Cells { tn: negatives - fp, fp, fn_: positives - tp, tp }
}
