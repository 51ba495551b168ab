//! What pool rules do to a log's jobs, and what to tell of that.

use std::sync::Arc;

use stagesim_model::text::counted;
use stagesim_model::{Change, Model, PoolRule, Problem, Recording, RuleField};

use crate::Spec;

pub(crate) fn apply(model: &mut Model, rules: &[PoolRule]) -> Result<(), Problem> {
    let Some(recording) = &model.recording else {
        return Err(Problem::new(
            "pool rules apply to the jobs of an event log",
            "in a scenario, give a job its `pool`",
        ));
    };
    for (job, rule) in Arc::make_mut(&mut model.workload).jobs.iter_mut().zip(recording.assign(rules)) {
        if let Some(rule) = rule {
            job.pool = Some(rules[rule].pool.clone());
        }
    }
    Ok(())
}

impl Spec {
    /// Each rule among the settings, with the number of jobs that it takes.
    fn rule_counts<'a>(&'a self, settings: &'a [Change]) -> Vec<(&'a Recording, &'a PoolRule, usize)> {
        let mut found = Vec::new();
        for (log, setting) in self.log.iter().flat_map(|log| settings.iter().map(move |setting| (log, setting))) {
            let Change::PoolRules { rules, .. } = setting else { continue };
            let mut counts = vec![0; rules.len()];
            log.recording.assign(rules).into_iter().flatten().for_each(|rule| counts[rule] += 1);
            for (rule, count) in rules.iter().zip(counts) {
                if !found.iter().any(|(_, other, jobs)| (*other, *jobs) == (rule, count)) {
                    found.push((&*log.recording, rule, count));
                }
            }
        }
        found
    }

    /// How many jobs each rule takes, a sentence each.
    pub(crate) fn rule_sentences(&self, settings: &[Change]) -> Vec<String> {
        let counts = self.rule_counts(settings).into_iter();
        let told = counts.map(|(_, rule, jobs)| {
            format!("The rule {} puts {} in pool {}.", rule.condition(), counted(jobs, "job"), rule.pool)
        });
        told.collect()
    }

    pub(crate) fn idle_rules(&self, settings: &[Change]) -> Vec<Problem> {
        let idle = self.rule_counts(settings).into_iter().filter(|(_, _, jobs)| *jobs == 0);
        idle.map(|(log, rule, _)| Problem::new(format!("the rule `{rule}` takes no job"), why_idle(log, rule)))
            .collect()
    }

    /// Lets the named local properties of a log into outputs.
    pub fn disclose(&mut self, keys: &[&str]) {
        if let Some(log) = self.log.as_mut().filter(|_| !keys.is_empty()) {
            Arc::make_mut(&mut Arc::make_mut(log).recording).disclose(keys);
        }
    }
}

fn why_idle(recording: &Recording, rule: &PoolRule) -> String {
    if recording.jobs.iter().any(|job| rule.matches(recording, &job.labels)) {
        return "earlier rules take all that it matches, so put it before them".into();
    }
    if rule.condition().split(',').skip(1).any(|rest| rest.contains(':') && rest.contains('=')) {
        return "put a semicolon between two rules, not a comma".into();
    }
    match (&rule.field, rule.has_evidence(recording)) {
        (RuleField::User, true) => {
            let users = recording.jobs.iter().filter_map(|job| job.labels.user.as_deref());
            let condition = rule.condition();
            let users = std::collections::BTreeSet::from_iter(users);
            Problem::unknown("user", condition.trim_start_matches("user="), users).fix
        }
        (_, true) => "a pattern has to match the whole value, and * stands for any text".into(),
        (RuleField::User, false) => "only the logs of Thrift and Connect servers name users".into(),
        (RuleField::Group, false) => "no job has a group".into(),
        (RuleField::Tag, false) => "no job has a tag".into(),
        (RuleField::Description, false) => {
            "no job has a description; an import keeps them only with --descriptions".into()
        }
        (RuleField::Property(key), false) => {
            format!("no job has that local property; an import keeps it only with --keep-property {key}")
        }
    }
}
