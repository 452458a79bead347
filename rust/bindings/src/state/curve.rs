//! The native side of `Curve`.

use fourfold_core::Result;
use fourfold_core::column::Value;
use fourfold_core::counts::{DistinctScores, ScoreCounts};
use fourfold_core::metrics::{self, Bounded, ClassMetric, Constraint, Goal, Metric, TableScorer};
use fourfold_core::runtime::Threads;
use fourfold_core::scan;
use fourfold_core::state::{Curve, State};
use pyo3::prelude::*;

use super::ConfusionCounts;
use super::shared::{derive, include, read};
use crate::error::Outcome;
use crate::input::Input;
use crate::options::{self, Given};
use crate::output::{self, Object, object};
use crate::predictions::Predictions;

native_state!(CurveCounts, Curve);
native_answers!(CurveCounts);

impl CurveCounts {
    /// Works on all groups together.
    fn with_whole<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&dyn DistinctScores, Threads) -> Result<T> + Send,
    ) -> Outcome<T> {
        read(py, &self.0, |view, threads| work(&*view.whole(threads)?, threads))
    }
}

#[pymethods]
impl CurveCounts {
    #[new]
    fn new(
        pos_label: Given,
        ignore: Option<Given>,
        score_digits: Option<Given>,
        missing: Given,
        most_scores: usize,
    ) -> Outcome<Self> {
        let (pos_label, ignore) =
            (options::label("pos_label", pos_label)?, options::ignore(ignore)?);
        let (digits, missing) = (options::digits(score_digits)?, options::missing(missing)?);
        Ok(Self(State::new(Curve { pos_label, ignore, digits, missing, most_scores })))
    }

    fn update<'py>(
        &self,
        y_true: Given<'_, 'py>,
        y_score: Given<'_, 'py>,
        sample_weight: Option<Given<'_, 'py>>,
        names: Vec<String>,
        keys: Vec<Object<'py>>,
    ) -> Outcome<()> {
        let mut predictions =
            Predictions::maybe_empty(y_true, ("y_score", y_score), sample_weight)?;
        let kind = &self.0.kind;
        (predictions.keys, predictions.missing) = (Input::keys(&names, &keys)?, kind.missing);
        let keys = Input::columns(&predictions.keys)?;
        let part = predictions.scored_ignoring(
            |labels| kind.positive_and_ignored(labels),
            |scored, threads| scan::count_score_batch(scored, &keys, kind.digits, threads),
        )?;
        if predictions.truth.rows() == 0 {
            return Ok(());
        }
        include(y_true.py(), &self.0, &names, part)
    }

    /// Adds to `target` what flagging the scores from `threshold` up predicts.
    fn at(&self, threshold: Given, is_exact: bool, target: &ConfusionCounts) -> Outcome<()> {
        let (py, threshold) = (threshold.py(), options::threshold(threshold, is_exact)?);
        derive(py, &self.0, &target.0, |view| view.at(threshold))
    }

    /// The threshold and the value there. `costs` replaces the metric.
    fn best<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        costs: Option<[Object<'py>; 2]>,
        bounds: [Option<Object<'py>>; 6],
    ) -> Outcome<Object<'py>> {
        let cost = |name, given| {
            options::number(name, given, "a finite number from 0 up", |cost| {
                cost >= 0.0 && cost.is_finite()
            })
        };
        let goal = match &costs {
            Some([fp, fn_]) => Goal::Cost { fp: cost("fp_cost", fp)?, fn_: cost("fn_cost", fn_)? },
            None => Goal::Metric(Metric::named(name)?),
        };
        let kinds = [
            ("min_precision", Bounded::Class(ClassMetric::Precision), true),
            ("min_recall", Bounded::Class(ClassMetric::Recall), true),
            ("max_fpr", Bounded::Class(ClassMetric::Fpr), false),
            ("min_flag_rate", Bounded::FlagRate, true),
            ("max_flag_rate", Bounded::FlagRate, false),
            ("max_flagged", Bounded::Flagged, false),
        ];
        let mut constraints = Vec::new();
        for ((name, metric, is_minimum), given) in kinds.into_iter().zip(bounds) {
            let bound = given.map(|given| match metric {
                Bounded::Flagged => options::number(name, &given, "from 0 up", |rows| rows >= 0.0),
                _ => options::number(name, &given, "from 0 to 1", |own| (0.0..=1.0).contains(&own)),
            });
            constraints.extend(bound.transpose()?.map(|bound| Constraint {
                name,
                metric,
                bound,
                is_minimum,
            }));
        }
        let (threshold, value) = self.with_whole(py, |ranking, threads| {
            let (key, value) = metrics::best_threshold(ranking, goal, &constraints, threads)?;
            Ok((key.map_or(Value::Float(f64::INFINITY), |key| ranking.scale().score(key)), value))
        })?;
        object(py, (output::value(py, threshold)?, value))
    }

    /// The scores, falling, and their positives and negatives, in turn.
    fn scores<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let ScoreCounts { scale, keys, amounts } =
            self.with_whole(py, |scores, threads| scores.to_counts(threads))?;
        object(py, (output::scores(py, scale, keys), output::amounts(py, amounts)))
    }

    /// The weight of the positives and of the negatives.
    fn totals<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        Ok(output::amounts(py, self.with_whole(py, |scores, _| Ok(scores.exact_totals()))?))
    }

    /// Some metrics at each score.
    fn columns<'py>(&self, py: Python<'py>, names: Vec<String>) -> Outcome<Vec<Object<'py>>> {
        let columns = self.with_whole(py, |ranking, threads| {
            let column = |name: &String| {
                TableScorer::new(Metric::named(name)?, f64::NAN)?.column(ranking, threads)
            };
            names.iter().map(column).collect::<Result<Vec<_>>>()
        })?;
        Ok(columns.into_iter().map(|values| output::array(py, values)).collect())
    }

    /// The thresholds that flag equal shares of the rows, and their `[tp, fp]`.
    fn quantile_cuts<'py>(&self, bins: Given<'_, 'py>) -> Outcome<Object<'py>> {
        let (py, count) = (bins.py(), options::whole("bins", bins, 1..=10_000)?);
        let (scale, cuts) = self.with_whole(py, |ranking, _| {
            Ok((ranking.scale(), metrics::quantile_cuts(ranking, count)))
        })?;
        let (keys, counts): (_, Vec<_>) = cuts.into_iter().unzip();
        object(py, (output::scores(py, scale, keys), counts))
    }

    /// For each bin: its weight, its positives, and the positives that its scores promise. The
    /// bins are equally wide, unless their lower `edges` are given.
    fn calibration(&self, bins: Given, edges: Option<Vec<f64>>) -> Outcome<Vec<[f64; 3]>> {
        let count = options::whole("bins", bins, 1..=10_000)?;
        let bins = read(bins.py(), &self.0, |view, threads| {
            let edges = edges.unwrap_or_else(|| view.resolution().even_edges(count));
            metrics::calibration(&*view.whole(threads)?, &edges)
        })?;
        Ok(bins.iter().map(|bin| [bin.weight, bin.positives, bin.expected]).collect())
    }

    fn auc_tie_bound(&self, py: Python<'_>) -> Outcome<f64> {
        self.with_whole(py, |scores, _| metrics::auc_tie_bound(scores))
    }
}
