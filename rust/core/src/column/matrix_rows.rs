//! Vector work along the rows of a block of scores.
//!
//! A row is taken 64 bytes at a time on every CPU, so that sums round alike on all. Its last,
//! partial vector reads on into the next row and masks that off, which needs no loop of its own.

use std::ops::BitAnd;

use bytemuck::{Pod, Zeroable, cast, cast_slice};
use fearless_simd::{
    Select, Simd, SimdBase, SimdInt, SimdMask, f32x16, f64x8, i64x8, u32x16, u64x8,
};

use super::Number;
use crate::runtime::prefetch_beyond;

pub trait Entry: Number + Pod + Default + PartialOrd {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;

    const LOWEST: Self;

    fn is_in_unit(self) -> bool;

    fn all_in_unit(scores: &[Self]) -> bool;

    fn all_finite(scores: &[Self]) -> bool;
}

/// From zero up, entries have the order of their bits. `$size` masks the bits that can make one
/// infinite or NaN.
macro_rules! entries {
    ($($entry:ident $vector:ident $bits:ident $bit_vector:ident $size:expr;)*) => {$(
        impl Entry for $entry {
            type Vector<S: Simd> = $vector<S>;

            const LOWEST: Self = Self::MIN;

            #[inline(always)]
            fn is_in_unit(self) -> bool {
                (self >= Self::default()) & (self <= 1 as Self)
            }

            fn all_in_unit(scores: &[Self]) -> bool {
                let all = cast_slice(scores);
                let top = vectorized!(simd => highest::<_, $bit_vector<_>>(simd, all, $bits::MAX));
                // Only -0.0 is in the range without having such bits.
                top <= cast(1 as Self)
                    || vectorized!(_ => scores.iter().fold(true, |all, one| all & one.is_in_unit()))
            }

            fn all_finite(scores: &[Self]) -> bool {
                let all = cast_slice(scores);
                let top = vectorized!(simd => highest::<_, $bit_vector<_>>(simd, all, $size));
                top <= cast(Self::MAX)
            }
        }
    )*};
}
entries! {
    f32 f32x16 u32 u32x16 u32::MAX >> 1;
    f64 f64x8 u64 u64x8 u64::MAX >> 1;
    i64 i64x8 u64 u64x8 0;
    u64 u64x8 u64 u64x8 0;
}

/// The highest of the masked bits. It is the first to read a block, so it keeps memory busy.
#[inline(always)]
fn highest<S: Simd, V: SimdInt<S, Element: Pod + Ord + BitAnd<Output = V::Element>>>(
    simd: S,
    bits: &[V::Element],
    mask: V::Element,
) -> V::Element {
    let (mut tops, masks) = ([V::splat(simd, Zeroable::zeroed()); 2], V::splat(simd, mask));
    let pairs = bits.chunks_exact(2 * V::LEN);
    let rest = pairs.remainder().iter().map(|&bits| bits & mask);
    for pair in pairs {
        for (top, line) in tops.iter_mut().zip(pair.chunks_exact(V::LEN)) {
            prefetch_beyond(line.as_ptr());
            *top = top.max(V::from_slice(simd, line) & masks);
        }
    }
    rest.fold(tops[0].max(tops[1]).reduce_max(), Ord::max)
}

/// Evaluates `$body` with a slice of an [`Entry`] type. Narrow integers are widened first.
macro_rules! with_entries {
    ($slice:expr, $widened:expr, $entries:ident => $body:expr) => {
        match $slice {
            $crate::column::Slice::F32($entries) => $body,
            $crate::column::Slice::F64($entries) => $body,
            $crate::column::Slice::I64($entries) => $body,
            $crate::column::Slice::U64($entries) => $body,
            narrow => {
                $widened.clear();
                each_slice!(narrow, numbers => {
                    $widened.extend(numbers.iter().copied().map($crate::column::Number::to_f64));
                });
                let $entries = &$widened[..];
                $body
            }
        }
    };
}
pub(crate) use with_entries;

#[derive(Clone, Copy)]
pub struct MatrixRows<'s, T> {
    pub scores: &'s [T],
    pub width: usize,
}

