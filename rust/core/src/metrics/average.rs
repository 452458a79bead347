//! Averaging a per-class metric, and the one place that decides what a division by zero gives.

use super::ClassMetric;
use crate::counts::{Cells, Shapes, Totals};
use crate::labels::{Label, Labels};
use crate::{Result, Warning};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Average {
    /// The positive class alone.
    Binary,
    /// The metric of the pooled counts.
    Micro,
    Macro,
    /// By each class's support.
    Weighted,
    /// Over the rows of multilabel data.
    Samples,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ZeroDivision {
    /// The metric's worst value, with a warning. Where less is better, a lone ratio stays undefined.
    Warn,
    /// NaN also leaves the class out of averages.
    Value(f64),
    /// A lone ratio stays undefined, and a class within a mean counts as the metric's worst value.
    Undefined,
}

/// Whether values are shown each on its own, or go into a mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Terms {
    Apart,
    Mean,
}

/// A weighted mean that skips NaN. If the weights add up to zero, it is the plain mean.
#[derive(Default)]
pub struct Averaged {
    sum: f64,
    terms: f64,
    weighted_sum: f64,
    weight: f64,
}

impl Averaged {
    #[inline(always)]
    pub fn add(&mut self, value: f64, weight: f64) {
        if !value.is_nan() {
            self.sum += value;
            self.terms += 1.0;
            self.weighted_sum += value * weight;
            self.weight += weight;
        }
    }

    pub fn mean(&self) -> f64 {
        if self.weight == 0.0 { self.sum / self.terms } else { self.weighted_sum / self.weight }
    }
}

/// Applies per-class metrics to counts, and collects the warnings.
pub struct Scorer<'c> {
    pub totals: &'c Totals,
    /// For multilabel data.
    pub shapes: Option<&'c Shapes>,
    pub zero_division: ZeroDivision,
    /// The class that [`Average::Binary`] scores, and where it is if any row has it.
    positive: (Label, Option<usize>),
    /// Whether `zero_division` has had to stand in.
    pub met_undefined: bool,
    pub warnings: Vec<Warning>,
}

impl<'c> Scorer<'c> {
    pub fn new(
        totals: &'c Totals,
        shapes: Option<&'c Shapes>,
        zero_division: ZeroDivision,
    ) -> Self {
        Self {
            totals,
            shapes,
            zero_division,
            positive: (Label::Null, None),
            met_undefined: false,
            warnings: Vec::new(),
        }
    }

    /// Names the class that is scored against all the others.
    #[inline]
    pub fn choose_positive(&mut self, label: Label) -> Result<()> {
        let position = positive_class(&self.totals.labels, &label)?;
        self.positive = (label, position);
        Ok(())
    }

    /// As [`Self::choose_positive`], for a class that is valid even if no row has it.
    pub fn assume_positive(&mut self, label: Label) {
        let position = self.totals.labels.position(&label);
        self.positive = (label, position);
    }

    #[inline]
    pub fn positive_cells(&self) -> Cells {
        let tables = &self.totals.tables;
        let absent =
            || Cells { tn: tables.iter().next().map_or(0.0, Cells::total), ..Cells::default() };
        self.positive.1.map_or_else(absent, |class| tables.cells(class))
    }

