//! Counts one batch of scores, group by group, for adding to a curve.

use std::sync::Arc;

use super::keys::{Score, with_score_type};
use super::{Rows, Scored, few_scores, packed, rank};
use crate::Result;
use crate::column::Column;
use crate::counts::{
    Counts, Grouped, Groups, Kept, KeptScores, Magnitude, Precision, Ranking, Resolution, RowWords,
    Scale, ScoreCounts, Snapshot,
};
use crate::runtime::{Threads, blocks, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::classes::ClassReader;
use crate::scan::encode::groups::RowGroups;

/// With `digits`, the scores are rounded down to that grid.
pub fn count_score_batch(
    scored: &Scored<'_>,
    keys: &[Column<'_>],
    digits: Option<usize>,
    threads: Threads,
) -> Result<Snapshot<Grouped<KeptScores>>> {
    in_groups(scored, keys, |groups| count_by_group(scored, groups, digits, threads))
}

/// Gives what `count` makes of each group's rows its keys and labels.
pub(super) fn in_groups<C: Counts>(
    scored: &Scored<'_>,
    keys: &[Column<'_>],
    count: impl FnOnce(Option<&RowGroups>) -> Result<(Vec<C>, Vec<Sizes>, Magnitude)>,
) -> Result<Snapshot<Grouped<C>>> {
    let of_rows = RowGroups::assign(keys, scored.truth.column.name, scored.rows())?;
    let (mut parts, sizes, magnitude) = count(of_rows.as_ref())?;
    let (rows, dropped) = sizes.into_iter().unzip();
    let mut groups = Groups { keys: RowGroups::keys_of(of_rows.as_ref()), rows, dropped };
    let mut labels = scored.truth.classes.clone();
    if let Some(ignored) = scored.ignored {
        let mut reader = ClassReader::new(scored.truth)?;
        for block in blocks(0..scored.rows(), 1024) {
            reader.read(block.clone(), Missing::Drop)?;
            for (row, &class) in block.zip(&reader.positions) {
                let group = of_rows.as_ref().map_or(0, |groups| groups.of_row[row] as usize);
                groups.dropped[group] -= u64::from(class as usize == ignored);
            }
        }
        labels.values.remove(ignored);
        groups.keep_occupied(&mut parts);
    }
    let has_rows = groups.rows.iter().any(|&rows| rows > 0);
    let counts = Grouped::new(labels, groups, parts);
    let mut counted = Snapshot::of_groups(counts, magnitude, scored.weights.is_some());
    counted.profile.precision = has_rows.then_some(Precision::of(scored.scores.numeric_dtype()?));
    Ok(counted)
}

/// The rows of a group that were counted, and those that were left out.
type Sizes = (u64, u64);

pub fn count_by_group(
    scored: &Scored<'_>,
    groups: Option<&RowGroups>,
    digits: Option<usize>,
    threads: Threads,
) -> Result<(Vec<KeptScores>, Vec<Sizes>, Magnitude)> {
    let len = scored.rows();
    let dtype = scored.scores.numeric_dtype()?;
    let grid = Resolution { precision: Precision::of(dtype), digits };
    let rounded = |counts: ScoreCounts| {
        KeptScores::from(if digits.is_some() { counts.on_grid(grid) } else { counts })
    };
    let is_kept_as_rows =
        scored.weights.is_none() && digits.is_none() && Scale::of(dtype) == Scale::Float;
    Ok(if is_kept_as_rows {
        let (parts, kept): (_, Vec<_>) = keep(scored, groups, threads)?.into_iter().unzip();
        let rows: usize = kept.iter().sum();
        let all = match groups {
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
    } else if let Some(groups) = groups {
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
    })
}

/// Float scores without weights: for each group its scores, not yet in order, and its rows.
fn keep(
    scored: &Scored<'_>,
    groups: Option<&RowGroups>,
    threads: Threads,
) -> Result<Vec<(KeptScores, usize)>> {
    fn keep_as<T: Score<Key: Kept>>(
        scored: &Scored<'_>,
        groups: Option<&RowGroups>,
        threads: Threads,
    ) -> Result<Vec<(KeptScores, usize)>> {
        let with_rows = |parts: &Vec<Arc<RowWords<T::Key>>>, threads| {
            let rows = parts.iter().map(|part| part.words.len()).sum();
            Ok((KeptScores::of_rows(parts.clone(), threads)?, rows))
        };
        let Some(RowGroups { keys, of_row }) = groups else {
            return Ok(vec![with_rows(
                &vec![packed::read::<T>(scored, threads)?.into()],
                threads,
            )?]);
        };
        memory::check_room(16 * scored.rows() + 512 * keys.len, "the scores of so many groups")?;
        let all = packed::read_by_group::<T>(scored, of_row, keys.len, threads)?;
        let threads = threads.for_work(4 * scored.rows());
        threads.map_in_batches(all.len(), |group| with_rows(&all[group], Threads::ONE))
    }
    scored.check_lengths()?;
    if groups.is_none()
        && let Some(counts) = few_scores::count(scored, threads)?
    {
        let rows = counts.ranking().totals().iter().sum::<f64>() as usize;
        return Ok(vec![(counts.into(), rows)]);
    }
    with_score_type!(scored.scores.numeric_dtype()?, keep_as(scored, groups, threads))
}
