//! The command line: arguments, progress and exit codes.

mod args;
mod commands;
mod console;
mod hurry;
mod invocation;
mod settings;

use std::ffi::OsString;
use std::sync::LazyLock;

use clap::{CommandFactory, Parser};
use stagesim_engine::Policies;
use stagesim_session::Progress;

use crate::commands::Outcome;
pub use crate::commands::example;
pub use crate::console::progress_on;

/// The file name and the content of each built-in scenario (`.toml`) and event log (`.zstd`).
type Examples = &'static [(&'static str, &'static [u8])];

/// Runs the command that `arguments` name, the first of which is the program. Returns the exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>, policies: Policies, examples: Examples) -> u8 {
    // Unhandled, a limit on file size would kill the process before it could clean up and say so.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false)),
    );
    LazyLock::force(&hurry::STARTED);
    let arguments = invocation::ARGUMENTS.get_or_init(|| arguments.into_iter().collect());
    let command =
        args::Cli::try_parse_from(arguments).unwrap_or_else(|error| args::with_spark_tip(error).exit()).command;
    console::begin(Progress::Opening);
    let outcome = commands::dispatch(command, &policies, examples);
    console::end_progress();
    match outcome {
        // What a shell reports for a process that Ctrl-C ended.
        Ok(_) if hurry::was_interrupted() => 130,
        Ok(Outcome::Done) => 0,
        Ok(Outcome::Unmet) => 1,
        Err(errors) => {
            console::error(&errors);
            2
        }
    }
}

/// The commands and their flags, from which a test keeps the docs page current.
pub fn definition() -> clap::Command {
    args::Cli::command()
}
