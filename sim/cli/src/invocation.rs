//! The command as a page prints it, so that its reader can ask the same question with one flag more.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::CommandFactory;
use clap::parser::ValueSource;
use stagesim_model::text::shell_word;

use crate::args::Cli;

/// These change no result, or the page gives them anew.
const LEFT_OUT: [&str; 7] = ["offers", "out", "format", "no_events", "json", "threads", "show"];
/// What `spark.redaction.regex` hides. A page is passed around, and no such key is simulated.
const SECRETS: [&str; 5] = ["secret", "password", "token", "access.key", "accesskey"];

/// What `main` was given. Under Python, the process's own arguments start with the interpreter's.
pub(crate) static ARGUMENTS: OnceLock<Vec<OsString>> = OnceLock::new();

/// That of this process.
pub(crate) fn current() -> String {
    of(ARGUMENTS.get().into_iter().flatten().cloned())
}

/// The long names of the flags that this process was given.
pub(crate) fn flags() -> Vec<String> {
    let matches = Cli::command().try_get_matches_from(ARGUMENTS.get().into_iter().flatten()).unwrap_or_default();
    let Some((_, own)) = matches.subcommand() else { return Vec::new() };
    let given = own.ids().filter(|id| own.value_source(id.as_str()) == Some(ValueSource::CommandLine));
    given.map(|id| id.as_str().replace('_', "-")).collect()
}

/// Files go by their names alone, so that the page is the same wherever they are.
fn of(arguments: impl IntoIterator<Item = OsString>) -> String {
    let mut cli = Cli::command();
    let matches = cli.try_get_matches_from_mut(arguments).unwrap_or_default();
    let mut words = vec!["stagesim".to_owned()];
    let (mut command, mut matches) = (&cli, &matches);
    while let Some((name, inner)) = matches.subcommand() {
        (command, matches) = (command.find_subcommand(name).expect("it was parsed"), inner);
        words.push(name.into());
    }
    let mut given = Vec::from_iter(command.get_arguments().filter(|argument| {
        let id = argument.get_id().as_str();
        !LEFT_OUT.contains(&id) && matches.value_source(id) == Some(ValueSource::CommandLine)
    }));
    given.sort_by_key(|argument| !argument.is_positional());
    for argument in given {
        let is_path = argument.get_value_parser().type_id() == TypeId::of::<PathBuf>();
        for value in matches.get_raw(argument.get_id().as_str()).into_iter().flatten() {
            let value = Path::new(value).file_name().filter(|_| is_path).unwrap_or(value).to_string_lossy();
            let key = value.split('=').next().unwrap_or_default().to_lowercase();
            if argument.get_id() == "conf" && SECRETS.iter().any(|secret| key.contains(secret)) {
                continue;
            }
            words.extend(argument.get_long().map(|long| format!("--{long}")));
            words.extend(argument.get_action().takes_values().then(|| shell_word(&value)));
        }
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_the_question_and_drops_folders_secrets_and_the_destination() {
        let line = "stagesim compare -o out --vary executors=1..4 /logs/it's.zstd --threads 2 --descriptions \
                    -c spark.hadoop.fs.s3a.secret.key=x -c spark.master=local[2]";
        assert_eq!(
            of(line.split(' ').map(Into::into)),
            r"stagesim compare 'it'\''s.zstd' --vary executors=1..4 --conf 'spark.master=local[2]' --descriptions"
        );
    }
}
