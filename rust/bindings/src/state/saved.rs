//! Counts as dicts, lists and arrays, in the layout that docs/saved-counts.md gives.

use fourfold_core::column::{Column, Scratch};
use fourfold_core::column::{Reading, read_numbers};
use fourfold_core::counts::{
    Amounts, Grouped, Groups, Multilabel, Pairs, Scale, ScoreCounts, Shapes, Snapshot, Tables,
    Totals,
};
use fourfold_core::labels::{Keys, Labels, footprint};
use fourfold_core::runtime::memory::check_room;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::key_columns;
use super::summary::Summary;
use crate::error::Outcome;
use crate::input::Input;
use crate::options::{Given, PRECISIONS, choice, precision_name};
use crate::output::{self, Object, object};

/// The names of the key columns, or `None` if no row has been counted.
type Names = Option<Vec<String>>;

fn dict<'py>(
    py: Python<'py>,
    entries: impl IntoIterator<Item = (&'static str, Object<'py>)>,
) -> Outcome<Object<'py>> {
    let dict = PyDict::new(py);
    entries.into_iter().try_for_each(|(name, value)| dict.set_item(name, value))?;
    Ok(dict.into_any())
}

fn save<'py>(
    py: Python<'py>,
    names: Names,
    weighted: bool,
    labels: &Labels,
    groups: &Groups,
    counts: Object<'py>,
) -> Outcome<Object<'py>> {
    dict(
        py,
        [
            ("by", object(py, names)?),
            ("weighted", object(py, weighted)?),
            ("labels", object(py, output::labels(py, labels)?)?),
            ("keys", object(py, key_columns(py, &groups.keys)?)?),
            ("rows", output::array(py, groups.rows.clone())),
            ("dropped", output::array(py, groups.dropped.clone())),
            ("counts", counts),
        ],
    )
}

/// A column for each of three fields, and the amounts. No answer becomes -1.
fn save_triples<'py>(
    py: Python<'py>,
    names: [&'static str; 3],
    triples: &[[u32; 3]],
    amounts: &Amounts,
) -> Outcome<Object<'py>> {
    let columns = [0, 1, 2].map(|field| {
        (
            names[field],
            output::array(py, triples.iter().map(|triple| triple[field] as i32).collect()),
        )
    });
    dict(py, columns.into_iter().chain([("amount", output::amounts(py, amounts.clone()))]))
}

const CELL: [&str; 3] = ["group", "true", "predicted"];
const SHAPE: [&str; 3] = ["tp", "fp", "fn"];

pub fn save_labels<'py>(py: Python<'py>, names: Names, summary: &Summary) -> Outcome<Object<'py>> {
    let save_part = |Multilabel { totals, shapes, weight }: &Multilabel| {
        dict(
            py,
            [
                (
                    "labels",
                    object(
                        py,
                        output::labels(
                            py,
                            &Labels { kinds: summary.labels().kinds, ..totals.labels.clone() },
                        )?,
                    )?,
                ),
                ("tables", output::amounts(py, totals.tables.amounts.clone())),
                ("shapes", save_triples(py, SHAPE, &shapes.shapes, &shapes.amounts)?),
                ("weight", output::amounts(py, weight.clone())),
            ],
        )
    };
    let counts = match summary {
        Summary::Pairs(pairs) => {
            save_triples(py, CELL, &pairs.counts.cells, &pairs.counts.amounts)?
        }
        Summary::Multilabel(grouped) => {
            object(py, grouped.counts.parts.iter().map(save_part).collect::<Outcome<Vec<_>>>()?)?
        }
    };
    save(py, names, summary.profile().weighted, summary.labels(), summary.groups(), counts)
}

pub fn save_scores<'py>(
    py: Python<'py>,
    names: Names,
    Snapshot { counts, profile }: &Snapshot<Grouped<ScoreCounts>>,
) -> Outcome<Object<'py>> {
    let save_part = |part: &ScoreCounts| {
        dict(
            py,
            [
                ("scores", output::scores(py, part.scale, part.keys.clone())),
                ("amounts", output::amounts(py, part.amounts.clone())),
            ],
        )
    };
    let parts = counts.parts.iter().map(save_part).collect::<Outcome<Vec<_>>>()?;
    let saved =
        save(py, names, profile.weighted, &counts.labels, &counts.groups, object(py, parts)?)?;
    saved.set_item("precision", precision_name(profile.precision))?;
    Ok(saved)
}

fn read_all<T: Reading>(column: &Column<'_>) -> Outcome<Vec<T>> {
    // With room for the conversions and checks that follow.
    check_room(32 * column.len(), "so many saved counts")?;
    let mut values = vec![T::default(); column.len()];
    if !read_numbers(column, 0..column.len(), &mut Scratch::default(), &mut values) {
        refuse!("{} has a null", column.name);
    }
    Ok(values)
}

fn amounts(saved: Given, field: &'static str) -> Outcome<Amounts> {
    let input = Input::numbers(field, &saved.get_item(field)?)?;
    let column = input.column()?;
    Ok(if column.numeric_dtype()?.is_float() && !column.is_empty() {
        Amounts::Real(read_all(&column)?)
    } else {
        Amounts::Whole(read_all(&column)?)
    })
}

