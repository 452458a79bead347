//! Paired tests of two models' predicted labels.

use super::changes::{Change, Test, Tested, Units};
use super::{Effects, Method, Reason};
use crate::Result;
use crate::counts::NO_ANSWER;
use crate::labels::{Label, Labels};
use crate::metrics::{Metric, Question, Setting, Statistic, ZeroDivision};

/// A metric of labels that are their places. One that no row has may have any other place.
#[derive(Clone)]
pub struct OfPlaces {
    pub metric: Metric,
    pub classes: usize,
    pub positive: u32,
    /// Those that an average is taken over, if not all.
    pub listed: Option<Vec<u32>>,
}

/// How one model's metric moves.
pub struct Influences {
    value: f64,
    bias: f64,
    /// The most that one row moves it.
    step: f64,
    pub of_cells: Vec<f64>,
}

impl OfPlaces {
    /// Each cell has a true label, the baseline's and the model's. `model` is 0 for the baseline.
    pub fn influences(
        &self,
        cells: &[[u32; 3]],
        model: usize,
        units: Units<'_>,
    ) -> Result<std::result::Result<Influences, Reason>> {
        let (metric, weights) = (self.metric, units.weights.unwrap_or_default());
        let cells: Vec<_> = cells.iter().map(|cell| [cell[0], cell[1 + model]]).collect();
        let listed = self.listed.clone().unwrap_or_else(|| used(cells.as_flattened()));
        let values = listed.into_iter().map(|place| Label::Int(place.into())).collect();
        let question = Question {
            metric,
            positive: Label::Int(self.positive.into()),
            labels: Some(Labels { values, ..Labels::numbered(1)? }),
            zero_division: ZeroDivision::Undefined,
        };
        let amounts = [weights, units.squares.unwrap_or(weights)];
        Ok(Effects::of_cells(&question, self.classes, &cells, amounts)?.and_then(|effects| {
            let (mut value, mut slope) = (effects.value, 1.0);
            // A ratio comes as its share of itself plus one.
            if (metric.range[1] - metric.range[0]).is_infinite() {
                if value == 1.0 {
                    return Err(Reason::Undefined);
                }
                (value, slope) = (value / (1.0 - value), (1.0 - value).powi(-2));
            }
            let of_cell = |&[t, p]: &[u32; 2]| metric.sign * slope * effects.of_row(t, p);
            Ok(Influences {
                value: metric.sign * value,
                bias: metric.sign * effects.bias,
                step: slope * effects.steps[0].max(effects.steps[1]),
                of_cells: cells.iter().map(of_cell).collect(),
            })
        }))
    }

    /// Over only the labels that these cells have: other models and groups must not change a test.
    pub fn change(&self, cells: &[[u32; 3]], units: Units<'_>) -> Result<Tested> {
        let used = used(cells.as_flattened());
        let place = |label: u32, beyond: usize| {
            used.binary_search(&label).map_or(beyond as u32, |place| place as u32)
        };
        let listed = self.listed.as_ref().map(|listed| {
            listed.iter().zip(used.len()..).map(|(&label, beyond)| place(label, beyond)).collect()
        });
        let positive = place(self.positive, used.len());
        let cells: Vec<_> =
            cells.iter().map(|cell| cell.map(|own| place(own, NO_ANSWER as usize))).collect();
        Self { metric: self.metric, classes: used.len(), positive, listed }.over_all(&cells, units)
    }

    fn over_all(&self, cells: &[[u32; 3]], units: Units<'_>) -> Result<Tested> {
        let (metric, weights) = (self.metric, units.weights.unwrap_or_default());
        if weights.iter().all(|&weight| weight == 0.0) {
            return Ok(Err(Reason::Undefined));
        }
        if weights.iter().any(|&weight| weight < 0.0) {
            return Ok(Err(Reason::NegativeWeights));
        }
        let statistic = metric.statistic(Setting {
            multilabel: false,
            classes: self.classes,
            over_all_classes: self.listed.as_ref().is_none_or(|listed| {
                used(listed).partition_point(|&own| (own as usize) < self.classes) == self.classes
            }),
            all_answered: !cells.as_flattened().contains(&NO_ANSWER),
        });
        if Metric::of_all_rows(statistic).is_some() {
            return Ok(of_shares(metric, statistic == Statistic::Answered, cells, units));
        }
        let models = (self.influences(cells, 0, units)?, self.influences(cells, 1, units)?);
        let truths = cells.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
        let true_classes = used(&truths.map(|(cell, _)| cell[0]).collect::<Vec<_>>());
        let test = || {
            let (a, b) = (models.0?, models.1?);
            if true_classes.len() < 2 && !metric.suits_one_class() {
                return Err(Reason::OneClass);
            }
            if metric.needs_positive_class() {
                units.check_spread(|at| cells[at][0] == self.positive)?;
            } else if let [first, _] = true_classes[..] {
                units.check_spread(|at| cells[at][0] == first)?;
            }
            let (centre, unseen) =
                ((b.value - b.bias) - (a.value - a.bias), a.step.max(b.step).powi(2) / 2.0);
            let gain = |at: usize| b.of_cells[at] - a.of_cells[at];
            let test = units.t_test(centre, gain, unseen, Method::Jackknife)?;
            Ok(Change { values: [a.value, b.value], test })
        };
        Ok(test())
    }
}

/// The distinct labels, sorted.
fn used(labels: &[u32]) -> Vec<u32> {
    let mut used = labels.to_vec();
    used.sort_unstable();
    used.dedup();
    used.pop_if(|last| *last == NO_ANSWER);
    used
}

/// Of the rows that are right, or wrong, or have an answer.
fn of_shares(metric: Metric, of_answers: bool, cells: &[[u32; 3]], units: Units<'_>) -> Tested {
    let score = |at: usize, model: usize| {
        let (truth, predicted) = (cells[at][0], cells[at][1 + model]);
        let is_good = if of_answers { predicted != NO_ANSWER } else { predicted == truth };
        if is_good == (metric.higher_is_better == (metric.sign > 0.0)) { metric.sign } else { 0.0 }
    };
    let sum = |of: &dyn Fn(usize) -> f64| {
        (0..cells.len()).fold(0.0, |sum, at| sum + of(at) * units.weight(at))
    };
    let (rows, gain) = (sum(&|_| 1.0), |at: usize| score(at, 1) - score(at, 0));
    let values = [0, 1].map(|model| sum(&|at| score(at, model)) / rows);
    let are_whole = (0..cells.len()).all(|at| units.weight(at).fract() == 0.0);
    let test = if units.buckets.is_none() && units.squares.is_none() && are_whole {
        let [won, lost] = [1.0, -1.0].map(|sign| sum(&|at| f64::from(gain(at) == sign)));
        Test::Signs { won, lost, rows }
    } else {
        let (centre, unseen) = (values[1] - values[0], (units.typical_row() / rows).powi(2));
        units.t_test(centre, |at| (gain(at) - centre) / rows, unseen, Method::Jackknife)?
    };
    Ok(Change { values, test })
}
