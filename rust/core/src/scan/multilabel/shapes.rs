//! Adds up the weight of the rows that have each `[tp, fp, fn]`.

use hashbrown::HashMap;

use super::flag_sums::Sums;
use crate::Result;
use crate::counts::Amount;
use crate::runtime::memory;

/// Shapes whose counts all fit in this many bits are a place in a table, and need no hashing.
const BITS: u32 = 3;
const PLACES: usize = 1 << (3 * BITS);

#[derive(Default)]
pub struct ShapeCounter<A> {
    /// For the first group: whether any row has the shape, and their weight.
    small: Vec<(bool, A)>,
    /// By group, TP, FP and FN.
    hashed: HashMap<[u32; 4], A>,
    places: Vec<u32>,
}

impl<A: Amount> ShapeCounter<A> {
    /// Makes room for a block of rows.
    pub fn reserve(&mut self, rows: usize) -> Result<()> {
        memory::reserve(&mut self.hashed, rows, "the counts of so many groups")
    }

    #[inline(always)]
    pub fn add(&mut self, group: u32, [tp, fp, fn_]: [u32; 3], weight: A) {
        *self.hashed.entry([group, tp, fp, fn_]).or_default() += weight;
    }

    /// Adds a block of the first group's rows. Without `weights`, each counts once.
    pub fn add_all(&mut self, rows: &Sums, weights: Option<&[A]>) {
        self.small.resize(PLACES, Default::default());
        let mut places = std::mem::take(&mut self.places);
        places.resize(rows.iter().size_hint().0, 0);
        vectorized!(_ => for (place, [tp, fp, fn_]) in places.iter_mut().zip(rows.iter()) {
            let is_small = (tp | fp | fn_) >> BITS == 0;
            *place = if is_small { (tp << BITS | fp) << BITS | fn_ } else { u32::MAX };
        });
        match weights {
            Some(weights) => self.add_places(rows, &places, weights.iter().copied()),
            None => self.add_places(rows, &places, std::iter::repeat(A::of_rows(1))),
        }
        self.places = places;
    }

    #[inline(always)]
    fn add_places(&mut self, rows: &Sums, places: &[u32], weights: impl Iterator<Item = A>) {
        let (small, hashed) = (&mut self.small[..PLACES], &mut self.hashed);
        for ((&place, weight), [tp, fp, fn_]) in places.iter().zip(weights).zip(rows.iter()) {
            match small.get_mut(place as usize) {
                Some(cell) => *cell = (true, cell.1 + weight),
                None => *hashed.entry([0, tp, fp, fn_]).or_default() += weight,
            }
        }
    }

    pub fn absorb(&mut self, other: Self) -> Result<()> {
        self.reserve(other.most_entries())?;
        for (key, amount) in other.into_entries()? {
            *self.hashed.entry(key).or_default() += amount;
        }
        Ok(())
    }

    /// At least the number of entries.
    pub fn most_entries(&self) -> usize {
        self.hashed.len() + self.small.len()
    }

    /// Each `[group, tp, fp, fn]` that some row has, once, in no order.
    pub fn into_entries(mut self) -> Result<impl Iterator<Item = ([u32; 4], A)>> {
        self.reserve(self.small.iter().filter(|shape| shape.0).count())?;
        let low = |bits: u32| bits & ((1 << BITS) - 1);
        for (place, (is_seen, weight)) in (0..).zip(std::mem::take(&mut self.small)) {
            if is_seen {
                self.add(0, [place >> (2 * BITS), low(place >> BITS), low(place)], weight);
            }
        }
        Ok(self.hashed.into_iter())
    }
}
