//! The area under a curve that the caller gives as points.

use super::numbers::{lane_sum_of_steps, read_numbers};
use super::threads::{Threads, blocks};
use crate::Result;
use crate::column::{Column, Scratch};
use crate::counts::{PIECE, Steps};

const BLOCK: usize = 1024;

/// The area under the straight lines between points whose `x` only rises or only falls.
pub fn trapezoids(x: &Column<'_>, y: &Column<'_>, threads: Threads) -> Result<f64> {
    y.check_len(x.name, x.len())?;
    [x, y].into_iter().try_for_each(|column| column.numeric_dtype().map(drop))?;
    if x.len() < 2 {
        refuse!("An area needs at least two points, and x has {}.", x.len());
    }
    let threads = threads.only_if(x.is_shareable() && y.is_shareable()).for_work(16 * x.len());
    let pieces = threads.map(blocks(0..x.len() - 1, PIECE), |lines| {
        let (mut scratch, [mut xs, mut ys]) =
            (Scratch::default(), [(); 2].map(|()| vec![0.0; lines.len().min(BLOCK) + 1]));
        let (mut twice, mut firsts) = (0.0, [None; 2]);
        for block in blocks(lines, BLOCK) {
            let (xs, ys) = (&mut xs[..=block.len()], &mut ys[..=block.len()]);
            read_numbers(x, block.start..block.end + 1, &mut scratch, xs);
            read_numbers(y, block.start..block.end + 1, &mut scratch, ys);
            twice += lane_sum_of_steps(&Steps { keys: &[], tp: ys, fp: xs }, |y, x| {
                (x[1] - x[0]) * (y[0] + y[1])
            });
            for (first, sign) in
                firsts.iter_mut().zip([1.0, -1.0]).filter(|entry| entry.0.is_none())
            {
                let mut moves = xs.iter().zip(&xs[1..]).map(|(from, to)| sign * (to - from) > 0.0);
                if vectorized!(_ => moves.clone().fold(false, |any, moves| any | moves)) {
                    *first = moves.position(|moves| moves).map(|place| block.start + place + 1);
                }
            }
        }
        Ok((twice, firsts))
    })?;
    let [rise, fall] = [0, 1].map(|direction| pieces.iter().find_map(|piece| piece.1[direction]));
    if let (Some(rise), Some(fall)) = (rise, fall) {
        refuse!("x changes direction at row {}. Sort the points by x.", rise.max(fall));
    }
    let twice: f64 = pieces.iter().map(|piece| piece.0).sum();
    Ok(if fall.is_some() { -twice } else { twice } / 2.0)
}
