//! Counts pairs of labels: encode a block, check it, add it to the table.
//!
//! A block is checked whole before any of it is added, so a counter that refuses one is unchanged.

use std::ops::Range;
use std::sync::Arc;

use super::cell::Weighted;
use super::code_table::{CodeTable, Codes, Demand, Layout};
use super::decode::{FromCodes, Meaning};
use super::{Batch, Rules};
use crate::Result;
use crate::column::{Column, Upcoming};
use crate::counts::{Magnitude, RunningSum, Snapshot};
use crate::labels::{Codebook, Kinds, Label};
use crate::scan::encode::Missing;
use crate::scan::encode::encoder::Encoder;
use crate::scan::encode::groups::GroupCodes;
use crate::scan::encode::label_checks::{CodedBlock, mixed_types};
use crate::scan::encode::weights::{WeightReader, are_real};

/// The most rows that one table takes, which keeps its 32-bit counters from overflowing.
const MOST_ROWS_IN_TABLE: usize = u32::MAX as usize;

pub(super) enum AnyCodeTable {
    Rows(CodeTable<u32>),
    Whole(CodeTable<Weighted<i64>>),
    Real(CodeTable<Weighted<f64>>),
}

macro_rules! each_table {
    ($any:expr, $table:ident => $body:expr) => {
        match $any {
            AnyCodeTable::Rows($table) => $body,
            AnyCodeTable::Whole($table) => $body,
            AnyCodeTable::Real($table) => $body,
        }
    };
}

/// The state of reading one batch.
pub(super) struct Readers<'c> {
    labels: [Encoder<'c>; 2],
    keys: Vec<Encoder<'c>>,
    weights: Option<&'c Column<'c>>,
    real: bool,
}

impl<'c> Readers<'c> {
    #[inline]
    pub fn new(batch: &Batch<'c>) -> Result<Self> {
        Ok(Self {
            labels: [Encoder::new(batch.truth), Encoder::new(batch.predicted)],
            keys: batch.keys.iter().map(Encoder::new).collect(),
            weights: batch.weights,
            real: are_real(batch.weights)?,
        })
    }

    fn block<'b>(
        &'b self,
        codes: &'b Codes<'_>,
        book: &'b Codebook,
        rules: &Rules,
        first_row: usize,
    ) -> CodedBlock<'b> {
        let names = self.labels.each_ref().map(|encoder| encoder.column.name);
        let ignored = rules.ignore.as_ref().and_then(|label| book.find(label));
        let is_scored = self.labels[1].column.scored_classes().is_some();
        CodedBlock {
            names,
            sides: [codes.truth, codes.predicted],
            book,
            ignored,
            first_row,
            is_scored,
        }
    }
}

pub(super) struct Counter<S> {
    /// Its profile covers the table too.
    pub sum: RunningSum<S>,
    pub table: Option<AnyCodeTable>,
    rows_in_table: usize,
    /// How many rows the next table should suit.
    expected_rows: usize,
    pub book: Codebook,
    pub groups: GroupCodes,
    /// Which codes are known to be among the classes that the rules allow.
    pub allowed: Vec<bool>,
    buffer: Vec<u32>,
    pub whole_weights: WeightReader<i64>,
    pub real_weights: WeightReader<f64>,
}

impl<S: FromCodes> Counter<S> {
    #[inline]
    pub fn new(expected_rows: usize) -> Self {
        Self {
            sum: RunningSum::default(),
            table: None,
            rows_in_table: 0,
            expected_rows,
            book: Codebook::default(),
            groups: GroupCodes::default(),
            allowed: Vec::new(),
            buffer: Vec::new(),
            whole_weights: WeightReader::default(),
            real_weights: WeightReader::default(),
        }
    }

