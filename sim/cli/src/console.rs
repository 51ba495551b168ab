//! Results go to standard output. Warnings, errors and progress go to standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use stagesim_model::Problem;
use stagesim_model::text::plain;
use stagesim_report::Printable;
use stagesim_session::settings::condensed;
use stagesim_session::{Error, Progress};

/// Work that is over sooner shows no progress.
const QUIET: Duration = Duration::from_millis(700);
const TICK: Duration = Duration::from_millis(200);

/// The one line that says what the command is doing. Only a terminal gets it.
static STATUS: LazyLock<ProgressBar> = LazyLock::new(|| {
    let status = ProgressBar::hidden();
    if io::stderr().is_terminal() {
        let line = status.clone();
        let _ = thread::Builder::new().spawn(move || {
            thread::sleep(QUIET);
            line.set_draw_target(ProgressDrawTarget::stderr());
            line.enable_steady_tick(TICK);
        });
    }
    status
});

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
    begin(Progress::Writing);
    if json { print(&report.json()) } else { write_out(anstream::stdout().lock(), report.text()) }
}

fn write_out(mut out: impl Write, content: impl AsRef<[u8]>) -> Result<(), Problem> {
    end_progress();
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
    let _ = STATUS.suspend(|| writeln!(io::stderr(), "{text}"));
}

pub(crate) fn warn(warnings: impl IntoIterator<Item = impl ToString>) {
    let style = AnsiColor::Yellow.on_default().bold();
    for warning in condensed(warnings.into_iter().map(|warning| warning.to_string()).collect()) {
        let _ = STATUS.suspend(|| writeln!(anstream::stderr(), "{style}warning{style:#}: {}", plain(&warning)));
    }
}

/// Shows the steps of one call on the command's status line.
pub(crate) fn progress() -> impl FnMut(Progress) {
    progress_on(STATUS.clone())
}

/// For a step that reports nothing more until it ends.
pub(crate) fn begin(step: Progress) {
    progress()(step);
}

/// Leaves no trace of the status line, and shows it no more.
pub(crate) fn end_progress() {
    STATUS.finish_and_clear();
}

/// Shows each step on `bar`. The step stays until the next, so its clock runs on through work that counts nothing.
pub fn progress_on(bar: ProgressBar) -> impl FnMut(Progress) {
    let mut shown = None;
    move |progress| {
        let (words, done, total) = match progress {
            Progress::Opening => ("Reading the input", 0, None),
            Progress::Reading { bytes, total: None } => ("Reading the log: {bytes}", bytes, None),
            Progress::Reading { bytes, total: Some(total) } if bytes >= total => ("Analyzing the log", 0, None),
            Progress::Reading { bytes, total } => {
                ("Reading the log [{bar:20}] {bytes} of {total_bytes}, {eta} left", bytes, total)
            }
            Progress::Preparing => ("Setting up the jobs and the cluster", 0, None),
            Progress::Simulating { tasks } => ("Simulating: {human_pos} tasks", tasks, None),
            Progress::Measuring => ("Computing the metrics", 0, None),
            Progress::Ranging => ("Simulating reruns, to find the likely range", 0, None),
            Progress::Advising => ("Simulating changes that might help", 0, None),
            Progress::Runs { done, total: None } => ("Searching: {human_pos} runs", done, None),
            Progress::Runs { done, total } => {
                ("Simulating [{bar:20}] {human_pos} of {human_len} runs, {eta} left", done, total)
            }
            Progress::Logs { done, total } => {
                ("Surveying [{bar:20}] {human_pos} of {human_len} logs, {eta} left", done, Some(total))
            }
            Progress::Writing => ("Writing the results", 0, None),
        };
        if shown.replace((words, total)) != Some((words, total)) {
            let style = ProgressStyle::with_template(&format!("{words} ({{elapsed}} so far)"));
            bar.set_style(style.expect("the template is valid").progress_chars("=> "));
            bar.update(|state| {
                state.set_len(total.unwrap_or(done));
                state.set_pos(done);
            });
            bar.reset_eta();
        }
        bar.set_position(done);
    }
}
