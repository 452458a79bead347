//! What can go wrong, sorted by the Python exception that it becomes.

#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    Value(String),
    Type(String),
    Overflow(String),
    Memory(String),
    /// The caller asked the job to stop. See [`crate::runtime::interruption`].
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Something that the caller should know about a result that is still returned.
#[derive(Debug, Clone, PartialEq)]
pub enum Warning {
    /// A metric has no value on this data, and a stand-in took its place.
    Undefined(String),
    Other(String),
}

/// Returns an [`Error::Value`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Value(format!($($message)*)).into())
    };
}
