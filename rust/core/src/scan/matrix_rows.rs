//! Vector work along the rows of a block of scores.
//!
//! A row is taken 64 bytes at a time on every CPU, so that sums round alike on all. Its last,
//! partial vector reads on into the next row and masks that off, which needs no loop of its own.

use fearless_simd::{Select, Simd, SimdBase, SimdMask, f32x16, f64x8, i64x8, u64x8};

use super::order::Score;
use super::prefetch::prefetch;
use crate::column::Number;

pub trait Entry: Score + Number + PartialOrd {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;

    const LOWEST: Self;

    fn is_in_unit(self) -> bool;
}

macro_rules! entries {
    ($($entry:ident $vector:ident),*) => {$(
        impl Entry for $entry {
            type Vector<S: Simd> = $vector<S>;

            const LOWEST: Self = Self::MIN;

            #[inline(always)]
            fn is_in_unit(self) -> bool {
                (self >= Self::default()) & (self <= 1 as Self)
            }
        }
    )*};
}
entries!(f32 f32x16, f64 f64x8, i64 i64x8, u64 u64x8);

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
pub(super) use with_entries;

#[derive(Clone, Copy)]
pub struct MatrixRows<'s, T> {
    pub scores: &'s [T],
    pub width: usize,
}

impl<T: Entry> MatrixRows<'_, T> {
    /// Visits each vector of a row, after the column that it starts at. Lanes past the end of the
    /// row hold `filler`. Meanwhile the next block is fetched.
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
        let fetch = |first: usize| prefetch(rest.as_ptr().wrapping_add(self.scores.len() + first));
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
                let (own, mut ahead) = (rows.scores[row * rows.width + class as usize], 0);
                let below = |column: usize, first: usize| {
                    (1u64 << column.saturating_sub(first).min(16)) - 1
                };
                rows.each_vector(
                    simd,
                    row,
                    own,
                    #[inline(always)]
                    |first, entries| {
                        let mut wins = entries.simd_gt(own).to_bitmask();
                        let ties = entries.simd_eq(own).to_bitmask();
                        if ties != 0 {
                            wins |=
                                ties & below(rows.width, first) & !below(class as usize + 1, first);
                        }
                        ahead += wins.count_ones() as usize;
                    },
                );
                *out = f64::from(ahead < k);
            }
        }
        vectorized!(simd => run(simd, self, k, classes, out));
    }

    /// The column of each row's first maximum, or `has_nan`.
    pub fn argmax(self, has_nan: i32, out: &mut [i32]) {
        #[inline(always)]
        fn run<S: Simd, T: Entry>(simd: S, rows: MatrixRows<'_, T>, has_nan: i32, out: &mut [i32]) {
            for (row, out) in out.iter_mut().enumerate() {
                let (best, mut winner, mut nans) = (rows.maximum(simd, row), usize::MAX, false);
                rows.each_vector(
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
