//! The core of fourfold: read each row once, into counts; every metric is a formula over counts.
//!
//! ```text
//! column ──scan──▶ counts ──metrics──▶ numbers
//! ```

#[macro_use]
mod error;
#[macro_use]
pub mod runtime;
#[macro_use]
pub mod column;
#[macro_use]
pub mod counts;
pub mod labels;
pub mod metrics;
pub mod scan;
pub mod state;

pub use error::{Error, Fault, FaultKind, Result, Warning, key_argument};
