//! The variation of a mean over rows.

use super::{Design, Found, Method, Reason, Variation, typical_weight};
use crate::counts::ClassSums;
use crate::metrics::{Formula, Metric, ScoreMetric};

/// The weight of some rows, and the weighted sums of their values and of the squares of those.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moments([f64; 3]);

impl Moments {
    /// From each value and its weight.
    pub fn of(values: impl Iterator<Item = (f64, f64)>) -> Self {
        Self(values.fold([0.0; 3], |[all, sum, squares], (value, weight)| {
            [all + weight, sum + weight * value, squares + weight * value * value]
        }))
    }

    fn squares_about(self, centre: f64) -> f64 {
        let [weight, sum, squares] = self.0;
        (squares - 2.0 * centre * sum + centre * centre * weight).max(0.0)
    }

    /// A row's value is at least zero, and can well be as high as `highest`.
    pub fn variation(self, design: &Design<Self>, highest: f64, is_bounded: bool) -> Found {
        let [weight, sum, _] = self.0;
        let value = sum / weight;
        let steps =
            |row: f64| [value, (highest - value).max(0.0)].map(|gap| gap * row / (weight + row));
        let (row, squares) = match design {
            Design::Rows => (1.0, self),
            Design::Weights(squares) => (typical_weight(squares.0[0], weight), *squares),
            Design::Clusters(buckets) => {
                let sizes = buckets.iter().map(|own| own.0[0]);
                let cluster = typical_weight(sizes.map(|size| size * size).sum(), weight);
                let without = |own: &Self| {
                    (own.0[0] < weight).then(|| (sum - own.0[1]) / (weight - own.0[0]))
                };
                let without: Vec<_> =
                    buckets.iter().filter(|own| own.0[0] > 0.0).map(without).collect();
                let bounds = [0.0, if is_bounded { highest } else { f64::INFINITY }];
                return Variation::of_buckets(value, &without, steps(cluster), bounds);
            }
        };
        if row >= weight {
            return Err(Reason::FewRows);
        }
        // A few heavy rows may happen to be ordinary ones, so it is at least as if any were.
        let spread = squares.squares_about(value).max(row * self.squares_about(value));
        let variance = spread / (weight * (weight - row));
        Ok(Variation {
            value,
            variance,
            steps: steps(row),
            method: Method::Influence,
            worth: weight / row,
            ..Variation::default()
        })
    }
}

/// `None` if the metric takes curves. There are `classes` columns of scores.
pub fn of_class_sums(
    metric: &Metric,
    sums: &ClassSums,
    design: &Design<&ClassSums>,
    classes: usize,
) -> Option<Found> {
    let moments = |sums: &ClassSums| {
        let ranks = sums.ranks.to_reals();
        let by_rank = |value: &dyn Fn(usize) -> f64| {
            let value = |rank| if rank == 0 { 0.0 } else { value(rank) };
            Moments::of(ranks.iter().enumerate().map(|(rank, &weight)| (value(rank), weight)))
        };
        let of_losses = |[sum, squares]: [f64; 2], scale: f64| {
            Moments([ranks.iter().sum(), sum * scale, squares * scale * scale])
        };
        Some(match metric.formula {
            Formula::Top(k) => by_rank(&|rank| f64::from(rank <= k)),
            Formula::ReciprocalRank => by_rank(&|rank| 1.0 / rank as f64),
            Formula::Scores(ScoreMetric::LogLoss) => of_losses(sums.log_loss, 1.0),
            Formula::Scores(ScoreMetric::BrierScore) => {
                of_losses(sums.brier, if classes == 2 { 0.5 } else { 1.0 })
            }
            _ => return None,
        })
    };
    let own = moments(sums)?;
    let (design, [weight, sum, squares]) =
        (design.map(|&own| moments(own).unwrap_or_default()), own.0);
    Some(match (metric.formula, &design) {
        _ if !squares.is_finite() => Err(Reason::Undefined),
        (Formula::Top(_), Design::Rows) => Ok(Variation::of_share(sum / weight, weight)),
        (Formula::Scores(ScoreMetric::LogLoss), _) => {
            own.variation(&design, (sums.mistaken_squares / weight).sqrt(), false)
        }
        (Formula::Scores(_), _) if classes > 2 => own.variation(&design, 2.0, true),
        _ => own.variation(&design, 1.0, true),
    })
}
