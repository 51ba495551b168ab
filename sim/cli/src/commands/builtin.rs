//! The commands that print what is built in: `example` and `completions`.

use std::io::{self, IsTerminal};

use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;
use stagesim_engine::{Catalogue, Policies};
use stagesim_input::{Diagnostics, Scenario, SharedScenario, is_shared_scenario};
use stagesim_model::Problem;

use crate::args::Cli;
use crate::{Examples, console};

/// What each built-in event log is of. A scenario says that itself, in its `question`.
const LOGS: [(&str, &str); 2] = [
    ("mixed-base", "A real event log: a batch job, reports and short queries on four executors."),
    ("thrift", "A synthetic event log of a Thrift server with dashboards, analysts and loads."),
];

fn name_of(file: &str) -> &str {
    file.rsplit_once('.').map_or(file, |(name, _)| name)
}

fn is_log(file: &str) -> bool {
    !file.ends_with(".toml")
}

fn find(name: &str, examples: Examples) -> Result<(&'static str, &'static [u8]), Problem> {
    let found = examples.iter().find(|(file, _)| [*file, name_of(file)].contains(&name)).copied();
    found.ok_or_else(|| Problem::unknown("example", name_of(name), examples.iter().map(|(file, _)| name_of(file))))
}

fn needs_a_file(file: &str) -> Problem {
    let name = name_of(file);
    Problem::new(
        format!("the example `{name}` is a compressed event log"),
        format!("save it as a file with `stagesim example {name} > {file}`"),
    )
}

/// The text of a built-in scenario.
pub fn example(name: &str, examples: Examples) -> Result<&'static str, Problem> {
    let (file, content) = find(name, examples)?;
    if is_log(file) {
        return Err(needs_a_file(file));
    }
    Ok(str::from_utf8(content).expect("a built-in scenario is text"))
}

pub(super) fn print_example(name: &str, examples: Examples) -> Result<(), Problem> {
    let (file, content) = find(name, examples)?;
    if is_log(file) && io::stdout().is_terminal() {
        return Err(needs_a_file(file));
    }
    console::print_bytes(content)
}

pub(super) fn list_examples(examples: Examples, policies: &Policies, json: bool) -> Result<(), Diagnostics> {
    let mut listed = Vec::new();
    for (file, bytes) in examples.iter().filter(|(file, _)| !is_log(file)) {
        let (name, policies) = (name_of(file), policies.infos());
        let question = if is_shared_scenario(bytes) {
            let no_files = &mut |_: &_| unreachable!("a built-in scenario names no file");
            SharedScenario::from_bytes(name, bytes, policies, no_files)?.spec.question.text.clone()
        } else {
            Scenario::from_bytes(name, bytes, policies)?.spec().question.text.clone()
        };
        listed.push((name, question.unwrap_or_default()));
    }
    if json {
        let examples: Vec<_> =
            listed.iter().map(|(name, question)| json!({"name": name, "question": question})).collect();
        let logs = LOGS.map(|(name, description)| json!({"name": name, "description": description}));
        return Ok(console::print(&format!(
            "{:#}\n",
            json!({"version": 1, "command": "example", "examples": examples, "logs": logs})
        ))?);
    }
    listed.extend(LOGS.map(|(name, description)| (name, description.to_owned())));
    let width = listed.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    Ok(console::print(
        &listed.iter().map(|(name, question)| format!("{name:width$}  {question}\n")).collect::<String>(),
    )?)
}

pub(super) fn completions(shell: Shell) -> Result<(), Problem> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "stagesim", &mut script);
    console::print(&String::from_utf8_lossy(&script))
}
