//! What a table holds for each pair of codes.

use bytemuck::Zeroable;

use crate::counts::Amount;

pub(super) trait Cell: Copy + Default + Zeroable + Send {
    type Weight: Copy;
    type Amount: Amount;

    fn add(&mut self, weight: Self::Weight);
    fn merge(&mut self, other: Self);
    fn rows(self) -> u64;
    fn amount(self) -> Self::Amount;

    /// That many rows, if rows have no weights.
    fn of_rows(_rows: u32) -> Option<Self> {
        None
    }
}

/// Narrow counters keep tables small. They are flushed before they can overflow.
impl Cell for u32 {
    type Weight = ();
    type Amount = i64;

    #[inline(always)]
    fn add(&mut self, (): ()) {
        *self += 1;
    }

    #[inline(always)]
    fn merge(&mut self, other: Self) {
        *self += other;
    }

    #[inline(always)]
    fn rows(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn amount(self) -> i64 {
        self.into()
    }

    #[inline(always)]
    fn of_rows(rows: u32) -> Option<Self> {
        Some(rows)
    }
}

/// The rows are counted too, since a row of weight zero still makes its labels present.
#[derive(Debug, Clone, Copy, Default, Zeroable)]
#[repr(C, align(16))]
pub(super) struct Weighted<A> {
    weight: A,
    rows: A,
}

impl<A: Amount> Cell for Weighted<A> {
    type Weight = A;
    type Amount = A;

    #[inline(always)]
    fn add(&mut self, weight: A) {
        self.merge(Self { weight, rows: A::of_rows(1) });
    }

    #[inline(always)]
    fn merge(&mut self, other: Self) {
        *self = Self { weight: self.weight + other.weight, rows: self.rows + other.rows };
    }

    #[inline(always)]
    fn rows(self) -> u64 {
        self.rows.to_f64() as u64
    }

    #[inline(always)]
    fn amount(self) -> A {
        self.weight
    }
}
