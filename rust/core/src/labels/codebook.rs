//! Gives each label a small code, which indexes the tables that a scan counts into.
//!
//! Integers that lie close together need no look-up: within a *window* the code is the distance
//! from its start. Anything else is *listed* in a hash map as it appears. A scan starts with a
//! small window. When a value falls outside, it flushes what it has counted and asks for a
//! codebook that fits, so no pass is spent on finding the labels first.

use hashbrown::HashMap;

use super::{Label, Labels, TextMap};
use crate::column::{Number, Value};
use crate::runtime::{interruption, memory, sort_by_labels, sort_by_number};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub enum Codebook {
    /// The `1 << bits` integers from `start`.
    Window {
        start: i64,
        bits: u32,
    },
    Listed(Box<Listing>),
}

#[derive(Debug, Clone, Default)]
pub struct Listing {
    labels: Vec<Label>,
    ints: HashMap<i64, u32>,
    texts: TextMap,
    others: HashMap<Label, u32>,
    /// The bytes that the labels take.
    footprint: usize,
}

/// Why a value got no code.
#[derive(Debug)]
pub enum Refusal {
    OutsideWindow,
    /// It describes what was found instead.
    NotALabel(String),
    Failed(Error),
}

pub(super) const PURPOSE: &str = "so many distinct labels";

/// Windows stay this close to zero, so that no arithmetic on their labels can overflow.
const FARTHEST: i64 = 1 << 30;
/// A window this wide costs little even if it is nearly empty.
const ALWAYS_AFFORDABLE: u64 = 256;
/// A wider one has to be shown to fill, by a sample of [`Codebook::LONG_SAMPLE`] labels.
const WIDEST_ON_A_GUESS: u64 = 1 << 22;
const WIDEST: u64 = 1 << 29;

impl Default for Codebook {
    fn default() -> Self {
        Self::Window { start: 0, bits: 4 }
    }
}

impl Codebook {
    pub const LONG_SAMPLE: usize = 1 << 16;

    /// One that takes any label and never changes a code.
    pub fn listed() -> Self {
        Self::Listed(Box::default())
    }

    /// One in which each of `labels` has its position as its code.
    pub fn of(labels: &Labels) -> Result<Self> {
        if let Some(&Label::Int(start)) = labels.values.first()
            && (-FARTHEST..FARTHEST).contains(&start)
            && (start..).zip(&labels.values).all(|(next, label)| *label == Label::Int(next))
        {
            return Ok(Self::Window { start, bits: labels.len().next_power_of_two().ilog2() });
        }
        Self::listing(labels)
    }

    /// As [`Self::of`], but with room for any other label.
    pub fn listing(labels: &Labels) -> Result<Self> {
        let mut listing = Box::<Listing>::default();
        labels.values.iter().try_for_each(|label| listing.add(label.clone()).map(drop))?;
        Ok(Self::Listed(listing))
    }

    /// Every code is below `1 << bits`.
    #[inline]
    pub fn bits(&self) -> u32 {
        match self {
            Self::Window { bits, .. } => *bits,
            Self::Listed(listing) => listing.labels.len().max(2).next_power_of_two().ilog2(),
        }
    }

    #[inline]
    pub fn label(&self, code: u32) -> Label {
        match self {
            Self::Window { start, .. } => Label::Int(start + i64::from(code)),
            Self::Listed(listing) => listing.labels[code as usize].clone(),
        }
    }

    pub fn labels(&self, codes: &[u32]) -> Result<Vec<Label>> {
        memory::check_room(self.footprint(), PURPOSE)?;
        let mut labels = memory::with_capacity(codes.len(), PURPOSE)?;
        for codes in codes.chunks(1 << 14) {
            interruption::check_after(64 * codes.len())?;
            match *self {
                Self::Window { start, .. } => {
                    labels.extend(codes.iter().map(|&code| Label::Int(start + i64::from(code))))
                }
                Self::Listed(_) => labels.extend(codes.iter().map(|&code| self.label(code))),
            }
        }
        Ok(labels)
    }

