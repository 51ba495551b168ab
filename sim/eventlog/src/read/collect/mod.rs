//! Folds events into [`Facts`]. Any event may lack its partner, so none relies on an earlier one.

mod queries;
mod sizes;
mod work;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use stagesim_model::{Cpus, Ms, Problem, Profile, limits as model_limits};

use super::abridge::Abridger;
use super::events::*;
use super::text::Text;
use crate::conf::is_needed_property;
use crate::damage::Damage;
use crate::facts::{Executor, ExecutorNo, Facts};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Line {
    Event,
    Blank,
    Bad,
}

#[derive(Default)]
pub(super) struct Collector {
    pub damage: Damage,
    facts: Facts,
    abridger: Abridger,
    executors: FxHashMap<String, ExecutorNo>,
    /// The [`entry_key`] of each of the application's properties.
    configuration: FxHashSet<(u64, u64)>,
    texts: FxHashSet<Arc<str>>,
    events: u64,
    tasks: u64,
    application: Option<String>,
    databricks_context: Option<i128>,
    next_rollover: u64,
    /// Why the log cannot be used at all.
    refusal: Option<Problem>,
}

impl Collector {
    pub(super) fn line(&mut self, line: &[u8]) -> Result<Line, Problem> {
        let line = line.trim_ascii();
        if line.is_empty() {
            return Ok(Line::Blank);
        }
        let kind = Kind::at_start(line).or_else(|| Kind::anywhere(line));
        let understood = kind.and_then(|kind| self.event(kind, line)).is_some();
        self.events += u64::from(understood);
        self.refusal.take().map_or(Ok(if understood { Line::Event } else { Line::Bad }), Err)
    }

    pub(super) fn finish(self) -> Result<(Facts, Damage), Problem> {
        if self.events == 0 {
            let cause = if self.damage.broken_streams > 0 {
                "its compressed data is cut short or corrupt before the first event"
            } else {
                "it is no Spark event log: no line of it is an event"
            };
            return Err(Problem::new(cause, "give a file or folder from Spark's spark.eventLog.dir"));
        }
        Ok((self.facts, self.damage))
    }

