//! The methods that every native class has, written once for any kind of state.

use fourfold_core::Result;
use fourfold_core::counts::{Counts, GroupedCounts, Groups, Sampled, Snapshot};
use fourfold_core::labels::Labels;
use fourfold_core::metrics::variation::Variation;
use fourfold_core::runtime::Threads;
use fourfold_core::state::{Answering, Asked, Kind, Line, State, View};
use pyo3::prelude::*;

use super::saved::key_columns;
use crate::error::{Outcome, warn};
use crate::options;
use crate::output::{self, Object, object};
use crate::running::run_sized;

/// `pos_label`, `labels` and `zero_division`, where `None` asks for no stand-in and no warning.
pub type Options<'py> = (Object<'py>, Option<Object<'py>>, Object<'py>);

pub fn asked((positive, labels, zero_division): &Options<'_>) -> Outcome<Asked> {
    Ok(Asked {
        positive: options::label("pos_label", positive)?,
        labels: options::labels("labels", labels.as_ref())?,
        zero_division: options::zero_division_or_none(zero_division)?,
    })
}

/// Runs a step that first merges the parts that are due, or with `wholly` all of them.
pub fn merging<K: Kind, T: Send>(
    py: Python<'_>,
    state: &State<K>,
    wholly: bool,
    step: impl FnOnce() -> Result<T> + Send,
) -> Outcome<T> {
    run_sized(py, state.merging_due(wholly), false, |_| step())
}

pub fn read<K: Kind, T: Send>(
    py: Python<'_>,
    state: &State<K>,
    read: impl FnOnce(&View<K>, Threads) -> Result<T> + Send,
) -> Outcome<T> {
    let view = merging(py, state, true, || state.view())?;
    run_sized(
        py,
        view.counts().size() + view.second.as_ref().map_or(0, |own| own.size()),
        false,
        |threads| read(&view, threads),
    )
}

pub fn include<K: Kind>(
    py: Python<'_>,
    state: &State<K>,
    key_names: &[String],
    part: impl Into<Sampled<K::Counts>> + Send,
) -> Outcome<()> {
    // A Ctrl-C that came as the rows were counted must find the state as it was.
    py.check_signals()?;
    merging(py, state, false, || state.include(key_names, part))
}

/// Adds to `target` the counts that `make` derives from those of `state`.
pub fn derive<K: Kind, T: Kind>(
    py: Python<'_>,
    state: &State<K>,
    target: &State<T>,
    make: impl Fn(&View<K>) -> Result<Snapshot<T::Counts>> + Send,
) -> Outcome<()> {
    let (names, part) =
        read(py, state, |view, _| Ok((view.key_names.clone(), view.derive(make)?)))?;
    names.map_or(Ok(()), |names| include(py, target, &names, part))
}

pub fn labels<'py, K: Kind>(
    py: Python<'py>,
    state: &State<K>,
    pick: impl FnOnce(&View<K>) -> Result<Labels> + Send,
) -> Outcome<Object<'py>> {
    object(py, output::labels(py, &read(py, state, |view, _| pick(view))?)?)
}

/// The key columns, and the version of the counts that they are from.
pub fn keys<'py, K: Kind>(py: Python<'py>, state: &State<K>) -> Outcome<Object<'py>> {
    let view = merging(py, state, true, || state.view())?;
    object(py, (key_columns(py, &view.counts().groups().keys)?, view.extent.version))
}

/// The metric, what it is a share of, and the positive class if it has one.
pub fn score<'py, K: Answering>(
    py: Python<'py>,
    state: &State<K>,
    name: &str,
    options: &Options<'py>,
) -> Outcome<Object<'py>> {
    let asked = asked(options)?;
    let (question, answer) = read(py, state, |view, threads| view.score(name, &asked, threads))?;
    warn(py, answer.warnings)?;
    let positive = output::value(py, question.positive.value())?;
    object(py, (answer.value.unwrap_or(f64::NAN), answer.denominator, positive))
}

/// The fields of `GroupLines`.
pub fn table<'py, K: Answering>(
    py: Python<'py>,
    state: &State<K>,
    names: &[String],
    options: &Options<'py>,
    by_group: bool,
) -> Outcome<Object<'py>> {
    let asked = asked(options)?;
    let (Groups { keys, rows, dropped }, lines, warnings) =
        read(py, state, |view, threads| view.table(names, asked, by_group, threads))?;
    warn(py, warnings)?;
    let [rows, dropped] =
        [rows, dropped].map(|sizes| output::array(py, bytemuck::cast_vec::<_, i64>(sizes)));
    let count = |of: fn(&Line) -> usize| {
        output::array(py, lines.iter().map(|line| of(line) as i64).collect())
    };
    let figure =
        |at: usize| lines.iter().map(move |line| line.answers[at].value.unwrap_or(f64::NAN));
    let figures: Vec<_> =
        (0..names.len()).map(|at| output::array(py, figure(at).collect())).collect();
    let classes = (count(|line| line.classes), count(|line| line.true_classes));
    let weights = output::array(py, lines.iter().map(|line| line.weight).collect());
    object(py, (key_columns(py, &keys)?, rows, dropped, classes.0, classes.1, weights, figures))
}

