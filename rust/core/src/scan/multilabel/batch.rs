//! Counts one batch of multilabel rows, group by group, for adding to a running sum.

use super::{Job, MultilabelBatch, count_by_group};
use crate::Result;
use crate::column::{Column, Dtype, Indicators, Numbers, Sparse};
use crate::counts::{Grouped, Multilabel, Snapshot};
use crate::labels::{Labels, footprint};
use crate::runtime::{Threads, blocks, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::classes::{ClassReader, Truth};
use crate::scan::encode::groups::RowGroups;
use crate::scan::pairs::find_labels;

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
    let (groups, parts, magnitude) = count_by_group(batch, columns, job, threads)?;
    Ok(Snapshot::of_groups(
        Grouped::new(columns.sorted(), groups, parts),
        magnitude,
        batch.weights.is_some(),
    ))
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
