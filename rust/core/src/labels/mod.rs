//! Label values, their order, and the small integer codes that stand for them during a scan.

mod codebook;
mod keys;
mod places;
mod text_map;

use std::cmp::Ordering;
use std::ops::{BitOr, BitOrAssign};

pub use codebook::{Codebook, Refusal};
pub use keys::Keys;
pub use places::{TextIds, places_among};
pub use text_map::TextMap;

use crate::column::{Column, Value};
use crate::runtime::{interruption, memory, sort_by_labels};
use crate::{Error, Result};

/// A label, compared by value: `1`, `1.0` and `True` are all `Int(1)`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label {
    Int(i64),
    /// An integer above `i64::MAX`.
    Large(u64),
    Text(Box<str>),
    /// A missing value, which can be a group's key but never a class.
    Null,
}

impl Label {
    /// The label that a value stands for, or else what is wrong with it.
    pub fn new(value: Value<'_>) -> std::result::Result<Self, String> {
        const TWO_TO_63: f64 = (1u64 << 63) as f64;
        Ok(match value {
            Value::Bool(flag) => Self::Int(flag.into()),
            Value::Int(whole) => Self::Int(whole),
            Value::Large(whole) => Self::Large(whole),
            Value::Missing => Self::Null,
            Value::Text(bytes) => match str::from_utf8(bytes) {
                Ok(text) => Self::Text(text.into()),
                Err(_) => return Err("bytes that are not UTF-8".into()),
            },
            Value::Float(float) if float.is_finite() && float.fract() != 0.0 => {
                return Err(format!("the continuous value {value}"));
            }
            Value::Float(float) if (-TWO_TO_63..TWO_TO_63).contains(&float) => {
                Self::Int(float as i64)
            }
            Value::Float(float) if (0.0..2.0 * TWO_TO_63).contains(&float) => {
                Self::Large(float as u64)
            }
            Value::Float(_) => return Err(format!("the value {value}")),
            Value::Unsupported(description) => return Err(description.into()),
        })
    }

    /// About how many bytes a copy takes.
    #[inline]
    pub fn footprint(&self) -> usize {
        size_of::<Self>() + if let Self::Text(text) = self { text.len() + 32 } else { 0 }
    }

    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Int(whole) => Value::Int(*whole),
            Self::Large(whole) => Value::Large(*whole),
            Self::Text(text) => Value::Text(text.as_bytes()),
            Self::Null => Value::Missing,
        }
    }
}

/// About how many bytes a copy of some labels takes.
pub fn footprint(labels: &[Label]) -> usize {
    labels.iter().map(Label::footprint).sum()
}

/// The error for a row that holds `found` where a label should be.
#[cold]
pub fn not_a_label(name: &str, row: usize, found: &str) -> Error {
    fault!(NotALabel, argument: name, row: row, value: found)
}

/// The types in which labels were given. They decide how labels are shown, not how they compare.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    pub const BOOL: Self = Self(1);
    pub const INT: Self = Self(2);
    pub const FLOAT: Self = Self(4);
    pub const TEXT: Self = Self(8);
    pub const MISSING: Self = Self(16);
    pub const NUMBER: Self = Self(Self::BOOL.0 | Self::INT.0 | Self::FLOAT.0);

    #[inline(always)]
    pub fn of(value: Value<'_>) -> Self {
        match value {
            Value::Bool(_) => Self::BOOL,
            Value::Int(_) | Value::Large(_) => Self::INT,
            Value::Float(_) => Self::FLOAT,
            Value::Text(_) => Self::TEXT,
            Value::Missing => Self::MISSING,
            Value::Unsupported(_) => Self::default(),
        }
    }

    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    pub fn mixes_numbers_and_text(self) -> bool {
        self.has(Self::NUMBER) && self.has(Self::TEXT)
    }

    /// Those of these kinds that some of the labels can have been given in.
    pub fn among(self, labels: &[Label]) -> Self {
        let kinds = labels.iter().map(|label| match Self::of(label.value()) {
            Self::INT => Self::NUMBER,
            other => other,
        });
        Self(self.0 & kinds.fold(Self::default(), BitOr::bitor).0)
    }

    /// The kinds of each key column in two sets of groups together.
    pub fn of_keys(first: &[Self], second: &[Self]) -> Result<Vec<Self>> {
        let kind = |kinds: &[Self], column: usize| kinds.get(column).copied().unwrap_or_default();
        let both: Vec<_> = (0..first.len().max(second.len()))
            .map(|at| kind(first, at) | kind(second, at))
            .collect();
        if both.iter().any(|kinds| kinds.mixes_numbers_and_text()) {
            refuse!("A key in by= is a number in some rows and text in others. Give it one type.");
        }
        Ok(both)
    }

    /// A label in the type that it was given in, or as an integer if types were mixed.
    pub fn show(self, label: &Label) -> Value<'_> {
        match (Self(self.0 & Self::NUMBER.0), label) {
            (Self::BOOL, &Label::Int(flag @ (0 | 1))) => Value::Bool(flag == 1),
            (Self::FLOAT, &Label::Int(whole)) if whole as f64 as i128 == whole.into() => {
                Value::Float(whole as f64)
            }
            (Self::FLOAT, &Label::Large(whole)) if whole as f64 as i128 == whole.into() => {
                Value::Float(whole as f64)
            }
            _ => label.value(),
        }
    }
}