    /// The codes of its text labels, if those are best found by their keys.
    #[inline]
    pub fn texts(&self) -> Option<&TextMap> {
        match self {
            Self::Listed(listing) if listing.texts.is_mostly_short() => Some(&listing.texts),
            _ => None,
        }
    }

    /// About how many bytes a copy of every label takes.
    pub fn footprint(&self) -> usize {
        match self {
            Self::Window { bits, .. } => size_of::<Label>() << bits,
            Self::Listed(listing) => listing.footprint,
        }
    }

    /// The code that a label has already.
    pub fn find(&self, label: &Label) -> Option<u32> {
        match (self, label) {
            (Self::Listed(listing), Label::Large(_) | Label::Null) => {
                listing.others.get(label).copied()
            }
            _ => self.known(label.value()),
        }
    }

    #[inline(always)]
    fn known(&self, value: Value<'_>) -> Option<u32> {
        if let (Self::Listed(listing), Value::Text(text)) = (self, value) {
            return listing.texts.get(text);
        }
        let whole = whole(value)?;
        match self {
            Self::Listed(listing) => listing.ints.get(&whole).copied(),
            Self::Window { start, bits } => {
                let distance = whole.wrapping_sub(*start) as u64;
                (distance >> bits == 0).then_some(distance as u32)
            }
        }
    }

    /// Writes the codes of the numbers, in a tight loop, unless one is not in a listing yet.
    #[inline(never)]
    pub fn try_listed(&self, numbers: &[impl Number], out: &mut [u32]) -> bool {
        let Self::Listed(listing) = self else { return false };
        numbers.iter().zip(out).all(|(number, out)| {
            let code = whole(number.value()).and_then(|whole| listing.ints.get(&whole));
            code.map(|&code| *out = code).is_some()
        })
    }

    /// The code of a value, which is added to a listing if it is new.
    #[inline(always)]
    pub fn code(&mut self, value: Value<'_>) -> std::result::Result<u32, Box<Refusal>> {
        match self.known(value) {
            Some(code) => Ok(code),
            None => self.admit(value).map_err(Box::new),
        }
    }

    #[inline(never)]
    fn admit(&mut self, value: Value<'_>) -> std::result::Result<u32, Refusal> {
        let label = Label::new(value).map_err(Refusal::NotALabel)?;
        if let Some(code) = self.find(&label) {
            return Ok(code);
        }
        match self {
            Self::Window { .. } => Err(Refusal::OutsideWindow),
            Self::Listed(listing) => listing.add(label).map_err(Refusal::Failed),
        }
    }

    /// The code of a label in a listing, which takes any.
    pub fn listed_code(&mut self, label: &Label) -> Result<u32> {
        self.code(label.value()).map_err(|_| memory::exhausted(PURPOSE))
    }

