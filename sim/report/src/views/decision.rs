//! What to do about a study's answer: the settings to copy, the range, and what gets worse.

use stagesim_study::{Loss, Paste};

use crate::text;

/// Each text of the paste that is not empty, with its name.
pub(super) fn files(paste: &Paste) -> Vec<(&'static str, String)> {
    let texts = [
        (Paste::DEFAULTS, paste.defaults.as_str()),
        ("Or as spark-submit flags", &paste.flags),
        (Paste::ALLOCATIONS, paste.allocations.as_deref().unwrap_or("")),
    ];
    texts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| (name, text.into())).collect()
}

/// Flags have no comment that could warn, so settings that Spark would refuse get none.
pub(super) fn to_copy(paste: &Paste) -> Vec<(&'static str, String)> {
    let flags = if paste.not_in_spark.is_empty() { paste.flags.clone() } else { String::new() };
    files(&Paste { flags, ..paste.clone() })
}

pub(super) fn not_for_spark(paste: &Paste) -> Option<String> {
    let lacking = Some(paste.not_in_spark.join(", ")).filter(|lacking| !lacking.is_empty())?;
    Some(format!("Spark does not have {lacking}, so these settings are for stagesim alone."))
}

pub(super) fn worse(losses: &[Loss]) -> Vec<String> {
    const LISTED: usize = 8;
    if losses.is_empty() {
        return vec![format!("Nothing that was measured clearly gets worse by {}% or more.", Loss::NOTABLE * 100.0)];
    }
    let lines = losses.iter().take(LISTED).map(|loss| text::capitalised(&text::clipped(&loss.to_string(), 160)) + ".");
    let more = (losses.len() > LISTED).then(|| format!("And {} more, in the tables below.", losses.len() - LISTED));
    lines.chain(more).collect()
}
