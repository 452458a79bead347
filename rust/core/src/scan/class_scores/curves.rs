//! Turns a column of probabilities into each group's curve.

use std::sync::Arc;

use super::ClassJob;
use super::exponential::Real;
use super::rows::{DROPPED, Rows};
use crate::Result;
use crate::column::{Chunk, Column, Dtype, Numbers};
use crate::counts::{Amounts, ClassSums, KeptScores, Key, RowWords};
use crate::labels::Labels;
use crate::runtime::Threads;
use crate::scan::encode::Missing;
use crate::scan::encode::classes::Truth;
use crate::scan::order::{Scored, count_by_group};

/// Gives each group a curve for each of `columns`, in their order. `mark_positives` gets a column's
/// place, and sets a flag for each row.
pub fn add_curves<T: Real>(
    columns: Vec<(usize, Vec<T>)>,
    mark_positives: impl Fn(usize, &mut [u8]) + Sync,
    (rows, job): (&Rows, &ClassJob<'_>),
    groups: &mut [ClassSums],
    threads: Threads,
) -> Result<()> {
    let threads = threads.for_work(32 * rows.classes.len() * columns.len());
    let are_many = columns.len() >= 2 * threads.count();
    let (outer, inner) = if are_many { (threads, Threads::ONE) } else { (Threads::ONE, threads) };
    let are_all_counted =
        vectorized!(_ => rows.classes.iter().fold(0, |top, &class| top.max(class))) < DROPPED;
    let is_plain = rows.weights.is_none() && rows.groups.is_none() && job.digits.is_none();
    let curves = outer.map(columns.into_iter(), |(place, scores)| {
        let mut flags = vec![0; scores.len()];
        mark_positives(place, &mut flags);
        if is_plain {
            let kept = (!are_all_counted).then_some(&rows.classes[..]);
            return Ok(vec![KeptScores::of_rows(vec![in_place(scores, &flags, kept)], inner)?]);
        }
        count(&scores, flags, rows, job, inner)
    })?;
    for curve in curves {
        groups.iter_mut().zip(curve).for_each(|(group, own)| group.curves.push(own));
    }
    Ok(())
}

/// No probability is negative, so all the words lie at the front.
fn in_place<T: Real>(
    scores: Vec<T>,
    flags: &[u8],
    classes: Option<&[u32]>,
) -> Arc<RowWords<T::Key>> {
    let mut words: Vec<T::Key> = bytemuck::cast_vec(scores);
    vectorized!(_ => for (word, &flag) in words.iter_mut().zip(flags) {
        *word = bytemuck::cast::<_, T>(*word).key().to_word(flag == 1);
    });
    if let Some(classes) = classes {
        let mut classes = classes.iter();
        words.retain(|_| classes.next() < Some(&DROPPED));
        words.shrink_to_fit();
    }
    Arc::new(RowWords { middle: words.len(), words })
}

fn count<T: Real>(
    scores: &[T],
    mut flags: Vec<u8>,
    rows: &Rows,
    job: &ClassJob<'_>,
    threads: Threads,
) -> Result<Vec<KeptScores>> {
    const LEFT_OUT: u8 = 2;
    for (flag, &class) in flags.iter_mut().zip(&rows.classes) {
        *flag = if class < DROPPED { *flag } else { LEFT_OUT };
    }
    let column = |numbers| Column::new("scores", [Chunk::numbers(numbers)]);
    let weights = rows.weights.as_ref().map(|weights| match weights {
        Amounts::Whole(weights) => column(Numbers::packed(weights, Dtype::I64)),
        Amounts::Real(weights) => column(Numbers::packed(weights, Dtype::F64)),
    });
    let scored = Scored {
        truth: Truth {
            column: &column(Numbers::packed(&flags, Dtype::U8)),
            classes: &Labels::numbered(3)?,
        },
        positive: Some(1),
        ignored: Some(LEFT_OUT.into()),
        scores: &column(Numbers::packed(scores, T::DTYPE)),
        weights: weights.as_ref(),
        missing: Missing::Raise,
    };
    Ok(count_by_group(&scored, rows.groups.as_ref(), job.digits, threads)?.0)
}
