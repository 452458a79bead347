//! Vector loops over the thresholds of a ranking, for the formulas that give a value at each.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, SimdBase, SimdMask};

use super::Threads;
use super::numbers::flags_as_bits;
use crate::counts::{Ranking, Steps};
use crate::{Result, memory};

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

/// Closes up a column of 64-bit values over those whose mark is false.
pub fn keep_marked<T: Pod>(values: &mut Vec<T>, marks: &[bool]) {
    #[inline(always)]
    fn run<S: Simd>(simd: S, values: &mut [u64], marks: &[bool]) -> usize {
        let (lanes, mut kept) = (S::u64s::LEN, 0);
        let (strips, rest) = bytemuck::cast_slice::<_, u8>(marks).as_chunks::<64>();
        for (strip, marks) in strips.iter().enumerate() {
            let marks = flags_as_bits(simd, marks);
            for first in (0..64).step_by(lanes) {
                let bits = marks >> first & ((1 << lanes) - 1);
                let vector = S::u64s::from_slice(simd, &values[64 * strip + first..][..lanes]);
                let packed = vector.compress(S::mask64s::from_bitmask(simd, bits));
                packed.store_slice(&mut values[kept..][..lanes]);
                kept += bits.count_ones() as usize;
            }
        }
        for (at, &mark) in (64 * strips.len()..).zip(rest) {
            values[kept] = values[at];
            kept += usize::from(mark);
        }
        kept
    }
    let bits = bytemuck::cast_slice_mut(values);
    let kept = vectorized!(simd => run(simd, bits, marks));
    values.truncate(kept);
}
