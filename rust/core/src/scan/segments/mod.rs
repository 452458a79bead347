//! Counts the rows of every segment: each value of a feature, and each crossing of a few.
//!
//! The plain idea is to group the rows once for each set of features. Instead:
//!
//! - Each column is read once, a stretch at a time, into codes from zero up (`codes.rs`). A row's
//!   labels become one code, its outcome (`outcomes.rs`).
//! - A table is indexed by the codes of its features and the outcome, so a row costs it one addition.
//!   One table of four features stands in for their six pairs, as long as it fits the cache
//!   (`crossings.rs`), and is summed down at the end (`tables.rs`).
//! - Threads share out the columns, and then the tables, but never the rows. So a table stays in one
//!   core's cache, none has to be merged, and floats are summed in the order of the rows.

mod codes;
mod crossings;
mod decode;
mod outcomes;
mod tables;

use std::ops::Range;

pub use codes::Feature;
pub use crossings::{Crossings, Extent};

use super::encode::weights::are_real;
use super::pairs::{Batch, Rules, count_joint};
use crate::Result;
use crate::column::Column;
use crate::counts::{Counts, Joint, Profile, Snapshot};
use crate::runtime::{Threads, blocks};
use codes::FeatureCodes;
use outcomes::Outcomes;
use tables::{Cell, Table, Weighted};

/// Long enough to pay for starting threads, and short enough for its codes to stay in the cache.
const STRETCH: usize = 1 << 18;
const PURPOSE: &str = "the counts of so many segments";

/// The keys of a group are the number of its set, and a value or null for each feature. Then comes
/// the batch's key column, if it has one. The batch's predictions are those of a baseline, or else
/// the `model`'s own.
pub fn count_segments(
    batch: &Batch<'_>,
    model: &Column<'_>,
    features: &[Feature<'_>],
    depth: usize,
    rules: &Rules,
    threads: Threads,
) -> Result<Snapshot<Joint>> {
    let crossings = Crossings::new(features.len(), depth)?;
    let further = batch.keys.iter().map(|column| Feature { column, edges: None });
    let all: Vec<_> = features.iter().copied().chain(further).collect();
    all.iter().try_for_each(|own| own.column.check_len(batch.truth.name, batch.truth.len()))?;
    // All rows together go first. That checks the labels and weights, and lists the outcomes.
    let batch = &Batch { keys: &[], ..*batch };
    let whole = count_joint(batch, std::slice::from_ref(model), rules, threads)?;
    let job = Job { batch, model, features: &all, crossings, rules, whole: &whole.counts };
    let joint = match batch.weights {
        None => job.count::<u32>(threads),
        _ if are_real(batch.weights)? => job.count::<Weighted<f64>>(threads),
        _ => job.count::<Weighted<i64>>(threads),
    }?;
    let magnitude = Default::default();
    let magnitude = (0..job.crossings.sets.len())
        .try_fold(magnitude, |sum, _| whole.profile.magnitude.plus(sum))?;
    let key_kinds = joint.groups.keys.kinds.clone();
    Ok(Snapshot {
        counts: joint.into(),
        profile: Profile { key_kinds, magnitude, ..whole.profile },
    })
}

struct Job<'c> {
    batch: &'c Batch<'c>,
    model: &'c Column<'c>,
    /// Those that are crossed, and then the key that is in every set.
    features: &'c [Feature<'c>],
    crossings: Crossings,
    rules: &'c Rules,
    whole: &'c Joint,
}

impl Job<'_> {
    fn count<C: Cell>(&self, threads: Threads) -> Result<Joint> {
        let rows = self.batch.truth.len();
        let mut outcomes = Outcomes::<C>::new(self.batch, self.model, self.rules, self.whole)?;
        let mut features: Vec<_> = self.features.iter().copied().map(FeatureCodes::new).collect();
        let (mut tables, mut sizes, mut first) = (Vec::new(), Vec::new(), 0);
        let mut total: Option<Joint> = None;
        let mut set_aside = |tables: &[Table<C>], features: &[FeatureCodes<'_>]| {
            if !tables.is_empty() {
                let threads = threads.for_work(16 * tables.len() * rows);
                let part = decode::joint(tables, features, &self.crossings, self.whole, threads)?;
                let sum = total.as_ref().map(|earlier| earlier.plus(&part)).transpose()?;
                total = sum.or(Some(part));
            }
            Result::Ok(())
        };
        for stretch in blocks(0..rows, STRETCH) {
            self.encode(&mut outcomes, &mut features, stretch.clone(), threads)?;
            let found: Vec<_> = features.iter().map(|own| own.values.len()).collect();
            if found != sizes || stretch.end - first > u32::MAX as usize {
                let crossed = features[..self.crossings.features].iter();
                self.crossings.check(&crossed.map(FeatureCodes::extent).collect::<Vec<_>>())?;
                set_aside(&tables, &features)?;
                (sizes, first) = (found, stretch.start);
                tables.clear();
                let cover = self.crossings.cover(&sizes, outcomes.len(), rows - first);
                let most = tables::most_dense_cells(rows - first, cover.len());
                for own in cover {
                    tables.push(Table::new(own, &sizes, outcomes.len(), most)?);
                }
            }
            let threads = threads.for_work(16 * tables.len() * stretch.len());
            threads.map(tables.iter_mut(), |table| table.add(&features, &outcomes))?;
        }
        set_aside(&tables, &features)?;
        Ok(total.unwrap_or_default())
    }

    fn encode<C: Cell>(
        &self,
        outcomes: &mut Outcomes<'_, C>,
        features: &mut [FeatureCodes<'_>],
        rows: Range<usize>,
        threads: Threads,
    ) -> Result<()> {
        let labels = [self.batch.truth, self.batch.predicted, self.model];
        let mut columns = labels.into_iter().chain(self.features.iter().map(|own| own.column));
        let cost: usize = columns.clone().map(|column| column.row_cost().max(8)).sum();
        let threads = threads.for_work(cost * rows.len());
        let mut readers: Vec<&mut dyn Reader> = vec![outcomes];
        readers.extend(features.iter_mut().map(|own| own as &mut dyn Reader));
        let threads = threads.only_if(columns.all(Column::is_shareable));
        threads.map(readers.into_iter(), |own| own.read(rows.clone())).map(drop)
    }
}

/// Something that holds the codes of one stretch of rows at a time.
trait Reader: Send {
    fn read(&mut self, rows: Range<usize>) -> Result<()>;
}
