//! What can be read from the state of several models: each one's own counts, and what a test needs.

use std::borrow::Cow;

use super::{Held, Paired, PairedCounts, View};
use crate::Result;
use crate::counts::{
    Amounts, Grouped, Joint, KeptScores, LabelCounts, Precision, Profile, Sampling, Snapshot,
};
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

fn scores_in(counts: &PairedCounts) -> Result<(&Grouped<ModelRows>, &[Precision])> {
    match &counts.held {
        Held::Scores(rows, precisions) => Ok((rows, precisions)),
        Held::Labels(_) => refuse!("These counts are of predicted labels, not of scores."),
    }
}
