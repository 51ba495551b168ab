//! What `tune` is asked, and what it finds.

use stagesim_model::{Change, Expectation, Measure};

use super::Paste;
use crate::{Cancel, Estimate, Loss, Outlook, Verdict};

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// With no goal: the least application core-hours that meet the constraints, or else keep the makespan within 5%.
    pub goal: Option<Measure>,
    pub constraints: Vec<Expectation>,
    /// One list of alternatives for each key to search. Empty searches the usual settings.
    pub space: Vec<Vec<Change>>,
    /// Usual settings to leave alone: `executors`, `cores`, `allocation`, `mode`, `pools`, `locality`, `speculation`,
    /// `memory` or `partitions`.
    pub keep: Vec<String>,
    /// Whether the usual modes include the policies that Spark lacks.
    pub all_policies: bool,
    /// Seeds for each candidate of the search.
    pub seeds: Option<u32>,
    /// Once it is set, the search tries no more candidates, and confirms the best that it has.
    pub hurry: Cancel,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub verdict: Verdict,
    /// If not, `changes` are those that came closest, and there is nothing to paste.
    pub meets_constraints: bool,
    /// What differs from the input, as `run` takes it.
    pub changes: Vec<Change>,
    pub paste: Paste,
    /// For a log, where real runs with `changes` should fall.
    pub outlook: Option<Outlook>,
    /// The goal, the constraints, times and core-hours, on seeds that the search did not use.
    pub confirmed: Vec<Confirmed>,
    /// How many seeds those were.
    pub fresh_seeds: u32,
    /// What gets worse on them.
    pub losses: Vec<Loss>,
    /// What the curve's time is: the goal or a constraint if that is a duration, else the makespan.
    pub time: Measure,
    /// The chosen settings with other numbers of executors, fewest first, on the search's seeds.
    pub curve: Vec<Point>,
    /// The input as it stands, on the same seeds.
    pub current: Point,
    pub candidates: usize,
    /// Whether every point of the space was tried.
    pub exhaustive: bool,
    /// Whether [`Request::hurry`] ended the search, so that better settings may exist.
    pub cut_short: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Confirmed {
    pub measure: Measure,
    /// A constraint on it, in words.
    pub bound: Option<String>,
    pub before: Option<Estimate>,
    pub after: Option<Estimate>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    pub label: String,
    /// What it changes, as the application's owner would set it. Empty if nothing.
    pub settings: String,
    pub executors: u32,
    /// Of all executors together.
    pub total_cores: u64,
    pub core_hours: f64,
    pub app_core_hours: f64,
    /// `None` without prices.
    pub cost: Option<f64>,
    pub time_ms: f64,
    /// If more jobs fail than with the present settings: the first, and why.
    pub failure: Option<String>,
    /// Why executors are likely to run out of memory.
    pub memory_risk: Option<String>,
    pub meets_constraints: bool,
    /// Whether it fails them only for want of room: its own figures meet them, and a real run may not.
    pub is_risky: bool,
    /// Whether no other point is both cheaper and faster.
    pub efficient: bool,
    pub chosen: bool,
}
