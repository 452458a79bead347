//! The native side of `Curve`.

use std::sync::Mutex;

use fourfold_core::Result;
use fourfold_core::column::Value;
use fourfold_core::counts::{
    Counts, Grouped, Pairs, Precision, Profile, Ranking, Resolution, RunningSum, ScoreCounts,
    Snapshot, round_down,
};
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::{
    self, ClassMetric, Constraint, Goal, Metric, TableScorer, default_positive,
};
use fourfold_core::runtime::Threads;
use fourfold_core::runtime::memory::check_room;
use fourfold_core::scan::{self, Missing};
use pyo3::prelude::*;

use super::summary::Summary;
use super::{ConfusionCounts, Keyed, Line, check_group, group_columns, lock, saved, table};
use crate::error::Outcome;
use crate::input::{Input, with_scalar};
use crate::options::{self, Given, bad_option};
use crate::output::{self, Object, object};
use crate::predictions::{Predictions, named_or_default};
use crate::running::run_sized;

type Scores = Grouped<ScoreCounts>;

#[pyclass(frozen, module = "fourfold._core")]
pub struct CurveCounts {
    settings: Settings,
    state: Mutex<Keyed<RunningSum<Scores>>>,
}

#[derive(Clone)]
struct Settings {
    /// [`Label::Null`] for the default.
    pos_label: Label,
    digits: Option<usize>,
    missing: Missing,
    most_scores: usize,
}

impl Settings {
    /// Where the positive class is among labels, which have to be two classes at most.
    fn positive(&self, labels: &Labels) -> Result<Option<usize>> {
        if labels.len() > 2 {
            refuse!(
                "A Curve is for two classes, but the labels are {}. To set one against the \
                 rest, pass y_true == that label.",
                labels.describe_all()
            );
        }
        named_or_default(labels, &self.pos_label)
    }

    /// Refuses now what would fail once the parts are added up.
    fn check(&self, ledger: &mut RunningSum<Scores>) -> Result<()> {
        let parts = ledger.partial_sums.parts();
        self.positive(
            &parts
                .iter()
                .try_fold(Labels::default(), |all, part| Ok(all.union(&part.labels)?.0))?,
        )?;
        let scores = |part: &Scores| part.size() - part.parts.len();
        let scale = |part: &Scores| part.parts.first().map(|counts| counts.scale);
        let is_safe = parts.iter().map(|part| scores(part)).sum::<usize>() <= self.most_scores
            && parts.windows(2).all(|pair| scale(&pair[0]) == scale(&pair[1]));
        if !is_safe && scores(&*ledger.partial_sums.total()?) > self.most_scores {
            return Err(fourfold_core::Error::Memory(format!(
                "A Curve holds at most {} distinct scores. Pass score_digits=4, or fewer, to \
                 round them to a grid.",
                self.most_scores
            )));
        }
        Ok(())
    }
}

impl CurveCounts {
    fn snapshot(&self, py: Python<'_>) -> Outcome<Snapshot<Scores>> {
        Ok(self.named_snapshot(py)?.1)
    }

    fn named_snapshot(&self, py: Python<'_>) -> Outcome<(Option<Vec<String>>, Snapshot<Scores>)> {
        let state = &mut *lock(py, &self.state);
        Ok((state.names.clone(), state.counts.snapshot()?))
    }

    fn include(&self, py: Python<'_>, names: &[String], part: Snapshot<Scores>) -> Outcome<()> {
        let state = &mut *lock(py, &self.state);
        run_sized(py, part.counts.size(), false, |_| {
            state.change(names, |ledger| {
                // The parts are shared, so a trial costs nothing and a failure changes nothing.
                let mut trial = ledger.clone();
                trial.add(part)?;
                self.settings.check(&mut trial).map(|()| *ledger = trial)
            })
        })
    }

    fn resolution(&self, py: Python<'_>) -> Resolution {
        let precision = lock(py, &self.state).counts.profile.precision.unwrap_or_default();
        Resolution { precision, digits: self.settings.digits }
    }

