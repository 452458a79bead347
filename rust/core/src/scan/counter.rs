//! Counts pairs of labels: encode a block, check it, add it to the tally.
//!
//! A block is checked whole before any of it is added, so a counter that refuses one is unchanged.

use std::ops::Range;
use std::sync::Arc;

use super::encode::Encoder;
use super::groups::GroupCodes;
use super::label_checks::{CodedBlock, mixed_types};
use super::pairs::{Batch, Rules};
use super::settle::{Meaning, Settled};
use super::tally::{Codes, Demand, Tally, Weighted};
use super::weights::{WeightReader, are_real};
use super::{Missing, prefetch::Upcoming};
use crate::Result;
use crate::column::Column;
use crate::counts::{Ledger, Magnitude, Snapshot};
use crate::labels::{Codebook, Kinds, Label};

/// The most rows that one tally takes, which keeps its 32-bit counters from overflowing.
const MOST_TALLIED: usize = u32::MAX as usize;

enum AnyTally {
    Rows(Tally<u32>),
    Whole(Tally<Weighted<i64>>),
    Real(Tally<Weighted<f64>>),
}

macro_rules! each_tally {
    ($any:expr, $tally:ident => $body:expr) => {
        match $any {
            AnyTally::Rows($tally) => $body,
            AnyTally::Whole($tally) => $body,
            AnyTally::Real($tally) => $body,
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
    /// Its profile covers the tally too.
    pub ledger: Ledger<S>,
    tally: Option<AnyTally>,
    tallied_rows: usize,
    /// How many rows the next tally should suit.
    expected_rows: usize,
    book: Codebook,
    groups: GroupCodes,
    /// Which codes are known to be among the classes that the rules allow.
    allowed: Vec<bool>,
    buffer: Vec<u32>,
    whole_weights: WeightReader<i64>,
    real_weights: WeightReader<f64>,
}

impl<S: Settled> Counter<S> {
    #[inline]
    pub fn new(expected_rows: usize) -> Self {
        Self {
            ledger: Ledger::default(),
            tally: None,
            tallied_rows: 0,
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
        let added = match readers.weights {
            None => Magnitude::whole(rows.len() as u128),
            Some(column) if readers.real => {
                self.real_weights.read(column, rows.clone(), rules.missing)?
            }
            Some(column) => self.whole_weights.read(column, rows.clone(), rules.missing)?,
        };
        let magnitude = self.ledger.profile.magnitude.plus(added)?;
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
        match &mut self.tally {
            Some(AnyTally::Rows(tally)) => tally.add(codes, &vec![(); rows.len()])?,
            Some(AnyTally::Whole(tally)) => tally.add(codes, &self.whole_weights.weights)?,
            Some(AnyTally::Real(tally)) => tally.add(codes, &self.real_weights.weights)?,
            None => {}
        }
        self.tallied_rows += rows.len();
        let profile = &mut self.ledger.profile;
        (profile.kinds, profile.magnitude) = (kinds, magnitude);
        profile.weighted |= readers.weights.is_some();
        if let Some(key_kinds) = key_kinds {
            profile.key_kinds = key_kinds;
        }
        Ok(())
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
        let kinds = self.ledger.profile.kinds | truth | predicted;
        if kinds.mixes_numbers_and_text() {
            return Err(mixed_types(readers.labels.each_ref().map(|encoder| encoder.column), rows));
        }
        if let Some(ignore) = rules
            .ignore
            .as_ref()
            .filter(|label| (kinds | Kinds::of(label.value())).mixes_numbers_and_text())
        {
            refuse!(
                "ignore is {}, but the labels are of another type. Numbers never equal text.",
                ignore.value()
            );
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
            let before = &self.ledger.profile.key_kinds;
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
            self.settle(rules)?;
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
        self.settle(rules)?;
        self.book = book;
        self.allowed.clear();
        Ok(())
    }

    /// Sees to it that the tally can take `rows` more rows. `real` is `None` without weights.
    #[inline]
    fn make_room(&mut self, real: Option<bool>, rows: usize, rules: &Rules) -> Result<()> {
        let demand = Demand {
            label_bits: self.book.bits(),
            group_bits: self.groups.bits(),
            needs_pairs: S::NEEDS_PAIRS,
        };
        // A stream that runs far past what was expected deserves a tally that suits it.
        let most = self.expected_rows.saturating_mul(16).min(MOST_TALLIED);
        let fits = match (&self.tally, real) {
            (Some(AnyTally::Rows(tally)), None) => tally.demand == demand,
            (Some(AnyTally::Whole(tally)), Some(false)) => tally.demand == demand,
            (Some(AnyTally::Real(tally)), Some(true)) => tally.demand == demand,
            _ => false,
        };
        if fits && self.tallied_rows + rows <= most {
            return Ok(());
        }
        self.expected_rows = self.expected_rows.max(self.tallied_rows + rows);
        self.settle(rules)?;
        self.tally = Some(match real {
            None => AnyTally::Rows(Tally::new(demand, self.expected_rows)?),
            Some(false) => AnyTally::Whole(Tally::new(demand, self.expected_rows)?),
            Some(true) => AnyTally::Real(Tally::new(demand, self.expected_rows)?),
        });
        Ok(())
    }

    fn tally_as_counts(&self, rules: &Rules) -> Result<Option<S>> {
        let meaning = Meaning {
            book: &self.book,
            profile: &self.ledger.profile,
            groups: &self.groups,
            rules,
        };
        self.tally
            .as_ref()
            .map(|any| each_tally!(any, tally => S::settle(tally, &meaning)))
            .transpose()
    }

    fn settle(&mut self, rules: &Rules) -> Result<()> {
        if let Some(counts) = self.tally_as_counts(rules)? {
            self.ledger.pile.push(counts.into())?;
        }
        (self.tally, self.tallied_rows) = (None, 0);
        Ok(())
    }

    pub fn absorb(&mut self, mut other: Self, rules: &Rules) -> Result<()> {
        let profile = self.ledger.profile.plus(&other.ledger.profile)?;
        let same_codes =
            self.book.has_codes_of(&other.book) && self.groups.has_codes_of(&other.groups);
        let merged = same_codes
            && self.tallied_rows + other.tallied_rows <= MOST_TALLIED
            && match (&mut self.tally, &other.tally) {
                (Some(AnyTally::Rows(ours)), Some(AnyTally::Rows(theirs))) => {
                    ours.try_merge(theirs)
                }
                (Some(AnyTally::Whole(ours)), Some(AnyTally::Whole(theirs))) => {
                    ours.try_merge(theirs)
                }
                (Some(AnyTally::Real(ours)), Some(AnyTally::Real(theirs))) => {
                    ours.try_merge(theirs)
                }
                _ => false,
            };
        if merged {
            self.tallied_rows += other.tallied_rows;
            other.tally = None;
        }
        if other.tally.is_some() || !other.ledger.pile.parts().is_empty() {
            self.ledger.pile.push(other.snapshot(rules)?.counts)?;
        }
        self.ledger.profile = profile;
        Ok(())
    }

    pub fn snapshot(&mut self, rules: &Rules) -> Result<Snapshot<S>> {
        self.settle(rules)?;
        self.ledger.snapshot()
    }

    #[inline]
    pub fn finish(mut self, rules: &Rules) -> Result<S> {
        if self.ledger.pile.parts().is_empty() {
            return Ok(self.tally_as_counts(rules)?.unwrap_or_default());
        }
        let counts = self.snapshot(rules)?.counts;
        drop(self);
        Ok(Arc::unwrap_or_clone(counts))
    }
}
