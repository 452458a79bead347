//! Deals rows onto piles whose sizes are not known, within one stretch of memory.
//!
//! A pile is a chain of pages. When its page is full, it takes the next that is free.

use super::items::Weighed;
use crate::Result;
use crate::column::Upcoming;
use crate::counts::PURPOSE;
use crate::runtime::{CACHE_LINE, memory, prefetch};

const NO_PAGE: u32 = u32::MAX;

pub struct Piles<'r> {
    room: &'r mut [Weighed],
    /// A power of two.
    page: usize,
    /// Where each pile's next item goes.
    tops: Vec<u32>,
    /// For each page in use, where the one under it starts.
    under: Vec<u32>,
}

impl<'r> Piles<'r> {
    /// The longest page that wastes at most an eighth of the room.
    pub fn page_for(items: usize, piles: usize) -> usize {
        1 << (items / (8 * piles)).clamp(32, 1024).ilog2()
    }

    /// The room has to hold the items, and a page more for each pile.
    pub fn new(room: &'r mut [Weighed], piles: usize, page: usize) -> Self {
        let mut under = Vec::with_capacity(room.len() / page);
        under.resize(piles, NO_PAGE);
        Self { room, page, tops: (0..piles).map(|pile| (pile * page) as u32).collect(), under }
    }

    #[inline(never)]
    pub fn deal(&mut self, keys: &[u64], weights: &[f64], piles: &[u32], mut upcoming: Upcoming) {
        let (room, tops, page) = (&mut *self.room, &mut self.tops[..], self.page);
        let mut put = |key: u64, weight: f64, pile: u32| {
            let top = &mut tops[pile as usize];
            let mut next = *top as usize + 1;
            room[next - 1] = Weighed::new(key, weight);
            if next & (page - 1) == 0 {
                next = turn_page(&mut self.under, next, page);
            }
            *top = next as u32;
        };
        let eights = keys.as_chunks::<8>().0.iter().zip(weights.as_chunks::<8>().0);
        for ((keys, weights), piles) in eights.zip(piles.as_chunks::<8>().0) {
            upcoming.fetch(8);
            (0..8).for_each(|at| put(keys[at], weights[at], piles[at]));
        }
        (keys.len() / 8 * 8..keys.len()).for_each(|at| put(keys[at], weights[at], piles[at]));
    }

    /// The filled part of each of a pile's pages, last first.
    pub fn pages(&self, pile: usize) -> impl Iterator<Item = &[Weighed]> {
        let top = self.tops[pile] as usize;
        let last = top & !(self.page - 1)..top;
        let pages = std::iter::successors(Some(last), |above| {
            let start = self.under[above.start >> self.page.ilog2()];
            (start != NO_PAGE).then(|| start as usize..start as usize + self.page)
        });
        pages.filter(|page| !page.is_empty()).map(|page| &self.room[page])
    }
}

#[cold]
fn turn_page(under: &mut Vec<u32>, full_end: usize, page: usize) -> usize {
    under.push((full_end - page) as u32);
    (under.len() - 1) * page
}

/// Pages lie far apart, so each is fetched while an earlier one is copied.
pub fn join(pages: &[&[Weighed]], out: &mut Vec<Weighed>) -> Result<()> {
    memory::clear_for(out, pages.iter().map(|page| page.len()).sum(), PURPOSE)?;
    for (at, page) in pages.iter().enumerate() {
        if let Some(later) = pages.get(at + 2) {
            let lines = later.chunks(CACHE_LINE / size_of::<Weighed>()).take(16);
            lines.for_each(|line| prefetch(line.as_ptr()));
        }
        out.extend_from_slice(page);
    }
    Ok(())
}
