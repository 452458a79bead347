//! Counts rows that each have any number of labels.
//!
//! The plain idea: walk each row's true and predicted labels together, in rising order. That takes
//! time for the labels that are set, so a sparse matrix stays sparse. Dense rows without weights
//! are instead summed down the columns, 64 byte-sized counters at a time.

use std::cmp::Ordering;
use std::ops::Range;

use hashbrown::HashMap;

use super::Missing;
use super::groups::RowGroups;
use super::indicators::{IndicatorReader, STRIP};
use super::threads::{Deal, Threads, Worker, blocks};
use super::weights::{Weight, WeightReader, are_real};
use crate::column::{Column, Indicators, check_not_empty, check_same_rows};
use crate::counts::{
    Amounts, FN, FP, Groups, Magnitude, Multilabel, Shapes, TN, TP, Tables, Totals,
};
use crate::labels::{Labels, footprint};
use crate::{Result, memory};

#[derive(Clone, Copy)]
pub struct MultilabelBatch<'c> {
    pub truth: &'c Indicators<'c>,
    pub predicted: &'c Indicators<'c>,
    pub weights: Option<&'c Column<'c>>,
}

impl MultilabelBatch<'_> {
    pub(super) fn check_shapes(&self) -> Result<()> {
        let (truth, predicted) = (self.truth, self.predicted);
        check_same_rows((truth.name(), truth.rows()), (predicted.name(), predicted.rows()))?;
        if truth.width() != predicted.width() {
            refuse!(
                "{} has {} columns and {} has {}. Give both one column for each label.",
                truth.name(),
                truth.width(),
                predicted.name(),
                predicted.width()
            );
        }
        if truth.width() > i32::MAX as usize {
            return Err(memory::exhausted(format_args!("{} labels", truth.width())));
        }
        self.weights.map_or(Ok(()), |weights| weights.check_len(truth.name(), truth.rows()))
    }

    /// Which columns some listed labels are.
    fn columns(&self, listed: &Labels) -> Result<Vec<Option<usize>>> {
        let width = self.truth.width();
        let columns = Labels::numbered(width)?.positions(listed, "labels")?;
        if let Some(at) = columns.iter().position(Option::is_none) {
            refuse!(
                "labels has {}, but for multilabel data it lists columns, from 0 to {}.",
                listed.shown(at),
                width - 1
            );
        }
        Ok(columns)
    }

    fn chosen(&self, listed: Option<&Labels>) -> Result<Option<Vec<bool>>> {
        let Some(listed) = listed else { return Ok(None) };
        let mut chosen = memory::zeros(self.truth.width(), "so many labels")?;
        self.columns(listed)?.into_iter().flatten().for_each(|column| chosen[column] = true);
        Ok(Some(chosen))
    }
}

/// What a scan is to count.
#[derive(Clone, Copy, Default)]
pub(super) struct Job<'j> {
    pub needs_shapes: bool,
    /// The columns that shapes are taken over, if not all.
    pub chosen: Option<&'j [bool]>,
    pub groups: Option<&'j RowGroups>,
    pub missing: Missing,
}

/// The counts of all columns or the listed ones. Per-row metrics need the shapes.
pub fn count_multilabel(
    batch: &MultilabelBatch<'_>,
    listed: Option<&Labels>,
    needs_shapes: bool,
    threads: Threads,
) -> Result<Multilabel> {
    batch.check_shapes()?;
    check_not_empty(batch.truth.name(), batch.truth.rows())?;
    let chosen = batch.chosen(listed)?;
    let job = Job { needs_shapes, chosen: chosen.as_deref(), ..Job::default() };
    let (_, mut parts, magnitude) =
        scan(batch, &Labels::numbered(batch.truth.width())?, job, threads)?;
    magnitude.check_not_zero()?;
    let mut counts = parts.swap_remove(0);
    if let Some(listed) = listed {
        counts.totals = counts.totals.pick(listed)?;
    }
    Ok(counts)
}

