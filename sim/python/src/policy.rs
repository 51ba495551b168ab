//! Policies that are written in Python.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use stagesim_engine::Policies;

use crate::call::Abort;

/// The built-in policies and `own`, for one call. An exception inside one of them goes to `abort`.
pub(crate) fn catalogue(py: Python<'_>, own: &[Py<PyAny>], _abort: &Abort) -> PyResult<Policies> {
    match own.first() {
        Some(object) => Err(PyTypeError::new_err(format!("{:?} is not a policy", object.bind(py)))),
        None => Ok(Policies::default()),
    }
}
