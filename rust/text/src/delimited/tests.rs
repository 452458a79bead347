use fourfold_core::runtime::{cpu_levels, set_cpu_level};

use super::*;
use crate::columns::Spelling;
use crate::testing::{Random, Rows, read, rows, values};

const CSV: Dialect = Dialect { separator: b',', quoting: Quoting::Always(b'"') };
const SPARK: Dialect = Dialect { separator: b',', quoting: Quoting::Always(b'\\') };
const TSV: Dialect = Dialect { separator: b'\t', quoting: Quoting::WhereClear };
const RAW: Dialect = Dialect { separator: b'\t', quoting: Quoting::Never };

fn format(dialect: Dialect, width: usize, places: &[usize]) -> Delimited {
    let wanted = places.iter().map(|&place| (place, Role::Label)).collect();
    Delimited::new(dialect, width, &[], wanted, values()).unwrap()
}

fn pairs(dialect: Dialect, text: &str) -> Result<Rows, (Kind, usize)> {
    read(&format(dialect, 2, &[0, 1]), text.as_bytes(), 3)
}

#[test]
fn quotes_open_only_at_the_start_of_a_field() {
    let text = "5\" disk,\"a,\"\"b\"\"\"\r\n\n \"two\nlines\" ,\r,\nx,\"so\" on\n";
    let expected: [(_, &[_]); _] =
        [(0, &["5\" disk", "a,\"b\""]), (2, &["two\nlines", ""]), (5, &["x", "\"so\" on"])];
    assert_eq!(pairs(CSV, text), rows(&expected));
    assert_eq!(pairs(CSV, "a,b\n\"c,d\ne\" f,g\n"), Err((Kind::UnclosedQuote, 1)));
}

#[test]
fn an_escape_character_has_to_be_named() {
    let text = "\"5\\\"\",\"C:\\\\\"\n\"\",\\N\n";
    assert_eq!(pairs(SPARK, text), rows(&[(0, &["5\"", "C:\\"]), (1, &["", "\\N"])]));
    assert_eq!(pairs(CSV, text), Err((Kind::EscapedQuote, 0)));
}

#[test]
fn in_tsv_the_number_of_fields_says_what_a_quote_is() {
    assert_eq!(pairs(TSV, "\"a\nb\"\tc\n"), rows(&[(0, &["a\nb", "c"])]));
    assert_eq!(pairs(TSV, "\"a\tb\"\n"), rows(&[(0, &["\"a", "b\""])]));
    assert_eq!(pairs(TSV, "\"\ta\n\"\tb\n"), rows(&[(0, &["\"", "a"]), (1, &["\"", "b"])]));
    assert_eq!(pairs(TSV, "\"a\tb\nc\"\td\n"), Err((Kind::DoubtfulQuote, 0)));
}

#[test]
fn rows_may_be_longer_than_the_index() {
    let row = format!("{},a{},b\n", "x".repeat(40_000), ",".repeat(30_000));
    let read = read(&format(CSV, 30_003, &[30_002, 1]), row.repeat(2).as_bytes(), 50_000);
    assert_eq!(read, rows(&[(0, &["b", "a"]), (1, &["b", "a"])]));
}

/// One row and one field at a time, with no bits and no remembered values.
fn read_plainly(dialect: Dialect, width: usize, places: &[usize], text: &[u8]) -> Option<Rows> {
    let (mut rows, mut row) = (Vec::new(), Row::default());
    while row.next < text.len() {
        dialect.split(text, row.next, true, Some(width), &mut row).ok()?;
        if !dialect.is_blank(&text[row.start..row.next]) {
            (row.fields == width).then_some(())?;
            let value = |&place: &usize| {
                Some(
                    str::from_utf8(&dialect.text(row.span(place).of(text)).ok()?)
                        .ok()?
                        .trim()
                        .into(),
                )
            };
            let values = places.iter().map(value).collect::<Option<_>>()?;
            rows.push((lines::count(&text[..row.start]), values));
        }
    }
    Some(rows)
}

#[test]
fn random_text_is_read_by_the_rules_at_any_level_and_block_size() {
    const USUAL: [&str; 8] = [
        "",
        "a",
        "ab",
        "\"a\"",
        "\"\"",
        "\"a|\"\"b\"",
        "\"a\r\nb\"",
        "a label of thirty-two bytes or more",
    ];
    const ODD: [&str; 9] = ["\"", "\\\"", "\\", " ", "\r", "\n", "|", "\"\"", "\0"];
    let (mut random, mut accepted) = (Random(1), 0);
    for _ in 0..3000 {
        set_cpu_level(random.pick(&cpu_levels())).unwrap();
        let (dialect, width) = (random.pick(&[CSV, SPARK, TSV, RAW]), random.pick(&[1, 2, 3, 30]));
        let places: Vec<_> = (0..3).map(|_| random.below(width)).collect();
        let mut text = String::new();
        for _ in 0..random.below(20) {
            let fields: Vec<_> = (0..width).map(|_| random.pick(&USUAL)).collect();
            text += &(fields.join("|") + random.pick(&["\n", "\n", "\r\n", "\r", "\n\n"]));
        }
        for _ in 0..random.below(3).min(text.len()) {
            text.insert_str(random.below(text.len()), random.pick(&ODD));
        }
        let text = text.replace('|', &char::from(dialect.separator).to_string());
        let expected = read_plainly(dialect, width, &places, text.as_bytes());
        for step in [1 + random.below(200), usize::MAX] {
            let found = read(&format(dialect, width, &places), text.as_bytes(), step);
            assert_eq!(found.ok(), expected, "{dialect:?} {step} {text:?}");
        }
        accepted += usize::from(expected.is_some());
    }
    assert!(accepted > 1000);
}