/// The counts of each group. `labels` names the columns, in any order.
pub(super) fn scan(
    batch: &MultilabelBatch<'_>,
    labels: &Labels,
    job: Job<'_>,
    threads: Threads,
) -> Result<(Groups, Vec<Multilabel>, Magnitude)> {
    fn run<W: Weight>(
        batch: &MultilabelBatch<'_>,
        labels: &Labels,
        job: Job<'_>,
        threads: Threads,
    ) -> Result<(Groups, Vec<Multilabel>, Magnitude)> {
        let shareable = batch.truth.is_shareable()
            && batch.predicted.is_shareable()
            && batch.weights.is_none_or(Column::is_shareable);
        let deal = Deal {
            rows: batch.truth.rows(),
            row_cost: row_cost(batch.truth) + row_cost(batch.predicted),
            in_order: W::IS_REAL,
        };
        deal.run(threads.only_if(shareable), || MultilabelWorker::<W>::new(batch, job))?
            .finish(labels)
    }
    if are_real(batch.weights)? {
        run::<f64>(batch, labels, job, threads)
    } else {
        run::<i64>(batch, labels, job, threads)
    }
}

/// One table for each row, over all columns or the listed ones.
pub fn count_rowwise(batch: &MultilabelBatch<'_>, listed: Option<&Labels>) -> Result<Tables> {
    fn run<W: Weight>(
        batch: &MultilabelBatch<'_>,
        chosen: Option<&[bool]>,
        width: usize,
    ) -> Result<Amounts> {
        let mut tables = memory::with_capacity(4 * batch.truth.rows(), "a table for each row")?;
        let mut readers = Readers::<W>::new(batch, Missing::Raise);
        for block in blocks(0..batch.truth.rows(), block_rows(batch)) {
            readers.read(block.clone())?;
            readers.sides.iter_mut().for_each(|side| side.list_tags(block.len()));
            for place in 0..block.len() {
                let mut table = readers.walk(place, chosen, |_, _| {}).map(u64::from);
                table[TN] = width as u64 - table.iter().sum::<u64>();
                tables.extend(table.map(|labels| readers.weight(place) * W::of_rows(labels)));
            }
        }
        readers.check()?.check_not_zero()?;
        Ok(W::wrap(tables))
    }
    batch.check_shapes()?;
    check_not_empty(batch.truth.name(), batch.truth.rows())?;
    let (chosen, width) = (batch.chosen(listed)?, listed.map_or(batch.truth.width(), Labels::len));
    let run = if are_real(batch.weights)? { run::<f64> } else { run::<i64> };
    run(batch, chosen.as_deref(), width).map(Tables)
}

fn row_cost(indicators: &Indicators<'_>) -> usize {
    match indicators {
        Indicators::Dense(grid) => grid.width().max(8),
        Indicators::Sparse(sparse) => {
            64 * (1 + sparse.positions.items.rows() / indicators.rows().max(1))
        }
    }
}

/// At most 255, which is what a byte-sized counter holds.
fn block_rows(batch: &MultilabelBatch<'_>) -> usize {
    let dense =
        [batch.truth, batch.predicted].iter().any(|side| matches!(side, Indicators::Dense(_)));
    if dense { (8192 / batch.truth.width().max(1)).clamp(8, 255) } else { 255 }
}

struct Readers<'c, W> {
    batch: &'c MultilabelBatch<'c>,
    missing: Missing,
    sides: [IndicatorReader<'c>; 2],
    weights: WeightReader<W>,
    magnitude: Magnitude,
}

impl<'c, W: Weight> Readers<'c, W> {
    fn new(batch: &'c MultilabelBatch<'c>, missing: Missing) -> Self {
        let sides = [batch.truth, batch.predicted].map(|side| IndicatorReader::new(side, missing));
        Self {
            batch,
            missing,
            sides,
            weights: WeightReader::default(),
            magnitude: Magnitude::default(),
        }
    }