    pub fn count_block(
        &mut self,
        readers: &mut Readers<'_>,
        rules: &Rules,
        rows: Range<usize>,
    ) -> Result<()> {
        let mut buffer = std::mem::take(&mut self.buffer);
        let columns = readers.labels.iter().chain(&readers.keys).map(|encoder| encoder.column);
        let upcoming = Upcoming::new(columns.chain(readers.weights), rows.end + rows.len());
        let counted = self.count_with(
            &mut Codes::carve(&mut buffer, rows.len(), upcoming),
            readers,
            rules,
            rows,
        );
        self.buffer = buffer;
        counted
    }

    #[inline]
    fn count_with(
        &mut self,
        codes: &mut Codes<'_>,
        readers: &mut Readers<'_>,
        rules: &Rules,
        rows: Range<usize>,
    ) -> Result<()> {
        let added = self.read_weights(readers.weights, rows.clone(), rules)?;
        let magnitude = self.sum.profile.magnitude.plus(added)?;
        let kinds = self.encode_labels(codes, readers, rules, rows.clone())?;
        if let Some(classes) = &rules.classes {
            readers.block(codes, &self.book, rules, rows.start).check_classes(
                classes,
                rules.unknown_is_wrong,
                &mut self.allowed,
            )?;
        }
        if readers.weights.is_some() && rules.missing == Missing::Drop {
            self.drop_unweighted_rows(codes, readers, rules, rows.clone())?;
        }
        let key_kinds = self.encode_keys(codes, readers, rules, rows.clone())?;
        self.make_room(readers.weights.map(|_| readers.real), rows.len(), rules)?;
        match &mut self.table {
            Some(AnyCodeTable::Rows(table)) => table.add(codes, &vec![(); rows.len()])?,
            Some(AnyCodeTable::Whole(table)) => table.add(codes, &self.whole_weights.weights)?,
            Some(AnyCodeTable::Real(table)) => table.add(codes, &self.real_weights.weights)?,
            None => {}
        }
        self.rows_in_table += rows.len();
        let profile = &mut self.sum.profile;
        (profile.kinds, profile.magnitude) = (kinds, magnitude);
        profile.weighted |= readers.weights.is_some();
        if let Some(key_kinds) = key_kinds {
            profile.key_kinds = key_kinds;
        }
        Ok(())
    }

    /// Returns what the rows add to the magnitude.
    #[inline]
    pub fn read_weights(
        &mut self,
        weights: Option<&Column<'_>>,
        rows: Range<usize>,
        rules: &Rules,
    ) -> Result<Magnitude> {
        match weights {
            None => Ok(Magnitude::whole(rows.len() as u128)),
            Some(column) if are_real(weights)? => {
                self.real_weights.read(column, rows, rules.missing)
            }
            Some(column) => self.whole_weights.read(column, rows, rules.missing),
        }
    }

    pub fn layout(&self) -> Option<Layout> {
        self.table.as_ref().map(|any| each_table!(any, table => table.layout))
    }

    /// How many more rows the table should take. A stream that runs far past what was expected
    /// deserves a new one that suits it.
    pub fn room(&self) -> usize {
        let most = self.expected_rows.saturating_mul(16).min(MOST_ROWS_IN_TABLE);
        most.saturating_sub(self.rows_in_table)
    }

    /// For rows that were added to the table from outside. Returns their number.
    pub fn note_added(&mut self, rows: usize, added: Magnitude) -> Result<usize> {
        self.sum.profile.magnitude = self.sum.profile.magnitude.plus(added)?;
        self.rows_in_table += rows;
        Ok(rows)
    }

