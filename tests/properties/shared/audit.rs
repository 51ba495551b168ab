//! Checks a shared run against its own reckoning of the cluster. It uses nothing of the managers.

use stagesim_engine::{ContainerRun, Ending, Outcome};
use stagesim_model::Ms;
use stagesim_model::shared::{Manager, QueueSize, Resources, Role};
use stagesim_study::share::{SharedRun, Status};

/// What the chosen containers hold just after an instant.
fn held(run: &SharedRun, time: Ms, is_chosen: impl Fn(&ContainerRun) -> bool) -> (Resources, u32) {
    let there = run.trace.containers.iter().filter(|it| (it.granted..it.ended).contains(&time) && is_chosen(it));
    there.fold((Resources::NONE, 0), |(sum, count), container| (sum + container.holds, count + 1))
}

fn fits(run: &SharedRun, held: Resources, limit: Resources) -> bool {
    held.memory <= limit.memory && (held.millicores <= limit.millicores || !run.model.cluster.manager.counts_cores())
}

pub(super) fn no_host_is_overbooked_or_used_while_away(run: &SharedRun) {
    let hosts = run.model.cluster.possible_hosts();
    for container in &run.trace.containers {
        let (sum, _) = held(run, container.granted, |other| other.host == container.host);
        assert!(fits(run, sum, hosts[container.host].offers()), "{sum} with {container:?}");
        let mut stays = run.trace.hosts.iter().filter(|stay| stay.host == container.host);
        assert!(stays.any(|it| it.joined <= container.granted && it.left.is_none_or(|left| container.ended <= left)));
    }
}

/// A queue's maximum follows the cluster's size, so it is checked at each grant within the queue.
pub(super) fn no_queue_passes_its_maximum(run: &SharedRun) {
    let (hosts, queue_of) =
        (run.model.cluster.possible_hosts(), |it: &ContainerRun| &run.applications[it.application].queue);
    for container in run.trace.containers.iter().filter(|it| it.granted < it.ended) {
        let (time, own) = (container.granted, queue_of(container));
        match &run.model.cluster.manager {
            Manager::Standalone(master) => {
                let is_its_executor =
                    |it: &ContainerRun| it.application == container.application && it.role != Role::Driver;
                let limit = run.model.applications[container.application].submission.max_cores.or(master.default_cores);
                assert!(limit.is_none_or(|limit| held(run, time, is_its_executor).0.cores() <= limit.into()));
            }
            Manager::Kubernetes(kubernetes) => {
                let (sum, pods) = held(run, time, |other| queue_of(other) == own);
                for quota in kubernetes.namespaces.iter().filter(|namespace| namespace.name == *own) {
                    assert!(quota.cores.is_none_or(|cores| sum.cores() <= cores), "{sum} in {quota:?}");
                    assert!(quota.memory.is_none_or(|memory| sum.memory <= memory), "{sum} in {quota:?}");
                    assert!(quota.pods.is_none_or(|most| pods <= most), "{pods} pods in {quota:?}");
                }
            }
            Manager::Yarn(yarn) => {
                let is_there =
                    |it: &&stagesim_engine::HostStay| it.joined <= time && it.left.is_none_or(|left| left >= time);
                let cluster: Resources =
                    run.trace.hosts.iter().filter(is_there).map(|it| hosts[it.host].offers()).sum();
                for queue in yarn.lineage(yarn.find(own).unwrap()) {
                    let percent =
                        |it| if let QueueSize::Percent(percent) = yarn.queues[it].maximum { percent } else { 100.0 };
                    let share: f64 = yarn.lineage(queue).map(|it| percent(it) / 100.0).product();
                    let limit = cluster.zip(cluster, |amount, _| (amount as f64 * share).ceil() as u64);
                    let (sum, _) =
                        held(run, time, |it| yarn.lineage(yarn.find(queue_of(it)).unwrap()).any(|it| it == queue));
                    assert!(fits(run, sum, limit), "{sum} in {} at {time}, above {limit}", yarn.path(queue));
                }
            }
        }
    }
}

pub(super) fn every_application_ends_or_is_reported(run: &SharedRun) {
    for (id, result) in run.applications.entries() {
        let (spec, life) = (&run.model.applications[id], &run.trace.applications[id]);
        assert_ne!(result.finish.is_some(), result.why.is_some(), "{life:?}");
        let ends: Option<Vec<Ms>> = spec.after.iter().map(|before| run.applications[*before].finish).collect();
        assert_eq!(result.submit, ends.map(|ends| ends.into_iter().map(|end| end + spec.gap).fold(spec.at, Ms::max)));
        assert_eq!(result.status == Status::NotSubmitted, result.submit.is_none());
        assert!(life.waits.windows(2).all(|pair| pair[0].to <= pair[1].from));
        if let Some(finish) = result.finish {
            let trace = result.trace.as_ref().unwrap();
            assert_eq!(trace.jobs.len(), spec.model.workload.jobs.len());
            assert!(trace.jobs.iter().all(|job| life.zero.unwrap() + job.finish <= finish));
            assert!(trace.tasks.iter().all(|task| task.outcome != Outcome::Running));
            assert!(result.wait + result.short <= result.duration().unwrap());
        }
        if let Ending::Deadlocked(_) = life.ending {
            let to_the_end: Vec<_> = run.trace.containers.iter().filter(|it| it.ended == run.trace.end).collect();
            assert!(to_the_end.iter().any(|container| container.role == Role::Driver));
        }
    }
}

/// At no time does an application have more cores in executors than in containers.
pub(super) fn executors_run_only_in_containers(run: &SharedRun) {
    for (id, result) in run.applications.entries() {
        let (Some(trace), Some(zero), Some(finish)) = (&result.trace, run.trace.applications[id].zero, result.finish)
        else {
            continue;
        };
        let own = || run.trace.containers.iter().filter(|it| it.application == id && it.role != Role::Driver);
        let instants = trace.executors.iter().map(|executor| zero + executor.joined).chain(own().map(|it| it.ended));
        for time in instants.filter(|time| *time < finish) {
            let is_there = |it: &&stagesim_engine::ExecutorRun| {
                zero + it.joined <= time && it.left.is_none_or(|(left, _)| zero + left > time)
            };
            let cores: u32 = trace.executors.iter().filter(is_there).map(|executor| executor.cores).sum();
            let (sum, _) = held(run, time, |it| it.application == id && it.role != Role::Driver);
            assert!(f64::from(cores) <= sum.cores(), "{cores} cores of {} in {sum} at {time}", result.name);
        }
    }
}
