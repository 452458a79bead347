//! The variation of a metric of one curve.

use super::{Design, Found, Method, Reason, Variation, typical_weight, worth};
use crate::Result;
use crate::counts::{KeptScores, Ranking, Resolution, Steps};
use crate::metrics::{Metric, ScoreMetric, Statistic, auc_tie_bound};
use crate::runtime::{Threads, memory};

/// What one curve has to say. Each pair is for the positives and the negatives.
pub struct Sides {
    pub value: f64,
    pub totals: [f64; 2],
    /// The typical weight of a row, or of a cluster.
    pub units: [f64; 2],
    pub variances: [f64; 2],
    pub buckets: Vec<Weighed>,
    pub steps: [f64; 2],
    /// What one sampled negative can take from an average precision.
    pub heavy_step: f64,
    pub slack: f64,
}

/// Some second counts. Each pair is for the positives and the negatives.
pub struct Weighed {
    pub weights: [f64; 2],
    /// Of their influences, to some power.
    sums: [f64; 2],
    /// How many distinct ones they have.
    scores: [f64; 2],
}

fn amounts(steps: &Steps<'_>, at: usize) -> [f64; 2] {
    [steps.tp[at + 1] - steps.tp[at], steps.fp[at + 1] - steps.fp[at]]
}

impl Sides {
    pub fn new(
        metric: Metric,
        curve: &KeptScores,
        design: &Design<&KeptScores>,
        resolution: Resolution,
        threads: Threads,
    ) -> Result<Option<Self>> {
        let ranking = curve.ranking(threads)?;
        let Some(value) = metric.of_scores(&*ranking, resolution, threads)?.value() else {
            return Ok(None);
        };
        let (totals, is_listed) = (ranking.totals(), !matches!(design, Design::Rows));
        let room = if is_listed { ranking.most_thresholds() } else { 0 };
        let mut keys = memory::with_capacity(room, "the influence of so many scores")?;
        let mut influences = memory::with_capacity(room, "the influence of so many scores")?;
        // Of the squared influences: by each class's weight, and by the other class's.
        let [mut own, mut crossed] = [[0.0; 2]; 2];
        metric.each_influence(
            &*ranking,
            resolution,
            value,
            is_listed,
            &mut |steps, by_class| {
                for at in 0..by_class[0].len() {
                    let (weights, squares) =
                        (amounts(steps, at), by_class.map(|all| all[at] * all[at]));
                    own = [0, 1].map(|side| own[side] + weights[side] * squares[side]);
                    crossed = [0, 1].map(|side| crossed[side] + weights[1 - side] * squares[side]);
                }
                if is_listed {
                    keys.extend_from_slice(steps.keys);
                    influences.extend(by_class[0].iter().zip(by_class[1]).map(|(&a, &b)| [a, b]));
                }
            },
        )?;
        let weigh = |part: &KeptScores, power: i32| {
            let (part, mut place) = (part.ranking(Threads::ONE)?, 0);
            let [mut sums, mut scores] = [[0.0; 2]; 2];
            part.sweep(true, &mut |steps| {
                for (at, &key) in steps.keys.iter().enumerate() {
                    let key = ranking.scale().key(part.scale().score(key)).unwrap_or(key);
                    place += seek(&keys[place..], key);
                    let (influence, weights): ([f64; 2], _) =
                        (influences.get(place).copied().unwrap_or_default(), amounts(&steps, at));
                    sums =
                        [0, 1].map(|side| sums[side] + weights[side] * influence[side].powi(power));
                    scores = [0, 1].map(|side| scores[side] + f64::from(weights[side] > 0.0));
                }
            });
            Result::Ok(Weighed { weights: part.totals(), sums, scores })
        };
        let (mut buckets, mut variances) = (Vec::new(), own);
        let squares = match design {
            Design::Rows => totals,
            Design::Weights(squares) => {
                squares.ranking(threads)?;
                let weighed = weigh(squares, 2)?;
                variances = weighed.sums;
                weighed.weights
            }
            Design::Clusters(all) => {
                buckets = threads.for_work(64 * keys.len()).map(all.iter(), |own| weigh(own, 1))?;
                [0, 1].map(|side| buckets.iter().map(|own| own.weights[side].powi(2)).sum())
            }
        };
        let units = [0, 1].map(|side| typical_weight(squares[side], totals[side]));
        let (kind, weight) = (metric.score_metric()?, totals[0] + totals[1]);
        for side in [0, 1] {
            // A few heavy rows may happen to be ordinary ones, so it is at least as if any were.
            let base = if kind.loss().is_some() { weight } else { totals[side] };
            let unbiased = if base > units[side] { base / (base - units[side]) } else { 1.0 };
            variances[side] = variances[side].max(units[side] * own[side]) * unbiased;
        }
        let share = |side: usize, of: f64| units[side] / (of + units[side]);
        let steps = if kind.loss().is_some() {
            // The row to fear scores like one of the other class.
            let excess = |side: usize| {
                if totals[1 - side] > 0.0 {
                    weight * (crossed[side] / totals[1 - side]).sqrt()
                } else {
                    0.0
                }
            };
            [
                value * share(0, weight).max(share(1, weight)),
                (excess(0) * share(0, weight)).max(excess(1) * share(1, weight)),
            ]
        } else if kind == ScoreMetric::RocAuc {
            [value, 1.0 - value].map(|gap| gap * share(0, totals[0]).max(share(1, totals[1])))
        } else {
            let down = value * share(0, totals[0]).max(share(1, totals[0]));
            [down, (1.0 - value) * share(0, totals[0])]
        };
        let [positive, negative] = [0, 1].map(|side| match design {
            Design::Clusters(_) => {
                totals[side] / buckets.iter().map(|own| own.scores[side]).sum::<f64>()
            }
            _ => units[side],
        });
        let heavy_step = if kind == ScoreMetric::AveragePrecision && negative > positive {
            (1.0 - positive / negative) * cost_of_a_top_negative(&*ranking, negative)
        } else {
            0.0
        };
        let is_rounded = resolution.digits.is_some() && kind == ScoreMetric::RocAuc;
        let slack = if is_rounded { auc_tie_bound(&*ranking)? } else { 0.0 };
        Ok(Some(Self { value, totals, units, variances, buckets, steps, heavy_step, slack }))
    }

