//! What the tests of both formats share.

use crate::columns::{Column, MISSING, Mark, Table, Values};
use crate::{Format, Kind};

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

pub fn values() -> Values {
    Values { nulls: Vec::new(), mark: Mark::Point, keeps_blank_rows: false }
}

/// Each row as its line and its values, with "" for a missing one.
pub type Rows = Vec<(usize, Vec<String>)>;

fn value(column: &Column, row: usize) -> String {
    match column {
        Column::Numbers(numbers) => numbers.values[row].to_string().replace("NaN", ""),
        Column::Texts(texts) if texts.codes[row] == MISSING => String::new(),
        Column::Texts(texts) => {
            String::from_utf8(texts.value(texts.codes[row] as usize).into()).unwrap()
        }
        Column::Lists(lists) if lists.is_missing[row] => String::new(),
        Column::Lists(lists) => {
            let items = lists.offsets[row]..lists.offsets[row + 1];
            let items: Vec<_> = items.map(|at| value(&lists.items, at as usize)).collect();
            format!("[{}]", items.join("|"))
        }
    }
}

fn rows_of(table: &Table, first_line: usize) -> impl Iterator<Item = (usize, Vec<String>)> {
    (0..table.rows).map(move |row| {
        (first_line + table.line_of(row), table.columns.iter().map(|own| value(own, row)).collect())
    })
}

/// Reads text that arrives `step` bytes at a time. A fault is its kind and its line.
pub fn read(format: &dyn Format, text: &[u8], step: usize) -> Result<Rows, (Kind, usize)> {
    let (mut rows, mut start, mut line) = (Vec::new(), 0, 0);
    for end in (step..text.len()).step_by(step).chain([text.len()]) {
        let (ahead, is_last) = (&text[start..end], end == text.len());
        let cut = format.cut(ahead);
        let block = if is_last { ahead } else { &ahead[..cut.bytes] };
        let table =
            format.parse(block, is_last).map_err(|fault| (fault.kind, line + fault.line))?;
        rows.extend(rows_of(&table, line));
        (start, line) = (start + cut.bytes, line + cut.lines);
    }
    Ok(rows)
}

pub fn rows(expected: &[(usize, &[&str])]) -> Result<Rows, (Kind, usize)> {
    Ok(expected
        .iter()
        .map(|(line, row)| (*line, row.iter().map(|&own| own.into()).collect()))
        .collect())
}
