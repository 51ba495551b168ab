//! Jobs, job templates and cancellations.

use rustc_hash::FxHashSet;
use stagesim_model::{Cancellation, CancellationTarget, Job, JobIndex, JobTarget, Problem, RddId, ShuffleId, limits};

use super::amounts::distribution;
use super::graph::{Graph, NamedShuffles};
use super::keys;
use super::rdd::Surroundings;
use super::stored::Record;
use crate::diagnostics::Severity;
use crate::document::{Names, Shape, Table, Value};
use crate::limits::RDDS;
use crate::order::{cycle_problem, dependencies_first};
use stagesim_spec::plan::{Arrivals, Distribution, JobPlan, Process};

pub(super) struct JobReader<'a, 's> {
    pub(super) names: &'s Names<'a>,
    pub(super) shared: &'s Graph<'a, 's>,
    pub(super) shuffles: &'s NamedShuffles<'a>,
    pub(super) surroundings: &'s Surroundings<'s>,
}

impl<'a> JobReader<'a, '_> {
    pub(super) fn read(&self, tables: &[Table<'a>]) -> Vec<JobPlan> {
        let mut room = RDDS - self.shared.rdds.len();
        let jobs: Vec<_> =
            tables.iter().zip(self.names.iter()).map(|(table, name)| self.job(table, name, &mut room)).collect();
        let order = dependencies_first(jobs.len(), |index| jobs[index].job.after.iter().map(|job| job.0 as usize));
        for cycle in &order.cycles {
            let problem = || cycle_problem("jobs", "waits for", cycle, |index| self.names.name(index));
            tables[cycle[0]].get("after").unwrap_or(tables[cycle[0]].value).note(Severity::Error, problem);
        }
        jobs
    }

    /// `room` is how many more RDDs the scenario may list.
    fn job(&self, table: &Table<'a>, name: &str, room: &mut usize) -> JobPlan {
        let own_key = table.at_most_one(&["stages", "rdds"]);
        let own_tables = own_key.map(|(key, _)| table.tables(key, &keys::RDD, *room)).unwrap_or_default();
        *room -= own_tables.len();
        if let Some((key, list)) = own_key.filter(|(_, list)| list.is_empty_list()) {
            list.error(format!("`{key}` is empty"), "list at least one, or leave the key out");
        }
        let is_chain = matches!(own_key, Some(("stages", _)));
        let own = self.shared.own(&own_tables, is_chain, self.shuffles, self.surroundings);
        let target = self.target(table, &own, own_key.is_some());
        let job = Job {
            name: table.read("label", Value::string).unwrap_or_else(|| name.into()),
            target: target.unwrap_or(JobTarget::Result { rdd: RddId(0), partitions: None }),
            after: table.items("after").filter_map(|name| self.names.resolve(name)).map(JobIndex).collect(),
            ..Record::from_table(table, 0)
        };
        let arrivals = table.table("arrivals", &keys::ARRIVALS).and_then(|table| arrivals(&table, &job));
        JobPlan { node: table.value.id, job, rdds: own.rdds, arrivals: arrivals.map(Box::new) }
    }

    fn target(&self, table: &Table<'a>, own: &Graph<'_, '_>, has_own: bool) -> Option<JobTarget> {
        let rdd = match table.at_most_one(&["rdd", "shuffle"]) {
            Some(("rdd", name)) => own.resolve(name)?,
            Some((_, name)) => {
                table.at_most_one(&["shuffle", "partitions"]);
                table.at_most_one(&["shuffle", "stages", "rdds"]);
                return self.shuffles.names.resolve(name).map(|shuffle| JobTarget::MapStage(ShuffleId(shuffle)));
            }
            None if has_own => own.last()?,
            None => return table.exactly_one(&["stages", "rdd", "rdds", "shuffle"]).and(None),
        };
        let partitions = table.read("partitions", |list| some_partitions(list, own.partitions(rdd)));
        Some(JobTarget::Result { rdd, partitions })
    }
}

fn some_partitions(list: Value<'_>, count: u32) -> Option<Vec<u32>> {
    let mut seen = FxHashSet::default();
    let partitions = list.list()?.filter_map(|item| {
        let partition = item.whole(0, u32::MAX)?;
        if count > 0 && partition >= count {
            let fix = format!("partitions count from 0, so use at most {}", count - 1);
            item.error(format!("there is no partition {partition} in an RDD of {count}"), fix);
        } else if !seen.insert(partition) {
            item.error(format!("partition {partition} is listed twice"), "list each once");
        }
        Some(partition)
    });
    Some(partitions.collect())
}

fn arrivals(table: &Table<'_>, job: &Job) -> Option<Arrivals> {
    let kind = keys::ARRIVAL_KINDS[table.get("kind")?.choice("kind of arrivals", keys::ARRIVAL_KINDS)?];
    let count = table.read("count", |count| count.whole(1, limits::JOBS));
    if kind == "closed" {
        table.allow_only("a closed loop", &["kind", "users", "think", "count"]);
        table.require("count");
        let users = table.read("users", |users| users.whole(1, limits::JOBS)).unwrap_or(1);
        let think = table.read("think", |think| distribution(think, &Shape::Time)).unwrap_or(Distribution::constant(0));
        return Some(Arrivals { process: Process::Closed { users, think }, count, until: None });
    }
    table.allow_only(&format!("{kind} arrivals"), &["kind", "every", "count", "until"]);
    let until = table.read("until", Value::duration);
    match table.get("until") {
        Some(value) if until.is_some_and(|until| until <= job.at) => {
            value.error("`until` is no later than the job's `at`", "`until` counts from time 0: make it later");
        }
        None if table.get("count").is_none() => table.value.error("these arrivals never end", "add `count` or `until`"),
        _ => {}
    }
    let every = table.require("every")?;
    let process = match kind {
        "periodic" => Process::Periodic { every: distribution(every, &Shape::Time)? },
        _ => Process::Poisson { mean_gap: every.duration()? as f64 },
    };
    Some(Arrivals { process, count, until })
}

pub(super) fn cancellations(root: &Table<'_>, names: &Names<'_>, jobs: &[JobPlan]) -> Vec<Cancellation> {
    let mut groups = Names::new("job group");
    for group in jobs.iter().filter_map(|plan| plan.job.group.as_deref()) {
        groups.find_or_add(group.into());
    }
    let tables = root.tables("cancellations", &keys::CANCELLATION, limits::JOBS as usize);
    let cancellations = tables.iter().filter_map(|table| {
        let at = table.read("at", Value::duration);
        let future = table.read("future", Value::flag).unwrap_or(false);
        let target = match table.exactly_one(&["job", "group"])? {
            ("job", name) => {
                table.allow_only("the cancellation of one job", &["at", "job", "group"]);
                CancellationTarget::Job(JobIndex(names.resolve(name)?))
            }
            (_, value) => {
                let name = value.string()?;
                if groups.find(&name).is_none() {
                    let cause = format!("no job is in group `{name}`, so this cancels nothing");
                    let fix = || {
                        if groups.len() == 0 { "give jobs a `group`".into() } else { groups.unknown(&name, None).fix }
                    };
                    value.note(Severity::Warning, || Problem::new(cause, fix()));
                }
                CancellationTarget::Group { name, future }
            }
        };
        Some(Cancellation { at: at?, target })
    });
    cancellations.collect()
}
