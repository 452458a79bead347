//! Counts one batch of multilabel rows or of scores, group by group, for adding to a running sum.

use super::encode::Missing;
use super::encode::classes::{ClassReader, Truth};
use super::encode::groups::RowGroups;
use super::multilabel::{self, Job, MultilabelBatch};
use super::order::{Rows, Scored, keep, rank};
use super::pairs::find_labels;
use crate::Result;
use crate::column::{Column, Dtype, Indicators, Numbers, Sparse};
use crate::counts::{
    Grouped, Groups, KeptScores, Magnitude, Multilabel, Precision, Profile, Resolution, Scale,
    ScoreCounts, Snapshot,
};
use crate::labels::{Labels, footprint};
use crate::runtime::{Threads, blocks, memory};

fn snapshot<C>(counts: Grouped<C>, magnitude: Magnitude, weighted: bool) -> Snapshot<Grouped<C>> {
    let profile = Profile {
        kinds: counts.labels.kinds,
        key_kinds: counts.groups.keys.kinds.clone(),
        magnitude,
        weighted,
        precision: None,
    };
    Snapshot { counts: counts.into(), profile }
}

/// `columns` gives the label of each column, in any order.
pub fn count_indicator_batch(
    batch: &MultilabelBatch<'_>,
    columns: &Labels,
    keys: &[Column<'_>],
    missing: Missing,
    threads: Threads,
) -> Result<Snapshot<Grouped<Multilabel>>> {
    batch.check_shapes()?;
    let groups = RowGroups::assign(keys, batch.truth.name(), batch.truth.rows())?;
    let job = Job { needs_shapes: true, chosen: None, groups: groups.as_ref(), missing };
    let (groups, parts, magnitude) = multilabel::count_by_group(batch, columns, job, threads)?;
    Ok(snapshot(Grouped::new(columns.sorted(), groups, parts), magnitude, batch.weights.is_some()))
}

/// Rows that each list their labels, none of them twice.
#[derive(Clone, Copy)]
pub struct TagLists<'c> {
    /// Where each row's tags start, and at the end where the last row's stop.
    pub starts: Numbers<'c>,
    pub tags: &'c Column<'c>,
}

pub fn count_tag_batch(
    sides: [TagLists<'_>; 2],
    weights: Option<&Column<'_>>,
    keys: &[Column<'_>],
    missing: Missing,
    threads: Threads,
) -> Result<Snapshot<Grouped<Multilabel>>> {
    // A missing tag becomes a NaN indicator, which is then refused or dropped with its row's
    // number.
    let [first, second] = sides.map(|side| find_labels(side.tags, Missing::Drop, threads));
    let (labels, _) = first?.union(&second?)?;
    memory::check_room(
        16 * (sides[0].tags.len() + sides[1].tags.len()) + 2 * footprint(&labels.values),
        "so many tags",
    )?;
    let [truth, predicted] = sides.map(|side| {
        let mut reader = ClassReader::new(Truth { column: side.tags, classes: &labels })?;
        let (mut positions, mut values) = (Vec::new(), Vec::new());
        for block in blocks(0..side.tags.len(), 1024) {
            reader.read(block, Missing::Drop)?;
            let known = reader.positions.iter().map(|&position| (position as usize) < labels.len());
            positions.extend(
                known
                    .clone()
                    .zip(&reader.positions)
                    .map(|(known, &position)| if known { position } else { 0 }),
            );
            values.extend(known.map(|known| if known { 1.0 } else { f32::NAN }));
        }
        Result::Ok((positions, values))
    });
    let encoded = [truth?, predicted?];
    let [truth, predicted] = [0, 1].map(|side| {
        let (positions, values) = &encoded[side];
        Indicators::Sparse(Sparse {
            name: sides[side].tags.name,
            width: labels.len(),
            starts: sides[side].starts,
            positions: Numbers::packed(positions, Dtype::U32),
            values: Numbers::packed(values, Dtype::F32),
        })
    });
    count_indicator_batch(
        &MultilabelBatch { truth: &truth, predicted: &predicted, weights },
        &labels,
        keys,
        missing,
        threads,
    )
}

/// With `digits`, the scores are rounded down to that grid.
pub fn count_score_batch(
    scored: &Scored<'_>,
    keys: &[Column<'_>],
    digits: Option<usize>,
    threads: Threads,
) -> Result<Snapshot<Grouped<KeptScores>>> {
    let (name, len) = (scored.truth.column.name, scored.truth.column.len());
    let groups = RowGroups::assign(keys, name, len)?;
    let dtype = scored.scores.numeric_dtype()?;
    let grid = Resolution { precision: Precision::of(dtype), digits };
    let rounded = |counts: ScoreCounts| {
        KeptScores::from(if digits.is_some() { counts.on_grid(grid) } else { counts })
    };
    let is_kept_as_rows =
        scored.weights.is_none() && digits.is_none() && Scale::of(dtype) == Scale::Float;
    let (parts, sizes, magnitude): (Vec<_>, Vec<_>, _) = if is_kept_as_rows {
        let (parts, kept): (_, Vec<_>) =
            keep(scored, groups.as_ref(), threads)?.into_iter().unzip();
        let rows: usize = kept.iter().sum();
        let all = match &groups {
            Some(groups) if rows < len => groups.sizes(),
            Some(_) => kept.clone(),
            None => vec![len],
        };
        let sizes = kept.iter().zip(all).map(|(&kept, all)| (kept as u64, (all - kept) as u64));
        (parts, sizes.collect(), Magnitude::whole(rows as u128))
    } else if groups.is_none() && scored.weights.is_none() {
        let (counts, [positives, negatives]) = rank(scored, threads, |ranking| {
            Ok((ScoreCounts::of_rows(ranking, threads)?, ranking.totals()))
        })?;
        let rows = (positives + negatives) as u64;
        (vec![rounded(counts)], vec![(rows, len as u64 - rows)], Magnitude::whole(rows.into()))
    } else if let Some(groups) = &groups {
        let rows = Rows::read(scored, threads)?;
        memory::check_room(80 * len + 512 * groups.keys.len, "the scores of so many groups")?;
        let (members, starts) = groups.members()?;
        let all = threads.for_work(64 * len);
        let (outer, inner) =
            if starts.len() > 4 * all.count() { (all, Threads::ONE) } else { (Threads::ONE, all) };
        let counted = outer.map(starts.windows(2), |span| {
            let kept = members[span[0]..span[1]]
                .iter()
                .copied()
                .filter(|&row| rows.classes[row] != Rows::DROPPED);
            let own = rows.subset(kept);
            let size = own.keys.len();
            Ok((rounded(own.count(inner)?), (size as u64, (span[1] - span[0] - size) as u64)))
        })?;
        let (parts, sizes) = counted.into_iter().unzip();
        (parts, sizes, rows.magnitude)
    } else {
        let rows = Rows::read(scored, threads)?.without_dropped();
        let size = rows.keys.len() as u64;
        (vec![rounded(rows.count(threads)?)], vec![(size, len as u64 - size)], rows.magnitude)
    };
    let (rows, dropped) = sizes.into_iter().unzip();
    let groups = Groups { keys: RowGroups::keys_of(groups.as_ref()), rows, dropped };
    let precision = groups.rows.iter().any(|&rows| rows > 0).then_some(grid.precision);
    let counts = Grouped::new(scored.truth.classes.clone(), groups, parts);
    let mut counted = snapshot(counts, magnitude, scored.weights.is_some());
    counted.profile.precision = precision;
    Ok(counted)
}
