//! Chooses a threshold.

use super::{ClassMetric, Cuts, Formula, Metric, ScoreMetric, TableScorer, flag_rate};
use crate::Result;
use crate::counts::{Cells, MOST_STEPS, Ranking};
use crate::runtime::{Threads, in_vectors};

#[derive(Debug, Clone, Copy)]
pub enum Goal {
    Metric(Metric),
    /// The least total cost, given that of one false positive and one false negative.
    Cost {
        fp: f64,
        fn_: f64,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum Bounded {
    Class(ClassMetric),
    FlagRate,
    /// The weight of the rows that are predicted positive.
    Flagged,
}

impl Bounded {
    /// Writes NaN where it is undefined.
    fn score(self, cuts: Cuts<'_>, out: &mut [f64]) {
        match self {
            Self::Class(metric) => cuts.score(metric, f64::NAN, out),
            Self::FlagRate => cuts.fill(out, |cells| flag_rate(cells).value().unwrap_or(f64::NAN)),
            Self::Flagged => cuts.fill(out, Cells::predicted),
        }
    }
}

/// A bound that a threshold has to meet.
#[derive(Debug, Clone, Copy)]
pub struct Constraint {
    /// The argument that set it.
    pub name: &'static str,
    pub metric: Bounded,
    pub bound: f64,
    pub is_minimum: bool,
}

impl Constraint {
    /// Turns the values of the tables that miss the bound into NaN. An undefined one misses it.
    fn strike_out(&self, cuts: Cuts<'_>, values: &mut [f64]) {
        let own = &mut [0.0; MOST_STEPS][..values.len()];
        self.metric.score(cuts, own);
        for (value, own) in values.iter_mut().zip(own) {
            let holds = if self.is_minimum { *own >= self.bound } else { *own <= self.bound };
            *value = if holds { *value } else { f64::NAN };
        }
    }
}

/// The key of the best threshold, or `None` if it is best to flag nothing, and the goal's value
/// there. Of equally good thresholds the highest wins, unless another finds more positives with no
/// more false positives.
pub fn best_threshold(
    ranking: &dyn Ranking,
    goal: Goal,
    constraints: &[Constraint],
    threads: Threads,
) -> Result<(Option<u64>, f64)> {
    if ranking.totals().contains(&0.0) {
        refuse!("Choosing a threshold needs both positive and negative rows.");
    }
    let best = match goal {
        Goal::Cost { fp, fn_ } => optimum(ranking, constraints, false, threads, &|cuts, out| {
            cuts.fill(out, |cells| fp * cells.fp + fn_ * cells.fn_)
        }),
        Goal::Metric(Metric { formula: Formula::Scores(ScoreMetric::Ks), .. }) => {
            let [positives, negatives] = ranking.totals();
            optimum(ranking, constraints, true, threads, &|cuts, out| {
                cuts.fill(out, |cells| (cells.tp / positives - cells.fp / negatives).abs())
            })
        }
        Goal::Metric(metric) => {
            let scorer = TableScorer::new(metric, 0.0)?;
            optimum(ranking, constraints, metric.higher_is_better, threads, &|cuts, out| {
                scorer.score(cuts, out)
            })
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
        let value: Value<'_> = &|cuts, out| constraint.metric.score(cuts, out);
        let (_, closest) = optimum(ranking, &others, constraint.is_minimum, threads, value)
            .or_else(|| optimum(ranking, &[], constraint.is_minimum, threads, value))?;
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

/// Writes what is to be optimised for each of some tables.
type Value<'v> = &'v (dyn Fn(Cuts<'_>, &mut [f64]) + Sync);

/// A threshold, and the value there with the sign that makes higher better.
#[derive(Clone, Copy)]
struct Candidate {
    key: Option<u64>,
    value: f64,
    tp: f64,
    fp: f64,
}

impl Candidate {
    const NONE: Self = Self { key: None, value: f64::NEG_INFINITY, tp: 0.0, fp: f64::NEG_INFINITY };

    /// The better of this and a lower threshold.
    fn or_lower(self, lower: Self) -> Self {
        let dominates = lower.value == self.value && lower.fp <= self.fp && lower.tp > self.tp;
        if lower.value > self.value || dominates { lower } else { self }
    }
}

fn optimum(
    ranking: &dyn Ranking,
    constraints: &[Constraint],
    highest: bool,
    threads: Threads,
    value: Value<'_>,
) -> Option<(Option<u64>, f64)> {
    let (sign, totals) = (if highest { 1.0 } else { -1.0 }, ranking.totals());
    // The best of `best` and some lower thresholds.
    let improve = |best: Candidate, cuts: Cuts<'_>, keys: &[u64]| {
        let values = &mut [0.0; MOST_STEPS][..cuts.tp.len()];
        value(cuts, values);
        constraints.iter().for_each(|constraint| constraint.strike_out(cuts, values));
        let top = in_vectors(
            #[inline(always)]
            || greatest(values, sign),
        );
        let may_dominate = top == best.value && cuts.fp.first().is_some_and(|&fp| fp <= best.fp);
        if top <= best.value && !may_dominate {
            return best;
        }
        let is_top = |value: &f64| sign * value == top;
        let Some(first) = values.iter().position(is_top) else { return best };
        // Only thresholds that add no false positive can beat the first of equals. Of those the
        // last has the most positives, as have any before it that differ by weightless rows.
        let end = first + cuts.fp[first..].partition_point(|&fp| fp <= cuts.fp[first]);
        let last = values[..end].iter().rposition(is_top).unwrap_or(first);
        let at = first + cuts.tp[first..last].partition_point(|&tp| tp < cuts.tp[last]);
        let (key, tp, fp) = (keys.get(at).copied(), cuts.tp[at], cuts.fp[at]);
        best.or_lower(Candidate { key, value: top, tp, fp })
    };
    let of_piece = |piece| {
        let mut best = Candidate::NONE;
        ranking.sweep_piece(piece, true, &mut |steps| {
            best = improve(best, Cuts::of(&steps, totals), steps.keys);
        });
        Ok(best)
    };
    let unflagged = improve(Candidate::NONE, Cuts { tp: &[0.0], fp: &[0.0], totals }, &[]);
    let threads = threads.for_work(32 * ranking.most_thresholds());
    let pieces = threads.map(0..ranking.pieces(), of_piece).ok()?.into_iter();
    let best = pieces.fold(unflagged, Candidate::or_lower);
    (best.value > Candidate::NONE.value).then_some((best.key, sign * best.value))
}

/// The greatest of the values times `sign`, apart from NaN.
#[inline(always)]
fn greatest(values: &[f64], sign: f64) -> f64 {
    let larger = |top: f64, value: f64| if value > top { value } else { top };
    let (mut tops, (full, rest)) = ([f64::NEG_INFINITY; 16], values.as_chunks::<16>());
    for values in full {
        for lane in 0..16 {
            tops[lane] = larger(tops[lane], sign * values[lane]);
        }
    }
    tops.into_iter().chain(rest.iter().map(|value| sign * value)).fold(f64::NEG_INFINITY, larger)
}
