//! From Spark's "Running on Kubernetes", and Kubernetes' pages on resource quotas and on scheduler configuration.

use stagesim_model::shared::{Kubernetes, Namespace, Scoring};

use super::*;

fn rig(hosts: u32, cores: u32, gigabytes: u64, settings: Kubernetes) -> Rig {
    Rig::new(cluster(hosts, cores, gigabytes, Manager::Kubernetes(settings)))
}

fn quota(namespace: Namespace) -> Kubernetes {
    Kubernetes { namespaces: vec![Namespace { name: "team".into(), ..namespace }], ..Kubernetes::default() }
}

fn grants(rig: &Rig) -> Vec<Ms> {
    rig.seconds(|notice| matches!(notice, Notice::Granted(_)))
}

#[test]
fn a_pod_asks_for_its_request_and_runs_tasks_on_all_of_its_cores() {
    // 4 cores hold eight requests of 500m. Memory would hold 32768 / (2048 + 384) = 13, with no rounding.
    let mut rig = rig(1, 4, 32, Kubernetes::default());
    let app = rig.submit(rig.spark("executor.cores=2 executor.memory=2g kubernetes.executor.request.cores=500m"), 20);
    assert_eq!((rig.cores(app), rig.why(app)), (vec![2; 8], Some(Obstacle::NoRoom)));
    assert_eq!(rig.held[0].holds, Resources { millicores: 500, memory: 2432 << 20 });

    let submission = rig.spark("submit.deployMode=cluster kubernetes.memoryOverheadFactor=0.4 executor.memory=10g");
    assert_eq!(submission.driver, Some(Resources::new(1, (1024 + 409) << 20)));
    assert_eq!(submission.executors[0].asks.memory, 14 * GB);
}

#[test]
fn least_allocated_spreads_pods_and_most_allocated_packs_them() {
    // A pod takes a quarter of both resources, so every node is balanced. After one pod, a second leaves that node 50%
    // free and an empty one 75%.
    let hosts = |scoring| {
        let mut rig = rig(3, 8, 32, Kubernetes { scoring, ..Kubernetes::default() });
        let app = rig.submit(executors(2, 8), 5);
        rig.hosts(app)
    };
    assert_eq!([Scoring::LeastAllocated, Scoring::MostAllocated].map(hosts), [[0, 1, 2, 0, 1], [0, 0, 0, 0, 1]]);
}

#[test]
fn the_balance_of_cores_and_memory_counts_as_much_as_what_is_free() {
    // Nodes of 10 cores and 10 GB. The first holds 1 core and 3 GB, and the second 4 cores and 1 GB.
    // A pod of 1 core and 4 GB would make the first 20% and 70% full: (80 + 30) / 2 = 55, and 100 - 50 / 2 = 75.
    // It would make the second 50% and 50% full: 50, and 100. So it goes there, 150 to 130, though less is free.
    let mut rig = rig(2, 10, 10, Kubernetes::default());
    let apps = [(1, 3), (4, 1), (1, 4)].map(|(cores, gigabytes)| rig.submit(executors(cores, gigabytes), 1));
    assert_eq!(apps.map(|app| rig.hosts(app)), [[0], [1], [1]]);
}

#[test]
fn executors_come_a_batch_at_a_time() {
    let mut rig = rig(4, 8, 64, Kubernetes::default());
    let app = rig.submit(rig.spark("kubernetes.allocation.batch.size=3 kubernetes.allocation.batch.delay=2s"), 7);
    assert_eq!(rig.why(app), Some(Obstacle::NextBatch));
    rig.until(60 * SECOND);
    assert_eq!((grants(&rig), rig.manager.next_timer()), (vec![0, 0, 0, 2, 2, 2, 4], None));
}

#[test]
fn pending_pods_are_placed_in_the_order_of_their_creation_and_deleted_when_no_longer_wanted() {
    // The older application may have one pod pending at a time, so its second is created after both of the other's.
    let mut rig = rig(1, 3, 64, Kubernetes::default());
    let running = rig.submit(executors(3, 1), 1);
    let older = rig.submit(rig.spark("kubernetes.allocation.maxPendingPods=1"), 2);
    let unwanted = rig.submit(rig.spark(""), 5);
    let newer = rig.submit(rig.spark(""), 2);
    rig.until(10 * SECOND);
    rig.want(unwanted, 0);
    rig.finish(running);
    assert_eq!([older, unwanted, newer].map(|app| rig.count(app)), [1, 0, 2]);
}

#[test]
fn a_quota_holds_its_namespace_and_no_other() {
    // Of 10 cores the driver has 1, which leaves room for four executors of 2.
    let mut rig = rig(4, 8, 64, quota(Namespace { cores: Some(10.0), ..Namespace::default() }));
    let first = rig.submit(with_driver(1, in_queue("team", executors(2, 1))), 6);
    let second = rig.submit(in_queue("team", executors(2, 1)), 6);
    let outside = rig.submit(executors(2, 1), 6);
    rig.until(60 * SECOND);
    assert_eq!([first, second, outside].map(|app| rig.count(app)), [4, 0, 6]);
    assert_eq!((rig.why(second), rig.manager.next_timer()), (Some(Obstacle::Quota { namespace: "team".into() }), None));
    rig.finish(first);
    assert_eq!(rig.count(second), 5);
}

#[test]
fn pending_pods_count_against_the_quota_and_a_driver_past_it_is_refused() {
    let mut rig = rig(1, 2, 64, quota(Namespace { pods: Some(4), ..Namespace::default() }));
    let [first, second] = [(); 2].map(|()| rig.submit(with_driver(1, in_queue("team", executors(1, 1))), 3));
    assert_eq!((rig.count(first), rig.refusal(second)), (1, Some(Obstacle::Quota { namespace: "team".into() })));
}

#[test]
fn an_executor_that_never_fits_the_quota_beside_its_driver_has_its_cause() {
    let mut rig = rig(1, 8, 64, quota(Namespace { memory: Some(8 * GB), ..Namespace::default() }));
    let app = rig.submit(with_driver(1, in_queue("team", executors(1, 8))), 1);
    assert_eq!(rig.never(app), Some(Obstacle::Quota { namespace: "team".into() }));
}
