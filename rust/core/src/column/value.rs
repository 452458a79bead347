//! One entry of a column, as it was given.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Bool(bool),
    Int(i64),
    /// An integer above `i64::MAX`.
    Large(u64),
    /// Never NaN, which is `Missing`.
    Float(f64),
    /// Not yet checked to be UTF-8.
    Text(&'a [u8]),
    Missing,
    /// A description of something that is neither a label nor a number.
    Unsupported(&'a str),
}

impl Value<'_> {
    #[inline(always)]
    pub fn of_float(float: f64) -> Self {
        if float.is_nan() { Self::Missing } else { Self::Float(float) }
    }
}

/// Messages show this much of a text, so that a huge label makes no huge message.
const SHOWN_CHARACTERS: usize = 60;

impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(flag) => out.write_str(if flag { "True" } else { "False" }),
            Self::Int(whole) => write!(out, "{whole}"),
            Self::Large(whole) => write!(out, "{whole}"),
            Self::Float(float) => write!(out, "{float:?}"),
            Self::Text(bytes) => {
                let text = String::from_utf8_lossy(bytes);
                let shown: String = text.chars().take(SHOWN_CHARACTERS).collect();
                let cut = if shown.len() < text.len() { "..." } else { "" };
                write!(out, "'{}{cut}'", shown.escape_debug())
            }
            Self::Missing => out.write_str("None"),
            Self::Unsupported(description) => out.write_str(description),
        }
    }
}
