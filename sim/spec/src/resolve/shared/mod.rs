//! Logs and scenarios as applications of a shared cluster.
//!
//! Each is first resolved as it would be for a run of its own, and keeps its own hosts to say how near each executor is
//! to the data. What is added is how many executors it asks for, when, and what its tasks demand of the shared hosts.

mod demands;
mod size;
mod timing;

use std::borrow::Cow;
use std::sync::Arc;

use stagesim_model::shared::{AppId, ExecutorShape, Manager, PlaceRequest, SharedApplication, SharedModel, Submission};
use stagesim_model::{Change, Conf, Id, IdVec, Key, Master, Model, PlaceId, PolicyInfo, Problem};

use self::size::Hosts;
use self::timing::Timing;
use super::{resolve_leaning, tasks};
use crate::log::conf::{set, set_named};
use crate::shared::{ApplicationSpec, Deadline, SharedSpec};
use crate::{Lean, Spec};

/// Places for executors, of all applications together. They take about 200 bytes each.
const MOST_PLACES: usize = 5_000_000;

/// The model that the engine runs. Each log takes `lean`.
pub fn resolve_shared(
    spec: &SharedSpec,
    seed: u64,
    policies: &[PolicyInfo],
    lean: Option<Lean>,
) -> Result<SharedModel, Problem> {
    spec.cluster.check().into_iter().next().map_or(Ok(()), Err)?;
    check_order(&spec.applications)?;
    let (hosts, mut applications, mut places) = (Hosts::of(spec), IdVec::new(), 0);
    for application in &spec.applications {
        let resolved = resolve(application, &hosts, seed, policies, lean).map_err(|it| it.about(&application.name))?;
        places += resolved.requests.len();
        if places > MOST_PLACES {
            let cause = format!("the applications could ask for more than the limit of {MOST_PLACES} executors in all");
            return Err(Problem::new(cause, "set spark.cores.max or spark.dynamicAllocation.maxExecutors for them"));
        }
        applications.push(resolved);
    }
    Ok(SharedModel { cluster: spec.cluster.clone(), applications, prices: spec.prices.clone() })
}

fn check_order(applications: &[ApplicationSpec]) -> Result<(), Problem> {
    let mut awaited: Vec<usize> = applications.iter().map(|application| application.after.len()).collect();
    let mut followers = vec![Vec::new(); applications.len()];
    for (index, application) in applications.iter().enumerate() {
        application.after.iter().for_each(|before| followers[*before].push(index));
    }
    let mut ready: Vec<usize> = (0..applications.len()).filter(|index| awaited[*index] == 0).collect();
    while let Some(index) = ready.pop() {
        for &next in &followers[index] {
            awaited[next] -= 1;
            ready.extend((awaited[next] == 0).then_some(next));
        }
    }
    awaited.iter().position(|count| *count > 0).map_or(Ok(()), |index| {
        let cause =
            format!("`{}` waits for applications that come after each other in a circle", applications[index].name);
        Err(Problem::new(cause, "take one of them out of another's `after`"))
    })
}

fn resolve(
    application: &ApplicationSpec,
    hosts: &Hosts,
    seed: u64,
    policies: &[PolicyInfo],
    lean: Option<Lean>,
) -> Result<SharedApplication, Problem> {
    let (own, mut assumptions) = (&application.spec, Vec::new());
    let mut settings = application.settings.clone();
    settings.extend(size::cut_to_hosts(own, &settings, hosts, &mut assumptions));
    let spec = moved(own, hosts.manager.master(), &settings);
    let mut model = resolve_leaning(&spec, &settings, seed_of(application, seed), policies, lean)?;
    let asked = asked_conf(&spec, &settings);

    let (timing, takes_any_cores) = match &own.log {
        Some(log) => {
            let size = size::Request { own, log, spec: &spec, settings: &settings, asked: &asked, hosts };
            let takes_any_cores = size.apply(&mut model, &mut assumptions);
            demands::add(&mut model, &log.estimates, hosts, &mut assumptions);
            (Timing::of_log(&mut model, &own.model, log, &mut assumptions), takes_any_cores)
        }
        None => {
            if model.cluster.hosts.iter().any(|host| host.capacity.cores.is_some()) {
                assumptions
                    .push("Its tasks compete for the cores of the shared hosts, not for those of its own.".into());
            }
            (Timing::of_scenario(&model), false)
        }
    };
    note_limits(&model, &mut assumptions);
    if application.stretch != 1.0 {
        tasks::slow_down(&mut model, application.stretch);
    }

    let footprint = own.log.as_ref().map(|log| log.recording.application.footprint).unwrap_or_default();
    let mut submission = Submission::new(&asked, &footprint, hosts.manager);
    submission.queue = application.queue.clone().or(submission.queue);
    if application.queue.is_none() && !sets(&settings, Key::YarnQueue) && own.log.is_some() {
        leave_unknown_queue(&mut submission, hosts.manager, &mut assumptions);
    }
    submission.user = application.user.clone().unwrap_or(submission.user);
    if spec.effective(&settings).iter().any(|it| it.executors().is_some()) && !sets(&settings, Key::MaxCores) {
        // Whoever gives a number of executors means the limit to follow.
        submission.max_cores = submission.max_cores.map(|_| u32::MAX);
    }
    let shape = |cores: Option<u32>| {
        let mut conf = asked.clone();
        cores.inspect(|cores| _ = set(&mut conf, Key::ExecutorCores, cores));
        Submission::new(&conf, &footprint, hosts.manager).executors[0]
    };
    let requests = requests(&model, &timing, takes_any_cores, shape, &mut submission);
    let (due_at, due_within) = match application.deadline {
        Some(Deadline::At(instant)) => (Some(instant), None),
        Some(Deadline::Within(span)) => (None, Some(span)),
        None => (None, None),
    };
    Ok(SharedApplication {
        name: application.name.clone(),
        model: Arc::new(model),
        submission,
        requests,
        at: application.at,
        after: application.after.iter().copied().map(AppId::from_index).collect(),
        gap: application.gap,
        due_at,
        due_within,
        lead: timing.lead,
        tail: timing.tail,
        shutdown: timing.shutdown,
        assumptions,
    })
}

