//! Reads CSV and JSON text into columns of label codes and numbers.
//!
//! The text is cut into blocks of whole rows, and any thread parses a block. Nothing here
//! opens a file or starts a thread.

pub mod columns;
pub mod delimited;
mod fault;
mod gzip;
pub mod json;
pub mod lines;
#[cfg(test)]
mod testing;

pub use fault::{Fault, Kind};
pub use gzip::Gunzip;

use columns::Table;

/// No row may take more bytes, so a file without line ends cannot fill the memory.
pub const LONGEST_ROW: usize = 32 << 20;

/// The whole rows at the start of some text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cut {
    pub bytes: usize,
    pub lines: usize,
}

/// Each method takes text that starts with a row, and is no longer than `u32::MAX`.
pub trait Format: Send + Sync {
    /// Of text that goes on. It stops before a row that is not whole or has no certain end.
    fn cut(&self, text: &[u8]) -> Cut;

    /// Why nothing can be cut from [`LONGEST_ROW`] bytes.
    fn obstacle(&self, text: &[u8]) -> Fault;

    /// Reads what was cut or, with `is_last`, the rest of a file, which ends with a line end.
    fn parse(&self, text: &[u8], is_last: bool) -> Result<Table, Fault>;
}
