//! The command line: arguments, progress and exit codes.

mod args;
mod commands;
mod console;
mod settings;

use std::process::ExitCode;

use clap::Parser;
use stagesim_engine::Policies;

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
