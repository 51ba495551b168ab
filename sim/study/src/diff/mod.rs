//! Two logs of one program side by side: what got slower, and why. It reads what they recorded, and simulates nothing.

mod blame;
mod pairs;

use std::collections::{BTreeMap, BTreeSet};

pub use blame::{Reason, Reasons};
use pairs::{Action, Stage, paired};
use stagesim_model::text::counted;
use stagesim_model::units::show_duration;
use stagesim_model::{Key, Model, Ms, Problem, RecordedQuery, Recording, RunTimes, StageRun};
use stagesim_spec::Spec;

use crate::Verdict;
use crate::words::{list, percent, some_of};

/// Two runs with nothing changed differ too, so it takes both of these to call something slower.
const SLOWER_BY: f64 = 0.2;
const SLOWER_BY_MS: Ms = 500;
/// A smaller change in the busy time of a whole run is called none.
const SAME_WITHIN: f64 = 0.05;

/// In each pair of values the old log's comes first.
#[derive(Clone, Debug, PartialEq)]
pub struct Diff {
    pub verdict: Verdict,
    pub times: [RunTimes; 2],
    pub settings: Vec<SettingDiff>,
    /// All that both logs have, by the time that they lost, most first.
    pub queries: Vec<QueryDiff>,
    pub stages: Vec<StageDiff>,
    /// Queries, and jobs outside any, that only one log has.
    pub unpaired: [usize; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct SettingDiff {
    pub key: String,
    /// `None` where it is unset or unknown.
    pub values: [Option<String>; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct QueryDiff {
    pub queries: [RecordedQuery; 2],
    pub is_slower: bool,
    pub reasons: Reasons,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StageDiff {
    pub ids: [u32; 2],
    /// Of the new log, as is the query.
    pub name: String,
    pub query: Option<u64>,
    pub runs: [StageRun; 2],
    /// The cluster's, while it ran.
    pub cores: [u64; 2],
    pub is_slower: bool,
    /// They add up to the change in its time.
    pub reasons: Reasons,
}

impl StageDiff {
    pub fn times(&self) -> [Ms; 2] {
        self.runs.map(|run| run.finish.saturating_sub(run.submit))
    }
}

impl QueryDiff {
    pub fn times(&self) -> [Ms; 2] {
        self.queries.each_ref().map(RecordedQuery::duration)
    }
}

fn is_slower([old, new]: [Ms; 2]) -> bool {
    new.saturating_sub(old) >= SLOWER_BY_MS && new as f64 >= old as f64 * (1.0 + SLOWER_BY)
}

fn loss([old, new]: [Ms; 2]) -> f64 {
    new as f64 - old as f64
}

/// `names` are those of the inputs, for an error.
pub fn diff(specs: [&Spec; 2], names: [&str; 2]) -> Result<Diff, Problem> {
    let [old, new] = [0, 1].map(|side| {
        let problem =
            || Problem::new(format!("`{}` is a scenario", names[side]), "give two event logs, or their imports");
        specs[side].log.as_ref().map(|log| (&specs[side].model, &*log.recording)).ok_or_else(problem)
    });
    let logs: [(&Model, &Recording); 2] = [old?, new?];
    let settings = changed_settings(specs, logs.map(|(_, log)| log));
    let changed = blame::Changed::of(&settings);
    let actions = logs.map(|(model, log)| pairs::actions(model, log));
    let pairs = paired(actions.each_ref().map(Vec::as_slice), |action| (&action.key, action.call_site));
    if pairs.is_empty() {
        return Err(Problem::new(
            "the logs have no query or job in common",
            "give the logs of two runs of one program",
        ));
    }
    let (mut queries, mut stages, mut overall) = (Vec::new(), Vec::new(), Reasons::default());
    for actions in &pairs {
        let own = stages_of(*actions, changed);
        let reasons = blame::of_action(*actions, &own, changed);
        overall.add(&reasons, 1.0);
        if let [Some(old), Some(new)] = actions.map(|action| action.query) {
            let is_slower = is_slower([old.duration(), new.duration()]);
            queries.push(QueryDiff { queries: [old.clone(), new.clone()], is_slower, reasons });
        }
        stages.extend(own);
    }
    queries.sort_by(|a, b| loss(b.times()).total_cmp(&loss(a.times())));
    stages.sort_by(|a, b| loss(b.times()).total_cmp(&loss(a.times())));
    let unpaired = actions.each_ref().map(|all| all.len() - pairs.len());
    let times = logs.map(|(_, log)| log.figures());
    let mut diff = Diff { verdict: Verdict::default(), times, settings, queries, stages, unpaired };
    diff.verdict = verdict(&diff, &overall, pairs.len());
    Ok(diff)
}

fn stages_of(actions: [&Action; 2], changed: blame::Changed) -> Vec<StageDiff> {
    let compared = |stages: [&Stage; 2]| StageDiff {
        ids: stages.map(|stage| stage.id),
        name: stages[1].name.into(),
        query: actions[1].query.map(|query| query.id),
        runs: stages.map(|stage| stage.run),
        cores: stages.map(|stage| stage.cores),
        is_slower: is_slower(stages.map(Stage::time)),
        reasons: blame::of_stage(stages, changed),
    };
    paired(actions.map(|action| &action.stages[..]), |stage| (stage.run.shape, stage.name))
        .into_iter()
        .map(compared)
        .collect()
}

/// Of the keys that stagesim reads, the release and the size of the cluster.
fn changed_settings(specs: [&Spec; 2], logs: [&Recording; 2]) -> Vec<SettingDiff> {
    let set = specs.iter().flat_map(|spec| spec.model.conf.entries()).filter_map(|(name, _)| Key::named(&name));
    let keys: BTreeSet<Key> = set.collect();
    let [old, new] = [0, 1].map(|side| {
        let (spec, log) = (specs[side], logs[side]);
        let peak = stagesim_spec::peak(spec.model.cluster.executors.iter());
        let cores: u64 = peak.iter().map(|executor| u64::from(executor.cores)).sum();
        let mut values = BTreeMap::from_iter(keys.iter().map(|key| (key.name(), spec.model.conf.text(*key))));
        values.extend([
            (Key::Dynamic.name(), Some(spec.is_dynamic().to_string())),
            ("Spark version", Some(log.application.spark_version.clone()).filter(|known| !known.is_empty())),
            ("executors", Some(peak.len().to_string())),
            ("total cores", Some(cores.to_string())),
        ]);
        values
    });
    let differing = old.into_iter().zip(new.into_values()).filter(|((_, old), new)| old != new);
    differing.map(|((key, old), new)| SettingDiff { key: key.into(), values: [old, new] }).collect()
}

fn verdict(diff: &Diff, overall: &Reasons, pairs: usize) -> Verdict {
    let busy = diff.times.map(|times| times.busy);
    let ([old, new], change) = (busy.map(show_duration), loss(busy) / busy[0].max(1) as f64);
    let mut headline = match change {
        _ if change.abs() < SAME_WITHIN => format!("The jobs took about as long as before: {new} instead of {old}."),
        _ => {
            let word = if change > 0.0 { "more" } else { "less" };
            format!("The jobs took {} {word} time than before: {new} instead of {old}.", percent(change))
        }
    };
    let slow_queries = diff.queries.iter().filter(|query| query.is_slower).count();
    let slow_stages = diff.stages.iter().filter(|stage| stage.is_slower).count();
    if change >= SAME_WITHIN && slow_queries + slow_stages > 0 {
        headline += &overall.main().map_or(String::new(), |reason| format!(" {}", reason.sentence()));
    }
    let noun = if diff.queries.len() == 1 { "query" } else { "queries" };
    let queries = (!diff.queries.is_empty()).then(|| format!("{slow_queries} of {} {noun}", diff.queries.len()));
    let stages = format!("{slow_stages} of {}", counted(diff.stages.len(), "stage"));
    let mut details = vec![format!(
        "{} got slower by at least {} and {}.",
        list(queries.into_iter().chain([stages])),
        percent(SLOWER_BY),
        show_duration(SLOWER_BY_MS)
    )];
    if !diff.settings.is_empty() {
        details.push(format!("The logs differ in {}.", some_of(diff.settings.iter().map(|setting| &setting.key))));
    }
    if let [old, new] = diff.unpaired
        && old + new > 0
    {
        let doubt = if old + new > pairs { " They may not be logs of one program." } else { "" };
        details.push(format!("Some queries or jobs have no match: {old} in the old log and {new} in the new.{doubt}"));
    }
    Verdict { headline, details }
}