/// For each metric, a row of numbers for each group, and its method or why it has no interval.
pub fn variations<'py, K: Answering>(
    py: Python<'py>,
    state: &State<K>,
    names: &[String],
    options: &Options<'py>,
    by_group: bool,
) -> Outcome<Object<'py>> {
    let asked = asked(options)?;
    let all = read(py, state, |view, threads| view.variations(names, asked, by_group, threads))?;
    let of_metric = |at: usize| {
        let numbers = all.iter().flat_map(|found| match found[at] {
            Ok(Variation {
                value,
                bias,
                variance,
                freedom,
                steps: [down, up],
                slack,
                trials,
                ..
            }) => [
                value,
                bias,
                variance,
                freedom.unwrap_or(f64::INFINITY),
                down,
                up,
                slack,
                trials.unwrap_or(f64::NAN),
            ],
            Err(_) => [f64::NAN; 8],
        });
        let words = all.iter().map(|found| match found[at] {
            Ok(own) => format!("{:?}", own.method),
            Err(reason) => format!("{reason:?}"),
        });
        Outcome::Ok((
            output::reshaped(output::array(py, numbers.collect()), &[all.len(), 8])?,
            words.collect::<Vec<_>>(),
        ))
    };
    object(py, (0..names.len()).map(of_metric).collect::<Outcome<Vec<_>>>()?)
}

/// Declares a native class around a `State` of some kind. PyO3 has no generic classes.
macro_rules! native_state {
    ($Class:ident, $Kind:ty) => {
        #[pyclass(frozen, module = "fourfold._core")]
        pub struct $Class(pub fourfold_core::state::State<$Kind>);

        const _: () = {
            use fourfold_core::counts::{GroupedCounts, Sampling};
            use fourfold_core::state::{State, Stored};

            use $crate::state::saved::{Document, to_python};
            use $crate::state::shared::{self, merging, read};

            #[pymethods]
            impl $Class {
                fn blank(&self) -> Self {
                    Self(State::new(self.0.kind.clone()))
                }

                fn copy(&self, py: Python<'_>) -> Outcome<Self> {
                    merging(py, &self.0, false, || self.0.copy()).map(Self)
                }

                fn copy_for_groups(&self, py: Python<'_>) -> Outcome<Self> {
                    merging(py, &self.0, true, || self.0.copy_for_groups()).map(Self)
                }

                fn part(&self, group: usize) -> Outcome<Self> {
                    Ok(Self(self.0.part(group)?))
                }

                fn add(&self, py: Python<'_>, other: &Self) -> Outcome<()> {
                    let other = other.copy(py)?;
                    merging(py, &self.0, false, || self.0.add(&other.0))
                }

                fn add_renamed(&self, other: &Self, labels: Object<'_>) -> Outcome<()> {
                    let (py, names) = (labels.py(), Document(labels).labels()?);
                    read(py, &other.0, |view, _| self.0.add_renamed(view, &names))
                }

                fn add_sampled(
                    &self,
                    py: Python<'_>,
                    part: &Self,
                    sampling: &str,
                    second: Option<&Self>,
                ) -> Outcome<()> {
                    let counts =
                        |own: &Self| read(py, &own.0, |view, _| Ok(view.snapshot.counts.clone()));
                    let (sampling, second) =
                        (Sampling::named(sampling)?, second.map(counts).transpose()?);
                    let (names, sampled) = read(py, &part.0, |view, _| {
                        Ok((view.key_names.clone(), view.sampled(sampling, second)?))
                    })?;
                    names.map_or(Ok(()), |names| shared::include(py, &self.0, &names, sampled))
                }

                fn sampling(&self, py: Python<'_>) -> Outcome<&'static str> {
                    read(py, &self.0, |view, _| Ok(view.sampling.name()))
                }

                fn rename_keys(&self, version: u64, columns: Object<'_>) -> Outcome<bool> {
                    let (py, keys) = (columns.py(), Document(columns).keys(None)?);
                    read(py, &self.0, |_, _| self.0.rename_keys(version, &keys))
                }

                fn key_names(&self) -> Option<Vec<String>> {
                    self.0.key_names().map(|names| names.to_vec())
                }

                fn keys<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
                    shared::keys(py, &self.0)
                }

                fn extent(&self, py: Python<'_>) -> Outcome<(u64, u64, bool, u64)> {
                    let extent = merging(py, &self.0, false, || self.0.extent())?;
                    Ok((extent.rows, extent.dropped, extent.weighted, extent.version))
                }

                fn labels<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
                    shared::labels(py, &self.0, |view| view.classes())
                }

                fn found_labels<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
                    shared::labels(py, &self.0, |view| {
                        view.check_room(1).map(|()| view.counts().labels().clone())
                    })
                }

                fn save<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
                    to_python(py, read(py, &self.0, |view, threads| view.save(threads))?)
                }

                fn restore(&self, saved: Object<'_>) -> Outcome<()> {
                    $crate::running::interruptible(|| self.0.restore(&Document(saved)))
                }
            }
        };
    };
}

/// The methods of a native class whose kind has metrics.
macro_rules! native_answers {
    ($Class:ident) => {
        const _: () = {
            use $crate::state::shared::{self, Options};

            #[pymethods]
            impl $Class {
                fn score<'py>(&self, name: &str, asked: Options<'py>) -> Outcome<Object<'py>> {
                    shared::score(asked.0.py(), &self.0, name, &asked)
                }

                fn table<'py>(
                    &self,
                    names: Vec<String>,
                    asked: Options<'py>,
                    by_group: bool,
                ) -> Outcome<Object<'py>> {
                    shared::table(asked.0.py(), &self.0, &names, &asked, by_group)
                }

                fn variations<'py>(
                    &self,
                    names: Vec<String>,
                    asked: Options<'py>,
                    by_group: bool,
                ) -> Outcome<Object<'py>> {
                    shared::variations(asked.0.py(), &self.0, &names, &asked, by_group)
                }
            }
        };
    };
}
