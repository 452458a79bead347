//! The readers of CSV and JSON text.

use std::io::{self, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use fourfold_text::columns::{self, Column, Mark, Role, Table, Values};
use fourfold_text::delimited::{Delimited, Dialect, Quoting};
use fourfold_text::json::{Json, Layout, MOST_DOTS};
use fourfold_text::{Fault, Format, lines};
use numpy::{IntoPyArray, PyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

pyo3::import_exception!(fourfold._sources.text_faults, TextFault);

fn raised(Fault { kind, line, column, value }: Fault) -> PyErr {
    TextFault::new_err((format!("{kind:?}"), line, column, value))
}

fn bytes_of(buffer: &PyBuffer<u8>) -> PyResult<&[u8]> {
    if !buffer.is_c_contiguous() || buffer.len_bytes() >= 1 << 29 {
        return Err(PyValueError::new_err("The text has to be contiguous, and under 512 MB."));
    }
    if buffer.len_bytes() == 0 {
        return Ok(&[]);
    }
    // SAFETY: these bytes are exported while `buffer` lives. Only the package's own readers call
    // this, and they write to a buffer only before they share it.
    Ok(unsafe { std::slice::from_raw_parts(buffer.buf_ptr().cast(), buffer.len_bytes()) })
}

/// Without the GIL. A block takes milliseconds, so nothing here has to look out for Ctrl-C.
fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| catch_unwind(AssertUnwindSafe(work)))
        .map_err(|_| PyRuntimeError::new_err("fourfold met an internal error. Please report it."))
}

fn with_roles<T>(wanted: Vec<(T, PyBackedStr)>) -> Vec<(T, Role)> {
    let role = |name: &str| match name {
        "label" => Role::Label,
        "folded label" => Role::FoldedLabel,
        "key" => Role::Key,
        "id" => Role::Id,
        "list of label" => Role::ListOf(&Role::Label),
        "list of folded label" => Role::ListOf(&Role::FoldedLabel),
        "list of number" => Role::ListOf(&Role::Number),
        _ => Role::Number,
    };
    wanted.into_iter().map(|(field, name)| (field, role(&name))).collect()
}

/// The texts for null, the decimal mark if it is known, and whether blank rows are kept.
type GivenValues = (Vec<String>, Option<char>, bool);

fn values_of((nulls, mark, keeps_blank_rows): GivenValues) -> Values {
    let mark = match mark {
        Some(',') => Mark::Comma,
        Some(_) => Mark::Point,
        None => Mark::DoubtfulPoint,
    };
    Values { nulls, mark, keeps_blank_rows }
}

/// How the rows of a CSV file fall into fields.
#[pyclass(frozen, module = "fourfold._core")]
pub struct TextDialect(Dialect);

#[pymethods]
impl TextDialect {
    #[new]
    fn new(separator: char, escape: Option<&str>) -> Self {
        let quoting = match escape {
            None if separator == '\t' => Quoting::WhereClear,
            Some("none") => Quoting::Never,
            _ => Quoting::Always(escape.and_then(|own| own.bytes().next()).unwrap_or(b'"')),
        };
        Self(Dialect { separator: separator as u8, quoting })
    }

    fn row_at(&self, text: PyBuffer<u8>, start: usize) -> PyResult<Option<(Vec<String>, usize)>> {
        Ok(self.0.row_at(bytes_of(&text)?, start).map(|row| (row.fields, row.next)))
    }

    fn mark_in(
        &self,
        text: PyBuffer<u8>,
        width: usize,
        places: Vec<usize>,
    ) -> PyResult<Option<char>> {
        let mark = self.0.mark_in(bytes_of(&text)?, width, &places);
        Ok(mark.map(|mark| if mark == Mark::Comma { ',' } else { '.' }))
    }
}

/// Cuts and parses the rows of one file.
#[pyclass(frozen, module = "fourfold._core")]
pub struct TextFormat(Box<dyn Format>);

type Parsed<'py> = (usize, Vec<Bound<'py, PyAny>>, Indices<'py>, Indices<'py>);
type Indices<'py> = Bound<'py, PyArray1<u32>>;

#[pymethods]
impl TextFormat {
    #[classattr]
    const LONGEST_ROW: usize = fourfold_text::LONGEST_ROW;

    #[staticmethod]
    fn delimited(
        dialect: &TextDialect,
        width: usize,
        header: Vec<String>,
        wanted: Vec<(usize, PyBackedStr)>,
        values: GivenValues,
    ) -> PyResult<Self> {
        let format =
            Delimited::new(dialect.0, width, &header, with_roles(wanted), values_of(values));
        Ok(Self(Box::new(
            format.ok_or_else(|| PyValueError::new_err("There are too many columns."))?,
        )))
    }

