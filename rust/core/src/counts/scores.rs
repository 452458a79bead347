//! The distinct scores, highest first, with the weight of the positives and negatives at each.

use std::ops::{Deref, Range};

use super::{Amount, Amounts, Counts};
use crate::Result;
use crate::column::{Dtype, Value};
use crate::labels::Union;
use crate::runtime::{Threads, blocks, in_vectors, interruption, memory};

/// How scores map to *keys*: integers that rise as scores fall, and are equal just when they are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scale {
    /// Any score that float64 holds exactly.
    #[default]
    Float,
    Signed,
    Unsigned,
}

const ZERO_KEY: u64 = i64::MAX as u64;

impl Scale {
    pub fn of(dtype: Dtype) -> Self {
        match dtype {
            Dtype::I64 => Self::Signed,
            Dtype::U64 => Self::Unsigned,
            _ => Self::Float,
        }
    }

    #[inline(always)]
    pub fn signed_key(score: i64) -> u64 {
        ZERO_KEY.wrapping_sub(score as u64)
    }

    /// A float's size orders like its bits. Giving them the sign makes -0.0 and 0.0 one key.
    #[inline(always)]
    pub fn float_key(score: f64) -> u64 {
        let size = score.abs().to_bits() as i64;
        Self::signed_key(if score < 0.0 { -size } else { size })
    }

    #[inline(always)]
    pub fn score(self, key: u64) -> Value<'static> {
        let signed = ZERO_KEY.wrapping_sub(key) as i64;
        match self {
            Self::Float => {
                Value::Float(f64::from_bits(signed.unsigned_abs() | (signed & i64::MIN) as u64))
            }
            Self::Signed => Value::Int(signed),
            Self::Unsigned => i64::try_from(!key).map_or(Value::Large(!key), Value::Int),
        }
    }

    /// The score, or the nearest float to it.
    #[inline(always)]
    pub fn float(self, key: u64) -> f64 {
        match self.score(key) {
            Value::Float(float) => float,
            Value::Int(whole) => whole as f64,
            _ => !key as f64,
        }
    }

    /// The last key whose score is at least `threshold`, if any is.
    pub fn last_reaching(self, threshold: Value<'_>) -> Option<u64> {
        let [mut low, mut high] = match self {
            Self::Float => [f64::MAX, f64::MIN].map(Self::float_key),
            _ => [0, u64::MAX],
        };
        while low < high {
            let middle = high - (high - low) / 2;
            (low, high) =
                if self.reaches(middle, threshold) { (middle, high) } else { (low, middle - 1) };
        }
        self.reaches(low, threshold).then_some(low)
    }

    /// Whether the score with this key is at least `threshold`, compared exactly.
    fn reaches(self, key: u64, threshold: Value<'_>) -> bool {
        let whole = |value: Value<'_>, round: fn(f64) -> f64| match value {
            Value::Float(float) => round(float) as i128,
            Value::Int(whole) => whole.into(),
            Value::Large(whole) => whole.into(),
            _ => i128::MAX,
        };
        match (self.score(key), threshold) {
            (Value::Float(score), Value::Float(threshold)) => score >= threshold,
            (score, _) => whole(score, f64::floor) >= whole(threshold, f64::ceil),
        }
    }

    /// The key of a score, if this scale holds it exactly.
    pub fn key(self, score: Value<'_>) -> Option<u64> {
        let whole: i128 = match score {
            Value::Float(float) if self == Self::Float => {
                return float.is_finite().then(|| Self::float_key(float));
            }
            Value::Float(float) if float.fract() == 0.0 => float as i128,
            Value::Int(whole) => whole.into(),
            Value::Large(whole) => whole.into(),
            _ => return None,
        };
        match self {
            Self::Float => (whole as f64 as i128 == whole).then(|| Self::float_key(whole as f64)),
            Self::Signed => i64::try_from(whole).ok().map(Self::signed_key),
            Self::Unsigned => u64::try_from(whole).ok().map(|whole| !whole),
        }
    }
}

