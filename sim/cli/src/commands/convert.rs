//! The commands that write a scenario: `expand` and `import`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use clap::ValueEnum;
use stagesim_engine::Policies;
use stagesim_input::{write_json, write_toml};
use stagesim_model::Problem;
use stagesim_session::{Error, Progress, Session};
use stagesim_spec::Spec;

use crate::args::{self, ScenarioFile, Subject, Syntax};
use crate::{console, settings};

const WITHOUT_LOG: &str = "with settings built in, the scenario no longer describes the recorded run and goes without \
    [log], so further changes to its cluster can differ from the log's; to keep it, give the settings to `run` instead";

pub(super) fn expand(args: &args::Expand, policies: &Policies) -> Result<(), Error> {
    check_destination(&args.file, &args.subject)?;
    Ok(write(&expanded(&settings::open(&args.subject, None, policies)?)?, &args.file, Syntax::Json)?)
}

pub(super) fn import(args: &args::Import, policies: &Policies) -> Result<(), Error> {
    check_destination(&args.file, &args.subject)?;
    let session = settings::open(&args.subject, None, policies)?;
    if !session.input.is_log() {
        let cause = format!("`{}` is a scenario, not an event log", args.subject.input.display());
        return Err(Problem::new(cause, "`stagesim expand` prints a scenario in explicit form").into());
    }
    let mut spec = expanded(&session)?;
    spec.disclose(&Vec::from_iter(args.keep_property.iter().map(String::as_str)));
    if args.strip_names {
        stagesim_spec::strip_names(&mut spec);
    }
    Ok(write(&spec, &args.file, Syntax::Toml)?)
}

fn expanded(session: &Session) -> Result<Spec, Error> {
    let spec = session.expanded()?;
    console::warn((session.input.spec().log.is_some() && spec.log.is_none()).then_some(WITHOUT_LOG));
    Ok(spec)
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

fn write(spec: &Spec, file: &ScenarioFile, usual: Syntax) -> Result<(), Problem> {
    console::begin(Progress::Writing);
    let by_ending = || Syntax::from_str(file.out.as_ref()?.extension()?.to_str()?, true).ok();
    let text = match file.format.or_else(by_ending).unwrap_or(usual) {
        Syntax::Json => write_json(spec)?,
        Syntax::Toml => write_toml(spec)?,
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
