//! Counts pairs of labels: encode a block, check it, add it to the tally.
//!
//! A block is checked whole before any of it is added, so a counter that refuses one is unchanged.

use std::ops::Range;
use std::sync::Arc;

use super::encode::Encoder;
use super::groups::GroupCodes;
use super::pairs::{Batch, Rules};
use super::settle::{Meaning, Settled};
use super::tally::{Codes, Demand, SLACK, Tally, Weighted};
use super::weights::{WeightReader, are_real};
use super::{
    Missing,
    cpu::{CACHE_LINE, Upcoming},
};
use crate::column::{Column, missing};
use crate::counts::{Ledger, Magnitude, Snapshot};
use crate::labels::{Codebook, Kinds, Label, Labels};
use crate::{Error, Result};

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
        let counted =
            self.count_with(&mut carve(&mut buffer, rows.len(), upcoming), readers, rules, rows);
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
            self.check_classes(codes, readers, classes, rules, rows.start)?;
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
            self.check_complete(codes, readers, rules, rows.start)?;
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

    /// Refuses a missing label, except as the prediction of a row that is ignored anyway.
    #[cold]
    fn check_complete(
        &self,
        codes: &Codes<'_>,
        readers: &Readers<'_>,
        rules: &Rules,
        first_row: usize,
    ) -> Result<()> {
        let null = self.book.find(&Label::Null);
        match self.labels_that_count(codes, rules).find(|label| Some(label.2) == null) {
            Some((at, side, _)) => {
                Err(missing(readers.labels[side].column.name, "label", first_row + at))
            }
            None => Ok(()),
        }
    }

    /// `(place, 0 for truth or 1 for prediction, code)` for the labels of rows that are not ignored.
    fn labels_that_count<'b>(
        &self,
        codes: &'b Codes<'_>,
        rules: &Rules,
    ) -> impl Iterator<Item = (usize, usize, u32)> + use<'b, S> {
        let ignored = rules.ignore.as_ref().and_then(|label| self.book.find(label));
        let (truth, predicted): (&[u32], &[u32]) = (codes.truth, codes.predicted);
        let rows = truth
            .iter()
            .zip(predicted)
            .enumerate()
            .filter(move |(_, (truth, _))| Some(**truth) != ignored);
        rows.flat_map(|(at, (&truth, &predicted))| [(at, 0, truth), (at, 1, predicted)])
    }

    fn check_classes(
        &mut self,
        codes: &Codes<'_>,
        readers: &Readers<'_>,
        classes: &Labels,
        rules: &Rules,
        first_row: usize,
    ) -> Result<()> {
        self.allowed.resize(1 << self.book.bits(), false);
        // Classes usually fill the low codes, and then a vector maximum settles the matter.
        let filled = self.allowed.iter().take(1024).take_while(|&&allowed| allowed).count() as u32;
        let ignored =
            rules.ignore.as_ref().and_then(|label| self.book.find(label)).unwrap_or(u32::MAX);
        let pairs = codes.truth.iter().zip(&*codes.predicted);
        if vectorized!(_ => pairs.fold(0, |end, (&t, &p)| end.max(if t == ignored { 0 } else { t.max(p) + 1 })))
            <= filled
        {
            return Ok(());
        }
        for (at, side, code) in self.labels_that_count(codes, rules) {
            if self.allowed.get(code as usize) == Some(&false) {
                let label = self.book.label(code);
                if label != Label::Null && classes.position(&label).is_none() {
                    return Err(not_a_class(
                        readers.labels[side].column.name,
                        first_row + at,
                        &label,
                        classes,
                    ));
                }
                self.allowed[code as usize] = true;
            }
        }
        Ok(())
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
            ignore: rules.ignore.as_ref(),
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

/// Cuts the codes of a block out of one buffer, each starting on a cache line.
#[inline]
fn carve(buffer: &mut Vec<u32>, rows: usize, upcoming: Upcoming) -> Codes<'_> {
    const LINE: usize = CACHE_LINE / size_of::<u32>();
    let stride = (rows + SLACK).next_multiple_of(LINE);
    if buffer.len() < 5 * stride + LINE {
        *buffer = vec![0; 5 * stride + LINE];
    }
    let start = buffer.as_ptr().align_offset(CACHE_LINE).min(LINE);
    let mut rest = &mut buffer[start..];
    let [truth, predicted, groups, indices] = [(); 4].map(|()| {
        let (part, later) = std::mem::take(&mut rest).split_at_mut(stride);
        rest = later;
        &mut part[..rows]
    });
    Codes { truth, predicted, groups, indices, places: rest, upcoming }
}

#[cold]
pub(super) fn not_a_class(name: &str, row: usize, label: &Label, classes: &Labels) -> Error {
    Error::Value(format!(
        "{name} has {} at row {row}, which is none of the listed labels or classes ({}).",
        label.value(),
        classes.describe_all()
    ))
}

/// Names a row with a number and a row with text, as far as these rows have them.
#[cold]
fn mixed_types(columns: [&Column<'_>; 2], rows: Range<usize>) -> Error {
    let [number, text] = [(Kinds::NUMBER, "number"), (Kinds::TEXT, "text")].map(|(kind, noun)| {
        let mut places =
            rows.clone().chain(0..1).flat_map(|row| columns.map(|column| (column, row)));
        let found = places.find_map(|(column, row)| {
            column.with_value(row, &mut |value| {
                Kinds::of(value)
                    .has(kind)
                    .then(|| format!("{} has the {noun} {value} at row {row}", column.name))
            })
        });
        found.unwrap_or_else(|| {
            format!("an earlier label is {}", if noun == "text" { noun } else { "a number" })
        })
    });
    Error::Value(format!(
        "Numbers never equal text, but {number} and {text}. Give all labels the same type."
    ))
}
