//! The one spelling of a label or a key.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Trimmed, with accents in composed form and, with `fold`, in lower case.
pub fn tidy_label(text: &str, fold: bool) -> Cow<'_, str> {
    let text = if fold { Cow::Owned(text.trim().to_lowercase()) } else { text.trim().into() };
    if text.is_ascii() { text } else { Cow::Owned(text.nfc().collect()) }
}

/// Trimmed, and `7` for `7.0`, which is how pandas writes it in a column that has a gap.
pub fn tidy_key(text: &str) -> &str {
    let text = text.trim();
    let Some(whole) = text.trim_end_matches('0').strip_suffix('.') else { return text };
    let digits = whole.strip_prefix('-').unwrap_or(whole).as_bytes();
    let is_plain = matches!(digits, [b'0'] | [b'1'..=b'9', ..])
        && digits.iter().all(u8::is_ascii_digit)
        && text.ends_with('0');
    if is_plain { whole } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_whole_key_loses_its_zeros() {
        for (written, key) in [(" 7.0", "7"), ("-70.00", "-70"), ("0.0", "0")] {
            assert_eq!(tidy_key(written), key);
        }
        for key in ["70", "007", "07.0", "1.10", "7.", ".0", "v1.0", "1.2.0"] {
            assert_eq!(tidy_key(key), key);
        }
    }

    #[test]
    fn labels_are_composed_and_folded() {
        assert_eq!(tidy_label("\u{a0}Cafe\u{301} ", false), "Café");
        assert_eq!(tidy_label("CAFE\u{301}", true), "café");
    }
}
