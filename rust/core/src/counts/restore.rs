//! Checks counts that come from outside, so that the rest of the core can rely on their shape.

use super::cells::summed;
use super::{
    Amounts, ClassSums, Grouped, Groups, Joint, Magnitude, Multilabel, NO_ANSWER, Pairs, Profile,
    ScoreCounts, Shapes, Snapshot,
};
use crate::Result;
use crate::labels::Labels;
use crate::runtime::interruption;

pub(crate) fn require(holds: bool, otherwise: &str) -> Result<()> {
    if !holds {
        refuse!("{otherwise}");
    }
    interruption::check()
}

fn is_rising<T: PartialOrd>(items: impl Iterator<Item = T>) -> bool {
    items.is_sorted_by(|earlier, later| earlier < later)
}

/// Without weights, amounts are numbers of rows.
fn adds_up(amounts: &Amounts, range: std::ops::Range<usize>, rows: u64) -> bool {
    let Amounts::Whole(counts) = amounts else { return false };
    counts[range.clone()].iter().all(|&count| count >= 0)
        && counts[range].iter().map(|&count| count as u128).sum::<u128>() == rows.into()
}

pub(crate) fn magnitude<'a>(amounts: impl IntoIterator<Item = &'a Amounts>) -> Result<Magnitude> {
    amounts.into_iter().try_fold(Magnitude::default(), |sum, amounts| {
        require(
            amounts.to_reals().iter().all(|amount| amount.is_finite()),
            "a count is not finite",
        )?;
        sum.plus(amounts.magnitude())
    })
}

pub(crate) fn profile(
    labels: &Labels,
    groups: &Groups,
    magnitude: Magnitude,
    weighted: bool,
) -> Result<Profile> {
    let Groups { keys, rows, dropped } = groups;
    labels.check("labels")?;
    require(labels.is_sorted(), "the labels are not sorted")?;
    require(
        keys.parts.len() == keys.len * keys.columns()
            && dropped.len() == keys.len
            && rows.len() == keys.len,
        "the groups' lists differ in length",
    )?;
    require(
        is_rising((0..keys.len).map(|group| keys.key(group))),
        "the groups are not sorted and distinct",
    )?;
    require(
        rows.iter().chain(dropped).map(|&rows| u128::from(rows)).sum::<u128>() <= i64::MAX as u128,
        "there are too many rows",
    )?;
    let (kinds, key_kinds) = (labels.kinds, keys.kinds.clone());
    Profile { kinds, key_kinds, magnitude, weighted, precision: None }.plus(&Profile::default())
}

impl Pairs {
    pub fn restored(self, weighted: bool) -> Result<Snapshot<Self>> {
        let profile = profile(&self.labels, &self.groups, magnitude([&self.amounts])?, weighted)?;
        require(self.cells.len() == self.amounts.len(), "the cells' lists differ in length")?;
        require(is_rising(self.cells.iter()), "the cells are not sorted and distinct")?;
        let mut is_used = vec![false; self.labels.len()];
        for &[group, truth, predicted] in &self.cells {
            let predicted = if predicted == NO_ANSWER { truth } else { predicted };
            require(
                (group as usize) < self.groups.len()
                    && (truth.max(predicted) as usize) < is_used.len(),
                "a cell has no group or label",
            )?;
            (is_used[truth as usize], is_used[predicted as usize]) = (true, true);
        }
        require(!is_used.contains(&false), "a label has no cell")?;
        let has_its_rows = |(group, &rows): (usize, &u64)| match weighted {
            true => self.span(group).len() as u64 <= rows,
            false => adds_up(&self.amounts, self.span(group), rows),
        };
        require(
            self.groups.rows.iter().enumerate().all(has_its_rows),
            "the counts do not add up to the rows",
        )?;
        Ok(Snapshot { counts: self.into(), profile })
    }
}

impl Joint {
    pub fn restored(self, models: usize, weighted: bool) -> Result<Snapshot<Self>> {
        require(self.cells.len() == self.amounts.len(), "the cells' lists differ in length")?;
        require(is_rising(self.cells.iter()), "the cells are not sorted and distinct")?;
        let mut is_used = vec![false; self.labels.len()];
        for &[_, slot, truth, baseline, predicted] in &self.cells {
            let has_model = (slot as usize + 1) < models || slot == 0 && baseline == predicted;
            require(has_model, "a cell has no model")?;
            let answers = [baseline, predicted].into_iter().filter(|&at| at != NO_ANSWER);
            for label in answers.chain([truth]) {
                require((label as usize) < is_used.len(), "a cell has no label")?;
                is_used[label as usize] = true;
            }
        }
        require(!is_used.contains(&false), "a label has no cell")?;
        // What each model's cells say of the baseline.
        let baseline = |model| {
            let cells = self.cells_of(model).map(|at| [0, 2, 3].map(|field| self.cells[at][field]));
            summed(cells, &self.amounts.pick(self.cells_of(model)))
        };
        let mut sum = Magnitude::default();
        for model in (0..models).rev() {
            sum = magnitude([&self.amounts.pick(self.cells_of(model))])?;
            self.pairs(model)?.restored(weighted)?;
        }
        let first = baseline(0);
        let agrees = |(cells, amounts): (Vec<[u32; 3]>, Amounts)| {
            cells == first.0 && (matches!(amounts, Amounts::Real(_)) || amounts == first.1)
        };
        require((2..models).map(baseline).all(agrees), "the models' rows differ")?;
        let profile = profile(&self.labels, &self.groups, sum, weighted)?;
        Ok(Snapshot { counts: self.into(), profile })
    }
}

