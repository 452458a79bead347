//! What one row of scores says of its one true class.
//!
//! Logits become e^(logit − highest), which cannot overflow. The highest one's own term is exactly
//! one and stays out of the sums, so that a nearly certain row does not lose its small loss.

use bytemuck::{Pod, Zeroable};

use super::ClassJob;
use super::blocks::{Block, Kernel};
use super::exponential::Real;
use super::rows::DROPPED;
use super::tops::tops_and_ranks;
use crate::Result;
use crate::column::{MatrixRows, Scratch};
use crate::counts::Precision;
use crate::metrics::clipped_neg_log;
use crate::runtime::{CACHE_LINE, prefetch_beyond};
use crate::scan::losses::{Loss, row_losses};

/// How far a row's probabilities may be from adding up to one, as those written with few digits are.
const TOLERANCE: f64 = 0.05;

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Outcome {
    /// The column of the first highest score. It comes first, to be read as a column of its own.
    pub top: i32,
    /// Of the true class, from 1. Zero if it has none.
    pub rank: u32,
    pub log_loss: f64,
    pub brier: f64,
    /// The top class's probability.
    pub confidence: f64,
}

#[derive(Default)]
pub struct OneClass<T> {
    tops_and_ranks: Vec<[u32; 2]>,
    terms: Vec<T>,
    sums: Vec<[f64; 2]>,
    figures: Vec<f64>,
    scratch: Scratch,
}

impl<T: Real> Kernel<T> for OneClass<T> {
    type Out = Outcome;

    fn run<'s>(
        &'s mut self,
        job: &ClassJob<'_>,
        block: Block<'s, T>,
        out: &mut [Outcome],
    ) -> Result<&'s [T]> {
        self.tops_and_ranks.resize(out.len(), [0; 2]);
        self.figures.resize(out.len(), 0.0);
        tops_and_ranks(block.rows, block.classes, &mut self.tops_and_ranks);
        for (out, &[top, ahead]) in out.iter_mut().zip(&self.tops_and_ranks) {
            (out.top, out.rank) = (top as i32, ahead + 1);
        }
        if job.logits {
            self.score_logits(job, &block, out);
            return Ok(&self.terms);
        }
        self.score_probabilities(&block, out).map(|()| block.rows.scores)
    }
}

impl<T: Real> OneClass<T> {
    fn score_probabilities(&mut self, block: &Block<'_, T>, out: &mut [Outcome]) -> Result<()> {
        let (rows, figures) = (block.rows, &mut self.figures[..]);
        rows.sums(figures);
        let is_uneven =
            |(sum, class): (&f64, &u32)| (sum - 1.0).abs() > TOLERANCE && *class < DROPPED;
        if let Some(at) = figures.iter().zip(block.marked).position(is_uneven) {
            let value = format!("adds up to {:.3}", figures[at]);
            refuse!(NotProbabilities, argument: block.name, row: block.first_row + at, value: value);
        }
        let margin = Precision::of(T::DTYPE).log_loss_margin();
        row_losses(Loss::Log { margin }, rows, block.classes, 0, &mut self.scratch, figures);
        out.iter_mut().zip(&*figures).for_each(|(out, &loss)| out.log_loss = loss);
        row_losses(Loss::Brier, rows, block.classes, 0, &mut self.scratch, figures);
        for ((out, &brier), scores) in
            out.iter_mut().zip(&*figures).zip(rows.scores.chunks_exact(rows.width))
        {
            (out.brier, out.confidence) = (brier, scores[out.top as usize].to_f64());
        }
        Ok(())
    }

    /// With curves, this leaves the probabilities in `terms`.
    fn score_logits(&mut self, job: &ClassJob<'_>, block: &Block<'_, T>, out: &mut [Outcome]) {
        let MatrixRows { scores: logits, width } = block.rows;
        self.terms.resize(logits.len(), T::default());
        self.sums.resize(out.len(), [0.0; 2]);
        let (terms, figures) = (&mut self.terms[..], &mut self.figures[..]);
        let lines = terms.chunks_exact_mut(width).zip(logits.chunks_exact(width));
        vectorized!(_ => for ((terms, logits), out) in lines.zip(&*out) {
            terms.fill(logits[out.top as usize]);
        });
        exponentiate(logits, terms);
        for (terms, out) in terms.chunks_exact_mut(width).zip(&*out) {
            terms[out.top as usize] = T::default();
        }
        MatrixRows { scores: terms, width }.sums_and_squares(T::TINY, &mut self.sums);
        let totals = figures.iter_mut().zip(&self.sums);
        vectorized!(_ => for (figure, [rest, _]) in totals {
            // The second term restores what adding one rounded away.
            let total = 1.0 + rest;
            *figure = clipped_neg_log(1.0 / total, f64::MIN_POSITIVE) + (rest - (total - 1.0)) / total;
        });
        let lines = terms.chunks_exact_mut(width).zip(logits.chunks_exact(width));
        let rows = out.iter_mut().zip(block.classes).zip(self.sums.iter().zip(&*figures));
        vectorized!(_ => for ((terms, logits), ((out, &class), (&[rest, squares], log_total))) in lines.zip(rows) {
            let (top, class, share) = (out.top as usize, class as usize, 1.0 / (1.0 + rest));
            let own = terms[class].to_f64();
            let missed = if class == top { rest * rest } else { 1.0 - own * own + (1.0 + rest - own).powi(2) };
            out.brier = (squares + missed) * share * share;
            out.log_loss = log_total.max(0.0) + (logits[top].to_f64() - logits[class].to_f64());
            let share = T::of(share);
            out.confidence = share.to_f64();
            if job.curves {
                terms.iter_mut().for_each(|term| *term = *term * share);
                terms[top] = share;
            }
        });
    }
}

/// Replaces each of `terms` with e^(logit − term). That takes long enough to fetch the next block.
fn exponentiate<T: Real>(logits: &[T], terms: &mut [T]) {
    const STRIP: usize = 32;
    let ((strips, last_terms), (own, last_logits)) =
        (terms.as_chunks_mut::<STRIP>(), logits.as_chunks::<STRIP>());
    vectorized!(_ => for (terms, own) in strips.iter_mut().zip(own) {
        for line in (0..STRIP).step_by(CACHE_LINE / size_of::<T>()) {
            prefetch_beyond(own.as_ptr().wrapping_add(logits.len() + line));
        }
        let mut powers = *own;
        for (power, &highest) in powers.iter_mut().zip(&*terms) {
            *power = *power - highest;
        }
        *terms = T::exp_of_each(powers);
    });
    vectorized!(_ => for (term, &logit) in last_terms.iter_mut().zip(last_logits) {
        *term = (logit - *term).exp_below_zero();
    });
}
