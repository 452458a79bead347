//! Finds ids among others, in linear time however often they repeat.
//!
//! All threads fill one hash table and then all read it, so no step is left to one of them. It is
//! far larger than the cache, so a batch of ids goes through each step together, and fetches what
//! the next step will read.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::DefaultHashBuilder;

use crate::Result;
use crate::runtime::{Threads, blocks, memory, prefetch};

const PURPOSE: &str = "pairing so many ids";
const BATCH: usize = 32;
const PART: usize = 1 << 14;
/// A slot has a place plus one in these bits, and some bits of its id's hash in the others.
const PLACE: u64 = (1 << 40) - 1;

pub trait Ids: Sync {
    type Id: Hash + Eq + ?Sized;

    fn count(&self) -> usize;
    fn id(&self, at: usize) -> &Self::Id;
    /// What has to be read to find that id.
    fn entry(&self, at: usize) -> &i64;
}

impl Ids for [i64] {
    type Id = i64;

    fn count(&self) -> usize {
        self.len()
    }

    fn id(&self, at: usize) -> &i64 {
        &self[at]
    }

    fn entry(&self, at: usize) -> &i64 {
        &self[at]
    }
}

/// Texts end to end, with where each starts and the last ends.
pub struct TextIds<'t> {
    pub offsets: &'t [i64],
    pub bytes: &'t [u8],
}

impl Ids for TextIds<'_> {
    type Id = [u8];

    fn count(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    fn id(&self, at: usize) -> &[u8] {
        &self.bytes[self.offsets[at] as usize..self.offsets[at + 1] as usize]
    }

    fn entry(&self, at: usize) -> &i64 {
        &self.offsets[at]
    }
}

/// For each of `ids` the place of an equal one `among` the others, always the same, or -1.
pub fn places_among<I: Ids + ?Sized>(ids: &I, among: &I, threads: Threads) -> Result<Vec<i64>> {
    let slots = memory::zeros(2 * among.count() + 1, PURPOSE)?;
    let table = Table { slots, among, hasher: DefaultHashBuilder::default() };
    let threads = threads.for_work(64 * (ids.count() + among.count()));
    threads.map(blocks(0..among.count(), PART), |part| {
        blocks(part, BATCH).for_each(|batch| table.insert(batch));
        Ok(())
    })?;
    let mut places = memory::zeros(ids.count(), PURPOSE)?;
    threads.map(blocks(0..ids.count(), PART).zip(places.chunks_mut(PART)), |(part, places)| {
        let batches = blocks(part, BATCH).zip(places.chunks_mut(BATCH));
        batches.for_each(|(batch, places)| table.find(ids, batch, places));
        Ok(())
    })?;
    Ok(places)
}

/// At most half full, so that every search ends.
struct Table<'a, I: ?Sized> {
    slots: Vec<AtomicU64>,
    among: &'a I,
    hasher: DefaultHashBuilder,
}

/// Where a search has got to, and the bits of the hash that the slot it wants has.
#[derive(Clone, Copy, Default)]
struct Search {
    slot: usize,
    tag: u64,
}

impl<I: Ids + ?Sized> Table<'_, I> {
    fn start(&self, ids: &I, batch: Range<usize>) -> [Search; BATCH] {
        let mut searches = [Search::default(); BATCH];
        for (search, at) in searches.iter_mut().zip(batch) {
            let hash = self.hasher.hash_one(ids.id(at)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let slot = ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize;
            prefetch(&self.slots[slot]);
            *search = Search { slot, tag: hash << PLACE.count_ones() };
        }
        searches
    }

    fn step(&self, search: &mut Search) {
        search.slot = if search.slot + 1 == self.slots.len() { 0 } else { search.slot + 1 };
    }

    /// Goes on to a slot with its tag whose place passes the test, or else to an empty one.
    fn seek(&self, search: &mut Search, is_it: impl Fn(usize) -> bool) -> Option<usize> {
        loop {
            let held = self.slots[search.slot].load(Relaxed);
            let place = (held & PLACE).checked_sub(1)? as usize;
            if held & !PLACE == search.tag && is_it(place) {
                return Some(place);
            }
            self.step(search);
        }
    }

    fn insert(&self, batch: Range<usize>) {
        for (mut search, at) in self.start(self.among, batch.clone()).into_iter().zip(batch) {
            let (id, held) = (self.among.id(at), search.tag | (at as u64 + 1));
            // Another thread may fill the empty slot first, even with this id.
            while self.seek(&mut search, |place| self.among.id(place) == id).is_none()
                && self.slots[search.slot].compare_exchange(0, held, Relaxed, Relaxed).is_err()
            {
            }
        }
    }

    fn find(&self, ids: &I, batch: Range<usize>, places: &mut [i64]) {
        let (mut searches, mut likely) = (self.start(ids, batch.clone()), [None; BATCH]);
        for (search, likely) in searches[..batch.len()].iter_mut().zip(&mut likely) {
            *likely = self.seek(search, |_| true).inspect(|&at| prefetch(self.among.entry(at)));
        }
        for at in likely.into_iter().flatten() {
            prefetch(std::ptr::from_ref(self.among.id(at)).cast::<u8>());
        }
        for ((search, at), place) in searches.iter_mut().zip(batch).zip(places) {
            let found = self.seek(search, |place| self.among.id(place) == ids.id(at));
            *place = found.map_or(-1, |place| place as i64);
        }
    }
}
