//! What can be read from the state of several models: each one's own counts, and what a test needs.

use std::borrow::Cow;

use super::{Held, Paired, PairedCounts, View};
use crate::Result;
use crate::counts::{
    Amounts, Counts, Grouped, GroupedCounts, Joint, KeptScores, LabelCounts, Precision, Profile,
    Resolution, Sampled, Sampling, Snapshot,
};
use crate::metrics::Metric;
use crate::metrics::variation::{Tested, Units, score_change};
use crate::runtime::Threads;
use crate::scan::{ModelRows, Rows};

/// A model's cells with the baseline, as a test needs them.
pub struct TestCells {
    /// `[group, true label, baseline's, model's]`, by group.
    pub cells: Vec<[u32; 4]>,
    pub weights: Amounts,
    /// For sampling weights.
    pub squares: Option<Amounts>,
    /// For clusters.
    pub buckets: Option<Vec<u32>>,
}

/// The baseline's rows and a model's, as a test needs them.
pub struct TestRows<'v> {
    pub models: [(Cow<'v, Rows>, Precision); 2],
    /// For clusters.
    pub buckets: Option<Vec<u32>>,
}

impl View<Paired> {
    fn joint(&self) -> Result<&Joint> {
        match &self.counts().held {
            Held::Labels(joint) => Ok(joint),
            Held::Scores(..) => refuse!("These counts are of scores, not of predicted labels."),
        }
    }

    /// The counts of one model's labels, where 0 is the baseline.
    pub fn confusion(&self, model: usize) -> Result<Snapshot<LabelCounts>> {
        let counts = LabelCounts::Single(self.joint()?.pairs(model)?);
        Ok(Snapshot { counts: counts.into(), profile: self.snapshot.profile.clone() })
    }

    /// The counts of one model's scores, where 0 is the baseline.
    pub fn curve(&self, model: usize, threads: Threads) -> Result<Snapshot<Grouped<KeptScores>>> {
        let (rows, precisions) = scores_in(self.counts())?;
        self.check_room(3)?;
        let is_one = rows.parts.len() == 1;
        let (outer, inner) = if is_one { (Threads::ONE, threads) } else { (threads, Threads::ONE) };
        let count = |part: &ModelRows| Ok(part.0[model].count(inner)?.into());
        let parts = outer.map(rows.parts.iter(), count)?;
        let counts = Grouped::new(rows.labels.clone(), rows.groups.clone(), parts);
        let precision = precisions.get(model).copied();
        Ok(Snapshot {
            counts: counts.into(),
            profile: Profile { precision, ..self.snapshot.profile.clone() },
        })
    }

    /// The same scores, in an order that does not depend on the one in which the rows came.
    pub fn in_order(&self, threads: Threads) -> Result<Snapshot<PairedCounts>> {
        let (rows, precisions) = scores_in(self.counts())?;
        let parts = threads.map(rows.parts.iter(), ModelRows::sorted)?;
        let rows = Grouped::new(rows.labels.clone(), rows.groups.clone(), parts);
        let counts = self.counts().holding(Held::Scores(rows, precisions.into()));
        Ok(Snapshot { counts: counts.into(), profile: self.snapshot.profile.clone() })
    }

    pub fn test_cells(&self, model: usize) -> Result<TestCells> {
        self.check_room(2)?;
        let (second, places) = (self.second_view(), self.buckets());
        let (own, second) = (self.joint()?, second.as_ref().map(Self::joint).transpose()?);
        let joint = second.filter(|_| places.is_some()).unwrap_or(own);
        let place = |at: usize| {
            let group = joint.cells[at][0];
            places.as_ref().map_or([group, 0], |places| places[group as usize])
        };
        let cell = |at: usize| {
            let [_, _, truth, baseline, predicted] = joint.cells[at];
            [place(at)[0], truth, baseline, predicted]
        };
        let kept = joint.cells_of(model);
        let squares =
            second.filter(|second| self.sampling == Sampling::Weights && second.cells == own.cells);
        Ok(TestCells {
            cells: kept.clone().map(cell).collect(),
            weights: joint.amounts.pick(kept.clone()),
            squares: squares.map(|squares| squares.amounts.pick(kept.clone())),
            buckets: places.as_ref().map(|_| kept.map(|at| place(at)[1]).collect()),
        })
    }

    /// A model's scores against the baseline's, in each group or, unless `by_group`, in all together.
    pub fn score_changes(
        &self,
        metric: Metric,
        model: usize,
        has_sampling_weights: bool,
        by_group: bool,
        threads: Threads,
    ) -> Result<Vec<Tested>> {
        if !by_group {
            return Ok(vec![self.test_rows(model)?.change(
                metric,
                has_sampling_weights,
                threads,
            )?]);
        }
        let threads = threads.for_work(512 * self.counts().size());
        threads.map_in_batches(self.counts().groups().len(), |at| {
            let Sampled { snapshot, sampling, second } = self.group(at)?;
            let (kind, extent) = (self.kind.clone(), self.extent);
            let group = Self { kind, key_names: None, extent, snapshot, sampling, second };
            group.test_rows(model)?.change(metric, has_sampling_weights, Threads::ONE)
        })
    }

    /// Of all groups together.
    pub fn test_rows(&self, model: usize) -> Result<TestRows<'_>> {
        let places = self.buckets();
        let counts = self.second.as_deref().filter(|_| places.is_some()).unwrap_or(self.counts());
        let (rows, precisions) = scores_in(counts)?;
        let parts: Vec<_> = rows.parts.iter().collect();
        let of_model = |at: usize| {
            Result::Ok((
                ModelRows::joined(&parts, at)?,
                precisions.get(at).copied().unwrap_or_default(),
            ))
        };
        let each =
            |(place, part): ([u32; 2], &&ModelRows)| std::iter::repeat_n(place[1], part.len());
        let buckets = places.map(|places| places.into_iter().zip(&parts).flat_map(each).collect());
        Ok(TestRows { models: [of_model(0)?, of_model(model)?], buckets })
    }
}

