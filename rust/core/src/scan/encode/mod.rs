//! Reads and checks a block of rows: labels as codes, keys as groups, weights and indicators.

pub mod buckets;
pub mod classes;
pub mod encoder;
pub mod groups;
pub mod indicators;
mod known_bits;
pub mod label_checks;
mod look_up;
pub mod weights;

/// What to do with a row whose label, score or weight is missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Missing {
    #[default]
    Raise,
    Drop,
}
