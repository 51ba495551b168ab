//! The results of a scenario's questions, each with the report that the command makes of it.

use pyo3::prelude::*;
use stagesim_report::{
    Columns, CompareReport, Format, Output, Printable, RunReport, SweepRows, TuneReport, write_explanation, write_plan,
};
use stagesim_session::{CompareRequest, CompareResult, DiffResult, ExplainResult, PlanResult, RunResult, TuneResult};
use stagesim_study::{OfferWindow, Row};

use crate::answer::{Destination, Report};
use crate::call;
use crate::scenario::Scenario;

pub(crate) struct Ran {
    pub result: RunResult,
    pub declines: bool,
}

impl Report for Ran {
    fn print(&self, form: fn(&dyn Printable) -> String) -> String {
        form(&RunReport::new(&self.result))
    }

    fn table(&self, py: Python<'_>, name: &str) -> PyResult<Option<Columns>> {
        Ok(py.detach(|| Columns::of_run(&self.result.run, name)))
    }

    fn write(&self, py: Python<'_>, to: &Destination) -> PyResult<Vec<String>> {
        call::writing(py, || {
            let with_events = to.events && (self.declines || to.format != Format::Csv);
            let output = to.open(|path, format| Output::for_run(path, format, with_events, to.perfetto))?;
            RunReport::new(&self.result).write(output)
        })
    }
}

pub(crate) struct Compared {
    /// With the request, it gives the sweep again, which names the rows and finds the runs to plot.
    pub scenario: Scenario,
    pub request: CompareRequest,
    pub rows: Vec<Row>,
    pub result: CompareResult,
    pub offers: OfferWindow,
}

impl Compared {
    fn report(&self) -> CompareReport<'_> {
        let CompareResult { origin, comparison, expectations } = &self.result;
        CompareReport { origin, comparison, expectations }
    }
}

impl Report for Compared {
    fn print(&self, form: fn(&dyn Printable) -> String) -> String {
        form(&self.report())
    }

    fn table(&self, py: Python<'_>, name: &str) -> PyResult<Option<Columns>> {
        self.scenario.ask(py, |session, _| {
            Ok(match name {
                "variants" => Some(Columns::of_variants(&self.result.comparison)),
                "compare" => Some(Columns::of_sweep(&session.compare(&self.request)?.sweep, &self.rows)),
                _ => None,
            })
        })
    }

    fn write(&self, py: Python<'_>, to: &Destination) -> PyResult<Vec<String>> {
        self.scenario.ask(py, |session, progress| {
            let sweep = &session.compare(&self.request)?.sweep;
            sweep.check_shown(&to.show)?;
            let mut rows = SweepRows::new(to.open(Output::for_compare)?, sweep);
            self.rows.iter().try_for_each(|row| rows.push(sweep, row))?;
            Ok(self.report().write_with_runs(
                rows.finish()?.showing(&to.show).with_offers(self.offers),
                &session,
                sweep,
                progress,
            )?)
        })
    }
}

pub(crate) struct Tuned {
    pub scenario: Scenario,
    pub result: TuneResult,
    pub offers: OfferWindow,
}

impl Tuned {
    fn report(&self) -> TuneReport<'_> {
        TuneReport { origin: &self.result.origin, tuning: &self.result.tuning }
    }
}

impl Report for Tuned {
    fn print(&self, form: fn(&dyn Printable) -> String) -> String {
        form(&self.report())
    }

    fn table(&self, _: Python<'_>, name: &str) -> PyResult<Option<Columns>> {
        Ok((name == "curve").then(|| Columns::of_curve(&self.result.tuning)))
    }

    fn write(&self, py: Python<'_>, to: &Destination) -> PyResult<Vec<String>> {
        self.scenario.ask(py, |session, progress| {
            Ok(self.report().write_with_runs(
                to.open(Output::for_tune)?.with_offers(self.offers),
                &session,
                progress,
            )?)
        })
    }
}

impl Report for ExplainResult {
    fn print(&self, form: fn(&dyn Printable) -> String) -> String {
        form(self)
    }

    fn write(&self, py: Python<'_>, to: &Destination) -> PyResult<Vec<String>> {
        call::writing(py, || write_explanation(self, to.open(Output::for_explain)?))
    }
}

impl Report for PlanResult {
    fn print(&self, form: fn(&dyn Printable) -> String) -> String {
        form(self)
    }

    fn write(&self, py: Python<'_>, to: &Destination) -> PyResult<Vec<String>> {
        call::writing(py, || write_plan(self, to.open(Output::for_plan)?))
    }
}

impl Report for DiffResult {
    fn print(&self, form: fn(&dyn Printable) -> String) -> String {
        form(self)
    }
}
