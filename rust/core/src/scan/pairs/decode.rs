//! Turns a code table, which is indexed by codes, into counts, which are keyed by labels.

use super::Rules;
use super::cell::Cell;
use super::code_table::{CodeTable, FALSE_ALARMS, HITS, MISSES};
use crate::Result;
use crate::counts::{Amount, Counts, FN, FP, Groups, Pairs, Profile, TP, Tables, Totals};
use crate::labels::{Codebook, Label, Labels};
use crate::runtime::{interruption, memory, sort_by_number};
use crate::scan::encode::groups::GroupCodes;

const PURPOSE: &str = "the counts of so many classes";

/// What the codes of a code table stand for.
pub(super) struct Meaning<'m> {
    pub book: &'m Codebook,
    pub profile: &'m Profile,
    pub groups: &'m GroupCodes,
    pub rules: &'m Rules,
}

impl Meaning<'_> {
    /// Sorts the codes and returns their labels.
    fn labels(&self, codes: &mut [u32]) -> Result<Labels> {
        self.book.sort(codes)?;
        Ok(Labels { values: self.book.labels(codes)?, kinds: self.profile.kinds })
    }
}

pub(super) trait FromCodes: Counts {
    const NEEDS_PAIRS: bool;

    fn decode<C: Cell>(code_table: &CodeTable<C>, meaning: &Meaning<'_>) -> Result<Self>;

    /// From the confusion matrix, row by row, of at least one row without weights or groups.
    fn of_matrix(labels: Labels, matrix: &[i64]) -> Self;
}

/// Only for scans with no groups, in which no row is ignored or dropped.
impl FromCodes for Totals {
    const NEEDS_PAIRS: bool = false;

    #[inline]
    fn of_matrix(labels: Labels, matrix: &[i64]) -> Self {
        let (side, all) = (labels.len(), matrix.iter().sum::<i64>());
        let tables = (0..side).map(|class| {
            let truths: i64 = matrix[class * side..][..side].iter().sum();
            let predictions: i64 = (0..side).map(|truth| matrix[truth * side + class]).sum();
            let hits = matrix[class * side + class];
            [all - truths - predictions + hits, predictions - hits, truths - hits, hits]
        });
        let amounts = Amount::wrap(tables.collect::<Vec<_>>().into_flattened());
        Self { labels, tables: Tables::new(amounts) }
    }

    fn decode<C: Cell>(code_table: &CodeTable<C>, meaning: &Meaning<'_>) -> Result<Self> {
        let (width, planes) = (1 << code_table.demand.label_bits, code_table.by_class());
        let [hits, misses, false_alarms] =
            [HITS, MISSES, FALSE_ALARMS].map(|plane| &planes[plane as usize * width..][..width]);
        let (mut codes, mut found) = (memory::zeros(width, PURPOSE)?, 0);
        for code in 0..width {
            codes[found] = code as u32;
            found += usize::from(
                hits[code].rows() | misses[code].rows() | false_alarms[code].rows() > 0,
            );
        }
        let labels = meaning.labels(&mut codes[..found])?;
        let mut tables = memory::with_capacity(found, PURPOSE)?;
        tables.extend(codes[..found].iter().map(|&code| {
            let mut table = [C::Amount::default(); 4];
            table[TP] = hits[code as usize].amount();
            table[FN] = misses[code as usize].amount();
            table[FP] = false_alarms[code as usize].amount();
            table
        }));
        Ok(Self { labels, tables: Tables::completing(tables) })
    }
}

impl FromCodes for Pairs {
    const NEEDS_PAIRS: bool = true;

    fn of_matrix(labels: Labels, matrix: &[i64]) -> Self {
        let (mut cells, mut rows) =
            (Vec::with_capacity(matrix.len()), Vec::with_capacity(matrix.len()));
        for (truth, line) in (0..).zip(matrix.chunks_exact(labels.len())) {
            for (predicted, &count) in (0..).zip(line).filter(|cell| *cell.1 > 0) {
                cells.push([0, truth, predicted]);
                rows.push(count);
            }
        }
        Self {
            labels,
            groups: Groups::single(rows.iter().sum::<i64>() as u64, 0),
            cells,
            amounts: Amount::wrap(rows),
        }
    }

