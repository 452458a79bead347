//! A column of scores or weights.

use super::{Refusal, Span, Spelling, Values};
use crate::Kind;

/// What spreadsheets, databases, R and C libraries write for a missing number, besides `NaN`.
const NO_NUMBER: [&str; 13] = [
    "NA", "N/A", "n/a", "#N/A", "#NA", "#N/A N/A", "NULL", "null", "\\N", "1.#IND", "-1.#IND",
    "1.#QNAN", "-1.#QNAN",
];

/// The decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
    /// A point, except that one which may mark thousands is refused.
    DoubtfulPoint,
}

impl Mark {
    /// The one that a number proves. `1,200` and `1.200` prove none.
    pub(crate) fn shown_by(number: &[u8]) -> Option<Self> {
        [(Self::Point, b'.'), (Self::Comma, b',')].into_iter().find_map(|(mark, sign)| {
            let is_shown = number.contains(&sign) && !may_mark_thousands(number, sign);
            (is_shown && mark.parse(number).is_ok()).then_some(mark)
        })
    }

    #[inline(always)]
    fn parse(self, number: &[u8]) -> Result<f64, Kind> {
        let parsed = match self {
            Self::DoubtfulPoint if may_mark_thousands(number, b'.') => {
                return Err(Kind::DoubtfulPoint);
            }
            Self::Point | Self::DoubtfulPoint => fast_float2::parse(number).ok(),
            Self::Comma => parse_with_comma(number),
        };
        parsed.ok_or(Kind::NotANumber)
    }
}

fn parse_with_comma(number: &[u8]) -> Option<f64> {
    let swapped = number.iter().map(|&byte| match byte {
        b',' => b'.',
        b'.' => b',',
        other => other,
    });
    let mut room = [0; 32];
    let Some(short) = room.get_mut(..number.len()) else {
        return fast_float2::parse(swapped.collect::<Vec<_>>()).ok();
    };
    short.iter_mut().zip(swapped).for_each(|(own, byte)| *own = byte);
    fast_float2::parse(short).ok()
}

fn may_mark_thousands(number: &[u8], sign: u8) -> bool {
    let ([b'-' | b'+', digits @ ..] | digits) = number;
    let [b'1'..=b'9', before @ .., own, a, b, c] = digits else { return false };
    *own == sign && before.len() < 3 && before.iter().chain([a, b, c]).all(u8::is_ascii_digit)
}

#[derive(Debug, Default)]
pub struct Numbers {
    /// NaN stands for a missing one.
    pub values: Vec<f64>,
    pub has_missing: bool,
}

impl Numbers {
    pub(super) fn extend(
        &mut self,
        text: &[u8],
        spans: &[Span],
        spelling: &dyn Spelling,
        values: &Values,
    ) -> Result<(), Refusal> {
        // A text for null, such as -999, may well be a number.
        let may_be_null = values.nulls.iter().any(|own| values.mark.parse(own.as_bytes()).is_ok());
        self.values.reserve(spans.len());
        for (index, span) in spans.iter().enumerate() {
            let written = span.of(text);
            let number = match values.mark.parse(written.strip_suffix(b"\r").unwrap_or(written)) {
                Ok(number) if !may_be_null => number,
                _ => decoded(written, spelling, values).map_err(|kind| (kind, index))?,
            };
            self.has_missing |= number.is_nan();
            self.values.push(number);
        }
        Ok(())
    }
}

#[inline(never)]
fn decoded(written: &[u8], spelling: &dyn Spelling, values: &Values) -> Result<f64, Kind> {
    let text = spelling.text(written)?;
    let Some(text) = values.present(&text)? else { return Ok(f64::NAN) };
    match spelling.literal(written).map_or_else(|| values.mark.parse(text.as_bytes()), Ok) {
        Err(_) if NO_NUMBER.contains(&text) => Ok(f64::NAN),
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_with_one_meaning_shows_its_mark() {
        for (number, mark) in [
            ("0.200", Some(Mark::Point)),
            ("1234.500", Some(Mark::Point)),
            ("-1,5e3", Some(Mark::Comma)),
            ("1.200", None),
            ("-12,345", None),
            ("1.200,5", None),
            ("350", None),
        ] {
            assert_eq!(Mark::shown_by(number.as_bytes()), mark, "{number}");
        }
    }

    #[test]
    fn the_other_mark_is_refused() {
        assert_eq!(Mark::Comma.parse(b"1,200"), Ok(1.2));
        assert_eq!(Mark::Comma.parse(b"1.200"), Err(Kind::NotANumber));
        assert_eq!(Mark::Point.parse(b"1,200"), Err(Kind::NotANumber));
        assert_eq!(Mark::DoubtfulPoint.parse(b"1.200"), Err(Kind::DoubtfulPoint));
        assert_eq!(Mark::DoubtfulPoint.parse(b"1.25"), Ok(1.25));
    }
}
