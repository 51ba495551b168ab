//! A survey's keys in `summary.json`.

use serde::Serialize;
use stagesim_session::survey::{Survey, Use};
use stagesim_study::rounded;

use super::{LISTED, total_saved};
use crate::files::applications::money;
use crate::files::summary::Ordered;

#[derive(Serialize)]
pub(super) struct Totals<'a> {
    runs: u64,
    applications: usize,
    unreadable: u64,
    stray_files: u64,
    core_hours: f64,
    cost: f64,
    idle_share: f64,
    cost_by_use: Ordered<f64>,
    #[serde(flatten)]
    saved: Saved,
    largest_savings: Vec<Advised<'a>>,
    slower: Vec<Slower<'a>>,
}

#[derive(Serialize)]
struct Saved {
    saving: f64,
    saving_range: [f64; 2],
}

impl From<[f64; 3]> for Saved {
    fn from([low, saving, high]: [f64; 3]) -> Self {
        Self { saving: money(saving), saving_range: [low, high].map(money) }
    }
}

#[derive(Serialize)]
struct Advised<'a> {
    application: &'a str,
    user: &'a str,
    runs: u64,
    checked_runs: u64,
    file: &'a str,
    cost: f64,
    #[serde(flatten)]
    saved: Saved,
    main_cause: Option<&'static str>,
    change: &'a str,
    flags: &'a str,
    conditions: &'a [String],
}

#[derive(Serialize)]
struct Slower<'a> {
    application: &'a str,
    user: &'a str,
    file: String,
    busy_ms: u64,
    usual_busy_ms: u64,
    settings_changed: bool,
}

impl<'a> Totals<'a> {
    pub(super) fn of(survey: &'a Survey) -> Self {
        let (advice, spending) = (survey.advice(), &survey.spending);
        let largest = advice.iter().take(LISTED).map(|(group, cohort, advice)| Advised {
            application: &group.name,
            user: &group.user,
            runs: cohort.runs,
            checked_runs: cohort.checked,
            file: &cohort.example,
            cost: money(cohort.spending.total()),
            saved: advice.saved.into(),
            main_cause: cohort.spending.main_cause().map(Use::name),
            change: &advice.settings.words,
            flags: &advice.settings.flags,
            conditions: &advice.settings.conditions,
        });
        let slower = survey.slowdowns().into_iter().map(|(group, slowdown)| Slower {
            application: &group.name,
            user: &group.user,
            file: slowdown.file,
            busy_ms: slowdown.busy_ms[1],
            usual_busy_ms: slowdown.busy_ms[0],
            settings_changed: slowdown.settings_changed,
        });
        Self {
            runs: survey.runs,
            applications: survey.groups().len(),
            unreadable: survey.unreadable,
            stray_files: survey.strays,
            core_hours: money(survey.core_hours),
            cost: money(spending.total()),
            idle_share: rounded(spending.idle_share()),
            cost_by_use: Ordered(Use::ALL.map(|purpose| (purpose.name(), money(spending.on(purpose)))).into()),
            saved: total_saved(&advice).into(),
            largest_savings: largest.collect(),
            slower: slower.collect(),
        }
    }
}