    /// Returns the kinds of all labels so far, this block's included.
    #[inline]
    fn encode_labels(
        &mut self,
        codes: &mut Codes<'_>,
        readers: &mut Readers<'_>,
        rules: &Rules,
        rows: Range<usize>,
    ) -> Result<Kinds> {
        let [truth, predicted] = loop {
            let [truth, predicted] = &mut readers.labels;
            let outgrown = match truth.encode(rows.clone(), &mut self.book, codes.truth)? {
                None => truth,
                Some(kinds) if std::ptr::eq(truth.column, predicted.column) => {
                    codes.predicted.copy_from_slice(codes.truth);
                    break [kinds; 2];
                }
                Some(first) => {
                    match predicted.encode(rows.clone(), &mut self.book, codes.predicted)? {
                        None => predicted,
                        Some(second) => break [first, second],
                    }
                }
            };
            let wider = outgrown.widen(rows.clone(), &self.book, self.expected_rows);
            self.replace_book(wider, rules)?;
            readers.labels.iter_mut().for_each(Encoder::forget_codes);
        };
        if (truth | predicted).has(Kinds::MISSING) && rules.missing == Missing::Raise {
            let block = readers.block(codes, &self.book, rules, rows.start);
            block.check_complete(rules.missing_is_wrong)?;
        }
        let kinds = self.sum.profile.kinds | truth | predicted;
        if kinds.mixes_numbers_and_text() {
            return Err(mixed_types(readers.labels.each_ref().map(|encoder| encoder.column), rows));
        }
        if let Some(ignore) = rules
            .ignore
            .as_ref()
            .filter(|label| (kinds | Kinds::of(label.value())).mixes_numbers_and_text())
        {
            refuse!(IgnoreOfOtherType, value: ignore.value());
        }
        Ok(kinds)
    }

    /// Returns the kinds of all keys so far, if there are any.
    #[inline]
    fn encode_keys(
        &mut self,
        codes: &mut Codes<'_>,
        readers: &mut Readers<'_>,
        rules: &Rules,
        rows: Range<usize>,
    ) -> Result<Option<Vec<Kinds>>> {
        if readers.keys.is_empty() {
            // A batch with keys may have been refused before this one.
            self.groups = GroupCodes::default();
            return Ok(None);
        }
        loop {
            let before = &self.sum.profile.key_kinds;
            let kinds = self.groups.encode(
                &mut readers.keys,
                rows.clone(),
                codes.groups,
                codes.indices,
                before,
            )?;
            if kinds.is_some() {
                return Ok(kinds);
            }
            self.flush_table(rules)?;
            self.groups.widen(&mut readers.keys[0], rows.clone(), self.expected_rows);
        }
    }

    /// Gives rows whose weight is missing a missing prediction, which is how rows are dropped.
    fn drop_unweighted_rows(
        &mut self,
        codes: &mut Codes<'_>,
        readers: &mut Readers<'_>,
        rules: &Rules,
        rows: Range<usize>,
    ) -> Result<()> {
        let places =
            if readers.real { &self.real_weights.missing } else { &self.whole_weights.missing }
                .clone();
        if !places.is_empty() && matches!(self.book, Codebook::Window { .. }) {
            self.replace_book(Codebook::listed(), rules)?;
            readers.labels.iter_mut().for_each(Encoder::forget_codes);
            self.encode_labels(codes, readers, rules, rows)?;
        }
        for at in places {
            codes.predicted[at] = self.book.listed_code(&Label::Null)?;
        }
        Ok(())
    }

    /// Free-text answers seldom repeat, so a long stream would otherwise keep every one of them.
    pub fn forget_stray_answers(&mut self, rules: &Rules) -> Result<()> {
        let classes = rules.classes.as_ref().map_or(0, |classes| classes.len());
        let is_listed = matches!(self.book, Codebook::Listed(_));
        if rules.unknown_is_wrong && is_listed && 1 << self.book.bits() > 8 * classes + 4096 {
            self.replace_book(Codebook::listed(), rules)?;
        }
        Ok(())
    }

    fn replace_book(&mut self, book: Codebook, rules: &Rules) -> Result<()> {
        self.flush_table(rules)?;
        self.book = book;
        self.allowed.clear();
        Ok(())
    }

