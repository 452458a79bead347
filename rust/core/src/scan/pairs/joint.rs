//! Counts two models' predictions together, by grouping the first one's rows by the second's.

use super::stream::PairStream;
use super::{Batch, Rules};
use crate::Result;
use crate::counts::{Amounts, Groups, NO_ANSWER};
use crate::labels::{Label, Labels};
use crate::runtime::{Threads, interruption};
use crate::scan::encode::Missing;

pub struct Joint {
    pub labels: Labels,
    /// The positions of the true label, the first model's and the second's. A cell can repeat.
    pub cells: Vec<[u32; 3]>,
    /// Each cell's value in the batch's second key column, if it has one.
    pub buckets: Vec<i64>,
    pub amounts: Amounts,
    pub rows: u64,
    pub dropped: u64,
}

/// The second model's predictions are the batch's first key column.
pub fn count_joint(batch: &Batch<'_>, rules: &Rules, threads: Threads) -> Result<Joint> {
    let pairs = PairStream::count(batch, rules, threads)?.counts;
    let Groups { keys, rows, dropped } = &pairs.groups;
    let seconds: Vec<_> = (0..keys.len).map(|group| keys.key(group)[0].clone()).collect();
    check_second_model(batch, rules, &seconds, threads)?;
    let answered = seconds.partition_point(|key| *key != Label::Null || rules.missing_is_wrong);
    let kept = 0..pairs.span(answered).start;
    let sides = [&pairs.labels.values, &pairs.labels.values, &seconds];
    let cells = pairs.cells[kept.clone()].iter();
    let cells = cells.map(|&[second, truth, first]| [truth, first, second].map(|at| at as usize));
    let mut occurs = sides.map(|values| vec![false; values.len()]);
    for (side, at) in cells.clone().flat_map(|cell| cell.into_iter().enumerate()) {
        occurs[side].get_mut(at).into_iter().for_each(|occurs| *occurs = true);
    }
    let all = sides.iter().zip(&occurs).flat_map(|(values, occurs)| values.iter().zip(occurs));
    let mut values: Vec<_> = all.filter(|entry| *entry.1).map(|entry| entry.0).collect();
    values.retain(|label| rules.is_answer(label));
    // Three sorted runs, which this merges in one pass each.
    values.sort();
    interruption::check_after(64 * values.len())?;
    values.dedup();
    let kinds = keys.kinds.iter().take(1).fold(pairs.labels.kinds, |all, &kinds| all | kinds);
    let labels = Labels { values: values.into_iter().cloned().collect(), kinds };
    if kinds.mixes_numbers_and_text() {
        refuse!(
            "The union of y_true, a and b mixes numbers and text. Give all labels the same type."
        );
    }
    let position = |label| labels.position(label).map_or(NO_ANSWER, |at| at as u32);
    let mut positions = sides.map(|values| Vec::with_capacity(values.len()));
    for (positions, values) in positions.iter_mut().zip(sides) {
        interruption::extend(positions, values.iter().map(position))?;
    }
    let place = |side: usize, at: usize| positions[side].get(at).copied().unwrap_or(NO_ANSWER);
    let cells = cells.map(|cell| [0, 1, 2].map(|side| place(side, cell[side]))).collect();
    let bucket = |cell: &[u32; 3]| match keys.key(cell[0] as usize) {
        [_, Label::Int(bucket)] => Some(*bucket),
        _ => None,
    };
    Ok(Joint {
        labels,
        cells,
        buckets: pairs.cells[kept.clone()].iter().filter_map(bucket).collect(),
        amounts: pairs.amounts.pick(kept),
        rows: rows[..answered].iter().sum(),
        dropped: dropped.iter().chain(&rows[answered..]).sum(),
    })
}

/// Any key makes a group, so a prediction that breaks a rule is found by counting it as one.
fn check_second_model(
    batch: &Batch<'_>,
    rules: &Rules,
    found: &[Label],
    threads: Threads,
) -> Result<()> {
    let is_refused = |label: &Label| match (label, &rules.classes) {
        (Label::Null, _) => rules.missing == Missing::Raise && !rules.missing_is_wrong,
        (_, Some(classes)) => rules.is_answer(label) && classes.position(label).is_none(),
        _ => false,
    };
    if found.iter().any(is_refused) {
        let second = Batch { predicted: &batch.keys[0], keys: &[], ..*batch };
        PairStream::count(&second, rules, threads)?;
    }
    Ok(())
}