    /// Sorts codes by their labels.
    pub fn sort(&self, codes: &mut [u32]) -> Result<()> {
        match self {
            Self::Window { .. } => sort_by_number(codes, |&code| code),
            Self::Listed(listing) => {
                // Following each code to its label would miss the cache at every comparison.
                let label = |code: u32| &listing.labels[code as usize];
                let mut keyed = memory::with_capacity(codes.len(), PURPOSE)?;
                let keys = codes.iter().map(|&code| (rough_place(label(code)), code));
                interruption::extend(&mut keyed, keys)?;
                sort_by_number(&mut keyed, |entry| entry.0)?;
                for tied in keyed.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
                    interruption::check_after(64 * tied.len())?;
                    sort_by_labels(tied, |a, b| label(a.1).cmp(label(b.1)))?;
                }
                codes.iter_mut().zip(keyed).for_each(|(code, entry)| *code = entry.1);
                Ok(())
            }
        }
    }

    /// Whether a code means the same label in both.
    pub fn has_codes_of(&self, other: &Self) -> bool {
        let window = |book: &Self| match *book {
            Self::Window { start, bits } => Some((start, bits)),
            Self::Listed(_) => None,
        };
        window(self).is_some() && window(self) == window(other)
    }

    /// What takes over from a window that a block of labels did not fit, in a scan of `rows` rows.
    /// `wholes` starts with that block.
    pub fn successor(&self, wholes: &mut [i64], rows: usize) -> Self {
        let &Self::Window { start, bits } = self else { return Self::listed() };
        let (low, high) =
            wholes.iter().fold((start, start + (1 << bits) - 1), |(low, high), &whole| {
                (low.min(whole), high.max(whole))
            });
        if low < -FARTHEST || high > FARTHEST {
            return Self::listed();
        }
        // It at least doubles, so that sorted labels outgrow it only a few times.
        let width = ((high - low + 1) as u64).next_power_of_two().max(2 << bits);
        let affordable = (4 * rows as u64).clamp(ALWAYS_AFFORDABLE, WIDEST);
        let mut will_fill = || match width {
            _ if width <= ALWAYS_AFFORDABLE || width == 2 << bits => true,
            ..=WIDEST_ON_A_GUESS => is_varied(wholes),
            _ => wholes.len() >= Self::LONG_SAMPLE && estimate_classes(wholes) >= width / 16,
        };
        if width > affordable || !will_fill() {
            return Self::listed();
        }
        let start = if low < start { high + 1 - width as i64 } else { start };
        Self::Window { start, bits: width.ilog2() }
    }
}

/// The integer that a value is, if that is quick to see.
#[inline(always)]
fn whole(value: Value<'_>) -> Option<i64> {
    match value {
        Value::Int(whole) => Some(whole),
        Value::Bool(flag) => Some(flag.into()),
        Value::Float(float) if float.abs() < 1e18 && float as i64 as f64 == float => {
            Some(float as i64)
        }
        _ => None,
    }
}

/// Whether there are many classes, as opposed to a few that lie far apart.
fn is_varied(wholes: &mut [i64]) -> bool {
    let len = wholes.len().min(64);
    let sample = &mut wholes[..len];
    sample.sort_unstable();
    3 * sample.chunk_by(|a, b| a == b).count() > len
}

/// Among k equally likely classes, n labels repeat about n² / 2k times.
fn estimate_classes(wholes: &mut [i64]) -> u64 {
    wholes.sort_unstable();
    let repeats = wholes.array_windows().filter(|[a, b]| a == b).count() as u64;
    (wholes.len() as u64).pow(2) / (2 * repeats + 1)
}

/// A number that never falls as labels rise.
#[inline]
fn rough_place(label: &Label) -> u64 {
    const HALF: u64 = 1 << 63;
    match label {
        Label::Int(whole) => (*whole as u64 ^ HALF) >> 1,
        Label::Large(_) => HALF,
        Label::Text(text) => {
            let mut start = [0; 8];
            start.iter_mut().zip(text.bytes()).for_each(|(to, from)| *to = from);
            HALF | u64::from_be_bytes(start) >> 1
        }
        Label::Null => u64::MAX,
    }
}

impl Listing {
    fn add(&mut self, label: Label) -> Result<u32> {
        let full = || memory::exhausted(PURPOSE);
        let code = i32::try_from(self.labels.len()).map_err(|_| full())? as u32;
        let before = self.footprint;
        self.footprint += label.footprint();
        if self.footprint.leading_zeros() < before.leading_zeros() {
            // The labels up to the next doubling, each stored up to three times, and the maps'
            // growth.
            memory::check_room(8 * self.footprint, PURPOSE)?;
        }
        self.labels.try_reserve(1).map_err(|_| full())?;
        match &label {
            Label::Text(text) => self.texts.insert(text.as_bytes(), code)?,
            Label::Int(whole) => {
                memory::reserve(&mut self.ints, 1, PURPOSE)?;
                self.ints.insert(*whole, code);
            }
            Label::Large(_) | Label::Null => {
                memory::reserve(&mut self.others, 1, PURPOSE)?;
                self.others.insert(label.clone(), code);
            }
        }
        self.labels.push(label);
        Ok(code)
    }
}
