//! From one log to its record. The cost is what the log shows; only the savings are simulated.

use std::collections::BTreeSet;
use std::path::Path;

use stagesim_engine::Options;
use stagesim_eventlog::{Log, Usage};
use stagesim_model::random::name_key;
use stagesim_model::{Bill, Billing, Container, Master, Metric, Problem};
use stagesim_spec::Spec;
use stagesim_spec::log::LogKnowledge;
use stagesim_study::{Metrics, Setup, Slowdowns, rounded, shortlist};

use super::{Application, Outcome, Saving, Spending, Surveyor, Use};
use crate::{Fit, Replay};

const MS_PER_HOUR: f64 = 3_600_000.0;
/// A replay whose cost is further than this from the log's has missed something that the application held.
const COST_ERROR: f64 = 0.10;

impl Surveyor {
    pub(super) fn examine(&self, path: &Path) -> Outcome {
        if stagesim_eventlog::is_stray(path) {
            return Outcome::Stray;
        }
        self.application(path).map_or_else(
            |problem| Outcome::Unreadable {
                may_pass: stagesim_eventlog::may_pass(&problem),
                cause: problem.to_string(),
            },
            |application| Outcome::Application(application.into()),
        )
    }

    fn application(&self, path: &Path) -> Result<Application, Problem> {
        let (usage, log) = stagesim_eventlog::read_with_usage(path, &mut |_| self.cancel.check())?;
        // One that cannot be replayed has cost money all the same, if its log shows what it held.
        if let Some(problem) = log.as_ref().err().filter(|_| !usage.ended || usage.id.is_empty()) {
            return Err(problem.clone());
        }
        let bill = self.prices.bill(&Vec::from_iter(usage.driver.iter().chain(&usage.executors).copied()))?;
        let mut application = Application {
            start_ms: usage.start,
            time_ms: usage.end - usage.start,
            busy_ms: usage.busy.iter().map(|(from, to)| to - from).sum(),
            ended: usage.ended,
            jobs: usage.jobs,
            task_hours: rounded(usage.task_core_ms / MS_PER_HOUR),
            bytes_read: usage.bytes_read,
            core_hours: bill.core_hours,
            cost: bill.cost,
            spending: spending(&usage, bill),
            id: usage.id,
            attempt: usage.attempt,
            name: usage.name,
            user: usage.user,
            ..Application::default()
        };
        let savings = match log {
            Ok(Log { mut spec, warnings, .. }) => {
                spec.model.billing = Some(Billing::new(self.prices.clone()));
                let log = spec.log.as_deref().expect("it was read from a log");
                application.busy_ms = log.recording.figures().busy;
                application.failed_jobs = log.recording.jobs.iter().filter(|job| job.failure.is_some()).count() as u64;
                (application.settings, application.program) = (settings_key(&spec, log), program_key(&spec));
                application.warnings = warnings.into_iter().map(|warning| warning.cause).collect();
                self.savings(&spec, log, &application)
            }
            Err(_) if application.jobs == 0 => Err("it ran no job".into()),
            Err(problem) => Err(cannot_be_simulated(problem)),
        };
        (application.savings, application.unchecked) =
            savings.map_or_else(|why| (Vec::new(), Some(why)), |found| (found, None));
        Ok(application)
    }

    /// The error says why this log can bear no advice. Its part before any colon is the same for all logs of its kind.
    fn savings(&self, spec: &Spec, log: &LogKnowledge, application: &Application) -> Result<Vec<Saving>, String> {
        // Databricks stops a cluster without a word in its log.
        if !application.ended && log.recording.application.master != Master::Databricks {
            return Err("it is still running, or was killed".into());
        }
        if application.failed_jobs > 0 {
            return Err("jobs failed".into());
        }
        if let Some(warning) = application.warnings.first() {
            return Err(format!("its log has warnings: {warning}"));
        }
        let (policies, cancel) = (&self.policies, Some(&self.cancel));
        let setup = Setup { spec, policies, changes: &[], seed: spec.seed(), threads: Some(1), cancel };
        let model = setup.model().map_err(cannot_be_simulated)?;
        let trace = setup.simulate_watched(&model, Options::default(), &mut |_| {}).map_err(cannot_be_simulated)?;
        let replay = Replay::new(log.recording.clone(), &model, &trace, false, Vec::new(), Vec::new());
        let metrics = Metrics::new(&model, &trace, policies, Slowdowns::Never);
        let [cost, failed] =
            [Metric::Cost, Metric::FailedJobs].map(|metric| metrics.overall.value(metric).unwrap_or(0.0));
        let doubt = if failed > 0.0 {
            "jobs fail in it".into()
        } else if replay.fit() == Fit::Doubtful {
            format!("its busy time is off by {:+.0}%", replay.busy_error() * 100.0)
        } else if (cost - application.cost).abs() > COST_ERROR * application.cost {
            format!("its cost is off by {:+.0}%", (cost / application.cost - 1.0) * 100.0)
        } else {
            let found = shortlist(&setup, replay.replayed).map_err(cannot_be_simulated)?;
            return Ok(found.into_iter().map(Saving::from).collect());
        };
        Err(format!("its replay is doubtful: {doubt}"))
    }
}

