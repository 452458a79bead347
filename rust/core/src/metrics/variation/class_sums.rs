//! Any metric of labels as a function of sums over the classes, and how each count moves it.

use super::{Reason, error_of, typical_weight};
use crate::Result;
use crate::counts::{Amounts, Cells, FN, FP, TN, TP, Tables};
use crate::labels::Labels;
use crate::metrics::{Average, Formula, Metric, Question, Ratio, Statistic, no_answer, unit_scale};

type Sums = [f64; 4];

/// A table for each class, and last one for no answer.
pub type ClassTables = Vec<[f64; 4]>;

pub fn class_tables(tables: &Tables) -> ClassTables {
    tables.iter().chain([no_answer(tables)]).map(Cells::to_array).collect()
}

pub struct Summed {
    metric: Metric,
    /// Whether each table has a part in the metric.
    is_included: Vec<bool>,
    /// How many listed labels no row has.
    absent: usize,
    is_multilabel: bool,
    scale: f64,
}

impl Summed {
    pub fn new(
        question: &Question,
        labels: &Labels,
        tables: &ClassTables,
        is_multilabel: bool,
    ) -> Result<Self> {
        let metric = question.metric.unsigned();
        let listed = match &question.labels {
            _ if metric.needs_positive_class() => vec![labels.position(&question.positive)],
            Some(listed) if metric.is_average() => labels.positions(listed, "labels")?,
            _ => (0..labels.len()).map(Some).collect(),
        };
        let mut is_included = vec![false; tables.len()];
        listed.iter().flatten().for_each(|&class| is_included[class] = true);
        is_included[labels.len()] = matches!(metric.formula, Formula::Classes(_));
        let absent = listed.iter().filter(|class| class.is_none()).count();
        Ok(Self {
            metric,
            is_included,
            absent,
            is_multilabel,
            scale: unit_scale(tables[0].iter().sum()),
        })
    }

    fn terms(&self, table: [f64; 4]) -> Sums {
        let cells = Cells::new(table.map(|own| own * self.scale));
        match self.metric.formula {
            Formula::PerClass(metric, average @ (Average::Macro | Average::Weighted)) => {
                let value =
                    metric.of(cells).value().unwrap_or(f64::from(!metric.higher_is_better()));
                let weight = if average == Average::Macro { 1.0 } else { cells.support() };
                [weight * value, weight, 0.0, 0.0]
            }
            Formula::Classes(formula) => {
                let [first, second, third] = (formula.terms)(cells);
                [first, second, third, 0.0]
            }
            _ => cells.to_array(),
        }
    }

    /// A ratio with no upper bound comes as its share of itself plus one.
    fn finish(&self, sums: Sums) -> Option<f64> {
        let pooled = Cells::new(sums);
        let as_tables = || Tables {
            amounts: Amounts::Real(sums.into()),
            unanswered: pooled.support() - pooled.predicted(),
        };
        let mut ratio = match self.metric.formula {
            Formula::PerClass(_, Average::Macro | Average::Weighted) => {
                Ratio::new(sums[0], sums[1])
            }
            Formula::PerClass(metric, _) => metric.of(pooled),
            Formula::Binary(formula) => formula(pooled),
            Formula::Classes(formula) => (formula.finish)([sums[0], sums[1], sums[2]]),
            Formula::Answers(formula) => formula(&as_tables()),
            Formula::Rows(formula) => {
                formula(&as_tables(), self.is_multilabel.then(Default::default).as_ref())
            }
            _ => return None,
        };
        if self.metric.range.iter().any(|end| end.is_infinite()) {
            ratio.denominator += ratio.numerator;
        }
        ratio.value().filter(|value| value.is_finite())
    }

    fn sums(&self, tables: impl Iterator<Item = [f64; 4]> + Clone) -> Sums {
        let absent = [tables.clone().next().unwrap_or_default().iter().sum(), 0.0, 0.0, 0.0];
        let included = tables.zip(&self.is_included).filter(|own| *own.1).map(|own| own.0);
        let all = included.chain(std::iter::repeat_n(absent, self.absent));
        all.map(|table| self.terms(table))
            .fold([0.0; 4], |sums, terms| std::array::from_fn(|at| sums[at] + terms[at]))
    }