    pub fn each(&mut self, metric: ClassMetric) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.totals.labels.len());
        self.for_classes(metric, Terms::Apart, |value, _| values.push(value));
        values
    }

    pub fn average(&mut self, metric: ClassMetric, average: Average) -> Result<f64> {
        let mut averaged = Averaged::default();
        let mut add = |value, weight| averaged.add(value, weight);
        match average {
            Average::Binary => {
                let (positive, label) =
                    ([(self.positive_cells(), 1.0)].into_iter(), self.positive.0.clone());
                let kinds = self.totals.labels.kinds;
                self.apply(metric, Terms::Apart, positive, add, |_| {
                    format!("label {}", kinds.show(&label))
                });
            }
            Average::Macro => self.for_classes(metric, Terms::Mean, |value, _| add(value, 1.0)),
            Average::Weighted => self.for_classes(metric, Terms::Mean, add),
            Average::Micro => {
                let pooled = [(self.totals.tables.pooled(), 1.0)].into_iter();
                self.apply(metric, Terms::Apart, pooled, add, |_| "all labels together".into());
            }
            Average::Samples => {
                let Some(shapes) = self.shapes else {
                    refuse!(
                        "average=\"samples\" is for multilabel data. Use \"micro\", \"macro\" \
                         or \"weighted\"."
                    );
                };
                self.apply(metric, Terms::Mean, shapes.iter(self.totals.labels.len()), add, |_| {
                    "some rows".into()
                });
            }
        }
        Ok(averaged.mean())
    }

    #[inline(always)]
    fn for_classes(&mut self, metric: ClassMetric, terms: Terms, take: impl FnMut(f64, f64)) {
        let Totals { labels, tables } = self.totals;
        self.apply(
            metric,
            terms,
            tables.iter().map(|cells| (cells, cells.support())),
            take,
            |undefined| {
                let noun = if undefined.len() == 1 { "label" } else { "labels" };
                format!("{noun} {}", labels.describe(undefined.into_iter()))
            },
        );
    }

    /// Gives `take` the metric and the weight of each table.
    #[inline(always)]
    fn apply(
        &mut self,
        metric: ClassMetric,
        terms: Terms,
        tables: impl Iterator<Item = (Cells, f64)>,
        mut take: impl FnMut(f64, f64),
        describe: impl FnOnce(Vec<usize>) -> String,
    ) {
        let mut undefined = Vec::new();
        let stand_in = match self.zero_division {
            ZeroDivision::Value(value) => value,
            ZeroDivision::Undefined if terms == Terms::Apart => f64::NAN,
            _ if metric.higher_is_better() => 0.0,
            _ if terms == Terms::Mean => 1.0,
            _ => f64::NAN,
        };
        for (index, (cells, weight)) in tables.enumerate() {
            let value = metric.of(cells).value().unwrap_or_else(|| {
                self.met_undefined = true;
                undefined.extend((self.zero_division == ZeroDivision::Warn).then_some(index));
                stand_in
            });
            take(value, weight);
        }
        if !undefined.is_empty() {
            let (name, lacking) = metric.wording();
            let warning = Warning::Undefined(format!(
                "{name} is undefined for {}, with no {lacking}, and counts as {stand_in:?}. Pass \
                 zero_division to choose the value.",
                describe(undefined)
            ));
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}

/// Where the positive class is among the labels. With one label it may be the absent one.
pub fn positive_class(labels: &Labels, pos_label: &Label) -> Result<Option<usize>> {
    let position = labels.position(pos_label);
    let is_text = |label: &Label| matches!(label, Label::Text(_));
    let other_type =
        labels.values.first().is_some_and(|label| is_text(label) != is_text(pos_label));
    if position.is_none() && (labels.len() >= 2 || other_type || *pos_label == Label::Null) {
        refuse!(PositiveIsAbsent, value: pos_label.value(), listed: labels.describe_all());
    }
    Ok(position)
}

/// The positive class where a caller names none: 1, if the labels are within {0, 1} or {-1, 1}.
pub fn default_positive(labels: &Labels) -> Result<Label> {
    let is_within = |negative| {
        labels.values.iter().all(|label| [Label::Int(negative), Label::Int(1)].contains(label))
    };
    if !is_within(0) && !is_within(-1) {
        refuse!(PositiveIsUnclear, listed: labels.describe_all());
    }
    Ok(Label::Int(1))
}

/// Where the class that `pos_label` names is, or the default one if that is [`Label::Null`].
pub fn named_or_default(labels: &Labels, pos_label: &Label) -> Result<Option<usize>> {
    match pos_label {
        Label::Null => positive_class(labels, &default_positive(labels)?),
        named => positive_class(labels, named),
    }
}
