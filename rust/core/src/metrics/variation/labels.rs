//! The variation of a metric of labels.

use super::class_sums::{ClassTables, Effects, Summed, class_tables, less};
use super::{
    Found, Reason, Second, Variation, clumps, error_of, multilabel, typical_weight, worth,
};
use crate::Result;
use crate::counts::{Cells, GroupedCounts, LabelCounts, NO_ANSWER, Pairs, Tables};
use crate::metrics::{Metric, Question, Setting, Statistic};
use crate::runtime::interruption;

pub fn of_labels(
    question: &Question,
    counts: &LabelCounts,
    design: Second<'_, LabelCounts>,
) -> Result<Found> {
    let question = &Question { metric: question.metric.unsigned(), ..question.clone() };
    let (totals, shapes) = counts.totals(None)?;
    let answer = question.answer(&totals, shapes)?;
    let Some(value) = answer.value.filter(|value| value.is_finite()) else {
        return Ok(Err(Reason::Undefined));
    };
    let statistic = question.metric.statistic(setting(question, counts));
    let is_of_all_rows = Metric::of_all_rows(statistic).is_some();
    let tables = class_tables(&totals.tables);
    if tables.as_flattened().iter().any(|&count| count < 0.0) {
        return Ok(Err(Reason::NegativeWeights));
    }
    if has_one_class(question, counts, &totals.tables)
        && !question.metric.suits_one_class()
        && !is_of_all_rows
    {
        return Ok(Err(Reason::OneClass));
    }
    if let (Second::Rows, true) = (design, is_of_all_rows || statistic == Statistic::Share) {
        let rows = if is_of_all_rows { tables[0].iter().sum() } else { answer.denominator };
        return Ok(Ok(Variation::of_share(value, rows)));
    }
    if let Some(found) = multilabel::of_whole_rows(question, counts, design)? {
        return Ok(found);
    }
    // Metrics that are one quantity get one interval.
    let metric = Metric::of_all_rows(statistic).unwrap_or(question.metric);
    let question = &Question { metric, ..question.clone() };
    let summed = Summed::new(question, &totals.labels, &tables, shapes.is_some())?;
    let (squares, square_tables) = match design {
        Second::Rows => (counts, tables.clone()),
        Second::Weights(squares) => (squares, class_tables(&squares.totals(None)?.0.tables)),
        Second::Clusters(buckets) => return by_bucket(&summed, &tables, buckets),
    };
    let effects = match summed.effects(&tables, &square_tables) {
        Ok(effects) => effects,
        Err(reason) => return Ok(Err(reason)),
    };
    let variance = match (counts, squares) {
        (LabelCounts::Single(own), LabelCounts::Single(squares)) => {
            Ok(of_rows(&effects, own, squares))
        }
        _ => {
            multilabel::variance(question, &effects, [counts, squares], [&tables, &square_tables])?
        }
    };
    Ok(variance.and_then(|variance| {
        let Effects { value, bias, steps, .. } = effects;
        let error = error_of(variance, steps);
        summed.check_not_thin(&tables, |class| effects.row_weights[class][0], error)?;
        let worth_of = |(table, weights): (&[f64; 4], &[f64; 2])| {
            let cells = Cells::new(*table);
            worth([cells.support(), cells.tn + cells.fp], *weights)
        };
        let mut by_class = tables.iter().zip(&effects.row_weights).map(worth_of);
        let worth = match shapes {
            Some(_) => by_class.next().unwrap_or_default().iter().sum(),
            None => by_class.map(|[of_positives, _]| of_positives).sum(),
        };
        let steps = match shapes.filter(|_| !metric.needs_positive_class()) {
            Some(shapes) => {
                let most = multilabel::most_mistakes(shapes, totals.labels.len());
                let clumps = clumps(steps.map(|own| own * most), value, variance, summed.bounds());
                [0, 1].map(|side| clumps[side].max(steps[side]))
            }
            None => steps,
        };
        Ok(Variation { value, bias, variance, steps, worth, ..Variation::default() })
    }))
}

