//! A metric of predicted labels, at every threshold of a ranking.

use super::{Average, ClassMetric, Formula, Metric, Scorer, ZeroDivision};
use crate::Result;
use crate::counts::{Amounts, Cells, Ranking, Steps, Tables, Totals, tabulate};
use crate::labels::{Label, Labels};
use crate::runtime::{Threads, in_vectors};

/// The fourfold tables of some thresholds.
#[derive(Clone, Copy)]
pub struct Cuts<'s> {
    pub tp: &'s [f64],
    pub fp: &'s [f64],
    /// The weight of all positives and of all negatives.
    pub totals: [f64; 2],
}

impl<'s> Cuts<'s> {
    pub fn of(steps: &Steps<'s>, totals: [f64; 2]) -> Self {
        Self { tp: &steps.tp[1..], fp: &steps.fp[1..], totals }
    }

    /// Writes a formula's value for each table.
    #[inline(always)]
    pub fn fill(self, out: &mut [f64], mut formula: impl FnMut(Cells) -> f64) {
        let [positives, negatives] = self.totals;
        let entries = out.iter_mut().zip(self.tp).zip(self.fp);
        in_vectors(
            #[inline(always)]
            || {
                for ((out, &tp), &fp) in entries {
                    *out = formula(Cells { tn: negatives - fp, fp, fn_: positives - tp, tp });
                }
            },
        );
    }

    /// Writes the positive class's metric for each table, or `stand_in` where it is undefined.
    pub fn score(self, metric: ClassMetric, stand_in: f64, out: &mut [f64]) {
        // With the choice of formula outside it, a loop becomes vector code.
        macro_rules! fill_with {
            ($metric:expr) => {
                self.fill(
                    out,
                    #[inline(always)]
                    move |cells| $metric.of(cells).value().unwrap_or(stand_in),
                )
            };
        }
        match metric {
            ClassMetric::FBeta(beta) => fill_with!(ClassMetric::FBeta(beta)),
            ClassMetric::Precision => fill_with!(ClassMetric::Precision),
            ClassMetric::Recall => fill_with!(ClassMetric::Recall),
            ClassMetric::Fpr => fill_with!(ClassMetric::Fpr),
            rarer => fill_with!(rarer),
        }
    }
}

/// Works out a named metric for the tables of many thresholds.
#[derive(Clone, Copy)]
pub struct TableScorer {
    metric: Metric,
    zero_division: f64,
}

impl TableScorer {
    /// With a `zero_division` of NaN, an average is NaN if any class's part in it is undefined.
    pub fn new(metric: Metric, zero_division: f64) -> Result<Self> {
        let scorer = Self { metric, zero_division };
        // A formula that does not apply says so whatever the counts, so later calls cannot fail.
        scorer.through_both_classes(&mut two_classes(), Cells::default()).map(|_| scorer)
    }

    /// Writes NaN where the metric is undefined.
    pub fn score(self, cuts: Cuts<'_>, out: &mut [f64]) {
        if let Formula::PerClass(metric, Average::Binary) = self.metric.formula {
            cuts.score(metric, self.zero_division, out);
            out.iter_mut().filter(|_| self.metric.sign < 0.0).for_each(|value| *value = -*value);
        } else {
            let totals = &mut two_classes();
            cuts.fill(out, |cells| self.through_both_classes(totals, cells).unwrap_or(f64::NAN));
        }
    }

    /// The value at every threshold.
    pub fn column(self, ranking: &dyn Ranking, threads: Threads) -> Result<Vec<f64>> {
        let totals = ranking.totals();
        let write =
            |steps: &Steps<'_>, [out]: [&mut [f64]; 1]| self.score(Cuts::of(steps, totals), out);
        tabulate(ranking, 0, threads, None, write).map(|[values]| values)
    }

    #[inline(never)]
    fn through_both_classes(self, totals: &mut Totals, cells: Cells) -> Result<f64> {
        if let Amounts::Real(tables) = &mut totals.tables.amounts {
            let Cells { tn, fp, fn_, tp } = cells;
            tables.copy_from_slice(&[tp, fn_, fp, tn, tn, fp, fn_, tp]);
        }
        let mut scorer = Scorer::new(totals, None, ZeroDivision::Value(self.zero_division));
        scorer.assume_positive(Label::Int(1));
        let value = self.metric.ratio(&mut scorer)?.value();
        let is_strict = self.zero_division.is_nan();
        let value = value.filter(|_| !(scorer.met_undefined && is_strict));
        Ok(value.or(self.metric.convention.filter(|_| !is_strict)).unwrap_or(f64::NAN))
    }
}

/// Room for the tables of the negative class and the positive one.
fn two_classes() -> Totals {
    let labels = Labels { values: vec![Label::Int(0), Label::Int(1)], ..Labels::default() };
    Totals { labels, tables: Tables::new(Amounts::Real(vec![0.0; 8])) }
}

/// For each of `bins` equal shares of the rows, the first threshold that flags them all: its key,
/// and `[tp, fp]` there. Ties can make one threshold serve several shares, and it then comes once.
pub fn quantile_cuts(ranking: &dyn Ranking, bins: usize) -> Vec<(u64, [f64; 2])> {
    let total: f64 = ranking.totals().iter().sum();
    let (mut cuts, mut filled) = (Vec::new(), 0);
    let fills = |flagged: f64, shares: usize| flagged * bins as f64 >= total * shares as f64;
    ranking.sweep(true, &mut |Steps { keys, tp, fp }| {
        if !fills(tp[keys.len()] + fp[keys.len()], filled + 1) {
            return;
        }
        for ((&key, &tp), &fp) in keys.iter().zip(&tp[1..]).zip(&fp[1..]) {
            let more = (filled + 1..=bins).take_while(|&shares| fills(tp + fp, shares)).count();
            cuts.extend((more > 0).then_some((key, [tp, fp])));
            filled += more;
        }
    });
    cuts
}
