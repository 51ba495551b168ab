//! The applications of a shared scenario: who submits what, where and when.

use std::collections::BTreeMap;
use std::ops::Range;

use stagesim_model::shared::{DEFAULT_QUEUE, Manager, Yarn};
use stagesim_model::{Change, Ms, Problem, closest, limits};
use stagesim_spec::Spec;
use stagesim_spec::shared::{ApplicationSpec, Deadline};

use super::cluster::short_name;
use super::{Context, OpenApplication, conf, inline, keys};
use crate::diagnostics::Severity;
use crate::document::{Names, Table, Value};
use crate::limits::{APPLICATION_ENTRIES, KEY_BYTES};
use crate::order::{cycle_problem, dependencies_first};

/// The applications whose `file` is still to be opened.
pub(super) struct Files<'a> {
    wanted: Vec<(Value<'a>, Range<usize>)>,
    budget: Budget,
}

/// Counts what each copy of an application has of its own, and so what a few lines could multiply without bound.
#[derive(Default)]
struct Budget {
    entries: u64,
    partitions: u64,
}

impl Budget {
    fn take(&mut self, place: Value<'_>, entries: usize, copies: usize) -> bool {
        let was_spent = self.is_spent();
        self.entries += entries as u64 * copies as u64;
        if self.is_spent() && !was_spent {
            let cause = format!(
                "the applications are past the limit of {APPLICATION_ENTRIES} executors, hosts, pools, jobs, settings \
                 and dependencies, or of {} partitions, in all",
                limits::TOTAL_PARTITIONS
            );
            place.error(cause, "use fewer applications, or smaller ones");
        }
        !self.is_spent()
    }

    fn take_spec(&mut self, place: Value<'_>, Spec { model, .. }: &Spec, copies: usize) -> bool {
        let each = model.cluster.executors.len() + model.cluster.hosts.len() + model.pools.len();
        self.take(place, each, copies)
    }

    /// A workload is kept once, however many copies run it.
    fn take_workload(&mut self, place: Value<'_>, Spec { model, .. }: &Spec) -> bool {
        self.partitions += model.workload.rdds.iter().map(|rdd| u64::from(rdd.partitions)).sum::<u64>();
        let excess = if self.partitions > limits::TOTAL_PARTITIONS { APPLICATION_ENTRIES as usize } else { 0 };
        self.take(place, model.workload.jobs.len() + excess, 1)
    }

    fn is_spent(&self) -> bool {
        self.entries > APPLICATION_ENTRIES
    }
}

/// `common` are the settings of every application.
pub(super) fn read<'a>(
    root: &Table<'a>,
    manager: &Manager,
    common: &[Change],
    seed: u64,
    context: Context<'_>,
) -> (Vec<ApplicationSpec>, Files<'a>) {
    let tables = root.tables("applications", &keys::APPLICATION, limits::APPLICATIONS as usize);
    if let Some(list) = root.get("applications").filter(|list| list.is_empty_list()) {
        list.error("the scenario has no applications", "list at least one");
    }
    let names = Names::of("application", &tables);
    let mut files = Files { wanted: Vec::new(), budget: Budget::default() };
    let (mut applications, mut ranges) = (Vec::new(), Vec::new());
    for table in &tables {
        let start = applications.len();
        if !files.budget.is_spent() && !table.value.document.is_swamped() {
            let pattern = pattern(table, manager, common, seed, context);
            let times = times(table, limits::APPLICATIONS as usize - start, context);
            let (budget, place) = (&mut files.budget, table.value);
            let settings = pattern.settings.iter().map(weight).sum();
            if budget.take_workload(place, &pattern.spec)
                && budget.take_spec(place, &pattern.spec, times.len())
                && budget.take(place, settings, times.len())
            {
                applications.extend(copies(table, &pattern, &times, context));
            }
        }
        files.wanted.extend(table.get("file").map(|path| (path, start..applications.len())));
        ranges.push(start..applications.len());
    }
    for (table, range, needs) in dependencies(&tables, &names).map(|(at, needs)| (&tables[at], &ranges[at], needs)) {
        let earlier = || needs.iter().flat_map(|need| ranges[*need].clone());
        if files.budget.take(table.value, needs.iter().map(|need| ranges[*need].len()).sum(), range.len()) {
            applications[range.clone()].iter_mut().for_each(|application| application.after = earlier().collect());
        }
    }
    (applications, files)
}

