//! Paired tests of two models' scores.

use super::changes::{Change, Tested, Units};
use super::{Method, Reason};
use crate::Result;
use crate::metrics::{Metric, Statistic};

/// The metric of the baseline and of the model, each with every row's influence on it.
pub type OfBoth = [(f64, Vec<f64>); 2];

/// A row's class is 1 for a positive. `influences` gets the weight of a negative to add at the top
/// of both rankings, if any. Rows that would do for a test of a widest gap, which no influence
/// describes, get [`Reason::Maximum`].
pub fn score_change(
    metric: Metric,
    classes: &[u8],
    units: Units<'_>,
    influences: impl Fn(Option<f64>) -> Result<OfBoth>,
) -> Result<Tested> {
    // A loss is a mean over rows of any class.
    if metric.higher_is_better
        && let Err(reason) = units.check_spread(|at| classes[at] == 1)
    {
        return Ok(Err(reason));
    }
    let [totals, squares] = class_sums(classes, units);
    // How many equal rows the negatives and the positives are worth.
    let rows =
        [0, 1].map(|at| if squares[at] > 0.0 { totals[at].powi(2) / squares[at] } else { 0.0 });
    if rows[0].min(rows[1]) < 2.0 {
        return Ok(Err(Reason::FewScoredRows));
    }
    if metric.statistic == Statistic::Maximum {
        return Ok(Err(Reason::Maximum));
    }
    let [(a, of_a), (b, of_b)] = influences(None)?;
    let (is_area, is_of_pairs) = (metric.range == [0.0, 1.0], metric.statistic == Statistic::Pairs);
    // As DeLong's variance does, each class allows for its own mean.
    let factors = rows.map(|own| if is_area { (own / (own - 1.0)).sqrt() } else { 1.0 });
    let gain = |at: usize| (of_b[at] - of_a[at]) * factors[usize::from(classes[at] == 1)];
    let (step, shortfall) = if is_area {
        (1.0 / (1.0 + if is_of_pairs { rows[0].min(rows[1]) } else { rows[1] }), 1.0 - a.max(b))
    } else {
        let most = (0..units.len).map(|at| gain(at).abs()).fold(0.0, f64::max);
        (units.typical_row() * most, a.abs().min(b.abs()))
    };
    // Rare bad rows are to be feared only while the better model has shown few of them.
    let mut unseen = if step == 0.0 { 0.0 } else { step.powi(3) / (step + shortfall) };
    let [negative, positive] = [0, 1].map(|at| squares[at] / totals[at]);
    if is_area && !is_of_pairs && units.squares.is_some() && negative > positive {
        // A sampled negative at the top of a ranking costs more precision than influences show.
        for (value, (with_one_more, _)) in [a, b].into_iter().zip(influences(Some(negative))?) {
            unseen += ((value - with_one_more) * (1.0 - positive / negative)).powi(2) / 2.0;
        }
    }
    let method = if is_of_pairs { Method::Delong } else { Method::Influence };
    Ok(units.t_test(b - a, gain, unseen, method).map(|test| Change { values: [a, b], test }))
}

/// The weights of the negatives and of the positives, and then their squared weights.
fn class_sums(classes: &[u8], units: Units<'_>) -> [[f64; 2]; 2] {
    if units.weights.is_none() {
        let positives = classes.iter().filter(|&&class| class == 1).count();
        return [[(classes.len() - positives) as f64, positives as f64]; 2];
    }
    let mut sums = [[0.0; 2]; 2];
    for (at, &class) in classes.iter().enumerate() {
        sums[0][usize::from(class == 1)] += units.weight(at);
        sums[1][usize::from(class == 1)] += units.square(at);
    }
    sums
}