    fn read(&mut self, rows: Range<usize>) -> Result<()> {
        let added = match self.batch.weights {
            Some(column) => self.weights.read(column, rows.clone(), self.missing)?,
            None => Magnitude::whole(rows.len() as u128),
        };
        // A weight counts once for each label.
        self.magnitude = self.magnitude.plus(added.times(self.batch.truth.width()))?;
        self.sides.iter_mut().try_for_each(|side| side.read(rows.clone()))
    }

    fn weight(&self, place: usize) -> W {
        self.weights.weights.get(place).copied().unwrap_or(W::of_rows(1))
    }

    fn incomplete(&self) -> impl Iterator<Item = &usize> {
        self.sides.iter().flat_map(|side| &side.incomplete).chain(&self.weights.missing)
    }

    /// Visits each label that a row has on either side, with its corner of the table. Returns how
    /// many of the chosen labels fell in each corner, apart from TN.
    #[inline(always)]
    fn walk(
        &self,
        place: usize,
        chosen: Option<&[bool]>,
        mut visit: impl FnMut(u32, usize),
    ) -> [u32; 4] {
        let (mut truth, mut predicted) = (self.sides[0].tags(place), self.sides[1].tags(place));
        let mut shape = [0; 4];
        while !truth.is_empty() || !predicted.is_empty() {
            let [next_true, next_predicted] =
                [truth, predicted].map(|tags| tags.first().copied().unwrap_or(u32::MAX));
            let order = next_true.cmp(&next_predicted);
            let corner = match order {
                Ordering::Less => FN,
                Ordering::Equal => TP,
                Ordering::Greater => FP,
            };
            let label = next_true.min(next_predicted);
            visit(label, corner);
            shape[corner] += u32::from(chosen.is_none_or(|chosen| chosen[label as usize]));
            (truth, predicted) =
                (&truth[usize::from(order.is_le())..], &predicted[usize::from(order.is_ge())..]);
        }
        shape
    }

    fn check(&self) -> Result<Magnitude> {
        self.sides.iter().try_for_each(IndicatorReader::check_one_convention)?;
        Ok(self.magnitude)
    }
}

/// While counting, a table's TN holds the number of weighted rows that are in its other corners.
struct MultilabelWorker<'c, W> {
    readers: Readers<'c, W>,
    job: Job<'c>,
    /// By label, without groups.
    tables: Vec<[W; 4]>,
    /// By group and label.
    grouped_tables: HashMap<[u32; 2], [W; 4]>,
    /// By group, TP, FP and FN.
    shapes: HashMap<[u32; 4], W>,
    sizes: Vec<GroupSize<W>>,
}

#[derive(Clone, Copy, Default)]
struct GroupSize<W> {
    rows: u64,
    dropped: u64,
    /// The rows whose weight is not zero.
    weighted_rows: u64,
    weight: W,
}

impl<'c, W: Weight> MultilabelWorker<'c, W> {
    fn new(batch: &'c MultilabelBatch<'c>, job: Job<'c>) -> Result<Self> {
        let width = if job.groups.is_some() { 0 } else { batch.truth.width() };
        Ok(Self {
            readers: Readers::new(batch, job.missing),
            job,
            tables: memory::zeros(width, format_args!("{width} labels"))?,
            grouped_tables: HashMap::new(),
            shapes: HashMap::new(),
            sizes: vec![GroupSize::default(); job.groups.map_or(1, |groups| groups.keys.len)],
        })
    }

