//! Divides rows with weights into buckets, in one pass.
//!
//! Each part of the rows is dealt onto [`Piles`], one for each class of each bucket. That keeps the
//! rows in an order that the data alone decide, and with it the rounding of every sum.

use std::ops::Range;

use super::Reused;
use super::items::Item;
use super::piles::{Piles, join};
use super::slots::Slots;
use super::splitters::Splitters;
use crate::Result;
use crate::column::{Column, Scratch, read_numbers};
use crate::counts::{Key, Magnitude, PURPOSE};
use crate::metrics::RankedPairs;
use crate::runtime::{Threads, blocks, memory};
use crate::scan::encode::weights::{Weight, WeightReader};
use crate::scan::order::Scored;
use crate::scan::order::keys::{BLOCK, KeyReader, Score};
use crate::scan::order::rows::read_weights;

const BUCKET_ROWS: usize = 1 << 15;
const SAMPLES_A_BUCKET: usize = 16;

/// The pairs within each bucket, from the highest scores down.
pub fn compare<T: Score, W: Weight>(
    scored: &Scored<'_>,
    threads: Threads,
) -> Result<Vec<RankedPairs>> {
    let (rows, threads) = (scored.rows(), threads.for_work(64 * scored.rows()));
    let splitters = match (rows / BUCKET_ROWS).clamp(16, 1024).min(rows / 2048) {
        ..2 => Splitters::by_sign(),
        buckets => Splitters::new(
            &sample::<T>(scored.scores, buckets * SAMPLES_A_BUCKET),
            SAMPLES_A_BUCKET,
        ),
    };
    // The last pile is for the rows that are left out.
    let piles = 2 * splitters.len() + 1;
    let part_rows = (rows / 64).max(1 << 18).max(512 * piles).next_multiple_of(BLOCK).min(rows);
    let page = Piles::page_for(part_rows, piles);
    let (parts, spare) = (blocks(0..rows, part_rows), piles * page);
    let mut room = memory::zeros(rows + parts.len() * spare, PURPOSE)?;
    let parts = parts.zip(room.chunks_mut(part_rows + spare));
    let dealt = scored.readers(threads).map(parts, |(rows, room)| {
        let mut piles = Piles::new(room, piles, page);
        Ok((deal::<T, W>(scored, rows, &splitters, &mut piles)?, piles))
    })?;
    dealt.iter().try_fold(Magnitude::default(), |all, part| all.plus(part.0))?.check_not_zero()?;

    let buffers = Reused::<(Slots<_>, [Vec<_>; 2])>::default();
    threads.map(0..splitters.len(), |bucket| {
        let pages = [0, 1].map(|class| {
            dealt.iter().flat_map(|part| part.1.pages(2 * bucket + class)).collect::<Vec<_>>()
        });
        if splitters.holds_one_key(bucket) || pages.iter().any(Vec::is_empty) {
            let weight = |pages: Vec<_>| {
                pages.into_iter().map(Item::weight).fold(0.0, |sum, more| sum + more)
            };
            return Ok(RankedPairs::tied(pages.map(weight)));
        }
        buffers.with(|(slots, classes)| {
            pages.iter().zip(&mut *classes).try_for_each(|(pages, class)| join(pages, class))?;
            slots.compare(classes.each_ref().map(Vec::as_slice))
        })
    })
}

/// Keys from all over the column, sorted. They are not checked, and only steer the work.
fn sample<T: Score>(scores: &Column<'_>, len: usize) -> Vec<u64> {
    const RUN: usize = 2;
    let (mut sample, mut scratch) = (vec![T::default(); len], Scratch::default());
    let stride = scores.len() / (len / RUN);
    for (index, run) in sample.chunks_mut(RUN).enumerate() {
        // An uneven step does not keep hitting the same phase of a pattern that repeats.
        let start = index * stride + index.wrapping_mul(0x9e37_79b9) % (stride - RUN);
        read_numbers(scores, start..start + RUN, &mut scratch, run);
    }
    let usable =
        sample.into_iter().map(|score| if score.is_finite() { score } else { T::default() });
    let mut keys: Vec<_> = usable.map(|score| score.key().widened()).collect();
    keys.sort_unstable();
    keys
}

fn deal<T: Score, W: Weight>(
    scored: &Scored<'_>,
    rows: Range<usize>,
    splitters: &Splitters,
    piles: &mut Piles<'_>,
) -> Result<Magnitude> {
    let (mut reader, mut weighing) = (KeyReader::<T>::new(scored)?, WeightReader::<W>::default());
    let (mut keys, mut weights, mut of_row) = ([0; BLOCK], [0.0; BLOCK], [0; BLOCK]);
    let (mut magnitude, left_out) = (Magnitude::default(), 2 * splitters.len() as u32);
    for block in blocks(rows, BLOCK) {
        let (len, upcoming) = (block.len(), scored.upcoming(block.end + BLOCK));
        let (keys, weights, of_row) = (&mut keys[..len], &mut weights[..len], &mut of_row[..len]);
        reader.read(block.clone())?;
        magnitude = magnitude.plus(read_weights(&mut weighing, scored, block)?)?;
        vectorized!(_ => keys.iter_mut().zip(&reader.keys).for_each(|(wide, key)| *wide = key.widened()));
        splitters.find(keys, of_row);
        let given = reader.classes.positions.iter().zip(&weighing.weights);
        let (rows, positive) = (of_row.iter_mut().zip(&mut *weights).zip(given), reader.positive());
        vectorized!(_ => {
            let (positive, left_out) = (positive, left_out);
            for ((pile, weight), (&class, given)) in rows {
                let own = 2 * *pile + u32::from(class != positive);
                *weight = given.to_f64();
                *pile = if *weight == 0.0 { left_out } else { own };
            }
        });
        reader.incomplete.iter().for_each(|&place| of_row[place] = left_out);
        piles.deal(keys, weights, of_row, upcoming);
    }
    Ok(magnitude)
}
