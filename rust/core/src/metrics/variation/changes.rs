//! How the difference between two models on the same rows varies: what every paired test shares.

use std::ops::Range;

use super::{FEWEST_BUCKETS, Method, Reason};

/// With the positives in 2 or 3 clusters, 27% or 14% of equal models would be called different.
const FEWEST_OF_A_CLASS: usize = 5;

/// The baseline's metric and the model's, and all that a test of their difference needs.
#[derive(Debug, Clone, Copy)]
pub struct Change {
    pub values: [f64; 2],
    pub test: Test,
}

#[derive(Debug, Clone, Copy)]
pub enum Test {
    /// Of independent rows, each of which a model has right or wrong.
    Signs {
        won: f64,
        lost: f64,
        rows: f64,
    },
    Student {
        centre: f64,
        variance: f64,
        freedom: f64,
        method: Method,
    },
}

pub type Tested = Result<Change, Reason>;

/// The cells, or the rows, that a test sums over. `None` stands for single independent rows.
#[derive(Clone, Copy)]
pub struct Units<'u> {
    pub len: usize,
    pub weights: Option<&'u [f64]>,
    /// The sums of the rows' squared weights, unless the weights are frequencies.
    pub squares: Option<&'u [f64]>,
    pub buckets: Option<&'u [u32]>,
}

impl Units<'_> {
    pub fn within(self, span: Range<usize>) -> Self {
        Self {
            len: span.len(),
            weights: self.weights.map(|all| &all[span.clone()]),
            squares: self.squares.map(|all| &all[span.clone()]),
            buckets: self.buckets.map(|all| &all[span]),
        }
    }

    #[inline(always)]
    pub(super) fn weight(&self, at: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[at])
    }

    #[inline(always)]
    pub(super) fn square(&self, at: usize) -> f64 {
        self.squares.map_or(self.weight(at), |squares| squares[at])
    }

    /// The weight of the row that a random unit of weight lies in.
    pub(super) fn typical_row(&self) -> f64 {
        let total = |amounts: &[f64]| amounts.iter().sum::<f64>();
        self.squares.zip(self.weights).map_or(1.0, |(own, weights)| total(own) / total(weights))
    }

    /// With clusters, each bucket's weighted sums of two numbers that each unit has.
    fn by_bucket(&self, numbers: impl Fn(usize) -> [f64; 2]) -> Option<Vec<[f64; 2]>> {
        fn add(sums: &mut Vec<(u32, [f64; 2])>, (bucket, own): (u32, [f64; 2])) {
            match sums.last_mut() {
                Some((last, sum)) if *last == bucket => *sum = [sum[0] + own[0], sum[1] + own[1]],
                _ => sums.push((bucket, own)),
            }
        }
        let (mut runs, mut sums) = (Vec::new(), Vec::new());
        for (at, &bucket) in self.buckets?.iter().enumerate() {
            add(&mut runs, (bucket, numbers(at).map(|own| own * self.weight(at))));
        }
        runs.sort_by_key(|run| run.0);
        runs.into_iter().for_each(|run| add(&mut sums, run));
        Some(sums.into_iter().map(|sum| sum.1).collect())
    }

    /// A few clusters that hold all of a class hide how it varies, since its influences cancel.
    pub(super) fn check_spread(&self, is_positive: impl Fn(usize) -> bool) -> Result<(), Reason> {
        let sizes = self.by_bucket(|at| [is_positive(at), !is_positive(at)].map(f64::from));
        let holding = |side: usize| sizes.iter().flatten().filter(|own| own[side] != 0.0).count();
        if [0, 1].iter().any(|&side| (1..FEWEST_OF_A_CLASS).contains(&holding(side))) {
            return Err(Reason::ClassInFewClusters);
        }
        Ok(())
    }

    /// `gain` is each unit's influence on the difference. `unseen` is added to the variance, for the
    /// rows that a small sample may happen to lack.
    pub(super) fn t_test(
        &self,
        centre: f64,
        gain: impl Fn(usize) -> f64,
        unseen: f64,
        method: Method,
    ) -> Result<Test, Reason> {
        // A few units that dominate the variance leave it as unsure as few units would.
        let (mut variance, mut lumps) = (0.0, 0.0);
        let mut add = |term: f64, share_of_a_row: f64| {
            (variance, lumps) = (variance + term, lumps + term * term * share_of_a_row);
        };
        let (most_freedom, method) = match self.by_bucket(|at| [1.0, gain(at)]) {
            Some(mut buckets) => {
                buckets.retain(|[size, _]| *size > 0.0);
                if buckets.len() < FEWEST_BUCKETS {
                    return Err(Reason::FewClusters);
                }
                let (count, total) =
                    (buckets.len() as f64, buckets.iter().map(|own| own[0]).sum::<f64>());
                let left_out = buckets.iter().map(|[size, sum]| sum / (1.0 - size / total));
                let mean = left_out.clone().sum::<f64>() / count;
                left_out.for_each(|own| add((own - mean).powi(2) * (1.0 - 1.0 / count), 1.0));
                (count - 1.0, Method::Jackknife)
            }
            None => {
                for at in 0..self.len {
                    let (weight, square, gain) = (self.weight(at), self.square(at), gain(at));
                    let share = if weight > 0.0 { square / (weight * weight) } else { 1.0 };
                    add(square * gain * gain, share);
                }
                (f64::INFINITY, method)
            }
        };
        let (variance, lumps) = (variance + unseen, lumps + unseen * unseen / 4.0);
        let freedom = most_freedom.min(2.0 * variance * variance / lumps);
        Ok(Test::Student { centre, variance, freedom, method })
    }
}
