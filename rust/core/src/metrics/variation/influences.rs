//! How a metric of scores moves with the weight of a positive, or a negative, at each score.

use crate::Result;
use crate::counts::{MOST_STEPS, Ranking, Resolution, Steps};
use crate::metrics::{Metric, ScoreMetric};
use crate::runtime::interruption;

/// Gets some steps, and for each the influence of its positives and of its negatives.
pub type Visit<'v> = &'v mut dyn FnMut(&Steps<'_>, [&[f64]; 2]);

/// `influence` gets each threshold's key, `[tp before, tp]` and `[fp before, fp]`, in order.
#[inline(always)]
fn sweep(
    ranking: &dyn Ranking,
    with_keys: bool,
    visit: Visit<'_>,
    mut influence: impl FnMut(u64, [f64; 2], [f64; 2]) -> [f64; 2],
) -> Result<()> {
    let [mut positives, mut negatives] =
        [0; 2].map(|_| vec![0.0; ranking.most_thresholds().min(MOST_STEPS)]);
    (0..ranking.pieces()).try_for_each(|piece| {
        ranking.sweep_piece(piece, with_keys, &mut |steps| {
            let len = steps.tp.len() - 1;
            let (positives, negatives) = (&mut positives[..len], &mut negatives[..len]);
            for at in 0..len {
                let key = if with_keys { steps.keys[at] } else { 0 };
                [positives[at], negatives[at]] = influence(
                    key,
                    [steps.tp[at], steps.tp[at + 1]],
                    [steps.fp[at], steps.fp[at + 1]],
                );
            }
            visit(&steps, [positives, negatives]);
        });
        interruption::check_after(64 * ranking.most_thresholds() / ranking.pieces())
    })
}

impl Metric {
    /// `value` is the metric's own. The steps have keys if `with_keys`, or if the metric needs them.
    pub fn each_influence(
        &self,
        ranking: &dyn Ranking,
        resolution: Resolution,
        value: f64,
        with_keys: bool,
        visit: Visit<'_>,
    ) -> Result<()> {
        let ([positives, negatives], metric) = (ranking.totals(), self.score_metric()?);
        let (value, [of_positive, of_negative]) =
            (self.sign * value, [self.sign / positives, self.sign / negatives]);
        if let Some(loss) = metric.loss() {
            let (scale, margin) = (ranking.scale(), resolution.precision.log_loss_margin());
            let of_row = self.sign / (positives + negatives);
            return sweep(ranking, true, visit, |key, _, _| {
                [scale.float(key), 1.0 - scale.float(key)]
                    .map(|right| (loss(right, margin) - value) * of_row)
            });
        }
        if metric == ScoreMetric::RocAuc {
            // The share of negatives that a positive beats, and of positives that beat a negative.
            let halves = [0.5 / positives, 0.5 / negatives];
            return sweep(ranking, with_keys, visit, |_, tp, fp| {
                [
                    (1.0 - (fp[0] + fp[1]) * halves[1] - value) * of_positive,
                    ((tp[0] + tp[1]) * halves[0] - value) * of_negative,
                ]
            });
        }
        // A row also changes the precision at every positive from its own score down.
        let terms = |tp: [f64; 2], fp: [f64; 2]| {
            let per_row = 1.0 / (tp[1] + fp[1]);
            let found = (tp[1] - tp[0]) * per_row;
            [tp[1] * per_row, found * (fp[1] * per_row), found * (tp[1] * per_row)]
        };
        let mut below = [0.0; 2];
        sweep(ranking, false, &mut |_, _| {}, |_, tp, fp| {
            let [_, raised, lowered] = terms(tp, fp);
            below = [below[0] + raised, below[1] + lowered];
            [0.0; 2]
        })?;
        sweep(ranking, with_keys, visit, |_, tp, fp| {
            let [precision, raised, lowered] = terms(tp, fp);
            let own = [(precision - value + below[0]) * of_positive, -below[1] * of_positive];
            below = [below[0] - raised, below[1] - lowered];
            own
        })
    }
}
