//! Counts each model's predictions with the baseline's, by grouping its rows by those.

use super::stream::PairStream;
use super::{Batch, Rules};
use crate::Result;
use crate::column::{Chunk, Column, Dtype, Numbers};
use crate::counts::{Counts, Groups, Joint, NO_ANSWER, Pairs, Profile, Snapshot};
use crate::labels::{Keys, Label, Labels};
use crate::runtime::{Threads, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::groups::RowGroups;

/// The batch's predictions are the baseline's, and `models` has at least one more column.
pub fn count_joint(
    batch: &Batch<'_>,
    models: &[Column<'_>],
    rules: &Rules,
    threads: Threads,
) -> Result<Snapshot<Joint>> {
    let lacks = (drops_predictions(rules) && models.len() > 1).then(|| lacking(batch, models));
    let lacks = lacks.transpose()?;
    let lacks = lacks
        .iter()
        .map(|flags| Column::new("", [Chunk::numbers(Numbers::packed(flags, Dtype::U8))]));
    let keys: Vec<_> = batch.keys.iter().chain([batch.predicted]).cloned().chain(lacks).collect();
    let mut total: Option<Snapshot<Joint>> = None;
    for (slot, predicted) in (0..).zip(models) {
        let Snapshot { counts, profile } =
            PairStream::count(&Batch { predicted, keys: &keys, ..*batch }, rules, threads)?;
        let own = as_joint(&counts, batch, slot, rules, threads)?;
        let joint = match &total {
            Some(earlier) => Joint { groups: own.groups.clone(), ..earlier.counts.plus(&own)? },
            None => own,
        };
        if joint.labels.kinds.mixes_numbers_and_text() {
            PairStream::count(batch, rules, threads)?;
            refuse!("The models' labels mix numbers and text. Give all labels the same type.");
        }
        let (kinds, key_kinds) = (joint.labels.kinds, joint.groups.keys.kinds.clone());
        total = Some(Snapshot {
            counts: joint.into(),
            profile: Profile { kinds, key_kinds, ..profile },
        });
    }
    Ok(total.unwrap_or_default())
}

fn drops_predictions(rules: &Rules) -> bool {
    rules.missing == Missing::Drop && !rules.missing_is_wrong
}

/// 1 for each row that some model has no prediction for, since all have to keep the same rows.
fn lacking(batch: &Batch<'_>, models: &[Column<'_>]) -> Result<Vec<u8>> {
    let mut flags = memory::zeros(batch.truth.len(), "the rows to drop")?;
    for column in models.chunks(1) {
        let Some(RowGroups { keys, of_row }) =
            RowGroups::assign(column, batch.truth.name, flags.len())?
        else {
            continue;
        };
        if keys.parts.last() == Some(&Label::Null) {
            let null = keys.len as u32 - 1;
            flags.iter_mut().zip(of_row).for_each(|(flag, own)| *flag |= u8::from(own == null));
        }
    }
    Ok(flags)
}

/// From counts whose keys go on with the baseline's prediction, and then maybe with [`lacking`].
fn as_joint(
    pairs: &Pairs,
    batch: &Batch<'_>,
    slot: u32,
    rules: &Rules,
    threads: Threads,
) -> Result<Joint> {
    let (width, Groups { keys, rows, dropped }) = (batch.keys.len(), &pairs.groups);
    let baseline = |group: usize| &keys.key(group)[width];
    // Any key makes a group, so a prediction that breaks a rule is found by counting it as one.
    if (0..keys.len).any(|group| is_refused(baseline(group), rules)) {
        PairStream::count(batch, rules, threads)?;
    }
    let is_dropped = |group: usize| {
        drops_predictions(rules) && *baseline(group) == Label::Null
            || keys.key(group).get(width + 1) == Some(&Label::Int(1))
    };
    let sizes = (0..keys.len).map(|at| {
        if is_dropped(at) { (0, rows[at] + dropped[at]) } else { (rows[at], dropped[at]) }
    });
    let (rows, dropped) = sizes.unzip();
    let parts = (0..keys.len).flat_map(|group| &keys.key(group)[..width]).cloned().collect();
    let own =
        Keys { len: keys.len, parts, kinds: keys.kinds.iter().take(width).copied().collect() };
    let (groups, places) = Groups { keys: Keys::default(), rows, dropped }.renamed(&own);

    let mut values: Vec<_> =
        (0..keys.len).map(baseline).filter(|own| rules.is_answer(own)).collect();
    values.sort();
    values.dedup();
    let kinds = keys.kinds.get(width).copied().unwrap_or_default();
    let values: Vec<_> = values.into_iter().cloned().collect();
    let answers = Labels { kinds: kinds.among(&values), values };
    let (labels, union) = match pairs.labels.union(&answers) {
        Ok(found) => found,
        Err(error) => return PairStream::count(batch, rules, threads).and(Err(error)),
    };
    let answer = |group| answers.position(baseline(group)).map_or(NO_ANSWER, |at| union.second[at]);
    let answers: Vec<_> = (0..keys.len).map(answer).collect();
    let label = |at: u32| union.first.get(at as usize).copied().unwrap_or(NO_ANSWER);
    let kept = (0..pairs.cells.len()).filter(|&at| !is_dropped(pairs.cells[at][0] as usize));
    let cells = kept.clone().map(|at| {
        let [group, truth, predicted] = pairs.cells[at];
        [places[group as usize], slot, label(truth), answers[group as usize], label(predicted)]
    });
    Ok(Joint::tidied(&labels, groups, cells, &pairs.amounts.pick(kept)))
}

fn is_refused(prediction: &Label, rules: &Rules) -> bool {
    match (prediction, &rules.classes) {
        (Label::Null, _) => rules.missing == Missing::Raise && !rules.missing_is_wrong,
        (label, Some(classes)) => rules.is_answer(label) && classes.position(label).is_none(),
        _ => false,
    }
}
