//! The autoscaler, under each manager.

use stagesim_model::shared::{Autoscaler, Kubernetes, QueueSize, Yarn};

use super::yarn::{queue, queues, to};
use super::*;

const HOUR: Ms = 3600 * SECOND;

/// One host of 4 cores and 4 GB. More take 60 s to start, and go after 300 s of idling.
fn rig(manager: Manager, min_hosts: u32, max_hosts: u32) -> Rig {
    let autoscaler = Autoscaler { min_hosts, max_hosts, startup: 60 * SECOND, idle_timeout: 300 * SECOND };
    Rig::new(SharedCluster { autoscaler: Some(autoscaler), ..cluster(1, 4, 4, manager) })
}

fn comings_and_goings(rig: &Rig) -> [Vec<Ms>; 2] {
    [rig.seconds(|it| matches!(it, Notice::HostAdded(_))), rig.seconds(|it| matches!(it, Notice::HostRemoved(_)))]
}

#[test]
fn it_adds_the_hosts_that_pending_containers_fill_and_removes_them_when_idle() {
    for manager in [Manager::default(), Manager::Yarn(Yarn::default()), Manager::Kubernetes(Kubernetes::default())] {
        // A host holds two executors, so the other three of five need two more hosts.
        let mut rig = rig(manager, 1, 10);
        let app = rig.submit(executors(2, 2), 5);
        assert_eq!((rig.count(app), rig.why(app)), (2, Some(Obstacle::HostsStarting)));
        rig.until(100 * SECOND);
        assert_eq!(rig.count(app), 5);
        rig.finish(app);
        rig.until(HOUR);
        assert_eq!(comings_and_goings(&rig), [vec![0, 60, 60], vec![400, 400]]);
        assert_eq!(rig.manager.next_timer(), None);
    }
}

#[test]
fn hosts_that_are_starting_count_and_the_maximum_holds() {
    let mut rig = rig(Manager::default(), 1, 3);
    let app = rig.submit(executors(2, 2), 3);
    rig.until(10 * SECOND);
    rig.want(app, 4);
    rig.until(20 * SECOND);
    rig.want(app, ALL);
    rig.until(HOUR);
    assert_eq!(comings_and_goings(&rig), [vec![0, 60, 80], vec![]]);
    assert_eq!((rig.count(app), rig.why(app)), (6, Some(Obstacle::NoRoom)));
}

#[test]
fn it_starts_at_its_minimum_and_comes_back_from_no_hosts() {
    assert_eq!(comings_and_goings(&rig(Manager::default(), 3, 5))[0], [0, 0, 0]);
    let mut rig = rig(Manager::Yarn(Yarn::default()), 0, 5);
    rig.until(1000 * SECOND);
    let app = rig.submit(with_driver(1, executors(1, 1)), 2);
    rig.until(HOUR);
    assert_eq!((comings_and_goings(&rig), rig.count(app)), ([vec![0, 1060], vec![300]], 2));
}

#[test]
fn it_adds_nothing_for_what_no_host_would_hold_or_cores_max_forbids() {
    let mut rig = rig(Manager::default(), 1, 5);
    rig.submit(executors(5, 1), 1);
    rig.submit(rig.spark("cores.max=2 executor.cores=2"), 4);
    rig.until(HOUR);
    assert_eq!(comings_and_goings(&rig), [vec![0], vec![]]);
}

#[test]
fn a_host_with_map_output_in_its_shuffle_service_stays_until_the_application_ends() {
    let mut rig = rig(Manager::default(), 0, 1);
    let app = rig.submit(rig.spark("shuffle.service.enabled=true"), 1);
    rig.shrink(app);
    rig.until(1000 * SECOND);
    rig.finish(app);
    rig.until(HOUR);
    assert_eq!(comings_and_goings(&rig)[1], [1300]);
}

#[test]
fn on_yarn_it_grows_until_a_queues_share_is_large_enough() {
    // 4 GB are half of two hosts. With one, 2 GB are pending, and one more host would hold them.
    let mut yarn = queues(&[("a", 50.0), ("b", 50.0)]);
    queue(&mut yarn, "a").maximum = QueueSize::Percent(50.0);
    let mut rig = rig(Manager::Yarn(yarn), 1, 5);
    let app = rig.submit(to("a"), 4);
    rig.until(HOUR);
    assert_eq!((comings_and_goings(&rig), rig.count(app)), ([vec![0, 60], vec![]], 4));
}
