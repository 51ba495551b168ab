//! What a question returns.

use pyo3::prelude::*;
use stagesim_model::Measure;
use stagesim_session::RunResult;

use crate::refused;

#[pyclass(frozen, module = "_stagesim.native")]
pub(crate) struct Answer(pub RunResult);

#[pymethods]
impl Answer {
    fn metric(&self, name: &str) -> PyResult<Option<f64>> {
        let run = &self.0.run;
        Ok(run.metrics.value(&run.model, &Measure::parse(name).map_err(refused)?))
    }
}
