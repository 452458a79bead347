//! Hashes cluster ids into buckets. Saved counts depend on this hash, so it never changes.
//!
//! A bucket is a union of whole clusters. So two ids may share one, but one id may never be in two,
//! whatever its type: `7`, `7.0` and `"7"` hash alike.

use crate::column::{Column, Number, Piece, Scratch, Value, Values};
use crate::runtime::{Threads, blocks, interruption, memory};
use crate::{Error, Result};

const BUCKET_BITS: u32 = 10;
const NO_BUCKET: u16 = u16::MAX;

#[inline(always)]
fn of_bits(bits: u64) -> u16 {
    let mixed = (bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> (64 - BUCKET_BITS)) as u16
}

#[inline(always)]
fn of_float(float: f64) -> u16 {
    match float {
        _ if float.is_nan() => NO_BUCKET,
        _ if float as i128 as f64 == float => of_bits(float as i128 as u64),
        _ => of_bits(float.to_bits()),
    }
}

fn of_text(text: &[u8]) -> u16 {
    let text = text.trim_ascii();
    let Some(first) = text.first() else { return NO_BUCKET };
    let may_be_a_number = matches!(first, b'0'..=b'9' | b'-' | b'+');
    if let Some(Ok(text)) = may_be_a_number.then(|| str::from_utf8(text)) {
        if let Ok(whole) = text.parse::<i128>() {
            return of_bits(whole as u64);
        }
        // A code such as 12e345 is no number that a column could hold.
        if let Some(float) =
            text.parse::<f64>().ok().filter(|float| float.is_normal() || !text.contains(['e', 'E']))
        {
            return of_float(float);
        }
    }
    of_bits(text.iter().fold(0, |hash: u64, &byte| {
        (hash.rotate_left(5) ^ u64::from(byte)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }))
}

#[inline(always)]
fn of_value(value: Value<'_>) -> u16 {
    match value {
        Value::Bool(flag) => of_bits(flag.into()),
        Value::Int(whole) => of_bits(whole as u64),
        Value::Large(whole) => of_bits(whole),
        Value::Float(float) => of_float(float),
        Value::Text(text) => of_text(text),
        _ => NO_BUCKET,
    }
}

/// The bucket of each row. If `may_lack_ids`, the rows without one are one cluster.
pub fn buckets(ids: &Column<'_>, may_lack_ids: bool, threads: Threads) -> Result<Vec<u16>> {
    let mut buckets = hash_all(ids, threads)?;
    if may_lack_ids {
        let gaps = buckets.iter_mut().enumerate().filter(|(_, own)| **own == NO_BUCKET);
        for (row, own) in gaps {
            if !ids.with_value(row, &mut |value| matches!(value, Value::Unsupported(_))) {
                *own = 0;
            }
        }
    }
    let is_complete =
        vectorized!(_ => buckets.iter().fold(0, |top, &own| top.max(own))) < NO_BUCKET;
    let gap = (!is_complete).then(|| buckets.iter().position(|&own| own == NO_BUCKET)).flatten();
    gap.map_or(Ok(buckets), |row| Err(no_id(ids, row)))
}

#[cold]
fn no_id(ids: &Column<'_>, row: usize) -> Error {
    let found = ids.with_value(row, &mut |value| match value {
        Value::Unsupported(found) => found.into(),
        _ => String::from("no id"),
    });
    fault!(MissingCluster, argument: ids.name, row: row, value: found)
}

fn hash_all(ids: &Column<'_>, threads: Threads) -> Result<Vec<u16>> {
    const STRETCH: usize = 1 << 18;
    let mut all = memory::zeros(ids.len(), "the cluster of each row")?;
    let threads = threads.only_if(ids.is_shareable()).for_work(2 * ids.len() * ids.row_cost());
    threads.map(blocks(0..ids.len(), STRETCH).zip(all.chunks_mut(STRETCH)), |(rows, out)| {
        ids.pieces(rows).try_for_each(|piece| hash_piece(&piece, &mut out[piece.place.clone()]))
    })?;
    Ok(all)
}

fn hash_piece(Piece { chunk, within, .. }: &Piece<'_, '_>, out: &mut [u16]) -> Result<()> {
    const BLOCK: usize = 2048;
    let (mut scratch, mut spelled) = (Scratch::default(), String::new());
    let of_entries = match &chunk.values {
        Values::Dictionary { entries, .. } if entries.len() <= within.len() => {
            hash_all(entries, Threads::ONE)?
        }
        _ => Vec::new(),
    };
    for (rows, out) in blocks(within.clone(), BLOCK).zip(out.chunks_mut(BLOCK)) {
        interruption::check_after(64 * rows.len())?;
        let has_nulls = chunk.may_have_nulls(rows.clone(), &mut scratch);
        match &chunk.values {
            _ if !has_nulls && let Some(slice) = chunk.slice(rows.clone(), &mut scratch) => {
                each_slice!(slice, ids => out.iter_mut().zip(ids).for_each(|(out, id)| *out = of_value(id.value())));
            }
            Values::Dictionary { positions, .. } if !has_nulls && !of_entries.is_empty() => {
                let bucket = |place| match place {
                    Value::Int(place) => {
                        of_entries.get(place as usize).copied().unwrap_or(NO_BUCKET)
                    }
                    _ => NO_BUCKET,
                };
                each_slice!(positions.read(rows, &mut scratch), places => {
                    out.iter_mut().zip(places).for_each(|(out, place)| *out = bucket(place.value()));
                });
            }
            Values::Text(text) if !has_nulls => {
                rows.zip(out).for_each(|(row, out)| *out = of_value(text.value(row, &mut spelled)));
            }
            _ => rows.zip(out).for_each(|(row, out)| *out = chunk.with_value(row, &mut of_value)),
        }
    }
    Ok(())
}
