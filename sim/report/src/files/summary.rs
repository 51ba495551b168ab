//! What `summary.json` and `--json` put around a result.

use serde::Serialize;
use stagesim_model::text::plain_json;
pub(crate) use stagesim_session::json::*;

use super::VERSION;
use crate::Replay;

#[derive(Serialize)]
pub(crate) struct Summary<'a, T> {
    version: u32,
    command: &'static str,
    answer: String,
    details: Vec<String>,
    #[serde(flatten)]
    own: T,
    #[serde(flatten)]
    log: Option<&'a Replay>,
}

impl<'a, T: Serialize> Summary<'a, T> {
    /// `log` is for a result whose own keys lack it.
    pub(crate) fn new(command: &'static str, mut answer: Vec<String>, own: T, log: Option<&'a Replay>) -> Self {
        let details = answer.split_off(1);
        Self { version: VERSION, command, answer: answer.remove(0), details, own, log }
    }

    pub(crate) fn text(&self) -> String {
        plain_json(&serde_json::to_string_pretty(self).expect("every key is a string")) + "\n"
    }
}