    pub fn value(&self, tables: impl Iterator<Item = [f64; 4]> + Clone) -> Option<f64> {
        self.finish(self.sums(tables))
    }

    /// Those of [`Self::value`].
    pub fn bounds(&self) -> [f64; 2] {
        [if self.metric.range == [-1.0, 1.0] { -1.0 } else { 0.0 }, 1.0]
    }

    /// How the value changes when each count alone changes by `change(class, corner)`.
    fn changes(
        &self,
        tables: &ClassTables,
        change: impl Fn(usize, usize) -> f64,
    ) -> Option<ClassTables> {
        let sums = self.sums(tables.iter().copied());
        let (value, mut changes) = (self.finish(sums)?, vec![[0.0; 4]; tables.len()]);
        for (class, table) in tables.iter().enumerate().filter(|own| self.is_included[own.0]) {
            let before = self.terms(*table);
            for corner in (0..4).filter(|&corner| change(class, corner) != 0.0) {
                let mut changed = *table;
                changed[corner] = less(changed[corner], -change(class, corner));
                let after = self.terms(changed);
                changes[class][corner] = self
                    .finish(std::array::from_fn(|at| sums[at] - before[at] + after[at]))?
                    - value;
            }
        }
        Some(changes)
    }

    /// How far one more row could lower the value, and raise it. `weight` gives that of a class's
    /// positives, or of its negatives.
    pub fn steps(
        &self,
        tables: &ClassTables,
        weight: impl Fn(usize, bool) -> f64,
    ) -> Option<[f64; 2]> {
        let changes =
            self.changes(tables, |class, corner| weight(class, corner == FN || corner == TP))?;
        let passed_over: f64 = changes.iter().map(|own| own[TN]).sum();
        Some([-1.0, 1.0].map(|sign| {
            // The greatest effect in a corner, with its class, and the next greatest.
            let leading = |corner: usize, classes: usize| {
                let effects = changes[..classes].iter().map(|own| sign * (own[corner] - own[TN]));
                effects.enumerate().fold(
                    (0, [f64::NEG_INFINITY; 2]),
                    |(at, [top, next]), (class, own)| {
                        if own > top { (class, [own, top]) } else { (at, [top, next.max(own)]) }
                    },
                )
            };
            let classes = changes.len() - 1;
            let ((missed, misses), (flagged, alarms)) =
                (leading(FN, classes), leading(FP, classes + 1));
            let mistake = if missed == flagged {
                (misses[0] + alarms[1]).max(misses[1] + alarms[0])
            } else {
                misses[0] + alarms[0]
            };
            let alone = if self.is_multilabel { alarms[0] } else { mistake };
            (sign * passed_over + leading(TP, classes).1[0].max(mistake).max(alone)).max(0.0)
        }))
    }

    /// `squares` has the same tables, counted with the squares of the weights.
    pub fn effects(
        &self,
        tables: &ClassTables,
        squares: &ClassTables,
    ) -> std::result::Result<Effects, Reason> {
        let row = |class: usize, corner: usize| {
            typical_weight(squares[class][corner], tables[class][corner]).min(tables[class][corner])
        };
        let value = self.value(tables.iter().copied()).ok_or(Reason::Undefined)?;
        let mut slopes =
            self.changes(tables, |class, corner| -row(class, corner)).ok_or(Reason::FewRows)?;
        let mut bias = 0.0;
        for (class, corner) in
            (0..tables.len()).flat_map(|class| (0..4).map(move |corner| (class, corner)))
        {
            let slope = &mut slopes[class][corner];
            *slope = if *slope == 0.0 { 0.0 } else { -*slope / row(class, corner) };
            bias -= tables[class][corner] * *slope;
        }
        let side = |table: &[f64; 4], is_positive| {
            if is_positive { table[TP] + table[FN] } else { table[TN] + table[FP] }
        };
        let weight = |class: usize, is_positive| {
            typical_weight(side(&squares[class], is_positive), side(&tables[class], is_positive))
        };
        Ok(Effects {
            value,
            bias: if self.is_over_classes() { bias } else { 0.0 },
            steps: self.steps(tables, weight).ok_or(Reason::FewRows)?,
            row_weights: (0..tables.len())
                .map(|class| [true, false].map(|side| weight(class, side)))
                .collect(),
            passed_over: slopes.iter().map(|own| own[TN]).sum(),
            slopes,
        })
    }