/// A file's own seed is added, so that it draws as it does by itself. Each further copy of an application draws anew.
fn seed_of(application: &ApplicationSpec, seed: u64) -> u64 {
    let own = if application.file.is_empty() { 0 } else { application.spec.seed() };
    let copy = application.name[application.template().len()..].trim_start_matches('#').parse::<u64>().unwrap_or(1);
    // Studies take seeds that follow each other, and must not meet those of a copy.
    seed.wrapping_add(own).wrapping_add(copy.saturating_sub(1) << 32)
}

fn sets(settings: &[Change], key: Key) -> bool {
    settings.iter().any(|setting| setting.spark_key() == Some(key) || setting.key() == key.name())
}

/// A log may come from a cluster with other queues.
fn leave_unknown_queue(submission: &mut Submission, manager: &Manager, said: &mut Vec<String>) {
    if let Manager::Yarn(yarn) = manager
        && let Some(queue) = submission.queue.take_if(|queue| yarn.find(queue).is_none())
    {
        said.push(format!("It ran in queue `{queue}`, which this cluster lacks. It is submitted without a queue."));
    }
}

/// What the shared hosts do not tell of an application.
fn note_limits(model: &Model, said: &mut Vec<String>) {
    if model.workload.rdds.iter().any(|rdd| !rdd.locations.is_empty()) {
        said.push("Its data goes with its executors: each is as near to it as the one whose place it takes.".into());
    }
    if model.cluster.executors.iter().any(|executor| model.gpus_of(executor) > 0) {
        said.push("Its executors get their GPUs on any host: a shared cluster does not count them.".into());
    }
}

/// The spec as its settings must see it: on the shared cluster's master, whose keys now size it, and on hosts that are
/// no faster than the recorded ones, however crowded those were.
fn moved<'a>(spec: &'a Spec, master: Master, settings: &[Change]) -> Cow<'a, Spec> {
    let mut moved = Cow::Borrowed(spec);
    if spec.log.is_some() && !settings.is_empty() {
        let log = Arc::make_mut(moved.to_mut().log.as_mut().expect("it is a log"));
        log.estimates.host_cores = None;
        if log.recording.application.master != master {
            Arc::make_mut(&mut log.recording).application.master = master;
        }
    }
    moved
}

/// The keys as the application gives them to the manager. The model's may be corrected to what the JVM made of them.
fn asked_conf(spec: &Spec, settings: &[Change]) -> Conf {
    let mut conf = spec.model.conf.clone();
    for (key, value) in spec.log.iter().flat_map(|log| &log.fleet.submitted_with) {
        set_named(&mut conf, key, value);
    }
    for setting in settings {
        if let Change::Conf { key, value } = setting {
            set_named(&mut conf, key, value);
        }
    }
    if let Some(cores) = settings.iter().rev().find_map(Change::cores) {
        set(&mut conf, Key::ExecutorCores, cores);
    }
    // In local mode the heap was the driver's.
    let application = spec.log.as_ref().map(|log| &log.recording.application);
    let heap = application.filter(|_| spec.model.conf.is_set(Key::Master)).and_then(|it| it.footprint.driver_memory);
    if let Some(heap) = heap.filter(|_| !sets(settings, Key::ExecutorMemory)) {
        set(&mut conf, Key::ExecutorMemory, heap >> 20);
    }
    conf
}

/// Gives the submission a shape for each profile and size of executor, and each place its own.
fn requests(
    model: &Model,
    timing: &Timing,
    takes_any_cores: bool,
    shape: impl Fn(Option<u32>) -> ExecutorShape,
    submission: &mut Submission,
) -> IdVec<PlaceId, PlaceRequest> {
    let kind = |place: PlaceId| {
        let executor = &model.cluster.executors[place];
        (executor.profile, Some(executor.cores).filter(|_| !takes_any_cores || executor.profile.is_some()))
    };
    // The default profile's smallest executors come first: if even those fit nowhere, the application is refused.
    let mut kinds: Vec<_> = model.cluster.executors.ids().map(kind).collect();
    kinds.sort_unstable();
    kinds.dedup();
    submission.executors = kinds.iter().map(|(_, cores)| shape(*cores)).collect();
    let request = |place| {
        let (opens, startup) = timing.places[place];
        PlaceRequest { shape: kinds.binary_search(&kind(place)).expect("its kind is listed"), opens, startup }
    };
    model.cluster.executors.ids().map(request).collect()
}
