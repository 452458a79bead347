//! Chooses a threshold.

use super::{ClassMetric, Metric, TableScorer, cells_at, for_each_threshold};
use crate::Result;
use crate::counts::{Cells, Ranking};

#[derive(Debug, Clone, Copy)]
pub enum Goal {
    Metric(Metric),
    /// The least total cost, given that of one false positive and one false negative.
    Cost {
        fp: f64,
        fn_: f64,
    },
}

/// A bound that a threshold has to meet.
#[derive(Debug, Clone, Copy)]
pub struct Constraint {
    /// The argument that set it.
    pub name: &'static str,
    pub metric: ClassMetric,
    pub bound: f64,
    pub is_minimum: bool,
}

impl Constraint {
    /// An undefined value meets no bound.
    #[inline(always)]
    fn holds(&self, cells: Cells) -> bool {
        self.metric.of(cells).value().is_some_and(|value| {
            if self.is_minimum { value >= self.bound } else { value <= self.bound }
        })
    }
}

/// The key of the best threshold, or `None` if it is best to flag nothing, and the goal's value
/// there. Of equally good thresholds, the highest wins.
pub fn best_threshold(
    ranking: &dyn Ranking,
    goal: Goal,
    constraints: &[Constraint],
) -> Result<(Option<u64>, f64)> {
    if ranking.totals().contains(&0.0) {
        refuse!("Choosing a threshold needs both positive and negative rows.");
    }
    let best = match goal {
        Goal::Cost { fp, fn_ } => {
            optimum(ranking, constraints, false, |cells| fp * cells.fp + fn_ * cells.fn_)
        }
        Goal::Metric(metric) => {
            let mut scorer = TableScorer::new(metric, 0.0)?;
            optimum(ranking, constraints, metric.higher_is_better, |cells| scorer.score(cells))
        }
    };
    if let Some(best) = best {
        return Ok(best);
    }
    let reachable = constraints.iter().enumerate().filter_map(|(index, constraint)| {
        let others: Vec<_> = constraints
            .iter()
            .enumerate()
            .filter(|other| other.0 != index)
            .map(|other| *other.1)
            .collect();
        let value = |cells| constraint.metric.of(cells).value().unwrap_or(f64::NAN);
        let (_, closest) = optimum(ranking, &others, constraint.is_minimum, value)
            .or_else(|| optimum(ranking, &[], constraint.is_minimum, value))?;
        Some(format!("{}={:?} (it reaches {closest:?})", constraint.name, constraint.bound))
    });
    let reachable = reachable.collect::<Vec<_>>().join(" and ");
    if reachable.is_empty() {
        refuse!("The metric is undefined at every threshold.");
    }
    refuse!(
        "No threshold gives the metric a value under {reachable}. Loosen a constraint to what \
         it reaches."
    )
}

#[inline(always)]
fn optimum(
    ranking: &dyn Ranking,
    constraints: &[Constraint],
    highest: bool,
    mut value: impl FnMut(Cells) -> f64,
) -> Option<(Option<u64>, f64)> {
    let sign = if highest { 1.0 } else { -1.0 };
    let mut best = (None, f64::NEG_INFINITY);
    let mut consider = |key, cells| {
        let signed = sign * value(cells);
        if signed > best.1 && constraints.iter().all(|constraint| constraint.holds(cells)) {
            best = (key, signed);
        }
    };
    consider(None, cells_at(0.0, 0.0, ranking.totals()));
    for_each_threshold(ranking, |key, cells| consider(Some(key), cells));
    (best.1 > f64::NEG_INFINITY).then_some((best.0, sign * best.1))
}