impl BitOr for Kinds {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Kinds {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Distinct labels. Those found in data are sorted; those that a caller lists keep their order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labels {
    pub values: Vec<Label>,
    pub kinds: Kinds,
}

impl Labels {
    /// The labels `0..len`, which stand for the columns of multilabel data.
    pub fn numbered(len: usize) -> Result<Self> {
        let mut values = memory::with_capacity(len, format_args!("{len} labels"))?;
        values.extend((0..len as i64).map(Label::Int));
        Ok(Self { values, kinds: Kinds::INT })
    }

    /// The labels that a caller lists in an argument such as `labels`.
    pub fn listed(column: &Column<'_>) -> Result<Self> {
        if column.is_empty() {
            refuse!(BadList, argument: column.name, value: "is empty. List at least one label, or leave it out.");
        }
        let listed = Self::read(column)?;
        listed.check(column.name).map(|()| listed)
    }

    /// Every entry of a short column, unchecked for repeats or missing values.
    pub fn read(column: &Column<'_>) -> Result<Self> {
        let mut listed = Self {
            values: memory::with_capacity(column.len(), "so many labels")?,
            ..Self::default()
        };
        memory::check_room(column.len() * 96, "so many labels")?;
        for row in 0..column.len() {
            interruption::check_at(row)?;
            let label = column.with_value(row, &mut |value| {
                listed.kinds |= Kinds::of(value);
                Label::new(value)
            });
            listed.values.push(label.map_err(|found| not_a_label(column.name, row, &found))?);
        }
        Ok(listed)
    }

    pub fn sorted(&self) -> Self {
        let mut sorted = self.clone();
        sorted.values.sort_unstable();
        sorted
    }

    /// Refuses labels that cannot be the classes of one problem.
    pub fn check(&self, name: &str) -> Result<()> {
        if self.values.contains(&Label::Null) {
            refuse!(BadList, argument: name, value: "has a missing value (None, NaN or null), which cannot be a label.");
        }
        if self.kinds.mixes_numbers_and_text() {
            refuse!(BadList, argument: name, value: "mixes numbers and text. Give all labels the same type.");
        }
        if !self.is_sorted() {
            let mut sorted: Vec<_> = self.values.iter().collect();
            sort_by_labels(&mut sorted, Ord::cmp)?;
            if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                let problem =
                    format!("has {} twice. List each label once.", self.kinds.show(pair[0]));
                refuse!(BadList, argument: name, value: problem);
            }
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn is_sorted(&self) -> bool {
        self.values.is_sorted_by(|earlier, later| earlier < later)
    }

    pub fn shown(&self, index: usize) -> Value<'_> {
        self.kinds.show(&self.values[index])
    }

    /// Where a label is among sorted labels.
    pub fn position(&self, label: &Label) -> Option<usize> {
        self.values.binary_search(label).ok()
    }

