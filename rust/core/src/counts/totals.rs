//! One fourfold table for each class: all that most metrics need, in memory that grows with K.

use super::{Amount, Amounts, Counts};
use crate::Result;
use crate::labels::{Labels, footprint};

/// Where each count lies in a table. It is the order of a 2 × 2 confusion matrix.
pub const TN: usize = 0;
pub const FP: usize = 1;
pub const FN: usize = 2;
pub const TP: usize = 3;

/// One class against the rest, as formulas see it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cells {
    pub tn: f64,
    pub fp: f64,
    pub fn_: f64,
    pub tp: f64,
}

impl Cells {
    #[inline(always)]
    pub fn new([tn, fp, fn_, tp]: [f64; 4]) -> Self {
        Self { tn, fp, fn_, tp }
    }

    #[inline(always)]
    pub fn to_array(self) -> [f64; 4] {
        [self.tn, self.fp, self.fn_, self.tp]
    }

    /// The weight of the rows that truly belong to the class.
    #[inline(always)]
    pub fn support(self) -> f64 {
        self.tp + self.fn_
    }

    #[inline(always)]
    pub fn predicted(self) -> f64 {
        self.tp + self.fp
    }

    #[inline(always)]
    pub fn total(self) -> f64 {
        self.support() + (self.tn + self.fp)
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            tn: self.tn + other.tn,
            fp: self.fp + other.fp,
            fn_: self.fn_ + other.fn_,
            tp: self.tp + other.tp,
        }
    }
}

/// Fourfold tables, one after another.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tables {
    pub amounts: Amounts,
    /// The weight of the rows whose prediction is no class.
    pub unanswered: f64,
}

impl Tables {
    pub fn new(amounts: Amounts) -> Self {
        Self { amounts, unanswered: 0.0 }
    }

    /// From the tables of all the classes of single-label rows, whose TN is yet to be worked out.
    pub fn completing<A: Amount>(mut tables: Vec<[A; 4]>) -> Self {
        fill_true_negatives(&mut tables);
        Self::new(A::wrap(tables.into_flattened()))
    }

    /// From `(true class, predicted class, amount)`. A prediction past the classes is no answer.
    pub fn of_pairs<A: Amount>(
        classes: usize,
        pairs: impl Iterator<Item = (usize, usize, A)>,
    ) -> Self {
        // For the true negatives of the others, no answer is like one more class.
        let mut tables = vec![[A::default(); 4]; classes + 1];
        for (truth, predicted, amount) in pairs {
            if truth == predicted {
                tables[truth][TP] += amount;
            } else {
                tables[truth][FN] += amount;
                tables[predicted.min(classes)][FP] += amount;
            }
        }
        fill_true_negatives(&mut tables);
        let unanswered = tables.pop().map_or(0.0, |table| table[FP].to_f64());
        Self { amounts: A::wrap(tables.into_flattened()), unanswered }
    }

    pub fn len(&self) -> usize {
        self.amounts.len() / 4
    }

    pub fn is_empty(&self) -> bool {
        self.amounts.is_empty()
    }

    #[inline(always)]
    pub fn cells(&self, class: usize) -> Cells {
        Cells::new(each_amount!(&self.amounts, all => all.as_chunks().0[class].map(Amount::to_f64)))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cells> + Clone {
        (0..self.len()).map(|class| self.cells(class))
    }

    pub fn pooled(&self) -> Cells {
        self.iter().fold(Cells::default(), Cells::plus)
    }

    /// One of [`TN`], [`FP`], [`FN`] and [`TP`] for each class.
    pub fn corner(&self, corner: usize) -> Amounts {
        self.amounts.pick((corner..self.amounts.len()).step_by(4))
    }

    pub fn support(&self) -> Amounts {
        each_amount!(&self.amounts, all => {
            Amount::wrap(all.as_chunks::<4>().0.iter().map(|table| table[TP] + table[FN]).collect())
        })
    }

    /// The tables of some classes. For a class that no row has, every row is a true negative.
    pub fn pick(&self, classes: &[Option<usize>]) -> Self {
        Self::new(each_amount!(&self.amounts, all => {
            let mut absent = [Default::default(); 4];
            absent[TN] = Amount::total(all.iter().take(4).copied());
            let tables = all.as_chunks().0;
            let picked = classes.iter().flat_map(|class| class.map_or(absent, |at| tables[at]));
            Amount::wrap(picked.collect())
        }))
    }
}

/// A class's true negatives are the other classes' hits, and the errors that do not involve it.
///
/// Subtracting from the grand total would give the same in integers. In floats it would leave
/// rounding noise where the answer is zero, and an undefined ratio would seem to have a value.
fn fill_true_negatives<A: Amount>(tables: &mut [[A; 4]]) {
    let [mut fp, mut fn_, mut tp] = [Others::new(); 3];
    for (class, table) in tables.iter().enumerate() {
        fp.add(class, table[FP]);
        fn_.add(class, table[FN]);
        tp.add(class, table[TP]);
    }
    for (class, table) in tables.iter_mut().enumerate() {
        let unrelated_errors = std::hint::select_unpredictable(
            table[FN] < table[FP],
            fp.than(class, table[FP]) - table[FN],
            fn_.than(class, table[FN]) - table[FP],
        );
        table[TN] = tp.than(class, table[TP]) + unrelated_errors;
    }
}

/// The sum of one corner over all classes but one. Only the largest term can swamp the others, so
/// the sum without it is kept apart.
#[derive(Clone, Copy)]
struct Others<A> {
    largest: (usize, A),
    rest: A,
}

impl<A: Amount> Others<A> {
    fn new() -> Self {
        Self { largest: (usize::MAX, A::default()), rest: A::default() }
    }

    #[inline(always)]
    fn add(&mut self, class: usize, amount: A) {
        if amount > self.largest.1 {
            std::hint::cold_path();
            self.rest += std::mem::replace(&mut self.largest, (class, amount)).1;
        } else {
            self.rest += amount;
        }
    }

    #[inline(always)]
    fn than(&self, class: usize, own: A) -> A {
        if class == self.largest.0 { self.rest } else { self.largest.1 + (self.rest - own) }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Totals {
    pub labels: Labels,
    pub tables: Tables,
}

impl Totals {
    /// The totals of the labels that a caller lists, in that order.
    pub fn pick(&self, listed: &Labels) -> Result<Self> {
        let tables = self.tables.pick(&self.labels.positions(listed, "labels")?);
        Ok(Self { labels: listed.clone(), tables })
    }
}

/// For single-label rows that all have an answer.
impl Counts for Totals {
    fn plus(&self, other: &Self) -> Result<Self> {
        let (labels, union) = self.labels.union(&other.labels)?;
        let mut sums = self.tables.amounts.plus(&other.tables.amounts, &union, 4)?;
        each_amount!(&mut sums, all => fill_true_negatives(all.as_chunks_mut().0));
        Ok(Self { labels, tables: Tables::new(sums) })
    }

    fn footprint(&self) -> usize {
        footprint(&self.labels.values) + 8 * self.tables.amounts.len()
    }

    fn size(&self) -> usize {
        self.labels.len()
    }
}