    fn decode<C: Cell>(code_table: &CodeTable<C>, meaning: &Meaning<'_>) -> Result<Self> {
        let rules = meaning.rules;
        let ignored = rules.ignore.as_ref().and_then(|label| meaning.book.find(label));
        let null = meaning.book.find(&Label::Null).filter(|_| !rules.missing_is_wrong);
        let is_dropped =
            |[_, truth, predicted]: [u32; 3]| Some(truth) == null || Some(predicted) == null;

        let mut label_places = memory::zeros::<u32>(1 << code_table.demand.label_bits, PURPOSE)?;
        let mut sizes = memory::zeros::<[u64; 2]>(1 << code_table.demand.group_bits, PURPOSE)?;
        memory::check_room(4 * label_places.len() + 48 * sizes.len(), PURPOSE)?;
        let mut occupied = 0;
        code_table.for_each_pair(|codes @ [group, truth, predicted], cell| {
            if Some(truth) != ignored {
                sizes[group as usize][usize::from(is_dropped(codes))] += cell.rows();
                if !is_dropped(codes) {
                    (label_places[truth as usize], label_places[predicted as usize]) = (1, 1);
                    occupied += 1;
                }
            }
        });

        let mut label_codes: Vec<u32> =
            (0..).zip(&label_places).filter(|entry| *entry.1 != 0).map(|entry| entry.0).collect();
        let labels = meaning.labels(&mut label_codes)?;
        (0..).zip(&label_codes).for_each(|(place, &code)| label_places[code as usize] = place);
        let mut group_codes: Vec<u32> =
            (0..).zip(&sizes).filter(|entry| *entry.1 != [0; 2]).map(|entry| entry.0).collect();
        let keys = meaning.groups.keys(&mut group_codes, &meaning.profile.key_kinds)?;
        let mut group_places = vec![0; sizes.len()];
        (0..).zip(&group_codes).for_each(|(place, &code)| group_places[code as usize] = place);
        let (rows, dropped) = group_codes.iter().map(|&code| sizes[code as usize].into()).unzip();

        let mut cells = memory::with_capacity(occupied, PURPOSE)?;
        let mut amounts = memory::with_capacity(occupied, PURPOSE)?;
        code_table.for_each_pair(|codes @ [group, truth, predicted], cell| {
            if Some(truth) != ignored && !is_dropped(codes) {
                cells.push([
                    group_places[group as usize],
                    label_places[truth as usize],
                    label_places[predicted as usize],
                ]);
                amounts.push(cell.amount());
            }
        });
        sort_together(&mut cells, &mut amounts)?;
        let groups = Groups { keys, rows, dropped };
        let pairs = Self { labels, groups, cells, amounts: Amount::wrap(amounts) };
        if !rules.allow_no_answer() || pairs.labels.values.iter().all(|l| rules.is_answer(l)) {
            return Ok(pairs);
        }
        pairs.with_labels(&pairs.labels, |label| rules.is_answer(label))
    }
}

fn sort_together<A: Amount>(cells: &mut [[u32; 3]], amounts: &mut [A]) -> Result<()> {
    if !cells.is_sorted() {
        let mut both = memory::with_capacity(cells.len(), PURPOSE)?;
        both.extend(cells.iter().copied().zip(amounts.iter().copied()));
        interruption::check_after(64 * both.len())?;
        sort_by_number(&mut both, |&([group, truth, predicted], _)| {
            u128::from(group) << 64 | u128::from(truth) << 32 | u128::from(predicted)
        })?;
        for (index, entry) in both.into_iter().enumerate() {
            (cells[index], amounts[index]) = entry;
        }
    }
    Ok(())
}
