//! Sums two matrices of flags, the true and the predicted, along either axis.
//!
//! A matrix is lines of `len` bytes, each 0 or 1, followed by [`STRIP`] zeros. Whether a line is a
//! row or a label, one direction gives each label's table and the other each row's shape.

use fearless_simd::Simd;

use crate::counts::{Amount, FN, FP, TN, TP};
use crate::runtime::flags_as_bits;
use crate::scan::encode::indicators::STRIP;

#[derive(Clone, Copy)]
pub struct Flags<'f> {
    pub truth: &'f [u8],
    pub predicted: &'f [u8],
    pub lines: usize,
    pub len: usize,
}

/// How many flags are set in the truth, in the prediction and in both.
#[derive(Default)]
pub struct Sums([Vec<u32>; 3]);

impl Sums {
    /// `[tp, fp, fn]` for each line or place that was summed.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = [u32; 3]> + Clone {
        let [truths, predictions, both] = &self.0;
        let all = truths.iter().zip(predictions).zip(both);
        all.map(|((truths, predictions), &both)| [both, predictions - both, truths - both])
    }

    fn reset(&mut self, len: usize) -> [&mut [u32]; 3] {
        self.0.each_mut().map(|sums| {
            sums.clear();
            sums.resize(len, 0);
            &mut sums[..]
        })
    }

    /// A sum for each line, from the population counts of its flags as bits.
    pub fn along(&mut self, flags: Flags<'_>) {
        #[inline(always)]
        fn run<S: Simd>(simd: S, flags: Flags<'_>, [truths, predictions, both]: [&mut [u32]; 3]) {
            let last = (flags.len - 1) / STRIP * STRIP;
            let inside = u64::MAX >> (last + STRIP - flags.len);
            let sums = truths.iter_mut().zip(predictions).zip(both);
            for (line, ((truths, predictions), both)) in sums.enumerate() {
                let start = line * flags.len;
                let mut sum = count_strip(simd, flags, start + last, inside);
                for strip in 0..last / STRIP {
                    let more = count_strip(simd, flags, start + strip * STRIP, u64::MAX);
                    sum = [sum[0] + more[0], sum[1] + more[1], sum[2] + more[2]];
                }
                [*truths, *predictions, *both] = sum;
            }
        }
        let sums = self.reset(flags.lines);
        vectorized!(simd => run(simd, flags, sums));
    }

    /// A sum for each place in a line, in byte-sized counters. Short lines share a vector.
    pub fn across(&mut self, flags: Flags<'_>) {
        let Flags { truth, predicted, lines, len } = flags;
        let step = (STRIP / len).max(1) * len;
        let steps = (lines * len).div_ceil(step);
        let mut sums = self.reset(step.next_multiple_of(STRIP));
        // A strip may reach into the next line. Those counters are not read.
        vectorized!(_ => for first in (0..step).step_by(STRIP) {
            for done in (0..steps).step_by(u8::MAX.into()) {
                let mut counters = [[0u8; STRIP]; 3];
                for start in (done..steps.min(done + 255)).map(|index| first + index * step) {
                    let truth = &truth[start..][..STRIP];
                    let predicted = &predicted[start..][..STRIP];
                    for lane in 0..STRIP {
                        counters[0][lane] += truth[lane];
                        counters[1][lane] += predicted[lane];
                        counters[2][lane] += truth[lane] & predicted[lane];
                    }
                }
                for (sums, counters) in sums.iter_mut().zip(&counters) {
                    let sums = sums[first..][..STRIP].iter_mut();
                    sums.zip(counters).for_each(|(sum, &counter)| *sum += u32::from(counter));
                }
            }
        });
        for sums in &mut self.0 {
            (len..step).rev().for_each(|place| sums[place - len] += sums[place]);
            sums.truncate(len);
        }
    }
}

#[inline(always)]
fn count_strip<S: Simd>(simd: S, flags: Flags<'_>, start: usize, inside: u64) -> [u32; 3] {
    let truth = flags_as_bits(simd, &flags.truth[start..]) & inside;
    let predicted = flags_as_bits(simd, &flags.predicted[start..]) & inside;
    [truth.count_ones(), predicted.count_ones(), (truth & predicted).count_ones()]
}

/// Adds each line's weight to the table of each place. A table's TN gets the number of lines that
/// have a weight and fall in one of its other corners.
pub fn weigh_across<A: Amount>(flags: Flags<'_>, weights: &[A], tables: &mut [[A; 4]]) {
    const LANES: usize = 16;
    let zero = A::default();
    vectorized!(_ => for (strip, tables) in tables.chunks_mut(LANES).enumerate() {
        let mut sums = [[zero; LANES]; 4];
        for (line, &weight) in weights.iter().enumerate() {
            let start = line * flags.len + strip * LANES;
            let truth = &flags.truth[start..][..LANES];
            let predicted = &flags.predicted[start..][..LANES];
            let is_weighted = A::of_rows((weight != zero).into());
            for lane in 0..LANES {
                let (truth, predicted) = (u64::from(truth[lane]), u64::from(predicted[lane]));
                sums[TN][lane] += only_if(truth | predicted, is_weighted);
                sums[FP][lane] += only_if(predicted & !truth, weight);
                sums[FN][lane] += only_if(truth & !predicted, weight);
                sums[TP][lane] += only_if(truth & predicted, weight);
            }
        }
        for (lane, table) in tables.iter_mut().enumerate() {
            (0..4).for_each(|corner| table[corner] += sums[corner][lane]);
        }
    });
}

/// Masking the bits becomes vector code, where a condition becomes a branch.
#[inline(always)]
fn only_if<A: Amount>(flag: u64, amount: A) -> A {
    bytemuck::cast(bytemuck::cast::<A, u64>(amount) & flag.wrapping_neg())
}
