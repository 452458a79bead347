//! The area under a curve that the caller gives as points.

use crate::Result;
use crate::column::{Column, Number, Scratch, Slice, read_numbers};
use crate::counts::PIECE;
use crate::runtime::{LANES, Threads, blocks, interruption, prefetch_beyond, sum_lanes};

const BLOCK: usize = 2048;

/// The area under the straight lines between points whose `x` only rises or only falls.
pub fn trapezoids(x: &Column<'_>, y: &Column<'_>, threads: Threads) -> Result<f64> {
    y.check_len(x.name, x.len())?;
    [x, y].into_iter().try_for_each(|column| column.numeric_dtype().map(drop))?;
    if x.len() < 2 {
        refuse!("An area needs at least two points, and x has {}.", x.len());
    }
    let threads = threads.only_if(x.is_shareable() && y.is_shareable()).for_work(16 * x.len());
    let pieces = threads.map(blocks(0..x.len() - 1, PIECE), |lines| {
        let mut readers = [x, y].map(Reader::new);
        Ok(blocks(lines, BLOCK).fold(Lines::default(), |lines, block| {
            let [xs, ys] = readers.each_mut().map(|reader| reader.read(block.start..block.end + 1));
            lines.plus(vectorized!(_ => match (xs, ys) {
                (Floats::Narrow(xs), Floats::Narrow(ys)) => Lines::between(xs, ys),
                (Floats::Narrow(xs), Floats::Wide(ys)) => Lines::between(xs, ys),
                (Floats::Wide(xs), Floats::Narrow(ys)) => Lines::between(xs, ys),
                (Floats::Wide(xs), Floats::Wide(ys)) => Lines::between(xs, ys),
            }))
        }))
    })?;
    match pieces.into_iter().fold(Lines::default(), Lines::plus) {
        Lines { rises: true, falls: true, .. } => {
            refuse!(ChangeOfDirection, argument: "x", row: turning_row(x)?)
        }
        Lines { twice_area, falls, .. } => Ok(if falls { -twice_area } else { twice_area } / 2.0),
    }
}

#[derive(Clone, Copy, Default)]
struct Lines {
    twice_area: f64,
    /// Whether `x` does so anywhere.
    rises: bool,
    falls: bool,
}

impl Lines {
    #[inline(always)]
    fn between(xs: &[impl Number], ys: &[impl Number]) -> Self {
        let [mut sums, mut widest, mut narrowest] = [[0.0; LANES]; 3];
        let mut add = |lane: usize, xs: [f64; 2], ys: [f64; 2]| {
            let width = xs[1] - xs[0];
            sums[lane] += width * (ys[0] + ys[1]);
            widest[lane] = if width > widest[lane] { width } else { widest[lane] };
            narrowest[lane] = if width < narrowest[lane] { width } else { narrowest[lane] };
        };
        let (len, mut first) = (xs.len() - 1, 0);
        while first + LANES <= len {
            let (xs, ys) = (&xs[first..][..=LANES], &ys[first..][..=LANES]);
            for lane in [0, LANES / 2] {
                prefetch_beyond(xs[lane..].as_ptr());
                prefetch_beyond(ys[lane..].as_ptr());
            }
            for lane in 0..LANES {
                add(lane, ends(xs, lane), ends(ys, lane));
            }
            first += LANES;
        }
        let rest = (first..len).map(|at| (ends(xs, at), ends(ys, at))).map(|(xs, ys)| Self {
            twice_area: (xs[1] - xs[0]) * (ys[0] + ys[1]),
            rises: xs[1] > xs[0],
            falls: xs[1] < xs[0],
        });
        let (rises, falls) = (sum_lanes(widest) > 0.0, sum_lanes(narrowest) < 0.0);
        rest.fold(Self { twice_area: sum_lanes(sums), rises, falls }, Self::plus)
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self {
            twice_area: self.twice_area + other.twice_area,
            rises: self.rises | other.rises,
            falls: self.falls | other.falls,
        }
    }
}

#[inline(always)]
fn ends(values: &[impl Number], line: usize) -> [f64; 2] {
    [values[line].to_f64(), values[line + 1].to_f64()]
}

/// The first row at which `x` has both risen and fallen.
#[cold]
fn turning_row(x: &Column<'_>) -> Result<usize> {
    let (mut reader, mut so_far) = (Reader::new(x), Lines::default());
    for row in 1..x.len() {
        interruption::check_at(row)?;
        let [from, to] = match reader.read(row - 1..row + 1) {
            Floats::Narrow(xs) => ends(xs, 0),
            Floats::Wide(xs) => ends(xs, 0),
        };
        so_far = so_far.plus(Lines { twice_area: 0.0, rises: to > from, falls: to < from });
        if so_far.rises && so_far.falls {
            return Ok(row);
        }
    }
    Ok(x.len())
}

enum Floats<'s> {
    Narrow(&'s [f32]),
    Wide(&'s [f64]),
}

/// Reads floats where they lie, and converts anything else.
struct Reader<'c> {
    column: &'c Column<'c>,
    scratch: [Scratch; 2],
    converted: Vec<f64>,
}

impl<'c> Reader<'c> {
    fn new(column: &'c Column<'c>) -> Self {
        Self { column, scratch: Default::default(), converted: Vec::new() }
    }

    fn read(&mut self, rows: std::ops::Range<usize>) -> Floats<'_> {
        let [first, second] = &mut self.scratch;
        match self.column.complete_slice(rows.clone(), first) {
            Some(Slice::F32(floats)) => Floats::Narrow(floats),
            Some(Slice::F64(floats)) => Floats::Wide(floats),
            _ => {
                self.converted.resize(rows.len(), 0.0);
                read_numbers(self.column, rows, second, &mut self.converted);
                Floats::Wide(&self.converted)
            }
        }
    }
}
