//! The kind of state that keeps several models' predictions for the same rows.

use std::sync::Arc;

use super::{Confusion, Curve, Fields, Held, Kind, PairedCounts, Saved, Stored};
use crate::Result;
use crate::counts::{
    Amounts, Counts, Grouped, GroupedCounts, Groups, Joint, NO_ANSWER, Precision, Scale, Snapshot,
    magnitude, profile, require,
};
use crate::labels::Labels;
use crate::runtime::{Threads, memory};
use crate::scan::{ModelRows, Rows};

const CELL: [&str; 5] = ["group", "slot", "true", "baseline", "predicted"];

/// The options of each model's own counts, whichever kind those turn out to be.
#[derive(Clone)]
pub struct Paired {
    pub of_labels: Confusion,
    pub of_scores: Curve,
}

impl Kind for Paired {
    type Counts = PairedCounts;
    type Open = ();

    fn admit(&self, earlier: &[Arc<PairedCounts>], new: &[Arc<PairedCounts>]) -> Result<()> {
        let Some(first) = earlier.iter().chain(new).next() else { return Ok(()) };
        new.iter().try_for_each(|part| first.check_same_models(part))?;
        if !first.are_scores() {
            return new.iter().try_for_each(|part| self.of_labels.admit_labels(part.labels()));
        }
        self.of_scores.admit_labels(earlier, new)?;
        let all = || {
            earlier.iter().chain(new).flat_map(|part| match &part.held {
                Held::Scores(rows, _) => &rows.parts[..],
                Held::Labels(_) => &[],
            })
        };
        for model in 0..first.models.len() {
            // Scores of several types meet as floats, which have to hold them exactly.
            let own = || all().map(|part| &part.0[model]);
            if own().zip(own().skip(1)).any(|(one, next)| one.scale != next.scale) {
                let mut wholes = own().filter(|rows| rows.scale != Scale::Float);
                wholes.try_for_each(|rows| rows.clone().rescale(Scale::Float))?;
            }
        }
        Ok(())
    }

    fn classes(&self, counts: &PairedCounts) -> Result<Labels> {
        match counts.held {
            Held::Labels(_) => Ok(self.of_labels.shown(&self.of_labels.classes, counts)),
            Held::Scores(..) => self.of_scores.two_classes(counts.labels()),
        }
    }

    fn for_groups(&self, counts: &PairedCounts) -> Self {
        match &counts.held {
            Held::Labels(joint) => {
                Self { of_labels: self.of_labels.over(&joint.labels), ..self.clone() }
            }
            Held::Scores(..) => self.clone(),
        }
    }

    fn renamed(&self, counts: &PairedCounts, names: &Labels) -> Result<PairedCounts> {
        Ok(counts.holding(match &counts.held {
            Held::Labels(joint) if names.len() != joint.labels.len() => {
                refuse!("There are {} labels to rename, not {}.", joint.labels.len(), names.len())
            }
            Held::Labels(joint) => {
                Held::Labels(joint.with_labels(names, |own| self.of_labels.rules.is_answer(own))?)
            }
            Held::Scores(rows, precisions) => {
                memory::check_room(rows.footprint(), "renaming so many counts")?;
                let rows = Grouped::new(names.sorted(), rows.groups.clone(), rows.parts.clone());
                Held::Scores(rows, precisions.clone())
            }
        }))
    }

    fn save(&self, snapshot: &Snapshot<PairedCounts>, threads: Threads) -> Result<Fields> {
        let texts = |all: Vec<String>| Saved::List(all.into_iter().map(Saved::Text).collect());
        let (counts, precisions) = match &snapshot.counts.held {
            Held::Labels(joint) => (Saved::cells(CELL, &joint.cells, &joint.amounts), Saved::Null),
            Held::Scores(rows, precisions) => {
                let weighted = snapshot.profile.weighted;
                let threads = threads.for_work(64 * rows.size());
                let groups =
                    threads.map(rows.parts.iter(), |own| Ok(save_rows(own.clone(), weighted)))?;
                (
                    Saved::List(groups),
                    texts(precisions.iter().map(|own| own.name().into()).collect()),
                )
            }
        };
        let models = texts(snapshot.counts.models.clone());
        Ok(vec![("models", models), ("counts", counts), ("precisions", precisions)])
    }

