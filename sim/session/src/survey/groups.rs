//! Records folded into totals, and into advice that holds for every run of an application.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::random::name_key;

use super::recurring::{Sample, family, slowdown};
use super::{Application, Outcome, Record, Saving, Slowdown, Spending};

/// Of the unreadable logs and of the stray files. The rest are only counted.
const NAMED: usize = 50;

/// Its memory grows with the distinct applications, and by a few words with each run.
#[derive(Debug, Default)]
pub struct Survey {
    pub runs: u64,
    pub unfinished: u64,
    /// Logs that repeat the id, the attempt and the start of another.
    pub copies: u64,
    pub core_hours: f64,
    pub spending: Spending,
    pub unreadable: u64,
    /// A file and its cause.
    pub first_unreadable: Vec<(String, String)>,
    pub strays: u64,
    pub first_strays: Vec<String>,
    /// How many runs bear no advice, and their cost, by the reason.
    pub unchecked: BTreeMap<String, (u64, f64)>,
    groups: BTreeMap<GroupKey, Group>,
    seen: BTreeSet<u64>,
}

/// The runs of one application: those of one user whose names differ only in dates and ids.
#[derive(Debug, Default)]
pub struct Group {
    pub name: String,
    pub user: String,
    pub runs: u64,
    pub spending: Spending,
    cohorts: BTreeMap<u64, Cohort>,
    samples: Vec<Sample>,
    latest: Option<(String, Sample)>,
}

/// The runs of an application that had the same settings. Advice is a change to settings, so it is theirs.
#[derive(Debug, Default)]
pub struct Cohort {
    pub runs: u64,
    /// The runs that settings were tried on.
    pub checked: u64,
    pub spending: Spending,
    /// The latest of those, to give to `tune`.
    pub example: String,
    example_start: u64,
    last_start: u64,
    /// What saves in each checked run.
    common: Vec<Advice>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    /// The conditions are those of all runs, and the factors on time those of the run that fares worst.
    pub settings: Saving,
    /// Summed over the checked runs: low, predicted and high. Their errors are alike, so they do not cancel.
    pub saved: [f64; 3],
}

impl Survey {
    /// Sums are floats, so the same records must come in the same order to give the same bytes.
    pub fn add(&mut self, Record { file, outcome, .. }: Record) {
        match outcome {
            Outcome::Stray => {
                self.strays += 1;
                self.first_strays.extend((self.first_strays.len() < NAMED).then_some(file));
            }
            Outcome::Unreadable { cause, .. } => {
                self.unreadable += 1;
                self.first_unreadable.extend((self.first_unreadable.len() < NAMED).then_some((file, cause)));
            }
            Outcome::Application(run) => {
                self.runs += 1;
                self.unfinished += u64::from(!run.ended);
                let identity = name_key(&format!("{:?}", (&run.id, &run.attempt, run.start_ms)));
                self.copies += u64::from(!self.seen.insert(identity));
                self.core_hours += run.core_hours;
                self.spending.add(&run.spending);
                if let Some(reason) = run.unchecked.as_deref().and_then(|reason| reason.split(':').next()) {
                    let (runs, cost) = self.unchecked.entry(reason.into()).or_default();
                    (*runs, *cost) = (*runs + 1, *cost + run.cost);
                }
                let new =
                    |(name, user, _): &GroupKey| Group { name: name.clone(), user: user.clone(), ..Group::default() };
                self.groups.entry(key(&run)).or_insert_with_key(new).add(&file, &run);
            }
        }
    }

    pub fn groups(&self) -> impl ExactSizeIterator<Item = &Group> {
        self.groups.values()
    }

    /// Of a run that has been added.
    pub fn group_of(&self, run: &Application) -> &Group {
        &self.groups[&key(run)]
    }

    /// The largest saving first.
    pub fn advice(&self) -> Vec<(&Group, &Cohort, &Advice)> {
        let cohorts = self.groups().flat_map(|group| group.cohorts.values().map(move |cohort| (group, cohort)));
        let mut advice: Vec<_> =
            cohorts.filter_map(|(group, cohort)| Some((group, cohort, cohort.advice()?))).collect();
        advice.sort_by(|a, b| b.2.saved[1].total_cmp(&a.2.saved[1]));
        advice
    }

