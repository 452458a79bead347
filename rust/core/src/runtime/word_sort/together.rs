//! Lets all threads take part in the first partitions, when there are fewer ranges than threads.
//!
//! Each partitions a stretch of a range by the same pivot. The keys that then lie on the wrong side
//! of the range's middle are swapped, again a stretch at a time.

use super::{Task, Word, choose_pivot, partition_words};
use crate::Result;
use crate::runtime::Threads;

/// Partitioning so many keys takes a little longer than starting a thread twice.
const STRETCH: usize = 1 << 18;

/// Splits tasks until none is much more than a thread's share, or worth starting them all for.
pub fn split_together<K: Word>(
    mut tasks: Vec<Task<'_, K>>,
    threads: Threads,
) -> Result<Vec<Task<'_, K>>> {
    let total: usize = tasks.iter().map(|task| task.keys.len()).sum();
    let longest = (3 * total / (2 * threads.count())).max(STRETCH * threads.count());
    loop {
        let mut long = Vec::new();
        for task in std::mem::take(&mut tasks) {
            if !task.is_worth_splitting(longest) {
                tasks.push(task);
                continue;
            }
            match vectorized!(simd => choose_pivot(simd, task.keys, task.bounds)) {
                Some(pivot) => long.push((pivot, task)),
                None => tasks.extend(task.sides(None)),
            }
        }
        if long.is_empty() {
            return Ok(tasks);
        }
        let stretches: Vec<_> = long
            .iter_mut()
            .flat_map(|(pivot, task)| stretches(task.keys).map(|keys| (*pivot, keys)))
            .collect();
        let sides = threads.map(stretches.into_iter(), |(pivot, keys)| {
            let lows = partition_words(keys, pivot);
            Ok([lows, keys.len() - lows])
        })?;
        let (mut sides, mut swaps) = (&sides[..], Vec::new());
        let middles: Vec<_> = (long.iter_mut())
            .map(|(_, task)| {
                let own = sides.split_off(..task.keys.len() / STRETCH).unwrap_or_default();
                plan_swaps(task.keys, own, &mut swaps)
            })
            .collect();
        swap(swaps, threads)?;
        let halves = long.into_iter().zip(middles);
        tasks.extend(halves.flat_map(|((pivot, task), middle)| task.sides(Some((middle, pivot)))));
    }
}

/// The last one takes the remainder too.
fn stretches<K>(keys: &mut [K]) -> impl Iterator<Item = &mut [K]> {
    let (first, last) = keys.split_at_mut((keys.len() / STRETCH - 1) * STRETCH);
    first.chunks_mut(STRETCH).chain([last])
}

/// The keys are parts with so many at the front and so many at the back. This puts all the fronts
/// before all the backs, in any order, and returns where they meet.
pub fn join_fronts<K: Word>(
    keys: &mut [K],
    parts: &[[usize; 2]],
    threads: Threads,
) -> Result<usize> {
    let mut swaps = Vec::new();
    let middle = plan_swaps(keys, parts, &mut swaps);
    swap(swaps, threads).map(|()| middle)
}

fn plan_swaps<'k, K>(
    mut keys: &'k mut [K],
    parts: &[[usize; 2]],
    swaps: &mut Vec<[&'k mut [K]; 2]>,
) -> usize {
    let middle: usize = parts.iter().map(|part| part[0]).sum();
    let (mut late_fronts, mut early_backs, mut start) = (Vec::new(), Vec::new(), 0);
    for (index, &len) in parts.as_flattened().iter().enumerate() {
        let side = keys.split_off_mut(..len).unwrap_or_default();
        match side.split_at_mut(middle.saturating_sub(start).min(len)) {
            (_, late @ [_, ..]) if index % 2 == 0 => late_fronts.push(late),
            (early @ [_, ..], _) if index % 2 == 1 => early_backs.push(early),
            _ => {}
        }
        start += len;
    }
    while let (Some(front), Some(back)) = (late_fronts.last_mut(), early_backs.last_mut()) {
        let len = front.len().min(back.len());
        swaps.push([front, back].map(|side| side.split_off_mut(..len).unwrap_or_default()));
        late_fronts.pop_if(|front| front.is_empty());
        early_backs.pop_if(|back| back.is_empty());
    }
    middle
}

fn swap<K: Word>(swaps: Vec<[&mut [K]; 2]>, threads: Threads) -> Result<()> {
    let bytes: usize = swaps.iter().map(|pair| 4 * size_of_val(pair[0])).sum();
    let swapped = threads.for_work(bytes).map(swaps.into_iter(), |[front, back]| {
        front.swap_with_slice(back);
        Ok(())
    });
    swapped.map(drop)
}
