//! Says which bucket a key belongs in. Buckets are ranges of keys with about equally many rows.
//!
//! The plain way is a binary search among splitters that come from a sample. A table over even
//! cells of the sample's range does the first steps of that search, and usually all of them.

use crate::counts::Scale;

const CELLS_A_SAMPLE: usize = 32;

pub struct Splitters {
    /// The first key of each bucket, and then padding for the search.
    firsts: Vec<u64>,
    buckets: usize,
    cells: Cells,
    /// The bucket of each cell's first key.
    of_cell: Vec<u16>,
    /// What is left of the search in the cell with the most buckets.
    steps: u32,
}

#[derive(Clone, Copy)]
struct Cells {
    least: u64,
    most: u64,
    shift: u32,
}

impl Cells {
    #[inline(always)]
    fn of(self, key: u64) -> u32 {
        ((key.max(self.least).min(self.most) - self.least) >> self.shift) as u32
    }

    fn first_key(self, cell: u32) -> u64 {
        self.least + (u64::from(cell) << self.shift)
    }
}

impl Splitters {
    /// The sample is sorted, and has `each` keys for each bucket.
    pub fn new(sample: &[u64], each: usize) -> Self {
        let (least, most) = (sample[0], sample[sample.len() - 1]);
        let bits = (CELLS_A_SAMPLE * sample.len()).min(1 << 16).ilog2();
        let shift = (most - least).bit_width().saturating_sub(bits);
        let cells = Cells { least, most, shift };

        let mut firsts = vec![0];
        for at in (each..sample.len()).step_by(each) {
            let key = sample[at];
            if key == sample[at - each / 2] || key == sample[at + each / 2] {
                // So frequent a key gets a bucket to itself, which takes no work.
                firsts.extend([key, key.wrapping_add(1)]);
            } else if cells.of(sample[at.saturating_sub(2 * each)]) < cells.of(key) {
                // Where a bucket starts with a cell, nothing is left to search.
                firsts.push(cells.first_key(cells.of(key)));
            } else {
                firsts.push(key);
            }
        }
        // Floats on the two sides of zero have keys that lie far apart.
        let zero = Scale::float_key(0.0);
        if least < zero && zero < most {
            firsts.push(cells.first_key(cells.of(zero)));
        }
        firsts.sort_unstable();
        firsts.dedup();

        let (mut of_cell, mut insiders, mut most_inside) = (Vec::new(), 0usize, 0);
        for (before, pair) in firsts.windows(2).enumerate() {
            let cell = cells.of(pair[1]);
            let is_inside = cell == 0 || pair[1] > cells.first_key(cell);
            insiders =
                if cell == cells.of(pair[0]) { insiders } else { 0 } + usize::from(is_inside);
            most_inside = most_inside.max(insiders);
            of_cell.resize(cell as usize + usize::from(is_inside), before as u16);
        }
        let buckets = firsts.len();
        of_cell.resize(cells.of(most) as usize + 1, buckets as u16 - 1);
        let steps = most_inside.bit_width();
        firsts.resize(buckets + (1 << steps), u64::MAX);
        Self { firsts, buckets, cells, of_cell, steps }
    }

    /// For so few rows that a sample would not pay.
    pub fn by_sign() -> Self {
        Self::new(&[0, u64::MAX], 2)
    }

    pub fn len(&self) -> usize {
        self.buckets
    }

    pub fn holds_one_key(&self, bucket: usize) -> bool {
        bucket + 1 < self.buckets && self.firsts[bucket + 1] - self.firsts[bucket] == 1
    }

    pub fn find(&self, keys: &[u64], buckets: &mut [u32]) {
        let (cells, of_cell, firsts) = (self.cells, &self.of_cell[..], &self.firsts[..]);
        vectorized!(_ => for (cell, &key) in buckets.iter_mut().zip(keys) {
            *cell = cells.of(key);
        });
        buckets.iter_mut().for_each(|cell| *cell = of_cell[*cell as usize].into());
        for step in (0..self.steps).rev().map(|power| 1 << power) {
            for (bucket, &key) in buckets.iter_mut().zip(keys) {
                let is_reached = firsts[(*bucket + step) as usize] <= key;
                *bucket += std::hint::select_unpredictable(is_reached, step, 0);
            }
        }
        if self.steps > 0 {
            // The highest key is not below the padding.
            let last = self.buckets as u32 - 1;
            vectorized!(_ => buckets.iter_mut().for_each(|bucket| *bucket = last.min(*bucket)));
        }
    }
}
