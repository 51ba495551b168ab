//! Results go to standard output. Warnings, errors and progress go to standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::mem::discriminant;
use std::path::Path;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use stagesim_model::Problem;
use stagesim_model::text::plain;
use stagesim_report::Printable;
use stagesim_session::settings::condensed;
use stagesim_session::{Error, Progress};

/// Prints text as it is.
pub(crate) fn print(text: &str) -> Result<(), Problem> {
    write_out(io::stdout().lock(), text)
}

/// Prints the content of a file that need not be text.
pub(crate) fn print_bytes(bytes: &[u8]) -> Result<(), Problem> {
    write_out(io::stdout().lock(), bytes)
}

/// Prints a report, with its styles if the terminal and `NO_COLOR` allow them.
pub(crate) fn show(report: &impl Printable, json: bool) -> Result<(), Problem> {
    if json { print(&report.json()) } else { write_out(anstream::stdout().lock(), report.text()) }
}

fn write_out(mut out: impl Write, content: impl AsRef<[u8]>) -> Result<(), Problem> {
    match out.write_all(content.as_ref()).and_then(|()| out.flush()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Problem::new(format!("cannot write to standard output: {error}"), "check where it is sent"))
        }
        _ => Ok(()),
    }
}

/// Only a person is told the folder, so that piped output does not depend on it.
pub(crate) fn list_files(folder: &Path, files: &[String]) -> Result<(), Problem> {
    let mut text = format!("\nWrote {}.\n", files.join(", "));
    if let Some(page) = files.iter().find(|name| name.ends_with(".html") && io::stdout().is_terminal()) {
        text += &format!("Open {}\n", plain(&folder.join(page).to_string_lossy()));
    }
    print(&text)
}

pub(crate) fn error(error: &Error) {
    let color = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    let text = if let Error::Refused(faults) = error { faults.render(color) } else { error.to_string() };
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub(crate) fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub(crate) fn warn(warnings: impl IntoIterator<Item = impl ToString>) {
    let style = AnsiColor::Yellow.on_default().bold();
    for warning in condensed(warnings.into_iter().map(|warning| warning.to_string()).collect()) {
        let _ = writeln!(anstream::stderr(), "{style}warning{style:#}: {}", plain(&warning));
    }
}

/// Shows a bar for each phase of one call, only on a terminal, and leaves no trace once it is dropped.
pub(crate) fn progress() -> impl FnMut(Progress) {
    progress_on(ProgressDrawTarget::stderr)
}

/// The same bars, drawn wherever `target` says.
pub fn progress_on(target: impl Fn() -> ProgressDrawTarget) -> impl FnMut(Progress) {
    let mut shown = None;
    move |progress| {
        let (template, done, total) = match progress {
            Progress::Reading { bytes, total: None } => ("Reading the log: {bytes}", bytes, None),
            Progress::Reading { bytes, total } => {
                ("Reading the log [{bar:30}] {bytes} of {total_bytes}, {eta} left", bytes, total)
            }
            Progress::Simulating { tasks } => ("Simulating: {human_pos} tasks", tasks, None),
            Progress::Logs { done, total } => {
                ("Surveying [{bar:30}] {human_pos} of {human_len} logs, {eta} left", done, Some(total))
            }
            Progress::Advising => ("Simulating advice: {elapsed}", 0, None),
            Progress::Runs { done, total: None } => ("Searching: {human_pos} runs in {elapsed}", done, None),
            Progress::Runs { done, total } => {
                ("Comparing [{bar:30}] {human_pos} of {human_len} runs, {eta} left", done, total)
            }
        };
        shown.take_if(|(phase, _)| *phase != discriminant(&progress));
        let (_, bar) = shown.get_or_insert_with(|| (discriminant(&progress), bar(template, target())));
        bar.set_length(total.unwrap_or(done));
        bar.set_position(done);
    }
}

fn bar(template: &str, target: ProgressDrawTarget) -> ProgressBar {
    if target.is_hidden() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ");
    let bar = ProgressBar::with_draw_target(None, target).with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}