fn wholes<T: TryFrom<i64>>(saved: Given, field: &'static str) -> Outcome<Vec<T>> {
    match amounts(saved, field)? {
        Amounts::Whole(wholes)
            if let Ok(fitting) = wholes.iter().map(|&whole| T::try_from(whole)).collect() =>
        {
            Ok(fitting)
        }
        _ => refuse!("{field} has a number that is negative, too large or not whole"),
    }
}

fn triples(saved: Given, names: [&'static str; 3]) -> Outcome<(Vec<[u32; 3]>, Amounts)> {
    let [first, second, third] = names.map(|name| wholes::<i32>(saved, name));
    let (first, second, third) = (first?, second?, third?);
    if first.len() != second.len() || first.len() != third.len() {
        refuse!("the lists {names:?} differ in length");
    }
    Ok((
        (0..first.len()).map(|at| [first[at], second[at], third[at]].map(|n| n as u32)).collect(),
        amounts(saved, "amount")?,
    ))
}

pub fn labels(list: Given) -> Outcome<Labels> {
    Ok(Labels::read(&Input::labels("labels", list)?.column()?)?)
}

/// From a list for each key column.
pub fn keys(columns: Given, groups: usize) -> Outcome<Keys> {
    let columns =
        columns.try_iter()?.map(|column| labels(&column?)).collect::<Outcome<Vec<_>>>()?;
    if columns.iter().any(|column| column.len() != groups) {
        refuse!("keys and rows do not fit each other");
    }
    check_room(
        2 * columns.iter().map(|column| footprint(&column.values)).sum::<usize>(),
        "so many keys",
    )?;
    let parts = (0..groups)
        .flat_map(|group| columns.iter().map(move |column| column.values[group].clone()))
        .collect();
    Ok(Keys { len: groups, parts, kinds: columns.iter().map(|column| column.kinds).collect() })
}

/// The fields that every kind of counts has.
fn restore(saved: Given) -> Outcome<(Names, bool, Labels, Groups)> {
    let (names, rows): (Names, Vec<u64>) =
        (saved.get_item("by")?.extract()?, wholes(saved, "rows")?);
    let keys = keys(&saved.get_item("keys")?, rows.len())?;
    if names.as_ref().map_or(!rows.is_empty(), |names| names.len() != keys.columns()) {
        refuse!("by, keys and rows do not fit each other");
    }
    let groups = Groups { keys, rows, dropped: wholes(saved, "dropped")? };
    Ok((names, saved.get_item("weighted")?.extract()?, labels(&saved.get_item("labels")?)?, groups))
}

pub fn restore_labels(saved: Given, multilabel: bool) -> Outcome<(Names, Summary)> {
    let ((names, weighted, all_labels, groups), counts) =
        (restore(saved)?, saved.get_item("counts")?);
    if !multilabel {
        let (cells, amounts) = triples(&counts, CELL)?;
        return Ok((
            names,
            Summary::Pairs(
                Pairs { labels: all_labels, groups, cells, amounts }.restored(weighted)?,
            ),
        ));
    }
    let restore_part = |part: PyResult<Object<'_>>| {
        let part = part?;
        let totals = Totals {
            labels: labels(&part.get_item("labels")?)?,
            tables: Tables::new(amounts(&part, "tables")?),
        };
        let (shapes, shape_amounts) = triples(&part.get_item("shapes")?, SHAPE)?;
        Ok(Multilabel {
            totals,
            shapes: Shapes { shapes, amounts: shape_amounts },
            weight: amounts(&part, "weight")?,
        })
    };
    let parts = counts.try_iter()?.map(restore_part).collect::<Outcome<_>>()?;
    Ok((
        names,
        Summary::Multilabel(
            Grouped::<Multilabel>::new(all_labels, groups, parts).restored(weighted)?,
        ),
    ))
}

/// Scores as keys, in the order given.
pub fn score_keys(scores: Given) -> Outcome<(Scale, Vec<u64>)> {
    let input = Input::numbers("scores", scores)?;
    let column = input.column()?;
    let scale = Scale::of(column.numeric_dtype()?);
    let keys = match scale {
        Scale::Float => read_all(&column)?.into_iter().map(Scale::float_key).collect(),
        Scale::Signed => read_all(&column)?.into_iter().map(Scale::signed_key).collect(),
        Scale::Unsigned => read_all::<u64>(&column)?.into_iter().map(|score| !score).collect(),
    };
    Ok((scale, keys))
}

pub fn restore_scores(saved: Given) -> Outcome<(Names, Snapshot<Grouped<ScoreCounts>>)> {
    let (names, weighted, labels, groups) = restore(saved)?;
    let restore_part = |part: PyResult<Object<'_>>| {
        let part = part?;
        let (scale, keys) = score_keys(&part.get_item("scores")?)?;
        Ok(ScoreCounts { scale, keys, amounts: amounts(&part, "amounts")? })
    };
    let parts = saved.get_item("counts")?.try_iter()?.map(restore_part).collect::<Outcome<_>>()?;
    let mut snapshot = Grouped::<ScoreCounts>::new(labels, groups, parts).restored(weighted)?;
    snapshot.profile.precision = choice("precision", &saved.get_item("precision")?, &PRECISIONS)?;
    Ok((names, snapshot))
}