    /// Sees to it that the table can take `rows` more rows. `real` is `None` without weights.
    #[inline]
    fn make_room(&mut self, real: Option<bool>, rows: usize, rules: &Rules) -> Result<()> {
        let demand = Demand {
            label_bits: self.book.bits(),
            group_bits: self.groups.bits(),
            needs_pairs: S::NEEDS_PAIRS,
        };
        let fits = match (&self.table, real) {
            (Some(AnyCodeTable::Rows(table)), None) => table.demand == demand,
            (Some(AnyCodeTable::Whole(table)), Some(false)) => table.demand == demand,
            (Some(AnyCodeTable::Real(table)), Some(true)) => table.demand == demand,
            _ => false,
        };
        if fits && rows <= self.room() {
            return Ok(());
        }
        self.expected_rows = self.expected_rows.max(self.rows_in_table + rows);
        self.flush_table(rules)?;
        self.table = Some(match real {
            None => AnyCodeTable::Rows(CodeTable::new(demand, self.expected_rows)?),
            Some(false) => AnyCodeTable::Whole(CodeTable::new(demand, self.expected_rows)?),
            Some(true) => AnyCodeTable::Real(CodeTable::new(demand, self.expected_rows)?),
        });
        Ok(())
    }

    fn table_as_counts(&self, rules: &Rules) -> Result<Option<S>> {
        let meaning =
            Meaning { book: &self.book, profile: &self.sum.profile, groups: &self.groups, rules };
        self.table
            .as_ref()
            .map(|any| each_table!(any, table => S::decode(table, &meaning)))
            .transpose()
    }

    fn flush_table(&mut self, rules: &Rules) -> Result<()> {
        if let Some(counts) = self.table_as_counts(rules)? {
            self.sum.partial_sums.push(counts.into())?;
        }
        (self.table, self.rows_in_table) = (None, 0);
        Ok(())
    }

    /// Decodes a table that cannot be added to another as it is.
    pub fn settle(&mut self, rules: &Rules) -> Result<()> {
        let has_fixed_codes =
            self.book.has_codes_of(&self.book) && self.groups.has_codes_of(&self.groups);
        if !has_fixed_codes || self.layout() == Some(Layout::Hashed) {
            self.snapshot(rules)?;
        }
        Ok(())
    }

    pub fn absorb(&mut self, mut other: Self, rules: &Rules) -> Result<()> {
        let profile = self.sum.profile.plus(&other.sum.profile)?;
        let same_codes =
            self.book.has_codes_of(&other.book) && self.groups.has_codes_of(&other.groups);
        let merged = same_codes
            && self.rows_in_table + other.rows_in_table <= MOST_ROWS_IN_TABLE
            && match (&mut self.table, &other.table) {
                (Some(AnyCodeTable::Rows(ours)), Some(AnyCodeTable::Rows(theirs))) => {
                    ours.try_merge(theirs)
                }
                (Some(AnyCodeTable::Whole(ours)), Some(AnyCodeTable::Whole(theirs))) => {
                    ours.try_merge(theirs)
                }
                (Some(AnyCodeTable::Real(ours)), Some(AnyCodeTable::Real(theirs))) => {
                    ours.try_merge(theirs)
                }
                _ => false,
            };
        if merged {
            self.rows_in_table += other.rows_in_table;
            other.table = None;
        }
        if other.table.is_some() || !other.sum.partial_sums.parts().is_empty() {
            self.sum.partial_sums.push(other.snapshot(rules)?.counts)?;
        }
        self.sum.profile = profile;
        Ok(())
    }

    pub fn snapshot(&mut self, rules: &Rules) -> Result<Snapshot<S>> {
        self.flush_table(rules)?;
        self.sum.snapshot()
    }

    #[inline]
    pub fn finish(mut self, rules: &Rules) -> Result<S> {
        if self.sum.partial_sums.parts().is_empty() {
            return Ok(self.table_as_counts(rules)?.unwrap_or_default());
        }
        let counts = self.snapshot(rules)?.counts;
        drop(self);
        Ok(Arc::unwrap_or_clone(counts))
    }
}
