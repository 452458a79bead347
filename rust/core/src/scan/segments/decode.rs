//! Sums the tables down to one for each set of features, and turns those into counts.

use super::PURPOSE;
use super::codes::FeatureCodes;
use super::crossings::Crossings;
use super::outcomes::DROPPED;
use super::tables::{Cell, Table};
use crate::Result;
use crate::counts::{Amount, Groups, Joint};
use crate::labels::{Keys, Kinds, Label, footprint};
use crate::runtime::{Threads, interruption, memory};

/// `whole` has the counts of all rows together, whose cells are the outcomes.
pub(super) fn joint<C: Cell>(
    tables: &[Table<C>],
    features: &[FeatureCodes<'_>],
    crossings: &Crossings,
    whole: &Joint,
    threads: Threads,
) -> Result<Joint> {
    let (sorted, ranks): (Vec<_>, Vec<_>) = features.iter().map(|own| ranked(&own.values)).unzip();
    let sizes: Vec<_> = sorted.iter().map(Vec::len).collect();
    let entries = threads.map(tables.iter(), Table::entries)?;
    let of_sets = threads.map(
        crossings.with_keys(features.len()).collect::<Vec<_>>().into_iter(),
        |set| {
            let holds = |at: &usize| set.iter().all(|own| tables[*at].features.contains(own));
            let from =
                (0..tables.len()).filter(holds).min_by_key(|&at| entries[at].len()).unwrap_or(0);
            let mut table =
                Table::new(set, &sizes, whole.cells.len() + 2, 8 * entries[from].len())?;
            table.sum_down(&tables[from], &entries[from], &ranks)?;
            let own = table.entries()?;
            Ok((table, own))
        },
    )?;
    drop(entries);

    let segments = of_sets.iter().map(|(table, own)| table.runs(own).count()).sum::<usize>();
    let occupied = of_sets.iter().map(|own| own.1.len()).sum::<usize>();
    let typical =
        features.iter().map(|own| footprint(&own.values) / own.values.len()).sum::<usize>();
    memory::check_room(segments * (40 + typical) + 28 * occupied, PURPOSE)?;
    let mut groups = Groups::default();
    let mut parts = Vec::with_capacity(segments * (1 + features.len()));
    let (mut cells, mut amounts) = (Vec::with_capacity(occupied), Vec::with_capacity(occupied));
    for (number, (table, entries)) in (0..).zip(&of_sets) {
        interruption::check_after(64 * entries.len())?;
        for run in table.runs(entries) {
            let (group, mut rows, mut dropped) = (groups.rows.len() as u32, 0, 0);
            for (outcome, cell) in run.cells() {
                let outcome = outcome as usize;
                if let Some(&[_, slot, truth, baseline, model]) = whole.cells.get(outcome) {
                    cells.push([group, slot, truth, baseline, model]);
                    amounts.push(cell.amount());
                    rows += u64::from(cell.rows());
                } else if outcome == whole.cells.len() + DROPPED {
                    dropped = cell.rows().into();
                }
            }
            if rows + dropped > 0 {
                parts.push(Label::Int(number));
                let start = parts.len();
                parts.resize(start + features.len(), Label::Null);
                for (at, &feature) in table.features.iter().enumerate() {
                    parts[start + feature] = sorted[feature][table.code(run.segment, at)].clone();
                }
                groups.rows.push(rows);
                groups.dropped.push(dropped);
            }
        }
    }
    let kinds = features.iter().enumerate().map(|(at, own)| {
        if at < crossings.features { own.kinds | Kinds::MISSING } else { own.kinds }
    });
    let kinds = [Kinds::INT].into_iter().chain(kinds).collect();
    groups.keys = Keys { len: groups.rows.len(), parts, kinds };
    Ok(Joint { labels: whole.labels.clone(), groups, cells, amounts: Amount::wrap(amounts) })
}

/// The values in order, and the place of each among those.
fn ranked(values: &[Label]) -> (Vec<&Label>, Vec<u32>) {
    let mut sorted: Vec<_> = values.iter().collect();
    sorted.sort_unstable();
    let ranks = values.iter().map(|own| sorted.partition_point(|&other| other < own) as u32);
    let ranks = ranks.collect();
    (sorted, ranks)
}
