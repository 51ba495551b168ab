//! The commands that write a scenario: `expand` and `import`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use clap::ValueEnum;
use stagesim_engine::Policies;
use stagesim_input::{explicit_json, explicit_toml};
use stagesim_model::{Model, Problem};
use stagesim_session::Error;

use crate::args::{self, ScenarioFile, Subject, Syntax};
use crate::{console, settings};

pub(super) fn expand(args: &args::Expand, policies: &Policies) -> Result<(), Error> {
    check_destination(&args.file, &args.subject)?;
    Ok(write(&settings::open(&args.subject, None, policies)?.model()?, &args.file, Syntax::Json)?)
}

pub(super) fn import(args: &args::Import, policies: &Policies) -> Result<(), Error> {
    check_destination(&args.file, &args.subject)?;
    let session = settings::open(&args.subject, None, policies)?;
    if !session.input.is_log() {
        let cause = format!("`{}` is a scenario, not an event log", args.subject.input.display());
        return Err(Problem::new(cause, "`stagesim expand` prints a scenario in explicit form").into());
    }
    let mut spec = stagesim_spec::Spec { model: session.model()?, ..Default::default() };
    if args.strip_names {
        stagesim_spec::strip_names(&mut spec);
    }
    Ok(write(&spec.model, &args.file, Syntax::Toml)?)
}

fn check_destination(file: &ScenarioFile, subject: &Subject) -> Result<(), Problem> {
    let Some(path) = &file.out else { return Ok(()) };
    let main = if subject.input == Path::new("-") { Path::new("/dev/stdin") } else { &subject.input };
    let inputs = [Some(main), subject.properties_file.as_deref(), subject.pools.as_deref()];
    // In a log's folder, a scenario that was imported before is no part of the log.
    let is_read = |input: &Path| {
        let paths = path.canonicalize().ok().filter(|out| out.is_file()).zip(input.canonicalize().ok());
        paths
            .is_some_and(|(out, input)| out == input || (out.starts_with(input) && stagesim_eventlog::sniff_path(&out)))
    };
    let fault = if path.is_dir() {
        "is a folder"
    } else if !folder_of(path).is_dir() {
        "is in a folder that does not exist"
    } else if inputs.into_iter().flatten().any(is_read) {
        "is the input"
    } else {
        return Ok(());
    };
    Err(Problem::new(format!("`--out {}` {fault}", path.display()), "name the file to write the scenario to"))
}

fn write(model: &Model, file: &ScenarioFile, usual: Syntax) -> Result<(), Problem> {
    let by_ending = || Syntax::from_str(file.out.as_ref()?.extension()?.to_str()?, true).ok();
    let text = match file.format.or_else(by_ending).unwrap_or(usual) {
        Syntax::Json => explicit_json(model),
        Syntax::Toml => explicit_toml(model),
    };
    let Some(path) = file.out.as_ref().filter(|path| *path != "-") else { return console::print(&text) };
    replace(path, &text).map_err(|error| {
        Problem::new(
            format!("cannot write {}: {error}", path.display()),
            "give --out a place with room that you can write to",
        )
    })
}

/// Whole or not at all.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    if path.exists() && !path.is_file() {
        // A rename would put a file in the place of a pipe or a device.
        return fs::write(path, text);
    }
    let path = path.canonicalize().unwrap_or(path.into());
    let mut staged =
        tempfile::Builder::new().prefix(".stagesim-").make_in(folder_of(&path), |path| File::create_new(path))?;
    staged.as_file_mut().write_all(text.as_bytes())?;
    if let Ok(earlier) = path.metadata() {
        staged.as_file().set_permissions(earlier.permissions())?;
    }
    staged.persist(path)?;
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}