fn setting(question: &Question, counts: &LabelCounts) -> Setting {
    let (labels, pairs) = (counts.labels(), counts.pairs().ok());
    let listed = question.labels.as_ref().map(|listed| listed.sorted());
    Setting {
        multilabel: pairs.is_none(),
        classes: labels.len(),
        over_all_classes: listed
            .is_none_or(|listed| labels.values.iter().all(|own| listed.position(own).is_some())),
        all_answered: pairs.is_none_or(|pairs| pairs.cells.iter().all(|cell| cell[2] != NO_ANSWER)),
    }
}

fn has_one_class(question: &Question, counts: &LabelCounts, tables: &Tables) -> bool {
    match counts {
        LabelCounts::Single(_) => tables.iter().filter(|own| own.support() > 0.0).count() < 2,
        LabelCounts::Multilabel(all) => {
            let positive = all
                .labels
                .position(&question.positive)
                .filter(|_| question.metric.needs_positive_class());
            let cells = positive.map_or_else(|| tables.pooled(), |at| tables.cells(at));
            cells.support() == 0.0 || cells.tn + cells.fp == 0.0
        }
    }
}

/// A few heavy rows may happen to be right, so it is at least as if weights went by class alone.
fn of_rows(effects: &Effects, counts: &Pairs, squares: &Pairs) -> f64 {
    let sum = |pairs: &Pairs, weight: &dyn Fn(usize) -> f64| {
        let cells = pairs.cells.iter().enumerate();
        cells
            .map(|(at, &[_, t, p])| {
                pairs.amounts.real(at) * weight(t as usize) * effects.of_row(t, p).powi(2)
            })
            .sum::<f64>()
    };
    sum(squares, &|_| 1.0).max(sum(counts, &|class| effects.row_weights[class][0]))
}

fn by_bucket(summed: &Summed, tables: &ClassTables, buckets: &LabelCounts) -> Result<Found> {
    let (mut without, mut squares) = (Vec::new(), vec![[0.0; 2]; tables.len()]);
    let sides = |table: &[f64; 4]| [Cells::new(*table).support(), table[0] + table[1]];
    for bucket in 0..buckets.groups().len() {
        interruption::check_after(256 * tables.len())?;
        let own = class_tables(&match buckets {
            LabelCounts::Single(pairs) => {
                let cell = |at: usize| {
                    (
                        pairs.cells[at][1] as usize,
                        pairs.cells[at][2] as usize,
                        pairs.amounts.real(at),
                    )
                };
                Tables::of_pairs(pairs.labels.len(), pairs.span(bucket).map(cell))
            }
            LabelCounts::Multilabel(_) => buckets.totals(Some(bucket))?.0.tables,
        });
        for (squares, [positives, negatives]) in squares.iter_mut().zip(own.iter().map(sides)) {
            *squares = [squares[0] + positives * positives, squares[1] + negatives * negatives];
        }
        let rest = tables
            .iter()
            .zip(&own)
            .map(|(all, own)| std::array::from_fn(|at| less(all[at], own[at])));
        without.extend((own[0] != [0.0; 4]).then(|| summed.value(rest)));
    }
    let cluster = |class: usize, is_positive: bool| {
        let side = usize::from(!is_positive);
        typical_weight(squares[class][side], sides(&tables[class])[side])
    };
    let Some((value, steps)) =
        summed.value(tables.iter().copied()).zip(summed.steps(tables, cluster))
    else {
        return Ok(Err(Reason::Undefined));
    };
    Ok(Variation::of_buckets(value, &without, steps, summed.bounds()).and_then(|found| {
        let error = error_of(found.variance, found.steps);
        summed.check_not_thin(tables, |class| cluster(class, true), error)?;
        Ok(Variation { bias: if summed.is_over_classes() { found.bias } else { 0.0 }, ..found })
    }))
}