    /// Works on all groups together.
    fn with_whole<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&ScoreCounts, Threads) -> Result<T> + Send,
    ) -> Outcome<T> {
        let scores = self.snapshot(py)?.counts;
        run_sized(py, scores.size(), false, |threads| work(scores.whole()?, threads))
    }

    /// A snapshot for work that makes about this many copies of it.
    fn snapshot_to_copy(
        &self,
        py: Python<'_>,
        copies: usize,
    ) -> Outcome<(Option<Vec<String>>, Snapshot<Scores>)> {
        let (names, snapshot) = self.named_snapshot(py)?;
        check_room(copies * snapshot.counts.footprint(), "reading so many scores")?;
        Ok((names, snapshot))
    }

    /// The negative label and the positive one. A class that no row has gets the obvious label.
    fn classes(&self, labels: &Labels) -> Result<[Label; 2]> {
        let positive = if self.settings.pos_label == Label::Null {
            default_positive(labels)?
        } else {
            self.settings.pos_label.clone()
        };
        let negative =
            labels.values.iter().find(|&label| *label != positive).cloned().unwrap_or_else(|| {
                match &positive {
                    Label::Text(text) => Label::Text(format!("not {text}").into()),
                    other => Label::Int((*other == Label::Int(0)).into()),
                }
            });
        Ok([negative, positive])
    }
}

#[pymethods]
impl CurveCounts {
    #[new]
    fn new(
        pos_label: Given,
        score_digits: Option<Given>,
        missing: Given,
        most_scores: usize,
    ) -> Outcome<Self> {
        let digits = score_digits.map(|given| {
            given
                .extract()
                .ok()
                .filter(|digits| (1..=15).contains(digits))
                .ok_or_else(|| bad_option("score_digits", given, "a whole number from 1 to 15"))
        });
        let settings = Settings {
            pos_label: options::label("pos_label", pos_label)?,
            digits: digits.transpose()?,
            missing: options::missing(missing)?,
            most_scores,
        };
        Ok(Self { settings, state: Mutex::default() })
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
        (predictions.keys, predictions.missing) =
            (Input::keys(&names, &keys)?, self.settings.missing);
        let (keys, settings) = (Input::columns(&predictions.keys)?, &self.settings);
        let part = predictions.scored(
            |labels| settings.positive(labels),
            |scored, threads| scan::count_score_batch(scored, &keys, settings.digits, threads),
        )?;
        if predictions.truth.rows() == 0 { Ok(()) } else { self.include(y_true.py(), &names, part) }
    }

    fn add(&self, py: Python<'_>, other: &Self) -> Outcome<()> {
        let (names, snapshot) = other.named_snapshot(py)?;
        names.map_or(Ok(()), |names| self.include(py, &names, snapshot))
    }

    /// Adds `other` under a new key for each group.
    #[pyo3(signature = (other, *, keys))]
    fn add_renamed(&self, py: Python<'_>, other: &Self, keys: Given) -> Outcome<()> {
        let (Some(names), Snapshot { counts, profile }) = other.named_snapshot(py)? else {
            return Ok(());
        };
        let keys = saved::keys(keys, counts.groups.len())?;
        let profile = Profile { key_kinds: keys.kinds.clone(), ..profile };
        self.include(py, &names, Snapshot { counts: counts.with_keys(&keys)?.into(), profile })
    }

    fn precision(&self, py: Python<'_>) -> Option<&'static str> {
        options::precision_name(Some(self.resolution(py).precision))
    }

    /// Counts with the same settings and no rows.
    fn blank(&self) -> Self {
        Self { settings: self.settings.clone(), state: Mutex::default() }
    }

    fn frozen(&self, py: Python<'_>) -> Outcome<Self> {
        let copy = self.blank();
        copy.add(py, self).map(|()| copy)
    }

    fn part(&self, py: Python<'_>, group: usize) -> Outcome<Self> {
        let (Snapshot { counts, profile }, part) = (self.snapshot(py)?, self.blank());
        check_group(&counts.groups, group)?;
        let profile = Profile { key_kinds: Vec::new(), ..profile };
        part.include(py, &[], Snapshot { counts: counts.part(group).into(), profile })
            .map(|()| part)
    }

    fn key_names(&self, py: Python<'_>) -> Option<Vec<String>> {
        lock(py, &self.state).names.clone()
    }

    fn groups<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        group_columns(py, &self.snapshot(py)?.counts.groups)
    }

