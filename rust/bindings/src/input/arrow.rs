//! Arrow arrays and streams, read where they lie through the PyCapsule interface.

use std::ffi::CStr;
use std::ptr::NonNull;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType};
use fourfold_core::column::{Bits, Chunk, Column, Dtype, Nulls, Numbers, Positions, Text, Values};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::{Failure, Outcome};

pub struct Chunks {
    pub data_type: DataType,
    pub arrays: Vec<ArrayData>,
    /// Whether it is a dictionary whose entries have an order.
    pub ordered: bool,
    /// Whether its bytes are booleans: one answer, or one for each column of a table.
    bool8: Vec<bool>,
}

impl Chunks {
    pub fn import(name: &str, object: &Bound<'_, PyAny>) -> Outcome<Self> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            Failure::from(
                fault!(BadArgumentType, argument: name, value: format!("cannot be read as Arrow data: {cause}")),
            )
        };
        let of_schema = |schema: &FFI_ArrowSchema, arrays: Result<_, ArrowError>| {
            Ok(Self {
                arrays: arrays.map_err(|error| unreadable(&error))?,
                data_type: schema.try_into().map_err(|error| unreadable(&error))?,
                ordered: schema.dictionary_ordered(),
                bool8: match schema.format() {
                    "+s" => schema.children().map(is_bool8).collect(),
                    _ => vec![is_bool8(schema)],
                },
            })
        };
        if !object.hasattr("__arrow_c_stream__")? {
            let (schema, array): (Bound<'_, PyAny>, Bound<'_, PyAny>) =
                object.call_method0("__arrow_c_array__")?.extract()?;
            // SAFETY: capsules of these names hold these structs. `from_raw` moves the array out
            // and marks the capsule's copy as released, and the schema's capsule outlives its use.
            return unsafe {
                let array = FFI_ArrowArray::from_raw(content(&array, c"arrow_array")?.as_ptr());
                let schema = content(&schema, c"arrow_schema")?.as_ref();
                of_schema(schema, from_ffi(array, schema).map(|array| vec![array]))
            };
        }
        let capsule = object.call_method0("__arrow_c_stream__")?;
        // SAFETY: a capsule of this name holds a stream, which `from_raw` moves out of it.
        let mut stream = unsafe {
            FFI_ArrowArrayStream::from_raw(content(&capsule, c"arrow_array_stream")?.as_ptr())
        };
        // The reader's own view of the schema drops the extension type of a dictionary's entries.
        let mut schema = FFI_ArrowSchema::empty();
        // SAFETY: the callback gets the live stream that it belongs to and an empty struct to fill.
        let status = stream.get_schema().map(|get| unsafe { get(&mut stream, &mut schema) });
        let reader = ArrayStreamReader::try_new(stream).map_err(|error| unreadable(&error))?;
        if status != Some(0) {
            return Err(unreadable(&"the stream failed"));
        }
        of_schema(&schema, reader.map(|array| Ok(array?.to_data())).collect())
    }

    pub fn len(&self) -> usize {
        self.arrays.iter().map(ArrayData::len).sum()
    }

    /// The named columns, if this is a table.
    pub fn fields(&self, name: &str) -> Outcome<Option<Vec<(&str, Self)>>> {
        let DataType::Struct(fields) = &self.data_type else { return Ok(None) };
        if self.arrays.iter().any(|array| array.null_count() > 0) {
            refuse!(BadArgument, argument: name, value: "has a row that is null as a whole. Remove such rows.");
        }
        let field = |index: usize| {
            let arrays = self
                .arrays
                .iter()
                .map(|table| table.child_data()[index].slice(table.offset(), table.len()));
            let chunks = Self {
                data_type: fields[index].data_type().clone(),
                arrays: arrays.collect(),
                ordered: fields[index].dict_is_ordered() == Some(true),
                bool8: vec![self.bool8[index]],
            };
            (fields[index].name().as_str(), chunks)
        };
        Ok(Some((0..fields.len()).map(field).collect()))
    }

    pub fn column<'a>(&'a self, name: &'a str) -> Outcome<Column<'a>> {
        let chunks = self
            .arrays
            .iter()
            .filter(|array| !array.is_empty())
            .map(|array| chunk(name, array, self.is_bool8()));
        Ok(Column::new(name, chunks.collect::<Outcome<Vec<_>>>()?))
    }

    /// The entries of each chunk's dictionary, but once for chunks in a row that share one.
    pub fn dictionaries<'a>(&'a self, name: &'a str) -> Outcome<Vec<Column<'a>>> {
        let mut dictionaries: Vec<_> = self.arrays.iter().flat_map(ArrayData::child_data).collect();
        dictionaries.dedup_by(|later, earlier| later.ptr_eq(earlier));
        dictionaries.into_iter().map(|entries| entries_of(name, entries, self.is_bool8())).collect()
    }

    fn is_bool8(&self) -> bool {
        self.bool8 == [true]
    }
}

