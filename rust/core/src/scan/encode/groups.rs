//! Gives each combination of key columns a code.

use std::ops::Range;

use hashbrown::HashMap;

use super::encoder::Encoder;
use crate::Result;
use crate::column::Column;
use crate::labels::{Codebook, Keys, Kinds};
use crate::runtime::{blocks, interruption, memory, sort_by_labels};

/// The group of every row, for scans that handle one group at a time.
pub struct RowGroups {
    pub keys: Keys,
    /// Positions among the keys.
    pub of_row: Vec<u32>,
}

impl RowGroups {
    /// `None` without key columns. They are checked to be as long as the argument `truth`.
    pub fn assign(columns: &[Column<'_>], truth: &str, rows: usize) -> Result<Option<Self>> {
        const BLOCK: usize = 1024;
        if columns.is_empty() {
            return Ok(None);
        }
        columns.iter().try_for_each(|column| column.check_len(truth, rows))?;
        let (mut codes, mut kinds) = (GroupCodes::of(columns.len()), Vec::new());
        let mut encoders: Vec<_> = columns.iter().map(Encoder::new).collect();
        let mut of_row = memory::zeros(rows, "the group of each row")?;
        for block in blocks(0..rows, BLOCK) {
            interruption::check_after(32 * encoders.len() * block.len())?;
            let own = &mut [0; BLOCK][..block.len()];
            let (earlier, out) = of_row[..block.end].split_at_mut(block.start);
            kinds = loop {
                match codes.encode(&mut encoders, block.clone(), out, own, &kinds)? {
                    Some(kinds) => break kinds,
                    None => {
                        codes.widen_and_recode(&mut encoders[0], block.clone(), rows, earlier)?
                    }
                }
            };
        }
        // A window has codes that no row has.
        let mut places = memory::blank_table(1 << codes.bits(), "so many groups")?;
        of_row.iter().for_each(|&code| places[code as usize] = 1u32);
        let mut sorted: Vec<u32> =
            (0..).zip(&places).filter_map(|(code, &used)| (used == 1).then_some(code)).collect();
        let keys = codes.keys(&mut sorted, &kinds)?;
        if (0..).zip(&sorted).any(|(place, &code)| place != code) {
            (0..).zip(sorted).for_each(|(place, code)| places[code as usize] = place);
            of_row.iter_mut().for_each(|group| *group = places[*group as usize]);
        }
        Ok(Some(Self { keys, of_row }))
    }

    /// The number of rows in each group.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.keys.len];
        self.of_row.iter().for_each(|&group| sizes[group as usize] += 1);
        sizes
    }

    /// The rows of one group after another, and where each group starts and the last ends.
    pub fn members(&self) -> Result<(Vec<usize>, Vec<usize>)> {
        let mut starts = [vec![0], self.sizes()].concat();
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut members = memory::zeros(self.of_row.len(), "the group of each row")?;
        let mut next = starts.clone();
        for (row, &group) in self.of_row.iter().enumerate() {
            interruption::check_at(row)?;
            members[next[group as usize]] = row;
            next[group as usize] += 1;
        }
        Ok((members, starts))
    }

    pub fn keys_of(groups: Option<&Self>) -> Keys {
        groups.map_or_else(Keys::ungrouped, |groups| groups.keys.clone())
    }
}

#[derive(Default)]
pub struct GroupCodes {
    columns: Vec<KeyColumn>,
}

struct KeyColumn {
    book: Codebook,
    /// From the second column on: the code of each `[code of the columns before, own code]`.
    crossed: HashMap<[u32; 2], u32>,
    crossings: Vec<[u32; 2]>,
}

impl GroupCodes {
    /// Crossed codes could not follow a window that moves, so only a lone column gets one.
    fn of(columns: usize) -> Self {
        let book = if columns == 1 { Codebook::default } else { Codebook::listed };
        Self { columns: (0..columns).map(|_| KeyColumn::new(book())).collect() }
    }

    /// Replaces the window that some rows of a single key column did not fit.
    pub fn widen(&mut self, encoder: &mut Encoder<'_>, rows: Range<usize>, all_rows: usize) {
        self.columns[0].book = encoder.widen(rows, &self.columns[0].book, all_rows);
        encoder.forget_codes();
    }

    /// As [`Self::widen`], and gives the `earlier` rows their new codes.
    fn widen_and_recode(
        &mut self,
        encoder: &mut Encoder<'_>,
        rows: Range<usize>,
        all_rows: usize,
        earlier: &mut [u32],
    ) -> Result<()> {
        let old = self.columns[0].book.clone();
        self.widen(encoder, rows, all_rows);
        let new = &mut self.columns[0].book;
        if matches!(new, Codebook::Window { .. }) && new.label(0) == old.label(0) {
            return Ok(());
        }
        earlier.iter_mut().enumerate().try_for_each(|(row, code)| {
            interruption::check_at(row)?;
            *code = new.listed_code(&old.label(*code))?;
            Ok(())
        })
    }

