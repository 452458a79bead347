//! What is wrong with some text, as data. The caller words it.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    LongRow,
    /// The value is the number of fields.
    FieldCount,
    RepeatedHeader,
    UnclosedQuote,
    /// `\"` where quotes are taken to be doubled.
    EscapedQuote,
    /// Lines that are whole rows if a quote is text, and one whole row if it is not.
    DoubtfulQuote,
    NotUtf8,
    NotANumber,
    /// Such as `1.200`, where nothing says what the point marks.
    DoubtfulPoint,
    /// The value is the parser's reason, a line feed and the text.
    NotAnObject,
    NotOneValue,
    NoList,
    /// A list that holds a list or an object.
    NestedList,
    FieldTwice,
    UnclosedArray,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub kind: Kind,
    /// Counted from 0, within the text.
    pub line: usize,
    /// Among the wanted columns.
    pub column: Option<usize>,
    pub value: String,
}

impl Fault {
    pub(crate) fn new(kind: Kind, line: usize) -> Self {
        Self { kind, line, column: None, value: String::new() }
    }

    pub(crate) fn showing(self, value: &[u8]) -> Self {
        let start = &value[..value.len().min(240)];
        Self { value: String::from_utf8_lossy(start).into_owned(), ..self }
    }
}