impl<T: Entry> MatrixRows<'_, T> {
    /// Visits each vector of a row, after the column that it starts at. Lanes past the end of the
    /// row hold `filler`. Meanwhile memory is fetched from where [`highest`] left off.
    #[inline(always)]
    fn each_vector<S: Simd>(
        self,
        simd: S,
        row: usize,
        filler: T,
        mut visit: impl FnMut(usize, T::Vector<S>),
    ) {
        let (lanes, rest) = (T::Vector::<S>::LEN, &self.scores[row * self.width..]);
        let last = (self.width - 1) / lanes * lanes;
        let ahead = rest.as_ptr().wrapping_add(self.scores.len());
        let fetch = |first: usize| prefetch_beyond(ahead.wrapping_add(first));
        for (index, entries) in rest[..last].chunks_exact(lanes).enumerate() {
            fetch(index * lanes);
            visit(index * lanes, T::Vector::<S>::from_slice(simd, entries));
        }
        fetch(last);
        let entries = match rest.get(last..last + lanes) {
            Some(entries) => T::Vector::<S>::from_slice(simd, entries),
            None => T::Vector::<S>::from_slice(simd, &padded(&rest[last..])[..lanes]),
        };
        let inside =
            <T::Vector<S> as SimdBase<S>>::Mask::from_bitmask(simd, (1 << (self.width - last)) - 1);
        visit(last, inside.select(entries, T::Vector::<S>::splat(simd, filler)));
    }

    #[inline(always)]
    fn maximum<S: Simd>(self, simd: S, row: usize) -> T {
        let lowest = self.scores[row * self.width];
        let mut best = T::Vector::<S>::splat(simd, lowest);
        self.each_vector(
            simd,
            row,
            lowest,
            #[inline(always)]
            |_, entries| best = best.max(entries),
        );
        best.reduce_max()
    }

    pub fn maxima(self, out: &mut [f64]) {
        vectorized!(simd => for (row, out) in out.iter_mut().enumerate() {
            *out = self.maximum(simd, row).to_f64();
        });
    }

    pub fn sums(self, out: &mut [f64]) {
        #[inline(always)]
        fn run<S: Simd, T: Entry>(simd: S, rows: MatrixRows<'_, T>, out: &mut [f64]) {
            for (row, out) in out.iter_mut().enumerate() {
                let mut sums = T::Vector::<S>::splat(simd, T::default());
                rows.each_vector(
                    simd,
                    row,
                    T::default(),
                    #[inline(always)]
                    |_, entries| sums += entries,
                );
                *out = sums.reduce_sum().to_f64();
            }
        }
        vectorized!(simd => run(simd, self, out));
    }

    /// At least the number of a row's entries from `least` up.
    #[inline(always)]
    fn count_reaching<S: Simd>(self, simd: S, row: usize, least: T) -> usize {
        let mut count = 0;
        self.each_vector(
            simd,
            row,
            T::LOWEST,
            #[inline(always)]
            |_, entries| count += entries.simd_ge(least).to_bitmask().count_ones() as usize,
        );
        count
    }

    /// How many columns rank above `class`. Of equal scores, the later column does.
    #[inline(always)]
    fn count_ahead<S: Simd>(self, simd: S, row: usize, class: usize) -> usize {
        let (own, mut ahead) = (self.scores[row * self.width + class], 0);
        let below =
            |column: usize, first: usize| (1u64 << column.saturating_sub(first).min(16)) - 1;
        self.each_vector(
            simd,
            row,
            T::LOWEST,
            #[inline(always)]
            |first, entries| {
                let mut wins = entries.simd_gt(own).to_bitmask();
                let ties = entries.simd_eq(own).to_bitmask();
                if self.width <= 16 || ties != 0 {
                    wins |= ties & !below(class + 1, first);
                }
                ahead += (wins & below(self.width, first)).count_ones() as usize;
            },
        );
        ahead
    }

    /// The column of a row's first entry that equals `best`, and whether the row has a NaN.
    #[inline(always)]
    fn find<S: Simd>(self, simd: S, row: usize, best: T) -> (usize, bool) {
        let (mut winner, mut nans) = (usize::MAX, false);
        self.each_vector(
            simd,
            row,
            best,
            #[inline(always)]
            |first, entries| {
                let found = entries.simd_eq(best).to_bitmask();
                winner = winner.min(std::hint::select_unpredictable(
                    found == 0,
                    usize::MAX,
                    first + found.trailing_zeros() as usize,
                ));
                nans |= entries.simd_ne(entries).any_true();
            },
        );
        (winner, nans)
    }

    /// For each row, the column of its first maximum, and how many columns rank above its class.
    /// No score is NaN.
    pub fn tops_and_ranks(self, classes: &[u32], out: &mut [[u32; 2]]) {
        vectorized!(simd => for (row, (out, &class)) in out.iter_mut().zip(classes).enumerate() {
            let top = self.find(simd, row, self.maximum(simd, row)).0;
            *out = [top as u32, self.count_ahead(simd, row, class as usize) as u32];
        });
    }

    /// Each row's sum, and its sum of squares. An entry is squared as at least `least`, which
    /// keeps the slow arithmetic of subnormal numbers away.
    pub fn sums_and_squares(self, least: T, out: &mut [[f64; 2]]) {
        #[inline(always)]
        fn run<S: Simd, T: Entry>(
            simd: S,
            rows: MatrixRows<'_, T>,
            least: T,
            out: &mut [[f64; 2]],
        ) {
            let zero = T::Vector::<S>::splat(simd, T::default());
            for (row, out) in out.iter_mut().enumerate() {
                let ([mut sums, mut squares], mut totals) = ([zero; 2], [0.0; 2]);
                rows.each_vector(
                    simd,
                    row,
                    T::default(),
                    #[inline(always)]
                    |first, entries| {
                        // Small terms would be lost in a long sum of float32.
                        if first % 1024 == 0 && first > 0 {
                            totals[0] += std::mem::replace(&mut sums, zero).reduce_sum().to_f64();
                            totals[1] +=
                                std::mem::replace(&mut squares, zero).reduce_sum().to_f64();
                        }
                        sums += entries;
                        squares += entries.max(least) * entries.max(least);
                    },
                );
                *out = [
                    totals[0] + sums.reduce_sum().to_f64(),
                    totals[1] + squares.reduce_sum().to_f64(),
                ];
            }
        }
        vectorized!(simd => run(simd, self, least, out));
    }

    /// One for each row in which fewer than `k` columns rank above its class. The scores are
    /// finite.
    pub fn are_in_top(self, k: usize, classes: &[u32], out: &mut [f64]) {
        #[inline(always)]
        fn run<S: Simd, T: Entry>(
            simd: S,
            rows: MatrixRows<'_, T>,
            k: usize,
            classes: &[u32],
            out: &mut [f64],
        ) {
            for (row, (out, &class)) in out.iter_mut().zip(classes).enumerate() {
                let own = rows.scores[row * rows.width + class as usize];
                // Most long rows are in the top even if they lose every tie, which is quick to see.
                let is_surely_in = rows.width > 64 && rows.count_reaching(simd, row, own) <= k;
                *out = f64::from(is_surely_in || rows.count_ahead(simd, row, class as usize) < k);
            }
        }
        vectorized!(simd => run(simd, self, k, classes, out));
    }

    /// The column of each row's first maximum, or `has_nan`.
    pub fn argmax(self, has_nan: i32, out: &mut [i32]) {
        #[inline(always)]
        fn run<S: Simd, T: Entry>(simd: S, rows: MatrixRows<'_, T>, has_nan: i32, out: &mut [i32]) {
            for (row, out) in out.iter_mut().enumerate() {
                let (winner, nans) = rows.find(simd, row, rows.maximum(simd, row));
                *out = if nans { has_nan } else { winner as i32 };
            }
        }
        vectorized!(simd => run(simd, self, has_nan, out));
    }
}

#[cold]
fn padded<T: Entry>(entries: &[T]) -> [T; 16] {
    std::array::from_fn(|lane| entries.get(lane).copied().unwrap_or_default())
}