fn weight(change: &Change) -> usize {
    if let Change::Pools { pools, .. } = change { pools.len() } else { 1 + change.value().len() / KEY_BYTES }
}

/// What all copies of it share.
fn pattern(
    table: &Table<'_>,
    manager: &Manager,
    common: &[Change],
    seed: u64,
    context: Context<'_>,
) -> ApplicationSpec {
    let name = table.read("name", short_name).unwrap_or("?".into());
    if let Some(value) = table.get("name").filter(|_| name.contains('#')) {
        value.error("`#` in a name is kept for the copies that `count` makes", "choose another name");
    }
    let mut settings = [common, &conf::of_application(table, manager, context)].concat();
    let (mut file, mut spec) = (String::new(), Spec::default());
    match table.exactly_one(&["file", "stages", "jobs"]) {
        Some(("file", path)) => {
            file = short_name(path).unwrap_or_default();
            for key in keys::WORKLOAD.iter().filter(|key| **key != "jobs") {
                table.at_most_one(&["file", key]);
            }
            settings.extend(table.stored("executors").map(Change::Executors));
            settings.extend(table.stored("cores").map(Change::Cores));
        }
        Some(_) => spec = inline::spec(table, &std::mem::take(&mut settings), seed, context),
        None => {}
    }
    let scale = table.read("scale", |scale| scale.parsed("a number", |text| Change::parse("scale", text)));
    settings.extend(scale);
    if let Some(gap) = table.get("gap").filter(|_| table.get("after").is_none()) {
        gap.error("`gap` counts from the end of the applications in `after`", "add `after`, or use `at`");
    }
    ApplicationSpec {
        settings,
        queue: table.at_most_one(&["queue", "namespace"]).and_then(|(_, name)| queue(name, manager, context)),
        gap: table.stored("gap").unwrap_or(0),
        ..ApplicationSpec::new(name, file, spec)
    }
}

fn queue(value: Value<'_>, manager: &Manager, context: Context<'_>) -> Option<String> {
    let name = short_name(value)?;
    match manager {
        _ if !context.knows_queues => {}
        Manager::Standalone(_) => value.note(Severity::Warning, || {
            Problem::new(
                "a standalone master has no queues, so this is ignored",
                "choose another `manager` in [cluster]",
            )
        }),
        // A mapping may lead elsewhere.
        Manager::Yarn(yarn) if !yarn.mappings_override && (name != DEFAULT_QUEUE || yarn.mappings.is_empty()) => {
            value.accept(leaf(yarn, &name));
        }
        Manager::Kubernetes(kubernetes) if kubernetes.namespaces.iter().all(|namespace| namespace.name != name) => {
            value.note(Severity::Warning, || {
                let near = closest(&name, kubernetes.namespaces.iter().map(|namespace| namespace.name.as_str()));
                let fix = near.map_or("list it under [[namespaces]]".into(), |near| format!("did you mean `{near}`?"));
                Problem::new(format!("namespace `{name}` is not listed, so it has no quota"), fix)
            });
        }
        _ => {}
    }
    Some(name)
}

fn leaf(yarn: &Yarn, name: &str) -> Result<(), Problem> {
    let is_leaf = |queue| yarn.queues.iter().all(|other| other.parent != Some(queue));
    if yarn.find(name).is_some_and(is_leaf) {
        return Ok(());
    }
    let children = yarn.children();
    let leaves: Vec<String> =
        yarn.queues.ids().filter(|id| children[*id].is_empty()).map(|id| yarn.short_name(id)).collect();
    Err(Problem::unknown("leaf queue", name, leaves.iter().map(String::as_str)))
}

