//! What can go wrong, sorted by the Python exception that it becomes.

use std::fmt::Display;

#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    /// Data, which Python words for a function's caller, a scan or the command.
    Fault(Box<Fault>),
    /// Text that is the same for every reader, as in the next three.
    Value(String),
    Type(String),
    Overflow(String),
    Memory(String),
    /// The caller asked the job to stop.
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Each kind's words, and so the fields that it needs, are in `python/fourfold/_faults.py`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    // An argument. For the first two, the words are in `value`.
    BadArgument,
    BadArgumentType,
    TooManyFeatureValues,
    TooManySegments,
    TooManyJoinedRanges,
    // A row.
    MissingValue,
    NotALabel,
    NotAClass,
    NoScoreColumn,
    MixedTypes,
    LabelOfType,
    NotAnIndicator,
    MinusOneBesideZero,
    SeveralTrueClasses,
    InfiniteScore,
    InfiniteWeight,
    NegativeWeight,
    NotAProbability,
    UnevenProbabilities,
    NotProbabilities,
    NoFiniteLogit,
    MissingCluster,
    ChangeOfDirection,
    NotAFeatureValue,
    // An option.
    BadOption,
    BadList,
    ListOfOtherType,
    PositiveIsAbsent,
    PositiveIsUnclear,
    MetricNeedsPositive,
    IgnoreIsMissing,
    IgnoreOfOtherType,
    UnknownNeedsClasses,
    NoAnswerInMultilabel,
    LabelsAreNoClasses,
    LabelsInRowAverage,
    TooManyClassesForCurve,
    TooManyScores,
    TooManyClassScores,
    CurvesLeftOut,
    SomeRowsLackClusters,
    ThresholdOffGrid,
    TooManyFeatureSets,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub argument: String,
    /// Whether `argument` is a column of `by=`.
    pub is_key: bool,
    pub row: Option<usize>,
    /// What was found, as a message shows it.
    pub value: String,
    /// What it was held against: mostly some labels, as a message lists them.
    pub listed: String,
    /// The clauses of a fault that lies in more than one place.
    pub parts: Vec<Fault>,
}

/// What a column of `by=` is called, among the arguments.
pub fn key_argument(key: &str) -> String {
    format!("by[\"{key}\"]")
}

impl Fault {
    #[cold]
    pub fn new(kind: FaultKind) -> Self {
        let [argument, value, listed] = Default::default();
        Self { kind, argument, is_key: false, row: None, value, listed, parts: Vec::new() }
    }

    pub fn argument(self, name: &str) -> Self {
        let key = name.strip_prefix("by[\"").and_then(|rest| rest.strip_suffix("\"]"));
        Self { argument: key.unwrap_or(name).into(), is_key: key.is_some(), ..self }
    }

    pub fn row(self, row: usize) -> Self {
        Self { row: Some(row), ..self }
    }

    pub fn value(self, value: impl Display) -> Self {
        Self { value: value.to_string(), ..self }
    }

    pub fn listed(self, listed: impl Display) -> Self {
        Self { listed: listed.to_string(), ..self }
    }

    pub fn parts(self, parts: impl Into<Vec<Self>>) -> Self {
        Self { parts: parts.into(), ..self }
    }
}

/// Something that the caller should know about a result that is still returned.
#[derive(Debug, Clone, PartialEq)]
pub enum Warning {
    /// A metric has no value on this data, and a stand-in took its place.
    Undefined(String),
    Other(String),
}

/// An [`Error::Fault`], as in `fault!(InfiniteScore, argument: name, row: row)`.
#[macro_export]
macro_rules! fault {
    ($kind:ident $(, $field:ident: $value:expr)* $(,)?) => {
        $crate::Error::Fault($crate::Fault::new($crate::FaultKind::$kind)$(.$field($value))*.into())
    };
}

/// Returns a [`fault!`], or else an [`Error::Value`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($kind:ident $($fields:tt)*) => {
        return Err($crate::fault!($kind $($fields)*).into())
    };
    ($($message:tt)*) => {
        return Err($crate::Error::Value(format!($($message)*)).into())
    };
}