    /// `None` if the event cannot be read.
    fn event(&mut self, kind: Kind, line: &[u8]) -> Option<()> {
        if matches!(kind, Kind::QueryStart | Kind::SqlPlan) {
            self.file_scans(line);
        }
        if matches!(kind, Kind::SqlPlan | Kind::Other) {
            return Some(());
        }
        let abridged = if kind == Kind::TaskEnd { self.abridger.task_end(line) } else { None };
        let line = abridged.as_deref().unwrap_or(line);
        // The check alone is several times faster than the conversion, and nearly always enough.
        let text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into);
        let facts = &mut self.facts;
        match kind {
            Kind::TaskEnd => self.task_end(parse(&text)?)?,
            Kind::Stage => self.stage_change(parse(&text)?)?,
            Kind::JobStart => self.job_start(parse(&text)?)?,
            Kind::QueryStart => self.query_start(parse(&text)?)?,
            Kind::QueryEnd => self.query_end(parse(&text)?)?,
            Kind::StatementStart => self.statement_start(parse(&text)?),
            Kind::JobEnd => {
                let event: JobEnd = parse(&text)?;
                let job = facts.jobs.entry(event.id?).or_default();
                let reason = || event.result.exception.message.as_ref().map(Text::first_line).unwrap_or_default();
                (job.ended, job.failure) = (time(event.time), (&*event.result.name == "JobFailed").then(reason));
                facts.last_event = facts.last_event.max(job.ended.unwrap_or(0));
            }
            Kind::ExecutorAdded => self.executor_added(parse(&text)?)?,
            Kind::ExecutorRemoved => {
                let event: ExecutorChange = parse(&text)?;
                let executor = self.executor(&event.id?);
                let removed = &mut self.facts.executors[executor].removed;
                *removed = removed.or(time(event.time));
            }
            Kind::ProfileAdded => self.profile_added(parse(&text)?),
            Kind::BlockManagerAdded => {
                let event: BlockManagerAdded = parse(&text)?;
                // The driver's own comes first, and is the executor's too in local mode.
                facts.driver_started = facts.driver_started.or(time(event.time));
                if facts.unified_memory.is_none() || &*event.manager.executor != "driver" {
                    facts.unified_memory =
                        Some(count(event.heap_memory.unwrap_or(event.memory))).filter(|bytes| *bytes > 0);
                }
            }
            Kind::BlockUpdated => self.block_stored(&parse::<BlockUpdated>(&text)?.info),
            Kind::DriverCounts => self.driver_counts(parse(&text).unwrap_or_default()),
            Kind::Environment => {
                for (key, value) in parse::<Environment>(&text)?.properties.0 {
                    self.configuration.insert(entry_key(&key, value));
                    if let Some(value) = is_needed_property(&key).then(|| parse::<Text>(value.get())).flatten() {
                        facts.properties.insert(key.name(), value.name());
                    }
                }
                facts.has_environment = true;
            }
            Kind::LogStart => self.log_start(parse(&text)?),
            Kind::ApplicationStart => self.application_start(parse(&text)?),
            Kind::ApplicationEnd => {
                facts.application_ended = time(parse::<ApplicationEnd>(&text)?.time).or(Some(facts.last_event));
            }
            Kind::SqlPlan | Kind::Other => {}
        }
        self.limit(self.facts.jobs.len() as u64, model_limits::JOBS, "jobs");
        let queries = self.facts.queries.len().max(self.facts.statements.len());
        self.limit(queries as u64, limits::QUERIES, "SQL executions or statements");
        self.limit((self.facts.outlines.len()).max(self.facts.stages.len()) as u64, model_limits::STAGES, "stages");
        Some(())
    }

    fn limit(&mut self, count: u64, most: impl Into<u64>, things: &str) {
        if let Err(problem) = limits::check(count, most, things) {
            self.refusal = Some(problem);
        }
    }

    fn log_start(&mut self, event: LogStart) {
        self.facts.version = self.facts.version.take().or(event.version.map(|version| version.name()));
        if let Some(number) = event.rollover {
            let skipped = number.saturating_sub(self.next_rollover);
            self.damage.missing_parts = self.damage.missing_parts.saturating_add(skipped);
            self.next_rollover = number.saturating_add(1);
        }
        if let Some(context) = event.context {
            self.facts.is_databricks = true;
            let first = *self.databricks_context.get_or_insert(context);
            self.require_one_application(&first.to_string(), &context.to_string());
        }
    }

    fn application_start(&mut self, event: ApplicationStart) {
        self.facts.driver_started = self.facts.driver_started.or(time(event.time));
        (self.facts.application_started, self.facts.name) = (time(event.time), event.name.name());
        [self.facts.id, self.facts.attempt, self.facts.user] =
            [&event.id, &event.attempt, &event.user].map(|text| text.as_ref().map(Text::name).unwrap_or_default());
        let id: Vec<String> = [event.id, event.attempt].into_iter().flatten().map(|text| text.name()).collect();
        let id = id.join("_");
        let first = self.application.get_or_insert_with(|| id.clone()).clone();
        self.require_one_application(&first, &id);
    }

    fn require_one_application(&mut self, first: &str, other: &str) {
        if first != other {
            let (first, other) = (first.escape_debug(), other.escape_debug());
            let cause = format!("it holds the events of several applications: {first}, {other}");
            self.refusal = Some(Problem::new(cause, "give the files of one of them"));
        }
    }

    fn executor(&mut self, id: &Text) -> ExecutorNo {
        if let Some(known) = self.executors.get(&**id) {
            return *known;
        }
        let executors = &mut self.facts.executors;
        let executor = *(self.executors.entry(id.name()))
            .or_insert_with(|| executors.push(Executor { id: id.name(), ..Executor::default() }));
        self.limit(self.executors.len() as u64, model_limits::EXECUTORS, "executors");
        executor
    }

    fn executor_added(&mut self, event: ExecutorChange) -> Option<()> {
        let (number, info) = (self.executor(&event.id?), event.info);
        self.limit(info.cores, model_limits::CORES, "cores on one executor");
        let executor = &mut self.facts.executors[number];
        executor.host = info.host.name();
        executor.cores = Some(info.cores as u32).filter(|cores| *cores > 0);
        executor.gpus = info.resources.gpu.map(|gpu| (gpu.addresses.len() as u32).min(model_limits::GPUS));
        executor.profile = info.profile;
        executor.added = executor.added.or(time(event.time));
        Some(())
    }

    fn profile_added(&mut self, ProfileAdded { id, executor, task }: ProfileAdded) {
        let amount = |request: Option<Request>, most: u32| {
            Some(request?.amount).filter(|amount| *amount > 0.0 && *amount <= most.into())
        };
        let whole = |request, most| amount(request, most).map(|amount| amount.ceil() as u32);
        let profile = Profile {
            name: format!("profile-{id}"),
            task_cpus: amount(task.cpus, model_limits::CORES).map(|cpus| Cpus::new(cpus.max(Cpus::LEAST))),
            task_gpus: amount(task.gpu, model_limits::GPUS),
            executor_cores: whole(executor.cores, model_limits::CORES),
            executor_gpus: whole(executor.gpu, model_limits::GPUS),
        };
        if id != 0 {
            self.facts.profiles.insert(id, profile);
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(line: &'a str) -> Option<T> {
    serde_json::from_str(line).ok()
}

/// Spark writes 0 or -1 for a time that it does not know.
fn time(epoch_ms: Option<i64>) -> Option<Ms> {
    const YEAR_2500: Ms = 16_725_225_600_000;
    Ms::try_from(epoch_ms?).ok().filter(|time| (1..YEAR_2500).contains(time))
}

/// Records or bytes, cut to a size that is beyond any real task and small enough to be added up.
fn count(value: i64) -> u64 {
    value.clamp(0, 1 << 40) as u64
}
