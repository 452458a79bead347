//! How a metric varies from sample to sample: all that its interval needs, in closed form.
//!
//! The variance comes from each row's influence on the metric, or from leaving out each bucket of
//! clusters in turn. A sample that happens to lack the rare bad rows understates it, so every
//! [`Variation`] also says how far one more such row would move the metric.

mod changes;
mod class_sums;
mod curves;
mod influences;
mod label_changes;
mod labels;
mod means;
mod multilabel;
mod over_curves;
mod score_changes;

pub use changes::{Change, Test, Tested, Units};
use class_sums::Effects;
pub use curves::of_curve;
pub use label_changes::OfPlaces;
pub use labels::of_labels;
pub use means::of_class_sums;
pub use over_curves::over_curves;
pub use score_changes::score_change;

use crate::counts::{Counts, Grouped};

/// The second counts of a sample.
pub enum Second<'c, C> {
    Rows,
    /// Counted with the squares of the weights.
    Weights(&'c C),
    /// Their groups are the buckets.
    Clusters(&'c C),
}

impl<C> Clone for Second<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Second<'_, C> {}

impl<'c, C> Second<'c, C> {
    pub fn map<D>(self, pick: impl Fn(&'c C) -> &'c D) -> Second<'c, D> {
        match self {
            Self::Rows => Second::Rows,
            Self::Weights(squares) => Second::Weights(pick(squares)),
            Self::Clusters(buckets) => Second::Clusters(pick(buckets)),
        }
    }
}

impl<'c, C: Counts> Second<'c, Grouped<C>> {
    pub fn design(self) -> crate::Result<Design<&'c C>> {
        Ok(match self {
            Self::Rows => Design::Rows,
            Self::Weights(squares) => Design::Weights(squares.whole()?),
            Self::Clusters(buckets) => Design::Clusters(buckets.parts.iter().collect()),
        })
    }
}

/// Something that follows from the second counts.
pub enum Design<T> {
    Rows,
    Weights(T),
    /// One for each bucket of clusters.
    Clusters(Vec<T>),
}

impl<T> Design<T> {
    pub fn parts(&self) -> &[T] {
        match self {
            Self::Rows => &[],
            Self::Weights(squares) => std::slice::from_ref(squares),
            Self::Clusters(buckets) => buckets,
        }
    }

    pub fn map<'d, U>(&'d self, convert: impl Fn(&'d T) -> U) -> Design<U> {
        match self {
            Self::Rows => Design::Rows,
            Self::Weights(squares) => Design::Weights(convert(squares)),
            Self::Clusters(buckets) => Design::Clusters(buckets.iter().map(convert).collect()),
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Variation {
    pub value: f64,
    /// By how much the value is expected to lie above the truth.
    pub bias: f64,
    pub variance: f64,
    /// The degrees of freedom of the variance, if they are few.
    pub freedom: Option<f64>,
    /// How far one more row, or cluster, could lower the value and could raise it.
    pub steps: [f64; 2],
    /// How far rounded scores can have moved the value.
    pub slack: f64,
    /// If the value is a share of independent rows, their number. Nothing else is then needed.
    pub trials: Option<f64>,
    pub method: Method,
    /// With sampling weights, how many equal rows the classes are worth between them.
    pub worth: f64,
    /// With clusters, the steps of a wholly bad one.
    pub whole_steps: [f64; 2],
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Jackknife,
    Influence,
    Delong,
    /// The variance is the most that the counts allow.
    Bound,
}

/// Why there is no interval. `python/fourfold/_inference/reasons.py` has the words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Undefined,
    OneClass,
    Pixels,
    WeightsAlone,
    NegativeWeights,
    FewRows,
    FewClusters,
    ClassInFewClusters,
    FewScoredRows,
    ThinClasses,
    LabelsApart,
    Maximum,
    Gaps,
}

pub type Found = Result<Variation, Reason>;

const FEWEST_BUCKETS: usize = 10;

impl Variation {
    fn of_share(value: f64, trials: f64) -> Self {
        Self { value, trials: Some(trials), ..Self::default() }
    }

    /// For weights that differ within a class. While the sample has few mistakes, those that it
    /// lacks may be among its heaviest rows: at the 99th percentile, if weights are lognormal.
    pub fn with_heavy_rows(self, rows: u64) -> Self {
        let spread = (rows as f64 / self.worth).max(1.0).ln().sqrt();
        let excess = (spread * (2.33 - 1.5 * spread)).exp_m1().max(0.0);
        let widened = |step: f64| {
            let seen = self.variance / (step * step);
            if step > 0.0 { step * (1.0 + excess / (1.0 + seen / 5.0)) } else { step }
        };
        Self { steps: self.steps.map(widened), ..self }
    }

    /// For buckets with so many `rows`. Light mistakes can hide that heavy ones are missing, so a
    /// step is at least one row's, if a class has half of a bucket.
    pub fn with_single_rows(self, rows: &[u64]) -> Self {
        let powers = |power| rows.iter().map(|&own| (own as f64).powi(power)).sum();
        let share = (2.0 / typical_weight(powers(2), powers(1))).min(1.0);
        Self { steps: [0, 1].map(|at| self.steps[at].max(share * self.whole_steps[at])), ..self }
    }

    /// `without` has the value without each bucket. `steps` are those of a whole cluster, and
    /// `bounds` those of the value.
    fn of_buckets(value: f64, without: &[Option<f64>], steps: [f64; 2], bounds: [f64; 2]) -> Found {
        let without: Option<Vec<_>> = without.iter().copied().collect();
        let without =
            without.filter(|all| all.len() >= FEWEST_BUCKETS).ok_or(Reason::FewClusters)?;
        let buckets = without.len() as f64;
        let mean = without.iter().map(|own| own - value).sum::<f64>() / buckets;
        let powers =
            |power| without.iter().map(|own| (own - value - mean).powi(power)).sum::<f64>();
        let variance = powers(2) * (buckets - 1.0) / buckets;
        Ok(Self {
            value,
            bias: (buckets - 1.0) * mean,
            variance,
            // A few buckets that dominate the variance leave it as unsure as few buckets would.
            freedom: Some((buckets - 1.0).min(2.0 * powers(2).powi(2) / powers(4))),
            steps: clumps(steps, value, variance, bounds),
            whole_steps: steps,
            ..Self::default()
        })
    }
}

/// About the standard error that an interval will have.
fn error_of(variance: f64, [down, up]: [f64; 2]) -> f64 {
    (variance + down.max(up).powi(2)).sqrt()
}

/// The steps to fear where mistakes can come in clumps, given those of a `whole` clump. The more
/// that mistakes are seen to spread, the nearer they are to the size of the clumps that were seen.
fn clumps(whole: [f64; 2], value: f64, variance: f64, bounds: [f64; 2]) -> [f64; 2] {
    let clump = |whole: f64, gap: f64| {
        let clumps = if gap > 0.0 { gap * gap / variance } else { 0.0 };
        if gap.is_finite() { whole.min((gap + whole) / (clumps + 1.0)) } else { whole }
    };
    [clump(whole[0], bounds[1] - value), clump(whole[1], value - bounds[0])]
}

/// The weight of the row, or cluster, that a random unit of weight lies in.
fn typical_weight(squares: f64, weight: f64) -> f64 {
    if weight > 0.0 { squares / weight } else { 0.0 }
}

/// How many equal rows the positives and the negatives are worth, given their typical weights.
fn worth(totals: [f64; 2], typical: [f64; 2]) -> [f64; 2] {
    [0, 1].map(|side| if typical[side] > 0.0 { totals[side] / typical[side] } else { 0.0 })
}
