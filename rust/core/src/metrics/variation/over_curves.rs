//! The variation of a mean over the curves of several classes.

use super::curves::Sides;
use super::{Design, Found, Method, Reason, Variation, error_of};
use crate::Result;
use crate::counts::{Counts, KeptScores, Resolution};
use crate::metrics::{Average, Formula, Metric, ScoreMetric};
use crate::runtime::Threads;

/// A mean over `curves`, each with its design. Every row is in all of them, and without clusters the
/// counts do not show how its parts in each vary together. Those are then taken to do so fully, but
/// for the positives of single labels, which are different rows.
pub fn over_curves(
    metric: Metric,
    curves: &[(&KeptScores, Design<&KeptScores>)],
    is_multilabel: bool,
    resolution: Resolution,
    threads: Threads,
) -> Result<Found> {
    let (Formula::OverClasses(kind, average), [first, ..]) = (metric.formula, curves) else {
        return Ok(Err(Reason::Undefined));
    };
    let own = Metric { formula: Formula::Scores(kind), ..metric.unsigned() };
    let threads = threads.for_work(64 * curves.iter().map(|own| own.0.size()).sum::<usize>());
    let all = if average == Average::Micro {
        let second = match &first.1 {
            Design::Rows => Design::Rows,
            Design::Weights(_) => Design::Weights(KeptScores::pooled(
                curves.iter().flat_map(|own| own.1.parts().first().copied()),
            )?),
            Design::Clusters(buckets) => {
                let bucket = |at| KeptScores::pooled(curves.iter().map(|own| own.1.parts()[at]));
                Design::Clusters((0..buckets.len()).map(bucket).collect::<Result<_>>()?)
            }
        };
        vec![Sides::new(
            own,
            &KeptScores::pooled(curves.iter().map(|own| own.0))?,
            &second.map(|own| own),
            resolution,
            threads,
        )?]
    } else {
        threads.map(curves.iter(), |(curve, design)| {
            Sides::new(own, curve, design, resolution, Threads::ONE)
        })?
    };
    let is_by_support = average == Average::Weighted;
    let has_gap = all.iter().any(Option::is_none);
    let all: Vec<_> = all.into_iter().flatten().collect();
    if all.is_empty() || has_gap && !is_by_support {
        return Ok(Err(Reason::Undefined));
    }
    if all.iter().any(|sides| sides.totals.contains(&0.0)) {
        return Ok(Err(Reason::OneClass));
    }
    let support: f64 = all.iter().map(|sides| sides.totals[0]).sum();
    let share = |sides: &Sides| {
        if is_by_support { sides.totals[0] / support } else { 1.0 / all.len() as f64 }
    };
    let mean = |term: &dyn Fn(&Sides) -> f64| {
        all.iter().map(|sides| share(sides) * term(sides)).sum::<f64>()
    };
    let (value, slack) = (mean(&|sides| sides.value), mean(&|sides| sides.slack));
    let steps = [0, 1]
        .map(|side| all.iter().map(|sides| share(sides) * sides.steps[side]).fold(0.0, f64::max));
    // By support, a positive also moves the mean towards its own class's value.
    let pull = |sides: &Sides| if is_by_support { (sides.value - value) / support } else { 0.0 };
    let found = if let Design::Clusters(buckets) = &first.1 {
        let mut without = vec![Some(value); buckets.len()];
        for sides in &all {
            for ((without, change), bucket) in
                without.iter_mut().zip(sides.changes(false)).zip(&sides.buckets)
            {
                *without = without.zip(change).map(|(sum, change)| {
                    sum + share(sides) * change - bucket.weights[0] * pull(sides)
                });
            }
        }
        let without: Vec<_> = without
            .into_iter()
            .enumerate()
            .filter(|own| all[0].has_rows_in(own.0))
            .map(|own| own.1)
            .collect();
        Variation::of_buckets(value, &without, steps, [0.0, 1.0]).map(|found| Variation {
            bias: 0.0,
            slack,
            ..found
        })
    } else {
        let of_positives = |sides: &Sides| {
            share(sides).powi(2) * sides.variances[0]
                + sides.units[0] * sides.totals[0] * pull(sides).powi(2)
        };
        let in_a_row = if average == Average::Micro { curves.len() as f64 } else { 1.0 };
        let error = if is_multilabel {
            all.iter()
                .map(|sides| {
                    (in_a_row * (of_positives(sides) + share(sides).powi(2) * sides.variances[1]))
                        .sqrt()
                })
                .sum()
        } else {
            all.iter().map(of_positives).sum::<f64>().sqrt()
                + mean(&|sides| ((in_a_row - 1.0).max(1.0) * sides.variances[1]).sqrt())
        };
        Ok(Variation {
            value,
            variance: error * error,
            steps,
            slack,
            method: Method::Bound,
            worth: all[0].worth(),
            ..Variation::default()
        })
    };
    // A positive counts towards the precision at its own score, which flatters a class of few.
    let bias = mean(&|sides| {
        if kind == ScoreMetric::AveragePrecision {
            (1.0 - sides.value) * sides.units[0] / sides.totals[0]
        } else {
            0.0
        }
    });
    Ok(found.and_then(|found| {
        // A cluster's rows seldom all rank together, as this bias takes them to.
        let margin = if found.method == Method::Bound { 2.0 } else { 1.0 };
        if margin * bias > error_of(found.variance, found.steps) {
            Err(Reason::ThinClasses)
        } else {
            Ok(found)
        }
    }))
}
