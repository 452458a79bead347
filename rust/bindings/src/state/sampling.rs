//! The columns that second counts are made with.

use fourfold_core::column::{Scratch, read_numbers};
use fourfold_core::runtime::memory;
use fourfold_core::scan;
use pyo3::prelude::*;

use crate::error::Outcome;
use crate::input::Input;
use crate::options::Given;
use crate::output::{self, Object};
use crate::running::run;

#[pyfunction]
pub fn buckets<'py>(ids: Given<'_, 'py>, may_lack_ids: bool) -> Outcome<Object<'py>> {
    let (py, ids) = (ids.py(), Input::labels("cluster", ids)?);
    let column = ids.column()?;
    Ok(output::array(py, run(py, [&ids], |threads| scan::buckets(&column, may_lack_ids, threads))?))
}

/// NaN for a missing weight. `None` if the sum of the squares could overflow.
#[pyfunction]
pub fn squares<'py>(sample_weight: Given<'_, 'py>) -> Outcome<Option<Object<'py>>> {
    let (py, weights) = (sample_weight.py(), Input::numbers("sample_weight", sample_weight)?);
    let column = weights.column()?;
    let squares = run(py, [&weights], |_| {
        let mut all = memory::zeros::<f64>(column.len(), "the squares of so many weights")?;
        read_numbers(&column, 0..column.len(), &mut Scratch::default(), &mut all);
        all.iter_mut().for_each(|weight| *weight *= *weight);
        Ok((!all.iter().fold(false, |any, &square| any | (square > 1e280))).then_some(all))
    })?;
    Ok(squares.map(|all| output::array(py, all)))
}
