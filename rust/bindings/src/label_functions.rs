//! The native side of the functions that score labels.

use fourfold_core::counts::{Amounts, Shapes, Totals};
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::{
    self, Average, ClassMetric, KappaWeights, Normalize, Scorer, Verdicts, ZeroDivision,
};
use fourfold_core::{Warning, scan};
use pyo3::prelude::*;

use crate::error::{Outcome, WEIGHTLESS, or_warn, warn};
use crate::options::{self, Given, choice, flag};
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

/// The share or the weight of the rows that are right, or of those that are wrong.
#[pyfunction]
pub fn verdict(
    right: bool,
    y_true: Given,
    y_pred: Given,
    normalize: Given,
    sample_weight: Option<Given>,
) -> Outcome<f64> {
    let normalize = flag("normalize", normalize)?;
    let counted = Targets::new(y_true, y_pred, sample_weight)?.count(None, true)?;
    let verdicts = Verdicts::new(&counted.totals.tables, counted.shapes.as_ref());
    let share = if right { verdicts.accuracy() } else { verdicts.error_rate() };
    if normalize {
        or_warn(y_true.py(), share.value(), f64::NAN, WEIGHTLESS)
    } else {
        Ok(share.numerator)
    }
}

#[pyfunction]
pub fn hamming_loss(y_true: Given, y_pred: Given, sample_weight: Option<Given>) -> Outcome<f64> {
    let counted = Targets::new(y_true, y_pred, sample_weight)?.count(None, false)?;
    let loss = metrics::hamming_loss(&counted.totals.tables, counted.shapes.is_some());
    or_warn(y_true.py(), loss.value(), f64::NAN, WEIGHTLESS)
}

#[pyfunction]
pub fn balanced_accuracy(
    y_true: Given,
    y_pred: Given,
    sample_weight: Option<Given>,
    adjusted: Given,
) -> Outcome<f64> {
    let (py, adjusted) = (y_true.py(), flag("adjusted", adjusted)?);
    let Totals { labels, tables } = Targets::new(y_true, y_pred, sample_weight)?.totals()?;
    let unsupported: Vec<_> =
        (0..labels.len()).filter(|&class| tables.cells(class).support() == 0.0).collect();
    if !unsupported.is_empty() {
        let names = labels.describe(unsupported.into_iter());
        warn(
            py,
            [Warning::Other(format!(
                "y_true has no instance of {names}, so the mean recall leaves that out."
            ))],
        )?;
    }
    let score = metrics::balanced_accuracy(&tables, adjusted).value();
    or_warn(
        py,
        score,
        f64::NAN,
        "Balanced accuracy is undefined, because y_true has too few classes.",
    )
}

#[pyfunction]
pub fn matthews(y_true: Given, y_pred: Given, sample_weight: Option<Given>) -> Outcome<f64> {
    let totals = Targets::new(y_true, y_pred, sample_weight)?.totals()?;
    Ok(metrics::matthews(&totals.tables).value().unwrap_or(0.0))
}

#[pyfunction]
pub fn cohen_kappa(
    y1: Given,
    y2: Given,
    labels: Option<Given>,
    weights: Given,
    sample_weight: Option<Given>,
    replace_undefined_by: Given,
) -> Outcome<f64> {
    let kinds = [
        ("None", None),
        ("linear", Some(KappaWeights::Linear)),
        ("quadratic", Some(KappaWeights::Quadratic)),
    ];
    let weights = choice("weights", weights, &kinds)?;
    let is_allowed = |value: f64| value.is_nan() || value.abs() <= 1.0;
    let stand_in = options::number(
        "replace_undefined_by",
        replace_undefined_by,
        "NaN or from -1 to 1",
        is_allowed,
    )?;
    let listed = options::labels("labels", labels)?;
    let targets = Targets::named(["y1", "y2"], y1, y2, sample_weight)?;
    let kappa = if listed.is_none() && weights.is_none() {
        metrics::cohen_kappa(&targets.totals()?.tables)
    } else {
        let pairs = targets.pairs(listed.as_ref())?;
        let order =
            if listed.is_some() { listed } else { category_order(&targets, &pairs.labels)? };
        metrics::kappa_of_pairs(&pairs, order.as_ref(), weights)?
    };
    or_warn(
        y1.py(),
        kappa.value(),
        stand_in,
        "Kappa is undefined, because y1 and y2 could not disagree even by chance.",
    )
}

fn category_order(targets: &Targets<'_>, found: &Labels) -> Outcome<Option<Labels>> {
    let order = match (targets.truth.order()?, targets.predicted.order()?) {
        (Some(first), Some(second)) if first.values != second.values => {
            refuse!("y1 and y2 have different ordered categories. Pass the order as labels.")
        }
        (first, second) => first.or(second),
    };
    if let Some(order) = &order
        && found.positions(order, "the categories")?.iter().flatten().count() < found.len()
    {
        refuse!(
            "Some labels are not among the ordered categories ({}). Pass the order as labels.",
            order.describe_all()
        );
    }
    Ok(order)
}

/// LR+ and LR-, or their stand-ins.
#[pyfunction]
pub fn likelihood_ratios(
    y_true: Given,
    y_pred: Given,
    labels: Option<Given>,
    sample_weight: Option<Given>,
    stand_ins: [f64; 2],
) -> Outcome<(f64, f64)> {
    let listed = options::labels("labels", labels)?;
    if listed.as_ref().is_some_and(|listed| listed.len() != 2) {
        refuse!("labels has to list two classes: [negative, positive].");
    }
    let found = Targets::new(y_true, y_pred, sample_weight)?.totals()?;
    let classes = listed.as_ref().unwrap_or(&found.labels);
    if classes.len() != 2 || found.labels.values.iter().any(|label| !classes.values.contains(label))
    {
        refuse!(
            "Likelihood ratios need two classes, but y_true and y_pred have {}. If one class is \
             absent, pass labels=[negative, positive].",
            found.labels.describe_all()
        );
    }
    let [positive, negative] = metrics::likelihood_ratios(found.pick(classes)?.tables.cells(1));
    let py = y_true.py();
    Ok((
        or_warn(
            py,
            positive.value(),
            stand_ins[0],
            "LR+ is undefined without positives and false positives.",
        )?,
        or_warn(
            py,
            negative.value(),
            stand_ins[1],
            "LR- is undefined without positives and true negatives.",
        )?,
    ))
}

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
    output::reshaped(output::amounts(y_true.py(), tables.0), &shape)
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
