//! Vector loops over the thresholds of a ranking, for the formulas that give a value at each.

use bytemuck::Zeroable;

use super::{Ranking, ScoreCounts, Steps};
use crate::Result;
use crate::column::Number;
use crate::runtime::{LANES, Threads, memory, sum_lanes};

/// Columns with an entry for each threshold, after `blanks` zeros. `write` gets some steps and
/// their stretch of each column. `keys` becomes one more such column. The pieces are counted
/// first, so threads can write in place.
pub fn tabulate<T: Zeroable + Send, const N: usize>(
    ranking: &dyn Ranking,
    blanks: usize,
    threads: Threads,
    keys: Option<&mut Vec<u64>>,
    write: impl Fn(&Steps<'_>, [&mut [T]; N]) + Sync,
) -> Result<[Vec<T>; N]> {
    const PURPOSE: &str = "so many thresholds";
    let threads = threads.for_work(32 * ranking.most_thresholds());
    let lens = threads.map(0..ranking.pieces(), |piece| Ok(ranking.thresholds_in(piece)))?;
    let len = blanks + lens.iter().sum::<usize>();
    memory::check_size(len.saturating_mul(8 + N * size_of::<T>()), PURPOSE)?;
    let mut columns = [const { Vec::new() }; N];
    for column in &mut columns {
        *column = memory::zeros(len, PURPOSE)?;
    }
    let with_keys = keys.is_some();
    let keys = match keys {
        Some(keys) => {
            *keys = memory::zeros(len, PURPOSE)?;
            &mut keys[blanks..]
        }
        None => &mut [],
    };

    let mut free = (keys, columns.each_mut().map(|column| &mut column[blanks..]));
    let parts = lens.iter().map(|&len| take(&mut free, len));
    threads.map(parts.enumerate(), |(piece, mut free)| {
        ranking.sweep_piece(piece, with_keys, &mut |steps| {
            let (keys, columns) = take(&mut free, steps.tp.len() - 1);
            keys.copy_from_slice(&steps.keys[..keys.len()]);
            write(&steps, columns);
        });
        Ok(())
    })?;
    Ok(columns)
}

type Stretch<'c, T, const N: usize> = (&'c mut [u64], [&'c mut [T]; N]);

fn take<'c, T, const N: usize>(free: &mut Stretch<'c, T, N>, len: usize) -> Stretch<'c, T, N> {
    let columns = free.1.each_mut().map(|column| column.split_off_mut(..len).unwrap_or_default());
    (free.0.split_off_mut(..len).unwrap_or_default(), columns)
}

/// The sum of `term([tp before, tp], [fp before, fp])` over some steps.
pub fn lane_sum_of_steps(
    &Steps { tp, fp, .. }: &Steps<'_>,
    term: impl Fn([f64; 2], [f64; 2]) -> f64,
) -> f64 {
    vectorized!(_ => {
        let (len, mut sums) = (tp.len() - 1, [0.0; LANES]);
        for first in (0..len / LANES).map(|chunk| chunk * LANES) {
            let (tp, fp) = (&tp[first..][..=LANES], &fp[first..][..=LANES]);
            for lane in 0..LANES {
                sums[lane] += term([tp[lane], tp[lane + 1]], [fp[lane], fp[lane + 1]]);
            }
        }
        let rest = len / LANES * LANES..len;
        rest.fold(sum_lanes(sums), |sum, at| sum + term([tp[at], tp[at + 1]], [fp[at], fp[at + 1]]))
    })
}

impl ScoreCounts {
    /// The counts behind a ranking of rows without weights.
    pub fn of_rows(ranking: &dyn Ranking, threads: Threads) -> Result<Self> {
        let mut keys = Vec::new();
        let [amounts] = tabulate(ranking, 0, threads, Some(&mut keys), |steps, [amounts]| {
            let both = steps.tp.array_windows().zip(steps.fp.array_windows());
            let gain = |[before, after]: [f64; 2]| (after - before).to_small_whole();
            let entries = amounts.iter_mut().zip(both);
            vectorized!(_ => for (amounts, (&tp, &fp)) in entries {
                *amounts = [gain(tp), gain(fp)];
            });
        })?;
        Ok(Self::new(ranking.scale(), keys, amounts))
    }
}