impl Grouped<Multilabel> {
    pub fn restored(self, weighted: bool) -> Result<Snapshot<Self>> {
        magnitude(self.parts.iter().flat_map(|part| [&part.shapes.amounts, &part.weight]))?;
        let tables = magnitude(self.parts.iter().map(|part| &part.totals.tables.amounts))?;
        let spread =
            magnitude(self.parts.iter().map(|part| &part.weight))?.times(self.labels.len());
        let profile = profile(&self.labels, &self.groups, tables.plus(spread)?, weighted)?;
        require(self.parts.len() == self.groups.len(), "a group has no counts")?;
        for (Multilabel { totals, shapes, weight }, &rows) in
            self.parts.iter().zip(&self.groups.rows)
        {
            let has_lengths = totals.tables.amounts.len() == 4 * totals.labels.len()
                && shapes.shapes.len() == shapes.amounts.len()
                && weight.len() == 1;
            require(has_lengths, "a group's lists differ in length")?;
            require(
                totals.labels.is_sorted() && is_rising(shapes.shapes.iter()),
                "a group's lists are not sorted",
            )?;
            require(
                totals.labels.values.iter().all(|label| self.labels.position(label).is_some()),
                "a group has an unknown label",
            )?;
            let fits = |shape: &[u32; 3]| {
                *shape == Shapes::UNKNOWN
                    || shape.iter().map(|&labels| labels as usize).sum::<usize>()
                        <= totals.labels.len()
            };
            require(shapes.shapes.iter().all(fits), "a row has more labels than there are")?;
            let tables_add_up = || {
                (0..totals.labels.len())
                    .all(|label| adds_up(&totals.tables.amounts, 4 * label..4 * label + 4, rows))
            };
            let all_add_up = || {
                adds_up(weight, 0..1, rows)
                    && adds_up(&shapes.amounts, 0..shapes.amounts.len(), rows)
                    && tables_add_up()
            };
            require(weighted || all_add_up(), "the counts do not add up to the rows")?;
        }
        Ok(Snapshot { counts: self.into(), profile })
    }
}

impl ScoreCounts {
    /// Checks the counts of all the groups.
    pub fn restored(
        labels: &Labels,
        groups: &Groups,
        parts: &[Self],
        weighted: bool,
    ) -> Result<Profile> {
        let magnitude = magnitude(parts.iter().map(|part| &part.amounts))?;
        let profile = profile(labels, groups, magnitude, weighted)?;
        require(parts.len() == groups.len(), "a group has no counts")?;
        for (Self { scale, keys, amounts }, &rows) in parts.iter().zip(&groups.rows) {
            require(amounts.len() == 2 * keys.len(), "a group's lists differ in length")?;
            require(
                is_rising(keys.iter()) && keys.iter().all(|&key| scale.float(key).is_finite()),
                "the scores are not finite and falling",
            )?;
            let is_occupied =
                |pair: &[f64]| pair[0] >= 0.0 && pair[1] >= 0.0 && pair[0] + pair[1] > 0.0;
            require(
                amounts.to_reals().chunks(2).all(is_occupied),
                "a score has no rows, or a negative weight",
            )?;
            require(
                if weighted {
                    keys.len() as u64 <= rows
                } else {
                    adds_up(amounts, 0..amounts.len(), rows)
                },
                "the counts do not add up to the rows",
            )?;
        }
        Ok(profile)
    }
}

impl ClassSums {
    /// `rows` is `None` for rows with weights.
    pub fn check_restored(&self, rows: Option<u64>, depth: usize) -> Result<()> {
        magnitude([&self.ranks])?;
        require(self.ranks.len() <= depth + 1, "a rank lies beyond the last")?;
        require(
            rows.is_none_or(|rows| adds_up(&self.ranks, 0..self.ranks.len(), rows)),
            "the ranks do not add up to the rows",
        )?;
        let bins = self.bins.iter().flat_map(|bin| [bin.weight, bin.positives, bin.expected]);
        let ranks = self.ranks.to_reals();
        let mut sums =
            bins.chain(self.brier).chain([self.mistaken_squares]).chain(ranks.iter().copied());
        require(
            self.log_loss.iter().all(|&sum| sum >= 0.0)
                && sums.all(|sum| sum >= 0.0 && sum.is_finite()),
            "a sum is negative or not finite",
        )
    }
}
