//! A metric of predicted labels, at every threshold of a ranking.

use super::{Average, Formula, Metric, Scorer, ZeroDivision, cells_at};
use crate::Result;
use crate::counts::{Amounts, Cells, Ranking, Tables, Totals};
use crate::labels::{Label, Labels};

/// Works out one metric for one fourfold table after another.
pub struct TableScorer {
    metric: Metric,
    zero_division: f64,
    /// The negative class and the positive one.
    totals: Totals,
}

impl TableScorer {
    /// With a `zero_division` of NaN, an average is NaN if any class's part in it is undefined.
    pub fn new(metric: Metric, zero_division: f64) -> Result<Self> {
        let totals =
            Totals { labels: Labels::numbered(2)?, tables: Tables(Amounts::Real(vec![0.0; 8])) };
        let mut scorer = Self { metric, zero_division, totals };
        // A formula that does not apply says so whatever the counts, so later calls cannot fail.
        scorer.through_both_classes(Cells::default()).map(|_| scorer)
    }

    /// NaN where the metric is undefined.
    #[inline(always)]
    pub fn score(&mut self, cells: Cells) -> f64 {
        match self.metric.formula {
            Formula::PerClass(metric, Average::Binary) => {
                self.metric.sign * metric.of(cells).value().unwrap_or(self.zero_division)
            }
            _ => self.through_both_classes(cells).unwrap_or(f64::NAN),
        }
    }

    fn through_both_classes(&mut self, cells: Cells) -> Result<f64> {
        if let Amounts::Real(tables) = &mut self.totals.tables.0 {
            let Cells { tn, fp, fn_, tp } = cells;
            tables.copy_from_slice(&[tp, fn_, fp, tn, tn, fp, fn_, tp]);
        }
        let mut scorer = Scorer::new(&self.totals, None, ZeroDivision::Value(self.zero_division));
        scorer.assume_positive(Label::Int(1));
        let value = self.metric.ratio(&mut scorer)?.value();
        Ok(value
            .filter(|_| !(scorer.met_undefined && self.zero_division.is_nan()))
            .unwrap_or(f64::NAN))
    }
}

/// Visits the key and the fourfold table of each threshold, from the highest down.
#[inline(always)]
pub fn for_each_threshold(ranking: &dyn Ranking, mut visit: impl FnMut(u64, Cells)) {
    let totals = ranking.totals();
    ranking.sweep(true, &mut |steps| {
        for ((&key, &tp), &fp) in steps.keys.iter().zip(&steps.tp[1..]).zip(&steps.fp[1..]) {
            visit(key, cells_at(tp, fp, totals));
        }
    });
}
