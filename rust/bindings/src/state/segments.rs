//! The native side of `Segments`, whose counts are those of `Paired` with hidden keys.

use fourfold_core::column::{Column, Dtype, Scratch, Value, Values, check_same_rows, read_numbers};
use fourfold_core::counts::GroupedCounts;
use fourfold_core::runtime::{interruption, memory};
use fourfold_core::scan::{self, Batch, Crossings, Extent, Feature};
use fourfold_core::state::{self, Held};
use fourfold_core::{Result, key_argument};
use pyo3::prelude::*;

use super::PairedCounts;
use super::shared::{include, read};
use crate::error::Outcome;
use crate::input::Input;
use crate::options::Given;
use crate::output::{self, Object, object};
use crate::running::run;

#[pymethods]
impl PairedCounts {
    /// The models are the baseline, if there is one, and then the model. `names` are those of the
    /// key of the sets and of the features, and `keys` has the features and then any buckets.
    fn update_segments<'py>(
        &self,
        y_true: Given<'_, 'py>,
        models: Vec<(String, Object<'py>)>,
        beside: (Option<Object<'py>>, Vec<String>, Vec<Object<'py>>),
        edges: Vec<Option<Vec<f64>>>,
        depth: usize,
    ) -> Outcome<()> {
        let (py, (weights, names, keys)) = (y_true.py(), beside);
        let truth = Input::labels_to_reread("y_true", y_true)?;
        let inputs = models.iter().map(|(name, data)| Input::new(name.clone().into(), data, false));
        let inputs = inputs.collect::<Outcome<Vec<_>>>()?;
        let weights = Input::weights(weights.as_ref())?;
        let arguments = names.iter().skip(1).map(|name| key_argument(name));
        let keys = arguments.chain(["cluster".into()]).zip(&keys).enumerate().map(|(at, own)| {
            Input::new(own.0.into(), own.1, edges.get(at).is_some_and(Option::is_some))
        });
        let keys = keys.collect::<Outcome<Vec<_>>>()?;
        let all = [&truth].into_iter().chain(&inputs).chain(&weights).chain(&keys);
        let (truth_column, columns) = (truth.column()?, Input::columns(&inputs)?);
        all.clone().try_for_each(|own| {
            check_same_rows((&truth.name, truth.rows()), (&own.name, own.rows()))
        })?;
        let (Some(baseline), Some(model), 1..) = (columns.first(), columns.last(), truth.rows())
        else {
            return Ok(());
        };
        let (weight_column, keys) =
            (weights.as_ref().map(Input::column).transpose()?, Input::columns(&keys)?);
        let features = keys.iter().zip(&edges);
        let features: Vec<_> =
            features.map(|(column, edges)| Feature { column, edges: edges.as_deref() }).collect();
        let (truth, weights) = (&truth_column, weight_column.as_ref());
        let batch = Batch { truth, predicted: baseline, weights, keys: &keys[features.len()..] };
        let joint = run(py, all, |threads| {
            let rules = &self.0.kind.of_labels.rules;
            scan::count_segments(&batch, model, &features, depth, rules, threads)
        })?;
        let models = models.into_iter().map(|model| model.0).collect();
        let part = joint.map(|joint| state::PairedCounts { models, held: Held::Labels(joint) });
        include(py, &self.0, &names, part)
    }

    /// The rows that were counted in each group.
    fn group_rows<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let rows = read(py, &self.0, |view, _| Ok(view.counts().groups().rows.clone()))?;
        Ok(output::array(py, bytemuck::cast_vec::<_, i64>(rows)))
    }
}

/// Refuses too many crossings. Each feature is its name, the number of its values, and whether those
/// are ranges.
#[pyfunction]
pub fn check_crossings(features: Vec<(String, usize, bool)>, depth: usize) -> Outcome<()> {
    let names: Vec<_> = features.iter().map(|own| key_argument(&own.0)).collect();
    let extents = names.iter().zip(&features);
    let extents: Vec<_> = extents
        .map(|(name, &(_, values, are_ranges))| Extent { name, values, are_ranges })
        .collect();
    Ok(Crossings::new(extents.len(), depth)?.check(&extents)?)
}

/// The first rows of a feature as floats, unless it holds text, booleans or categories.
#[pyfunction]
pub fn feature_numbers<'py>(name: &str, data: Given<'_, 'py>, most: usize) -> Outcome<Object<'py>> {
    let (py, input) = (data.py(), Input::new(key_argument(name).into(), data, false)?);
    let column = input.column()?;
    let rows = column.len().min(most);
    let numbers = run(py, [&input], |_| {
        if rows == 0 || !holds_numbers(&column, rows)? {
            return Ok(None);
        }
        let mut all = memory::zeros::<f64>(rows, "the deciles of a feature")?;
        read_numbers(&column, 0..rows, &mut Scratch::default(), &mut all);
        Ok(Some(all))
    })?;
    let as_given = |all: Vec<f64>| match column.dtype() {
        Some(Dtype::F32) => output::array(py, all.into_iter().map(|own| own as f32).collect()),
        _ => output::array(py, all),
    };
    object(py, numbers.map(as_given))
}

fn holds_numbers(column: &Column<'_>, rows: usize) -> Result<bool> {
    match &column.chunk_at(0).0.values {
        Values::Numbers(numbers) => Ok(numbers.dtype != Dtype::Bool),
        Values::Objects(_) => {
            for row in 0..rows {
                interruption::check_at(row)?;
                let is_other = &mut |value: Value<'_>| {
                    matches!(value, Value::Bool(_) | Value::Text(_) | Value::Unsupported(_))
                };
                if column.with_value(row, is_other) {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        _ => Ok(false),
    }
}
