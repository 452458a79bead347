//! What a batch says of each row apart from its scores: its true class, its weight and its group.

use super::ClassBatch;
use crate::column::Column;
use crate::counts::{Amount, Amounts};
use crate::labels::Labels;
use crate::runtime::{blocks, memory};
use crate::scan::encode::Missing;
use crate::scan::encode::classes::{ClassReader, Truth};
use crate::scan::encode::groups::RowGroups;
use crate::scan::encode::weights::{Weight, WeightReader, are_real};
use crate::{Error, FaultKind, Result};

pub const PURPOSE: &str = "the scores of so many rows";

/// These stand in place of a class, and lie above every class.
pub const DROPPED: u32 = u32::MAX - 1;
pub const IGNORED: u32 = u32::MAX;

pub struct Rows {
    pub classes: Vec<u32>,
    pub weights: Option<Amounts>,
    pub groups: Option<RowGroups>,
}

impl Rows {
    /// Rows with a missing weight are marked as dropped. If that is an error, it is left to the
    /// counting of the top classes to say so.
    pub fn new(mut classes: Vec<u32>, truth: &str, batch: &ClassBatch<'_>) -> Result<Self> {
        let read = |column: &Column<'_>, classes: &mut [u32]| {
            column.check_len(truth, classes.len())?;
            let read =
                if are_real(Some(column))? { read_weights::<f64> } else { read_weights::<i64> };
            read(column, classes)
        };
        let weights = batch.weights.map(|column| read(column, &mut classes)).transpose()?;
        Ok(Self { groups: RowGroups::assign(batch.keys, truth, classes.len())?, classes, weights })
    }

    /// The place of each row's label among `classes`, or the reason that the row is left out.
    pub fn of_labels(truth: &Column<'_>, classes: &Labels, batch: &ClassBatch<'_>) -> Result<Self> {
        let mut known = classes.clone();
        let ignored = batch.job.rules.ignore.as_ref().map(|label| {
            known.values.iter().position(|own| own == label).unwrap_or_else(|| {
                known.values.push(label.clone());
                classes.len()
            }) as u32
        });
        let mut reader = ClassReader::new(Truth { column: truth, classes: &known })?;
        let (mut places, end) = (memory::with_capacity(truth.len(), PURPOSE)?, known.len() as u32);
        for block in blocks(0..truth.len(), 1024) {
            reader.read(block, Missing::Drop).map_err(|error| no_column(error, classes))?;
            places.extend(reader.positions.iter().map(|&place| match place {
                _ if Some(place) == ignored => IGNORED,
                _ if place >= end => DROPPED,
                _ => place,
            }));
        }
        Self::new(places, truth.name, batch)
    }

    pub fn group_count(&self) -> usize {
        self.groups.as_ref().map_or(1, |groups| groups.keys.len)
    }

    #[inline(always)]
    pub fn group(&self, row: usize) -> usize {
        self.groups.as_ref().map_or(0, |groups| groups.of_row[row] as usize)
    }

    /// Leaves out the parts of the groups in which every row is ignored.
    pub fn keep_occupied<C>(&self, parts: &mut Vec<C>) {
        if self.classes.contains(&IGNORED) {
            let mut is_occupied = vec![false; parts.len()];
            for (row, &class) in self.classes.iter().enumerate() {
                is_occupied[self.group(row)] |= class != IGNORED;
            }
            let mut is_occupied = is_occupied.into_iter();
            parts.retain(|_| is_occupied.next() == Some(true));
        }
    }
}

#[cold]
fn no_column(mut error: Error, classes: &Labels) -> Error {
    if let Error::Fault(fault) = &mut error
        && fault.kind == FaultKind::NotAClass
    {
        (fault.kind, fault.listed) = (FaultKind::NoScoreColumn, classes.describe_all());
    }
    error
}

fn read_weights<W: Weight>(column: &Column<'_>, classes: &mut [u32]) -> Result<Amounts> {
    let (mut reader, mut weights) =
        (WeightReader::<W>::default(), memory::with_capacity(classes.len(), PURPOSE)?);
    for block in blocks(0..classes.len(), 1024) {
        reader.read(column, block.clone(), Missing::Drop)?;
        if let Some(at) = reader.weights.iter().position(|&weight| weight < W::default()) {
            refuse!(NegativeWeight, argument: column.name, row: block.start + at);
        }
        for class in reader.missing.iter().map(|at| block.start + at) {
            classes[class] = classes[class].max(DROPPED);
        }
        weights.extend_from_slice(&reader.weights);
    }
    Ok(Amount::wrap(weights))
}
