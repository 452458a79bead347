//! What can be asked of any state.

use std::sync::Arc;

use super::{Answering, Asked, Extent, Kind, Line};
use crate::counts::{Counts, GroupedCounts, Groups, Sampling, Snapshot};
use crate::labels::Labels;
use crate::metrics::{Answer, Question, ZeroDivision};
use crate::runtime::{Threads, memory};
use crate::{Result, Warning};

/// A state's counts at one moment.
pub struct View<K: Kind> {
    pub kind: Arc<K>,
    pub key_names: Option<Arc<[String]>>,
    pub extent: Extent,
    pub snapshot: Snapshot<K::Counts>,
    pub sampling: Sampling,
    pub second: Option<Arc<K::Counts>>,
}

impl<K: Kind> View<K> {
    pub fn counts(&self) -> &K::Counts {
        &self.snapshot.counts
    }

    /// Refuses work that makes about this many copies of the counts, unless they fit.
    pub fn check_room(&self, copies: usize) -> Result<()> {
        memory::check_room(copies * self.counts().footprint(), "reading so many counts")
    }

    pub fn classes(&self) -> Result<Labels> {
        self.kind.classes(self.counts())
    }
}

impl<K: Answering> View<K> {
    /// One metric of all groups together.
    pub fn score(&self, name: &str, asked: &Asked, threads: Threads) -> Result<(Question, Answer)> {
        let question = self.kind.question(self.counts(), name, asked)?;
        let line =
            self.kind.line(&self.snapshot, None, std::slice::from_ref(&question), threads)?;
        let mut answer = line.answers.into_iter().next().unwrap_or_default();
        if answer.value.is_none() && asked.zero_division == ZeroDivision::Warn {
            let message = format!("{name} is undefined on these rows. The result is NaN.");
            answer.warnings.push(Warning::Undefined(message));
        }
        Ok((question, answer))
    }

    /// A line for each group or, unless `by_group`, one for all together. Nothing stands in for an
    /// undefined figure unless a value was asked for.
    pub fn table(
        &self,
        names: &[String],
        asked: Asked,
        by_group: bool,
        threads: Threads,
    ) -> Result<(Groups, Vec<Line>, Vec<Warning>)> {
        let warns = asked.zero_division == ZeroDivision::Warn;
        let zero_division = if warns { ZeroDivision::Undefined } else { asked.zero_division };
        let asked = Asked { zero_division, ..asked };
        let questions = names.iter().map(|name| self.kind.question(self.counts(), name, &asked));
        let questions = questions.collect::<Result<Vec<_>>>()?;
        let line = |group, threads| self.kind.line(&self.snapshot, group, &questions, threads);
        let (groups, lines) = if by_group {
            let groups = self.counts().groups();
            memory::check_room(
                groups.footprint() + 128 * (1 + names.len()) * groups.len(),
                "so many groups",
            )?;
            let threads = threads.for_work(512 * self.counts().size());
            (
                groups.clone(),
                threads.map_in_batches(groups.len(), |at| line(Some(at), Threads::ONE))?,
            )
        } else {
            (Groups::single(self.extent.rows, self.extent.dropped), vec![line(None, threads)?])
        };
        let warnings = names.iter().enumerate().filter(|_| warns).filter_map(|(at, name)| {
            let undefined =
                lines.iter().filter(|line| line.answers[at].is_partly_undefined).count();
            let all = lines.len();
            let message =
                format!("{name} is wholly or partly undefined in {undefined} of {all} groups.");
            (undefined > 0).then_some(Warning::Undefined(message))
        });
        let warnings = warnings.collect();
        Ok((groups, lines, warnings))
    }
}