    /// How the value changes without each bucket. `None` where that has a whole class.
    pub fn changes(&self, is_mean: bool) -> impl Iterator<Item = Option<f64>> {
        self.buckets.iter().map(move |&Weighed { weights, sums: influences, .. }| {
            let pooled = (weights[0] + weights[1]) / (self.totals[0] + self.totals[1]);
            let kept = |side: usize| {
                1.0 - if is_mean { pooled } else { weights[side] / self.totals[side] }
            };
            let change = |side: usize| {
                if influences[side] == 0.0 && kept(side).is_nan() {
                    Some(0.0)
                } else {
                    (kept(side) > 1e-9).then(|| -influences[side] / kept(side))
                }
            };
            Some(change(0)? + change(1)?)
        })
    }

    pub fn worth(&self) -> f64 {
        worth(self.totals, self.units).iter().sum()
    }

    pub fn has_rows_in(&self, bucket: usize) -> bool {
        self.buckets[bucket].weights != [0.0; 2]
    }
}

/// To the average precision. Where negatives were sampled, one of them outweighs many positives,
/// and the top of the ranking looks cleaner than it is.
fn cost_of_a_top_negative(ranking: &dyn Ranking, weight: f64) -> f64 {
    let mut cost = 0.0;
    ranking.sweep(false, &mut |steps| {
        for at in 1..steps.tp.len() {
            let (found, flagged) = (steps.tp[at] - steps.tp[at - 1], steps.tp[at] + steps.fp[at]);
            cost += found * steps.tp[at] / flagged * weight / (flagged + weight);
        }
    });
    cost / ranking.totals()[0]
}

/// The place of the first key from `key` up, which tends to be near the start.
fn seek(keys: &[u64], key: u64) -> usize {
    let mut end = 1;
    while end < keys.len() && keys[end] < key {
        end *= 8;
    }
    keys[..end.min(keys.len())].partition_point(|&own| own < key)
}

fn check_has_interval(metric: Metric) -> std::result::Result<(), Reason> {
    match metric.statistic {
        Statistic::Maximum => Err(Reason::Maximum),
        Statistic::Gaps => Err(Reason::Gaps),
        _ => Ok(()),
    }
}

pub fn of_curve(
    metric: Metric,
    curve: &KeptScores,
    design: &Design<&KeptScores>,
    resolution: Resolution,
    threads: Threads,
) -> Result<Found> {
    let metric = metric.unsigned();
    if let Err(reason) = check_has_interval(metric) {
        let value = metric.of_scores(&*curve.ranking(threads)?, resolution, threads)?.value();
        return Ok(Err(if value.is_some() { reason } else { Reason::Undefined }));
    }
    let Some(sides) = Sides::new(metric, curve, design, resolution, threads)? else {
        return Ok(Err(Reason::Undefined));
    };
    let (Sides { value, totals, variances, steps, slack, .. }, kind) =
        (&sides, metric.score_metric()?);
    let (value, steps, slack) = (*value, *steps, *slack);
    if totals.contains(&0.0) {
        return Ok(Err(Reason::OneClass));
    }
    let found = if let Design::Clusters(_) = design {
        let changes =
            sides.changes(kind.loss().is_some()).enumerate().filter(|own| sides.has_rows_in(own.0));
        let without: Vec<_> = changes.map(|(_, change)| Some(value + change?)).collect();
        let bounds = [0.0, if kind == ScoreMetric::LogLoss { f64::INFINITY } else { 1.0 }];
        Variation::of_buckets(value, &without, steps, bounds)
    } else {
        let method = if kind == ScoreMetric::RocAuc { Method::Delong } else { Method::Influence };
        let (variance, worth) = (variances[0] + variances[1], sides.worth());
        Ok(Variation { value, variance, steps, method, worth, ..Variation::default() })
    };
    Ok(found.map(|found| {
        let steps = [found.steps[0].max(sides.heavy_step), found.steps[1]];
        Variation { bias: 0.0, steps, slack, ..found }
    }))
}
