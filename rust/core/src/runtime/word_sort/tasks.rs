//! Shares the ranges of a sort among threads, splitting them until there are enough.

use std::sync::{Condvar, Mutex, PoisonError};

use super::together::split_together;
use super::{Word, is_interrupted, split};
use crate::Result;
use crate::runtime::{Threads, interruption, lock};

/// Sorting a key takes about as long as reading this many bytes.
const KEY_COST: usize = 48;

/// What is known of a range of keys.
#[derive(Clone, Copy)]
pub struct Bounds<K> {
    /// No key is below it.
    pub floor: K,
    /// The low bits in which keys can differ and still be *tied*. No pivot has any of them.
    pub loose: K,
    /// The partitions left before the pivots are taken to be hopeless.
    pub patience: u32,
}

impl<K: Word> Bounds<K> {
    pub fn new(len: usize, loose_bits: u32) -> Self {
        let loose = K::low_bits((1 << loose_bits) - 1);
        Self { floor: K::default(), loose, patience: 2 * len.bit_width() + 8 }
    }

    /// For one side of a partition.
    #[inline(always)]
    pub fn from(self, floor: K) -> Self {
        Self { floor, patience: self.patience - 1, ..self }
    }

    #[inline(always)]
    pub fn are_tied_below(self, pivot: K) -> bool {
        pivot.into() - self.floor.into() <= self.loose.into() + 1
    }
}

pub struct Task<'k, K> {
    pub keys: &'k mut [K],
    pub bounds: Bounds<K>,
    /// Whether all the keys are known to be tied.
    pub is_tied: bool,
}

impl<'k, K: Word> Task<'k, K> {
    pub fn new(keys: &'k mut [K], loose_bits: u32) -> Self {
        Self { bounds: Bounds::new(keys.len(), loose_bits), keys, is_tied: false }
    }

    pub fn is_worth_splitting(&self, longest: usize) -> bool {
        self.keys.len() > longest && self.bounds.patience > 0 && !self.is_tied
    }

    pub fn split(self) -> impl Iterator<Item = Self> {
        let cut = vectorized!(simd => split(simd, self.keys, self.bounds));
        self.sides(cut)
    }

    /// `cut` has how many keys lie below a pivot, at the front, and that pivot. If all keys are
    /// tied there is none.
    pub fn sides(self, cut: Option<(usize, K)>) -> impl Iterator<Item = Self> {
        let Self { keys, bounds, .. } = self;
        let (middle, pivot) = cut.unwrap_or((keys.len(), bounds.floor));
        let (low, high) = keys.split_at_mut(middle);
        let is_tied = bounds.are_tied_below(pivot);
        let low = Self { keys: low, bounds: bounds.from(bounds.floor), is_tied };
        let high = Self { keys: high, bounds: bounds.from(pivot), is_tied: false };
        [low, high].into_iter().filter(|side| !side.keys.is_empty())
    }
}

/// Gives all the keys to `finish`, in tasks that are not split for this below `shortest`.
pub fn share_out<'k, K: Word>(
    tasks: impl Iterator<Item = Task<'k, K>>,
    threads: Threads,
    shortest: usize,
    finish: &(dyn Fn(Task<'k, K>) + Sync),
) -> Result<()> {
    let mut total = 0;
    let tasks = tasks.inspect(|task| total += task.keys.len());
    if threads == Threads::ONE {
        tasks.for_each(finish);
    } else {
        let tasks = tasks.collect();
        let threads = threads.for_work(total * KEY_COST);
        let grain = (total / (16 * threads.count())).max(shortest);
        take_from_stack(split_together(tasks, threads)?, threads, grain, finish);
    }
    // Only a sort that is long enough for this to check can have stopped early.
    interruption::check_after(total * KEY_COST)
}

fn take_from_stack<'k, K: Word>(
    tasks: Vec<Task<'k, K>>,
    threads: Threads,
    grain: usize,
    finish: &(dyn Fn(Task<'k, K>) + Sync),
) {
    // The waiting tasks, and how many are being split and may yet add to them.
    let (queue, changed) = (Mutex::new((tasks, 0)), Condvar::new());
    threads.run(&|| {
        loop {
            let waiting = changed
                .wait_while(lock(&queue), |(tasks, splitting)| tasks.is_empty() && *splitting > 0);
            let mut waiting = waiting.unwrap_or_else(PoisonError::into_inner);
            let longest = (0..waiting.0.len()).max_by_key(|&at| waiting.0[at].keys.len());
            let Some(task) = longest.map(|at| waiting.0.swap_remove(at)) else { return };
            if !task.is_worth_splitting(grain) {
                drop(waiting);
                finish(task);
                continue;
            }
            waiting.1 += 1;
            drop(waiting);
            let sides = (!is_interrupted(task.keys.len())).then(|| task.split());
            let mut waiting = lock(&queue);
            waiting.0.extend(sides.into_iter().flatten());
            waiting.1 -= 1;
            changed.notify_all();
        }
    });
}