    /// The most time lost first.
    pub fn slowdowns(&self) -> Vec<(&Group, Slowdown)> {
        let mut slower: Vec<_> = self.groups().filter_map(|group| Some((group, group.slowdown()?))).collect();
        slower.sort_by_key(|(_, slowdown)| std::cmp::Reverse(slowdown.busy_ms[1] - slowdown.busy_ms[0]));
        slower
    }
}

/// The name, the user and, for a log that has lost its name, the program.
type GroupKey = (String, String, Option<u64>);

fn key(run: &Application) -> GroupKey {
    (family(&run.name), run.user.clone(), run.name.is_empty().then_some(run.program))
}

impl Group {
    fn add(&mut self, file: &str, run: &Application) {
        self.runs += 1;
        self.spending.add(&run.spending);
        self.cohorts.entry(run.settings).or_default().add(file, run);
        if let Some(sample) = Sample::of(run) {
            self.samples.push(sample);
            if self.latest.as_ref().is_none_or(|(_, latest)| sample.is_later_than(latest)) {
                self.latest = Some((file.into(), sample));
            }
        }
    }

    fn slowdown(&self) -> Option<Slowdown> {
        self.latest.as_ref().and_then(|(file, latest)| slowdown(file, latest, &self.samples))
    }

    /// Whether the application has since been run with other settings than the cohort's.
    pub fn has_moved_on_from(&self, cohort: &Cohort) -> bool {
        self.cohorts.values().any(|other| other.last_start > cohort.last_start)
    }

    /// What the advice for the run's application does to this run, or why there is none.
    pub fn saving<'a>(&self, run: &'a Application) -> Result<&'a Saving, &'a str> {
        let cohort = &self.cohorts[&run.settings];
        let advised = |saving: &&Saving| cohort.advice().is_some_and(|advice| advice.settings.words == saving.words);
        run.savings.iter().find(advised).ok_or(match &run.unchecked {
            Some(reason) => reason,
            None if run.savings.is_empty() => "no change that was tried is sure to save money without slowing it down",
            None if cohort.common.is_empty() => "the settings that save money in this run do not in its other runs",
            None => "too many other runs of the application could not be checked",
        })
    }
}

impl Cohort {
    fn add(&mut self, file: &str, run: &Application) {
        self.runs += 1;
        self.spending.add(&run.spending);
        self.last_start = self.last_start.max(run.start_ms);
        if run.unchecked.is_some() {
            return;
        }
        if self.checked == 0 {
            self.common =
                run.savings.iter().map(|saving| Advice { settings: saving.clone(), saved: [0.0; 3] }).collect();
        }
        self.checked += 1;
        if run.start_ms >= self.example_start {
            (self.example, self.example_start) = (file.into(), run.start_ms);
        }
        self.common.retain_mut(|advice| {
            let own = run.savings.iter().find(|saving| saving.words == advice.settings.words);
            own.inspect(|own| advice.add(own, run.cost)).is_some()
        });
    }

    /// The checked runs speak for the others only if they are at least half of all. Of equals, the first is the plainest.
    fn advice(&self) -> Option<&Advice> {
        let best = self.common.iter().min_by(|a, b| b.saved[1].total_cmp(&a.saved[1]));
        best.filter(|_| self.checked * 2 >= self.runs)
    }
}

impl Advice {
    fn add(&mut self, own: &Saving, cost: f64) {
        self.saved.iter_mut().zip(own.cost.iter().rev()).for_each(|(saved, kept)| *saved += cost * (1.0 - kept));
        let all = &mut self.settings;
        if own.app_time[1] > all.app_time[1] {
            all.app_time = own.app_time;
        }
        all.mean_job = all.mean_job.max(own.mean_job);
        for condition in &own.conditions {
            if !all.conditions.contains(condition) {
                all.conditions.push(condition.clone());
            }
        }
    }
}
