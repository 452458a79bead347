//! The native side of the functions that score each class, and average over them.

use fourfold_core::Warning;
use fourfold_core::counts::{Shapes, Totals};
use fourfold_core::labels::Label;
use fourfold_core::metrics::{Average, ClassMetric, Scorer, ZeroDivision};
use pyo3::prelude::*;

use crate::error::{Outcome, warn};
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::targets::{Counted, Targets};

/// The counts that a per-class metric is averaged over, and the class that a binary one scores.
#[inline]
fn count_for_average(
    targets: &Targets<'_>,
    labels: Option<Given>,
    pos_label: Given,
    average: Option<Average>,
) -> Outcome<(Counted, Option<Label>)> {
    let positive = options::label("pos_label", pos_label)?;
    if average != Some(Average::Binary) {
        if !matches!(positive, Label::Int(1) | Label::Null) {
            let message = "pos_label is used only with average=\"binary\". To score one class, \
                           pass labels=[pos_label].";
            warn(pos_label.py(), [Warning::Other(message.into())])?;
        }
        return Ok((
            targets.count(
                options::labels("labels", labels)?.as_ref(),
                average == Some(Average::Samples),
            )?,
            None,
        ));
    }
    if targets.is_multilabel() {
        refuse!(
            "average=\"binary\" is not for multilabel data. Use \"micro\", \"macro\", \
             \"weighted\", \"samples\" or None."
        );
    }
    let totals = targets.totals()?;
    if totals.labels.len() > 2 {
        refuse!(
            "average=\"binary\" is for two classes, but there are {}: {}. Use \"micro\", \
             \"macro\", \"weighted\" or None.",
            totals.labels.len(),
            totals.labels.describe_all()
        );
    }
    Ok((Counted { totals, shapes: None }, Some(positive)))
}

#[inline]
fn scorer(
    (counted, positive): &(Counted, Option<Label>),
    zero_division: ZeroDivision,
) -> Outcome<Scorer<'_>> {
    let mut scorer = Scorer::new(&counted.totals, counted.shapes.as_ref(), zero_division);
    positive.clone().map(|label| scorer.choose_positive(label)).transpose()?;
    Ok(scorer)
}

fn score<'py>(
    py: Python<'py>,
    scorer: &mut Scorer<'_>,
    metric: ClassMetric,
    average: Option<Average>,
) -> Outcome<Object<'py>> {
    match average {
        Some(average) => object(py, scorer.average(metric, average)?),
        None => Ok(output::array(py, scorer.each(metric))),
    }
}

/// `beta` is for the metric `"fbeta"`.
#[pyfunction]
#[pyo3(signature = (
    metric, beta, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, /
))]
#[expect(clippy::too_many_arguments, reason = "they are those of the public functions")]
pub fn class_metric<'py>(
    metric: &str,
    beta: Given<'_, 'py>,
    y_true: Given<'_, 'py>,
    y_pred: Given<'_, 'py>,
    labels: Option<Given<'_, 'py>>,
    pos_label: Given<'_, 'py>,
    average: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
    zero_division: Given<'_, 'py>,
) -> Outcome<Object<'py>> {
    let metric = match ClassMetric::named(metric) {
        Some(metric) => metric,
        None => ClassMetric::FBeta(options::beta(beta)?),
    };
    let (average, zero_division) =
        (options::average(average)?, options::zero_division(zero_division)?);
    let counted = count_for_average(
        &Targets::new(y_true, y_pred, sample_weight)?,
        labels,
        pos_label,
        average,
    )?;
    let mut scorer = scorer(&counted, zero_division)?;
    let score = score(y_true.py(), &mut scorer, metric, average)?;
    warn(y_true.py(), scorer.warnings).map(|()| score)
}

/// `warn_for` says for precision, recall and the F-score whether to warn.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are those of the public function")]
pub fn precision_recall_fscore_support<'py>(
    beta: Given<'_, 'py>,
    y_true: Given<'_, 'py>,
    y_pred: Given<'_, 'py>,
    labels: Option<Given<'_, 'py>>,
    pos_label: Given<'_, 'py>,
    average: Given<'_, 'py>,
    sample_weight: Option<Given<'_, 'py>>,
    zero_division: Given<'_, 'py>,
    warn_for: [bool; 3],
) -> Outcome<Object<'py>> {
    let py = y_true.py();
    let metrics =
        [ClassMetric::Precision, ClassMetric::Recall, ClassMetric::FBeta(options::beta(beta)?)];
    let (average, zero_division) =
        (options::average(average)?, options::zero_division(zero_division)?);
    let counted = count_for_average(
        &Targets::new(y_true, y_pred, sample_weight)?,
        labels,
        pos_label,
        average,
    )?;
    let [precision, recall, fscore] = [0, 1, 2].map(|index| {
        let mut scorer = scorer(&counted, zero_division)?;
        let score = score(py, &mut scorer, metrics[index], average)?;
        warn(py, scorer.warnings.into_iter().filter(|_| warn_for[index])).map(|()| score)
    });
    let support = average.is_none().then(|| output::amounts(py, counted.0.totals.tables.support()));
    object(py, (precision?, recall?, fscore?, support))
}

#[pyfunction]
pub fn report<'py>(
    y_true: Given<'_, 'py>,
    y_pred: Given<'_, 'py>,
    labels: Option<Given<'_, 'py>>,
    sample_weight: Option<Given<'_, 'py>>,
    zero_division: Given<'_, 'py>,
) -> Outcome<Object<'py>> {
    let (zero_division, listed) =
        (options::zero_division(zero_division)?, options::labels("labels", labels)?);
    let targets = Targets::new(y_true, y_pred, sample_weight)?;
    if targets.is_multilabel() {
        let counted = targets.count(listed.as_ref(), true)?;
        return report_figures(
            y_true.py(),
            &counted.totals,
            counted.shapes.as_ref(),
            false,
            zero_division,
        );
    }
    let found = targets.totals()?;
    let Some(listed) = &listed else {
        return report_figures(y_true.py(), &found, None, true, zero_division);
    };
    let covers_all =
        found.labels.positions(listed, "labels")?.iter().flatten().count() == found.labels.len();
    report_figures(y_true.py(), &found.pick(listed)?, None, covers_all, zero_division)
}

/// The labels; their precision, recall, F1 and support; and each average with its heading.
fn report_figures<'py>(
    py: Python<'py>,
    totals: &Totals,
    shapes: Option<&Shapes>,
    micro_is_accuracy: bool,
    zero_division: ZeroDivision,
) -> Outcome<Object<'py>> {
    const METRICS: [ClassMetric; 3] =
        [ClassMetric::Precision, ClassMetric::Recall, ClassMetric::F1];
    let mut scorer = Scorer::new(totals, shapes, zero_division);
    let columns = METRICS.map(|metric| scorer.each(metric));
    let micro = (if micro_is_accuracy { "accuracy" } else { "micro avg" }, Average::Micro);
    let kinds = [micro, ("macro avg", Average::Macro), ("weighted avg", Average::Weighted)];
    let mut averages = Vec::new();
    for (heading, average) in
        kinds.into_iter().chain(shapes.map(|_| ("samples avg", Average::Samples)))
    {
        let [precision, recall, f1] = METRICS.map(|metric| scorer.average(metric, average));
        averages.push((heading, precision?, recall?, f1?));
    }
    warn(py, scorer.warnings)?;
    object(
        py,
        (
            output::labels(py, &totals.labels)?,
            columns,
            output::amounts(py, totals.tables.support()),
            averages,
        ),
    )
}