/// Consecutive thresholds, with the weight of the rows that score at least as high as each.
pub struct Steps<'s> {
    /// Empty unless they were asked for.
    pub keys: &'s [u64],
    /// Both start with the value for the threshold before these.
    pub tp: &'s [f64],
    pub fp: &'s [f64],
}

/// What every curve and area is a formula over: the thresholds, from the highest down.
///
/// They come in pieces, which threads can sweep apart. Where the pieces meet depends only on the
/// data, so sums over them round alike on every machine.
pub trait Ranking: Sync {
    fn scale(&self) -> Scale;

    /// At least the number of thresholds.
    fn most_thresholds(&self) -> usize;

    /// The exact number, which may take a pass over the piece.
    fn thresholds_in(&self, piece: usize) -> usize;

    /// `[tp, fp]` before each piece, and after the last.
    fn milestones(&self) -> &[[f64; 2]];

    fn sweep_piece(&self, piece: usize, with_keys: bool, visit: &mut dyn FnMut(Steps<'_>));

    fn pieces(&self) -> usize {
        self.milestones().len() - 1
    }

    /// The weight of all positives and of all negatives.
    fn totals(&self) -> [f64; 2] {
        self.milestones()[self.pieces()]
    }

    fn sweep(&self, with_keys: bool, visit: &mut dyn FnMut(Steps<'_>)) {
        (0..self.pieces()).for_each(|piece| self.sweep_piece(piece, with_keys, visit));
    }
}

/// A ranking whose pieces and steps are all of the full length, and which knows the exact amounts
/// at each score. Sums over it round alike however the scores are held.
pub trait DistinctScores: Ranking + Send {
    /// Each score as a float, with the weight of its positives and of its negatives.
    fn each(&self, visit: &mut dyn FnMut(f64, [f64; 2])) -> Result<()>;

    /// [`Ranking::totals`], as integers where they are.
    fn exact_totals(&self) -> Amounts;

    fn to_counts(&self, threads: Threads) -> Result<ScoreCounts>;
}

pub const PIECE: usize = 1 << 16;
/// The most thresholds in one [`Steps`].
pub const MOST_STEPS: usize = 512;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ScoreCounts {
    pub scale: Scale,
    /// Rising.
    pub keys: Vec<u64>,
    /// For each key, the weight of its positives and then of its negatives.
    pub amounts: Amounts,
}

impl ScoreCounts {
    pub const BYTES_A_SCORE: usize = 24;

    pub fn new<A: Amount>(scale: Scale, mut keys: Vec<u64>, mut amounts: Vec<[A; 2]>) -> Self {
        keys.shrink_to_fit();
        amounts.shrink_to_fit();
        Self { scale, keys, amounts: A::wrap(amounts.into_flattened()) }
    }

    /// The weight of the positives and of the negatives among some of the scores.
    pub fn sum(&self, scores: Range<usize>) -> Amounts {
        each_amount!(&self.amounts, all => {
            Amount::wrap(sum_pairs(&all.as_chunks().0[scores]).to_vec())
        })
    }

    pub fn ranking(&self) -> impl DistinctScores {
        Summed::new(self)
    }

    fn keys_on(&self, scale: Scale) -> Option<std::borrow::Cow<'_, [u64]>> {
        if scale == self.scale {
            return Some(self.keys.as_slice().into());
        }
        self.keys.iter().map(|&key| scale.key(self.scale.score(key))).collect()
    }
}

fn sum_pairs<A: Amount>(pairs: &[[A; 2]]) -> [A; 2] {
    in_vectors(
        #[inline(always)]
        || pairs.iter().fold([A::default(); 2], |sum, pair| [sum[0] + pair[0], sum[1] + pair[1]]),
    )
}

impl Counts for ScoreCounts {
    fn plus(&self, other: &Self) -> Result<Self> {
        let own = (self.scale == other.scale).then_some(self.scale);
        let mut scales = own.into_iter().chain([Scale::Float, Scale::Signed, Scale::Unsigned]);
        let Some((scale, first, second)) =
            scales.find_map(|scale| Some((scale, self.keys_on(scale)?, other.keys_on(scale)?)))
        else {
            refuse!(
                "No one numeric type holds all these scores exactly. Give every batch the same \
                 dtype."
            );
        };
        let union = Union::new(first.len(), second.len(), |a, b| first[a].cmp(&second[b]))?;
        Ok(Self {
            scale,
            keys: union.gather(&first, &second, 1, 0)?,
            amounts: self.amounts.plus(&other.amounts, &union, 2)?,
        })
    }

    fn footprint(&self) -> usize {
        2 * size_of::<Self>() + Self::BYTES_A_SCORE * self.keys.len()
    }

    fn size(&self) -> usize {
        self.keys.len()
    }
}

/// Counts, owned or borrowed, with their milestones.
pub(super) struct Summed<C> {
    counts: C,
    milestones: Vec<[f64; 2]>,
}

impl<C: Deref<Target = ScoreCounts>> Summed<C> {
    pub fn new(counts: C) -> Self {
        let mut milestones = vec![[0.0; 2]];
        for piece in blocks(0..counts.keys.len(), PIECE) {
            let (before, own) = (milestones[milestones.len() - 1], counts.sum(piece));
            milestones.push([before[0] + own.real(0), before[1] + own.real(1)]);
        }
        Self { counts, milestones }
    }
}

impl<C: Deref<Target = ScoreCounts> + Send + Sync> DistinctScores for Summed<C> {
    fn each(&self, visit: &mut dyn FnMut(f64, [f64; 2])) -> Result<()> {
        let ScoreCounts { scale, keys, amounts } = &*self.counts;
        for (at, &key) in keys.iter().enumerate() {
            interruption::check_at(at)?;
            visit(scale.float(key), [amounts.real(2 * at), amounts.real(2 * at + 1)]);
        }
        Ok(())
    }

    fn exact_totals(&self) -> Amounts {
        self.counts.sum(0..self.counts.keys.len())
    }

    fn to_counts(&self, _: Threads) -> Result<ScoreCounts> {
        memory::check_room(self.counts.footprint(), "so many thresholds")?;
        Ok(self.counts.clone())
    }
}

impl<C: Deref<Target = ScoreCounts> + Sync> Ranking for Summed<C> {
    fn scale(&self) -> Scale {
        self.counts.scale
    }

    fn most_thresholds(&self) -> usize {
        self.counts.keys.len()
    }

    fn thresholds_in(&self, piece: usize) -> usize {
        PIECE.min(self.counts.keys.len() - piece * PIECE)
    }

    fn milestones(&self) -> &[[f64; 2]] {
        &self.milestones
    }

    fn sweep_piece(&self, piece: usize, _with_keys: bool, visit: &mut dyn FnMut(Steps<'_>)) {
        fn run<A: Amount>(
            keys: &[u64],
            pairs: &[[A; 2]],
            before: [f64; 2],
            visit: &mut dyn FnMut(Steps<'_>),
        ) {
            let [mut tp, mut fp] = before.map(|start| vec![start; keys.len().min(MOST_STEPS) + 1]);
            // Summing within the piece, as the milestones did, ends exactly on the next milestone.
            let mut sum = [A::default(); 2];
            for (keys, pairs) in keys.chunks(MOST_STEPS).zip(pairs.chunks(MOST_STEPS)) {
                for ((tp, fp), pair) in tp[1..].iter_mut().zip(&mut fp[1..]).zip(pairs) {
                    sum = [sum[0] + pair[0], sum[1] + pair[1]];
                    (*tp, *fp) = (before[0] + sum[0].to_f64(), before[1] + sum[1].to_f64());
                }
                visit(Steps { keys, tp: &tp[..=keys.len()], fp: &fp[..=keys.len()] });
                (tp[0], fp[0]) = (tp[keys.len()], fp[keys.len()]);
            }
        }
        let ScoreCounts { keys, amounts, .. } = &*self.counts;
        let own = piece * PIECE..keys.len().min((piece + 1) * PIECE);
        each_amount!(amounts, all => {
            run(&keys[own.clone()], &all.as_chunks().0[own], self.milestones[piece], visit);
        });
    }
}