impl TestRows<'_> {
    fn change(
        &self,
        metric: Metric,
        has_sampling_weights: bool,
        threads: Threads,
    ) -> Result<Tested> {
        let Rows { classes, weights, .. } = &*self.models[0].0;
        let weights = weights.as_ref().map(Amounts::to_reals);
        let squares: Option<Vec<_>> = (weights.as_ref().filter(|_| has_sampling_weights))
            .map(|weights| weights.iter().map(|weight| weight * weight).collect());
        let units = Units {
            len: classes.len(),
            weights: weights.as_deref(),
            squares: squares.as_deref(),
            buckets: self.buckets.as_deref(),
        };
        score_change(metric, classes, units, |top_negative| {
            let each = Threads::new(threads.count() / 2);
            let found = threads.map(self.models.iter(), |(own, precision)| {
                let own = top_negative.map_or(Cow::Borrowed(&**own), |weight| {
                    Cow::Owned(with_top_negative(own, weight))
                });
                own.influences(metric, Resolution { precision: *precision, digits: None }, each)
            })?;
            Ok(found.try_into().expect("there are two models"))
        })
    }
}

fn with_top_negative(rows: &Rows, weight: f64) -> Rows {
    let mut rows = rows.clone();
    rows.keys.extend(rows.keys.iter().min().copied());
    rows.classes.push(Rows::NEGATIVE);
    rows.weights.iter_mut().for_each(|weights| weights.extend(&Amounts::Real(vec![weight])));
    rows
}

fn scores_in(counts: &PairedCounts) -> Result<(&Grouped<ModelRows>, &[Precision])> {
    match &counts.held {
        Held::Scores(rows, precisions) => Ok((rows, precisions)),
        Held::Labels(_) => refuse!("These counts are of predicted labels, not of scores."),
    }
}
