//! The native side of the functions that return confusion matrices.

use fourfold_core::counts::Amounts;
use fourfold_core::metrics::{self, Normalize};
use fourfold_core::{Warning, scan};
use pyo3::prelude::*;

use crate::error::{Outcome, warn};
use crate::options::{self, Given, choice, flag};
use crate::output::{self, Object};
use crate::targets::Targets;

#[pyfunction]
pub fn confusion_matrix<'py>(
    y_true: Given<'_, 'py>,
    y_pred: Given<'_, 'py>,
    labels: Option<Given<'_, 'py>>,
    sample_weight: Option<Given<'_, 'py>>,
    normalize: Given<'_, 'py>,
) -> Outcome<Object<'py>> {
    let (normalize, listed) = (normalization(normalize)?, options::labels("labels", labels)?);
    let pairs = Targets::new(y_true, y_pred, sample_weight)?.pairs(listed.as_ref())?;
    let side = listed.as_ref().unwrap_or(&pairs.labels).len();
    if side == 1 {
        warn(
            y_true.py(),
            [Warning::Other(
                "The matrix has just one class. Pass all the classes as labels to fix its shape."
                    .into(),
            )],
        )?;
    }
    matrix(y_true.py(), pairs.matrix(listed.as_ref())?, side, normalize)
}

pub fn normalization(given: Given) -> Outcome<Option<Normalize>> {
    let kinds = [
        ("None", None),
        ("true", Some(Normalize::True)),
        ("pred", Some(Normalize::Predicted)),
        ("all", Some(Normalize::All)),
    ];
    choice("normalize", given, &kinds)
}

pub fn matrix(
    py: Python<'_>,
    cells: Amounts,
    side: usize,
    normalize: Option<Normalize>,
) -> Outcome<Object<'_>> {
    let cells = match normalize {
        Some(by) => Amounts::Real(metrics::normalize(cells, side, by)),
        None => cells,
    };
    output::reshaped(output::amounts(py, cells), &[side, side])
}

#[pyfunction]
pub fn tables<'py>(
    y_true: Given<'_, 'py>,
    y_pred: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
    labels: Option<Given<'_, 'py>>,
    samplewise: Given<'_, 'py>,
) -> Outcome<Object<'py>> {
    let (samplewise, listed) =
        (flag("samplewise", samplewise)?, options::labels("labels", labels)?);
    let targets = Targets::new(y_true, y_pred, sample_weight)?;
    let tables = match (samplewise, targets.is_multilabel()) {
        (false, _) => targets.count(listed.as_ref(), false)?.totals.tables,
        (true, true) => {
            targets.multilabel(|batch, _| scan::count_rowwise(batch, listed.as_ref()))?
        }
        (true, false) => refuse!(
            "samplewise=True is for multilabel data, and y_true has one label for each row."
        ),
    };
    let shape = [tables.len(), 2, 2];
    output::reshaped(output::amounts(y_true.py(), tables.amounts), &shape)
}
