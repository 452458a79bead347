//! What the metric table says about a name.

use fourfold_core::metrics::{self, Setting};
use pyo3::prelude::*;

use crate::error::Outcome;

#[pyclass(frozen, module = "fourfold._core")]
pub struct Metric(metrics::Metric, String);

#[pymethods]
impl Metric {
    #[new]
    fn new(name: &str) -> Outcome<Self> {
        Ok(Self(metrics::Metric::named(name)?, name.into()))
    }

    #[getter]
    fn title(&self) -> String {
        metrics::Metric::title(&self.1).unwrap_or_else(|| self.1.clone())
    }

    #[getter]
    fn range(&self) -> (f64, f64) {
        self.0.range.into()
    }

    #[getter]
    fn higher_is_better(&self) -> bool {
        self.0.higher_is_better
    }

    #[getter]
    fn sign(&self) -> f64 {
        self.0.sign
    }

    #[getter]
    fn is_of_scores(&self) -> bool {
        self.0.needs_scores()
    }

    #[getter]
    fn is_of_class_scores(&self) -> bool {
        self.0.needs_class_scores()
    }

    #[getter]
    fn is_of_one_class(&self) -> bool {
        self.0.needs_positive_class()
    }

    /// Whether it can be asked of one class against the rest.
    #[getter]
    fn has_a_class(&self) -> bool {
        self.0.has_a_class()
    }

    #[getter]
    fn is_average(&self) -> bool {
        self.0.is_average()
    }

    #[getter]
    fn needs_two_classes(&self) -> bool {
        self.0.needs_two_classes()
    }

    /// For single labels that are all answered, and an average over all the classes.
    #[pyo3(signature = (*, classes=2))]
    fn statistic(&self, classes: usize) -> String {
        let setting =
            Setting { multilabel: false, classes, over_all_classes: true, all_answered: true };
        format!("{:?}", self.0.statistic(setting))
    }
}
