//! The variation of a metric of multilabel rows, whose labels are not independent.
//!
//! The counts keep each row's numbers of hits, false alarms and misses, but not which labels those
//! were. That settles a mean over rows and a pooled metric. For a mean over labels, it shows by how
//! much the labels of a row vary together.

use super::class_sums::{ClassTables, Effects, Summed};
use super::means::Moments;
use super::{Design, Found, Reason, Second};
use crate::Result;
use crate::counts::{Cells, GroupedCounts, LabelCounts, Shapes};
use crate::metrics::{Average, Formula, Metric, Question, Statistic};

/// `None` unless the metric is a mean over multilabel rows.
pub fn of_whole_rows(
    question: &Question,
    counts: &LabelCounts,
    design: Second<'_, LabelCounts>,
) -> Result<Option<Found>> {
    let (LabelCounts::Multilabel(_), true) = (counts, question.metric.needs_whole_rows()) else {
        return Ok(None);
    };
    let of_row = |cells: Cells| match question.metric.formula {
        Formula::PerClass(metric, _) => {
            metric.of(cells).value().unwrap_or(f64::from(!metric.higher_is_better()))
        }
        _ => f64::from(
            (cells.fp + cells.fn_ == 0.0) == (question.metric.statistic == Statistic::Right),
        ),
    };
    let moments = |counts: &LabelCounts, group| {
        let rows =
            shapes_of(counts, group)?.into_iter().flat_map(|own| own.iter(counts.labels().len()));
        Result::Ok(Moments::of(rows.map(|(cells, weight)| (of_row(cells), weight))))
    };
    let design = match design {
        Second::Rows => Design::Rows,
        Second::Weights(squares) => Design::Weights(moments(squares, None)?),
        Second::Clusters(all) => {
            let buckets = 0..all.groups().len();
            Design::Clusters(buckets.map(|at| moments(all, Some(at))).collect::<Result<_>>()?)
        }
    };
    Ok(Some(moments(counts, None)?.variation(&design, 1.0, true)))
}

fn shapes_of(counts: &LabelCounts, group: Option<usize>) -> Result<Option<&Shapes>> {
    let LabelCounts::Multilabel(all) = counts else { return Ok(None) };
    Ok(Some(&all.of(group)?.shapes))
}

/// How many labels one row can well get wrong: all that the fullest row has, and as many others.
pub fn most_mistakes(shapes: &Shapes, labels: usize) -> f64 {
    let sizes = shapes.iter(labels).map(|(cells, _)| cells.total() - cells.tn);
    (2.0 * sizes.fold(1.0, f64::max)).min(labels as f64)
}

/// Each pair has the counts by weight, and then by squared weight.
pub fn variance(
    question: &Question,
    effects: &Effects,
    counts: [&LabelCounts; 2],
    [tables, squares]: [&ClassTables; 2],
) -> Result<std::result::Result<f64, Reason>> {
    let apart = variance_apart(effects, tables, squares);
    if question.metric.needs_positive_class() {
        return Ok(Ok(apart));
    }
    let Some(shapes) = shapes_of(counts[1], None)?.filter(|shapes| shapes.are_known()) else {
        return Ok(Err(Reason::LabelsApart));
    };
    let formula = match question.metric.formula {
        Formula::PerClass(metric, _) => Formula::PerClass(metric, Average::Micro),
        other => other,
    };
    let pooled = Question {
        metric: Metric { formula, ..question.metric },
        labels: None,
        ..question.clone()
    };
    let labels = counts[0].labels();
    Ok(Summed::new(&pooled, labels, tables, true)?.effects(tables, squares).map(|pooled| {
        let slopes = pooled_slopes(&pooled, tables);
        let mut rows: Vec<_> = shapes
            .iter(labels.len())
            .map(|(cells, weight)| {
                let terms = cells.to_array().into_iter().zip(slopes);
                let (together, apart) =
                    terms.fold((0.0, 0.0), |(sum, squares), (labels, slope)| {
                        (sum + labels * slope, squares + labels * slope * slope)
                    });
                (cells.total() - cells.tn, weight * together * together, weight * apart)
            })
            .collect();
        let is_pooled = !matches!(
            question.metric.formula,
            Formula::PerClass(_, Average::Macro | Average::Weighted)
        );
        if is_pooled && question.labels.is_none() {
            let by_weight = |sum: f64, at: usize| {
                sum + squares[at]
                    .iter()
                    .zip(slopes)
                    .map(|(own, slope)| own * slope * slope)
                    .sum::<f64>()
            };
            let plain = (0..labels.len()).fold(0.0, by_weight);
            let together: f64 = rows.iter().map(|row| row.1).sum();
            return if plain > 0.0 {
                together * (variance_by_class(&pooled, tables) / plain).max(1.0)
            } else {
                0.0
            };
        }
        // Rare labels, which count most in a mean over labels, may come only in the fuller rows.
        rows.sort_by(|first, second| second.0.total_cmp(&first.0));
        let all: f64 = rows.iter().map(|row| row.2).sum();
        let (mut sums, mut factor) = ([0.0; 2], 1.0f64);
        for alike in rows.chunk_by(|first, second| first.0 == second.0) {
            sums = alike.iter().fold(sums, |sums, row| [sums[0] + row.1, sums[1] + row.2]);
            factor = if sums[1] > all / 5.0 { factor.max(sums[0] / sums[1]) } else { factor };
        }
        apart * factor
    }))
}

/// The change for one more label in each corner, which a pooled metric has alike for all labels.
fn pooled_slopes(effects: &Effects, tables: &ClassTables) -> [f64; 4] {
    std::array::from_fn(|corner| {
        let all = tables.iter().zip(&effects.slopes).take(tables.len() - 1);
        let (sum, weight) = all.fold((0.0, 0.0), |(sum, weight), (table, slopes)| {
            (sum + table[corner] * slopes[corner], weight + table[corner])
        });
        if weight > 0.0 { sum / weight } else { 0.0 }
    })
}

/// As if weights went by each label's truth alone.
fn variance_by_class(effects: &Effects, tables: &ClassTables) -> f64 {
    let labels = tables.iter().zip(&effects.slopes).zip(&effects.row_weights);
    labels
        .flat_map(|((table, slopes), weights)| {
            (0..4).map(move |at| table[at] * weights[1 - at / 2] * slopes[at] * slopes[at])
        })
        .sum()
}

/// As if the labels of a row were independent.
fn variance_apart(effects: &Effects, tables: &ClassTables, squares: &ClassTables) -> f64 {
    let terms = squares.as_flattened().iter().zip(effects.slopes.as_flattened());
    terms
        .map(|(squares, slope)| squares * slope * slope)
        .sum::<f64>()
        .max(variance_by_class(effects, tables))
}