/// When each copy is submitted. There may be `room` of them.
fn times(table: &Table<'_>, room: usize, context: Context<'_>) -> Vec<Ms> {
    let mut earliest = 0;
    // In a list, a time of day is the next such time, so that it can span several nights.
    let listed = table.items("at").filter_map(|time| context.instant(time, earliest).inspect(|time| earliest = *time));
    let mut times: Vec<Ms> = listed.collect();
    if let Some(list) = table.get("at").filter(|at| at.is_list()) {
        table.at_most_one(&["at", "count", "every"]);
        if list.is_empty_list() {
            list.error("the list names no time", "name at least one, or leave the key out");
        }
    } else {
        let (first, every) = (times.first().copied().unwrap_or(0), table.stored::<Ms>("every"));
        let count =
            if every.is_some() { table.require("count").and(table.stored("count")) } else { table.stored("count") };
        let nth = |nth: u32| every.unwrap_or(0).saturating_mul(nth.into()).saturating_add(first).min(limits::TIME);
        times = (0..count.unwrap_or(1)).take(room + 1).map(nth).collect();
    }
    if times.len() > room {
        let cause = format!("the scenario is past the limit of {} applications", limits::APPLICATIONS);
        table.value.error(cause, "use fewer");
        times.clear();
    }
    times
}

fn copies(table: &Table<'_>, pattern: &ApplicationSpec, times: &[Ms], context: Context<'_>) -> Vec<ApplicationSpec> {
    let users: Vec<String> = table.items("user").filter_map(short_name).collect();
    let is_template = table.get("count").is_some() || table.get("at").is_some_and(Value::is_list);
    let mut deadline = table.at_most_one(&["deadline", "within"]);
    let copy = |(index, at): (usize, &Ms)| {
        let due = deadline.and_then(|(key, value)| match key {
            "within" => value.duration().map(Deadline::Within),
            _ if value.spelling().is_some_and(|text| text.starts_with('+')) => value.duration().map(Deadline::Within),
            _ => context.instant(value, at + 1).map(Deadline::At),
        });
        if let Some(((_, value), Deadline::At(due))) = deadline.zip(due)
            && due <= *at
        {
            let cause = format!("the deadline of `{}` is no later than its submission", pattern.name);
            value.error(cause, "a deadline counts from the scenario's start; `within` counts from the submission");
            deadline = None;
        }
        // A mistake is told once.
        deadline = deadline.filter(|_| due.is_some());
        ApplicationSpec {
            name: if is_template { format!("{}#{}", pattern.name, index + 1) } else { pattern.name.clone() },
            user: index.checked_rem(users.len()).map(|turn| users[turn].clone()),
            at: *at,
            deadline: due,
            ..pattern.clone()
        }
    };
    times.iter().enumerate().map(copy).collect()
}

/// The position of each table, with those of the tables that it waits for.
fn dependencies(tables: &[Table<'_>], names: &Names<'_>) -> impl Iterator<Item = (usize, Vec<usize>)> + use<> {
    let resolved =
        |table: &Table<'_>| table.items("after").filter_map(|name| Some(names.resolve(name)? as usize)).collect();
    let mut needs: Vec<Vec<usize>> = tables.iter().map(resolved).collect();
    for list in &mut needs {
        list.sort_unstable();
        list.dedup();
    }
    for cycle in dependencies_first(needs.len(), |index| needs[index].iter().copied()).cycles {
        let problem = || cycle_problem("applications", "waits for", &cycle, |index| names.name(index));
        tables[cycle[0]].get("after").unwrap_or(tables[cycle[0]].value).note(Severity::Error, problem);
    }
    needs.into_iter().enumerate()
}

impl Files<'_> {
    pub(super) fn open(mut self, applications: &mut [ApplicationSpec], open: OpenApplication<'_>) {
        let mut opened = BTreeMap::new();
        for (path, range) in self.wanted {
            let copies = &mut applications[range];
            let Some(name) = copies.first().map(|first| first.file.clone()) else { continue };
            let spec = opened.entry(name).or_insert_with_key(|name| {
                open(&path.document.folder().join(name)).map_err(|found| path.adopt(found)).ok()
            });
            if let Some(spec) = spec.as_ref().filter(|spec| self.budget.take_spec(path, spec, copies.len())) {
                copies.iter_mut().for_each(|copy| copy.spec = spec.clone());
            }
        }
    }
}