/// The extension type `arrow.bool8` is stored as int8, in which any value but zero is true.
fn is_bool8(schema: &FFI_ArrowSchema) -> bool {
    let values = schema.dictionary().unwrap_or(schema);
    values.format() == "c"
        && values.metadata().is_ok_and(|metadata| {
            metadata.get("ARROW:extension:name").is_some_and(|name| name == "arrow.bool8")
        })
}

fn content<T>(capsule: &Bound<'_, PyAny>, name: &CStr) -> PyResult<NonNull<T>> {
    Ok(capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?.cast())
}

fn entries_of<'a>(name: &'a str, entries: &'a ArrayData, is_bool8: bool) -> Outcome<Column<'a>> {
    Ok(Column::new(
        name,
        (!entries.is_empty()).then(|| chunk(name, entries, is_bool8)).transpose()?,
    ))
}

fn chunk<'a>(name: &'a str, array: &'a ArrayData, is_bool8: bool) -> Outcome<Chunk<'a>> {
    let (offset, len) = (array.offset(), array.len());
    let buffer = |index: usize| array.buffers()[index].as_slice();
    let numbers = |data_type: &DataType| match dtype(data_type) {
        Some(dtype) => {
            Ok(Numbers::packed(&buffer(0)[offset * dtype.size()..][..len * dtype.size()], dtype))
        }
        None => Err(
            fault!(BadArgumentType, argument: name, value: format!("has the Arrow type {data_type}. Cast it to integers, floats, booleans or text.")),
        ),
    };
    let values = match array.data_type() {
        DataType::Null => Values::Missing,
        DataType::Boolean => Values::Bits(Bits { bytes: buffer(0), offset }),
        DataType::Int8 if is_bool8 => {
            Values::Numbers(Numbers::packed(&buffer(0)[offset..][..len], Dtype::Bool))
        }
        DataType::Utf8 | DataType::Binary => {
            Values::Text(Text::Offsets { offsets: array.buffer(0), bytes: buffer(1) })
        }
        DataType::LargeUtf8 | DataType::LargeBinary => {
            Values::Text(Text::LargeOffsets { offsets: array.buffer(0), bytes: buffer(1) })
        }
        DataType::Utf8View | DataType::BinaryView => Values::Text(Text::of_views(
            &buffer(0).as_chunks().0[offset..],
            (1..array.buffers().len()).map(buffer),
        )),
        DataType::Dictionary(position_type, _) => Values::Dictionary {
            positions: Positions::Stored(numbers(position_type)?),
            entries: entries_of(name, &array.child_data()[0], is_bool8)?.into(),
        },
        other => Values::Numbers(numbers(other)?),
    };
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
    Ok(Chunk {
        len,
        values,
        nulls: nulls
            .map(|nulls| Nulls::Validity(Bits { bytes: nulls.validity(), offset: nulls.offset() })),
    })
}

fn dtype(data_type: &DataType) -> Option<Dtype> {
    Some(match data_type {
        DataType::Int8 => Dtype::I8,
        DataType::Int16 => Dtype::I16,
        DataType::Int32 => Dtype::I32,
        DataType::Int64 => Dtype::I64,
        DataType::UInt8 => Dtype::U8,
        DataType::UInt16 => Dtype::U16,
        DataType::UInt32 => Dtype::U32,
        DataType::UInt64 => Dtype::U64,
        DataType::Float16 => Dtype::F16,
        DataType::Float32 => Dtype::F32,
        DataType::Float64 => Dtype::F64,
        _ => return None,
    })
}
