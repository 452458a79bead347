//! The native side of the functions that score all the labels together.

use fourfold_core::Warning;
use fourfold_core::counts::Totals;
use fourfold_core::labels::Labels;
use fourfold_core::metrics::{self, KappaWeights, Verdicts};
use pyo3::prelude::*;

use crate::error::{Outcome, WEIGHTLESS, or_warn, warn};
use crate::options::{self, Given, choice, flag};
use crate::targets::Targets;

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
    let targets = Targets::gathered(["y1", "y2"], y1, y2, sample_weight)?;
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
    if classes.len() > 2 || found.labels.values.iter().any(|label| !classes.values.contains(label))
    {
        refuse!(
            "Likelihood ratios are for two classes, which labels has to list if it is given, but \
             y_true and y_pred have {}.",
            found.labels.describe_all()
        );
    }
    // Whether a lone class is the positive or the negative one, both ratios divide by zero.
    let [positive, negative] = match classes.len() {
        2 => metrics::likelihood_ratios(found.pick(classes)?.tables.cells(1)).map(|r| r.value()),
        _ => [None; 2],
    };
    let py = y_true.py();
    Ok((
        or_warn(
            py,
            positive,
            stand_ins[0],
            "LR+ is undefined without positives and false positives.",
        )?,
        or_warn(
            py,
            negative,
            stand_ins[1],
            "LR- is undefined without positives and true negatives.",
        )?,
    ))
}
