//! `_stagesim.native`, on which the Python package stands. Nothing here is promised: the package has the public names.

mod answer;
mod call;
mod episode;
mod policy;
mod progress;
mod reports;
mod scenario;
mod settings;
mod share;
mod survey;

use std::ffi::OsString;
use std::fmt::Display;
use std::panic::catch_unwind;

use pyo3::prelude::*;
use stagesim_engine::Policies;

pyo3::import_exception!(stagesim, Error);

/// As `stagesim.Error`, with the message that the command prints.
fn refused(message: impl Display) -> PyErr {
    // The name of the exception says as much.
    Error::new_err(message.to_string().trim_start_matches("error: ").to_owned())
}

/// Returns the exit code.
#[pyfunction]
fn command_line(arguments: Vec<OsString>) -> u8 {
    /// What a Rust program exits with.
    const PANICKED: u8 = 101;
    catch_unwind(|| stagesim_cli::main(arguments, Policies::default(), stagesim::__EXAMPLES)).unwrap_or(PANICKED)
}

#[pymodule]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(command_line, module)?)?;
    module.add_function(wrap_pyfunction!(survey::survey, module)?)?;
    module.add_class::<answer::Answer>()?;
    module.add_class::<scenario::Scenario>()?;
    module.add_class::<share::SharedCluster>()?;
    module.add_class::<episode::Episode>()?;
    policy::register(module)?;
    Ok(())
}
