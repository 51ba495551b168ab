//! What any question returns: its words, its JSON, its tables and its files.

use std::any::Any;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use stagesim_model::{Measure, Problem};
use stagesim_report::{Column, Columns, Format, Kind, Output, PlotFormat, Printable};
use stagesim_study::check_scopes;

use crate::call::Abort;
use crate::refused;
use crate::reports::Ran;

/// One kind of result.
pub(crate) trait Report: Any + Send + Sync {
    fn print(&self, form: fn(&dyn Printable) -> String) -> String;

    /// The table that is written as `NAME.csv`.
    fn table(&self, _py: Python<'_>, _name: &str) -> PyResult<Option<Columns>> {
        Ok(None)
    }

    /// Returns the names of the files.
    fn write(&self, _py: Python<'_>, _to: &Destination) -> PyResult<Vec<String>> {
        Ok(Vec::new())
    }
}

pub(crate) struct Destination {
    pub folder: PathBuf,
    pub format: Format,
    pub events: bool,
    pub perfetto: bool,
    /// The variants that the page opens with.
    pub show: Vec<usize>,
    plots_only: bool,
}

impl Destination {
    /// `open` is the constructor of [`Output`] for the kind of report.
    pub(crate) fn open(
        &self,
        open: impl FnOnce(&std::path::Path, Format) -> Result<Output, Problem>,
    ) -> Result<Output, Problem> {
        let output = open(&self.folder, self.format)?;
        Ok(if self.plots_only { output.plots_only() } else { output })
    }
}

#[pyclass(frozen, module = "_stagesim.native")]
pub(crate) struct Answer {
    report: Box<dyn Report>,
    /// Those of the question, without the scenario's.
    #[pyo3(get)]
    warnings: Vec<String>,
    /// That of the question. A run keeps its policies, and a page asks them again for its offer rounds.
    pub(crate) abort: Abort,
}

/// A column's name, its kind, its values as eight bytes each, a byte for each that is missing, and its labels.
type RawColumn<'py> = (String, &'static str, Bound<'py, PyByteArray>, Bound<'py, PyByteArray>, Vec<String>);

impl Answer {
    pub(crate) fn new(report: impl Report, warnings: Vec<String>) -> Self {
        Self { report: Box::new(report), warnings, abort: Abort::default() }
    }

    fn write_to(&self, py: Python<'_>, to: &Destination) -> PyResult<Vec<String>> {
        let files = self.report.write(py, to);
        self.abort.check().and(files)
    }
}

#[pymethods]
impl Answer {
    fn text(&self, py: Python<'_>) -> String {
        py.detach(|| anstream::adapter::strip_str(&self.report.print(|report| report.text())).to_string())
    }

    fn json(&self, py: Python<'_>) -> String {
        py.detach(|| self.report.print(|report| report.json()))
    }

    fn metric(&self, name: &str) -> PyResult<Option<f64>> {
        let ran = (&*self.report as &dyn Any).downcast_ref::<Ran>().expect("only a run is asked for a metric");
        let (run, measure) = (&ran.result.run, Measure::parse(name).map_err(refused)?);
        check_scopes(&run.model, [measure.clone()]).map_err(refused)?;
        Ok(run.metrics.value(&run.model, &measure))
    }

    fn table<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Vec<RawColumn<'py>>> {
        let Columns(columns) = self.report.table(py, name)?.expect("a result is asked only for its own tables");
        columns.into_iter().map(|column| raw(py, column)).collect()
    }

    fn write(
        &self,
        py: Python<'_>,
        folder: PathBuf,
        format: &str,
        events: bool,
        perfetto: bool,
        show: Vec<usize>,
    ) -> PyResult<Vec<String>> {
        let format = match format {
            "svg" => Format::All(PlotFormat::Svg),
            "png" => Format::All(PlotFormat::Png),
            "csv" => Format::Csv,
            _ => return Err(refused(Problem::unknown("format", format, ["svg", "png", "csv"]))),
        };
        self.write_to(py, &Destination { folder, format, events, perfetto, show, plots_only: false })
    }

    fn write_plots(&self, py: Python<'_>, folder: PathBuf) -> PyResult<Vec<String>> {
        let (format, show) = (Format::All(PlotFormat::Svg), Vec::new());
        self.write_to(py, &Destination { folder, format, events: false, perfetto: false, show, plots_only: true })
    }
}

fn raw(py: Python<'_>, column: Column) -> PyResult<RawColumn<'_>> {
    let kind = match column.kind {
        Some(Kind::Whole) => "int",
        Some(Kind::Unsigned) => "uint",
        Some(Kind::Number) => "float",
        Some(Kind::Flag) => "bool",
        Some(Kind::Text) => "str",
        None => "unknown",
    };
    let values = PyByteArray::new_with(py, column.values.len() * 8, |bytes| {
        bytes.as_chunks_mut().0.iter_mut().zip(&column.values).for_each(|(bytes, value)| *bytes = value.to_ne_bytes());
        Ok(())
    })?;
    let missing = PyByteArray::new(py, &Vec::from_iter(column.is_missing.iter().copied().map(u8::from)));
    let labels = column.labels().into_iter().map(String::from).collect();
    Ok((column.name, kind, values, missing, labels))
}