    fn add_by_tags(&mut self, rows: Range<usize>) {
        self.readers.sides.iter_mut().for_each(|side| side.list_tags(rows.len()));
        let mut dropped = [false; 256];
        self.readers.incomplete().for_each(|&place| dropped[place] = true);
        for (place, row) in rows.enumerate() {
            let group = self.job.groups.map_or(0, |groups| groups.of_row[row]);
            let size = &mut self.sizes[group as usize];
            if dropped[place] {
                size.dropped += 1;
                continue;
            }
            let weight = self.readers.weight(place);
            let is_weighted = u64::from(weight != W::default());
            (size.rows, size.weighted_rows) = (size.rows + 1, size.weighted_rows + is_weighted);
            size.weight += weight;
            let shape = self.readers.walk(place, self.job.chosen, |label, corner| {
                let table = match self.tables.get_mut(label as usize) {
                    Some(table) => table,
                    None => self.grouped_tables.entry([group, label]).or_default(),
                };
                table[corner] += weight;
                table[TN] += W::of_rows(is_weighted);
            });
            if self.job.needs_shapes {
                *self.shapes.entry([group, shape[TP], shape[FP], shape[FN]]).or_default() += weight;
            }
        }
    }

    fn add_by_flags(&mut self, rows: usize) {
        let [truth, predicted] = self.readers.sides.each_ref().map(|side| &side.flags[..]);
        let (tables, width) = (&mut self.tables[..], self.readers.batch.truth.width());
        vectorized!(_ => sum_columns(truth, predicted, rows, tables));
        if self.job.needs_shapes {
            for (truth, predicted) in
                truth.chunks_exact(width).zip(predicted.chunks_exact(width)).take(rows)
            {
                let [truths, predictions, both] = vectorized!(_ => sum_row(truth, predicted));
                *self.shapes.entry([0, both, predictions - both, truths - both]).or_default() +=
                    W::of_rows(1);
            }
        }
        let size = &mut self.sizes[0];
        (size.rows, size.weighted_rows) =
            (size.rows + rows as u64, size.weighted_rows + rows as u64);
        size.weight += W::of_rows(rows as u64);
    }

    fn finish(self, labels: &Labels) -> Result<(Groups, Vec<Multilabel>, Magnitude)> {
        let magnitude = self.readers.check()?;
        let (width, entries) = (self.tables.len(), self.grouped_tables.len() + self.shapes.len());
        let needed =
            160 * (width + entries) + 2 * footprint(&labels.values) + 512 * self.sizes.len();
        memory::check_room(needed, "the counts of so many labels")?;
        let mut tables: Vec<_> =
            (0..).map(|label| [0, label]).zip(self.tables).chain(self.grouped_tables).collect();
        tables.sort_unstable_by_key(|&([group, label], _)| (group, &labels.values[label as usize]));
        let mut shapes: Vec<_> = self.shapes.into_iter().collect();
        shapes.sort_unstable_by_key(|entry| entry.0);

        let (mut tables, mut shapes) = (&tables[..], &shapes[..]);
        let mut parts = memory::with_capacity(self.sizes.len(), "so many groups")?;
        for (group, size) in (0..).zip(&self.sizes) {
            let own = tables
                .split_off(..tables.partition_point(|entry| entry.0[0] == group))
                .unwrap_or_default();
            let values =
                own.iter().map(|entry| labels.values[entry.0[1] as usize].clone()).collect();
            let completed = own.iter().flat_map(|&(_, [touched, fp, fn_, tp])| {
                // Float sums would leave rounding noise where no row is a true negative.
                let tn = if touched == W::of_rows(size.weighted_rows) {
                    W::default()
                } else {
                    size.weight - (fp + fn_ + tp)
                };
                let is_noise =
                    tn < W::default() && -tn.to_f64() < 1e-12 * size.weight.to_f64() && W::IS_REAL;
                [if is_noise { W::default() } else { tn }, fp, fn_, tp]
            });
            let totals = Totals {
                labels: Labels { values, kinds: labels.kinds },
                tables: Tables(W::wrap(completed.collect())),
            };
            let own = shapes
                .split_off(..shapes.partition_point(|entry| entry.0[0] == group))
                .unwrap_or_default();
            let (shapes, amounts) =
                own.iter().map(|&([_, shape @ ..], amount)| (shape, amount)).unzip();
            parts.push(Multilabel {
                totals,
                shapes: Shapes { shapes, amounts: W::wrap(amounts) },
                weight: W::wrap(vec![size.weight]),
            });
        }
        let (rows, dropped) = self.sizes.iter().map(|size| (size.rows, size.dropped)).unzip();
        Ok((Groups { keys: RowGroups::keys_of(self.job.groups), rows, dropped }, parts, magnitude))
    }
}

