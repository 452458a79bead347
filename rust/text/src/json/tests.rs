use super::*;
use crate::testing::{Random, read, rows, values};

fn format(layout: Layout) -> Json {
    let wanted = [("a.b".into(), Role::Label), ("s".into(), Role::Number)];
    Json::new(layout, &wanted, values()).unwrap()
}

#[test]
fn a_path_leads_through_objects_and_dotted_keys() {
    let text =
        b"{\"a\":{\"b\":1.10},\"s\":true}\n\n{\"a.b\":[\"\\u00e9\"],\"s\":\"2\"}\n{\"a\":7}\n";
    let expected = rows(&[(0, &["1.10", "1"]), (2, &["é", "2"]), (3, &["", ""])]);
    assert_eq!(read(&format(Layout::Lines), text, 9), expected);
    let paths = Layout::Lines.paths(text, true, &["absent".into()]);
    assert_eq!(paths.unwrap(), ["a.b", "s", "a"]);
}

#[test]
fn a_path_leads_through_a_list_to_its_one_value() {
    let text = b"{\"a\":[{\"b\":1}]}\n{\"a\":[]}\n{\"a\":[7, {\"c\":2}, {\"b\":3}]}\n";
    let expected = rows(&[(0, &["1", ""]), (1, &["", ""]), (2, &["3", ""])]);
    assert_eq!(read(&format(Layout::Lines), text, 9), expected);
    assert_eq!(Layout::Lines.paths(text, true, &["absent".into()]).unwrap(), ["a", "a.b", "a.c"]);
    let text = b"{\"a\":[{\"b\":1},{\"b\":2}]}\n";
    assert_eq!(read(&format(Layout::Lines), text, 9), Err((Kind::FieldTwice, 0)));
}

#[test]
fn the_items_of_a_list_are_read_as_single_values_are() {
    let roles = [("top", Role::ListOf(&Role::FoldedLabel)), ("p", Role::ListOf(&Role::Number))];
    let format = Json::new(Layout::Lines, &roles.map(|own| (own.0.into(), own.1)), values());
    let format = format.unwrap();
    let text = br#"{"top": [ "A,]" , 1.10,null], "p": [ 1e-1, NaN ,"2"]}
        {"top": [], "p": null}
        {"p": [3]}
    "#;
    let expected = [(0, &["[a,]|1.10|]", "[0.1||2]"][..]), (1, &["[]", ""]), (2, &["", "[3]"])];
    assert_eq!(read(&format, text, 9), rows(&expected));
    for (value, kind) in [
        ("1", Kind::NoList),
        ("{}", Kind::NoList),
        ("[1,[2]]", Kind::NestedList),
        (r#"[1,"x"]"#, Kind::NotANumber),
        (r#"["\ud83d"]"#, Kind::NotUtf8),
    ] {
        let text = format!("{{\"p\":[1,2]}}\n{{\"p\":{value}}}\n");
        assert_eq!(read(&format, text.as_bytes(), usize::MAX), Err((kind, 1)), "{value}");
    }
}

#[test]
fn an_array_is_read_in_blocks_of_any_size() {
    let text = b"\r\n {\"s\": 10},\r\n {\"a\":\r\n {\"b\": \"],\"}} , {\"s\": -1e2}\r\n]\r\n";
    for step in 1..text.len() {
        let expected = rows(&[(1, &["", "10"]), (2, &["],", ""]), (3, &["", "-100"])]);
        assert_eq!(read(&format(Layout::Array), text, step), expected);
        let cut_short = [&text[..step.min(text.len() - 3)], b"\n"].concat();
        assert!(read(&format(Layout::Array), &cut_short, 7).is_err());
    }
}

/// A line that is parsed alone has none before it to be compared with.
#[test]
fn random_lines_mean_together_what_they_mean_alone() {
    const VALUES: [&str; 12] = [
        "0",
        "-12",
        "0.25",
        "1e5",
        "null",
        "true",
        "NaN",
        "\"\"",
        "\"7\"",
        "\"\\u0037\"",
        "[3]",
        "\"000000000000000000000000000000000000000\"",
    ];
    const ODD: [&str; 13] = ["0", ".", "-", "e", "\"", "\\", " ", "\t", "\n", "\r", ",", "{", "]"];
    let (mut random, mut accepted, format) = (Random(1), 0, format(Layout::Lines));
    for _ in 0..5000 {
        let mut text = String::new();
        for _ in 0..6 {
            let [x, b, s, other] = [(); 4].map(|()| random.pick(&VALUES));
            let a = if random.below(4) == 0 { other.into() } else { format!("{{\"b\":{b}}}") };
            let a = if random.below(3) == 0 { format!("[{a}]") } else { a };
            text +=
                &format!("{{\"a key of more than thirty-two bytes\":{x},\"a\":{a}, \"s\":{s}}}\n");
        }
        if random.below(3) > 0 {
            text.insert_str(random.below(text.len()), random.pick(&ODD));
        }
        let alone =
            text.split_inclusive('\n').map(|line| read(&format, line.as_bytes(), usize::MAX));
        let values = |rows: Vec<(usize, _)>| rows.into_iter().map(|row| row.1).collect::<Vec<_>>();
        let expected = alone.collect::<Result<Vec<_>, _>>().map(|rows| values(rows.concat())).ok();
        assert_eq!(read(&format, text.as_bytes(), usize::MAX).ok().map(values), expected, "{text}");
        accepted += usize::from(expected.is_some());
    }
    assert!(accepted > 1000);
}
