//! A folder of logs, or the parts of a survey to join.

use std::path::PathBuf;

use pyo3::prelude::*;
use stagesim_engine::Policies;
use stagesim_report::{Columns, Format, Journal, Output, PlotFormat, Printable, SurveyReport, SurveySource};
use stagesim_session::survey::Shard;
use tempfile::TempDir;

use crate::answer::{Answer, Destination, Report};
use crate::call::{self, Abort};
use crate::settings::{self, Pricing};

struct Surveyed {
    report: SurveyReport,
    /// Holds the report's records, which can be more than memory should.
    _scratch: TempDir,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Logs {
    folder: Option<PathBuf>,
    files: Option<PathBuf>,
    shard: Option<String>,
    /// Counts only without a folder.
    merge: Vec<PathBuf>,
}

#[pyfunction]
pub(crate) fn survey(
    py: Python<'_>,
    logs: Logs,
    pricing: Pricing,
    threads: Option<String>,
    out: Option<PathBuf>,
) -> PyResult<Answer> {
    let (abort, scratch) = (Abort::default(), tempfile::tempdir()?);
    let report = call::long(py, &abort, |progress| {
        let output = out.as_ref().map(|path| Output::for_survey(path, Format::All(PlotFormat::Svg))).transpose()?;
        let report = match &logs.folder {
            None => SurveyReport::new(Journal::merge(&logs.merge)?)?,
            Some(folder) => SurveySource {
                folder,
                list: logs.files.as_deref(),
                shard: settings::read("--shard", logs.shard, Shard::parse)?,
                pricing: pricing.read()?,
                policies: Policies::default(),
                threads: settings::threads(threads)?,
                cancel: abort.cancel.clone(),
            }
            .examine(out.as_deref().unwrap_or(scratch.path()), &|_| {}, progress)?,
        };
        let report = report.kept_in(scratch.path())?;
        output.zip(out.as_ref()).map(|(output, path)| report.write(output, path)).transpose()?;
        Ok(report)
    })?;
    Ok(Answer::new(Surveyed { report, _scratch: scratch }, Vec::new()))
}

impl Report for Surveyed {
    fn print(&self, form: fn(&dyn Printable) -> String) -> String {
        form(&self.report)
    }

    fn table(&self, py: Python<'_>, name: &str) -> PyResult<Option<Columns>> {
        call::long(py, &Abort::default(), |_| {
            Ok((name == "applications").then(|| self.report.applications()).transpose()?)
        })
    }

    fn write(&self, py: Python<'_>, to: &Destination) -> PyResult<Vec<String>> {
        call::long(py, &Abort::default(), |_| Ok(self.report.write(to.open(Output::for_survey)?, &to.folder)?))
    }
}