impl From<stagesim_study::Saving> for Saving {
    fn from(saving: stagesim_study::Saving) -> Self {
        let stagesim_study::Saving { words, paste, conditions, cost, app_time, mean_job } = saving;
        let settings = paste.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        Self { words, settings, flags: paste.flags, conditions, cost, app_time, mean_job }
    }
}

fn cannot_be_simulated(problem: Problem) -> String {
    format!("it cannot be simulated: {}", problem.cause)
}

fn spending(usage: &Usage, bill: Bill) -> Spending {
    let mut busy_before = vec![0.0];
    busy_before.extend(
        usage.busy.iter().scan(0.0, |sum, (from, to)| Some(*sum + (to - from) as f64).inspect(|next| *sum = *next)),
    );
    let busy_until = |time: f64| {
        let ended = usage.busy.partition_point(|(_, to)| *to as f64 <= time);
        busy_before[ended] + usage.busy.get(ended).map_or(0.0, |(from, _)| (time - *from as f64).max(0.0))
    };
    let held = |within: &dyn Fn(f64) -> f64| -> f64 {
        usage.executors.iter().map(|it| f64::from(it.cores) * (within(it.to) - within(it.from)).max(0.0)).sum()
    };
    let first = usage.busy.first().map_or(usage.end, |(from, _)| *from) as f64;
    let last = usage.busy.last().map_or(usage.end, |(_, to)| *to) as f64;
    let (all, in_jobs) = (held(&|time| time), held(&busy_until));
    let (before, after) = (held(&|time| time.min(first)), held(&|time| time.max(last)));
    // A killed task can outlive its job.
    let tasks = usage.task_core_ms.min(in_jobs);
    let driver = usage.driver.as_ref().map_or(0.0, |driver: &Container| f64::from(driver.cores) * driver.stay());
    let paid = bill.core_hours * MS_PER_HOUR;
    let core_ms = Use::ALL.map(|purpose| match purpose {
        Use::Tasks => tasks,
        Use::Driver => driver,
        Use::IdleInJobs => in_jobs - tasks,
        Use::IdleBetweenJobs => all - in_jobs - before - after,
        Use::IdleBeforeJobs => before,
        Use::IdleAfterJobs => after,
        Use::Unfilled => (paid - all - driver).round(),
    });
    Spending(core_ms.map(|part| if part > 0.0 { bill.cost * part / paid } else { 0.0 }))
}

/// Under dynamic allocation the number of executors is an outcome, not a setting.
fn settings_key(spec: &Spec, log: &LogKnowledge) -> u64 {
    let (application, executors) = (&log.recording.application, &spec.model.cluster.executors);
    let size = (!application.dynamic).then(|| stagesim_spec::peak(executors.iter()).len());
    let cores = executors.iter().map(|executor| executor.cores).max();
    let conf: Vec<_> = spec.model.conf.entries().collect();
    name_key(&format!("{:?}", (application.master, application.footprint, log.fleet.instances, size, cores, conf)))
}

/// Line numbers are left out, since they move with every edit of the program.
fn program_key(spec: &Spec) -> u64 {
    let calls: BTreeSet<String> = spec
        .model
        .workload
        .jobs
        .iter()
        .map(|job| job.name.replace(|c: char| c.is_ascii_digit() || c == '#', ""))
        .collect();
    name_key(&format!("{calls:?}"))
}
