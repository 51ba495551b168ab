//! The commands that print what is built in: `example` and `completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;
use stagesim_engine::{Catalogue, Policies};
use stagesim_input::{Diagnostics, Scenario, SharedScenario, is_shared_scenario};
use stagesim_model::Problem;

use crate::args::Cli;
use crate::{Examples, console};

/// The text of a built-in scenario.
pub fn example(name: &str, examples: Examples) -> Result<&'static str, Problem> {
    let name = name.strip_suffix(".toml").unwrap_or(name);
    let found = examples.iter().find(|(known, _)| *known == name).map(|(_, text)| *text);
    found.ok_or_else(|| Problem::unknown("example", name, examples.iter().map(|(known, _)| *known)))
}

pub(super) fn list_examples(examples: Examples, policies: &Policies, json: bool) -> Result<(), Diagnostics> {
    let mut listed = Vec::new();
    for (name, text) in examples {
        let (bytes, policies) = (text.as_bytes(), policies.infos());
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
        return Ok(console::print(&format!(
            "{:#}\n",
            json!({"version": 1, "command": "example", "examples": examples})
        ))?);
    }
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
