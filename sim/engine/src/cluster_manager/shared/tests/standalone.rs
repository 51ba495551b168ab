//! From Spark's "Standalone Mode" page, and the comments of `Master`.

use stagesim_model::shared::Standalone;

use super::*;

fn rig(hosts: u32, cores: u32, gigabytes: u64) -> Rig {
    Rig::new(cluster(hosts, cores, gigabytes, Manager::default()))
}

#[test]
fn by_default_the_first_application_takes_every_core_and_the_next_waits() {
    let mut rig = rig(3, 8, 32);
    let [first, second, third] = [(); 3].map(|()| rig.submit(rig.spark(""), ALL));
    assert_eq!((rig.hosts(first), rig.cores(first)), (vec![0, 1, 2], vec![8, 8, 8]));
    assert_eq!(rig.why(second), Some(Obstacle::NoRoom));
    rig.finish(first);
    assert_eq!((rig.cores(second), rig.count(third)), (vec![8, 8, 8], 0));
}

#[test]
fn cores_max_is_dealt_over_the_workers_a_core_at_a_time() {
    // Ten cores over three workers: 4, 3, 3. That leaves 4, 5, 5, and the next deal starts with the roomiest.
    let mut rig = rig(3, 8, 32);
    let first = rig.submit(rig.spark("cores.max=10"), ALL);
    assert_eq!((rig.cores(first), rig.why(first)), (vec![4, 3, 3], None));
    let second = rig.submit(rig.spark("cores.max=2"), ALL);
    assert_eq!((rig.hosts(second), rig.cores(second)), (vec![1, 2], vec![1, 1]));
}

#[test]
fn without_spreading_out_one_worker_is_filled_after_another() {
    let settings = Standalone { spread_out: false, default_cores: Some(10) };
    let mut rig = Rig::new(cluster(3, 8, 32, Manager::Standalone(settings)));
    let by_default = rig.submit(rig.spark(""), ALL);
    assert_eq!(rig.cores(by_default), [8, 2]);
    // Its own limit counts instead: 12 cores are four executors. The empty worker holds two, and the other's 6 two more.
    let own = rig.submit(rig.spark("cores.max=12 executor.cores=3"), ALL);
    assert_eq!(rig.hosts(own), [2, 2, 1, 1]);
}

#[test]
fn executors_of_a_set_size_are_dealt_whole() {
    // 48 cores over four workers would be 12 each, too few for any executor. So three workers give 16.
    let mut rig = rig(4, 16, 64);
    let app = rig.submit(rig.spark("cores.max=48 executor.cores=16"), ALL);
    assert_eq!(rig.hosts(app), [0, 1, 2]);
    // What is left of a limit, here 2 of 7, is not handed out.
    let odd = rig.submit(rig.spark("cores.max=7 executor.cores=5"), ALL);
    assert_eq!((rig.cores(odd), rig.why(odd)), (vec![5], None));
}

#[test]
fn memory_limits_executors_without_any_overhead() {
    // 12 GB hold three heaps of 4 GB, though 16 cores would hold eight executors.
    let mut rig = rig(1, 16, 12);
    let app = rig.submit(rig.spark("executor.cores=2 executor.memory=4g"), ALL);
    assert_eq!(rig.count(app), 3);
}

#[test]
fn an_application_that_does_not_fit_holds_up_no_later_one() {
    let mut rig = rig(1, 8, 32);
    rig.submit(executors(5, 1), 1);
    let [large, small] = [4, 3].map(|cores| rig.submit(executors(cores, 1), 1));
    assert_eq!((rig.count(large), rig.count(small)), (0, 1));
}

#[test]
fn dynamic_allocation_limits_executors_and_what_it_gives_back_goes_to_others() {
    let mut rig = rig(2, 8, 32);
    let dynamic = rig.submit(executors(4, 1), 1);
    rig.want(dynamic, 3);
    let greedy = rig.submit(executors(4, 1), ALL);
    assert_eq!((rig.count(dynamic), rig.count(greedy)), (3, 1));
    rig.shrink(dynamic);
    rig.want(dynamic, 3);
    assert_eq!((rig.count(dynamic), rig.count(greedy), rig.why(dynamic)), (2, 2, Some(Obstacle::NoRoom)));
}

#[test]
fn under_dynamic_allocation_an_executor_without_a_size_takes_a_whole_worker() {
    let mut rig = rig(3, 8, 32);
    let app = rig.submit(rig.spark("cores.max=12"), 1);
    assert_eq!(rig.cores(app), [8]);
    rig.want(app, 3);
    // Four cores are left of the limit, for two more executors.
    assert_eq!(rig.cores(app), [8, 2, 2]);
    rig.want(app, 4);
    assert_eq!(rig.why(app), Some(Obstacle::CoresMax { cores: 12 }));
}

#[test]
fn a_waiting_driver_goes_before_executors_and_drivers_can_fill_the_cluster() {
    let mut rig = rig(1, 4, 32);
    let submission = rig.spark("submit.deployMode=cluster driver.cores=2 executor.cores=2");
    let [first, second] = [(); 2].map(|()| rig.submit(submission.clone(), 1));
    assert_eq!((rig.count(first), rig.is_admitted(second)), (1, false));
    // The first would like another executor in the place of this one, but the second's driver gets the cores.
    rig.release(first);
    let waits = [first, second].map(|app| rig.manager.why(app).map(|wait| (wait.role, wait.obstacle)));
    assert_eq!(waits, [(); 2].map(|()| Some((Role::Executor(0), Obstacle::NoRoom))));
    assert_eq!((rig.never(first), rig.manager.next_timer()), (None, None));
}

#[test]
fn what_can_never_start_has_its_cause() {
    let mut rig = rig(2, 8, 32);
    let apps = ["executor.cores=9", "executor.memory=33g", "executor.cores=4 cores.max=3"];
    let causes = apps.map(|settings| rig.submit(rig.spark(settings), ALL)).map(|app| rig.never(app).unwrap());
    assert_eq!(causes, [Obstacle::FitsNoHost, Obstacle::FitsNoHost, Obstacle::CoresMax { cores: 3 }]);
}

#[test]
fn a_host_that_leaves_takes_its_executors_and_one_that_joins_replaces_them() {
    let mut cluster = cluster(2, 4, 8, Manager::default());
    let [early, late] = &mut *cluster.hosts else { unreachable!() };
    (early.leaves, late.joins) = (Some(10 * SECOND), 20 * SECOND);
    let mut rig = Rig::new(cluster);
    let app = rig.submit(executors(2, 1), 2);
    rig.until(60 * SECOND);
    assert_eq!(rig.seconds(|notice| matches!(notice, Notice::Lost(_))), [10, 10]);
    assert_eq!(rig.seconds(|notice| matches!(notice, Notice::Granted(_))), [0, 0, 20, 20]);
    assert_eq!(rig.hosts(app), [1, 1]);
}
