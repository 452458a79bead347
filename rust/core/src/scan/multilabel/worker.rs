//! Adds multilabel rows into a table for each label.
//!
//! The plain idea: walk each row's true and predicted labels together, in rising order. That takes
//! time for the labels that are set, so a sparse matrix stays sparse. Where many are set, a block
//! becomes flags instead, which are summed in vectors.

use std::ops::Range;

use hashbrown::HashMap;

use super::flag_sums::{Sums, weigh_across};
use super::marks::Marks;
use super::readers::Readers;
use super::shapes::ShapeCounter;
use super::{Job, MultilabelBatch};
use crate::Result;
use crate::column::Indicators;
use crate::counts::{Groups, Magnitude, Multilabel, Shapes, TN, Tables, Totals};
use crate::labels::{Labels, footprint};
use crate::runtime::{Worker, blocks, interruption, memory, sort_by_labels, sort_by_number};
use crate::scan::encode::groups::RowGroups;
use crate::scan::encode::indicators::{Form, IndicatorReader};
use crate::scan::encode::weights::Weight;

const PURPOSE: &str = "the counts of so many groups";

/// While counting, a table's TN holds the number of weighted rows that are in its other corners.
pub struct MultilabelWorker<'c, W> {
    readers: Readers<'c, W>,
    job: Job<'c>,
    /// By label, without groups.
    tables: Vec<[W; 4]>,
    /// Rows that are not in the tables yet.
    marks: Marks,
    /// By group and label.
    grouped_tables: HashMap<[u32; 2], [W; 4]>,
    shapes: ShapeCounter<W>,
    sums: Sums,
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

impl<W: Weight> GroupSize<W> {
    fn add_unweighted(&mut self, rows: usize) {
        self.rows += rows as u64;
        self.weighted_rows += rows as u64;
        self.weight += W::of_rows(rows as u64);
    }
}

/// Adds each label's `[tp, fp, fn]` among rows without weights.
fn add_counts<W: Weight>(tables: &mut [[W; 4]], counts: impl Iterator<Item = [u32; 3]>) {
    vectorized!(_ => for (table, [tp, fp, fn_]) in tables.iter_mut().zip(counts) {
        let counts = [fp + fn_ + tp, fp, fn_, tp];
        (0..4).for_each(|corner| table[corner] += W::of_rows(counts[corner].into()));
    });
}

impl<'c, W: Weight> MultilabelWorker<'c, W> {
    pub fn new(batch: &'c MultilabelBatch<'c>, job: Job<'c>) -> Result<Self> {
        let width = if job.groups.is_some() { 0 } else { batch.truth.width() };
        Ok(Self {
            readers: Readers::new(batch, job.missing),
            job,
            tables: memory::zeros(width, format_args!("{width} labels"))?,
            marks: Marks::default(),
            grouped_tables: HashMap::new(),
            shapes: ShapeCounter::default(),
            sums: Sums::default(),
            sizes: vec![GroupSize::default(); job.groups.map_or(1, |groups| groups.keys.len)],
        })
    }

    fn add_by_tags(&mut self, rows: Range<usize>) -> Result<()> {
        if self.job.groups.is_some() {
            let most = self.readers.sides.iter().map(IndicatorReader::count_tags).sum();
            memory::reserve(&mut self.grouped_tables, most, PURPOSE)?;
        }
        let mut dropped = vec![false; rows.len()];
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
                self.shapes.add(group, shape, weight);
            }
        }
        Ok(())
    }

    fn add_by_marks(&mut self, rows: usize) -> Result<()> {
        if self.marks.is_full(rows) {
            add_counts(&mut self.tables, std::mem::take(&mut self.marks).into_counts());
        }
        self.sizes[0].add_unweighted(rows);
        self.marks.add(&self.readers.sides, rows, self.tables.len())
    }

    fn add_by_flags(&mut self, rows: usize) {
        let (weights, size) = (self.readers.weights(), &mut self.sizes[0]);
        if let Some(weights) = weights {
            size.rows += rows as u64;
            weigh_across(self.readers.flags(), weights, &mut self.tables);
            size.weighted_rows += weights.iter().filter(|&&w| w != W::default()).count() as u64;
            size.weight += W::total(weights.iter().copied());
        } else {
            self.readers.sum_each_label(&mut self.sums);
            add_counts(&mut self.tables, self.sums.iter());
            size.add_unweighted(rows);
        }
        if self.job.needs_shapes {
            self.readers.sum_each_row(&mut self.sums);
            self.shapes.add_all(&self.sums, weights);
        }
    }

    pub fn finish(mut self, labels: &Labels) -> Result<(Groups, Vec<Multilabel>, Magnitude)> {
        let magnitude = self.readers.check()?;
        add_counts(&mut self.tables, self.marks.into_counts());
        let (width, entries) =
            (self.tables.len(), self.grouped_tables.len() + self.shapes.most_entries());
        let needed =
            160 * (width + entries) + 2 * footprint(&labels.values) + 512 * self.sizes.len();
        memory::check_room(needed, "the counts of so many labels")?;
        let mut tables: Vec<_> =
            (0..).map(|label| [0, label]).zip(self.tables).chain(self.grouped_tables).collect();
        let key = |[group, label]: [u32; 2]| (group, &labels.values[label as usize]);
        sort_by_labels(&mut tables, |first, second| key(first.0).cmp(&key(second.0)))?;
        let mut shapes: Vec<_> = self.shapes.into_entries()?.collect();
        sort_by_number(&mut shapes, |entry| entry.0)?;

        let (mut tables, mut shapes) = (&tables[..], &shapes[..]);
        let mut parts = memory::with_capacity(self.sizes.len(), "so many groups")?;
        for (group, size) in (0..).zip(&self.sizes) {
            let own = tables
                .split_off(..tables.partition_point(|entry| entry.0[0] == group))
                .unwrap_or_default();
            interruption::check_after(256 * (1 + own.len()))?;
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
                tables: Tables::new(W::wrap(completed.collect())),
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
    fn add_rows(&mut self, rows: Range<usize>) -> Result<()> {
        let batch = self.readers.batch;
        let needs_tags =
            self.job.groups.is_some() || (self.job.needs_shapes && self.job.chosen.is_some());
        let form = if needs_tags { Form::Tags } else { batch.best_form() };
        let may_mark = self.job.groups.is_none()
            && !self.job.needs_shapes
            && batch.weights.is_none()
            && matches!(
                (batch.truth, batch.predicted),
                (Indicators::Sparse(_), Indicators::Sparse(_))
            );
        for block in blocks(rows, batch.block_rows(form)) {
            self.shapes.reserve(if self.job.needs_shapes { block.len() } else { 0 })?;
            match self.readers.read(block.clone(), form)? {
                Form::Tags if may_mark && self.readers.incomplete().next().is_none() => {
                    self.add_by_marks(block.len())?
                }
                Form::Tags => self.add_by_tags(block)?,
                _ => self.add_by_flags(block.len()),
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
        add_counts(&mut self.tables, other.marks.into_counts());
        memory::reserve(&mut self.grouped_tables, other.grouped_tables.len(), PURPOSE)?;
        other
            .grouped_tables
            .into_iter()
            .for_each(|(key, theirs)| add(self.grouped_tables.entry(key).or_default(), theirs));
        self.shapes.absorb(other.shapes)?;
        for (ours, theirs) in self.sizes.iter_mut().zip(other.sizes) {
            ours.rows += theirs.rows;
            ours.dropped += theirs.dropped;
            ours.weighted_rows += theirs.weighted_rows;
            ours.weight += theirs.weight;
        }
        Ok(())
    }
}