    fn restore<S: Stored>(
        &self,
        saved: &S,
        labels: Labels,
        groups: Groups,
        weighted: bool,
    ) -> std::result::Result<Snapshot<PairedCounts>, S::Error> {
        let texts =
            |list: S| list.items()?.iter().map(S::text).collect::<std::result::Result<Vec<_>, _>>();
        let (models, counts) = (texts(saved.field("models")?)?, saved.field("counts")?);
        let is_new = |at: usize| !models[..at].contains(&models[at]);
        require((0..models.len()).all(is_new), "two models have the same name")?;
        require(groups.is_empty() || !models.is_empty(), "there are no models")?;
        let precisions = saved.field("precisions")?;
        if precisions.is_null() {
            let (cells, amounts) = counts.cells(CELL)?;
            let are_answers = !cells.iter().any(|cell| cell[3..].contains(&NO_ANSWER));
            require(
                are_answers || self.of_labels.rules.allow_no_answer(),
                "a cell has no prediction",
            )?;
            let joint =
                Joint { labels, groups, cells, amounts }.restored(models.len(), weighted)?;
            return Ok(joint.map(|joint| PairedCounts { models, held: Held::Labels(joint) }));
        }
        let precisions = texts(precisions)?.into_iter().map(|name| Precision::named(&name));
        let precisions = precisions.collect::<Result<Vec<_>>>()?;
        let parts = counts.items()?.into_iter().map(|part| restore_rows(&part));
        let parts = parts.collect::<std::result::Result<Vec<_>, _>>()?;
        require(parts.len() == groups.len(), "a group has no counts")?;
        for (part, &rows) in parts.iter().zip(&groups.rows) {
            let has_all = part.0.len() == models.len() && part.len() as u64 == rows;
            require(
                has_all && (rows == 0 || precisions.len() == models.len()),
                "a group lacks scores",
            )?;
            require(part.0[0].weights.is_some() == weighted, "a group lacks weights")?;
            let has = |class| part.0[0].classes.contains(&class);
            self.of_scores.check_labelled(&labels, [Rows::POSITIVE, Rows::NEGATIVE].map(has))?;
        }
        let rows = Amounts::Whole(parts.iter().map(|part| part.len() as i64).collect());
        let weights = parts.iter().filter_map(|part| part.0[0].weights.as_ref());
        let sum = magnitude(weights.chain((!weighted).then_some(&rows)))?;
        let profile = profile(&labels, &groups, sum, weighted)?;
        let held = Held::Scores(Grouped::new(labels, groups, parts), precisions);
        Ok(Snapshot { counts: PairedCounts { models, held }.into(), profile })
    }
}

fn save_rows(ModelRows(mut models): ModelRows, weighted: bool) -> Saved {
    let classes = models[0].classes.iter().map(|&class| class.into()).collect::<Vec<i32>>();
    let ones = || weighted.then(|| Amounts::Whole(vec![1; classes.len()]));
    let weights = models[0].weights.take().or_else(ones).map_or(Saved::Null, Saved::Amounts);
    let scores = models.into_iter().map(|rows| Saved::Scores(rows.scale, rows.keys)).collect();
    let fields = [
        ("positive", Saved::Places(classes)),
        ("weights", weights),
        ("scores", Saved::List(scores)),
    ];
    Saved::Record(fields.into())
}

fn restore_rows<S: Stored>(saved: &S) -> std::result::Result<ModelRows, S::Error> {
    let classes: Vec<u8> = saved.wholes("positive")?;
    require(classes.iter().all(|&class| class <= Rows::POSITIVE), "a row has no class")?;
    let weights =
        (!saved.field("weights")?.is_null()).then(|| saved.amounts("weights")).transpose()?;
    let are_fit = |own: &Amounts| {
        own.len() == classes.len() && own.to_reals().iter().all(|&weight| weight >= 0.0)
    };
    require(weights.iter().all(are_fit), "a row has no weight, or a negative one")?;
    let mut models = Vec::new();
    for scores in saved.field("scores")?.items()? {
        let (scale, keys) = scores.scores()?;
        let are_finite = keys.iter().all(|&key| scale.float(key).is_finite());
        require(keys.len() == classes.len() && are_finite, "a row has no finite score")?;
        models.push(Rows {
            scale,
            keys,
            classes: classes.clone(),
            weights: weights.clone(),
            ..Rows::default()
        });
    }
    Ok(ModelRows(models))
}
