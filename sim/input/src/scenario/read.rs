//! The top of a scenario: its sections, read in the order in which they refer to each other.

use std::sync::Arc;

use stagesim_model::{DEFAULT_POOL, Key, Model, PolicyInfo, Pool, Problem, Subject, Workload, limits};

use super::cluster::{self, ClusterReader};
use super::graph::Graph;
use super::jobs::{self, JobReader};
use super::question::QuestionReader;
use super::rdd::Surroundings;
use super::workload::{self, Trace};
use super::{demands, faults, keys, settings};
use crate::FORMAT_VERSION;
use crate::diagnostics::Severity;
use crate::document::{Names, NodeId, Table, Value};
use stagesim_spec::Spec;
use stagesim_spec::log::LogKnowledge;
use stagesim_spec::plan::{JobPlan, Mix, Plan};

/// What a scenario says. It is sound only if no error was noted.
#[derive(Debug)]
pub(super) struct Contents {
    pub(super) spec: Spec,
    pub(super) places: Places,
}

/// Where the subjects of [`Model::check`] stand in the file.
#[derive(Debug)]
pub(super) struct Places {
    keys: Vec<(Key, NodeId)>,
    executors: NodeId,
    profiles: Vec<NodeId>,
}

impl Places {
    pub(super) fn of(&self, subject: Subject) -> NodeId {
        match subject {
            Subject::Key(key) => {
                self.keys.iter().find(|(set, _)| *set == key).map_or(self.executors, |(_, node)| *node)
            }
            Subject::Executors => self.executors,
            Subject::Profile(profile) => self.profiles[profile.0 as usize],
        }
    }
}

/// What a shared scenario gives an application in ways of its own.
pub(super) struct Parts<'a, 't> {
    pub(super) configuration: settings::Configuration,
    /// `None` is the one that the table describes.
    pub(super) cluster: Option<ClusterReader<'a>>,
    pub(super) jobs: Vec<Table<'a>>,
    pub(super) workload: Option<(Table<'a>, Trace<'t>)>,
    pub(super) seed: u64,
}

pub(super) fn contents(root: Value<'_>, policies: &[PolicyInfo], trace: Trace) -> Option<Contents> {
    check_version(root)?;
    if let Some(key) = super::shared::mark(root) {
        key.error("this scenario has many applications, and one is needed here", "run it with `stagesim share`");
        return None;
    }
    let root = root.table(&keys::SCENARIO)?;
    if root.get("workload").is_none() {
        root.require("jobs");
    }
    let parts = Parts {
        configuration: settings::configuration(&root, policies),
        cluster: None,
        jobs: root.tables("jobs", &keys::JOB, limits::JOBS as usize),
        workload: root.table("workload", &keys::WORKLOAD).map(|table| (table, trace)),
        seed: root.read("seed", Value::large_whole).unwrap_or(0),
    };
    Some(application(&root, parts, policies))
}

pub(super) fn application<'a>(root: &Table<'a>, parts: Parts<'a, '_>, policies: &[PolicyInfo]) -> Contents {
    let (document, Parts { configuration, cluster, jobs: job_tables, workload, seed }) = (root.value.document, parts);
    let model_table = root.table("model", &keys::MODEL).map(|table| settings::model(&table)).unwrap_or_default();
    let profile_tables = root.tables("profiles", &keys::PROFILE, crate::limits::PROFILES);
    let profile_names = Names::of("profile", &profile_tables);
    let profiles = cluster::profiles(&profile_tables, &profile_names);
    let cluster = cluster.unwrap_or_else(|| ClusterReader::read(root, &profile_names));
    let faults = root.table("faults", &keys::FAULTS);
    let cluster_faults = faults.map(|table| faults::of_cluster(&table, &cluster)).unwrap_or_default();

    let limits = root.get("log").is_none().then(|| demands::Limits::of(&configuration.conf, &cluster.cluster));
    let surroundings =
        Surroundings { hosts: &cluster.hosts, profiles: &profile_names, bandwidth: model_table.bandwidth, limits };
    let (shared, shuffles) = Graph::shared(root, &surroundings);
    if let Some(list) = root.get("jobs").filter(|list| list.is_empty_list() && workload.is_none()) {
        list.error("the scenario has no jobs", "list at least one");
    }
    let mix = workload.and_then(|(table, trace)| workload::read(&table, &cluster.cluster, trace));
    let job_names = Names::of("job", &job_tables);
    let jobs = JobReader { names: &job_names, shared: &shared, shuffles: &shuffles, surroundings: &surroundings }
        .read(&job_tables);
    let pool_names = pool_names(&configuration.pools, &job_tables);
    let question = QuestionReader {
        pools: &pool_names,
        jobs: &scopes(&job_names, &jobs, mix.as_ref()),
        policies,
        conf: &configuration.conf,
    }
    .read(root);
    let plan = Plan {
        cancellations: jobs::cancellations(root, &job_names, &jobs),
        jobs,
        mix,
        rdds: shared.rdds,
        named_shuffles: shuffles.shuffles,
        profiles: profiles.clone(),
        bandwidth: model_table.bandwidth.unwrap_or_default(),
        faults: faults.map(|table| faults::of_tasks(&table)).unwrap_or_default(),
    };

    let random_plan = plan.is_random().then(|| plan.clone().into());
    let expanded = (document.error_count() == 0).then(|| plan.expand(seed)).and_then(|expanded| {
        expanded.map_err(|(node, problem)| document.at(node).note(Severity::Error, || problem)).ok()
    });
    let model = Model {
        billing: None,
        conf: configuration.conf,
        costs: model_table.costs,
        cluster: cluster.cluster,
        pools: configuration.pools,
        workload: Arc::new(expanded.unwrap_or_else(|| Workload { profiles, ..Workload::default() })),
        offer_order: model_table.offer_order,
        seed,
        recording: None,
        replays_allocation: false,
    };
    let log = root.read("log", |table| {
        let log: LogKnowledge = table.derived()?;
        // After a mistake the model is empty.
        (document.error_count() == 0).then(|| table.accept(log.check(&model)));
        Some(log.into())
    });
    let mut spec =
        Spec { model, plan: random_plan, cluster_faults: cluster_faults.into(), question: question.into(), log };
    if let Some(table) = faults {
        faults::settle(&table, &mut spec, &cluster.hosts, &profile_names);
    }
    let places = Places {
        keys: configuration.places,
        executors: root.get("cluster").or(root.get("executors")).unwrap_or(root.value).id,
        profiles: profile_tables.iter().map(|table| table.value.id).collect(),
    };
    // For a log these keys say what was asked for, and the executors what came.
    for key in contradicted_sizes(&spec.model).filter(|_| spec.log.is_none()) {
        let cause = format!("`{}` differs from the scenario's executors, which it does not change", key.name());
        let problem = Problem::new(cause, "size the cluster in [cluster] or [[executors]]");
        document.at(places.of(Subject::Key(key))).note(Severity::Warning, || problem);
    }
    for (key, node) in &places.keys {
        if let Some(problem) = spec.ignores(*key) {
            document.at(*node).note(Severity::Warning, || problem);
        }
    }
    Contents { spec, places }
}

