//! Counts two models' predictions together, by grouping the first one's rows by the second's.

use super::pairs::{Batch, Rules, find_labels};
use super::stream::PairStream;
use super::{Missing, Threads};
use crate::Result;
use crate::counts::Amounts;
use crate::labels::{Label, Labels};

pub struct Joint {
    pub labels: Labels,
    /// The positions of the true label, the first model's and the second's.
    pub cells: Vec<[u32; 3]>,
    pub rows: Amounts,
    pub dropped: u64,
}

/// The second model's predictions are the batch's one key column.
pub fn count_joint(batch: &Batch<'_>, missing: Missing, threads: Threads) -> Result<Joint> {
    let pairs = PairStream::count(batch, &Rules { missing, ..Rules::default() }, threads)?.counts;
    let keys = &pairs.groups.keys;
    let null = keys.parts.iter().position(|key| *key == Label::Null);
    if null.is_some() {
        // A missing key is a group like any other, so this is what refuses it, with its row.
        find_labels(&batch.keys[0], missing, threads)?;
    }
    let kept = 0..null.map_or(pairs.cells.len(), |group| pairs.span(group).start);
    let sides = [&pairs.labels.values, &pairs.labels.values, &keys.parts];
    let cells = pairs.cells[kept.clone()].iter();
    let cells = cells.map(|&[second, truth, first]| [truth, first, second].map(|at| at as usize));
    let mut occurs = sides.map(|values| vec![false; values.len()]);
    cells.clone().for_each(|cell| (0..3).for_each(|side| occurs[side][cell[side]] = true));
    let all = sides.iter().zip(&occurs).flat_map(|(values, occurs)| values.iter().zip(occurs));
    let mut values: Vec<_> = all.filter(|entry| *entry.1).map(|entry| entry.0).collect();
    values.sort();
    values.dedup();
    let kinds = keys.kinds.iter().fold(pairs.labels.kinds, |all, &kinds| all | kinds);
    let labels = Labels { values: values.into_iter().cloned().collect(), kinds };
    labels.check("The union of y_true, a and b")?;
    let position = |label| labels.position(label).unwrap_or(0) as u32;
    let positions = sides.map(|values| values.iter().map(position).collect::<Vec<_>>());
    let cells = cells.map(|cell| [0, 1, 2].map(|side| positions[side][cell[side]])).collect();
    let dropped =
        pairs.groups.dropped.iter().sum::<u64>() + null.map_or(0, |group| pairs.groups.rows[group]);
    Ok(Joint { labels, cells, rows: pairs.amounts.pick(kept), dropped })
}
