//! The command line: arguments, progress and exit codes.

mod args;
mod commands;
mod console;
mod input;
mod invocation;
mod settings;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
pub use input::Input;
use stagesim_engine::{Policies, Trace};
use stagesim_model::{Model, Problem};
use stagesim_report::{Format, Origin, Output, PlotFormat, Run, RunReport};
use stagesim_study::Slowdowns;

use crate::commands::Outcome;

/// The name and the text of each built-in scenario.
type Examples = &'static [(&'static str, &'static str)];

/// Runs the command that the process's arguments name.
pub fn main(policies: Policies, examples: Examples) -> ExitCode {
    // Unhandled, a limit on file size would kill the process before it could clean up and say so.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false)),
    );
    match commands::dispatch(args::Cli::parse().command, &policies, examples) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Unmet) => ExitCode::from(1),
        Err(errors) => {
            console::error(&errors);
            ExitCode::from(2)
        }
    }
}

/// Writes what `stagesim run --out FOLDER` writes, under the title `name`. Returns the names of the files.
pub fn write_report(
    name: &str,
    model: &Model,
    trace: &Trace,
    policies: &Policies,
    folder: &Path,
) -> Result<Vec<String>, Problem> {
    let output = Output::for_run(folder, Format::All(PlotFormat::Svg), true, false)?;
    let run = Run::new("Simulated", model, trace, policies, Slowdowns::Always);
    RunReport::new(&Origin { name, ..Origin::default() }, &run, &[]).write(output)
}
