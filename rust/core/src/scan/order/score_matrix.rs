//! Ranks the columns, rows or entries of a matrix of scores, for multiclass and multilabel areas.

use super::{Rows, Scored};
use crate::Result;
use crate::column::{Chunk, Column, Dtype, Grid, Indicators, Numbers, Scratch, read_numbers};
use crate::counts::Ranking;
use crate::labels::Labels;
use crate::runtime::{Threads, blocks, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::classes::{ClassReader, Truth};
use crate::scan::encode::indicators::for_each_row;

/// Which entries of the matrix are positives.
pub struct Positives {
    rows: usize,
    marks: Marks,
    /// The values that the marks can have.
    classes: Labels,
}

enum Marks {
    /// For each row, its one positive column.
    Class(Vec<u32>),
    /// For each column, its positive rows.
    Listed(Vec<Vec<usize>>),
}

impl Positives {
    pub fn of_classes(truth: Truth<'_>) -> Result<Self> {
        let rows = truth.column.len();
        let (mut reader, mut positions) =
            (ClassReader::new(truth)?, memory::with_capacity(rows, "so many labels")?);
        for block in blocks(0..rows, 1024) {
            reader.read(block, Missing::Raise)?;
            positions.extend_from_slice(&reader.positions);
        }
        Ok(Self {
            rows,
            marks: Marks::Class(positions),
            classes: Labels::numbered(truth.classes.len())?,
        })
    }

    pub fn of_indicators(truth: &Indicators<'_>) -> Result<Self> {
        memory::check_room(16 * truth.rows() * truth.width(), "so many labels")?;
        let mut listed = vec![Vec::new(); truth.width()];
        for_each_row(truth, |row, tags| {
            tags.iter().for_each(|&column| listed[column as usize].push(row));
            Ok(())
        })?;
        Ok(Self { rows: truth.rows(), marks: Marks::Listed(listed), classes: Labels::numbered(2)? })
    }
}

pub struct ScoreMatrix<'c> {
    pub positives: &'c Positives,
    pub scores: &'c Grid<'c>,
    pub weights: Option<&'c Column<'c>>,
}

/// A formula over a ranking, which may use that many threads.
pub type Formula<'f, T> = &'f (dyn Fn(&dyn Ranking, Threads) -> Result<T> + Sync);

impl ScoreMatrix<'_> {
    fn with_column<T>(
        &self,
        index: usize,
        weights: Option<&Column<'_>>,
        apply: impl FnOnce(&Scored<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut flags: Vec<u8>;
        let (marks, positive) = match &self.positives.marks {
            Marks::Class(positions) => (Numbers::packed(positions, Dtype::U32), index),
            Marks::Listed(listed) => {
                flags = memory::zeros(self.positives.rows, "so many labels")?;
                listed[index].iter().for_each(|&row| flags[row] = 1);
                (Numbers::packed(&flags, Dtype::U8), 1)
            }
        };
        let truth = Truth {
            column: &Column::new("y_true", [Chunk::numbers(marks)]),
            classes: &self.positives.classes,
        };
        apply(&Scored {
            truth,
            positive: Some(positive),
            ignored: None,
            scores: &self.scores.column(index),
            weights,
            missing: Missing::Raise,
        })
    }

    /// Threads go to the tasks if there are enough of those, and otherwise into each.
    fn share(&self, tasks: usize, threads: Threads) -> (Threads, Threads) {
        let shareable = self.scores.is_shareable() && self.weights.is_none_or(Column::is_shareable);
        let outer = threads
            .only_if(shareable && tasks >= 2 * threads.count())
            .for_work(64 * self.positives.rows * self.scores.width());
        (outer, if outer == Threads::ONE { threads } else { Threads::ONE })
    }

    /// `work` may use the threads that it is given.
    pub fn each_column<T: Send>(
        &self,
        threads: Threads,
        work: impl Fn(&Scored<'_>, Threads) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (outer, inner) = self.share(self.scores.width(), threads);
        outer.map(0..self.scores.width(), |index| {
            self.with_column(index, self.weights, |scored| work(scored, inner))
        })
    }

    /// All entries, a column after another.
    fn entries(&self, weights: Option<&Column<'_>>, threads: Threads) -> Result<Rows> {
        let read = |index| self.with_column(index, weights, |scored| Rows::read(scored, threads));
        let mut entries = read(0)?;
        entries.rescale(crate::counts::Scale::of(self.scores.dtype()?))?;
        (1..self.scores.width()).try_for_each(|index| entries.append(read(index)?))?;
        entries.magnitude.check_not_zero()?;
        Ok(entries)
    }

    pub fn pooled<T>(&self, threads: Threads, formula: Formula<'_, T>) -> Result<T> {
        self.entries(self.weights, threads)?.rank(threads, |ranking| formula(ranking, threads))
    }

    /// The formula over each row's entries, with the row's weight.
    pub fn each_row<T: Send>(
        &self,
        threads: Threads,
        formula: Formula<'_, T>,
    ) -> Result<Vec<(T, f64)>> {
        let (rows, entries) = (self.positives.rows, self.entries(None, threads)?);
        memory::check_room(160 * rows, "an area for each row")?;
        let mut weights = vec![1.0; rows];
        if let Some(column) = self.weights {
            // Reading a column with the weights checks them.
            self.with_column(0, self.weights, |scored| Rows::read(scored, threads))?
                .magnitude
                .check_not_zero()?;
            read_numbers(column, 0..rows, &mut Scratch::default(), &mut weights);
        }
        threads.for_work(1024 * rows).map_in_batches(rows, |row| {
            let own = entries.subset((row..entries.keys.len()).step_by(rows));
            Ok((own.rank(Threads::ONE, |ranking| formula(ranking, Threads::ONE))?, weights[row]))
        })
    }

    /// For each class and each other class, both of which some row has: the formula over the rows
    /// of the two, scored by the first one's column.
    pub fn each_pair<T: Send>(&self, threads: Threads, formula: Formula<'_, T>) -> Result<Vec<T>> {
        memory::check_room(
            48 * self.positives.rows + 64 * self.scores.width().pow(2),
            "so many pairs of classes",
        )?;
        let mut members = vec![Vec::new(); self.scores.width()];
        if let Marks::Class(positions) = &self.positives.marks {
            positions
                .iter()
                .enumerate()
                .for_each(|(row, &class)| members[class as usize].push(row));
        }
        let present: Vec<_> =
            (0..members.len()).filter(|&class| !members[class].is_empty()).collect();
        let (outer, inner) = self.share(present.len(), threads);
        let parts = outer.map(present.iter(), |&own| {
            let column = self.with_column(own, None, |scored| Rows::read(scored, inner))?;
            let against = |&other: &usize| {
                column
                    .subset(members[own].iter().chain(&members[other]).copied())
                    .rank(inner, |ranking| formula(ranking, inner))
            };
            present.iter().filter(|&&other| other != own).map(against).collect::<Result<Vec<_>>>()
        })?;
        Ok(parts.into_iter().flatten().collect())
    }
}
