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
    let labels_of = |&[group, truth, first]: &[u32; 3]| {
        [
            &pairs.labels.values[truth as usize],
            &pairs.labels.values[first as usize],
            &keys.parts[group as usize],
        ]
    };
    let mut values: Vec<_> = pairs.cells[kept.clone()].iter().flat_map(labels_of).collect();
    values.sort_unstable();
    values.dedup();
    let kinds = keys.kinds.iter().fold(pairs.labels.kinds, |all, &kinds| all | kinds);
    let labels = Labels { values: values.into_iter().cloned().collect(), kinds };
    labels.check("The union of y_true, a and b")?;
    let cells = pairs.cells[kept.clone()]
        .iter()
        .map(|cell| labels_of(cell).map(|label| labels.position(label).unwrap_or(0) as u32))
        .collect();
    let dropped =
        pairs.groups.dropped.iter().sum::<u64>() + null.map_or(0, |group| pairs.groups.rows[group]);
    Ok(Joint { labels, cells, rows: pairs.amounts.pick(kept), dropped })
}
