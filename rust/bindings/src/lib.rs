//! `fourfold._core`: converts Python objects to columns, calls the core, and converts back.

#[macro_use]
extern crate fourfold_core;

mod area_functions;
mod class_functions;
mod curve_functions;
mod error;
mod ids;
mod input;
mod label_functions;
mod loss_functions;
mod matrix_functions;
mod metric;
mod options;
mod output;
mod predictions;
mod running;
mod state;
mod targets;
mod text;

use fourfold_core::scan;
use pyo3::prelude::*;

#[pymodule(gil_used = false)]
mod _core {
    use super::*;

    #[pymodule_export]
    use class_functions::{class_metric, precision_recall_fscore_support, report};
    #[pymodule_export]
    use label_functions::{
        balanced_accuracy, cohen_kappa, hamming_loss, likelihood_ratios, matthews, verdict,
    };
    #[pymodule_export]
    use matrix_functions::{confusion_matrix, tables};

    #[pymodule_export]
    use area_functions::{average_precision, roc_auc, trapezoids};
    #[pymodule_export]
    use curve_functions::{curve, scored_rows, sweep_metric, threshold_tables};
    #[pymodule_export]
    use loss_functions::{brier, hinge, log_loss, top_k};

    #[pymodule_export]
    use state::{
        ClassScoreCounts, ConfusionCounts, CurveCounts, PairedCounts, buckets, check_crossings,
        feature_numbers, label_changes, label_influences, score_cells, score_draws, squares,
    };

    #[pymodule_export]
    use metric::Metric;

    #[pymodule_export]
    use ids::places_among;

    #[pymodule_export]
    use text::{Gunzip, TextDialect, TextFormat, count_lines, json_paths, tidy_key, tidy_label};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// A label, or `None`, as a built-in value.
    #[pyfunction]
    fn plain_label<'py>(
        name: &str,
        given: &output::Object<'py>,
    ) -> error::Outcome<output::Object<'py>> {
        let kinds = input::with_scalar(given, fourfold_core::labels::Kinds::of);
        output::value(given.py(), kinds.show(&options::label(name, given)?))
    }

    /// Listed labels, as built-in values.
    #[pyfunction]
    fn plain_labels<'py>(given: &output::Object<'py>) -> error::Outcome<output::Object<'py>> {
        let labels = options::labels("labels", Some(given))?.unwrap_or_default();
        output::object(given.py(), output::labels(given.py(), &labels)?)
    }

    /// The distinct labels of a column, sorted.
    #[pyfunction]
    fn found_labels<'py>(column: &output::Object<'py>) -> error::Outcome<output::Object<'py>> {
        let (py, input) = (column.py(), input::Input::labels("y_true", column)?);
        let column = input.column()?;
        let find = |threads| scan::find_labels(&column, scan::Missing::Drop, threads);
        output::object(py, output::labels(py, &running::run(py, [&input], find)?)?)
    }

    #[pyfunction]
    fn metric_names() -> Vec<String> {
        fourfold_core::metrics::Metric::names()
    }

    #[pyfunction]
    fn thread_limit() -> error::Outcome<usize> {
        Ok(running::thread_limit()?.count())
    }

    #[pyfunction]
    fn cpu_levels() -> Vec<&'static str> {
        fourfold_core::runtime::cpu_levels()
    }

    #[pyfunction]
    fn set_cpu_level(name: &str) -> error::Outcome<()> {
        Ok(fourfold_core::runtime::set_cpu_level(name)?)
    }

    /// The columns that text takes up in a terminal.
    #[pyfunction]
    fn display_width(text: &str) -> usize {
        unicode_width::UnicodeWidthStr::width(text)
    }
}