    /// The codebook of the key column, if there is just one.
    pub fn lone_book(&self) -> Option<&Codebook> {
        if let [only] = &self.columns[..] { Some(&only.book) } else { None }
    }

    /// Whether a code means the same group in both.
    pub fn has_codes_of(&self, other: &Self) -> bool {
        match (&self.columns[..], &other.columns[..]) {
            ([ours], [theirs]) => ours.book.has_codes_of(&theirs.book),
            (ours, theirs) => ours.is_empty() && theirs.is_empty(),
        }
    }

    /// Every code is below `1 << bits`.
    #[inline]
    pub fn bits(&self) -> u32 {
        match &self.columns[..] {
            [] => 0,
            [only] => only.book.bits(),
            [.., last] => last.crossings.len().max(2).next_power_of_two().ilog2(),
        }
    }

    /// Writes the group of each row to `out`; `own` is room for as many codes. Returns the kinds of
    /// each key column, given those of the rows before, or `None` if a window is too narrow.
    pub fn encode(
        &mut self,
        encoders: &mut [Encoder<'_>],
        rows: Range<usize>,
        out: &mut [u32],
        own: &mut [u32],
        before: &[Kinds],
    ) -> Result<Option<Vec<Kinds>>> {
        if self.columns.len() != encoders.len() {
            *self = Self::of(encoders.len());
        }
        let mut kinds = Vec::with_capacity(encoders.len());
        for (index, (column, encoder)) in self.columns.iter_mut().zip(encoders).enumerate() {
            let codes = if index == 0 { &mut *out } else { &mut *own };
            let Some(found) = encoder.encode(rows.clone(), &mut column.book, codes)? else {
                return Ok(None);
            };
            kinds.push(found);
            if index > 0 {
                column.cross(out, own)?;
            }
        }
        Kinds::of_keys(before, &kinds).map(Some)
    }

    /// Sorts the codes by their keys, and returns those.
    pub fn keys(&self, codes: &mut [u32], kinds: &[Kinds]) -> Result<Keys> {
        let width = self.columns.len();
        let each = |column: &KeyColumn| (column.book.footprint() >> column.book.bits()) * 2;
        memory::check_room(
            codes.len() * (16 + 3 * self.columns.iter().map(each).sum::<usize>()),
            "so many groups",
        )?;
        let mut unsorted = memory::with_capacity(codes.len() * width, "so many groups")?;
        for (index, &code) in codes.iter().enumerate() {
            interruption::check_at(index)?;
            let mut rest = code;
            for column in self.columns.iter().rev() {
                let [before, own] =
                    column.crossings.get(rest as usize).copied().unwrap_or([0, rest]);
                unsorted.push(column.book.label(own));
                rest = before;
            }
            let start = unsorted.len() - width;
            unsorted[start..].reverse();
        }
        let key = |index: usize| &unsorted[index * width..][..width];
        let mut order: Vec<(usize, u32)> = codes.iter().copied().enumerate().collect();
        sort_by_labels(&mut order, |first, second| key(first.0).cmp(key(second.0)))?;
        codes.iter_mut().zip(&order).for_each(|(code, sorted)| *code = sorted.1);
        let mut parts = memory::with_capacity(unsorted.len(), "so many groups")?;
        interruption::extend(&mut parts, order.iter().flat_map(|&(index, _)| key(index)).cloned())?;
        Ok(Keys { len: codes.len(), parts, kinds: kinds.to_vec() })
    }
}

impl KeyColumn {
    fn new(book: Codebook) -> Self {
        Self { book, crossed: HashMap::new(), crossings: Vec::new() }
    }

    fn cross(&mut self, codes: &mut [u32], own: &[u32]) -> Result<()> {
        let room = memory::reserve(&mut self.crossed, codes.len(), "so many groups").is_ok()
            && self.crossings.try_reserve(codes.len()).is_ok();
        if !room || self.crossings.len() > i32::MAX as usize {
            return Err(memory::exhausted("so many groups"));
        }
        for (code, &own) in codes.iter_mut().zip(own) {
            *code = *self.crossed.entry([*code, own]).or_insert_with_key(|&crossing| {
                self.crossings.push(crossing);
                self.crossings.len() as u32 - 1
            });
        }
        Ok(())
    }
}
