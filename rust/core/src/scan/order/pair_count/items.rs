//! What is kept of a row for counting pairs, and how it is compared with a window of others.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Select, Simd, SimdBase, SimdMask, f64x4, i32x8, i64x4, i64x8};

use super::slots::{Filled, refill};
use crate::Result;
use crate::runtime::lane_sum;

/// Its key is signed, since not every CPU compares unsigned vectors.
pub trait Item: Pod + Default + Send + Sync {
    type Key: Ord + Copy + Into<i64>;
    /// What the comparisons need beside the items.
    type Windows: Default + Send;

    const WINDOW: usize;
    const PADDING: Self;

    fn key(self) -> Self::Key;

    /// The distance from a lesser key, shifted right.
    fn steps_from(self, least: Self::Key, shift: u32) -> u32;

    fn weight(items: &[Self]) -> f64;

    fn prepare(_: &mut Self::Windows, _items: &[Self], _scales: [f64; 2]) -> Result<()> {
        Ok(())
    }

    /// Twice the weight of the pairs in which a placed row comes before one of a block of others,
    /// where a tie counts half. The weights of the two kinds are multiplied by `scales`.
    ///
    /// # Safety
    ///
    /// The `slots` of the others are among the filled ones, for which `windows` was prepared.
    unsafe fn doubled_leads(
        filled: Filled<'_, Self>,
        windows: &Self::Windows,
        others: &[Self],
        slots: &[u32],
        scales: [f64; 2],
    ) -> f64;
}

macro_rules! keys_as_items {
    ($($key:ident $window:ident),*) => {$(
        impl Item for $key {
            type Key = Self;
            type Windows = ();

            const WINDOW: usize = 8;
            const PADDING: Self = Self::MAX;

            #[inline(always)]
            fn key(self) -> Self {
                self
            }

            #[inline(always)]
            fn steps_from(self, least: Self, shift: u32) -> u32 {
                (self.wrapping_sub(least).cast_unsigned() >> shift) as u32
            }

            fn weight(items: &[Self]) -> f64 {
                items.len() as f64
            }

            unsafe fn doubled_leads(
                filled: Filled<'_, Self>,
                _: &(),
                others: &[Self],
                slots: &[u32],
                scales: [f64; 2],
            ) -> f64 {
                #[inline(always)]
                unsafe fn run<S: Simd>(simd: S, filled: Filled<'_, $key>, others: &[$key], slots: &[u32]) -> i64 {
                    // Each item of a window counts as a tie. Its lane gains one if it comes before
                    // the key, and loses one if it comes after.
                    let (mut earlier, mut balance) = (0, $window::splat(simd, 0));
                    let mut searched = 8 * others.len() as i64;
                    for (&other, &slot) in others.iter().zip(slots) {
                        // SAFETY: the slot is as the caller promises.
                        let Some(start) = (unsafe { filled.window(slot) }) else {
                            std::hint::cold_path();
                            let [low, high] = filled.search(slot, other);
                            searched += (low + high) as i64 - 8;
                            continue;
                        };
                        // SAFETY: a window lies within the items.
                        let window = unsafe { filled.items.get_unchecked(start..start + 8) };
                        let window = $window::from_slice(simd, window);
                        balance += window.simd_gt(other).to_vector() - window.simd_lt(other).to_vector();
                        earlier += start as i64;
                    }
                    2 * earlier + searched + i64::from(balance.reduce_sum())
                }
                // SAFETY: as the caller promises.
                let halves = vectorized!(simd => unsafe { run(simd, filled, others, slots) });
                halves as f64 * scales[0] * scales[1]
            }
        }
    )*};
}
keys_as_items!(i32 i32x8, i64 i64x8);

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Weighed {
    key: i64,
    weight: f64,
}

impl Weighed {
    #[inline(always)]
    pub fn new(key: u64, weight: f64) -> Self {
        Self { key: key as i64 ^ i64::MIN, weight }
    }
}

/// Of the placed items. The weights are scaled.
#[derive(Default)]
pub struct Columns {
    keys: Vec<i64>,
    weights: Vec<f64>,
    weight_before: Vec<f64>,
}

impl Item for Weighed {
    type Key = i64;
    type Windows = Columns;

    const WINDOW: usize = 4;
    const PADDING: Self = Self { key: i64::MAX, weight: 0.0 };

    #[inline(always)]
    fn key(self) -> i64 {
        self.key
    }

    #[inline(always)]
    fn steps_from(self, least: i64, shift: u32) -> u32 {
        self.key.steps_from(least, shift)
    }

    fn weight(items: &[Self]) -> f64 {
        vectorized!(_ => lane_sum(items, |item| item.weight))
    }

    fn prepare(columns: &mut Columns, items: &[Self], scales: [f64; 2]) -> Result<()> {
        let Columns { keys, weights, weight_before } = columns;
        refill(keys, items.len(), 0)?;
        refill(weights, items.len(), 0.0)?;
        refill(weight_before, items.len(), 0.0)?;
        let mut sum = 0.0;
        for (((item, key), weight), before) in
            items.iter().zip(keys).zip(weights).zip(weight_before)
        {
            let own = item.weight * scales[0];
            (*key, *weight, *before) = (item.key, own, sum);
            sum += own;
        }
        Ok(())
    }

    unsafe fn doubled_leads(
        filled: Filled<'_, Self>,
        columns: &Columns,
        others: &[Self],
        slots: &[u32],
        scales: [f64; 2],
    ) -> f64 {
        vectorized!(simd => {
            let (filled, scale, zero) = (filled, scales[1], f64x4::splat(simd, 0.0));
            let (keys, weights, before) = (&columns.keys[..], &columns.weights[..], &columns.weight_before[..]);
            let (mut earlier, mut within, mut searched) = (0.0, zero, 0.0);
            for (&other, &slot) in others.iter().zip(slots) {
                let weight = other.weight * scale;
                // SAFETY: the slot is as the caller promises.
                let Some(start) = (unsafe { filled.window(slot) }) else {
                    std::hint::cold_path();
                    let [low, high] = filled.search(slot, other);
                    searched += (before[low] + before[high]) * weight;
                    continue;
                };
                // SAFETY: a window lies within the items, and the columns are as long as those.
                let (window, weights, before) = unsafe {
                    let window = start..start + 4;
                    (keys.get_unchecked(window.clone()), weights.get_unchecked(window), before.get_unchecked(start))
                };
                let (window, weights) = (i64x4::from_slice(simd, window), f64x4::from_slice(simd, weights));
                let halves = window.simd_lt(other.key).select(weights, zero)
                    + window.simd_gt(other.key).select(zero, weights);
                within += halves * weight;
                earlier += before * weight;
            }
            2.0 * earlier + searched + within.reduce_sum()
        })
    }
}