/// What a metric can be taken over: a job by its name or label, or `NAME` for the jobs `NAME#1`, `NAME#2`, ...
fn scopes<'a>(names: &'a Names<'_>, jobs: &'a [JobPlan], mix: Option<&'a Mix>) -> Names<'a> {
    let mut scopes = Names::new("job");
    let drawn = mix.iter().flat_map(|mix| mix.recorded.iter()).map(|job| job.name.as_str());
    for name in names.iter().chain(drawn).chain(jobs.iter().flat_map(|JobPlan { job, .. }| [&job.name, job.template()]))
    {
        scopes.find_or_add(name.into());
    }
    scopes
}

/// Keys that size a real cluster, and that this scenario's own executors contradict.
fn contradicted_sizes(model: &Model) -> impl Iterator<Item = Key> {
    let (conf, executors) = (&model.conf, &model.cluster.executors);
    [Key::ExecutorCores, Key::ExecutorInstances].into_iter().filter(|key| conf.is_set(*key)).filter(|key| match key {
        Key::ExecutorCores => executors.iter().all(|executor| executor.cores != conf.count(*key)),
        _ => !model.is_dynamic() && executors.len() != conf.count(*key) as usize,
    })
}

/// Comes first and alone: the keys of a later version would all look like mistakes.
pub(super) fn check_version(root: Value<'_>) -> Option<()> {
    let given = root.entries()?.find(|(key, _)| key.spelling().is_some_and(|key| key == "version"));
    let Some((_, value)) = given else {
        let cause = format!("the scenario names no version, so it is read as version {FORMAT_VERSION}");
        root.note(Severity::Warning, || Problem::new(cause, format!("put `version = {FORMAT_VERSION}` at its top")));
        return Some(());
    };
    match value.large_whole() {
        Some(0) => value.error("there is no format version 0", format!("write `version = {FORMAT_VERSION}`")),
        Some(version) if version > FORMAT_VERSION.into() => {
            let cause = format!("format version {version} is newer than this stagesim, which reads {FORMAT_VERSION}");
            value.error(cause, format!("upgrade stagesim, or write the scenario as `version = {FORMAT_VERSION}`"));
            return None;
        }
        _ => {}
    }
    Some(())
}

/// The declared pools, then those that jobs ask for. Spark makes those up as it goes, and warns as this does.
fn pool_names<'a>(declared: &[Pool], jobs: &[Table<'a>]) -> Names<'a> {
    let mut names = Names::new("pool");
    for pool in declared {
        names.add(pool.name.clone().into());
    }
    for job in jobs {
        let asked = job.get("pool");
        let name = asked.and_then(Value::spelling).unwrap_or(DEFAULT_POOL.into());
        let is_undeclared = !declared.is_empty() && name != DEFAULT_POOL && names.find(&name).is_none();
        if let Some(value) = asked.filter(|_| is_undeclared) {
            value.note(Severity::Warning, || {
                let near = stagesim_model::closest(&name, declared.iter().map(|pool| pool.name.as_str()));
                let fix =
                    near.map_or("declare it to choose otherwise".into(), |near| format!("did you mean `{near}`?"));
                Problem::new(format!("pool `{name}` is not declared, so it is FIFO with weight 1, as in Spark"), fix)
            });
        }
        names.find_or_add(name);
    }
    names
}