    /// Where each of the labels listed in the argument `name` is among these sorted ones.
    pub fn positions(&self, listed: &Self, name: &str) -> Result<Vec<Option<usize>>> {
        if (self.kinds | listed.kinds).mixes_numbers_and_text() {
            refuse!(ListOfOtherType, argument: name, value: listed.describe_all(), listed: self.describe_all());
        }
        let mut positions = Vec::with_capacity(listed.len());
        let found = listed.values.iter().map(|label| self.position(label));
        interruption::extend(&mut positions, found).map(|()| positions)
    }

    /// Some of the labels, for a message: `1, 2, 3 and 97 more`.
    pub fn describe(&self, indices: impl ExactSizeIterator<Item = usize>) -> String {
        const SHOWN: usize = 10;
        let more = indices.len().saturating_sub(SHOWN);
        let shown: Vec<_> = indices.take(SHOWN).map(|at| self.shown(at).to_string()).collect();
        shown.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
    }

    pub fn describe_all(&self) -> String {
        self.describe(0..self.len())
    }

    /// All the labels of two sorted sets, and where those of each went.
    pub fn union(&self, other: &Self) -> Result<(Self, Union)> {
        let kinds = self.kinds | other.kinds;
        if kinds.mixes_numbers_and_text() && !self.is_empty() && !other.is_empty() {
            refuse!(
                "Some rows have the labels {} and others {}. Numbers never equal text: give all \
                 labels the same type.",
                self.describe_all(),
                other.describe_all()
            );
        }
        let union =
            Union::new(self.len(), other.len(), |a, b| self.values[a].cmp(&other.values[b]))?;
        memory::check_room(footprint(&self.values) + footprint(&other.values), "so many labels")?;
        let values = union.gather(&self.values, &other.values, 1, Label::Null)?;
        Ok((Self { values, kinds }, union))
    }
}

/// How two sorted sequences interleave, with equal items sharing a place.
pub struct Union {
    pub len: usize,
    /// The place of each item of the first sequence.
    pub first: Vec<u32>,
    pub second: Vec<u32>,
}

impl Union {
    pub fn new(
        firsts: usize,
        seconds: usize,
        compare: impl Fn(usize, usize) -> Ordering,
    ) -> Result<Self> {
        const PURPOSE: &str = "the sum of these counts";
        if u32::try_from(firsts + seconds).is_err() {
            return Err(memory::exhausted(PURPOSE));
        }
        let mut first = memory::with_capacity(firsts, PURPOSE)?;
        let mut second = memory::with_capacity(seconds, PURPOSE)?;
        interruption::check_after(256 + 32 * (firsts + seconds))?;
        let mut len = 0;
        loop {
            interruption::check_at(len as usize)?;
            let order = match (first.len() < firsts, second.len() < seconds) {
                (true, true) => compare(first.len(), second.len()),
                (true, false) => Ordering::Less,
                (false, true) => Ordering::Greater,
                (false, false) => return Ok(Self { len: len as usize, first, second }),
            };
            first.extend(order.is_le().then_some(len));
            second.extend(order.is_ge().then_some(len));
            len += 1;
        }
    }

    /// Each of the two sequences' items of `width` values, given to `put` with its place.
    pub fn combine<T: Clone>(
        &self,
        [first, second]: [&[T]; 2],
        width: usize,
        blank: T,
        put: impl Fn(&mut T, &T),
    ) -> Result<Vec<T>> {
        let mut all = memory::with_capacity(self.len * width, "the sum of these counts")?;
        all.resize(self.len * width, blank);
        for (places, items) in [(&self.first, first), (&self.second, second)] {
            let placed = places.iter().zip(items.chunks_exact(width.max(1)));
            for (index, (&place, item)) in placed.enumerate() {
                interruption::check_at(index)?;
                all[place as usize * width..]
                    .iter_mut()
                    .zip(item)
                    .for_each(|(to, from)| put(to, from));
            }
        }
        Ok(all)
    }

    /// The interleaved sequence itself.
    pub fn gather<T: Clone>(
        &self,
        first: &[T],
        second: &[T],
        width: usize,
        blank: T,
    ) -> Result<Vec<T>> {
        self.combine([first, second], width, blank, T::clone_from)
    }
}
