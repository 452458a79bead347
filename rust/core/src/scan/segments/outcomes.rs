//! Gives each row one code for its labels: its place among the cells of all rows together.

use std::ops::Range;

use hashbrown::HashMap;

use super::codes::{BLOCK, Coder};
use super::tables::Cell;
use super::{PURPOSE, Reader};
use crate::Result;
use crate::column::Column;
use crate::counts::{Joint, NO_ANSWER};
use crate::labels::Label;
use crate::runtime::{blocks, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::weights::WeightReader;
use crate::scan::pairs::{Batch, Rules};

/// After the places of the cells come these two, for the rows that are in none.
pub(super) const DROPPED: usize = 0;
const IGNORED: usize = 1;

/// The same after the places of the labels, where no answer also has one.
const OF_NO_ANSWER: usize = 2;
const MOST_DENSE_PLACES: usize = 1 << 21;

/// The outcome of each `[true label, baseline's, model's]`.
enum Places {
    Dense(Vec<u32>),
    Sparse(HashMap<[u32; 3], u32>),
}

pub(super) struct Outcomes<'c, C: Cell> {
    rules: &'c Rules,
    whole: &'c Joint,
    /// For the true labels, the model's, and any baseline's.
    coders: Vec<Coder<'c>>,
    weight_column: Option<&'c Column<'c>>,
    places: Places,
    /// Of the stretch that was read last.
    pub codes: Vec<u32>,
    pub weights: WeightReader<C::Amount>,
}

impl<'c, C: Cell> Outcomes<'c, C> {
    pub fn new(
        batch: &Batch<'c>,
        model: &'c Column<'c>,
        rules: &'c Rules,
        whole: &'c Joint,
    ) -> Result<Self> {
        let baseline = (!std::ptr::eq(batch.predicted, model)).then_some(batch.predicted);
        let coders = [batch.truth, model].into_iter().chain(baseline).map(Coder::new).collect();
        let (codes, weights) = Default::default();
        let (places, weight_column) = (Places::Dense(Vec::new()), batch.weights);
        let mut own = Self { rules, whole, coders, weight_column, places, codes, weights };
        own.places = own.list_places(batch.truth.len())?;
        Ok(own)
    }

    pub fn len(&self) -> usize {
        self.whole.cells.len() + 2
    }

    /// The number of codes that a label can have.
    fn side(&self) -> usize {
        self.whole.labels.len() + 3
    }

    fn list_places(&self, rows: usize) -> Result<Places> {
        let (classes, side) = (self.whole.labels.len(), self.side());
        let code = |at: u32| if at == NO_ANSWER { (classes + OF_NO_ANSWER) as u32 } else { at };
        let has_baseline = self.coders.len() == 3;
        let cells = self.whole.cells.iter().zip(0..).map(|(&[_, _, t, b, p], place)| {
            ([t, code(p), if has_baseline { code(b) } else { 0 }], place)
        });
        let len = side.saturating_pow(self.coders.len() as u32);
        if len > (4 * rows).clamp(4096, MOST_DENSE_PLACES) {
            let mut places = HashMap::new();
            memory::reserve(&mut places, self.whole.cells.len(), PURPOSE)?;
            places.extend(cells);
            return Ok(Places::Sparse(places));
        }
        let mut places: Vec<_> =
            (0..len).map(|at| no_cell(self.whole, (at % side) as u32)).collect();
        for ([t, p, b], place) in cells {
            places[t as usize + side * (p as usize + side * b as usize)] = place;
        }
        Ok(Places::Dense(places))
    }
}

/// The outcome of a row that is in no cell. It was checked, so it is either ignored or dropped.
fn no_cell(whole: &Joint, truth: u32) -> u32 {
    let is_ignored = truth as usize == whole.labels.len() + IGNORED;
    (whole.cells.len() + if is_ignored { IGNORED } else { DROPPED }) as u32
}

fn code_of(label: &Label, is_truth: bool, rules: &Rules, whole: &Joint) -> u32 {
    let beyond = if is_truth && rules.ignore.as_ref() == Some(label) {
        IGNORED
    } else if is_truth || rules.is_answer(label) || *label == Label::Null && !rules.missing_is_wrong
    {
        DROPPED
    } else {
        OF_NO_ANSWER
    };
    whole.labels.position(label).unwrap_or(whole.labels.len() + beyond) as u32
}

impl<C: Cell> Reader for Outcomes<'_, C> {
    fn read(&mut self, rows: Range<usize>) -> Result<()> {
        let (rules, whole, side) = (self.rules, self.whole, self.side() as u32);
        self.codes.resize(rows.len(), 0);
        let mut sides = [[0; BLOCK]; 3];
        for (block, out) in blocks(rows.clone(), BLOCK).zip(self.codes.chunks_mut(BLOCK)) {
            for (at, (coder, codes)) in self.coders.iter_mut().zip(&mut sides).enumerate() {
                let code = |label| Ok(code_of(&label, at == 0, rules, whole));
                coder.encode(block.clone(), &mut codes[..block.len()], code)?;
            }
            let [truth, model, baseline] = &sides;
            let labels = truth.iter().zip(model).zip(baseline);
            match &self.places {
                Places::Dense(places) => {
                    vectorized!(_ => out.iter_mut().zip(labels).for_each(|(out, ((t, p), b))| {
                        *out = t + side * (p + side * b);
                    }));
                    out.iter_mut().for_each(|out| *out = places[*out as usize]);
                }
                Places::Sparse(places) => {
                    out.iter_mut().zip(labels).for_each(|(out, ((&t, &p), &b))| {
                        *out = places.get(&[t, p, b]).copied().unwrap_or_else(|| no_cell(whole, t));
                    })
                }
            }
        }
        if let Some(column) = self.weight_column {
            self.weights.read(column, rows, Missing::Drop)?;
            let dropped = (whole.cells.len() + DROPPED) as u32;
            self.weights
                .missing
                .iter()
                .for_each(|&at| self.codes[at] = self.codes[at].max(dropped));
        }
        Ok(())
    }
}
