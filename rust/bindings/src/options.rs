//! Options become enums here, and a bad one is refused before any row is read.

use std::ops::RangeInclusive;

use fourfold_core::column::Value;
use fourfold_core::labels::{Label, Labels};
use fourfold_core::metrics::{Average, ZeroDivision};
use fourfold_core::scan::{Missing, Rules};
use fourfold_core::state::Threshold;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::error::{Failure, Outcome};
use crate::input::{Input, with_scalar};

/// An argument as the caller passed it.
pub type Given<'a, 'py> = &'a Bound<'py, PyAny>;

#[cold]
pub fn bad_option(name: &str, given: Given, allowed: &str) -> Failure {
    let given = given.repr().map_or_else(|_| "?".into(), |repr| repr.to_string());
    fault!(BadOption, argument: name, value: format_args!("{given:.80}"), listed: allowed).into()
}

/// The option with the given name. The name `"None"` stands for `None`.
pub fn choice<T: Copy>(name: &str, given: Given, options: &[(&str, T)]) -> Outcome<T> {
    let text = given
        .cast::<PyString>()
        .ok()
        .and_then(|text| text.to_str().ok())
        .filter(|&text| text != "None");
    let text = if given.is_none() { Some("None") } else { text };
    options.iter().find(|option| Some(option.0) == text).map(|option| option.1).ok_or_else(|| {
        let spell =
            |&(text, _): &(&str, T)| if text == "None" { text.into() } else { format!("{text:?}") };
        bad_option(
            name,
            given,
            &format!("one of {}", options.iter().map(spell).collect::<Vec<_>>().join(", ")),
        )
    })
}

pub fn flag(name: &str, given: Given) -> Outcome<bool> {
    given.extract().map_err(|_| bad_option(name, given, "True or False"))
}

pub fn number(
    name: &str,
    given: Given,
    allowed: &str,
    is_allowed: impl Fn(f64) -> bool,
) -> Outcome<f64> {
    given
        .extract()
        .ok()
        .filter(|&number| is_allowed(number))
        .ok_or_else(|| bad_option(name, given, allowed))
}

pub fn average(given: Given) -> Outcome<Option<Average>> {
    const AVERAGES: [(&str, Option<Average>); 6] = [
        ("binary", Some(Average::Binary)),
        ("macro", Some(Average::Macro)),
        ("micro", Some(Average::Micro)),
        ("weighted", Some(Average::Weighted)),
        ("samples", Some(Average::Samples)),
        ("None", None),
    ];
    choice("average", given, &AVERAGES)
}

pub fn zero_division(given: Given) -> Outcome<ZeroDivision> {
    if given.cast::<PyString>().is_ok_and(|text| text == "warn") {
        return Ok(ZeroDivision::Warn);
    }
    let is_allowed = |value: f64| value == 0.0 || value == 1.0 || value.is_nan();
    number("zero_division", given, "\"warn\", 0, 1 or NaN", is_allowed).map(ZeroDivision::Value)
}

pub fn beta(given: Given) -> Outcome<f64> {
    number("beta", given, "a number from 0 up", |beta| beta >= 0.0)
}

/// A single label. `None` comes back as [`Label::Null`].
pub fn label(name: &str, given: Given) -> Outcome<Label> {
    with_scalar(given, Label::new)
        .map_err(|_| bad_option(name, given, "text, a boolean or a whole number"))
}

pub fn labels(name: &'static str, given: Option<Given>) -> Outcome<Option<Labels>> {
    given.map(|given| Ok(Labels::listed(&Input::labels(name, given)?.column()?)?)).transpose()
}

pub fn missing(given: Given) -> Outcome<Missing> {
    choice("missing", given, &[("raise", Missing::Raise), ("drop", Missing::Drop)])
}

pub fn whole(name: &str, given: Given, allowed: RangeInclusive<usize>) -> Outcome<usize> {
    let wording = format!("a whole number from {} to {}", allowed.start(), allowed.end());
    let number = given.extract().ok().filter(|number| allowed.contains(number));
    number.ok_or_else(|| bad_option(name, given, &wording))
}

/// As [`zero_division`], for the objects, whose reports pass `None` to get no stand-in.
pub fn zero_division_or_none(given: Given) -> Outcome<ZeroDivision> {
    if given.is_none() { Ok(ZeroDivision::Undefined) } else { zero_division(given) }
}

pub fn ignore(given: Option<Given>) -> Outcome<Option<Label>> {
    let ignore = given.map(|given| label("ignore", given)).transpose()?;
    if ignore == Some(Label::Null) {
        refuse!(IgnoreIsMissing);
    }
    Ok(ignore)
}

pub fn digits(given: Option<Given>) -> Outcome<Option<usize>> {
    given.map(|given| whole("score_digits", given, 1..=15)).transpose()
}

pub fn threshold(given: Given, is_exact: bool) -> Outcome<Threshold> {
    let value = with_scalar(given, |value| match value {
        Value::Int(whole) => Some(Value::Int(whole)),
        Value::Large(whole) => Some(Value::Large(whole)),
        Value::Float(float) => Some(Value::Float(float)),
        Value::Bool(flag) => Some(Value::Int(flag.into())),
        _ => None,
    });
    let value = value.ok_or_else(|| bad_option("threshold", given, "a number"))?;
    Ok(Threshold { value, nearest_float: given.extract()?, is_exact })
}

/// The rules, and `classes=` in the caller's order.
pub fn rules(
    classes: Option<Given>,
    ignore: Option<Given>,
    unknown: Given,
    missing: Given,
) -> Outcome<(Rules, Option<Labels>)> {
    let classes = labels("classes", classes)?;
    let ignore = self::ignore(ignore)?;
    let unknown_is_wrong = choice("unknown", unknown, &[("raise", false), ("wrong", true)])?;
    if unknown_is_wrong && classes.is_none() {
        refuse!(UnknownNeedsClasses);
    }
    let kinds = [
        ("raise", (Missing::Raise, false)),
        ("drop", (Missing::Drop, false)),
        ("wrong", (Missing::Raise, true)),
    ];
    let (missing, missing_is_wrong) = choice("missing", missing, &kinds)?;
    let sorted = classes.as_ref().map(Labels::sorted);
    Ok((Rules { classes: sorted, ignore, missing, missing_is_wrong, unknown_is_wrong }, classes))
}
