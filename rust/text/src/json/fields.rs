//! Finds the wanted fields in a record.

use fearless_simd::dispatch;
use fourfold_core::runtime::cpu_level;
use jiter::{Jiter, JiterError, Peek};

use super::shape::{Shape, Slot};
use crate::columns::Span;

/// The starts of the wanted paths, such as `a` and `a.b` of `a.b.c`. The first is the empty one.
///
/// A key may hold dots itself, so each start leads to all the longer ones. A path also leads into
/// each object of a list, as to the one choice that a chat model returns.
#[derive(Debug)]
pub(super) struct Paths(Vec<Start>);

#[derive(Debug, Default)]
struct Start {
    path: String,
    keys: Vec<(String, usize)>,
    is_wanted: bool,
}

/// What one record has at each of the starts.
#[derive(Debug, Default)]
pub(super) struct Found {
    /// The place in the text and the depth. An absent value has the depth 0.
    values: Vec<(Span, usize)>,
    /// Values that came again.
    repeats: Vec<(usize, Span, usize)>,
    shape: Shape,
}

impl Paths {
    pub fn new<'a>(wanted: impl Iterator<Item = &'a str>) -> Self {
        let mut paths = Self(vec![Start::default()]);
        for path in wanted {
            let ends = path.match_indices('.').map(|(at, _)| at).chain([path.len()]);
            let mut earlier = vec![(0, 0)];
            for end in ends {
                let place = paths.place(&path[..end]).unwrap_or_else(|| {
                    let place = paths.0.len();
                    paths.0.push(Start { path: path[..end].into(), ..Start::default() });
                    for &(own, start) in &earlier {
                        paths.0[own].keys.push((path[start..end].into(), place));
                    }
                    place
                });
                paths.0[place].is_wanted |= end == path.len();
                earlier.push((place, end + 1));
            }
        }
        paths
    }

    pub fn place(&self, path: &str) -> Option<usize> {
        (1..self.0.len()).find(|&place| self.0[place].path == path)
    }

    /// `json` is at a record, and its text is at `offset` in the block.
    #[inline]
    pub fn find(
        &self,
        json: &mut Jiter<'_>,
        offset: usize,
        found: &mut Found,
    ) -> Result<(), JiterError> {
        found.values.clear();
        found.values.resize(self.0.len(), (Span::default(), 0));
        found.repeats.clear();
        found.shape.values.clear();
        found.shape.record = Span::default();
        self.find_within(&self.0[0], 1, json, offset, found)?;
        let is_leaf = |start: &Start| !start.is_wanted || start.keys.is_empty();
        if found.repeats.is_empty() && self.0.iter().all(is_leaf) {
            found.shape.record = Span::new(offset, offset + json.current_index());
        }
        Ok(())
    }

    fn find_within(
        &self,
        start: &Start,
        depth: usize,
        json: &mut Jiter<'_>,
        offset: usize,
        found: &mut Found,
    ) -> Result<(), JiterError> {
        let place_of = |key: &str| start.keys.iter().find(|own| own.0 == key).map(|own| own.1);
        let mut next = json.next_object()?.map(place_of);
        while let Some(place) = next {
            let peek = json.peek()?;
            let first = offset + json.current_index();
            let inner = place.map(|place| &self.0[place]).filter(|own| !own.keys.is_empty());
            let is_list = inner.is_some() && peek == Peek::Array;
            let mut item = if is_list { json.known_array()? } else { Some(peek) };
            while let Some(peek) = item {
                if let Some(inner) = inner
                    && peek == Peek::Object
                {
                    self.find_within(inner, depth + 1, json, offset, found)?;
                } else {
                    let first = offset + json.current_index();
                    json.known_skip(peek)?;
                    let value = Span::new(first, offset + json.current_index());
                    let slot = match inner {
                        Some(_) => Slot::OnAPath,
                        None => place.map_or(Slot::Unwanted, Slot::Wanted),
                    };
                    found.shape.values.push((value, slot));
                }
                item = if is_list { json.array_step()? } else { None };
            }
            if let Some(place) = place.filter(|&place| self.0[place].is_wanted) {
                let value = Span::new(first, offset + json.current_index());
                match &mut found.values[place] {
                    absent @ (_, 0) => *absent = (value, depth),
                    _ => found.repeats.push((place, value, depth)),
                }
            }
            next = json.next_key()?.map(place_of);
        }
        Ok(())
    }
}

impl Found {
    /// Takes the line at `start` if it is shaped like the last record, and returns its last byte.
    #[inline]
    pub fn find_alike(&mut self, text: &[u8], start: usize) -> Option<usize> {
        let found = |place: usize, value| self.values[place].0 = value;
        dispatch!(cpu_level(), simd => self.shape.read(simd, text, start, found))
    }

    /// Empty if the record lacks it.
    #[inline]
    pub fn value(&self, place: usize) -> Span {
        self.values[place].0
    }

    /// A path that has two meanings: anything but the same key again, with the same value.
    #[inline]
    pub fn conflict(&self, text: &[u8]) -> Option<usize> {
        let differs = |(place, value, depth): &&(usize, Span, usize)| {
            *depth != self.values[*place].1 || value.of(text) != self.value(*place).of(text)
        };
        self.repeats.iter().find(differs).map(|repeat| repeat.0)
    }
}
