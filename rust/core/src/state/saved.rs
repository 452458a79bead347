//! The layout that docs/saved-counts.md gives, apart from how any language holds it.

use super::{Kind, State, View};
use crate::column::{Column, Reading, Scratch, read_numbers};
use crate::counts::{Amounts, GroupedCounts, Groups, Sampling, Scale, Snapshot};
use crate::labels::{Keys, Labels, footprint};
use crate::runtime::Threads;
use crate::runtime::memory::check_room;
use crate::{Error, Result};

pub enum Saved {
    Null,
    Flag(bool),
    Text(String),
    Labels(Labels),
    Keys(Keys),
    Places(Vec<i32>),
    Amounts(Amounts),
    Scores(Scale, Vec<u64>),
    List(Vec<Saved>),
    Record(Fields),
}

pub type Fields = Vec<(&'static str, Saved)>;

impl Saved {
    /// A list for each field of the cells, and one of amounts. No answer becomes -1.
    pub(super) fn cells<const N: usize>(
        names: [&'static str; N],
        cells: &[[u32; N]],
        amounts: &Amounts,
    ) -> Self {
        let field = |at: usize| Self::Places(cells.iter().map(|cell| cell[at] as i32).collect());
        let fields = (0..N).map(|at| (names[at], field(at)));
        Self::Record(fields.chain([("amount", Self::Amounts(amounts.clone()))]).collect())
    }
}

type Read<T, S> = std::result::Result<T, <S as Stored>::Error>;

/// A value within a saved document, which may be anything.
pub trait Stored: Sized {
    type Error: From<Error>;

    fn field(&self, name: &str) -> Read<Self, Self>;
    fn items(&self) -> Read<Vec<Self>, Self>;
    fn is_null(&self) -> bool;
    fn flag(&self) -> Read<bool, Self>;
    fn text(&self) -> Read<String, Self>;
    fn with_column<T>(
        &self,
        name: &'static str,
        numeric: bool,
        read: impl FnOnce(&Column<'_>) -> Result<T>,
    ) -> Read<T, Self>;

    fn labels(&self) -> Read<Labels, Self> {
        self.with_column("labels", false, Labels::read)
    }

    /// From a list for each key column.
    fn keys(&self, groups: Option<usize>) -> Read<Keys, Self> {
        let columns = self.items()?.iter().map(Self::labels).collect::<Read<Vec<_>, Self>>()?;
        let len = groups.or(columns.first().map(Labels::len)).unwrap_or(1);
        if columns.iter().any(|column| column.len() != len) {
            refuse!("keys and rows do not fit each other");
        }
        let bytes = columns.iter().map(|column| footprint(&column.values)).sum::<usize>();
        check_room(2 * bytes, "so many keys")?;
        let key = |group: usize| columns.iter().map(move |column| column.values[group].clone());
        let kinds = columns.iter().map(|column| column.kinds).collect();
        Ok(Keys { len, parts: (0..len).flat_map(key).collect(), kinds })
    }

    /// Scores as keys, in the order given.
    fn scores(&self) -> Read<(Scale, Vec<u64>), Self> {
        self.with_column("scores", true, |column| {
            let scale = Scale::of(column.numeric_dtype()?);
            let keys = match scale {
                Scale::Float => numbers(column)?.into_iter().map(Scale::float_key).collect(),
                Scale::Signed => numbers(column)?.into_iter().map(Scale::signed_key).collect(),
                Scale::Unsigned => {
                    numbers::<u64>(column)?.into_iter().map(|score| !score).collect()
                }
            };
            Ok((scale, keys))
        })
    }

    fn amounts(&self, field: &'static str) -> Read<Amounts, Self> {
        self.field(field)?.with_column(field, true, |column| {
            if column.numeric_dtype()?.is_float() && !column.is_empty() {
                numbers(column).map(Amounts::Real)
            } else {
                numbers(column).map(Amounts::Whole)
            }
        })
    }

    fn wholes<T: TryFrom<i64>>(&self, field: &'static str) -> Read<Vec<T>, Self> {
        match self.amounts(field)? {
            Amounts::Whole(all)
                if let Ok(fitting) = all.iter().map(|&n| T::try_from(n)).collect() =>
            {
                Ok(fitting)
            }
            _ => refuse!("{field} has a number that is negative, too large or not whole"),
        }
    }

    fn cells<const N: usize>(
        &self,
        names: [&'static str; N],
    ) -> Read<(Vec<[u32; N]>, Amounts), Self> {
        let fields = names.iter().map(|name| self.wholes::<i32>(name));
        let fields = fields.collect::<Read<Vec<_>, Self>>()?;
        if fields.iter().any(|field| field.len() != fields[0].len()) {
            refuse!("the lists {names:?} differ in length");
        }
        let cell = |at: usize| std::array::from_fn(|field| fields[field][at] as u32);
        Ok(((0..fields[0].len()).map(cell).collect(), self.amounts("amount")?))
    }
}

fn numbers<T: Reading>(column: &Column<'_>) -> Result<Vec<T>> {
    // With room for the conversions and checks that follow.
    check_room(32 * column.len(), "so many saved counts")?;
    let mut values = vec![T::default(); column.len()];
    if !read_numbers(column, 0..column.len(), &mut Scratch::default(), &mut values) {
        refuse!("{} has a null", column.name);
    }
    Ok(values)
}

impl<K: Kind> View<K> {
    pub fn save(&self, threads: Threads) -> Result<Saved> {
        let names =
            |names: &[String]| Saved::List(names.iter().cloned().map(Saved::Text).collect());
        let mut fields = vec![
            ("by", self.key_names.as_deref().map_or(Saved::Null, names)),
            ("weighted", Saved::Flag(self.snapshot.profile.weighted)),
        ];
        fields.extend(self.save_counts(threads)?);
        let second = self.second_view().map(|own| own.save_counts(threads)).transpose()?;
        fields.extend([
            ("sampling", Saved::Text(self.sampling.name().into())),
            ("second", second.map_or(Saved::Null, Saved::Record)),
        ]);
        Ok(Saved::Record(fields))
    }

    fn save_counts(&self, threads: Threads) -> Result<Fields> {
        self.check_room(2)?;
        let Groups { keys, rows, dropped } = self.counts().groups();
        let sizes = |sizes: &[u64]| {
            Saved::Amounts(Amounts::Whole(sizes.iter().map(|&n| n as i64).collect()))
        };
        let mut fields = vec![
            ("labels", Saved::Labels(self.counts().labels().clone())),
            ("keys", Saved::Keys(keys.clone())),
            ("rows", sizes(rows)),
            ("dropped", sizes(dropped)),
        ];
        fields.extend(self.kind.save(&self.snapshot, threads)?);
        Ok(fields)
    }
}

impl<K: Kind> State<K> {
    /// Adds what [`View::save`] gave.
    pub fn restore<S: Stored>(&self, saved: &S) -> Read<(), S> {
        let (by, weighted) = (saved.field("by")?, saved.field("weighted")?.flag()?);
        let names =
            (!by.is_null()).then(|| by.items()?.iter().map(S::text).collect::<Read<Vec<_>, S>>());
        let (names, snapshot) = (names.transpose()?, self.restore_counts(saved, weighted)?);
        let groups = snapshot.counts.groups();
        if names.as_ref().map_or(!groups.is_empty(), |names| names.len() != groups.keys.columns()) {
            refuse!("by, keys and rows do not fit each other");
        }
        let (sampling, second) =
            (Sampling::named(&saved.field("sampling")?.text()?)?, saved.field("second")?);
        let second =
            (!second.is_null()).then(|| self.restore_counts(&second, weighted)).transpose()?;
        let view = View { snapshot, ..Self::new(self.kind.clone()).view()? };
        let sampled = view.sampled(sampling, second.map(|own| own.counts))?;
        Ok(names.map_or(Ok(()), |names| self.include(&names, sampled))?)
    }

    fn restore_counts<S: Stored>(&self, saved: &S, weighted: bool) -> Read<Snapshot<K::Counts>, S> {
        let rows = saved.wholes("rows")?;
        let keys = saved.field("keys")?.keys(Some(rows.len()))?;
        let groups = Groups { keys, rows, dropped: saved.wholes("dropped")? };
        self.kind.restore(saved, saved.field("labels")?.labels()?, groups, weighted)
    }
}
