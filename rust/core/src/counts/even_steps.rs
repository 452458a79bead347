//! Cuts the ranking of some rows where that of their counts would be cut.
//!
//! Sums over thresholds round by where pieces and steps end. With these cuts, a figure is the same
//! to the last bit whether its scores were held as rows or as counts, or saved in between.

use std::ops::Range;

use super::{Amounts, DistinctScores, MOST_STEPS, PIECE, Ranking, Scale, ScoreCounts, Steps};
use crate::Result;
use crate::runtime::{Threads, interruption};

/// Short pieces for the inner ranking, since those at the ends of an outer one are swept twice.
pub const INNER_PIECE: usize = PIECE / 16;

pub struct EvenSteps<R> {
    inner: R,
    /// The thresholds before each inner piece, and after the last.
    starts: Vec<usize>,
    milestones: Vec<[f64; 2]>,
}

impl<R: Ranking> EvenSteps<R> {
    pub fn new(inner: R, threads: Threads) -> Result<Self> {
        let threads = threads.for_work(8 * inner.most_thresholds());
        let mut starts = vec![0];
        for len in threads.map(0..inner.pieces(), |piece| Ok(inner.thresholds_in(piece)))? {
            starts.push(starts[starts.len() - 1] + len);
        }
        let mut even = Self { inner, starts, milestones: Vec::new() };
        let pieces = even.most_thresholds().div_ceil(PIECE);
        let mut milestones = threads.map(0..pieces, |piece| {
            let mut before = [0.0; 2];
            let first = piece * PIECE..piece * PIECE + usize::from(piece > 0);
            even.sweep_inner(first, false, |steps| before = [steps.tp[0], steps.fp[0]]);
            Ok(before)
        })?;
        milestones.push(even.inner.totals());
        even.milestones = milestones;
        Ok(even)
    }

    /// Some thresholds, in steps of any length but zero.
    fn sweep_inner(&self, wanted: Range<usize>, with_keys: bool, mut visit: impl FnMut(Steps<'_>)) {
        let first = self.starts.partition_point(|&start| start <= wanted.start) - 1;
        for piece in (first..).take_while(|&piece| self.starts[piece] < wanted.end) {
            let mut start = self.starts[piece];
            self.inner.sweep_piece(piece, with_keys, &mut |Steps { keys, tp, fp }| {
                let [from, to] =
                    [wanted.start, wanted.end].map(|at| at.saturating_sub(start).min(tp.len() - 1));
                start += tp.len() - 1;
                if from < to {
                    let keys = keys.get(from..to).unwrap_or_default();
                    visit(Steps { keys, tp: &tp[from..=to], fp: &fp[from..=to] });
                }
            });
        }
    }
}

impl<R: Ranking> Ranking for EvenSteps<R> {
    fn scale(&self) -> Scale {
        self.inner.scale()
    }

    fn most_thresholds(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    fn thresholds_in(&self, piece: usize) -> usize {
        PIECE.min(self.most_thresholds() - piece * PIECE)
    }

    fn milestones(&self) -> &[[f64; 2]] {
        &self.milestones
    }

    fn sweep_piece(&self, piece: usize, with_keys: bool, visit: &mut dyn FnMut(Steps<'_>)) {
        let mut left = self.thresholds_in(piece);
        let room = left.min(2 * MOST_STEPS) + 1;
        let mut keys = Vec::with_capacity(if with_keys { room } else { 0 });
        let [mut tp, mut fp] = self.milestones[piece].map(|before| {
            let mut sums = Vec::with_capacity(room);
            sums.push(before);
            sums
        });
        self.sweep_inner(piece * PIECE..piece * PIECE + left, with_keys, |steps| {
            keys.extend_from_slice(steps.keys);
            tp.extend_from_slice(&steps.tp[1..]);
            fp.extend_from_slice(&steps.fp[1..]);
            while let len @ 1.. = left.min(MOST_STEPS)
                && len < tp.len()
            {
                let keyed = len.min(keys.len());
                visit(Steps { keys: &keys[..keyed], tp: &tp[..=len], fp: &fp[..=len] });
                keys.drain(..keyed);
                tp.drain(..len);
                fp.drain(..len);
                left -= len;
            }
        });
    }
}

impl<R: Ranking + Send> DistinctScores for EvenSteps<R> {
    fn each(&self, visit: &mut dyn FnMut(f64, [f64; 2])) -> Result<()> {
        let scale = self.scale();
        (0..self.inner.pieces()).try_for_each(|piece| {
            self.inner.sweep_piece(piece, true, &mut |Steps { keys, tp, fp }| {
                for ((&key, tp), fp) in keys.iter().zip(tp.windows(2)).zip(fp.windows(2)) {
                    visit(scale.float(key), [tp[1] - tp[0], fp[1] - fp[0]]);
                }
            });
            interruption::check_after(64 * INNER_PIECE)
        })
    }

    fn exact_totals(&self) -> Amounts {
        Amounts::Whole(self.totals().map(|rows| rows as i64).into())
    }

    fn to_counts(&self, threads: Threads) -> Result<ScoreCounts> {
        ScoreCounts::of_rows(&self.inner, threads)
    }
}