    #[staticmethod]
    fn json(
        is_array: bool,
        wanted: Vec<(String, PyBackedStr)>,
        values: GivenValues,
    ) -> PyResult<Self> {
        let format = Json::new(layout(is_array), &with_roles(wanted), values_of(values));
        let refusal =
            || PyValueError::new_err(format!("A column's name has over {MOST_DOTS} dots."));
        Ok(Self(Box::new(format.ok_or_else(refusal)?)))
    }

    fn cut(&self, py: Python<'_>, text: PyBuffer<u8>) -> PyResult<(usize, usize)> {
        let text = bytes_of(&text)?;
        let cut = detached(py, || self.0.cut(text))?;
        if cut.bytes == 0 && text.len() >= Self::LONGEST_ROW {
            return Err(raised(detached(py, || self.0.obstacle(text))?));
        }
        Ok((cut.bytes, cut.lines))
    }

    fn parse<'py>(
        &self,
        py: Python<'py>,
        text: PyBuffer<u8>,
        is_last: bool,
    ) -> PyResult<Parsed<'py>> {
        let text = bytes_of(&text)?;
        let Table { rows, columns, jumps, blank_rows, .. } =
            detached(py, || self.0.parse(text, is_last))?.map_err(raised)?;
        let columns = columns.into_iter().map(|column| arrays_of(py, column));
        let jumps = jumps.into_flattened().into_pyarray(py);
        Ok((rows, columns.collect::<PyResult<_>>()?, jumps, blank_rows.into_pyarray(py)))
    }
}

fn arrays_of(py: Python<'_>, column: Column) -> PyResult<Bound<'_, PyAny>> {
    match column {
        Column::Numbers(own) => {
            (own.values.into_pyarray(py), own.has_missing).into_bound_py_any(py)
        }
        Column::Texts(own) => {
            let (codes, offsets) = (own.codes.into_pyarray(py), own.offsets.into_pyarray(py));
            (codes, own.has_missing, offsets, own.bytes.into_pyarray(py)).into_bound_py_any(py)
        }
        Column::Lists(own) => {
            let items = arrays_of(py, *own.items)?;
            (own.offsets.into_pyarray(py), own.is_missing.into_pyarray(py), items)
                .into_bound_py_any(py)
        }
    }
}

fn layout(is_array: bool) -> Layout {
    if is_array { Layout::Array } else { Layout::Lines }
}

#[pyfunction]
pub fn json_paths(
    py: Python<'_>,
    is_array: bool,
    text: PyBuffer<u8>,
    is_last: bool,
    wanted: Vec<String>,
) -> PyResult<Vec<String>> {
    let text = bytes_of(&text)?;
    detached(py, || layout(is_array).paths(text, is_last, &wanted))?.map_err(raised)
}

#[pyfunction]
pub fn count_lines(text: PyBuffer<u8>) -> PyResult<usize> {
    Ok(lines::count(bytes_of(&text)?))
}

#[pyfunction]
pub fn tidy_label(text: &str, fold: bool) -> String {
    columns::tidy_label(text, fold).into_owned()
}

#[pyfunction]
pub fn tidy_key(text: &str) -> &str {
    columns::tidy_key(text)
}

/// A Python object that has `read`.
struct Stream(Py<PyAny>);

impl Read for Stream {
    fn read(&mut self, mut room: &mut [u8]) -> io::Result<usize> {
        let bytes = Python::attach(|py| -> PyResult<PyBackedBytes> {
            py.check_signals()?;
            Ok(self.0.bind(py).call_method1("read", (room.len(),))?.extract()?)
        });
        io::Write::write(&mut room, &bytes.map_err(io::Error::other)?)
    }
}

/// The inflated bytes of a gzip stream.
#[pyclass(frozen, module = "fourfold._core")]
pub struct Gunzip(Mutex<fourfold_text::Gunzip<BufReader<Stream>>>);

#[pymethods]
impl Gunzip {
    #[new]
    fn new(stream: Py<PyAny>) -> Self {
        let packed = BufReader::with_capacity(1 << 20, Stream(stream));
        Self(Mutex::new(fourfold_text::Gunzip::new(packed)))
    }

    fn readinto(&self, py: Python<'_>, room: PyBuffer<u8>) -> PyResult<usize> {
        let length = bytes_of(&room)?.len();
        if room.readonly() {
            return Err(PyValueError::new_err("What is read into has to be writable."));
        }
        if length == 0 {
            return Ok(0);
        }
        // SAFETY: the bytes are contiguous, writable and exported while `room` lives. The reader
        // that owns them shares them with no other thread until they are filled.
        let room = unsafe { std::slice::from_raw_parts_mut(room.buf_ptr().cast(), length) };
        let read = || self.0.try_lock().map_err(|_| io::ErrorKind::ResourceBusy)?.read(room);
        Ok(detached(py, read)??)
    }
}