    /// Rows, dropped rows, and whether there were weights.
    fn extent(&self, py: Python<'_>) -> Outcome<(u64, u64, bool)> {
        let Snapshot { counts, profile } = self.snapshot(py)?;
        Ok((counts.groups.rows.iter().sum(), counts.groups.dropped.iter().sum(), profile.weighted))
    }

    /// The negative label and the positive one.
    fn labels<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let labels = &self.snapshot(py)?.counts.labels;
        object(
            py,
            output::labels(
                py,
                &Labels { values: self.classes(labels)?.into(), kinds: labels.kinds },
            )?,
        )
    }

    /// NaN if the metric is undefined.
    fn score(&self, py: Python<'_>, name: &str) -> Outcome<f64> {
        let (metric, resolution) = (Metric::named(name)?, self.resolution(py));
        self.with_whole(py, |counts, threads| {
            Ok(metric.of_scores(counts, resolution, threads)?.value().unwrap_or(f64::NAN))
        })
    }

    fn table<'py>(&self, py: Python<'py>, names: Vec<String>, warns: bool) -> Outcome<Object<'py>> {
        let resolution = self.resolution(py);
        let (scores, metrics) = (
            self.snapshot(py)?.counts,
            names.iter().map(|name| Metric::named(name)).collect::<Result<Vec<_>>>()?,
        );
        let lines = run_sized(py, scores.size(), false, |threads| {
            threads.for_work(64 * scores.size()).map_in_batches(scores.parts.len(), |group| {
                let part = &scores.parts[group];
                let answer = |metric: &Metric| {
                    Ok(metric
                        .of_scores(part, resolution, Threads::ONE)?
                        .value()
                        .map_or((f64::NAN, warns), |value| (value, false)))
                };
                let classes =
                    part.ranking().totals().iter().filter(|&&weight| weight > 0.0).count();
                let figures = metrics.iter().map(answer).collect::<Result<_>>()?;
                Ok(Line { classes, true_classes: classes, figures })
            })
        })?;
        table(py, &scores.groups, &names, &lines)
    }

    /// Adds to `target` what flagging the scores from `threshold` up predicts.
    /// Unless it `is_exact`, the threshold is first rounded to the scores' type, as numpy does.
    fn at(
        &self,
        py: Python<'_>,
        threshold: Given,
        is_exact: bool,
        target: &ConfusionCounts,
    ) -> Outcome<()> {
        let number = with_scalar(threshold, |value| match value {
            Value::Int(whole) => Some(Value::Int(whole)),
            Value::Large(whole) => Some(Value::Large(whole)),
            Value::Float(float) => Some(Value::Float(float)),
            Value::Bool(flag) => Some(Value::Int(flag.into())),
            _ => None,
        });
        let number = number.ok_or_else(|| bad_option("threshold", threshold, "a number"))?;
        let float: f64 = threshold.extract()?;
        if let Some(below) = self
            .settings
            .digits
            .filter(|_| float.is_finite())
            .map(|digits| round_down(float, digits))
            .filter(|&below| below != float)
        {
            refuse!(
                "The scores are rounded by score_digits, so the counts at {float:?} are \
                 unknown. Use a threshold on the grid, such as {below:?}."
            );
        }
        let (Some(names), Snapshot { counts, profile }) = self.named_snapshot(py)? else {
            return Ok(());
        };
        let resolution = self.resolution(py);
        let is_exact = is_exact || resolution.precision == Precision::Float64;
        let number = if is_exact { number } else { Value::Float(resolution.cutoff(float)) };
        let profile = Profile { precision: None, ..profile };
        check_room(
            counts.groups.footprint() + 256 * counts.parts.len(),
            "the counts of so many groups",
        )?;
        let pairs = Pairs::at_threshold(&counts, self.classes(&counts.labels)?, |part, key| {
            part.scale.reaches(key, number)
        });
        target.include(py, &names, Summary::Pairs(Snapshot { counts: pairs.into(), profile }))
    }

    /// The threshold and the value there. `costs` replaces the metric.
    fn best<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        costs: Option<[Object<'py>; 2]>,
        bounds: [Option<Object<'py>>; 3],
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
            ("min_precision", ClassMetric::Precision, true),
            ("min_recall", ClassMetric::Recall, true),
            ("max_fpr", ClassMetric::Fpr, false),
        ];
        let mut constraints = Vec::new();
        for ((name, metric, is_minimum), given) in kinds.into_iter().zip(bounds) {
            let bound = given.map(|given| {
                options::number(name, &given, "from 0 to 1", |bound| (0.0..=1.0).contains(&bound))
            });
            constraints.extend(bound.transpose()?.map(|bound| Constraint {
                name,
                metric,
                bound,
                is_minimum,
            }));
        }
        let (threshold, value) = self.with_whole(py, |counts, threads| {
            let (key, value) =
                metrics::best_threshold(&counts.ranking(), goal, &constraints, threads)?;
            Ok((key.map_or(Value::Float(f64::INFINITY), |key| counts.scale.score(key)), value))
        })?;
        object(py, (output::value(py, threshold)?, value))
    }

    /// The scores, falling, and their positives and negatives, in turn.
    fn scores<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let ScoreCounts { scale, keys, amounts } = self.with_whole(py, |counts, _| {
            check_room(counts.footprint(), "a table of so many thresholds").map(|()| counts.clone())
        })?;
        object(py, (output::scores(py, scale, keys), output::amounts(py, amounts)))
    }

    /// The number of distinct scores, and the weight of the positives and of the negatives.
    fn totals<'py>(&self, py: Python<'py>) -> Outcome<(usize, Object<'py>)> {
        let (distinct, totals) =
            self.with_whole(py, |counts, _| Ok((counts.size(), counts.sum(0..counts.size()))))?;
        Ok((distinct, output::amounts(py, totals)))
    }

    /// Some metrics at each score.
    fn columns<'py>(&self, py: Python<'py>, names: Vec<String>) -> Outcome<Vec<Object<'py>>> {
        let columns = self.with_whole(py, |counts, threads| {
            let ranking = counts.ranking();
            let column = |name: &String| {
                TableScorer::new(Metric::named(name)?, f64::NAN)?.column(&ranking, threads)
            };
            names.iter().map(column).collect::<Result<Vec<_>>>()
        })?;
        Ok(columns.into_iter().map(|values| output::array(py, values)).collect())
    }

    /// For each bin: its weight, its positives, and the positives that its scores promise.
    fn calibration(&self, py: Python<'_>, bins: Given) -> Outcome<Vec<[f64; 3]>> {
        let count = bins
            .extract()
            .ok()
            .filter(|count| (1..=10_000).contains(count))
            .ok_or_else(|| bad_option("bins", bins, "a whole number from 1 to 10000"))?;
        let resolution = self.resolution(py);
        let bins =
            self.with_whole(py, |counts, _| metrics::calibration(counts, resolution, count))?;
        Ok(bins.iter().map(|bin| [bin.weight, bin.positives, bin.expected]).collect())
    }

    fn auc_tie_bound(&self, py: Python<'_>) -> Outcome<f64> {
        self.with_whole(py, |counts, _| Ok(metrics::auc_tie_bound(counts)))
    }

    fn save<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        let (names, snapshot) = self.snapshot_to_copy(py, 2)?;
        saved::save_scores(py, names, &snapshot)
    }

    /// Adds what `save` returned.
    fn restore(&self, saved: Given) -> Outcome<()> {
        let (names, snapshot) = saved::restore_scores(saved)?;
        let Grouped { labels, parts, .. } = &*snapshot.counts;
        let has_positive = self.settings.positive(labels)?.is_some();
        let has_label = [has_positive, labels.len() > has_positive.into()];
        for part in parts {
            let totals = part.ranking().totals();
            if (0..2).any(|class| totals[class] > 0.0 && !has_label[class]) {
                refuse!("a class has rows but no label");
            }
            let grid = Resolution { digits: self.settings.digits, ..Resolution::default() };
            if grid.digits.is_some() && part.on_grid(grid).keys != part.keys {
                refuse!("a score is not on the grid of score_digits");
            }
        }
        names.map_or(Ok(()), |names| self.include(saved.py(), &names, snapshot))
    }
}