    /// Whether it is a mean over classes, whose biases add up while their noise averages out.
    pub fn is_over_classes(&self) -> bool {
        matches!(self.metric.statistic, Statistic::Macro | Statistic::Weighted | Statistic::Recalls)
    }

    /// Refuses a mean over classes whose remaining bias may be large beside the `error`. A class
    /// of m rows has about 1/m², once the jackknife has taken off its 1/m, and less near perfection.
    pub fn check_not_thin(
        &self,
        tables: &ClassTables,
        row_weight: impl Fn(usize) -> f64,
        error: f64,
    ) -> std::result::Result<(), Reason> {
        let value = self.value(tables.iter().copied()).unwrap_or(0.5);
        let shortfall = if self.metric.higher_is_better { 1.0 - value } else { value };
        let (mut bias, mut shares) = (0.0, 0.0);
        for class in (0..tables.len() - 1).filter(|&class| self.is_included[class]) {
            let support = Cells::new(tables[class]).support();
            let rows = if support > 0.0 { support / row_weight(class) } else { 0.0 };
            let is_by_support = self.metric.statistic == Statistic::Weighted;
            let share = if is_by_support {
                support
            } else {
                f64::from(support > 0.0 || matches!(self.metric.formula, Formula::PerClass(..)))
            };
            let own = (4.0 * (shortfall + 1.0 / rows)).min(1.0) / (1.0 + rows * rows);
            (bias, shares) = (bias + share * own, shares + share);
        }
        if self.is_over_classes() && bias > shares * error {
            Err(Reason::ThinClasses)
        } else {
            Ok(())
        }
    }
}

/// What is left of a count, without the rounding noise where nothing is.
pub fn less(count: f64, taken: f64) -> f64 {
    if count - taken > 1e-12 * count { count - taken } else { 0.0 }
}

/// How a metric of labels moves when a row is left out.
pub struct Effects {
    pub value: f64,
    pub bias: f64,
    pub steps: [f64; 2],
    /// For each class, the typical weight of its positives and of its negatives.
    pub row_weights: Vec<[f64; 2]>,
    /// For each class and corner, the change for each unit of weight.
    pub slopes: ClassTables,
    passed_over: f64,
}

impl Effects {
    /// For single labels that are their places, from each `[true, predicted]` cell's weight and
    /// squared weights.
    pub fn of_cells(
        question: &Question,
        classes: usize,
        cells: &[[u32; 2]],
        [weights, squares]: [&[f64]; 2],
    ) -> Result<std::result::Result<Self, Reason>> {
        let [tables, squares] = [weights, squares].map(|amounts| {
            let pairs =
                cells.iter().zip(amounts).map(|(&[t, p], &own)| (t as usize, p as usize, own));
            class_tables(&Tables::of_pairs(classes, pairs))
        });
        let summed = Summed::new(question, &Labels::numbered(classes)?, &tables, false)?;
        Ok(summed.effects(&tables, &squares).and_then(|effects| {
            let spread = effects.slopes.iter().zip(&squares).flat_map(|(slopes, squares)| {
                (0..4).map(|at| squares[at] * slopes[at] * slopes[at])
            });
            let error = error_of(spread.sum(), effects.steps);
            summed
                .check_not_thin(&tables, |class| effects.row_weights[class][0], error)
                .map(|()| effects)
        }))
    }

    /// Of a single-label row, for each unit of its weight.
    pub fn of_row(&self, truth: u32, predicted: u32) -> f64 {
        let (truth, predicted) = (truth as usize, (predicted as usize).min(self.slopes.len() - 1));
        let beyond =
            |class: usize, corner: usize| self.slopes[class][corner] - self.slopes[class][TN];
        self.passed_over
            + if truth == predicted {
                beyond(truth, TP)
            } else {
                beyond(truth, FN) + beyond(predicted, FP)
            }
    }
}
