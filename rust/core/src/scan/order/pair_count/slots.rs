//! Counts, within one bucket, how often a row of one class comes before a row of the other.
//!
//! The plain way sorts one class and searches it for each row of the other. Here the rarer class is
//! only placed in even slots of a row or two each. A key's slot then says how many rows lie in
//! earlier slots, and one vector comparison settles the *window* of rows that starts there: those
//! of later slots are greater anyway. Only a slot too crowded for that is sorted and searched.

use super::items::Item;
use crate::Result;
use crate::counts::PURPOSE;
use crate::metrics::RankedPairs;
use crate::runtime::{interruption, memory};

/// The rows whose slots are worked out in one vector loop.
const BLOCK: usize = 512;
/// Marks the start of a crowded slot.
const CROWDED: u32 = 1 << 31;

#[derive(Default)]
pub struct Slots<I: Item> {
    /// Where each slot starts among the items, and where the last ends.
    starts: Vec<u32>,
    /// The rarer class, slot by slot, and then a window of padding.
    items: Vec<I>,
    windows: I::Windows,
}

/// Says which slot a key belongs in.
#[derive(Clone, Copy)]
struct Grid<K> {
    least: K,
    shift: u32,
}

/// The slots, filled. They cover the keys of both classes.
#[derive(Clone, Copy)]
pub struct Filled<'s, I> {
    starts: &'s [u32],
    pub items: &'s [I],
}

pub fn refill<T: Clone>(values: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    memory::clear_for(values, len, PURPOSE).map(|()| values.resize(len, value))
}

/// The least key and the greatest.
fn extremes<I: Item>(items: &[I]) -> Option<[I::Key; 2]> {
    let (keys, first) = (items.iter().map(|item| item.key()), items.first()?.key());
    let widen = |(least, most): (I::Key, I::Key), key| (least.min(key), most.max(key));
    Some(vectorized!(_ => keys.fold((first, first), widen)).into())
}

impl<K: Copy> Grid<K> {
    /// Visits blocks of items with their slots.
    fn each<I: Item<Key = K>>(
        self,
        items: &[I],
        mut visit: impl FnMut(&[I], &[u32]),
    ) -> Result<()> {
        let mut slots = [0; BLOCK];
        for items in items.chunks(BLOCK) {
            interruption::check_after(32 * items.len())?;
            vectorized!(_ => {
                let Self { least, shift } = self;
                for (slot, item) in slots.iter_mut().zip(items) {
                    *slot = item.steps_from(least, shift);
                }
            });
            visit(items, &slots[..items.len()]);
        }
        Ok(())
    }
}

impl<I: Item> Slots<I> {
    /// `classes` has the positives and the negatives, of which there are fewer than 2³⁰.
    pub fn compare(&mut self, classes: [&[I]; 2]) -> Result<RankedPairs> {
        let totals = classes.map(I::weight);
        let [positives, negatives] = [[totals[0], 0.0], [0.0, totals[1]]].map(RankedPairs::tied);
        let [Some(ours), Some(theirs)] = classes.map(extremes) else {
            return Ok(RankedPairs::tied(totals));
        };
        // These cases are exact with any weights, so a perfect ranking has an area of just one.
        let [least, most] = [ours[0].min(theirs[0]), ours[1].max(theirs[1])];
        if ours[1] < theirs[0] {
            return Ok(positives.then(negatives));
        } else if theirs[1] < ours[0] {
            return Ok(negatives.then(positives));
        } else if least == most {
            return Ok(RankedPairs::tied(totals));
        }
        let rarer = usize::from(classes[1].len() < classes[0].len());
        let (rows, others) = (classes[rarer], classes[1 - rarer]);
        let wanted = (4 * rows.len() / I::WINDOW).max(others.len() / 16).max(64);
        let span = most.into().abs_diff(least.into());
        let grid = Grid { least, shift: (span / wanted as u64 / 2).bit_width() };
        self.fill(rows, grid, (span >> grid.shift) as usize + 1)?;
        let (filled, windows) =
            (Filled { starts: &self.starts, items: &self.items }, &mut self.windows);
        RankedPairs::led_by(rarer, totals, |scales| {
            I::prepare(windows, filled.items, scales)?;
            let mut leads = 0.0;
            // SAFETY: the grid covers the keys of both classes, and each slot has a start.
            grid.each(others, |others, slots| unsafe {
                leads += I::doubled_leads(filled, windows, others, slots, scales);
            })?;
            Ok(leads)
        })
    }