impl<W: Weight> Worker for MultilabelWorker<'_, W> {
    fn scan(&mut self, rows: Range<usize>) -> Result<()> {
        let batch = self.readers.batch;
        let plain = matches!(
            (batch.truth, batch.predicted, batch.weights),
            (Indicators::Dense(_), Indicators::Dense(_), None)
        ) && self.job.groups.is_none()
            && !(self.job.needs_shapes && self.job.chosen.is_some());
        for block in blocks(rows, block_rows(batch)) {
            self.readers.read(block.clone())?;
            let most = self
                .job
                .groups
                .map_or(0, |_| self.readers.sides.iter().map(IndicatorReader::most_tags).sum());
            if self
                .grouped_tables
                .try_reserve(most)
                .and(self.shapes.try_reserve(block.len()))
                .is_err()
            {
                return Err(memory::exhausted("the counts of so many groups"));
            }
            if plain && self.readers.incomplete().next().is_none() {
                self.add_by_flags(block.len());
            } else {
                self.add_by_tags(block);
            }
        }
        Ok(())
    }

    fn absorb(&mut self, other: Self) -> Result<()> {
        self.readers.magnitude = self.readers.magnitude.plus(other.readers.magnitude)?;
        self.readers
            .sides
            .iter_mut()
            .zip(&other.readers.sides)
            .for_each(|(ours, theirs)| ours.absorb(theirs));
        let add = |ours: &mut [W; 4], theirs: [W; 4]| {
            (0..4).for_each(|corner| ours[corner] += theirs[corner])
        };
        self.tables.iter_mut().zip(other.tables).for_each(|(ours, theirs)| add(ours, theirs));
        other
            .grouped_tables
            .into_iter()
            .for_each(|(key, theirs)| add(self.grouped_tables.entry(key).or_default(), theirs));
        other
            .shapes
            .into_iter()
            .for_each(|(key, theirs)| *self.shapes.entry(key).or_default() += theirs);
        for (ours, theirs) in self.sizes.iter_mut().zip(other.sizes) {
            ours.rows += theirs.rows;
            ours.dropped += theirs.dropped;
            ours.weighted_rows += theirs.weighted_rows;
            ours.weight += theirs.weight;
        }
        Ok(())
    }
}

/// A strip may reach into the next row. Those counters are not read.
#[inline(always)]
fn sum_columns<W: Weight>(truth: &[u8], predicted: &[u8], rows: usize, tables: &mut [[W; 4]]) {
    let width = tables.len();
    for (first, tables) in (0..).step_by(STRIP).zip(tables.chunks_mut(STRIP)) {
        let [mut truths, mut predictions, mut both] = [[0u8; STRIP]; 3];
        for start in (first..).step_by(width).take(rows) {
            let (truth, predicted) = (&truth[start..][..STRIP], &predicted[start..][..STRIP]);
            for lane in 0..STRIP {
                truths[lane] += truth[lane];
                predictions[lane] += predicted[lane];
                both[lane] += truth[lane] & predicted[lane];
            }
        }
        for (lane, table) in tables.iter_mut().enumerate() {
            let (fp, fn_, tp) =
                (predictions[lane] - both[lane], truths[lane] - both[lane], both[lane]);
            let counts = [fp + fn_ + tp, fp, fn_, tp];
            (0..4).for_each(|corner| table[corner] += W::of_rows(counts[corner].into()));
        }
    }
}

#[inline(always)]
fn sum_row(truth: &[u8], predicted: &[u8]) -> [u32; 3] {
    truth.iter().zip(predicted).fold([0; 3], |[truths, predictions, both], (&truth, &predicted)| {
        [
            truths + u32::from(truth),
            predictions + u32::from(predicted),
            both + u32::from(truth & predicted),
        ]
    })
}
