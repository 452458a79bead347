//! `fourfold._core`: converts Python objects to columns, calls the core, and converts back.

#[macro_use]
extern crate fourfold_core;

mod error;
mod input;
mod label_functions;
mod options;
mod output;
mod running;
mod targets;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
mod _core {
    use super::*;

    #[pymodule_export]
    use label_functions::{
        balanced_accuracy, class_metric, cohen_kappa, confusion_matrix, hamming_loss,
        likelihood_ratios, matthews, precision_recall_fscore_support, report, tables, verdict,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn cpu_levels() -> Vec<&'static str> {
        fourfold_core::scan::cpu_levels()
    }

    #[pyfunction]
    fn set_cpu_level(name: &str) -> error::Outcome<()> {
        Ok(fourfold_core::scan::set_cpu_level(name)?)
    }

    /// The columns that text takes up in a terminal.
    #[pyfunction]
    fn display_width(text: &str) -> usize {
        unicode_width::UnicodeWidthStr::width(text)
    }
}