    fn fill(&mut self, rows: &[I], grid: Grid<I::Key>, slots: usize) -> Result<()> {
        refill(&mut self.starts, slots + 1, 0)?;
        refill(&mut self.items, rows.len() + I::WINDOW, I::PADDING)?;
        let (starts, items) = (&mut self.starts[..], &mut self.items[..]);
        grid.each(rows, |_, slots| tally(starts, slots))?;
        let mut crowded = crowded_slots(&starts[..slots - 1], I::WINDOW as u32);
        // The highest key would tie with the padding, so its slot is always searched.
        crowded.push(slots - 1);
        accumulate(starts);
        grid.each(rows, |rows, slots| place(starts, items, rows, slots))?;
        for slot in crowded {
            let own = &mut items[starts[slot] as usize..starts[slot + 1] as usize];
            interruption::check_after(64 * own.len())?;
            own.sort_by_key(|item| item.key());
            starts[slot] |= CROWDED;
        }
        Ok(())
    }
}

#[inline(never)]
fn tally(sizes: &mut [u32], slots: &[u32]) {
    slots.iter().for_each(|&slot| sizes[slot as usize] += 1);
}

fn crowded_slots(sizes: &[u32], window: u32) -> Vec<usize> {
    const STRIP: usize = 64;
    let mut crowded = Vec::new();
    vectorized!(_ => for (strip, sizes) in sizes.chunks(STRIP).enumerate() {
        if sizes.iter().fold(0, |most, &size| size.max(most)) > window {
            let slots = (strip * STRIP..).zip(sizes);
            crowded.extend(slots.filter(|slot| *slot.1 > window).map(|slot| slot.0));
        }
    });
    crowded
}

#[inline(never)]
fn accumulate(sizes: &mut [u32]) {
    let mut end = 0;
    for size in sizes {
        end += *size;
        *size = end;
    }
}

/// Fills each slot from its end, which thereby becomes its start.
#[inline(never)]
fn place<I: Copy>(ends: &mut [u32], items: &mut [I], rows: &[I], slots: &[u32]) {
    for (&row, &slot) in rows.iter().zip(slots) {
        let end = &mut ends[slot as usize];
        *end -= 1;
        items[*end as usize] = row;
    }
}

impl<I: Item> Filled<'_, I> {
    /// Where a slot's window starts, unless it is crowded. The whole window lies within the items.
    ///
    /// # Safety
    ///
    /// The slot is one of the grid's.
    #[inline(always)]
    pub unsafe fn window(self, slot: u32) -> Option<usize> {
        // SAFETY: as the caller promises.
        let start = unsafe { *self.starts.get_unchecked(slot as usize) };
        (start < CROWDED).then_some(start as usize)
    }

    /// How many items come before one in a crowded slot, without its ties and with them.
    #[inline(always)]
    pub fn search(self, slot: u32, other: I) -> [usize; 2] {
        let [start, end] = [slot, slot + 1].map(|at| (self.starts[at as usize] % CROWDED) as usize);
        let (items, key) = (&self.items[start..end], other.key());
        let within = match items {
            [first, .., last] if first.key() == last.key() => {
                [first.key() < key, first.key() <= key].map(|all| usize::from(all) * items.len())
            }
            _ => [
                items.partition_point(|item| item.key() < key),
                items.partition_point(|item| item.key() <= key),
            ],
        };
        within.map(|within| start + within)
    }
}
