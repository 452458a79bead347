//! A confusion matrix as shares.

use super::Ratio;
use crate::counts::Amounts;

/// What adds up to one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Normalize {
    /// Each row.
    True,
    /// Each column.
    Predicted,
    All,
}

/// Divides a square matrix in place. A row or column that is empty stays zero.
pub fn normalize(matrix: Amounts, side: usize, by: Normalize) -> Vec<f64> {
    let mut matrix: Vec<f64> = match matrix {
        Amounts::Whole(wholes) => wholes.into_iter().map(|whole| whole as f64).collect(),
        Amounts::Real(reals) => reals,
    };
    let line = |row: usize, column: usize| match by {
        Normalize::True => row,
        Normalize::Predicted => column,
        Normalize::All => 0,
    };
    let mut sums = vec![0.0; side];
    for (row, cells) in matrix.chunks_exact(side.max(1)).enumerate() {
        cells.iter().enumerate().for_each(|(column, cell)| sums[line(row, column)] += cell);
    }
    for (row, cells) in matrix.chunks_exact_mut(side.max(1)).enumerate() {
        for (column, cell) in cells.iter_mut().enumerate() {
            *cell = Ratio::new(*cell, sums[line(row, column)]).value().unwrap_or(0.0);
        }
    }
    matrix
}
