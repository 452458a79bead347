//! Gives counts other labels or keys, and joins the cells and groups that turn out to be one.

use super::cells::summed;
use super::{Counts, Groups, NO_ANSWER, Pairs};
use crate::Result;
use crate::labels::{Keys, Label, Labels};
use crate::runtime::memory;

pub(super) const PURPOSE: &str = "renaming so many counts";

/// The place of each of `len` items among the distinct ones in order, and one item for each place.
fn sorted_places<T: Ord>(len: usize, item: impl Fn(usize) -> T) -> (Vec<u32>, Vec<usize>) {
    let mut order: Vec<usize> = (0..len).collect();
    order.sort_by_key(|&at| item(at));
    let (mut places, mut distinct) = (vec![0; len], Vec::new());
    for same in order.chunk_by(|&a, &b| item(a) == item(b)) {
        same.iter().for_each(|&at| places[at] = distinct.len() as u32);
        distinct.push(same[0]);
    }
    (places, distinct)
}

impl Groups {
    /// `keys` has a new key for each group. Also returns where each group went.
    pub fn renamed(&self, keys: &Keys) -> (Self, Vec<u32>) {
        let (places, distinct) = sorted_places(keys.len, |group| keys.key(group));
        let [rows, dropped] = [&self.rows, &self.dropped].map(|sizes| {
            let mut sums = vec![0; distinct.len()];
            places.iter().zip(sizes).for_each(|(&place, size)| sums[place as usize] += size);
            sums
        });
        let parts = distinct.iter().flat_map(|&group| keys.key(group)).cloned().collect();
        let keys = Keys { len: distinct.len(), parts, kinds: keys.kinds.clone() };
        (Self { keys, rows, dropped }, places)
    }
}

/// What new names make of some labels.
pub(super) struct Renaming {
    pub labels: Labels,
    places: Vec<u32>,
    answers: Vec<u32>,
}

impl Renaming {
    /// `names` has a new label for each. A prediction stays one only if `is_answer` holds for it.
    pub fn new(names: &Labels, is_answer: impl Fn(&Label) -> bool) -> Self {
        let (places, distinct) = sorted_places(names.len(), |at| &names.values[at]);
        let values = distinct.iter().map(|&at| names.values[at].clone()).collect();
        let answer = |(name, &place)| if is_answer(name) { place } else { NO_ANSWER };
        let answers = names.values.iter().zip(&places).map(answer).collect();
        Self { labels: Labels { values, ..*names }, places, answers }
    }

    pub fn truth(&self, place: u32) -> u32 {
        self.places[place as usize]
    }

    pub fn answer(&self, place: u32) -> u32 {
        self.answers.get(place as usize).copied().unwrap_or(NO_ANSWER)
    }
}

impl Pairs {
    /// See [`Renaming::new`].
    pub fn with_labels(&self, names: &Labels, is_answer: impl Fn(&Label) -> bool) -> Result<Self> {
        memory::check_room(2 * self.footprint(), PURPOSE)?;
        let new = Renaming::new(names, is_answer);
        Ok(self.moved(&new.labels, self.groups.clone(), |[group, t, p]| {
            [group, new.truth(t), new.answer(p)]
        }))
    }

    /// `keys` has a new key for each group.
    pub fn with_keys(&self, keys: &Keys) -> Result<Self> {
        memory::check_room(2 * self.footprint(), PURPOSE)?;
        let (groups, places) = self.groups.renamed(keys);
        Ok(self.moved(&self.labels, groups, |[group, t, p]| [places[group as usize], t, p]))
    }

    fn moved(&self, labels: &Labels, groups: Groups, to: impl Fn([u32; 3]) -> [u32; 3]) -> Self {
        let (cells, amounts) = summed(self.cells.iter().map(|&cell| to(cell)), &self.amounts);
        Self::over_used_labels(labels, groups, cells, amounts)
    }
}
