//! Keeps several models' scores row by row, since a paired test needs each row's ranks.

use std::borrow::Cow;

use super::batch::in_groups;
use super::{Rows, Scored};
use crate::Result;
use crate::column::Column;
use crate::counts::{Amounts, Counts, Grouped, Scale, Snapshot};
use crate::runtime::{Threads, interruption, memory};

const PURPOSE: &str = "the scores of so many rows";

/// For each model. All have the same classes and weights, and no dropped row.
#[derive(Debug, Clone, Default)]
pub struct ModelRows(pub Vec<Rows>);

/// `scored` has the baseline's scores, and `models` those of the others.
pub fn keep_model_rows(
    scored: &Scored<'_>,
    models: &[Column<'_>],
    keys: &[Column<'_>],
    threads: Threads,
) -> Result<Snapshot<Grouped<ModelRows>>> {
    in_groups(scored, keys, |groups| {
        let columns = [scored.scores].into_iter().chain(models);
        let all = columns.map(|scores| Rows::read(&Scored { scores, ..*scored }, threads));
        let mut all = all.collect::<Result<Vec<_>>>()?;
        let (len, magnitude) = (scored.rows(), all[0].magnitude);
        if all.iter().any(|rows| rows.classes.contains(&Rows::DROPPED)) {
            // A dropped row has the highest class.
            let class = |row| all.iter().map(|rows| rows.classes[row]).max().unwrap_or_default();
            let classes: Vec<_> = (0..len).map(class).collect();
            all.iter_mut().for_each(|rows| rows.classes.clone_from(&classes));
        }
        let sized = |own: ModelRows, rows: usize| {
            let kept = own.len();
            (own, (kept as u64, (rows - kept) as u64))
        };
        let (parts, sizes) = match groups {
            None => {
                let kept = ModelRows(all.into_iter().map(Rows::without_dropped).collect());
                [sized(kept, len)].into_iter().unzip()
            }
            Some(groups) => {
                let all = ModelRows(all);
                memory::check_room(all.footprint() + 512 * groups.keys.len, PURPOSE)?;
                let (members, starts) = groups.members()?;
                let each = threads.for_work(16 * len).map(starts.windows(2), |span| {
                    let own = members[span[0]..span[1]].iter().copied();
                    let kept = own.filter(|&row| all.0[0].classes[row] != Rows::DROPPED);
                    Ok(sized(all.subset(kept), span[1] - span[0]))
                })?;
                each.into_iter().unzip()
            }
        };
        Ok((parts, sizes, magnitude))
    })
}

impl ModelRows {
    pub fn len(&self) -> usize {
        self.0.first().map_or(0, |rows| rows.keys.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn subset(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        Self(self.0.iter().map(|own| own.subset(rows.clone())).collect())
    }

    /// In an order that does not depend on the one in which they came.
    pub fn sorted(&self) -> Result<Self> {
        memory::check_room(self.footprint() + 16 * self.len(), PURPOSE)?;
        let [first, others @ ..] = &self.0[..] else { return Ok(Self::default()) };
        let mut order: Vec<_> = first.keys.iter().copied().zip(0..).collect();
        order.sort_unstable_by_key(|row: &(u64, usize)| row.0);
        let weight = |row| first.weights.as_ref().map_or(1.0, |weights| weights.real(row));
        let keys = |row: usize| others.iter().map(move |own| own.keys[row]);
        for tied in order.chunk_by_mut(|a, b| a.0 == b.0) {
            interruption::check_after(64 * tied.len())?;
            tied.sort_unstable_by(|&(_, a), &(_, b)| {
                let by_class = keys(a).cmp(keys(b)).then(first.classes[a].cmp(&first.classes[b]));
                by_class.then(weight(a).total_cmp(&weight(b)))
            });
        }
        Ok(self.subset(order.iter().map(|row| row.1)))
    }

    /// One model's rows in all the parts, one part after another.
    pub fn joined<'p>(parts: &[&'p Self], model: usize) -> Result<Cow<'p, Rows>> {
        let parts: Vec<_> = parts.iter().filter_map(|part| part.0.get(model)).collect();
        let [first, others @ ..] = &parts[..] else { return Ok(Cow::default()) };
        if others.is_empty() {
            return Ok(Cow::Borrowed(first));
        }
        let len = parts.iter().map(|part| part.keys.len()).sum();
        let is_one_scale = others.iter().all(|part| part.scale == first.scale);
        let mut all = Rows {
            scale: if is_one_scale { first.scale } else { Scale::Float },
            keys: memory::with_capacity(len, PURPOSE)?,
            classes: memory::with_capacity(len, PURPOSE)?,
            weights: parts.iter().any(|part| part.weights.is_some()).then(Amounts::default),
            ..Rows::default()
        };
        for part in parts {
            interruption::check_after(16 * part.keys.len())?;
            let mut part = Cow::Borrowed(part);
            if part.scale != all.scale {
                part.to_mut().rescale(all.scale)?;
            }
            all.keys.extend(&part.keys);
            all.classes.extend(&part.classes);
            match (&mut all.weights, &part.weights) {
                (Some(weights), Some(own)) => weights.extend(own),
                (Some(weights), None) => weights.extend(&Amounts::Whole(vec![1; part.keys.len()])),
                _ => {}
            }
        }
        Ok(Cow::Owned(all))
    }
}

impl Counts for ModelRows {
    fn plus(&self, other: &Self) -> Result<Self> {
        let of_model = |model| Self::joined(&[self, other], model).map(Cow::into_owned);
        (0..self.0.len().max(other.0.len())).map(of_model).collect::<Result<_>>().map(Self)
    }

    fn size(&self) -> usize {
        self.len()
    }

    fn footprint(&self) -> usize {
        let of_model =
            |rows: &Rows| 128 + rows.keys.len() * if rows.weights.is_some() { 17 } else { 9 };
        self.0.iter().map(of_model).sum()
    }
}
